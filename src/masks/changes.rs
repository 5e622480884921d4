//! Where two shapes of one object differ, part by part.

use super::View;
use super::view::Faces;
use crate::geometry::Pieces;

/// Cells that one shape holds and the other does not.
#[derive(Clone, Default)]
pub struct Part {
    pub cells: Vec<usize>,
    /// Its faces that bound the first shape, and those that bound the second.
    pub faces: [Faces; 2],
}

/// Slivers, which are one voxel thick between the two boundaries, belong to no part but at its rim. They
/// would join all parts into one.
pub fn parts(shapes @ [first, second]: [&[bool]; 2], view: &View) -> Vec<Part> {
    let changed = Vec::from_iter((0..first.len()).filter(|&cell| first[cell] != second[cell]));
    // The shape that a changed cell's face bounds, if any.
    let bounded = |cell: usize, other: usize| {
        (0..2).find(|&shape| shapes[shape][cell] != shapes[shape][other])
    };
    let mut is_core = vec![false; first.len()];
    for &cell in &changed {
        let bounds =
            |shape| view.neighbours(cell).any(|(other, _)| bounded(cell, other) == Some(shape));
        is_core[cell] = !(bounds(0) && bounds(1));
    }

    let mut parts = Vec::new();
    for side in [true, false] {
        let Pieces { mut numbers, sizes } =
            Pieces::of(view.size, |cell| is_core[cell] && first[cell] == side);
        let own = || changed.iter().copied().filter(|&cell| first[cell] == side);
        for cell in own().filter(|&cell| !is_core[cell]) {
            let cores =
                view.neighbours(cell).map(|(other, _)| other).filter(|&other| is_core[other]);
            numbers[cell] = cores
                .map(|other| numbers[other])
                .max_by_key(|&number| sizes[number as usize])
                .unwrap_or(0);
        }
        let mut found = vec![Part::default(); sizes.len()];
        for cell in own().filter(|&cell| numbers[cell] != 0) {
            let part = &mut found[numbers[cell] as usize];
            part.cells.push(cell);
            for (other, axis) in
                view.neighbours(cell).filter(|&(other, _)| numbers[other] != numbers[cell])
            {
                // A face bounds the first shape if that has the other cell on the other side.
                let shape = usize::from(first[other] == side);
                view.step(cell.min(other), axis)
                    .into_iter()
                    .for_each(|step| part.faces[shape].add(step));
            }
        }
        parts.extend(found.into_iter().skip(1));
    }
    parts
}
