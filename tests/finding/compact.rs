//! Nuclei and other compact objects.

use crate::support::*;
use pellicle::image::{Bounds, Mask};
use pellicle::job::{Hint, Polarity, Preset};
use pellicle::phantom::{Figure, Nuclei, Phantom};
use pellicle::{Engine, Grid, Image, Settings, find};

#[test]
fn nuclei_are_found_at_any_size_spacing_and_unit() {
    let cases = [
        ([64, 64, 1], [1.0; 3], 4.0),
        ([300, 200, 1], [1e-7, 1e-7, 1.0], 35e-7),
        ([120, 120, 3], [1.0; 3], 20.0),
        ([60, 60, 16], [0.2, 0.2, 0.6], 1.6),
    ];
    for (size, spacing, radius) in cases {
        let field = Nuclei::on(Grid::new(size, spacing).unwrap(), radius).with_noise(0.2, 1);
        assert_finds(
            search(&field.image(), Some(Preset::Nuclei), None),
            &field.truth().to_u32(),
            0.85,
        );
    }
}

#[test]
fn nuclei_are_found_in_uneven_light_and_among_missing_voxels() {
    let field = Nuclei::on(grid([160, 120, 1]), 10.0).with_noise(0.2, 2);
    let image = changed(&field.image(), |[x, y, _], value| {
        let missing = (x * 7 + y * 13) % 31 == 0 || y == 50;
        if missing { f64::NAN } else { 1e-9 * value * (1.0 + x as f64 / 80.0) }
    });
    assert_finds(search(&image, Some(Preset::Nuclei), None), &field.truth().to_u32(), 0.9);
}

#[test]
fn touching_nuclei_are_parted_and_a_long_one_is_not() {
    let grid = grid([128, 96, 1]);
    let ovals = [(30.0, 28.0, 14.0), (55.0, 30.0, 14.0), (100.0, 30.0, 14.0), (60.0, 72.0, 30.0)];
    let label = |at: Point| {
        let reaches = ovals.map(|(x, y, long)| ((at.x - x) / long).hypot((at.y - y) / 14.0));
        let nearest = (1..).zip(reaches).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        if nearest.1 < 1.0 { nearest.0 } else { 0 }
    };
    let texture = |at: Point| 1.0 + 0.25 * (0.8 * at.x).sin() * (0.7 * at.y).sin();
    let image = paint(&grid, 0.05, |at| if label(at) > 0 { texture(at) } else { 0.0 });
    assert_finds(search(&image, Some(Preset::Nuclei), None), &array(&grid, label), 0.93);
}

#[test]
fn compact_objects_are_found_in_either_polarity() {
    let field = Nuclei::on(grid([96, 96, 1]), 8.0).with_noise(0.2, 3);
    let (truth, dark) = (field.truth().to_u32(), changed(&field.image(), |_, value| -value));
    assert_finds(search(&field.image(), None, None), &truth, 0.9);
    assert_finds(search(&dark, None, None), &truth, 0.9);
    assert_finds(search(&dark, Some(Preset::Nuclei), Some(Polarity::Dark)), &truth, 0.9);
}

#[test]
fn a_single_large_object_is_found_whole() {
    for (figure, depth) in [(Figure::Disc, 1), (Figure::Sphere, 48), (Figure::Cube, 48)] {
        let phantom = Phantom::on(figure, grid([48, 48, depth])).with_noise(0.3, 4);
        let result = Engine::cpu().segment(&phantom.image(), &[], &Settings::default()).unwrap();
        assert!(result.objects.len() == 1 && phantom.dice(&result.labels) > 0.95, "{figure:?}");
    }
}

#[test]
fn a_plain_square_is_found() {
    let (grid, square) =
        (grid([64, 56, 1]), |at: Point| u32::from(at.add_scalar(-27.5).xy().amax() < 15.0));
    for noise in [0.0, 0.02, 0.3] {
        let result = Engine::cpu().segment(
            &paint(&grid, noise, |at| square(at).into()),
            &[],
            &Settings::default(),
        );
        assert!(dice(&result.unwrap().labels.to_u32(), &array(&grid, square), 1) > 0.97, "{noise}");
    }
}

#[test]
fn noise_and_blank_images_hold_nothing() {
    for size in [[200, 200, 1], [40, 40, 40]] {
        for noise in [0.0, 1.0] {
            let image = paint(&grid(size), noise, |_| 5.0);
            assert_eq!(search(&image, None, None).unwrap(), []);
            assert_eq!(search(&image, Some(Preset::Nuclei), None).unwrap(), []);
        }
    }
}

fn nuclei_in(image: &Image<'_>) -> pellicle::Result<Vec<pellicle::Start>> {
    search(image, Some(Preset::Nuclei), None)
}

/// Twelve discs, in rows of four.
fn lattice() -> Vec<[f64; 3]> {
    (0..12)
        .map(|disc| {
            [
                26.0 + 40.0 * f64::from(disc % 4),
                24.0 + 42.0 * f64::from(disc / 4),
                10.0 + f64::from(disc % 3),
            ]
        })
        .collect()
}

