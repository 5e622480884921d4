//! The next octave: each cell is the mean of some cells of the one before.

use super::sample::ScalarField;
use crate::kernel::Octave;
use crate::kernel::constants::{LEAST_COVER, MISSING, PRESENT};
use rayon::prelude::*;

pub fn shrink(finer: &ScalarField, octave: &Octave) -> ScalarField {
    let ([width, height, depth], [across, down, deep]) = (finer.size(), octave.shrinkage);
    let (mut coarser, weight) = (ScalarField::default(), 1.0 / (across * down * deep) as f32);
    let rows = coarser.reshaped([0; 3], octave.size).par_chunks_mut(octave.size[0]).enumerate();
    rows.for_each_init(Vec::new, |sums, (row, out)| {
        let (y, z) = (row % octave.size[1] * down, row / octave.size[1] * deep);
        // The last cells are repeated.
        let source =
            |at: usize| finer.row((y + at % down).min(height - 1), (z + at / down).min(depth - 1));
        let sources = (0..down * deep).map(source);
        sums.clear();
        sums.resize(across * out.len(), 0.0);
        for source in sources.clone() {
            sums.iter_mut().zip(source).for_each(|(sum, value)| *sum += value);
        }
        let last = sums[width - 1];
        sums[width..].fill(last);
        match across {
            1 => out.iter_mut().zip(&*sums).for_each(|(out, sum)| *out = sum * weight),
            _ => out
                .iter_mut()
                .zip(sums.as_chunks().0)
                .for_each(|(out, [a, b])| *out = (a + b) * weight),
        }
        for (x, out) in out.iter_mut().enumerate().filter(|(_, out)| **out <= PRESENT) {
            let columns = (across * x..across * (x + 1)).map(|x| x.min(width - 1));
            let values = sources.clone().flat_map(|source| columns.clone().map(|x| source[x]));
            let (sum, count) = values
                .filter(|&value| value > PRESENT)
                .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
            *out = if count * weight >= LEAST_COVER { sum / count } else { MISSING };
        }
    });
    coarser
}
