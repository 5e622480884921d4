//! Knowing that a result came from the same files, without decoding them.

use super::items::Item;
use crate::io::{StartRequest, whole_path};
use crate::report::Sources;
use crate::report::folder::{checksum_of, files_of};
use flate2::Crc;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// A larger file is known by its length and its time of change, so that it need not be read whole.
const READ_WHOLE: u64 = 128 << 20;

impl Sources {
    /// `files` are those that the item's image and starts were read from.
    pub(super) fn new(item: &Item, Checksums { all, parts }: Checksums, files: &[PathBuf]) -> Self {
        let is_counted = |file: &Path| {
            named(item)
                .into_iter()
                .flatten()
                .any(|path| file == path || file.parent() == Some(path))
        };
        let relative = |file: &PathBuf| {
            let file = whole_path(file);
            file.strip_prefix(home(item)).unwrap_or(&file).to_string_lossy().into_owned()
        };
        let companions: Vec<_> =
            files.iter().filter(|file| !is_counted(file)).map(relative).collect();
        let companion_checksum = of_companions(item, &companions);
        Self { checksum: all, parts: Some(parts), companions, companion_checksum }
    }

    /// Whether any of the files is away, as on a disk that is not mounted.
    pub(super) fn lacks_files(&self, item: &Item) -> bool {
        self.lacks_companions(item) || named(item).into_iter().flatten().any(|path| is_away(path))
    }

    /// Whether the item's files still hold the same.
    pub(super) fn matches(&self, item: &Item, now: Checksums) -> bool {
        self.checksum == now.all && self.companions_match(item)
    }

    /// The same for those of them that are here.
    pub(super) fn matches_in_part(&self, item: &Item, now: Checksums) -> bool {
        let is_same = |(at, path): (usize, Option<&PathBuf>)| {
            path.is_none_or(|path| is_away(path))
                || self.parts.is_some_and(|parts| parts[at] == now.parts[at])
        };
        named(item).into_iter().enumerate().all(is_same)
            && (self.lacks_companions(item) || self.companions_match(item))
    }

    fn lacks_companions(&self, item: &Item) -> bool {
        self.companions.iter().any(|name| is_away(&home(item).join(name)))
    }

    fn companions_match(&self, item: &Item) -> bool {
        self.companion_checksum == of_companions(item, &self.companions)
    }
}

/// What an item's files hold now, as [`Sources`] records it.
#[derive(Clone, Copy, Default)]
pub(super) struct Checksums {
    pub all: u32,
    parts: [u32; 2],
}

/// The checksums of each item of a series, as they are asked for.
pub(super) fn checksums<'a>(series: &'a [Item]) -> impl Iterator<Item = Checksums> + 'a {
    let (mut all, mut parts, mut last_path) = (Crc::new(), [0; 2], None);
    series.iter().map(move |item| {
        let add_part = |path: &Path, all: &mut Crc| {
            let mut own = Crc::new();
            add(path, &mut own);
            all.combine(&own);
            own.sum()
        };
        if !item.follows {
            // Its mask is known as a companion.
            let within =
                item.request.within.as_ref().and_then(|path| Some(path.file_name()?.into()));
            let request = StartRequest { from: None, within, ..item.request.clone() };
            all.update(&serde_json::to_vec(&request).unwrap_or_default());
            parts[1] = item.request.from.as_ref().map_or(0, |path| add_part(path, &mut all));
        }
        if last_path.replace(&item.whole_path) != Some(&item.whole_path) {
            parts[0] = add_part(&item.entry.path, &mut all);
        }
        all.update(&serde_json::to_vec(&item.reading).unwrap_or_default());
        Checksums { all: all.sum(), parts }
    })
}

/// The item's image and its file of starts.
fn named<'a>(item: &'a Item) -> [Option<&'a PathBuf>; 2] {
    [Some(&item.entry.path), item.request.from.as_ref()]
}

fn is_away(path: &Path) -> bool {
    path.read_dir().map_or_else(|_| !path.exists(), |mut entries| entries.next().is_none())
}

fn home<'a>(item: &'a Item) -> &'a Path {
    item.whole_path.parent().unwrap_or(&item.whole_path)
}

fn of_companions(item: &Item, companions: &[String]) -> u32 {
    let mut checksum = Crc::new();
    companions.iter().for_each(|name| add(&home(item).join(name), &mut checksum));
    checksum.sum()
}

/// Adds a file, or the files in a folder. What cannot be read adds nothing: its reader will say why.
fn add(path: &Path, checksum: &mut Crc) {
    let is_store = crate::io::is_zarr(path);
    let mut files: Vec<_> = match fs::read_dir(path) {
        Ok(entries) if !is_store => entries.flatten().map(|entry| entry.path()).collect(),
        _ => files_of(path),
    };
    files.sort();
    // A file manager leaves hidden files in the folders that it shows.
    let is_hidden = |file: &Path| {
        file != path
            && !is_store
            && file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    for file in files.iter().filter(|file| file.is_file() && !is_hidden(file)) {
        checksum.update(&of_file(file).unwrap_or(0).to_le_bytes());
    }
}

fn of_file(path: &Path) -> io::Result<u32> {
    let metadata = path.metadata()?;
    if metadata.len() <= READ_WHOLE {
        return checksum_of(path);
    }
    let changed = metadata.modified()?.duration_since(std::time::UNIX_EPOCH);
    let mut checksum = Crc::new();
    checksum.update(
        format!("{} {}", metadata.len(), changed.unwrap_or_default().as_nanos()).as_bytes(),
    );
    Ok(checksum.sum())
}
