//! The labels of a job's starts.

use crate::job::{MAX_OBJECTS, Start};
use crate::{Error, Result};
use std::collections::HashSet;

/// Gives each start without a label the lowest that neither a start nor another object has, and sorts them.
pub fn in_label_order(
    starts: &[Start],
    is_in_use: impl Fn(u32) -> bool,
) -> Result<Vec<(u32, &Start)>> {
    if starts.len() > MAX_OBJECTS {
        return Err(Error::TooLarge {
            what: "objects",
            count: starts.len() as u64,
            limit: MAX_OBJECTS as u64,
            cure: "crop the image, or split the job",
        });
    }
    let mut taken = HashSet::new();
    for label in starts.iter().filter_map(|start| start.label) {
        if label == 0 {
            return Err(Error::BadStart {
                label,
                reason: "0 is the background's label; number objects from 1",
            });
        }
        if !taken.insert(label) {
            return Err(Error::DuplicateLabel { label });
        }
    }
    let mut free = (1..).filter(|label| !taken.contains(label) && !is_in_use(*label));
    let labels = starts.iter().filter_map(|start| start.label.or_else(|| free.next()));
    let mut labelled: Vec<_> = labels.zip(starts).collect();
    labelled.sort_by_key(|&(label, _)| label);
    Ok(labelled)
}
