//! OME-TIFF's description: XML that gives the axes, the voxel size and the page of each plane.

use crate::io::array::Axis;
use crate::io::error::Outcome;
use crate::io::file;
use crate::io::format::tiff::directory::Directory;
use crate::io::format::tiff::page::{self, Page};
use crate::io::format::tiff::stack::{self, Description, Planes, Stack, VoxelSize};
use crate::io::header::text::{self, Fields};
use crate::io::header::xml::{self, Element};
use crate::unit;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

const ELEMENTS: [&str; 8] =
    ["OME", "Image", "Pixels", "Channel", "TiffData", "UUID", "ModuloAlongZ", "Label"];

/// An `Image` element, with the attributes of its `Pixels`.
struct Series<'a> {
    image: &'a Fields,
    pixels: &'a Fields,
    channels: Vec<&'a Fields>,
    blocks: Vec<Block<'a>>,
}

/// A `TiffData` element: a run of planes, and the file that holds it.
struct Block<'a> {
    fields: &'a Fields,
    file: Option<&'a Element>,
    is_here: bool,
}

/// Whether a description is OME-XML, under any prefix.
pub fn is_ome(description: &str) -> bool {
    let is_root = |tag: &str| {
        let name = tag.split(|letter: char| letter.is_whitespace() || "/>".contains(letter)).next();
        name.and_then(|name| name.rsplit(':').next()) == Some("OME")
    };
    description.starts_with('<') && description.split('<').any(is_root)
}

/// The stack that the XML describes; `None` if it describes nothing in this file.
pub fn stack(xml: &str, path: &Path, directories: &[Directory]) -> Outcome<Option<Stack>> {
    let elements = xml::elements(xml, &ELEMENTS)?;
    let Some(Series { image, pixels, channels, blocks }) = only_series(&elements, path)? else {
        return Ok(None);
    };
    let first = blocks
        .iter()
        .find(|block| block.is_here)
        .map_or(Ok(None), |block| block.fields.number("IFD"))?
        .unwrap_or(0);
    let form = Page::new(directories.get(first).ok_or_else(stack::spread_over_files)?)?.form;
    let size = |name| pixels.number::<usize>(name).map(|size| size.unwrap_or(1).max(1));
    let order = pixels.get("DimensionOrder").unwrap_or("XYZCT").to_ascii_uppercase();
    let mut axes = [
        ('Z', Axis::Z, size("SizeZ")?),
        // `SizeC` counts the samples that share a page too.
        ('C', Axis::Channel, size("SizeC")?.div_ceil(form.samples.1)),
        ('T', Axis::Frame, size("SizeT")?),
    ];
    axes.sort_by_key(|&(letter, ..)| order.find(letter));

    let folded = folded_into_z(&elements)?;
    let unfold = |&(_, axis, length): &(char, Axis, usize)| match axis {
        Axis::Z if length % folded == 0 => {
            vec![(Axis::Channel, folded), (Axis::Z, length / folded)]
        }
        _ => vec![(axis, length)],
    };
    let sizes = physical_sizes(image, pixels)?;
    let name = |channel: &Fields| {
        channel.get("Name").or(channel.get("Fluor")).unwrap_or_default().to_owned()
    };
    let mut stack = Stack {
        channel_names: channels.into_iter().map(name).collect(),
        planes: Planes::Runs(runs(&blocks, &axes, directories.len())?),
        voxel_size: voxel_size(&sizes),
        description: Some(Description::Ome(sizes)),
        ..Stack::new("OME-TIFF", axes.iter().flat_map(unfold).collect(), &[first])
    };
    if [pixels.number("SizeX")?, pixels.number("SizeY")?] != [Some(form.width), Some(form.height)] {
        let warning =
            "its OME-XML is that of an image of another size, so its voxel size may be wrong";
        stack.warnings.push(warning.into());
    }
    let is_full =
        |page: &&Directory| page::size(page).is_ok_and(|size| size == [form.width, form.height]);
    stack.warn_of_spare(directories.iter().filter(is_full).count());
    Ok(Some(stack))
}

