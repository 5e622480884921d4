//! The connected pieces of some cells of a grid.

/// Cells that share a face are of one piece.
pub struct Pieces {
    /// Each cell's piece, from 1; 0 for a cell of none.
    pub numbers: Vec<u32>,
    /// The cells in each piece, after a 0.
    pub sizes: Vec<usize>,
}

impl Pieces {
    /// Of the members among the cells of a grid, x fastest.
    pub fn of([width, height, depth]: [usize; 3], is_member: impl Fn(usize) -> bool) -> Self {
        let (mut numbers, mut sizes) = (vec![0; width * height * depth], vec![0]);
        let mut pending = Vec::new();
        for first in (0..numbers.len()).filter(|&cell| is_member(cell)) {
            pending.push(first);
            let mut size = 0;
            while let Some(cell) = pending.pop() {
                if numbers[cell] != 0 {
                    continue;
                }
                // A whole run along x at a time, and then a cell of each run beside it.
                let (row, is_open) = (cell / width, |cell: &usize| is_member(*cell));
                let begin = (row * width..cell).rev().take_while(is_open).last().unwrap_or(cell);
                let end = cell + (cell..(row + 1) * width).take_while(is_open).count();
                numbers[begin..end].fill(sizes.len() as u32);
                size += end - begin;
                let (y, z, slice) = (row % height, row / height, (width * height) as isize);
                let steps = [
                    (y > 0, -(width as isize)),
                    (y + 1 < height, width as isize),
                    (z > 0, -slice),
                    (z + 1 < depth, slice),
                ];
                for (_, step) in steps.into_iter().filter(|&(exists, _)| exists) {
                    let beside = begin.wrapping_add_signed(step)..end.wrapping_add_signed(step);
                    let is_first = |&cell: &usize| cell == beside.start || !is_member(cell - 1);
                    pending.extend(
                        beside
                            .clone()
                            .filter(|&cell| numbers[cell] == 0 && is_member(cell))
                            .filter(is_first),
                    );
                }
            }
            if size > 0 {
                sizes.push(size);
            }
        }
        Self { numbers, sizes }
    }

    /// The piece with the most cells; 0 if there is none.
    pub fn largest(&self) -> u32 {
        (0..).zip(&self.sizes).max_by_key(|&(_, size)| size).map_or(0, |(number, _)| number)
    }

    /// Whether each piece is more than a speck beside the largest.
    pub fn are_substantial(&self) -> Vec<bool> {
        const SPECK: f32 = 0.04;
        let least = SPECK * self.sizes[self.largest() as usize] as f32;
        self.sizes.iter().map(|&size| size > 0 && size as f32 >= least).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn pieces_are_those_that_spreading_the_least_index_gives(cells in prop::collection::vec(any::<bool>(), 60)) {
            let at = |cell: usize| [cell % 5, cell / 5 % 4, cell / 20];
            let touch = |a, b| at(a).into_iter().zip(at(b)).map(|(a, b)| a.abs_diff(b)).sum::<usize>() == 1;
            let pairs = || (0..3600).map(|pair| (pair / 60, pair % 60)).filter(|&(a, b)| cells[a] && cells[b]);
            let mut least = Vec::from_iter(0..60);
            while let Some((a, b)) = pairs().find(|&(a, b)| least[a] > least[b] && touch(a, b)) {
                least[a] = least[b];
            }
            let Pieces { numbers, sizes } = Pieces::of([5, 4, 3], |cell| cells[cell]);
            prop_assert!(pairs().all(|(a, b)| (least[a] == least[b]) == (numbers[a] == numbers[b])));
            prop_assert_eq!(sizes.iter().sum::<usize>(), cells.iter().filter(|&&cell| cell).count());
        }
    }
}
