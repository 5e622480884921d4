//! A result in a few words.

use crate::io;
use crate::job::{Object, Status};
use std::fmt;
use std::path::Path;

const STATUSES: [Status; 5] = [
    Status::Converged,
    Status::NotConverged,
    Status::WeakBoundary,
    Status::NoBoundary,
    Status::Collapsed,
];

/// The objects counted by status. It prints as "3 objects: 2 converged, 1 weak boundary".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary([usize; STATUSES.len()]);

impl Summary {
    /// Counts the objects.
    pub fn of(objects: &[Object]) -> Self {
        Self(STATUSES.map(|status| objects.iter().filter(|object| object.status == status).count()))
    }

    /// Counts the objects, and fails if none of them was fitted in the image at this path.
    pub fn of_fitted(objects: &[Object], image: &Path) -> io::Result<Self> {
        let summary = Self::of(objects);
        if summary.has_fitted() {
            return Ok(summary);
        }
        let reason = format!(
            "nothing was found ({summary}); put a seed well inside an object, or a box around it"
        );
        Err(io::Error::unsuitable(image, reason))
    }

    /// Counts statuses as `objects.csv` spells them; `None` if one is unknown.
    pub(crate) fn of_names<'a>(names: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut counts = [0; STATUSES.len()];
        for name in names {
            counts[STATUSES.iter().position(|status| status.as_str() == name)?] += 1;
        }
        Some(Self(counts))
    }

    /// The share of the objects that did not converge, from 0 to 1.
    pub fn doubt(&self) -> f64 {
        let doubtful = self.counts().filter(|&(status, _)| status != Status::Converged);
        let doubtful: usize = doubtful.map(|(_, count)| count).sum();
        doubtful as f64 / self.0.iter().sum::<usize>().max(1) as f64
    }

    /// Whether every object converged.
    pub fn is_clean(&self) -> bool {
        self.counts().all(|(status, _)| status == Status::Converged)
    }

    /// Whether any object has a surface.
    pub fn has_fitted(&self) -> bool {
        self.counts().any(|(status, _)| status.is_fitted())
    }

    /// The objects of several images together.
    pub fn merged(self, other: Self) -> Self {
        Self(std::array::from_fn(|status| self.0[status] + other.0[status]))
    }

    fn counts(&self) -> impl Iterator<Item = (Status, usize)> {
        STATUSES.into_iter().zip(self.0).filter(|&(_, count)| count > 0)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let total: usize = self.0.iter().sum();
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
