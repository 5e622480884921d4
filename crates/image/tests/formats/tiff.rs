//! Plain, ImageJ and OME TIFF.

use crate::support::*;
use std::collections::BTreeMap;
use std::io::Cursor;
use tiff::encoder::{Compression, DeflateLevel, TiffEncoder, colortype};

pub const SUBFILE_TYPE: u16 = 254;
pub const WIDTH: u16 = 256;
pub const HEIGHT: u16 = 257;
pub const BITS: u16 = 258;
pub const COMPRESSION: u16 = 259;
pub const PHOTOMETRIC: u16 = 262;
pub const SAMPLES: u16 = 277;
pub const PLANAR: u16 = 284;
pub const RESOLUTION_UNIT: u16 = 296;
pub const TILE_WIDTH: u16 = 322;
pub const TILE_HEIGHT: u16 = 323;
pub const IMAGE_DEPTH: u16 = 32997;

/// A tag's type, count and bytes.
type Entry = (u16, usize, Vec<u8>);

/// One page: tags that are 16-bit numbers, and strips.
#[derive(Clone)]
pub struct Page {
    tags: BTreeMap<u16, u16>,
    pub strips: Vec<Vec<u8>>,
    /// Further tags, which may repeat others.
    others: Vec<(u16, Entry)>,
}

impl Page {
    /// A row of grey bytes.
    pub fn new(row: &[u8]) -> Self {
        let tags = [
            (WIDTH, row.len() as u16),
            (HEIGHT, 1),
            (BITS, 8),
            (PHOTOMETRIC, 1),
            (RESOLUTION_UNIT, 1),
        ];
        Self { tags: tags.into(), strips: vec![row.to_vec()], others: Vec::new() }
    }

    /// Rows of grey bytes.
    pub fn of_width(width: usize, rows: &[u8]) -> Self {
        Self::new(rows).tag(WIDTH, width as u16).tag(HEIGHT, (rows.len() / width) as u16)
    }

    pub fn other(mut self, tag: u16, kind: u16, count: usize, bytes: Vec<u8>) -> Self {
        self.others.push((tag, (kind, count, bytes)));
        self
    }

    pub fn text(self, tag: u16, text: &str) -> Self {
        self.other(tag, 2, text.len() + 1, [text.as_bytes(), &[0]].concat())
    }

    pub fn with_strips(self, strips: Vec<Vec<u8>>) -> Self {
        Self { strips, ..self }
    }

    pub fn tag(mut self, tag: u16, value: u16) -> Self {
        self.tags.insert(tag, value);
        self
    }
}

/// Pages of two pixels that hold their own number.
pub fn numbered(count: u8) -> Vec<Page> {
    (0..count).map(|number| Page::new(&[number; 2])).collect()
}

/// A big-endian file, as ImageJ writes them, with so many pixels per unit along x and y.
pub fn tiff(description: &str, resolution: [u32; 2], pages: &[Page]) -> Vec<u8> {
    tiff_after(&[], description, resolution, pages)
}

/// The same with some bytes between the header and the first page.
pub fn tiff_after(lead: &[u8], description: &str, resolution: [u32; 2], pages: &[Page]) -> Vec<u8> {
    let long = |number: usize| (number as u32).to_be_bytes();
    let mut file = [b"MM\0*\0\0\0\0", lead].concat();
    let mut link = 4;
    for page in pages {
        let shorts =
            page.tags.iter().map(|(&tag, value)| (tag, (3, 1, value.to_be_bytes().to_vec())));
        let mut entries: BTreeMap<u16, Entry> = shorts.collect();
        entries.insert(270, (2, description.len() + 1, [description.as_bytes(), &[0]].concat()));
        entries.insert(282, (5, 1, in_order([resolution[0], 1], true)));
        entries.insert(283, (5, 1, in_order([resolution[1], 1], true)));
        let [offsets_tag, lengths_tag] =
            if entries.contains_key(&TILE_WIDTH) { [324, 325] } else { [273, 279] };
        let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
        for strip in &page.strips {
            offsets.extend(long(file.len()));
            lengths.extend(long(strip.len()));
            file.extend(strip);
        }
        entries.extend([
            (offsets_tag, (4, page.strips.len(), offsets)),
            (lengths_tag, (4, page.strips.len(), lengths)),
        ]);
        let entries: Vec<_> = entries.into_iter().chain(page.others.clone()).collect();
        let mut directory = (entries.len() as u16).to_be_bytes().to_vec();
        for (tag, (kind, count, mut value)) in entries {
            if value.len() > 4 {
                let offset = long(file.len());
                file.extend(std::mem::replace(&mut value, offset.to_vec()));
            }
            value.resize(4, 0);
            directory.extend([in_order([tag, kind], true), long(count).to_vec(), value].concat());
        }
        let start = long(file.len());
        file[link..][..4].copy_from_slice(&start);
        file.extend(directory);
        link = file.len();
        file.extend([0; 4]);
    }
    file
}

