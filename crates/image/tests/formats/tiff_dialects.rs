//! TIFF as microscopes and their programs write it.

use crate::support::*;
use crate::tiff::*;
use pellicle_image::Labels;
use pellicle_image::io::{ImageFile, LabelImage, Selection};
use std::path::PathBuf;

const DESCRIPTION: u16 = 270;
const ORIENTATION: u16 = 274;

fn file(folder: &Folder, description: &str, pages: &[Page]) -> PathBuf {
    folder.write("a.tif", tiff(description, [1, 1], pages))
}

/// The numbers of the pages in one channel of one frame.
fn pages_in(path: &PathBuf, channel: usize, frame: usize) -> Vec<f64> {
    first_pixels(chosen(path, Some(channel), Some(frame)))
}

fn first_part(path: PathBuf) -> ImageFile {
    ImageFile::open(path, Selection { channel: Some(0), frame: Some(0) }).unwrap()
}

#[test]
fn imagej_may_name_another_order() {
    let folder = Folder::new();
    for (order, pages) in
        [("czt", [7, 9, 11]), ("zct", [9, 10, 11]), ("TZC", [7, 9, 11]), ("ctz", [3, 7, 11])]
    {
        let description = format!("ImageJ=1.53\nchannels=2\nslices=3\nframes=2\norder={order}");
        assert_eq!(
            pages_in(&file(&folder, &description, &numbered(12)), 1, 1),
            floats(pages),
            "{order}"
        );
    }
}

