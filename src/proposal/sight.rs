//! What one look has seen.

use crate::geometry::{Bounds, Index3, Pieces, Vec3};
use crate::kernel::{Look, Map};

/// Beyond this logit a probability is 0 or 1.
const CERTAIN: f32 = 9.0;

pub struct Sight {
    /// Zero beyond the image, and on the pieces that are other objects.
    pub map: Map,
    /// The first cell that lies in the image, and the last.
    seen: [Index3; 2],
    /// Those of the object's cells; empty if it has none.
    pub bounds: Bounds,
    /// How many they are, and how many of them lie on the crop's faces.
    cells: usize,
    on_faces: usize,
    pub sureness: f32,
}

/// The level from which a map shows its object. A faint one is still a better guess than none.
pub fn level_of(values: &[f32]) -> f32 {
    0.5 * values.iter().copied().fold(f32::MIN_POSITIVE, f32::max)
}

/// The Dice that some probabilities expect of those among them that are above a level.
pub fn expected_dice(values: &[f32], level: f32) -> f32 {
    let above = || values.iter().filter(|&&value| value > level);
    2.0 * above().sum::<f32>() / (above().count() as f32 + values.iter().sum::<f32>()).max(1.0)
}

/// The bounds of what lies above a level. They fall between cells, so that they, and the next crop,
/// change smoothly with the start.
fn bounds_above(Map { lattice, values }: &Map, level: f32) -> Bounds {
    // The highest value in each plane, with a plane of zeros at either end.
    let mut peaks = [0, 1, 2].map(|axis| vec![0.0_f32; lattice.size[axis] as usize + 2]);
    for (index, &value) in lattice.indices().zip(values).filter(|(_, value)| **value > 0.0) {
        for (peaks, &at) in peaks.iter_mut().zip(&index) {
            peaks[at as usize + 1] = peaks[at as usize + 1].max(value);
        }
    }
    let ends = peaks.map(|peaks| {
        let crossing = |(at, pair): (usize, &[f32])| {
            ((pair[0] > level) != (pair[1] > level))
                .then(|| at as f32 - 1.0 + (level - pair[0]) / (pair[1] - pair[0]))
        };
        let crossings = || peaks.windows(2).enumerate().filter_map(crossing);
        [crossings().next(), crossings().next_back()].map(Option::unwrap_or_default)
    });
    let corner = |end: usize| Vec3::from(ends.map(|ends| ends[end])).component_mul(&lattice.step);
    Bounds::around([0, 1].map(|end| lattice.origin + corner(end)))
}

impl Sight {
    /// The object is the pieces that hold an anchor, or else the largest. Without anchors it is all but specks.
    pub fn new(look: &Look, mut values: Vec<f32>, anchors: Option<&[Vec3]>) -> Self {
        let (lattice, image) = (look.lattice, look.space.bounds());
        let is_seen = |axis: usize, at: i32| {
            let at = lattice.origin[axis] + lattice.step[axis] * at as f32;
            (image.low[axis]..=image.high[axis]).contains(&at)
        };
        let along = |axis: usize| (0..lattice.size[axis]).filter(move |&at| is_seen(axis, at));
        let seen = [
            Index3::from_fn(|axis, _| along(axis).next().unwrap_or(0)),
            Index3::from_fn(|axis, _| along(axis).next_back().unwrap_or(0)),
        ];
        for (index, value) in lattice.indices().zip(&mut values) {
            let counts = *value > -CERTAIN && seen[0] <= index && index <= seen[1];
            *value = if counts { 1.0 / (1.0 + (-*value).exp()) } else { 0.0 };
        }

        let level = level_of(&values);
        let pieces =
            Pieces::of(lattice.size.map(|side| side as usize).into(), |cell| values[cell] > level);
        let mut is_own = pieces.are_substantial();
        if let Some(anchors) = anchors {
            is_own.fill(false);
            anchors
                .iter()
                .for_each(|&at| is_own[pieces.numbers[lattice.nearest(at)] as usize] = true);
            is_own[pieces.largest() as usize] |= !is_own[1..].contains(&true);
        }
        let (mut cells, mut on_faces) = (0, 0);
        let numbered = lattice.indices().zip(&mut values).zip(pieces.numbers);
        for ((index, value), number) in numbered.filter(|&(_, number)| number != 0) {
            if !is_own[number as usize] {
                *value = 0.0;
                continue;
            }
            let is_on_face =
                |axis: usize| index[axis] == 0 || index[axis] == lattice.size[axis] - 1;
            on_faces += usize::from((0..look.space.dimensions as usize).any(is_on_face));
            cells += 1;
        }
        let (sureness, map) = (expected_dice(&values, level), Map { lattice, values });
        let bounds = if cells > 0 { bounds_above(&map, level) } else { Bounds::empty() };
        Self { map, seen, bounds, cells, on_faces, sureness }
    }

