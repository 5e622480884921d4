//! The colours of objects, wherever they are shown.

use crate::io::Legend;
use crate::job::Object;

/// Red, green and blue for the labels from 1, over and over. Each stands out from grey, from its neighbours in
/// the list, and from the yellow of a start.
pub const PALETTE: [[u8; 3]; 9] = [
    [40, 210, 255],
    [255, 95, 110],
    [85, 230, 120],
    [200, 130, 255],
    [255, 150, 60],
    [95, 140, 255],
    [255, 125, 210],
    [45, 225, 200],
    [175, 220, 60],
];

/// The colour of a label.
pub fn colour_of(label: u32) -> [u8; 3] {
    PALETTE[label.saturating_sub(1) as usize % PALETTE.len()]
}

/// An object's own colour, or else its label's.
pub(super) fn colour_of_object(object: &Object) -> [u8; 3] {
    object.colour.unwrap_or(colour_of(object.label))
}

/// The names and colours of the objects that have voxels.
pub fn legend_of(objects: &[Object]) -> Legend {
    let shown = || objects.iter().filter(|object| object.voxels > 0);
    let named = shown().filter(|object| !object.name.is_empty());
    Legend {
        names: named.map(|object| (object.label, object.name.clone())).collect(),
        colours: shown().map(|object| (object.label, colour_of_object(object))).collect(),
    }
}