/// The one image that has planes in this file.
fn only_series<'a>(elements: &'a [Element], path: &Path) -> Outcome<Option<Series<'a>>> {
    let (mut all, mut own_uuid, mut is_in_image) = (Vec::<Series>::new(), None, false);
    for element @ Element { attributes: fields, .. } in elements {
        // Annotations hold a maker's own XML, which has the same names at other depths.
        match (element.depth, element.name.as_str(), all.last_mut().filter(|_| is_in_image)) {
            (0, "OME", _) => own_uuid = fields.get("UUID"),
            (1, "Image", _) => {
                all.push(Series {
                    image: fields,
                    pixels: fields,
                    channels: Vec::new(),
                    blocks: Vec::new(),
                });
                is_in_image = true;
            }
            (2, "Pixels", Some(series)) => series.pixels = fields,
            (3, "Channel", Some(series)) => series.channels.push(fields),
            (3, "TiffData", Some(series)) => {
                series.blocks.push(Block { fields, file: None, is_here: true })
            }
            (4, "UUID", Some(series)) => {
                series.blocks.last_mut().into_iter().for_each(|block| block.file = Some(element));
            }
            _ => {}
        }
    }
    // A file's UUID survives renaming. Without it the name must do, unless no other file is named.
    let name_of = |file: &'a Element| file.attributes.get("FileName").unwrap_or(&file.text);
    let files = all.iter().flat_map(|series| &series.blocks).filter_map(|block| block.file);
    let is_alone = files.map(name_of).collect::<HashSet<_>>().len() == 1;
    let is_here = |file| match own_uuid {
        _ if name_of(file) == file::name(path) => true,
        Some(uuid) => uuid.eq_ignore_ascii_case(&file.text),
        None => is_alone,
    };
    all.retain_mut(|series| {
        series.blocks.iter_mut().for_each(|block| block.is_here = block.file.is_none_or(is_here));
        series.blocks.is_empty() || series.blocks.iter().any(|block| block.is_here)
    });
    if all.len() > 1 {
        let names = all.iter().take(10).map(|Series { image, .. }| {
            image.get("Name").or(image.get("ID")).unwrap_or("unnamed").escape_debug()
        });
        return Err(stack::several(format_args!(
            "{} series ({})",
            all.len(),
            text::join(names, ", ")
        )));
    }
    Ok(all.pop())
}

/// The pages of the planes in the `TiffData` elements, by the first plane of each. Those in other
/// files have none.
fn runs(
    blocks: &[Block],
    axes: &[(char, Axis, usize); 3],
    page_count: usize,
) -> Outcome<BTreeMap<usize, Range<usize>>> {
    if blocks.is_empty() {
        return Ok([(0, 0..page_count)].into());
    }
    let run = |Block { fields, is_here, .. }: &Block| {
        let mut plane = 0_usize;
        for &(letter, _, length) in axes.iter().rev() {
            let index = fields.number(&format!("First{letter}"))?.unwrap_or(0);
            if index >= length {
                return Err(text::invalid("TiffData"));
            }
            plane = plane.saturating_mul(length).saturating_add(index);
        }
        let first = fields.number::<usize>("IFD")?;
        let count = fields.number("PlaneCount")?.or(fields.number("NumPlanes")?);
        // Some writers leave the count at 0.
        let count = count.or(first.map(|_| 1)).filter(|&count| count > 0);
        let (count, first) = (count.unwrap_or(page_count), first.unwrap_or(0));
        Ok((plane, first..first.saturating_add(if *is_here { count } else { 0 })))
    };
    blocks.iter().map(run).collect()
}

/// How many angles, phases or tiles each slice stands for.
fn folded_into_z(elements: &[Element]) -> Outcome<usize> {
    let mut rest = elements.iter().skip_while(|element| element.name != "ModuloAlongZ");
    let Some(Element { attributes, depth, .. }) = rest.next() else { return Ok(1) };
    let labels = rest.take_while(|element| element.depth > *depth).count();
    let [start, end, step] = ["Start", "End", "Step"].map(|name| attributes.number::<f64>(name));
    let step = step?.unwrap_or(1.0);
    let steps = start?.zip(end?).map_or(0.0, |(start, end)| (end - start) / step);
    Ok(labels.max((steps + 1.5) as usize).max(1))
}

/// The length and unit of a voxel along each axis. The schema of 2003 has them on the image.
fn physical_sizes(image: &Fields, pixels: &Fields) -> Outcome<[Option<(f64, String)>; 3]> {
    let size = |axis: char| {
        let stated = pixels.decimal(&format!("PhysicalSize{axis}"))?;
        let length = stated.or(image.decimal(&format!("PixelSize{axis}"))?);
        let unit = match pixels.get(&format!("PhysicalSize{axis}Unit")) {
            Some(unit) if unit::symbol(unit) != Some("um") => unit,
            _ => "µm",
        };
        Outcome::Ok(length.filter(|length| length.is_normal()).map(|length| (length, unit.into())))
    };
    Ok([size('X')?, size('Y')?, size('Z')?])
}

/// All lengths in the first one's unit. One in a unit that cannot be converted counts as absent.
fn voxel_size(sizes: &[Option<(f64, String)>; 3]) -> VoxelSize {
    let common = sizes.iter().flatten().next().map(|(_, unit)| unit.as_str());
    let [x, y, slice] = sizes.each_ref().map(|size| {
        let ((length, own), common) = size.as_ref().zip(common)?;
        let is_known = own == common || unit::symbol(own).and(unit::symbol(common)).is_some();
        is_known.then(|| length * unit::ratio(own, common))
    });
    let pixel = [x.or(y).unwrap_or(1.0), y.or(x).unwrap_or(1.0)];
    VoxelSize { pixel, slice, unit: common.map(str::to_owned) }
}
