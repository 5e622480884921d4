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
        let before = self.words.get(number).map_or("", String::as_str);
        let is_apart = before.ends_with(['_', '-', ' ']);
        let letters = &before[..before.len() - usize::from(is_apart)];
        let word =
            letters.rsplit(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
        // A word straight after a number is its suffix, as in `7T`, unless they take turns: `z1t2`.
        let follows_number = number > 0 && word == letters;
        let is_suffix = follows_number && !self.words[number - 1].ends_with(char::is_alphabetic);
        match word {
            _ if is_suffix => Axis::Z,
            "t" | "tp" | "time" | "timepoint" => Axis::Frame,
            "ch" | "channel" => Axis::Channel,
            "c" if !is_apart => Axis::Channel,
            // Not that of `T2w`.
            "w" if !is_apart && !follows_number => Axis::Channel,
            _ => Axis::Z,
        }
    }
}

/// Whether a name is Micro-Manager 1.4's `img_TIME_CHANNEL_SLICE`, whose time has nine digits.
fn begins_with_time(path: &Path) -> bool {
    let name = file::name(path);
    let time = name.strip_prefix("img_").and_then(|rest| rest.split_once('_'));
    time.is_some_and(|(time, _)| time.len() == 9 && time.parse::<u32>().is_ok())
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
    Ok(match first_step {
        Some((0, _)) if begins_with_time(paths[0]) => Axis::Frame,
        Some((number, _)) => Numbered::of_stem(paths[0]).axis(number),
        None => Axis::Z,
    })
}
