//! From images with several channels to one table.

use crate::nifti::{Ball, DISC, HEADER, patch};
use crate::support::{Desk, rows};
use image::{Rgb, RgbImage};

/// A nucleus in the first channel, and a marker of some level in the second.
fn well(nucleus: Ball, marker: f32) -> Vec<u8> {
    let mut file = nucleus.image().bytes();
    file.extend(&Ball { radius: 15.0, ..DISC }.mask(marker).bytes()[HEADER..]);
    patch(&mut file, 40, &[5_i16]);
    patch(&mut file, 50, &[2_i16]);
    file
}

#[test]
fn a_plate_becomes_one_table_with_its_manifests_columns_and_every_channel() {
    let desk = Desk::new();
    desk.write("a.nii", well(DISC, 40.0));
    desk.write("b.nii", well(Ball { radius: -9.0, ..DISC }, 0.0));
    desk.write("c.nii", well(DISC, 70.0));
    desk.write(
        "plate.csv",
        "image,Well,dose,area\na.nii,A01,-1.5,x\nb.nii,A02,,y\nc.nii,=B01,2,z\n",
    );
    let outcome = desk.run("batch --manifest plate.csv --channel 0 --preset nuclei -o out");
    assert_eq!(outcome.column("Well"), ["A01", "'=B01"]);
    assert_eq!(outcome.column("dose"), ["-1.5", "2"]);
    assert_eq!(outcome.column("manifest_area"), ["x", "z"]);
    assert_eq!(outcome.column("mean_intensity_0"), outcome.column("mean_intensity"));
    assert_eq!(outcome.column("mean_intensity_1"), ["40", "70"]);
    assert_eq!([outcome.number("sd_intensity_1"), outcome.number("max_intensity_1")], [0.0, 40.0]);
    outcome.has("sum_intensity_1", 40.0 * outcome.number("voxels"), 1e-6);
    let counts = rows(&outcome.file("per_image.csv"));
    assert_eq!(Vec::from_iter(counts.iter().map(|row| &row["count"])), ["1", "0", "1"]);
    assert_eq!(counts[1]["Well"], "A02");
    assert!(
        desk.run("batch --manifest plate.csv --channel 0 --preset nuclei -o out")
            .messages
            .contains("skipping 3")
    );
}

/// Six nuclei in haematoxylin. Eosin lies in bands, which in grey are nearly as dark.
fn stained(desk: &Desk) {
    let picture = RgbImage::from_fn(150, 100, |x, y| {
        let (across, down) = (f64::from(x % 50) - 25.0, f64::from(y % 50) - 25.0);
        let grain = ((x * 7 + y * 13) % 5) as u8;
        let colour = match (across.hypot(down) < 10.0, (x + 2 * y) % 90 < 45) {
            (true, _) => [90, 60, 150],
            (_, true) => [215, 50, 130],
            _ => [235, 215, 230],
        };
        Rgb(colour.map(|value| value + grain))
    });
    picture.save(desk.path("he.png")).unwrap();
}

#[test]
fn dark_nuclei_are_found_in_colour_and_a_channel_has_its_name() {
    let desk = Desk::new();
    stained(&desk);
    let outcome = desk.segment_file("he.png", "--preset nuclei --object dark");
    assert_eq!(outcome.objects().len(), 6);
    for area in outcome.column("area") {
        assert!((area.parse::<f64>().unwrap() / 310.0 - 1.0).abs() < 0.1, "{area}");
    }
    assert!(
        desk.segment_file("he.png", "--preset nuclei --object dark --channel RED").labels()
            == outcome.labels()
    );
    desk.segment_file("he.png", "--channel DAPI").refuses(r#"choose among 0 "red", 1 "green""#);
}

#[test]
fn a_saturated_object_is_marked_but_a_mask_is_not() {
    for (gain, is_clipped) in [(1.0, false), (1.3, true), (99.0, false)] {
        let desk = Desk::new();
        let light = |x: u32, y: u32| {
            240.0 * (-((f64::from(x) - 30.0).hypot(f64::from(y) - 30.0) / 14.0).powi(4)).exp()
        };
        let grey = |light: f64| {
            if gain > 9.0 { 255.0 * f64::from(light > 100.0) } else { 5.0 + gain * light }
        };
        image::GrayImage::from_fn(60, 60, |x, y| image::Luma([grey(light(x, y)) as u8]))
            .save(desk.path("a.png"))
            .unwrap();
        let outcome = desk.segment_file("a.png", "--seed 30,30");
        assert_eq!(outcome.messages.contains("clipped"), is_clipped, "{gain}");
        assert_eq!(outcome.objects()[0].contains_key("clipped"), is_clipped);
    }
}
