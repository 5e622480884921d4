//! Users' text as part of a file's name.

/// File systems allow 255 bytes, and a letter takes up to four.
const LONGEST: usize = 56;

/// The end of the text, in letters that mean nothing special to a shell, a link or a spreadsheet.
pub fn plain(text: &str) -> String {
    let end = text.chars().skip(text.chars().count().saturating_sub(LONGEST));
    let name: String = end.map(|letter| if is_safe(letter) { letter } else { '_' }).collect();
    name.trim_matches(['.', '-']).to_owned()
}

pub fn is_safe(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '-' | '_' | '.')
}
