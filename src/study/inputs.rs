//! Keeping the results of one item from replacing what another reads.

use super::Batch;
use super::items::Item;
use crate::io::{ImageHeader, Selection, is_zarr, whole_path};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// The endings of the headers that can name data files.
const HEADERS: [&str; 4] = ["nhdr", "nrrd", "mhd", "mha"];

/// The inputs of all items: each folder under its own path, and each file under its folder's.
pub(super) struct Inputs(HashMap<PathBuf, Vec<PathBuf>>);

impl Inputs {
    pub fn of(batch: &Batch, items: &[Item]) -> Self {
        let named = items.iter().flat_map(|item| {
            item.request.from.iter().chain(&item.request.within).chain([&item.entry.path])
        });
        let named: HashSet<_> = named.chain(&batch.files).collect();
        let files: Vec<_> =
            named.into_par_iter().flat_map_iter(|path| with_data_files(path)).collect();
        let mut by_folder = HashMap::<_, Vec<_>>::new();
        // A link is lost with its own name, and with the file that it leads to.
        for path in
            files.iter().flat_map(|file| file.canonicalize().into_iter().chain([whole_path(file)]))
        {
            let folder = path.parent().filter(|_| !path.is_dir()).unwrap_or(&path);
            // A store is replaced with all that it holds.
            for home in path.ancestors().filter(|store| is_zarr(store)).filter_map(Path::parent) {
                by_folder.entry(home.to_owned()).or_default().push(path.clone());
            }
            by_folder.entry(folder.to_owned()).or_default().push(path.clone());
        }
        Self(by_folder)
    }

    /// Those that a result in this folder could harm.
    pub fn within(&self, folder: &Path) -> &[PathBuf] {
        folder.canonicalize().ok().and_then(|folder| self.0.get(&folder)).map_or(&[], Vec::as_slice)
    }
}

/// A path, and the data files that it names or holds links to.
fn with_data_files(path: &Path) -> Vec<PathBuf> {
    let is_header =
        |ending: &std::ffi::OsStr| HEADERS.iter().any(|own| ending.eq_ignore_ascii_case(own));
    let first = Selection { channel: Some(0), frame: Some(0) };
    let header = path
        .extension()
        .filter(|ending| is_header(ending))
        .and_then(|_| ImageHeader::open(path, first).ok());
    let entries = path.read_dir().into_iter().flatten().flatten();
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    let named = header.iter().flat_map(|header| header.files().to_vec());
    named.chain(links.map(|link| link.path())).chain([path.to_owned()]).collect()
}
