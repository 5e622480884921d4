//! ImageJ's description: `key=value` lines with a hyperstack's axes and its calibration.

use crate::io::array::{Axis, Request, SampleType};
use crate::io::error::{ErrorKind, Outcome};
use crate::io::format::tiff::directory::Directory;
use crate::io::format::tiff::page::Form;
use crate::io::format::tiff::resolution::Resolution;
use crate::io::format::tiff::stack::{Description, Stack, Values, VoxelSize};
use crate::io::header::text::{self, Fields};
use crate::{Rescale, unit};
use tiff::tags::Tag;

/// The keys that place an image, and that labels therefore copy.
const CALIBRATION: [&str; 7] =
    ["unit", "yunit", "zunit", "spacing", "xorigin", "yorigin", "zorigin"];

/// ImageJ shows no more channels than this at once.
const MAX_COMPOSITE_CHANNELS: usize = 7;

/// The version that tifffile gives.
const TIFFFILE: &str = "1.11a";

/// How ImageJ keeps signed values of 16 bits.
const SIGNED: Rescale = Rescale { slope: 1.0, intercept: -32768.0 };

pub fn fields(description: &str) -> Fields {
    let mut fields = Fields::default();
    for (key, value) in description.split(['\n', '\r']).filter_map(|line| line.split_once('=')) {
        fields.insert(key, value);
    }
    fields
}

/// The stack that a description describes.
pub fn stack(
    description: &str,
    form: Form,
    resolution: Resolution,
    pages: &[usize],
    request: Request,
) -> Outcome<Stack> {
    let fields = fields(description);
    let mut axes = axes(&fields, form, pages.len())?;
    let mut warnings = Vec::new();
    let is_chosen = matches!(request, Request::Intensities(selection) | Request::Movie(selection) if selection.channel.is_some());
    if let ([(axis @ Axis::Channel, channels)], false) = (&mut axes[..], is_chosen)
        && fields.get("ImageJ") == Some(TIFFFILE)
        && fields.get("mode").is_none_or(|mode| mode == "grayscale")
        && (fields.get("spacing").is_some() || *channels > MAX_COMPOSITE_CHANNELS)
    {
        // Unless it is told the axes, tifffile writes the slices of a stack as channels.
        *axis = Axis::Z;
        let warning =
            format!("its {channels} channels are read as slices; to read one, use --channel");
        warnings.push(warning.into());
    }
    let calibration =
        CALIBRATION.iter().filter_map(|key| Some(format!("{key}={}\n", fields.get(key)?)));
    let stack = Stack {
        voxel_size: voxel_size(&fields, resolution)?,
        values: values(&fields, form, request)?,
        description: Some(Description::ImageJ(calibration.collect())),
        warnings,
        ..Stack::new("ImageJ TIFF", axes, pages)
    };
    stack.in_pages(pages.len())
}

/// The axes that have more than one plane, fastest first.
fn axes(fields: &Fields, form: Form, page_count: usize) -> Outcome<Vec<(Axis, usize)>> {
    let count = |key| fields.number::<usize>(key).map(|count| count.unwrap_or(1).max(1));
    let [mut channels, slices, frames] = [count("channels")?, count("slices")?, count("frames")?];
    // Bio-Formats counts the samples of a pixel as channels too.
    if channels % form.samples.1 == 0
        && channels.saturating_mul(slices).saturating_mul(frames) != page_count
    {
        channels /= form.samples.1;
    }
    let planes = channels.saturating_mul(slices).saturating_mul(frames);
    let images =
        fields.number("images")?.filter(|&images| images > 1 && images != planes * form.samples.1);
    let images = images.unwrap_or(if page_count > 1 { page_count } else { planes });
    if channels == 1 && frames == 1 {
        return Ok(vec![(Axis::Z, images)]);
    } else if images != planes {
        return Err(ErrorKind::unsuitable(format!(
            "it has {images} planes, not {channels} channels of {slices} slices and {frames} \
             frames as it says; set those right in Fiji, or save each position as a file of its own"
        )));
    }
    let order = fields.get("order").filter(|&order| order != "default").unwrap_or("czt");
    let order = order.to_ascii_lowercase();
    let mut axes =
        vec![('c', Axis::Channel, channels), ('z', Axis::Z, slices), ('t', Axis::Frame, frames)];
    if !axes.iter().all(|axis| order.contains(axis.0)) {
        return Err(text::invalid("order"));
    }
    axes.sort_by_key(|axis| order.find(axis.0));
    Ok(axes.into_iter().filter(|axis| axis.2 > 1).map(|(_, axis, length)| (axis, length)).collect())
}

