//! Text headers: lines of named fields, and the data files they name.

use crate::io::error::{ErrorKind, Outcome};
use std::collections::HashMap;
use std::fmt::Display;
use std::io::{BufRead, Take};
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// Far above any real header, and little enough to hold in memory.
const MAX_HEADER_BYTES: u64 = 16 << 20;

/// The most data files that one header may name.
const MAX_DATA_FILES: usize = 1 << 16;

/// The lines at the start of a file.
pub struct Lines<R>(Take<R>);

impl<R: BufRead> Lines<R> {
    /// Starts at the reader's position.
    pub fn new(reader: R) -> Self {
        Self(reader.take(MAX_HEADER_BYTES))
    }

    /// The next line without the white space around it, or `None` at the end of the file.
    pub fn next_line(&mut self) -> Outcome<Option<String>> {
        let mut line = Vec::new();
        let length = self.0.read_until(b'\n', &mut line)?;
        if self.0.limit() == 0 {
            return Err(ErrorKind::damaged("its header has no end"));
        }
        Ok((length > 0).then(|| String::from_utf8_lossy(&line).trim().to_owned()))
    }

    /// The files that the remaining lines name, relative to `folder`.
    pub fn file_list(&mut self, folder: &Path) -> Outcome<Vec<PathBuf>> {
        let mut files = Vec::new();
        while let Some(line) = self.next_line()? {
            if files.len() == MAX_DATA_FILES {
                return Err(too_many_files());
            } else if !line.is_empty() {
                files.push(folder.join(line));
            }
        }
        Ok(files)
    }

    /// The bytes read so far.
    pub fn position(&self) -> u64 {
        MAX_HEADER_BYTES - self.0.limit()
    }
}

/// A header's fields. Letter case and spaces in their names do not matter.
#[derive(Default)]
pub struct Fields(HashMap<String, String>);

impl Fields {
    /// Adds or replaces a field.
    pub fn insert(&mut self, name: &str, value: &str) {
        self.0.insert(key(name), value.trim().to_owned());
    }

    /// A field's text.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&key(name)).map(String::as_str)
    }

    /// The text of a field that the format requires.
    pub fn require(&self, name: &str) -> Outcome<&str> {
        self.get(name).ok_or_else(|| missing(name))
    }

    /// A field that holds one number.
    pub fn number<T: FromStr>(&self, name: &str) -> Outcome<Option<T>> {
        self.get(name).map(|text| text.parse().map_err(|_| invalid(name))).transpose()
    }

    /// The same with either decimal mark, since programs write numbers as their user's language does.
    pub fn decimal(&self, name: &str) -> Outcome<Option<f64>> {
        let text = self.get(name).filter(|text| !text.is_empty());
        text.map(|text| text.replace(',', ".").parse().map_err(|_| invalid(name))).transpose()
    }

    /// The first `count` numbers of a field.
    pub fn numbers<T: FromStr>(&self, name: &str, count: usize) -> Outcome<Option<Vec<T>>> {
        let parse = |text: &str| {
            let numbers = text.split_whitespace().take(count).map_while(|word| word.parse().ok());
            Some(numbers.collect::<Vec<T>>()).filter(|numbers| numbers.len() == count)
        };
        self.get(name).map(|text| parse(text).ok_or_else(|| invalid(name))).transpose()
    }
}

fn key(name: &str) -> String {
    name.replace(' ', "").to_ascii_lowercase()
}

/// The header lacks a field.
pub fn missing(name: &str) -> ErrorKind {
    ErrorKind::damaged(format_args!("its header has no `{name}`"))
}

/// A field's value breaks the format's rules.
pub fn invalid(name: &str) -> ErrorKind {
    ErrorKind::damaged(format_args!("`{name}` in its header is not valid"))
}

/// The items with a separator between them.
pub fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// The files that a value such as `slice%03d.raw 1 40 1` names: a `printf` pattern, then the first
/// number, the last and the step. `None` if the value is no such thing.
pub fn numbered_files(value: &str, folder: &Path) -> Outcome<Option<Vec<PathBuf>>> {
    let Some((prefix, width, suffix, [first, last, step])) = parse_pattern(value) else {
        return Ok(None);
    };
    let count = (last - first).checked_div(step).map_or(0, |steps| steps + 1);
    if count > MAX_DATA_FILES as i64 {
        return Err(too_many_files());
    }
    let name = |index| format!("{prefix}{:0width$}{suffix}", first + index * step);
    Ok(Some((0..count).map(|index| folder.join(name(index))).collect()))
}

fn parse_pattern(value: &str) -> Option<(&str, usize, &str, [i64; 3])> {
    let (prefix, rest) = value.split_once('%')?;
    let (width, rest) = rest.split_once(['d', 'i'])?;
    let width = if width.is_empty() { 0 } else { width.parse::<u8>().ok()? };
    let (suffix, range) = rest.split_once(' ')?;
    let mut range = range.split_whitespace().map(|word| word.parse::<i32>().ok().map(i64::from));
    let range = [range.next()??, range.next()??, range.next().unwrap_or(Some(1))?];
    // No system has longer names, and each file gets a copy.
    (prefix.len() + suffix.len() <= 4096).then_some((prefix, width.into(), suffix, range))
}

fn too_many_files() -> ErrorKind {
    ErrorKind::unsupported(format!(
        "the header names more than {MAX_DATA_FILES} data files; save the image as one file"
    ))
}
