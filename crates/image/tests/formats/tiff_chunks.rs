//! TIFF's strips and tiles, in any layout and under each compression.

use crate::support::*;
use crate::tiff::*;
use proptest::prelude::*;
use proptest::sample::select;
use weezl::{BitOrder, encode::Encoder};

const ROWS_PER_STRIP: u16 = 278;
const PREDICTOR: u16 = 317;
const SAMPLE_FORMAT: u16 = 339;

fn compress(code: u16, bytes: &[u8]) -> Vec<u8> {
    match code {
        5 => Encoder::with_tiff_size_switch(BitOrder::Msb, 8).encode(bytes).unwrap(),
        8 => zlib(bytes),
        32773 => bytes.chunks(128).flat_map(|run| [&[run.len() as u8 - 1], run].concat()).collect(),
        50000 => {
            ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
        }
        _ => bytes.to_vec(),
    }
}

fn pixels(page: Page) -> Vec<f64> {
    values(&read("a.tif", tiff("", [1, 1], &[page])).image)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_layout_gives_the_samples(
        [width, height] in [1..70_usize, 1..70],
        tile in prop::option::of([select(vec![16_usize, 64]), select(vec![16, 48])]),
        rows in 1..80_usize,
        (count, is_planar) in (select(vec![1_usize, 2, 5]), any::<bool>()),
        code in select(vec![1_u16, 5, 8, 32773, 50000]),
        has_predictor in any::<bool>(),
    ) {
        let sample = |x: usize, y: usize, channel: usize| ((x * 7919 + y * y * 104_729 + channel * 31) * (x + 1)) as u16;
        let ([across, down], has_predictor) = (tile.unwrap_or([width, rows]), has_predictor && code != 1);
        let planes: Vec<_> = if is_planar { (0..count).map(|at| at..at + 1).collect() } else { std::iter::once(0..count).collect() };
        let mut chunks = Vec::new();
        for channels in planes {
            for (top, left) in (0..height).step_by(down).flat_map(|y| (0..width).step_by(across).map(move |x| (y, x))) {
                let bottom = if tile.is_some() { top + down } else { height.min(top + down) };
                let places = (top..bottom).flat_map(|y| (left..left + across).map(move |x| (x, y)));
                let stored = places.flat_map(|(x, y)| channels.clone().map(move |channel| {
                    let before = if has_predictor && x > left { sample(x - 1, y, channel) } else { 0 };
                    sample(x, y, channel).wrapping_sub(before)
                }));
                chunks.push(compress(code, &in_order(stored, true)));
            }
        }
        let layout = match tile {
            Some(_) => vec![(TILE_WIDTH, across), (TILE_HEIGHT, down)],
            None => vec![(ROWS_PER_STRIP, rows)],
        };
        let tags = [(WIDTH, width), (HEIGHT, height), (BITS, 16), (SAMPLES, count), (COMPRESSION, code.into()),
            (PLANAR, 1 + usize::from(is_planar)), (PREDICTOR, 1 + usize::from(has_predictor))];
        let page = tags.into_iter().chain(layout).fold(Page::new(&[]), |page, (tag, value)| page.tag(tag, value as u16));
        let folder = Folder::new();
        let path = folder.write("a.tif", tiff("", [1, 1], &[page.with_strips(chunks)]));
        let expected: Vec<f64> = (0..width * height).map(|at| sample(at % width, at / width, count - 1).into()).collect();
        prop_assert_eq!(chosen(path, Some(count - 1), None), expected);
    }
}

#[test]
fn samples_of_twelve_bits_and_differences_of_floats_are_read() {
    assert_eq!(
        pixels(Page::new(&[0x12, 0x34, 0x56]).tag(WIDTH, 2).tag(BITS, 12)),
        floats([0x123, 0x456])
    );
    // 1.0 and 2.5 are 3f800000 and 40200000.
    let differences = zlib(&[0x3f, 0x01, 0x40, 0xa0, 0xe0, 0, 0, 0]);
    let page = Page::new(&[0; 2]).tag(BITS, 32).tag(SAMPLE_FORMAT, 3).tag(PREDICTOR, 3);
    assert_eq!(pixels(page.tag(COMPRESSION, 8).with_strips(vec![differences])), [1.0, 2.5]);
}

#[test]
fn lzw_may_be_of_the_old_kind_but_not_too_long_or_too_short() {
    let page = |strip| Page::new(&[0; 40]).tag(COMPRESSION, 5).with_strips(vec![strip]);
    assert_eq!(
        pixels(page(Encoder::new(BitOrder::Lsb, 8).encode(&ramp(40)).unwrap())),
        floats(0..40)
    );
    for (length, words) in [(30, TRUNCATED), (60, "beyond the image")] {
        let file = tiff("", [1, 1], &[page(compress(5, &ramp(length)))]);
        assert_refused(Folder::new().write("a.tif", file), words);
    }
}

#[test]
fn a_jpeg_strip_is_what_the_jpeg_alone_gives() {
    let jpeg = crate::pictures::noisy_jpeg();
    let page = Page::of_width(16, &[0; 256]).tag(COMPRESSION, 7).with_strips(vec![jpeg.clone()]);
    assert_eq!(pixels(page), values(&read("a.jpg", jpeg).image));
}
