//! Labels as a deflated TIFF stack with the image's calibration.

use super::directory::fraction;
use super::resolution::Resolution;
use super::stack::Description;
use crate::Grid;
use crate::io::array::SampleType;
use crate::io::codec::deflate;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::header::{LabelData, LabelFormat, Sink};
use rayon::prelude::*;
use std::io::{self, Seek, Write};
use tiff::encoder::{Rational, TiffEncoder, TiffKind};
use tiff::tags::{CompressionMethod, PhotometricInterpretation, Tag};
use tiff::{TiffError, TiffResult};

/// About how many bytes go into one strip.
const STRIP: usize = 1 << 20;

/// Room for a page's directory, and for the offset and length of a strip.
const BYTES_PER_DIRECTORY: usize = 256;

const OME_SCHEMA: &str = "http://www.openmicroscopy.org/Schemas/OME/2016-06";

/// The calibration that labels copy from a TIFF image.
#[derive(Clone, Debug, Default)]
pub struct Template {
    resolution: Resolution,
    description: Description,
    /// Viewers that turn the image by this tag then turn the labels too.
    pub(super) orientation: Option<u16>,
}

impl Template {
    pub(super) fn new(resolution: Resolution, description: Description) -> Self {
        Self { resolution, description, orientation: None }
    }

    /// ImageJ's calibration for a grid.
    pub fn for_grid(grid: &Grid) -> Self {
        let [x, y, z] = grid.spacing();
        if grid.unit().is_none() && [x, y, z] == [1.0; 3] {
            return Self::default();
        }
        let fractions = Some([x, y].map(|side| fraction(1.0 / side)));
        let calibration = format!("unit={}\nspacing={z}\n", grid.unit().unwrap_or("pixel"));
        Self::new(
            Resolution { fractions, unit: Some(Resolution::NO_UNIT) },
            Description::ImageJ(calibration),
        )
    }
}

impl LabelFormat for Template {
    fn file_name(&self, _: SampleType) -> &'static str {
        if let Description::Ome(_) = self.description { "labels.ome.tif" } else { "labels.tif" }
    }

    fn write(&self, labels: &LabelData, out: &mut dyn Sink) -> Outcome<()> {
        let mut pages = Pages::default();
        pages.add(labels)?;
        self.write_all(&pages, out)
    }
}

/// The compressed slices of frames that are all of one size and type.
#[derive(Default)]
pub struct Pages {
    strips: Vec<Vec<Vec<u8>>>,
    size: [usize; 3],
    sample_size: usize,
    sample_name: &'static str,
}

impl Pages {
    pub fn add(&mut self, labels: &LabelData) -> Outcome<()> {
        (self.size, self.sample_size, self.sample_name) =
            (labels.size, labels.sample_type.size(), labels.sample_type.name());
        let (row_bytes, rows) = (self.size[0] * self.sample_size, self.rows_per_strip());
        let pages = labels.bytes.par_chunks(row_bytes * self.size[1]);
        let pages =
            pages.map(|page| page.par_chunks(row_bytes * rows).map(deflate::zlib).collect());
        self.strips.extend(pages.collect::<io::Result<Vec<_>>>()?);
        Ok(())
    }

    fn rows_per_strip(&self) -> usize {
        STRIP.div_ceil(self.size[0] * self.sample_size).min(self.size[1])
    }
}

impl Template {
    /// ImageJ's calibration for a grid, which says where the frames are even if it has no lengths.
    pub fn for_frames(grid: &Grid) -> Self {
        match Self::for_grid(grid) {
            plain @ Self { description: Description::None, .. } => {
                Self { description: Description::ImageJ(String::new()), ..plain }
            }
            calibrated => calibrated,
        }
    }

    /// Writes a BigTIFF only if the labels need one.
    pub fn write_all(&self, pages: &Pages, out: &mut dyn Sink) -> Outcome<()> {
        let length: usize =
            pages.strips.iter().flatten().map(|strip| strip.len() + BYTES_PER_DIRECTORY).sum();
        if length < i32::MAX as usize {
            Ok(self.write_pages(TiffEncoder::new(out)?, pages)?)
        } else {
            Ok(self.write_pages(TiffEncoder::new_big(out)?, pages)?)
        }
    }