    fn axes(&self) -> f32 {
        if self.map.lattice.size.z == 1 { 2.0 } else { 3.0 }
    }

    /// The side of a cube of the object's volume, as a share of the crop's.
    pub fn filling(&self) -> f32 {
        (self.cells as f32 / self.map.values.len() as f32).powf(self.axes().recip())
    }

    /// The side of a cube of a cell's volume.
    pub fn cell(&self) -> f32 {
        let sides = self.map.lattice.step.iter().take(self.axes() as usize);
        sides.product::<f32>().abs().powf(self.axes().recip())
    }

    /// Half the side of a cube of the object's volume.
    pub fn radius(&self) -> f32 {
        self.filling() * self.cell() * self.map.lattice.size.x as f32 / 2.0
    }

    /// About the share of the object's boundary that the crop's faces cut.
    pub fn overflow(&self) -> f32 {
        self.on_faces as f32 / (5.0 * (self.cells as f32).powf(1.0 - self.axes().recip()) + 1.0)
    }

    pub fn holds(&self, point: Vec3) -> bool {
        self.bounds.contains(point) && self.map.at(point) > 0.5
    }

    /// Adds its probabilities to a map's, with some weight. They go on unchanged to the image's
    /// border, and are zero beyond the crop.
    pub fn add_to(&self, Map { lattice, values }: &mut Map, weight: f32) {
        let (own, per_unit) = (&self.map.lattice, self.map.lattice.points_per_unit());
        let strides = [1, own.size.x, own.size.x * own.size.y];
        let [columns, rows, slices] = [0, 1, 2].map(|axis| {
            let taps = |index: i32| {
                let at = (lattice.origin[axis] + lattice.step[axis] * index as f32
                    - own.origin[axis])
                    * per_unit[axis];
                let within = f32::from((-0.5..=own.size[axis] as f32 - 0.5).contains(&at));
                let held = at.clamp(self.seen[0][axis] as f32, self.seen[1][axis] as f32);
                let tap = |index: f32, share: f32| {
                    ((index as i32 * strides[axis]) as usize, share * within)
                };
                [tap(held.floor(), 1.0 - held.fract()), tap(held.ceil(), held.fract())]
            };
            Vec::from_iter((0..lattice.size[axis]).map(taps))
        });
        let mut blended = vec![0.0; own.size.x as usize];
        let lines = slices.iter().flat_map(|slice| rows.iter().map(move |row| (slice, row)));
        for ((slice, row), line) in lines.zip(values.chunks_mut(columns.len())) {
            blended.fill(0.0);
            for ((z, z_share), (y, y_share)) in
                [0, 1, 2, 3].map(|tap| (slice[tap / 2], row[tap % 2]))
            {
                let sources = blended.iter_mut().zip(&self.map.values[z + y..]);
                sources.for_each(|(sum, value)| *sum += value * (weight * z_share * y_share));
            }
            for (value, [(left, left_share), (right, right_share)]) in line.iter_mut().zip(&columns)
            {
                *value += blended[*left] * left_share + blended[*right] * right_share;
            }
        }
    }
}
