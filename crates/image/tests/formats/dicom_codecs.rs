//! DICOM with compressed pixels.

use crate::dicom::DataSet;
use crate::support::*;
use dicom_dictionary_std::{tags, uids};
use proptest::prelude::*;

/// What OpenJPEG makes, without loss, of 4 x 3 signed samples: -500, -400, ... 600.
const SIGNED_JPEG_2000: &str = "\
    ff4fff5100290000000000040000000300000000000000000000000400000003000000000000000000018f0101\
    ff52000c00000001000004040001ff5c00044080ff640005000178ff90000a0000000000220001ff93c07ec200\
    20834a006fedef03f53013cf6fe8279fffd9";

fn jpeg_2000() -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&SIGNED_JPEG_2000[at..][..2], 16).unwrap();
    (0..SIGNED_JPEG_2000.len()).step_by(2).map(byte).collect()
}

/// The samples 0x0101, 0x0102 and 0x0103: a run of high bytes, then the low bytes as they are.
fn rle() -> Vec<u8> {
    let mut offsets = [0_u32; 16];
    offsets[..3].copy_from_slice(&[2, 64, 66]);
    [little(offsets), vec![254, 1, 2, 1, 2, 3]].concat()
}

/// Rows of 16-bit samples as a lossless JPEG (ITU-T T.81, annex H), which starts afresh every
/// `restart` rows. The code for a difference of n bits is n in five bits, and
/// that for 16 bits has seven zeros more.
fn encode_lossless(samples: &[u16], width: usize, predictor: u8, restart: usize) -> Vec<u8> {
    let size = in_order([(samples.len() / width) as u16, width as u16], true);
    let mut file = [&[0xff, 0xd8, 0xff, 0xc3, 0, 11, 16], &*size, &[1, 1, 0x11, 0]].concat();
    file.extend(
        [0xff, 0xc4, 0, 36, 0, 0, 0, 0, 0, 16, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]
            .into_iter()
            .chain(0..17),
    );
    file.extend([0xff, 0xdd, 0, 4, 0, (restart * width) as u8]);
    file.extend([0xff, 0xda, 0, 8, 1, 1, 0, predictor, 0, 0]);
    for (number, interval) in samples.chunks(restart * width).enumerate() {
        if number > 0 {
            file.extend([0xff, 0xd0 + (number - 1) as u8 % 8]);
        }
        let code = |at: usize| {
            let difference =
                interval[at].wrapping_sub(predict(interval, width, predictor, at)) as i16;
            let length = 16 - difference.unsigned_abs().leading_zeros() as usize;
            let low_bits = format!("{:016b}", difference.wrapping_sub((difference < 0).into()));
            format!(
                "{length:05b}{}",
                if length == 16 { "0000000" } else { &low_bits[16 - length..] }
            )
        };
        for bits in (0..interval.len()).map(code).collect::<String>().as_bytes().chunks(8) {
            let byte =
                u8::from_str_radix(&format!("{:1<8}", str::from_utf8(bits).unwrap()), 2).unwrap();
            file.extend(if byte == 0xff { vec![byte, 0] } else { vec![byte] });
        }
    }
    [file, vec![0xff, 0xd9]].concat()
}

fn predict(samples: &[u16], width: usize, predictor: u8, at: usize) -> u16 {
    match (at / width, at % width) {
        (0, 0) => 0x8000,
        (0, _) => samples[at - 1],
        (_, 0) => samples[at - width],
        _ => {
            let [a, b, c] = [1, width, width + 1].map(|back| i32::from(samples[at - back]));
            let all = [a, b, c, a + b - c, a + ((b - c) >> 1), b + ((a - c) >> 1), (a + b) / 2];
            all[usize::from(predictor) - 1] as u16
        }
    }
}

fn lossless_jpeg(row: &[u16]) -> Vec<u8> {
    encode_lossless(row, row.len(), 1, 1)
}

