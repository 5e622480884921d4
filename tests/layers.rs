//! The source's layout, as docs/library.md shows it.

use std::fs;
use std::path::{Path, PathBuf};

/// Folders of one parent, each of which may import only those before it.
const LAYERS: [(&str, &str, &str); 4] = [
    (
        "src",
        "crate::",
        "geometry job kernel cpu gpu policy start proposal find assess mesh masks fourier engine track io \
         report study phantom bench",
    ),
    ("src/fourier", "crate::fourier::", "descriptors prior fit"),
    ("src/io", "crate::io::", "mesh starts"),
    ("crates/image/src/io", "crate::io::", "codec array header format"),
];

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// The lines of the Rust files in a folder, without comments and unit tests.
fn code_in(folder: &str) -> Vec<(PathBuf, String)> {
    let mut lines = Vec::new();
    for path in files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)) {
        if path.extension().is_some_and(|end| end == "rs") && !path.ends_with("tests.rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("mod tests {").next().unwrap().lines();
            let code = code.filter(|line| !line.trim_start().starts_with("//"));
            lines.extend(code.map(|line| (path.clone(), line.to_owned())));
        }
    }
    assert!(!lines.is_empty(), "{folder} holds no code");
    lines
}

/// The names that follow `prefix` in a line, also those of a list in braces.
fn names_after<'a>(prefix: &str, line: &'a str) -> Vec<&'a str> {
    let first_word = |path: &'a str| path.trim().split(|c: char| !c.is_alphanumeric()).next();
    let paths = line.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(first_word).collect()
}

#[test]
fn a_folder_imports_only_the_layers_before_it() {
    for (parent, prefix, order) in LAYERS {
        let order: Vec<_> = order.split_whitespace().collect();
        for (place, folder) in order.iter().enumerate() {
            for (path, line) in code_in(&format!("{parent}/{folder}")) {
                for name in names_after(prefix, &line) {
                    // What the crate's root exports again would hide where it comes from.
                    let is_hidden = parent == "src"
                        && name.starts_with(char::is_uppercase)
                        && !["Error", "Result"].contains(&name);
                    let is_later = order[place + 1..].contains(&name);
                    assert!(!is_hidden && !is_later, "{}: {line}", path.display());
                }
            }
        }
    }
}

#[test]
fn the_engine_asks_its_policy_and_never_which_preset_it_has() {
    for (path, line) in code_in("src") {
        let may_choose = |part| ["policy", "settings.rs", "cli", "bench"].map(Some).contains(&part);
        let is_allowed = path.iter().rev().take(3).any(|part| may_choose(part.to_str()));
        assert!(is_allowed || !line.contains("Preset::"), "{}: {line}", path.display());
    }
}
