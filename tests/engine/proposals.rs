//! Starts that need the network, and what a result says of itself.

use crate::support::*;
use pellicle::image::Mask;
use pellicle::internals::Vec3;
use pellicle::job::{Hint, Model};
use pellicle::{Engine, Image, Segmentation, Settings, Start, Status};

const RADII: Vec3 = Vec3::new(16.0, 11.0, 13.0);

fn egg(depth: usize, noise: f32) -> Image<'static> {
    image_of([56, 48, depth], [1.0; 3], |at| {
        let reach = (at - Vec3::new(28.0, 24.0, (depth / 2) as f32)).component_div(&RADII).norm();
        within(13.0, 13.0 * reach) + noise * noise_at(at)
    })
}

fn fit(image: &Image, starts: &[Start]) -> Segmentation {
    Engine::cpu().segment(image, starts, &Settings::default()).unwrap()
}

fn mask_of(result: &Segmentation, label: u32) -> Start {
    let inside = result.labels.to_u32().mapv(|own| own == label);
    Start::from(Hint::Mask(Mask { corner: [0; 3], inside })).labelled(label)
}

#[test]
fn a_box_on_one_slice_and_a_diameter_give_the_solid_on_each_back_end_and_model() {
    let section = Start::bounds([12.0, 13.0, 20.0], [44.0, 35.0, 20.0]);
    let diameter = |z| Start::line([[12.0, 24.0, z], [44.0, 24.0, z]]);
    for (depth, start, content) in
        [(40, section, 9584.0), (40, diameter(20.0), 9584.0), (1, diameter(0.0), 553.0)]
    {
        let (image, starts) = (egg(depth, 0.4), [start]);
        let ways = engines().map(|engine| (engine, Model::Mesh));
        for (engine, model) in ways.chain(engines().take(1).map(|engine| (engine, Model::Fourier)))
        {
            let settings = Settings { model, ..Settings::default() };
            let object = &engine.segment(&image, &starts, &settings).unwrap().objects[0];
            assert_eq!(object.status, Status::Converged);
            assert_near(object.measures.content, content, 0.03 * content);
        }
    }
}

#[test]
fn a_result_holds_its_inside_points_and_none_of_its_outside_points() {
    for depth in [40, 1] {
        let (image, z) = (egg(depth, 0.4), depth / 2);
        let point = |[x, y]: [usize; 2]| [x, y, z].map(|at| at as f64);
        let seed = Start::seed(point([28, 24]));
        let mask = mask_of(&fit(&image, std::slice::from_ref(&seed)), 1);
        for start in [seed, mask, Start::bounds([12.0, 13.0, 7.0], [44.0, 35.0, 33.0])] {
            for (inside, outside) in [([28, 37], [40, 24]), ([6, 24], [32, 20])] {
                let start = start.clone().including(point(inside)).excluding(point(outside));
                let labels = fit(&image, &[start]).labels;
                let found = [inside, outside, [22, 26]].map(|[x, y]| labels.get([x, y, z]));
                assert_eq!(found, [1, 0, 1], "{depth} {inside:?} {outside:?}");
            }
        }
    }
}

/// Two equal discs, joined by a neck that no edge crosses.
fn pair() -> Image<'static> {
    image_of([76, 40, 1], [1.0; 3], |at| {
        let apart = [24.0, 47.0].map(|x| (at - Vec3::new(x, 20.0, 0.0)).norm());
        within(13.0, apart[0].min(apart[1])) + 0.4 * noise_at(at)
    })
}

#[test]
fn other_starts_count_as_outside_and_a_correction_changes_its_own_object_alone() {
    let first = fit(&pair(), &[24.0, 47.0].map(|x| Start::seed([x, 20.0, 0.0])));
    first.objects.iter().for_each(|object| assert_near(object.voxels as f64, 519.0, 40.0));

    let second =
        fit(&pair(), &[mask_of(&first, 1).excluding([14.0, 20.0, 0.0]), mask_of(&first, 2)]);
    assert_eq!(second.labels.get([14, 20, 0]), 0);
    let [before, after] =
        [first, second].map(|result| result.labels.to_u32().mapv(|label| label == 2));
    assert_eq!(before, after);
}

#[test]
fn confidence_falls_with_the_evidence_and_plain_ground_is_no_object() {
    let confidence =
        |noise| fit(&egg(1, noise), &[Start::seed([28.0, 24.0, 0.0])]).objects[0].confidence;
    let [clear, noisy] = [0.1, 6.0].map(confidence);
    assert!((0.85..1.0).contains(&clear) && noisy < clear - 0.1, "{clear} {noisy}");

    for depth in [40, 1] {
        let image =
            image_of([96, 96, depth], [1.0; 3], |at| f32::from(at.x > 90.0) + 0.1 * noise_at(at));
        let object = &fit(&image, &[Start::seed([30.0, 48.0, (depth / 2) as f64])]).objects[0];
        assert_eq!((object.status, object.confidence, object.voxels), (Status::NoBoundary, 0.0, 0));
    }
}

#[test]
fn an_object_that_missing_data_cuts_says_so_and_owns_none_of_it() {
    let image = image_of([48; 3], [1.0; 3], |at| match at.x < 24.0 {
        true => within(14.0, at.add_scalar(-24.0).norm()) + 0.2 * noise_at(at),
        false => f32::NAN,
    });
    for engine in engines() {
        let result = engine
            .segment(&image, &[Start::seed([17.0, 24.0, 24.0])], &Settings::default())
            .unwrap();
        assert!(result.objects[0].touches_border);
        assert_near(result.objects[0].voxels as f64, 5440.0, 270.0);
        assert!(
            result.labels.to_u32().indexed_iter().all(|((_, _, x), &label)| x < 24 || label == 0)
        );
    }
}
