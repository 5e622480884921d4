//! Whether a surface bounds a solid.

use super::{Cells, Surface};

impl Surface {
    /// Whether the surface is closed, manifold and consistently oriented.
    ///
    /// It may have several pieces, and points that no cell uses. A surface with no cells, or with
    /// an index that names no point, is not closed.
    pub fn is_closed(&self) -> bool {
        match &self.cells {
            Cells::Triangles(triangles) => {
                names_points(triangles, self.points.len())
                    && has_whole_fans(triangles, self.points.len())
            }
            Cells::Segments(segments) => {
                names_points(segments, self.points.len())
                    && has_whole_loops(segments, self.points.len())
            }
        }
    }
}

fn names_points<const N: usize>(cells: &[[u32; N]], points: usize) -> bool {
    let is_proper = |cell: &[u32; N]| {
        (0..N).all(|corner| {
            (cell[corner] as usize) < points && cell[corner] != cell[(corner + 1) % N]
        })
    };
    !cells.is_empty() && cells.iter().all(is_proper)
}

fn has_whole_loops(segments: &[[u32; 2]], points: usize) -> bool {
    let mut uses = vec![[0_usize; 2]; points];
    for &[from, to] in segments {
        uses[from as usize][0] += 1;
        uses[to as usize][1] += 1;
    }
    uses.iter().all(|uses| matches!(uses, [0, 0] | [1, 1]))
}

/// Whether the sides that face each vertex join into one loop around it.
fn has_whole_fans(triangles: &[[u32; 3]], points: usize) -> bool {
    let mut starts = vec![0; points + 1];
    triangles.as_flattened().iter().for_each(|&vertex| starts[vertex as usize] += 1);
    (1..=points).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
    let mut sides = vec![[0; 2]; 3 * triangles.len()];
    for &[a, b, c] in triangles {
        for (vertex, side) in [(a, [b, c]), (b, [c, a]), (c, [a, b])] {
            starts[vertex as usize] -= 1;
            sides[starts[vertex as usize]] = side;
        }
    }
    let mut next = vec![0; points];
    let mut fan_of = vec![usize::MAX; points];
    (0..points).all(|vertex| {
        let fan = &sides[starts[vertex]..starts[vertex + 1]];
        let Some(&[first, _]) = fan.first() else { return true };
        for &[from, to] in fan {
            (next[from as usize], fan_of[from as usize]) = (to, vertex);
        }
        let mut at = first;
        (1..=fan.len()).all(|steps| {
            let continues = fan_of[at as usize] == vertex;
            at = next[at as usize];
            continues && (at == first) == (steps == fan.len())
        })
    })
}