/// The labels of the first so many planes. ImageJ's own tag holds a list of kinds, each with its number of
/// entries, and then the entries; another holds the length of that list and of each entry.
pub fn labels(first: &Directory, count: usize) -> Option<Vec<String>> {
    const LABELS: u64 = 0x6c61_626c;
    let (bytes, lengths) =
        (first.bytes(Tag::Unknown(50839)).ok()?, first.numbers(Tag::Unknown(50838)).ok()?);
    let (endian, mut rest) = (first.tiff.endian, &bytes[..]);
    let mut entries = lengths.into_iter().map_while(|length| rest.split_off(..length as usize));
    for kind in entries.next()?.get(4..)?.chunks_exact(8) {
        let own = entries.by_ref().take(endian.unsigned(&kind[4..]) as usize);
        if endian.unsigned(&kind[..4]) == LABELS {
            let text = |entry: &[u8]| {
                String::from_utf16_lossy(&Vec::from_iter(
                    entry.chunks_exact(2).map(|unit| endian.unsigned(unit) as u16),
                ))
            };
            return Some(
                own.take(count)
                    .map(|entry| text(entry).lines().next().unwrap_or_default().to_owned())
                    .collect(),
            );
        }
        own.for_each(drop);
    }
    None
}

fn voxel_size(fields: &Fields, resolution: Resolution) -> Outcome<VoxelSize> {
    let (unit, spacing) =
        (fields.get("unit").filter(|&unit| unit != "null"), fields.decimal("spacing")?);
    let tag_unit = match resolution.unit {
        Some(Resolution::INCH) => Some("inch"),
        Some(Resolution::CENTIMETRE) => Some("cm"),
        _ => None,
    };
    if let (None, Some(tag_unit)) = (unit, tag_unit) {
        // As Bio-Formats writes it: the tags alone are the calibration.
        let slice = spacing.map(|spacing| spacing * unit::ratio(tag_unit, "um"));
        let size = VoxelSize::in_micrometres(resolution.micrometres(), slice);
        return Ok(if size.unit.is_some() { size } else { VoxelSize { slice: spacing, ..size } });
    }
    let ratio = |from: Option<&str>| from.zip(unit).map_or(1.0, |(from, to)| unit::ratio(from, to));
    // ImageJ takes 72 dots per inch to mean that nobody has calibrated the image.
    let pixel_size =
        resolution.pixel_size().filter(|size| tag_unit != Some("inch") || size[0] != 1.0 / 72.0);
    let [x, y] = pixel_size.unwrap_or([1.0; 2]);
    // The tags are in the description's unit, except that centimetres are what they say.
    let scale = ratio(tag_unit.filter(|&unit| unit == "cm"));
    Ok(VoxelSize {
        pixel: [x * scale, y * scale * ratio(fields.get("yunit"))],
        slice: Some(spacing.unwrap_or(1.0) * ratio(fields.get("zunit"))),
        unit: unit.filter(|_| pixel_size.is_some() || tag_unit.is_none()).map(str::to_owned),
    })
}

/// The function of "Analyze > Calibrate", by its number in ImageJ's `Calibration`.
fn values(fields: &Fields, form: Form, request: Request) -> Outcome<Values> {
    let is_calibrated =
        form.samples.1 == 1 && matches!(form.sample_type, SampleType::U8 | SampleType::U16);
    let Some(function) = fields.number::<u32>("cf")?.filter(|_| is_calibrated) else {
        return Ok(Values::Linear(Rescale::NONE));
    };
    let mut all = [0.0; 5];
    for (index, coefficient) in all.iter_mut().enumerate() {
        *coefficient = fields.decimal(&format!("c{index}"))?.unwrap_or(0.0);
    }
    let ([a, b, c, d, _], line) = (all, Rescale { slope: all[1], intercept: all[0] });
    let least = if fields.get("zeroclip") == Some("true") { 0.0 } else { f64::NEG_INFINITY };
    let curve: Box<dyn Fn(f64) -> f64 + Send> = match function {
        0 if line == SIGNED => return Ok(Values::Linear(line)),
        // A mask keeps the calibration of the image that it was drawn on.
        _ if matches!(request, Request::Labels { .. }) => return Ok(Values::Linear(Rescale::NONE)),
        20 => return Ok(Values::Linear(Rescale::NONE)),
        0 if least < 0.0 => return Ok(Values::Linear(line)),
        0..=3 => Box::new(move |x| all.iter().rev().fold(0.0, |sum, term| sum * x + term)),
        4 => Box::new(move |x| a * (b * x).exp()),
        5 => Box::new(move |x| a * x.powf(b)),
        6 => Box::new(move |x| a * (b * x).ln()),
        7 => Box::new(move |x| d + (a - d) / (1.0 + (x / c).powf(b))),
        21 => Box::new(|x| (255.0 / x.max(0.5)).log10()),
        _ => {
            return Err(ErrorKind::unsupported(format!(
                "ImageJ's calibration function {function} is not read; \
                 convert the image to 32 bits in Fiji, which applies it"
            )));
        }
    };
    Ok(Values::Curve(Box::new(move |x| curve(x).clamp(least, f64::INFINITY))))
}
