//! A result in a few words.

use crate::io;
use crate::job::{Object, Status};
use std::fmt;
use std::path::Path;

const STATUSES: [Status; 6] = [
    Status::Kept,
    Status::Converged,
    Status::NotConverged,
    Status::WeakBoundary,
    Status::NoBoundary,
    Status::Collapsed,
];

/// The objects counted by status. It prints as "3 objects: 2 converged, 1 weak boundary".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    by_status: [usize; STATUSES.len()],
    /// The sum of their confidences, in thousandths.
    confidence: u64,
}

impl Summary {
    /// Counts the objects.
    pub fn of(objects: &[Object]) -> Self {
        let one = |object: &Object| Self::of_one(object.status, object.confidence);
        objects.iter().map(one).fold(Self::default(), Self::merged)
    }

    fn of_one(status: Status, confidence: f64) -> Self {
        let by_status = STATUSES.map(|other| usize::from(other == status));
        Self { by_status, confidence: (1e3 * confidence.clamp(0.0, 1.0)).round() as u64 }
    }

    /// Counts the objects, and fails if there are some and none of them was fitted in the image at this path.
    /// A search may find none.
    pub fn of_fitted(objects: &[Object], image: &Path) -> io::Result<Self> {
        let summary = Self::of(objects);
        if summary.has_fitted() || objects.is_empty() {
            return Ok(summary);
        }
        let reason = format!(
            "nothing was found ({summary}); put a seed well inside an object, or a box around it"
        );
        Err(io::Error::unsuitable(image, reason))
    }

    /// How many objects have a surface, and how many of those are doubtful.
    pub fn fitted(&self) -> [usize; 2] {
        let fitted = || self.counts().filter(|(status, _)| status.is_fitted());
        [
            fitted().map(|(_, count)| count).sum(),
            fitted().filter(|(status, _)| status.is_doubtful()).map(|(_, count)| count).sum(),
        ]
    }

    /// Takes statuses and confidences as `objects.csv` spells them; `None` if a status is unknown.
    /// Where a table has no confidence, it counts as 0.
    pub(crate) fn of_rows<'a>(mut rows: impl Iterator<Item = (&'a str, &'a str)>) -> Option<Self> {
        rows.try_fold(Self::default(), |all, (name, confidence)| {
            let status = STATUSES.into_iter().find(|status| status.as_str() == name)?;
            Some(all.merged(Self::of_one(status, confidence.parse().unwrap_or(0.0))))
        })
    }

    /// The objects' mean confidence.
    pub fn confidence(&self) -> f64 {
        self.confidence as f64 / 1e3 / self.by_status.iter().sum::<usize>().max(1) as f64
    }

    /// The share of the objects that are doubtful, from 0 to 1.
    pub fn doubt(&self) -> f64 {
        let doubtful = self.counts().filter(|&(status, _)| status.is_doubtful());
        let doubtful: usize = doubtful.map(|(_, count)| count).sum();
        doubtful as f64 / self.by_status.iter().sum::<usize>().max(1) as f64
    }

    /// Whether no object is doubtful.
    pub fn is_clean(&self) -> bool {
        self.counts().all(|(status, _)| !status.is_doubtful())
    }

    /// Whether any object has a surface.
    pub fn has_fitted(&self) -> bool {
        self.counts().any(|(status, _)| status.is_fitted())
    }

    /// The objects of several images together.
    pub fn merged(self, other: Self) -> Self {
        let by_status = std::array::from_fn(|at| self.by_status[at] + other.by_status[at]);
        Self { by_status, confidence: self.confidence + other.confidence }
    }

    fn counts(&self) -> impl Iterator<Item = (Status, usize)> {
        STATUSES.into_iter().zip(self.by_status).filter(|&(_, count)| count > 0)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let total: usize = self.by_status.iter().sum();
        write!(formatter, "{total} object{}", if total == 1 { "" } else { "s" })?;
        for (index, (status, count)) in self.counts().enumerate() {
            let separator = if index == 0 { ':' } else { ',' };
            let share = match total {
                1 => String::new(),
                _ if count == total => "all ".to_owned(),
                _ => format!("{count} "),
            };
            write!(formatter, "{separator} {share}{}", status.as_str().replace('_', " "))?;
        }
        Ok(())
    }
}
