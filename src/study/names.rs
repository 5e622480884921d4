//! A folder name for each item, which no other has on any file system.

use super::items::Item;
use super::ledger::OWN_FILES;
use super::lineage::{STACK, TRACKS};
use super::tables::COUNTS;
use crate::report::file_names::{is_safe, plain};
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path};

/// An item keeps the folder that it had, so a study can grow. Others are named after their files.
pub(super) fn assign(items: &mut [Item], kept: Vec<Option<&str>>) {
    let mut taken: HashSet<String> =
        OWN_FILES.iter().chain(&[COUNTS, STACK, TRACKS]).map(|&name| name.into()).collect();
    let mut claim = |name: &str| taken.insert(name.to_lowercase());
    let wanted = wanted(items);
    for (item, kept) in items.iter_mut().zip(kept) {
        item.folder = kept.filter(|name| claim(name)).unwrap_or_default().to_owned();
    }
    for (item, name) in items.iter_mut().zip(wanted).filter(|(item, _)| item.folder.is_empty()) {
        let numbered = (2_usize..).map(|number| format!("{name}-{number}"));
        let mut candidates = std::iter::once(name.clone()).chain(numbered);
        item.folder = candidates.find(|name| claim(name)).unwrap_or_default();
    }
}

/// Files of one name are told apart by the folders in which their paths differ.
fn wanted(items: &[Item]) -> Vec<String> {
    let mut common_folders = HashMap::<String, &Path>::new();
    for Item { whole_path: path, .. } in items {
        let folder = path.parent().unwrap_or(path);
        let common = common_folders.entry(stem(path).to_lowercase()).or_insert(folder);
        *common = common.ancestors().find(|above| folder.starts_with(above)).unwrap_or(common);
    }
    let is_one_file = items.iter().all(|item| item.whole_path == items[0].whole_path);
    let name = |item: &Item| {
        let (path, stem) = (&item.whole_path, stem(&item.whole_path));
        let folder = path.parent().unwrap_or(path);
        let below = folder.strip_prefix(common_folders[&stem.to_lowercase()]).unwrap_or(folder);
        let below = below.components().filter(|part| matches!(part, Component::Normal(_)));
        let mut parts: Vec<_> =
            below.map(|part| part.as_os_str().to_string_lossy().into_owned()).collect();
        if !(is_one_file && item.frames > 1) {
            parts.push(stem);
        }
        parts.extend(item.entry.channel.map(|channel| format!("channel_{channel}")));
        parts.extend(item.entry.channel_name.clone());
        let digits = item.frames.saturating_sub(1).to_string().len().max(3);
        let frame = if item.frames > 1 { item.frame } else { item.entry.frame };
        parts.extend(frame.map(|frame| format!("frame_{frame:0digits$}")));
        Some(plain(&parts.join("_"))).filter(|name| !name.is_empty()).unwrap_or("image".into())
    };
    items.iter().map(name).collect()
}

/// The name without the endings of its format. A folder's has none.
fn stem(path: &Path) -> String {
    let mut name = Path::new(path.file_name().unwrap_or_default());
    let is_ending = |ending: &std::ffi::OsStr| {
        let ending = ending.to_string_lossy();
        ending.len() <= 5 && ending.starts_with(char::is_alphabetic)
    };
    if !path.is_dir() && name.extension().is_some_and(is_ending) {
        name = Path::new(name.file_stem().unwrap_or_default());
        let is_inner =
            |ending| name.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
        if ["nii", "hdr", "img", "ome"].into_iter().any(is_inner) {
            name = Path::new(name.file_stem().unwrap_or_default());
        }
    }
    name.to_string_lossy().into_owned()
}

/// The ledger is a file, and so may say anything.
pub(super) fn is_plain(name: &str) -> bool {
    name.chars().all(is_safe) && name.starts_with(|first| first != '.')
}
