//! What an earlier run has left for each item.

use super::items::{self, Item};
use super::ledger::{Ledger, Line};
use super::tables::ObjectTable;
use super::{Batch, names, sources};
use crate::io::{LabelImage, StartRequest, is_zarr};
use crate::report::folder::{PREVIEW, checksum_of};
use crate::report::{SettingsFile, Summary};
use rayon::prelude::*;
use std::collections::HashMap;
use std::path::Path;

/// What an item's folder holds.
pub(super) enum Found {
    Nothing,
    Finished(Summary),
    /// A result that is not what this run would write, and why.
    Other(&'static str),
}

/// The folder that each item had. One that has moved is known by what its files hold.
pub(super) fn folders<'a>(
    batch: &Batch,
    items: &[Item],
    ledger: &'a Ledger,
) -> Vec<Option<&'a str>> {
    let lines = ledger.images.iter().filter(|line| names::is_plain(&line.folder));
    let mut lines: HashMap<_, _> = lines.map(|line| (&line.key, line)).collect();
    let mut kept: Vec<_> = items.iter().map(|item| lines.remove(&Ledger::key(item))).collect();
    let mut unlisted = HashMap::<u32, Vec<&Line>>::new();
    for line in ledger.images.iter().filter(|line| lines.contains_key(&line.key)) {
        if let Some(sources) =
            batch.result_folder(&line.folder).earlier_run().and_then(|run| run.sources)
        {
            unlisted.entry(sources.checksum).or_default().push(line);
        }
    }
    if !unlisted.is_empty() && kept.iter().any(Option::is_none) {
        let series: Vec<_> = items::series(items).collect();
        let checksums: Vec<_> =
            series.par_iter().flat_map_iter(|series| sources::checksums(series)).collect();
        for ((item, checksum), kept) in items.iter().zip(checksums).zip(&mut kept) {
            let Some(alike) = unlisted.get_mut(&checksum.all).filter(|_| kept.is_none()) else {
                continue;
            };
            // Among copies of one image, it is the one whose path ends most like the item's.
            let likeness = |at: &usize| {
                let [old, new] = [Path::new(&alike[*at].key.path), &item.whole_path]
                    .map(|path| path.iter().rev());
                old.zip(new).take_while(|(old, new)| old == new).count()
            };
            *kept = (0..alike.len()).rev().max_by_key(likeness).map(|at| alike.remove(at));
        }
    }
    kept.into_iter().map(|line| Some(line?.folder.as_str())).collect()
}

/// What the folders of a series hold. Reads no image that comes after the last result.
pub(super) fn survey(batch: &Batch, series: &[Item]) -> Vec<Found> {
    let (mut checksums, mut is_away) = (sources::checksums(series).enumerate(), false);
    let mut is_same = true;
    let found = |(index, item): (usize, &Item)| {
        let folder = batch.result_folder(&item.folder);
        let Some(run) = folder.earlier_run() else { return Found::Nothing };
        let (Some(options), Some(sources)) = (&run.options, &run.sources) else {
            return Found::Other("from another image or start");
        };
        let now = checksums.find(|&(at, _)| at == index).unwrap_or_default().1;
        // The checksum of a frame covers those before it.
        is_away |= sources.lacks_files(item);
        is_same = if is_away {
            let by_name = |request: &StartRequest| StartRequest {
                from: request.from.as_ref().and_then(|path| Some(path.file_name()?.into())),
                within: request.within.as_ref().and_then(|path| Some(path.file_name()?.into())),
                ..request.clone()
            };
            is_same
                && options.reading == item.reading
                && (item.follows || by_name(&options.starts) == by_name(&item.request))
                && sources.matches_in_part(item, now)
        } else {
            sources.matches(item, now)
        };
        if run.settings != batch.settings
            || (options.labels_format, options.mesh_format, options.mesh_per_object)
                != (batch.labels_format, batch.mesh_format, batch.mesh_per_object)
        {
            return Found::Other("from other settings");
        } else if !is_same {
            return Found::Other("from another image or start");
        }
        let summary = ObjectTable::read(&folder.path).ok().and_then(|table| table.summary());
        match summary.filter(|_| run.outputs.iter().all(|name| is_whole(&folder.path, name, &run)))
        {
            Some(summary) if is_away => {
                log::warn!(
                    "files that the result of {} came from are away, so it is kept unchecked",
                    item.entry.name
                );
                Found::Finished(summary)
            }
            Some(summary) => Found::Finished(summary),
            None => Found::Other("no longer whole"),
        }
    };
    series.iter().enumerate().map(found).collect()
}

/// Whether an output is as it was written, or is labels that someone has corrected.
fn is_whole(folder: &Path, name: &str, run: &SettingsFile) -> bool {
    let (path, recorded) = (folder.join(name), run.checksums.get(name));
    if !path.is_file() && !is_zarr(&path) {
        return false;
    } else if recorded.is_some_and(|&recorded| checksum_of(&path).ok() == Some(recorded)) {
        return true;
    }
    let size = |path| Some(LabelImage::open(path, None).ok()?.grid.size());
    match recorded {
        // Its record is from a version that kept no checksums.
        None if name.starts_with("labels.") || name == PREVIEW => size(&path).is_some(),
        None => path.metadata().is_ok_and(|metadata| metadata.len() > 0),
        // Other formats vouch for themselves. In these a correction looks like damage.
        Some(_)
            if ["labels.npy", "labels.mrc", "labels.zarr"].contains(&name)
                || !name.starts_with("labels.") =>
        {
            false
        }
        Some(_) => {
            let is_corrected = size(&path) == run.image.as_ref().map(|image| image.size);
            if is_corrected {
                log::warn!(
                    "{} has been edited, and is kept; its rows are those of the fit",
                    path.display()
                );
            }
            is_corrected
        }
    }
}
