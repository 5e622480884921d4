//! What a row's work gave, to compare between back ends.

use super::results::Agreement;
use crate::image::Labels;
use crate::job::{Segmentation, Status};
use crate::with_labels;

/// Values match within this share of their size, and of the typical value's.
const TOLERANCE: f32 = 1e-3;
/// Rounding can tip a vertex's choice of node, and a whole fit can amplify that.
const ENOUGH: f64 = 0.99;

#[derive(PartialEq)]
pub enum Output {
    Values(Vec<f32>),
    Labels { labels: Labels, converged: usize },
}

impl Output {
    pub fn of_job(Segmentation { objects, labels, .. }: Segmentation) -> Self {
        let converged = objects.iter().filter(|object| object.status == Status::Converged).count();
        Self::Labels { labels, converged }
    }

    pub fn converged(&self) -> Option<usize> {
        if let Self::Labels { converged, .. } = *self { Some(converged) } else { None }
    }

    pub fn agreement(&self, reference: &Self) -> Agreement {
        let (measure, value) = match (self, reference) {
            (Self::Values(own), Self::Values(other)) => ("matching_values", matching(own, other)),
            (Self::Labels { labels: own, .. }, Self::Labels { labels: other, .. }) => {
                ("dice", with_labels!(own, own => with_labels!(other, other => dice(own, other))))
            }
            _ => ("matching_values", 0.0),
        };
        Agreement { measure, value, agrees: value >= ENOUGH }
    }
}

/// The share of values that match. It is 0 if all are zero, since then nothing was computed.
fn matching(own: &[f32], reference: &[f32]) -> f64 {
    let mut sizes: Vec<_> =
        reference.iter().map(|value| value.abs()).filter(|&size| size > 0.0).collect();
    if sizes.is_empty() || own.len() != reference.len() {
        return 0.0;
    }
    let middle = sizes.len() / 2;
    let typical = *sizes.select_nth_unstable_by(middle, f32::total_cmp).1;
    let matches =
        |(own, other): &(&f32, &f32)| (*own - *other).abs() <= TOLERANCE * (other.abs() + typical);
    own.iter().zip(reference).filter(matches).count() as f64 / own.len() as f64
}

/// A voxel is shared only if it has the same label.
fn dice<'a>(
    own: impl IntoIterator<Item = &'a (impl Copy + Into<u32> + 'a)>,
    other: impl IntoIterator<Item = &'a (impl Copy + Into<u32> + 'a)>,
) -> f64 {
    let (mut shared, mut total) = (0_u64, 0_u64);
    for (own, other) in own.into_iter().zip(other).map(|(&own, &other)| (own.into(), other.into()))
    {
        shared += u64::from(own != 0 && own == other);
        total += u64::from(own != 0) + u64::from(other != 0);
    }
    2.0 * shared as f64 / total.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_matches_count() {
        assert_eq!(matching(&[1.0, 2.001, 3.1, f32::NAN], &[1.0, 2.0, 3.0, 4.0]), 0.5);
        assert_eq!(matching(&[0.0; 3], &[0.0; 3]), 0.0);
        assert_eq!(matching(&[1.0], &[1.0, 2.0]), 0.0);
        assert_eq!(dice(&[1_u8, 1, 2, 0], &[1_u16, 0, 1, 1]), 1.0 / 3.0);
    }
}
