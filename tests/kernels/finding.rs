//! Conformance of the kernels that find objects: octaves, blobs and snapping.

use crate::agreement::assert_alike;
use crate::support::*;
use pellicle::Image;
use pellicle::internals::*;

const CENTRE: Vec3 = Vec3::new(21.3, 17.6, 14.2);
const RADII: Vec3 = Vec3::new(9.0, 6.5, 7.5);

/// An ellipsoid with some contrast, beside a stripe of missing data. No side is a multiple of two.
fn scene(dimensions: usize, contrast: f32) -> Image<'static> {
    let axes = Vec3::new(1.0, 1.0, f32::from(dimensions == 3));
    image_of([45, 37, if dimensions == 3 { 31 } else { 1 }], [1.0; 3], |at| {
        let reach = (at - CENTRE).component_div(&RADII).component_mul(&axes).norm();
        if at.x > 41.0 {
            f32::NAN
        } else {
            0.5 + contrast * within(7.5, 7.5 * reach) + 0.05 * noise_at(at)
        }
    })
}

async fn load(backend: &mut impl Backend, image: &Image<'_>) -> Vec<Octave> {
    let field = Field::whole(image, Window::IDENTITY, 0.5);
    let octaves = Vec::from_iter(
        std::iter::successors(Some(Octave::of(&field)), |octave| Some(octave.halved())).take(3),
    );
    backend.load_field(&field).await.unwrap();
    backend.load_octaves(&octaves).await.unwrap();
    octaves
}

#[test]
fn back_ends_find_the_same_blobs_and_the_highest_is_the_object() {
    for (dimensions, contrast) in [(2, 0.4), (3, 0.4), (3, -0.4)] {
        let image = scene(dimensions, contrast);
        // The finest octave has more blobs of noise than a GPU first makes room for.
        let sieves = [0, 1, 2].map(|octave| Sieve { octave, noise: [[-1e-4, 1e-4]; 2] });
        let results = on_both!(|backend| (
            load(backend, &image).await,
            backend.blobs(&sieves).await.unwrap()
        ));
        let (octaves, expected) = &results[0];
        let highest =
            expected[2][0].iter().max_by(|a, b| a.height.abs().total_cmp(&b.height.abs())).unwrap();
        assert!(
            highest.height * contrast > 0.0
                && (octaves[2].centre(highest.cell) - CENTRE).xy().amax() < 2.5
        );
        for (_, found) in &results[1..] {
            for (expected, found) in expected.as_flattened().iter().zip(found.as_flattened()) {
                let is_there = |blob: &&Blob| {
                    found.iter().any(|other| {
                        other.cell == blob.cell && (other.height - blob.height).abs() < 1e-5
                    })
                };
                // Rounding may tip a comparison between two neighbours.
                assert!(
                    200 * expected.iter().filter(is_there).count()
                        >= 199 * expected.len().max(found.len())
                );
            }
        }
    }
}

#[test]
fn a_ball_snaps_to_the_ellipsoid_around_it() {
    for (dimensions, contrast) in [(2, 0.4), (2, -0.4), (3, 0.4)] {
        let (image, is_flat) = (scene(dimensions, contrast), dimensions == 2);
        let centre = Vec3::new(CENTRE.x, CENTRE.y, if is_flat { 0.0 } else { CENTRE.z });
        let results = on_both!(|backend| {
            let ovals = |octave: &Octave| {
                // The second reaches the missing data and the border.
                let balls = [Vec3::new(1.0, -1.0, 0.0), Vec3::new(17.0, 14.0, 0.0)]
                    .map(|offset| Ellipsoid::ball(centre + offset - octave.origin, 6.5, is_flat));
                (
                    Snap::new(octave, 0.25, 0.0, [7.0, 7.0, 5.0, 4.0]),
                    Vec::from(balls.map(|ball| Oval::of(&ball, contrast.signum()))),
                )
            };
            let ovals = Vec::from_iter(load(backend, &image).await[..2].iter().map(ovals));
            backend.snap(&ovals).await.unwrap()
        });
        for snapped in &results {
            let Snapped { oval, rim, .. } = snapped[0];
            assert!(
                (oval.centre - centre).norm() < 0.2 && rim.seen == 1.0 && rim.alignment > 0.9,
                "{oval:?} {rim:?}"
            );
            (0..dimensions)
                .for_each(|axis| assert_near(oval.axes().row(axis).norm(), RADII[axis], 0.3));
            assert!(snapped[1].rim.seen < 1.0);
            assert_alike(&results[0], snapped, "snapped ovals");
        }
    }
}
