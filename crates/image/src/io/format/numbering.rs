//! What the names of the files in a folder say about their order.

use crate::io::array::Axis;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::file;
use crate::io::header::Warning;
use std::path::Path;

/// A name in lower case, taken apart into its numbers and the text around them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Numbered {
    /// What comes before each number, and after the last.
    pub words: Vec<String>,
    numbers: Vec<u128>,
}

impl Numbered {
    pub fn new(name: &str) -> Self {
        let (name, is_digit) = (name.to_lowercase(), |letter: char| letter.is_ascii_digit());
        let words = name.split(is_digit).enumerate();
        let words = words.filter(|(at, word)| *at == 0 || !word.is_empty());
        let numbers = name.split(|letter| !is_digit(letter));
        Self {
            words: words.map(|(_, word)| word.to_owned()).collect(),
            numbers: numbers.filter_map(|digits| digits.parse().ok()).collect(),
        }
    }

    pub fn of_stem(path: &Path) -> Self {
        Self::new(&path.file_stem().unwrap_or_default().to_string_lossy())
    }

    /// What one of the numbers counts, by the word before it.
    fn axis(&self, number: usize) -> Axis {
        let words: Vec<_> = self.words.iter().map(String::as_str).collect();
        let before = words.get(number).copied().unwrap_or_default();
        let word = before.rsplit(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
        match (word, number, &words[..], self.numbers.len()) {
            ("t" | "tp" | "time" | "timepoint", ..) => Axis::Frame,
            ("c" | "ch" | "channel" | "w", ..) => Axis::Channel,
            // Micro-Manager 1.4 writes `img_TIME_CHANNEL_SLICE`.
            (_, 0, ["img_", channel, .., last] | ["img_", channel @ last], 2..)
                if channel.len() > 1 && channel.starts_with('_') && last.ends_with('_') =>
            {
                Axis::Frame
            }
            _ => Axis::Z,
        }
    }
}

/// What sorted files run over. Refuses names that differ in more than one number, and warns of a
/// gap in that one.
pub fn axis_of(paths: &[&Path], warnings: &mut Vec<Warning>) -> Outcome<Axis> {
    let (mut first_step, mut gap) = (None, None);
    for pair in paths.windows(2) {
        let [before, after] = [0, 1].map(|index| Numbered::of_stem(pair[index]));
        let names = format!("{} and {}", file::name(pair[0]), file::name(pair[1]));
        let numbers = before.numbers.iter().zip(&after.numbers).enumerate();
        let steps: Vec<_> =
            numbers.filter(|(_, (a, b))| a != b).map(|(at, (a, b))| (at, a.abs_diff(*b))).collect();
        let same_words = before.words == after.words && before.numbers.len() == after.numbers.len();
        match steps[..] {
            [step] if same_words && step.0 == first_step.get_or_insert(step).0 => {
                if first_step != Some(step) {
                    gap.get_or_insert(format!(
                        "the numbering is uneven at {names}; a slice may be missing"
                    ));
                }
            }
            _ => {
                return Err(ErrorKind::NeedsChoice(format!(
                    "{names} are not slices of one numbered stack; \
                     give each stack a folder of its own, or name one picture"
                )));
            }
        }
    }
    warnings.extend(gap.map(Warning::from));
    Ok(first_step.map_or(Axis::Z, |(number, _)| Numbered::of_stem(paths[0]).axis(number)))
}