#[test]
fn dim_nuclei_are_found_beside_ones_thirty_times_as_bright() {
    let (grid, discs) = (grid([172, 132, 1]), lattice());
    for period in [2, 3, 12] {
        let light = |at| match disc_at(&discs, at) {
            0 => 0.0,
            disc => {
                if disc % period == 0 {
                    30.0
                } else {
                    1.0
                }
            }
        };
        assert_finds(
            nuclei_in(&paint(&grid, 0.05, light)),
            &array(&grid, |at| disc_at(&discs, at)),
            0.9,
        );
    }
}

#[test]
fn a_grainy_ground_holds_its_one_nucleus_or_none() {
    let (grid, discs) = (grid([300, 260, 1]), [[190.0, 110.0, 13.0]]);
    for width in [1.5, 3.0, 8.0] {
        let ground = |at| 0.03 * grain(at, width);
        let image = paint(&grid, 0.005, |at| ground(at) + f64::from(disc_at(&discs, at)));
        assert_finds(nuclei_in(&image), &array(&grid, |at| disc_at(&discs, at)), 0.9);
        assert_eq!(nuclei_in(&paint(&grid, 0.005, ground)).unwrap(), [], "{width}");
    }
}

#[test]
fn stuck_pixels_and_a_stitched_margin_are_no_objects() {
    let (grid, discs) = (grid([260, 132, 1]), lattice());
    for contrast in [1.0, 0.0] {
        let clean = paint(&grid, 0.08, |at| 2.0 + contrast * f64::from(disc_at(&discs, at) > 0));
        let image = changed(&clean, |[x, y, _], value| match x {
            190.. => 0.0,
            _ if (x * 131 + y * 71) % 997 == 0 => 60.0,
            _ => value,
        });
        let result = Engine::cpu().segment(&image, &[], &with(Preset::Nuclei)).unwrap();
        let [found, truth] = [
            result.labels.to_u32().mapv(|label| label.min(1)),
            array(&grid, |at| disc_at(&discs, at).min(1)),
        ];
        assert_eq!(result.objects.len(), 12 * contrast as usize);
        assert!(contrast == 0.0 || dice(&found, &truth, 1) > 0.95);
    }
}

#[test]
fn a_size_chooses_between_two_kinds_of_object() {
    let large = [[60.0, 60.0, 40.0], [160.0, 60.0, 36.0]];
    let small = Vec::from_iter((0..9).map(|disc| [20.0 + 22.0 * f64::from(disc), 130.0, 5.0]));
    let grid = Grid::new([220, 150, 1], [0.5; 3]).unwrap();
    let image = paint(&grid, 0.1, |at| {
        f64::from(disc_at(&large, 2.0 * at) + disc_at(&small, 2.0 * at) > 0)
    });
    for (size, discs) in [(38.0, &large[..]), (5.0, &small)] {
        let settings = Settings { size: Some(size), ..with(Preset::Nuclei) };
        assert_finds(
            find::objects(&image, &settings),
            &array(&grid, |at| disc_at(discs, 2.0 * at)),
            0.85,
        );
    }
}

#[test]
fn a_search_keeps_within_a_mask() {
    let (grid, discs) = (grid([172, 132, 1]), lattice());
    let image = paint(&grid, 0.1, |at| f64::from(disc_at(&discs, at) > 0));
    let within = Hint::Within(Mask::from_fn(Bounds::sized([0; 3], [172, 60, 1]), |_| true));
    let found = find::improved(&image, &[within.into()], &with(Preset::Nuclei));
    assert_finds(found, &array(&grid, |at| disc_at(&discs[..4], at)), 0.9);
}

#[test]
fn tiles_find_what_the_whole_image_would() {
    let field = Nuclei::on(grid([300, 260, 1]), 7.0).with_noise(0.2, 6);
    let settings = Settings {
        tuning: vec!["find.compact.in_2d.tile_bits = 13".into()],
        ..with(Preset::Nuclei)
    };
    assert_finds(find::objects(&field.image(), &settings), &field.truth().to_u32(), 0.9);
}

#[test]
fn the_typical_object_of_one_image_serves_another() {
    let (grid, discs, settings) = (grid([172, 132, 1]), lattice(), with(Preset::Nuclei));
    let field = |discs| {
        paint(&grid, 3.0, |at| {
            100.0 + 2.0 * grain(at, 6.0) + 500.0 * f64::from(disc_at(discs, at) > 0)
        })
    };
    let typical = find::typical(&field(&discs), &settings).unwrap().unwrap();
    assert!(
        (typical.size - 22.0).abs() < 2.0 && (typical.contrast - 500.0).abs() < 50.0,
        "{typical:?}"
    );
    for some in [&discs[..1], &[]] {
        assert_finds(
            find::objects_like(&field(some), typical, &settings),
            &array(&grid, |at| disc_at(some, at)),
            0.9,
        );
    }
}

#[test]
fn an_empty_well_is_a_result_with_no_object() {
    for noise in [0.0, 1.0] {
        let result = Engine::cpu().segment(
            &paint(&grid([80, 80, 1]), noise, |_| 7.0),
            &[],
            &with(Preset::Nuclei),
        );
        assert_eq!(result.unwrap().objects, []);
    }
}
