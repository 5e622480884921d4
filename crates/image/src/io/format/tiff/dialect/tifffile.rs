//! The array shape that the Python package tifffile writes as a description.

use crate::io::array::Axis;
use crate::io::error::{ErrorKind, Outcome};
use crate::io::format::tiff::directory::Directory;
use crate::io::format::tiff::page::Form;
use crate::io::format::tiff::stack::{self, Stack};
use tiff::tags::Tag;

#[derive(PartialEq, serde::Deserialize)]
pub struct Shaped {
    shape: Vec<usize>,
    #[serde(default)]
    axes: String,
    /// Whether only the first page has a directory.
    #[serde(default)]
    truncated: bool,
}

impl Shaped {
    /// From JSON, or from `shape=(2, 3, 4)` as older versions wrote it.
    pub fn parse(description: &str) -> Option<Self> {
        let Some(lengths) = description.strip_prefix("shape=(") else {
            return serde_json::from_str(description).ok();
        };
        let lengths = lengths.trim_end_matches(')').split_terminator(',');
        let shape = lengths.map(|length| length.trim().parse().ok()).collect::<Option<_>>()?;
        Some(Self { shape, axes: String::new(), truncated: false })
    }

    pub fn stack(self, form: Form, pages: &[usize], directories: &[Directory]) -> Outcome<Stack> {
        // Each axis's letter and length, fastest first. Q stands for an axis with no name.
        let names = self.axes.to_ascii_uppercase();
        let names = names.chars().chain(std::iter::repeat('Q'));
        let mut outer: Vec<_> =
            names.zip(self.shape.iter().copied()).filter(|&(_, length)| length != 1).collect();
        outer.reverse();
        let mut samples = None;
        for (axis, _) in form.axes().into_iter().filter(|&(_, length)| length != 1) {
            let name = if outer.is_empty() { 'Q' } else { outer.remove(0).0 };
            match (axis, name) {
                (Axis::X | Axis::Y, 'C' | 'S' | 'T') => {
                    return Err(ErrorKind::unsupported(format!(
                        "its axes are {}, so its pages are no pictures; save it with y and x last",
                        self.axes.escape_debug()
                    )));
                }
                (Axis::Colour | Axis::Channel, 'T') => samples = Some(Axis::Frame),
                (Axis::Colour | Axis::Channel, 'Z') if outer.iter().all(|axis| axis.0 != 'Z') => {
                    samples = Some(Axis::Z);
                }
                _ => {}
            }
        }
        // Of the axes that could be z, the longest is; all others but time are channels.
        let could_be_z = |name| "ZYXQI".contains(name) && samples != Some(Axis::Z);
        let candidates = (0..outer.len()).filter(|&at| could_be_z(outer[at].0));
        let z = candidates.max_by_key(|&at| (outer[at].0 == 'Z', outer[at].1));
        let meaning = |(at, &(name, length)): (usize, &(char, usize))| match name {
            _ if Some(at) == z => (Axis::Z, length),
            'T' => (Axis::Frame, length),
            _ => (Axis::Channel, length),
        };
        let mut stack = Stack {
            samples,
            ..Stack::new("TIFF", outer.iter().enumerate().map(meaning).collect(), pages)
        };

        let (planes, has_z) = (stack.plane_count(), z.is_some() || samples == Some(Axis::Z));
        let is_other = |&page: &usize| {
            let texts = directories[page].texts(Tag::ImageDescription).unwrap_or_default();
            texts.iter().filter_map(|text| Self::parse(text)).any(|next| next != self)
        };
        let several = || stack::several("arrays of several shapes");
        match (&stack.axes[..], pages.len()) {
            _ if pages.iter().step_by(planes.max(1)).any(is_other) => return Err(several()),
            (_, count) if count == planes || self.truncated => {}
            // Arrays that were appended one by one: pictures make a volume, and volumes a film.
            (_, count) if count % planes.max(1) == 0 => {
                let axis = match (self.axes.chars().next(), self.shape.first()) {
                    (Some('C' | 'c'), Some(1)) => Axis::Channel,
                    (Some('T' | 't'), _) => Axis::Frame,
                    _ if has_z => Axis::Frame,
                    _ => Axis::Z,
                };
                stack.axes.push((axis, count / planes.max(1)));
            }
            ([(Axis::Z, _)], count) => stack.axes = vec![(Axis::Z, count)],
            (_, count) if count > planes => return Err(several()),
            _ => return Err(ErrorKind::Truncated),
        }
        // Unless told otherwise, tifffile writes three or four slices as planes of colour.
        if form.is_planar && matches!(form.samples, (Axis::Colour, 3..)) && self.axes.is_empty() {
            let warning = "its planes are marked as colours; \
                           if they are slices, save it with photometric='minisblack'";
            stack.warnings.push(warning.into());
        }
        stack.in_pages(pages.len())
    }
}