/// The description of images that are two pixels wide.
pub fn ome(images: &[(&str, &str)]) -> String {
    let images = images.iter().enumerate().map(|(index, (attributes, planes))| {
        let pixels = format!(r#"<Pixels SizeX="2" SizeY="1" {attributes}>{planes}</Pixels>"#);
        format!(r#"<Image Name="well {index}">{pixels}</Image>"#)
    });
    let annotations = "<StructuredAnnotations><Value><Image/></Value></StructuredAnnotations>";
    format!(
        r#"<?xml version="1.0"?><OME UUID="urn:uuid:1">{}{annotations}</OME>"#,
        images.collect::<String>()
    )
}

pub fn first_pixels(values: Vec<f64>) -> Vec<f64> {
    values.into_iter().step_by(2).collect()
}

#[test]
fn plain_pages_are_slices_and_thumbnails_are_not() {
    let mut pages = numbered(3);
    pages.insert(1, Page::new(&[9]).tag(SUBFILE_TYPE, 1));
    let file = read("a.TIF", tiff("", [1, 1], &pages));
    assert_eq!((file.format, first_pixels(values(&file.image))), ("TIFF", floats(0..3)));
    assert_spacing(file.image.grid(), [1.0; 3], None);
}

#[test]
fn big_tiff_is_read_under_each_compression() {
    let deflate = Compression::Deflate(DeflateLevel::Fast);
    for compression in [Compression::Uncompressed, Compression::Lzw, Compression::Packbits, deflate]
    {
        let mut bytes = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new_big(&mut bytes).unwrap().with_compression(compression);
        for page in (-6..6).collect::<Vec<i16>>().chunks(6) {
            encoder.write_image::<colortype::GrayI16>(3, 2, page).unwrap();
        }
        assert_eq!(values(&read("a.btf", bytes.get_ref()).image), floats(-6..6));
    }
}

#[test]
fn a_palette_or_an_inverted_table_leaves_the_values_alone() {
    for photometric in [0, 3] {
        let page = Page::new(&[0, 7]).tag(PHOTOMETRIC, photometric);
        let deflated = Page { strips: vec![zlib(&[0, 7])], ..page.clone() }.tag(COMPRESSION, 8);
        assert_eq!(
            values(&read("a.tif", tiff("", [1, 1], &[page, deflated])).image),
            floats([0, 7, 0, 7])
        );
    }
}

#[test]
fn tiles_lose_their_padding() {
    let tiles = [0, 16].map(|first| (first..first + 16).chain([99; 240]).collect());
    let page = Page { strips: tiles.into(), ..Page::new(&[0; 20]) }.tag(TILE_HEIGHT, 16);
    let file = tiff("", [1, 1], &[page.tag(TILE_WIDTH, 16)]);
    assert_eq!(values(&read("a.tif", file).image), floats(0..20));
}

#[test]
fn single_bits_and_colours_are_read() {
    let page = |page: Page| values(&read("a.tif", tiff("", [1, 1], &[page])).image);
    assert_eq!(page(Page::new(&[0b1010_0000]).tag(WIDTH, 3).tag(BITS, 1)), floats([1, 0, 1]));
    let together =
        Page::new(&[255, 0, 0, 0, 200, 0]).tag(WIDTH, 2).tag(SAMPLES, 3).tag(PHOTOMETRIC, 2);
    let planes = vec![vec![255, 0], vec![0, 200], vec![0, 0]];
    assert_eq!(page(Page { strips: planes, ..together.clone() }.tag(PLANAR, 2)), [76.0, 117.0]);
    assert_eq!(page(together), [76.0, 117.0]);
}

#[test]
fn a_printing_resolution_is_no_pixel_size_but_a_microscopes_is() {
    let grid = |resolution, unit| {
        read("a.tif", tiff("", [resolution; 2], &[Page::new(&[0]).tag(RESOLUTION_UNIT, unit)]))
            .image
            .grid()
            .clone()
    };
    assert_spacing(&grid(300, 2), [1.0; 3], None);
    assert_spacing(&grid(20_000, 3), [0.5; 3], Some("um"));
}

#[test]
fn imagej_keeps_its_slice_spacing_and_unit() {
    let grid = |lines: &str| {
        let description = format!("ImageJ=1.54\nimages=3\nslices=3\n{lines}");
        read("a.tif", tiff(&description, [4, 2], &numbered(3))).image.grid().clone()
    };
    for unit in [r"\u00B5m", "micron", "microns", "um", "µm"] {
        assert_spacing(&grid(&format!("unit={unit}\nspacing=-2.5")), [0.25, 0.5, 2.5], Some("um"));
    }
    assert_spacing(&grid("unit=mm"), [0.25, 0.5, 1.0], Some("mm"));
    assert_spacing(&grid("unit=um\nzunit=nm\nspacing=200"), [0.25, 0.5, 0.2], Some("um"));
}

#[test]
fn a_hyperstack_runs_over_channels_then_slices_then_frames() {
    let folder = Folder::new();
    let description = "ImageJ=1.54\nimages=12\nchannels=2\nslices=3\nframes=2\nhyperstack=true";
    let path = folder.write("a.tif", tiff(description, [1, 1], &numbered(12)));
    assert_refused(&path, "2 frames");
    assert_eq!(first_pixels(chosen(&path, Some(1), Some(1))), [7.0, 9.0, 11.0]);
}

#[test]
fn slices_that_tifffile_called_channels_are_slices() {
    let folder = Folder::new();
    let file = |lines: &str| {
        let description = format!("ImageJ=1.11a\nimages=3\nchannels=3\nmode=grayscale\n{lines}");
        folder.write("a.tif", tiff(&description, [1, 1], &numbered(3)))
    };
    assert_refused(file(""), "3 channels");
    let stack = open(file("spacing=2"));
    assert_eq!(stack.image.grid().size(), [2, 1, 3]);
    assert_warns(&stack.warnings, "read as slices");
    assert_eq!(chosen(file("spacing=2"), Some(2), None), [2.0, 2.0]);
}

#[test]
fn a_huge_imagej_stack_has_one_directory() {
    let page = Page::new(&in_order(0..6_u16, true)).tag(WIDTH, 2).tag(BITS, 16);
    let file = |images| {
        tiff(&format!("ImageJ=1.54\nimages={images}"), [1, 1], std::slice::from_ref(&page))
    };
    assert_eq!(values(&read("a.tif", file(3)).image), floats(0..6));
    assert_refused(Folder::new().write("a.tif", file(1_000_000_000)), "promises more planes");
}

#[test]
fn a_shape_of_four_axes_is_not_flattened_into_slices() {
    let folder = Folder::new();
    let path = folder.write("a.tif", tiff(r#"{"shape": [3, 2, 1, 2]}"#, [1, 1], &numbered(6)));
    assert_eq!(first_pixels(chosen(&path, Some(1), None)), [1.0, 3.0, 5.0]);
    let named = r#"{"shape": [3, 2, 1, 2], "axes": "TZYX"}"#;
    let path = folder.write("a.tif", tiff(named, [1, 1], &numbered(6)));
    assert_eq!(first_pixels(chosen(&path, None, Some(2))), [4.0, 5.0]);
}

#[test]
fn a_shape_may_stand_for_pages_that_have_no_directory() {
    let page = Page::new(&ramp(6)).tag(WIDTH, 2);
    let file = tiff(r#"{"shape": [3, 1, 2], "truncated": true}"#, [1, 1], &[page]);
    assert_eq!(values(&read("a.tif", file).image), floats(0..6));
}

#[test]
fn three_slices_that_tifffile_called_colours_get_a_warning() {
    let page = Page { strips: vec![vec![0; 2]; 3], ..Page::new(&[0; 2]) };
    let page = page.tag(SAMPLES, 3).tag(PHOTOMETRIC, 2).tag(PLANAR, 2);
    let file = read("a.tif", tiff(r#"{"shape": [3, 1, 2]}"#, [1, 1], &[page]));
    assert_warns(&file.warnings, "if they are slices");
}

#[test]
fn ome_follows_its_order_its_units_and_its_list_of_planes() {
    let folder = Folder::new();
    let file = |attributes: &str, planes| {
        let attributes = format!(r#"SizeZ="3" SizeC="2" SizeT="1" {attributes}"#);
        folder.write("a.ome.tif", tiff(&ome(&[(&attributes, planes)]), [1, 1], &numbered(6)))
    };
    let second_channel = |order, planes| first_pixels(chosen(file(order, planes), Some(1), None));
    assert_eq!(second_channel(r#"DimensionOrder="XYZCT""#, "<TiffData/>"), [3.0, 4.0, 5.0]);
    assert_eq!(second_channel(r#"DimensionOrder="XYCZT""#, ""), [1.0, 3.0, 5.0]);
    let swapped =
        r#"<TiffData IFD="3" PlaneCount="3"/><TiffData FirstC="1" IFD="0" PlaneCount="3"/>"#;
    assert_eq!(second_channel(r#"DimensionOrder="XYZCT""#, swapped), [0.0, 1.0, 2.0]);

    let sizes = r#"SizeZ="2" PhysicalSizeX="0.2" PhysicalSizeY="0.3"
        PhysicalSizeZ="500" PhysicalSizeZUnit="nm""#;
    let file = read("a.ome.tif", tiff(&ome(&[(sizes, "")]), [1, 1], &numbered(2)));
    assert_spacing(file.image.grid(), [0.2, 0.3, 0.5], Some("um"));
}

#[test]
fn faults_are_named() {
    let folder = Folder::new();
    let refused = |description: &str, pages: &[Page], words| {
        assert_refused(folder.write("a.tif", tiff(description, [1, 1], pages)), words)
    };
    refused(&ome(&[("", ""), ("", "")]), &numbered(2), "2 series (well 0, well 1)");
    let elsewhere = r#"<TiffData/><TiffData FirstZ="1"><UUID>urn:uuid:2</UUID></TiffData>"#;
    refused(&ome(&[(r#"SizeZ="2""#, elsewhere)]), &numbered(2), "other files");
    refused(&format!("<OME>{}", "<a>".repeat(100_000)), &numbered(1), "missing");
    refused("", &[Page::new(&[0]), Page::new(&[0, 0])], "pages differ");
    refused("", &[Page::new(&[0]).tag(COMPRESSION, 34925)], "by LZMA); save it as");
    refused("", &[Page::new(&[0]).tag(TILE_WIDTH, 60_000).tag(TILE_HEIGHT, 16)], TRUNCATED);
    refused("", &[Page::new(&[0]).tag(IMAGE_DEPTH, 16)], "several slices in one page");
    let promise = Page::new(&[0]).tag(WIDTH, 60_000).tag(HEIGHT, 60_000);
    refused("", &[promise.clone().tag(COMPRESSION, 5)], TRUNCATED);
    refused("", &[promise], TRUNCATED);
}
