//! Exact Euclidean distances on a grid.

use ndarray::{Array3, Axis};

/// The square of each voxel's distance to the nearest of some, on a grid with this spacing, x first.
pub fn squared_distances(to: &Array3<bool>, spacing: [f64; 3]) -> Array3<f64> {
    let mut squares = to.mapv(|is_set| if is_set { 0.0 } else { f64::INFINITY });
    let mut parabolas = Vec::new();
    for (axis, step) in spacing.into_iter().enumerate() {
        for line in squares.lanes_mut(Axis(2 - axis)) {
            lower_envelope(line, step, &mut parabolas);
        }
    }
    squares
}

struct Parabola {
    position: f64,
    height: f64,
    /// Where it becomes the lowest.
    from: f64,
}

/// One pass of Felzenszwalb and Huttenlocher's exact distance transform.
fn lower_envelope(mut line: ndarray::ArrayViewMut1<f64>, step: f64, parabolas: &mut Vec<Parabola>) {
    parabolas.clear();
    for (index, &height) in line.iter().enumerate().filter(|(_, height)| height.is_finite()) {
        let position = index as f64 * step;
        let crossing = |other: &Parabola| {
            ((height - other.height) / (position - other.position) + position + other.position)
                / 2.0
        };
        while parabolas.pop_if(|last| crossing(last) <= last.from).is_some() {}
        parabolas.push(Parabola {
            position,
            height,
            from: parabolas.last().map_or(f64::NEG_INFINITY, crossing),
        });
    }
    for (index, square) in line.iter_mut().enumerate().rev() {
        let position = index as f64 * step;
        while parabolas.pop_if(|last| last.from > position).is_some() {}
        *square = parabolas
            .last()
            .map_or(f64::INFINITY, |lowest| lowest.height + (position - lowest.position).powi(2));
    }
}
