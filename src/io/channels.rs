//! The channels of an image's file: by name, all of them for measuring, and the one that shows a stain best.

use super::{Error, InFile, Input, Mapping, Reading, Result, Unread};
use crate::geometry::quantile;
use crate::image::Image;
use crate::job::{Polarity, Segmentation, Settings};
use crate::kernel::Window;
use crate::policy::Policy;
use std::path::Path;

/// A file with more holds spectra or the like, of which a table of every channel would serve nobody.
const MOST_MEASURED: usize = 64;
/// A voxel is stained if it is darker than this share of the way from the darkest to the brightest.
const STAINED: f32 = 0.85;
/// The share of the stained voxels that are surely nuclei.
const DARKEST: f32 = 0.03;
/// They must absorb a colour this share as well as the one that they absorb best.
const ABSORBED: f32 = 0.4;

/// The number of the channel that has a name, in any letter case.
pub(super) fn named(name: &str, names: &[String], path: &Path) -> Result<usize> {
    let is_it = |own: &String| own.trim().to_lowercase() == name.trim().to_lowercase();
    let matching =
        Vec::from_iter((0..).zip(names).filter(|(_, own)| is_it(own)).map(|(number, _)| number));
    let listed =
        Vec::from_iter((0..).zip(names).map(|(number, name)| format!("{number} {name:?}")))
            .join(", ");
    let reason = match matching[..] {
        [number] => return Ok(number),
        _ if names.iter().all(String::is_empty) => {
            format!("the file names no channel, so none is {name:?}; give its number, from 0")
        }
        [] => format!("no channel is named {name:?}; choose among {listed}"),
        _ => format!("several channels are named {name:?}; give the number of one among {listed}"),
    };
    Err(Error::unsuitable(path, reason))
}

impl Input<'_> {
    /// Measures the objects in each channel of the file, if it has several. One that cannot be read is
    /// left empty, with a warning.
    pub fn measure_channels(&self, segmentation: &mut Segmentation) -> Result<()> {
        if self.channels > MOST_MEASURED {
            log::warn!(
                "{}: of more than {MOST_MEASURED} channels, only the fitted one is measured",
                self.path.display()
            );
            return Ok(());
        }
        for channel in (0..self.channels).filter(|_| self.channels > 1) {
            let mut mapping = Mapping::default();
            if Some(channel) == self.channel {
                segmentation.measure_channel(&self.image).in_file(&self.path)?;
                continue;
            }
            match self.read_channel(channel, Some(&mut mapping)) {
                Ok(other) => segmentation.measure_channel(&other).in_file(&self.path)?,
                Err(error) => {
                    log::warn!("channel {channel} is not measured: {error}");
                    segmentation.objects.iter_mut().for_each(|object| object.channels.push(None));
                }
            }
        }
        Ok(())
    }

    /// For dark nuclei in a colour picture of which no channel was chosen, takes the colour that sets them off
    /// best from the other tissue. In H&E that is red, which eosin lets through.
    pub fn suited_to(mut self, settings: &Settings) -> Result<Self> {
        let is_stain =
            || Policy::of(settings, self.image.grid()).is_ok_and(|policy| policy.find.seeks_stain);
        let is_colour = self.channel.is_none() && self.channels == 3;
        let Some(window) = (is_colour && settings.object == Some(Polarity::Dark) && is_stain())
            .then(|| Window::of(&self.image).ok())
            .flatten()
        else {
            return Ok(self);
        };
        let grey = |&(_, value): &(usize, f32)| window.apply(value);
        let mut stained =
            Vec::from_iter(picks(&self.image).enumerate().filter(|pick| grey(pick) < STAINED));
        stained.sort_by(|a, b| grey(a).total_cmp(&grey(b)));
        let nuclei = &stained[..(DARKEST * stained.len() as f32).ceil() as usize];
        let absorbances = |channel: usize| {
            let values = Vec::from_iter(picks(&self.read_channel(channel, None)?));
            let white = quantile(values.iter().copied(), 0.99).unwrap_or(1.0);
            let of = |some: &[(usize, f32)]| {
                quantile(
                    some.iter().map(|&(pick, _)| (white / values[pick].max(white / 256.0)).ln()),
                    0.5,
                )
            };
            Ok([nuclei, &stained].map(|some| of(some).unwrap_or(0.0).max(0.01)))
        };
        let all = (0..3).map(absorbances).collect::<Result<Vec<_>>>()?;
        let strongest = all.iter().map(|[nuclei, _]| *nuclei).fold(0.0, f32::max);
        let suited = (0..).zip(all).filter(|(_, [nuclei, _])| *nuclei > ABSORBED * strongest);
        if let Some((channel, _)) =
            suited.max_by(|(_, a), (_, b)| (a[0] / a[1]).total_cmp(&(b[0] / b[1])))
        {
            self.image = self.read_channel(channel, None)?;
        }
        Ok(self)
    }

    fn read_channel<'m>(
        &self,
        channel: usize,
        mapping: Option<&'m mut Mapping>,
    ) -> Result<Image<'m>> {
        let reading =
            Reading { channel: Some(channel), channel_name: None, ..self.reading.clone() };
        let header = Unread::open(&self.path, reading)?.header.already_checked().without_warnings();
        if header.has_parts() { header.read_part(self.image.known()) } else { header.read(mapping) }
    }
}

/// The stored values that stand for an image.
fn picks(image: &Image<'_>) -> impl Iterator<Item = f32> {
    use crate::image::Voxel;
    let picks = Window::picks(image.grid().voxel_count());
    crate::with_voxels!(image.voxels(), array => {
        let voxels = array.as_slice().unwrap_or_default();
        Vec::from_iter(picks.map(|pick| voxels[pick].to_f32())).into_iter()
    })
}
