//! The starts that a job really runs from: the user's, completed as the preset says.

use super::Source;
use crate::find;
use crate::job::{Hint, MAX_OBJECTS, Preset, Settings, Start};
use crate::kernel::{Allowance, Purpose};
use crate::{Error, Result};
use std::borrow::Cow;
use std::collections::HashSet;

/// Finds objects if there is no start, and improves the starts for which a preset knows how.
pub fn completed<'a>(
    source: &Source<'_>,
    starts: &'a [Start],
    settings: &Settings,
    allowance: &mut Allowance,
) -> Result<Cow<'a, [Start]>> {
    let polarity = settings.object;
    let mut image = || match source {
        Source::Image(image) => {
            allowance.claim(Purpose::Voxels, find::bytes(image.grid(), settings.preset))?;
            Ok(image)
        }
        Source::Volume(_) => Err(Error::Conflict(
            "only an image on the host can be searched for objects, membranes or a brain; give balls, boxes or masks",
        )),
    };
    Ok(match (starts, settings.preset) {
        // A prior finds its own object.
        ([], _) if !settings.fourier.priors.is_empty() => vec![Start::around()].into(),
        ([], None) => find::compact(image()?, polarity)?.into(),
        ([], Some(Preset::Nuclei)) => find::nuclei(image()?, polarity)?.into(),
        ([], Some(Preset::Membranes)) => find::cells(image()?, polarity)?.into(),
        ([], Some(Preset::Brain)) => find::brain(image()?)?.into(),
        // What stands out of a head's background is its skin.
        ([around @ Start { hint: Hint::Around(corners), .. }], Some(Preset::Brain)) => {
            let hint = match corners {
                Some(corners) => Some(Hint::Box(*corners)),
                None => find::brain(image()?)?.pop().map(|found| found.hint),
            };
            Vec::from_iter(hint.map(|hint| Start { hint, ..around.clone() })).into()
        }
        ([], Some(Preset::Published)) => vec![Start::around()].into(),
        (_, Some(Preset::Membranes)) => find::territories(image()?, starts, polarity)?.into(),
        // A click or a small ball sees one tissue, and a brain has three.
        ([seed @ Start { hint: Hint::Seed { centre, radius }, .. }], Some(Preset::Brain))
            if source.grid().contains((*centre).into())
                && (radius.is_none() || source.volume().is_none()) =>
        {
            let found = find::brain(image()?)?.pop().map(|found| found.hint);
            let hint = found.filter(|found| is_far_larger(found, *radius));
            vec![Start { hint: hint.unwrap_or_else(|| seed.hint.clone()), ..seed.clone() }].into()
        }
        _ => starts.into(),
    })
}

fn is_far_larger(ball: &Hint, given: Option<f64>) -> bool {
    matches!(*ball, Hint::Seed { radius: Some(radius), .. } if 0.7 * radius > given.unwrap_or(0.0))
}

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