#[test]
fn channels_and_frames_that_do_not_add_up_are_not_taken_for_slices() {
    let folder = Folder::new();
    assert_refused(file(&folder, "ImageJ=1.53\nframes=6", &numbered(12)), "12 planes");
    assert_refused(
        file(&folder, "ImageJ=1.53\nimages=5\nchannels=2\nslices=3", &numbered(5)),
        "5 planes",
    );
    assert_refused(
        file(&folder, "ImageJ=1.54f\nimages=9\nchannels=9\nmode=grayscale", &numbered(9)),
        "9 channels",
    );
    assert_refused(
        file(&folder, r#"{"shape": [4, 1, 2], "axes": "EYX"}"#, &numbered(4)),
        "4 channels",
    );
    assert_refused(file(&folder, r#"{"shape": [3, 1, 2]}"#, &numbered(6)), "2 frames");
    assert_refused(
        file(&folder, r#"{"shape": [4, 1, 2], "axes": "YXC"}"#, &numbered(4)),
        "y and x last",
    );
    assert_refused(file(&folder, "state.acq.numberOfChannelsSave=2", &numbered(4)), "ScanImage");
    let fluoview = [Page::new(&[0]).tag(34362, 0), Page::new(&[0])];
    assert_refused(file(&folder, "", &fluoview), "FluoView");
}

#[test]
fn imagej_calibrates_an_image_but_not_a_mask() {
    let folder = Folder::new();
    let page = || [Page::new(&in_order([0_u16, 3], true)).tag(WIDTH, 2).tag(BITS, 16)];
    let path = |lines| file(&folder, &format!("ImageJ=1.54f\n{lines}"), &page());
    assert_eq!(values(&open(path("cf=0\nc0=-32768.0\nc1=1.0")).image), [-32768.0, -32765.0]);
    assert_eq!(values(&open(path("cf=1\nc0=1\nc1=2\nc2=3")).image), [1.0, 34.0]);
    assert_eq!(
        LabelImage::open(path("cf=0\nc0=-1024\nc1=8"), None).unwrap().layers[0].get([1, 0, 0]),
        3
    );
    assert_refused(path("cf=8\nc0=1"), "calibration function");
}

#[test]
fn bio_formats_gives_its_pixel_size_in_centimetres_and_counts_colours_as_channels() {
    let colour = Page::new(&[9; 6])
        .tag(WIDTH, 2)
        .tag(SAMPLES, 3)
        .tag(PHOTOMETRIC, 2)
        .tag(RESOLUTION_UNIT, 3);
    let description = "ImageJ=\nhyperstack=true\nimages=12\nchannels=3\nslices=2\nframes=2";
    let folder = Folder::new();
    let file = first_part(folder.write("a.tif", tiff(description, [20_000; 2], &vec![colour; 4])));
    assert_eq!((file.image.grid().size(), file.frames), ([2, 1, 2], 2));
    assert_spacing(file.image.grid(), [0.5; 3], Some("um"));
    assert_warns(&file.warnings, "distance between slices");
}

#[test]
fn scifio_lists_its_axes() {
    let folder = Folder::new();
    let description = "SCIFIO=0.43.0\naxes=X,Y,Z,Channel\nlengths=2,1,3,2\nscales=0.2,0.2,900,1.0\n\
                       units=micron,micron,nm,null\nimages=6\nchannels=2\nslices=3\nunit=null";
    let path = file(&folder, description, &numbered(6));
    assert_eq!(pages_in(&path, 1, 0), floats(3..6));
    assert_spacing(first_part(path).image.grid(), [0.2, 0.2, 0.9], Some("um"));
}

#[test]
fn ome_xml_is_known_however_it_is_spelled() {
    let folder = Folder::new();
    let pixels = "DimensionOrder='XYZCT' SizeX='2' SizeY='1' SizeZ='2' SizeC='1' SizeT='2'";
    let prefixed = format!(
        "\u{feff}<!-- a note --><ome:OME xmlns:ome='a'><ome:Image Name='A & B'><ome:Pixels {pixels} \
         PhysicalSizeX='0,5' PhysicalSizeXUnit='&#181;m' PhysicalSizeZ='20000' PhysicalSizeZUnit='Å'>\
         <ome:TiffData><ome:UUID FileName='renamed.tif'>urn:uuid:1</ome:UUID></ome:TiffData>\
         </ome:Pixels></ome:Image></ome:OME>"
    );
    let oldest =
        format!("<OME><Image PixelSizeX='0.5' PixelSizeZ='2'><Pixels {pixels}/></Image></OME>");
    let mut second = numbered(4);
    second[0] = second[0].clone().text(DESCRIPTION, &oldest);
    for (description, pages) in
        [(&*prefixed, numbered(4)), (&oldest, numbered(4)), ("ImageJ=1.49h", second)]
    {
        let path = file(&folder, description, &pages);
        assert_eq!(pages_in(&path, 0, 1), [2.0, 3.0], "{description}");
        assert_spacing(first_part(path).image.grid(), [0.5, 0.5, 2.0], Some("um"));
    }
}

#[test]
fn angles_that_ome_folds_into_z_are_channels() {
    let folded = "<XMLAnnotation><Value><Modulo><ModuloAlongZ Start='0' Step='90' End='90'/></Modulo></Value></XMLAnnotation>";
    let xml = ome(&[(r#"SizeZ="6""#, "")]).replace("<Value><Image/></Value>", folded);
    assert_eq!(pages_in(&file(&Folder::new(), &xml, &numbered(6)), 1, 0), [1.0, 3.0, 5.0]);
}

#[test]
fn micro_manager_says_in_its_index_what_each_page_is() {
    let summary = br#"{"PixelSize_um": 0.3, "z-step_um": -2}"#;
    let written = |indices: [[u32; 4]; 4]| {
        let lead = [
            in_order([54_773_648, 0, 0, 0, 0, 0, 2_355_492, summary.len() as u32], true),
            summary.to_vec(),
        ];
        let mut bytes = tiff_after(&lead.concat(), "ImageJ=1.53", [1, 1], &numbered(4));
        let long =
            |bytes: &[u8], at: usize| u32::from_be_bytes(bytes[at..][..4].try_into().unwrap());
        let (mut map, mut link) = (vec![3_453_623, 4], 4);
        for indices in indices {
            let directory = long(&bytes, link);
            map.extend(indices.into_iter().chain([directory]));
            link = directory as usize + 2 + 12 * (long(&bytes, directory as usize) >> 16) as usize;
        }
        let end = bytes.len() as u32;
        bytes[12..16].copy_from_slice(&end.to_be_bytes());
        [bytes, in_order(map, true)].concat()
    };
    let folder = Folder::new();
    let path =
        folder.write("a.tif", written([[0, 0, 7, 0], [0, 1, 7, 0], [1, 1, 7, 0], [1, 0, 7, 0]]));
    assert_eq!(pages_in(&path, 1, 0), [3.0, 2.0]);
    assert_spacing(first_part(path).image.grid(), [0.3, 0.3, 2.0], Some("um"));
    let positions = written([[0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0], [0, 0, 1, 1]]);
    assert_refused(folder.write("a.tif", positions), "2 positions");
}

#[test]
fn lsm_has_its_axes_in_a_tag_and_its_channels_as_colours() {
    let folder = Folder::new();
    let lsm = |scan_type: u16| {
        let lengths = in_order([0x0400_494c_u32, 128, 2, 1, 2, 3, 2, 1, 0, 0], true);
        let info = [
            lengths,
            in_order([2e-7_f64, 2e-7, 1e-6, 0.0, 0.0, 0.0], true),
            in_order([scan_type], true),
        ]
        .concat();
        let page = |number: u8| {
            let page = Page::new(&[0; 2])
                .with_strips((0..3).map(|channel| vec![10 * channel + number; 2]).collect());
            let page = page.tag(SAMPLES, 3).tag(PHOTOMETRIC, 2).tag(PLANAR, 2).other(
                34412,
                1,
                info.len(),
                info.clone(),
            );
            [page, Page::new(&[0]).tag(SUBFILE_TYPE, 1)]
        };
        folder.write("a.lsm", tiff("", [1, 1], [0, 1, 2, 3].map(page).as_flattened()))
    };
    assert_eq!(pages_in(&lsm(6), 2, 1), [22.0, 23.0]);
    assert_spacing(first_part(lsm(6)).image.grid(), [0.2, 0.2, 1.0], Some("um"));
    assert_refused(lsm(2), "LSM files of scans along lines");
}

#[test]
fn an_stk_is_a_stack_if_its_planes_lie_apart_and_else_a_film() {
    let folder = Folder::new();
    let stk = |distance: u32| {
        // The pixel's size and its unit lie at the offsets 8 and 16.
        let lead = [in_order([1_u32, 4, 3], true), b"um\0\0".to_vec()].concat();
        let page = Page::new(&[0, 0, 1, 1, 2, 2]).tag(WIDTH, 2);
        let page = page.other(33628, 4, 4, in_order([3_u32, 1, 4, 8, 5, 8, 6, 16], true));
        let page = page.other(33629, 5, 3, in_order([distance, 2, 0, 0, 0, 0].repeat(3), true));
        folder.write("a.stk", tiff_after(&lead, "", [1, 1], &[page]))
    };
    assert_eq!(pages_in(&stk(3), 0, 0), floats(0..3));
    assert_spacing(open(stk(3)).image.grid(), [0.25, 0.25, 1.5], Some("um"));
    assert_refused(stk(0), "3 frames");
}

#[test]
fn a_meta_series_is_ordered_by_light_and_height() {
    let folder = Folder::new();
    let series = |planes: &[(&str, f64)]| {
        let described =
            numbered(planes.len() as u8).into_iter().zip(planes).map(|(page, (light, z))| {
                let properties = format!(
                    "<prop id='_IllumSetting_' value='{light}'/><prop id='z-position' value='{z}'/>"
                );
                page.text(DESCRIPTION, &format!("<MetaData>{properties}</MetaData>"))
            });
        file(&folder, "", &described.collect::<Vec<_>>())
    };
    assert_eq!(
        pages_in(&series(&[("a", 0.0), ("b", 0.0), ("a", 1.0), ("b", 1.0)]), 1, 0),
        [1.0, 3.0]
    );
    assert_eq!(
        pages_in(&series(&[("a", 0.0), ("a", 1.0), ("a", 0.0), ("a", 1.0)]), 0, 1),
        [2.0, 3.0]
    );
    assert_eq!(pages_in(&series(&[0.0, 0.225, 0.375, 0.6].map(|z| ("a", z))), 0, 0), floats(0..4));
    assert_refused(series(&[("a", 5.0); 3]), "3 frames");
    assert_refused(series(&[("a", 0.0), ("a", 1.0), ("a", 5.0)]), "MetaMorph");
}

#[test]
fn a_smaller_copy_is_left_out_but_another_picture_is_refused() {
    let (folder, whole) = (Folder::new(), Page::of_width(8, &[1; 64]));
    let read = open(file(&folder, "", &[whole.clone(), Page::of_width(2, &[0; 4])]));
    assert_eq!(read.image.grid().size(), [8, 8, 1]);
    assert_warns(&read.warnings, "smaller size");
    assert_refused(file(&folder, "", &[whole, Page::of_width(7, &[0; 49])]), "pages differ");
}

#[test]
fn labels_are_turned_as_their_image_is() {
    let folder = Folder::new();
    let image = open(file(&folder, "", &[Page::of_width(1, &[1, 2]).tag(ORIENTATION, 4)]));
    assert_eq!(values(&image.image), [1.0, 2.0]);
    assert_warns(&image.warnings, "viewers turn");
    let path = folder.path().join("labels.tif");
    image.template.write(&Labels::empty([1, 2, 1], 1), &path).unwrap();
    let mut decoder = ::tiff::decoder::Decoder::new(std::fs::File::open(path).unwrap()).unwrap();
    assert_eq!(decoder.get_tag_u32(::tiff::tags::Tag::Orientation).unwrap(), 4);
}

#[test]
fn arrays_that_tifffile_appended_are_one_only_if_they_are_alike() {
    let folder = Folder::new();
    let pages = |descriptions: [&str; 3]| {
        let pages = numbered(3).into_iter().zip(descriptions);
        file(&folder, "", &Vec::from_iter(pages.map(|(page, text)| page.text(DESCRIPTION, text))))
    };
    assert_refused(
        pages([r#"{"shape": [1, 2]}"#, r#"{"shape": [2, 1, 2]}"#, ""]),
        "several shapes",
    );
    assert_refused(pages([r#"{"shape": [1, 1, 2], "axes": "TYX"}"#; 3]), "3 frames");
}

#[test]
fn ome_may_leave_its_count_of_planes_at_zero_but_no_pages_out_in_silence() {
    let read = |size| {
        let description = ome(&[(size, r#"<TiffData IFD="0" PlaneCount="0"/>"#)]);
        open(file(&Folder::new(), &description, &numbered(4)))
    };
    assert_eq!(first_pixels(values(&read(r#"SizeZ="4""#).image)), floats(0..4));
    assert_warns(&read(r#"SizeZ="2""#).warnings, "2 of its 4 pages");
}

#[test]
fn channels_have_the_names_that_ome_gives_them() {
    let xml = r#"<OME><Image><Pixels DimensionOrder="XYCZT" SizeX="2" SizeY="1" SizeC="2" SizeZ="1" SizeT="1">
        <Channel Name="DAPI &amp; more"/><Channel Fluor="GFP"/><TiffData/></Pixels></Image></OME>"#;
    assert_eq!(
        first_part(file(&Folder::new(), xml, &numbered(2))).channel_names,
        ["DAPI & more", "GFP"]
    );
}
