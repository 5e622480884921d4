//! What a label image says of its labels.

use std::collections::{BTreeMap, BTreeSet};

/// What a label image says of its labels.
#[derive(Clone, Debug, Default)]
pub struct Legend {
    /// The name of each label that has one.
    pub names: BTreeMap<u32, String>,
    /// Red, green and blue, likewise.
    pub colours: BTreeMap<u32, [u8; 3]>,
}

impl Legend {
    /// Each label that has a name or a colour, in order.
    pub(crate) fn labels(&self) -> BTreeSet<u32> {
        self.names.keys().chain(self.colours.keys()).copied().collect()
    }

    /// Red, green and blue are numbers from 0 to 1. A label goes without a colour if they are not.
    pub(crate) fn add<'a>(
        &mut self,
        label: u32,
        name: &str,
        colour: impl Iterator<Item = &'a str>,
    ) {
        self.names.insert(label, name.to_owned());
        let parts =
            colour.map_while(|part| Some((255.0 * part.parse::<f32>().ok()?).round() as u8));
        self.colours
            .extend(<[u8; 3]>::try_from(Vec::from_iter(parts)).map(|colour| (label, colour)));
    }

    pub(crate) fn renumbered(self, renumber: impl Fn(u32) -> u32) -> Self {
        Self {
            names: self.names.into_iter().map(|(label, name)| (renumber(label), name)).collect(),
            colours: self
                .colours
                .into_iter()
                .map(|(label, colour)| (renumber(label), colour))
                .collect(),
        }
    }
}