    fn write_pages<K: TiffKind>(
        &self,
        mut encoder: TiffEncoder<impl Write + Seek, K>,
        labels: &Pages,
    ) -> TiffResult<()> {
        let mut description = match &self.description {
            Description::None => None,
            Description::ImageJ(calibration) => Some(imagej_description(calibration, labels)),
            Description::Ome(sizes) => Some(ome_description(sizes, labels)),
        };
        for strips in &labels.strips {
            let mut page = encoder.image_directory()?;
            let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
            for strip in strips {
                offsets.push(K::convert_offset(page.write_data(strip.as_slice())?)?);
                lengths.push(K::convert_offset(strip.len() as u64)?);
            }
            page.write_tag(Tag::ImageWidth, u32::try_from(labels.size[0])?)?;
            page.write_tag(Tag::ImageLength, u32::try_from(labels.size[1])?)?;
            page.write_tag(Tag::BitsPerSample, 8 * labels.sample_size as u16)?;
            page.write_tag(Tag::SamplesPerPixel, 1_u16)?;
            page.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
            page.write_tag(
                Tag::PhotometricInterpretation,
                PhotometricInterpretation::BlackIsZero.to_u16(),
            )?;
            page.write_tag(Tag::RowsPerStrip, u32::try_from(labels.rows_per_strip())?)?;
            page.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
            page.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths))?;
            for (tag, [n, d]) in [Tag::XResolution, Tag::YResolution]
                .into_iter()
                .zip(self.resolution.fractions.into_iter().flatten())
            {
                page.write_tag(tag, Rational { n, d })?;
            }
            if let Some(unit) = self.resolution.unit {
                page.write_tag(Tag::ResolutionUnit, unit)?;
            }
            if let Some(orientation) = self.orientation {
                page.write_tag(Tag::Orientation, orientation)?;
            }
            if let Some(description) = description.take() {
                page.write_tag(Tag::ImageDescription, description.as_str())?;
            }
            page.finish()?;
        }
        Ok(())
    }
}

/// The description of a stack of one channel.
fn imagej_description(calibration: &str, labels: &Pages) -> String {
    // ImageJ reads the description byte by byte, and escapes what is not ASCII.
    let escape = |letter: char| match letter {
        ' '..='~' | '\n' => letter.to_string(),
        _ => format!("\\u{:04X}", u32::from(letter)),
    };
    let calibration: String = calibration.chars().map(escape).collect();
    let (images, slices) = (labels.strips.len(), labels.size[2]);
    let frames = if images > slices {
        format!("frames={}\nhyperstack=true\n", images / slices)
    } else {
        String::new()
    };
    format!("ImageJ=1.11a\nimages={images}\nslices={slices}\n{frames}{calibration}loop=false\n")
}

/// The XML of a stack of one channel and one frame.
fn ome_description(sizes: &[Option<(f64, String)>; 3], labels: &Pages) -> String {
    // Character references keep the tag ASCII, and keep a unit from being taken as markup.
    let escape = |letter: char| match letter {
        'a'..='z' | 'A'..='Z' => letter.to_string(),
        _ => format!("&#{};", u32::from(letter)),
    };
    let physical = ['X', 'Y', 'Z'].iter().zip(sizes).filter_map(|(axis, size)| {
        let (length, unit) = size.as_ref()?;
        let unit: String = unit.chars().map(escape).collect();
        Some(format!(r#" PhysicalSize{axis}="{length}" PhysicalSize{axis}Unit="{unit}""#))
    });
    let (physical, sample_type) = (physical.collect::<String>(), labels.sample_name);
    let [x, y, z] = labels.size;
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<OME xmlns="{OME_SCHEMA}"><Image ID="Image:0" Name="labels">
<Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="{sample_type}"
 SizeX="{x}" SizeY="{y}" SizeZ="{z}" SizeC="1" SizeT="1"{physical}>
<Channel ID="Channel:0:0" SamplesPerPixel="1"/><TiffData IFD="0" PlaneCount="{z}"/>
</Pixels></Image></OME>"#
    )
}

impl From<TiffError> for ErrorKind {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => Self::Os(error),
            error => Self::Os(io::Error::other(error)),
        }
    }
}