fn compressed([width, height]: [u16; 2], syntax: &str, fragment: Vec<u8>) -> Vec<u8> {
    DataSet::image(width, height, []).fragments(vec![fragment]).file_in(syntax)
}

/// A file under each codec that needs no feature, and its values.
pub fn examples() -> [(Vec<u8>, Vec<f64>); 3] {
    [
        (compressed([3, 1], uids::RLE_LOSSLESS, rle()), floats(257..260)),
        (
            compressed([3, 1], uids::JPEG_LOSSLESS_SV1, lossless_jpeg(&[5, 5, 3000])),
            floats([5, 5, 3000]),
        ),
        (
            compressed([4, 3], uids::JPEG2000_LOSSLESS, jpeg_2000()),
            floats((-500..=600).step_by(100)),
        ),
    ]
}

#[test]
fn each_codec_gives_the_exact_values() {
    for (bytes, expected) in examples() {
        assert_eq!(values(&read("a.dcm", bytes).image), expected);
    }
}

#[test]
fn frames_in_several_fragments_need_no_table_of_offsets() {
    let frames = [lossless_jpeg(&[1, 2]), lossless_jpeg(&[3, 4])];
    let fragments = frames.iter().flat_map(|frame| frame.chunks(40)).map(<[u8]>::to_vec).collect();
    let image = DataSet::image(2, 1, []).fragments(fragments).text(tags::NUMBER_OF_FRAMES, "IS", 2);
    assert_eq!(values(&read("a.dcm", image.file_in(uids::JPEG_LOSSLESS)).image), floats(1..5));
}

#[test]
fn a_stream_that_disagrees_with_the_attributes_is_refused() {
    let folder = Folder::new();
    let refused = |size, syntax, fragment, words| {
        assert_refused(folder.write("a.dcm", compressed(size, syntax, fragment)), words)
    };
    refused([2, 1], uids::JPEG_LOSSLESS, lossless_jpeg(&[1, 2, 3]), "does not decode to the size");
    refused([3, 4], uids::JPEG2000, jpeg_2000(), "does not decode to the size");
    refused([9, 1], uids::RLE_LOSSLESS, rle(), TRUNCATED);
    refused([60_000, 60_000], uids::RLE_LOSSLESS, rle(), TRUNCATED);
    refused([60_000, 60_000], uids::JPEG2000, jpeg_2000(), TRUNCATED);
    refused([1, 1], uids::MPEG2MPML, vec![0], "MPEG2");
}

#[test]
#[cfg(not(feature = "jpeg-ls"))]
fn jpeg_ls_names_its_feature() {
    let bytes = compressed([1, 1], uids::JPEGLS_LOSSLESS, vec![0]);
    assert_refused(Folder::new().write("a.dcm", bytes), "--features jpeg-ls");
}

#[test]
#[cfg(feature = "jpeg-ls")]
fn jpeg_ls_gives_the_exact_values() {
    let info = charls::FrameInfo { width: 3, height: 2, bits_per_sample: 16, component_count: 1 };
    let stream = charls::CharLS::default().encode(info, 0, &little(1000..1006_u16)).unwrap();
    let bytes = compressed([3, 2], uids::JPEGLS_LOSSLESS, stream);
    assert_eq!(values(&read("a.dcm", bytes).image), floats(1000..1006));
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn lossless_jpeg_is_exact_under_any_predictor_and_restarts(
        samples in prop::collection::vec(prop_oneof![Just(0), Just(0x8000), any::<u16>()], 20),
        predictor in 1..=7_u8,
        restart in 1..=5_usize,
    ) {
        let stream = encode_lossless(&samples, 4, predictor, restart);
        let file = read("a.dcm", compressed([4, 5], uids::JPEG_LOSSLESS, stream));
        let signed = samples.iter().map(|&sample| i32::from(sample as i16));
        prop_assert_eq!(values(&file.image), floats(signed));
    }
}
