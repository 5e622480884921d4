//! A series as the Cell Tracking Challenge has it: one stack of labels, and a line for each track.
//!
//! There a track has no gaps. So one that goes on after a gap takes a new number, and the old as its parent.

use super::Outcome;
use super::items::Item;
use super::tables::ObjectTable;
use super::tracking::labels_in;
use crate::image::{Grid, Labels};
use crate::io::{self, InFile, LabelImage, Unread, write_label_frames};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

pub(super) const STACK: &str = "labels.tif";
pub(super) const TRACKS: &str = "res_track.txt";

/// The names of a series' two files. Among several, they begin with that of its first folder.
pub(super) fn names(series: &[Item], is_alone: bool) -> [String; 2] {
    [STACK, TRACKS]
        .map(|name| if is_alone { name.into() } else { format!("{}_{name}", series[0].folder) })
}

struct Track {
    frames: [usize; 2],
    parent: u32,
}

pub(super) struct Lineage<'a> {
    folder: &'a Path,
    outcomes: &'a [Outcome],
    tracks: BTreeMap<u32, Track>,
    /// For each frame, the track of each label.
    numbers: Vec<BTreeMap<u32, u32>>,
}

impl<'a> Lineage<'a> {
    /// Of the outcomes of one series in a batch's folder. A frame that has failed is empty.
    pub fn of(folder: &'a Path, outcomes: &'a [Outcome]) -> io::Result<Self> {
        let rows = |outcome: &Outcome| match outcome.result {
            Ok(_) => ObjectTable::read(&folder.join(&outcome.folder)).map(|table| table.tracked()),
            Err(_) => Ok(Vec::new()),
        };
        let frames = outcomes.iter().map(rows).collect::<io::Result<Vec<_>>>()?;
        let mut unused = frames.iter().flatten().map(|row| row.label).max().unwrap_or(0);
        let (mut tracks, mut latest, mut numbers) =
            (BTreeMap::<u32, Track>::new(), BTreeMap::new(), Vec::new());
        for (frame, rows) in frames.iter().enumerate() {
            for row in rows {
                let (number, parent) = match latest
                    .get(&row.label)
                    .and_then(|number| Some((*number, tracks.get_mut(number)?)))
                {
                    Some((_, track)) if track.frames[1] + 1 == frame => {
                        track.frames[1] = frame;
                        continue;
                    }
                    Some((number, _)) => {
                        unused = unused.saturating_add(1);
                        (unused, number)
                    }
                    None => (
                        row.label,
                        row.parent.and_then(|parent| latest.get(&parent).copied()).unwrap_or(0),
                    ),
                };
                latest.insert(row.label, number);
                tracks.insert(number, Track { frames: [frame; 2], parent });
            }
            numbers.push(rows.iter().map(|row| (row.label, latest[&row.label])).collect());
        }
        Ok(Self { folder, outcomes, tracks, numbers })
    }

    /// Its number, its first and last frame, and its parent or 0.
    pub fn write_tracks(&self, out: &mut impl Write) -> std::io::Result<()> {
        let mut lines = self.tracks.iter();
        lines.try_for_each(|(number, Track { frames: [first, last], parent })| {
            writeln!(out, "{number} {first} {last} {parent}")
        })
    }

    /// On the grid of the first frame that has a result.
    pub fn write_stack(&self, series: &[Item], path: &Path) -> io::Result<()> {
        let Some((first, outcome)) =
            series.iter().zip(self.outcomes).find(|(_, outcome)| outcome.result.is_ok())
        else {
            return Ok(());
        };
        let grid = LabelImage::open(labels_in(&self.folder.join(&outcome.folder))?, None)?.grid;
        // The image may be away, and its labels may be of a format without a voxel size.
        let image = Unread::open(&first.entry.path, first.reading.clone()).ok();
        let shown =
            image.map(|image| image.header.grid().clone()).filter(|own| own.size() == grid.size());
        let frames = self
            .outcomes
            .iter()
            .zip(&self.numbers)
            .map(|(outcome, numbers)| self.frame(outcome, numbers, &grid));
        write_label_frames(path, shown.as_ref().unwrap_or(&grid), frames)
    }

    fn frame(
        &self,
        outcome: &Outcome,
        numbers: &BTreeMap<u32, u32>,
        grid: &Grid,
    ) -> io::Result<Labels> {
        // The challenge's labels have 16 bits.
        let largest = self.tracks.keys().last().map_or(0, |&number| number).max(u16::MAX.into());
        let mut labels = Labels::empty(grid.shape(), largest);
        if !numbers.is_empty() {
            let path = labels_in(&self.folder.join(&outcome.folder))?;
            for (label, mask) in LabelImage::open(&path, None)?.masks_on(grid).in_file(&path)? {
                let number = numbers.get(&label).copied().unwrap_or(0);
                crate::with_labels!(&mut labels, array => mask.voxels().for_each(|[x, y, z]| array[[z, y, x]] = number as _));
            }
        }
        Ok(labels)
    }
}
