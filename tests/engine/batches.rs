//! Many objects at once.

use crate::support::*;
use pellicle::internals::Vec3;
use pellicle::job::Preset;
use pellicle::phantom::{Figure, Nuclei, Phantom};
use pellicle::{Engine, Error, Grid, Image, Settings, Start};
use std::ops::ControlFlow;

fn balls(size: [usize; 3], balls: &[([f32; 3], f32, f32)]) -> Image<'static> {
    image_of(size, [1.0; 3], |voxel| {
        let values = balls.iter().map(|&(centre, radius, value)| {
            value * within(radius, (voxel - Vec3::from(centre)).norm())
        });
        values.sum::<f32>().min(1.0) + 0.2 * noise_at(voxel)
    })
}

#[test]
fn an_object_is_the_same_alone_and_in_a_batch() {
    let image = balls(
        [130, 40, 40],
        &[
            ([18.0, 20.0, 20.0], 9.0, 1.0),
            ([65.0, 19.0, 21.0], 6.0, 0.7),
            ([110.0, 20.0, 20.0], 7.0, 1.0),
        ],
    );
    let starts = [
        Start::ball([17.0, 21.0, 20.0], 4.0).labelled(1),
        Start::bounds([59.0, 13.0, 14.0], [71.0, 26.0, 27.0]).labelled(2),
        Start::seed([111.0, 20.0, 19.0]).labelled(3),
    ];
    for engine in engines() {
        let together = engine.segment(&image, &starts, &Settings::default()).unwrap();
        for (start, in_batch) in starts.iter().zip(&together.objects) {
            let alone =
                engine.segment(&image, std::slice::from_ref(start), &Settings::default()).unwrap();
            assert!(
                in_batch.voxels > 800 && alone.objects[0] == *in_batch,
                "object {}",
                in_batch.label
            );
        }
    }
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let nuclei = Nuclei::on(Grid::new([64, 64, 32], [1.0; 3]).unwrap(), 6.0).with_noise(0.2, 4);
    let [one, many] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            Engine::cpu().segment(&nuclei.image(), &nuclei.seeds(), &Settings::default()).unwrap()
        })
    });
    assert!(dice(&one.labels, &nuclei.truth()) > 0.95);
    assert!(one.objects == many.objects && one.labels == many.labels);
}

#[test]
fn a_large_mesh_is_the_same_on_any_number_of_threads_and_alike_on_a_gpu() {
    let phantom =
        Phantom::on(Figure::Ellipsoid, Grid::new([72; 3], [1.0; 3]).unwrap()).with_noise(0.2, 1);
    let (image, settings) = (phantom.image(), Settings { detail: 3.0, ..Settings::default() });
    let segment = |engine: &Engine| engine.segment(&image, &[Start::around()], &settings).unwrap();
    let [one, many] = [1, 5].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| segment(&Engine::cpu()))
    });
    assert!(one.objects == many.objects && phantom.dice(&one.labels) > 0.99);
    for result in [one].into_iter().chain(gpu_engine().map(segment)) {
        // Beyond what one thread or one workgroup takes alone.
        assert!(sound_surface(&result.objects[0]).points.len() > 8192);
        assert!(dice(&result.labels, &many.labels) > 0.995);
    }
}

#[test]
fn a_crowd_makes_way_alike_on_both_back_ends() {
    let Some(gpu) = gpu_engine() else { return };
    // Discs that overlap, and more of them than one cluster holds. Without contact the Dice is 0.94.
    let image = image_of([220, 220, 1], [1.0; 3], |at| {
        let from_centre = at.xy().map(|along| (along + 10.0) % 20.0 - 10.0);
        within(11.5, from_centre.norm()) * within(100.0, at.xy().add_scalar(-109.5).amax())
            + 0.1 * noise_at(at)
    });
    let starts: Vec<_> = (0..100)
        .map(|index| {
            Start::ball(
                [20.0 + 20.0 * (index % 10) as f64, 20.0 + 20.0 * (index / 10) as f64, 0.0],
                7.0,
            )
        })
        .collect();
    let settings = Settings { preset: Some(Preset::Nuclei), ..Settings::default() };
    let [expected, found] =
        [&Engine::cpu(), gpu].map(|engine| engine.segment(&image, &starts, &settings).unwrap());
    assert!(expected.objects.iter().all(|object| object.voxels > 250));
    assert!(dice(&expected.labels, &found.labels) > 0.995);
}

#[test]
fn touching_objects_share_their_contact() {
    for (preset, depth) in
        [(None, 36), (None, 1), (Some(Preset::Nuclei), 36), (Some(Preset::Nuclei), 1)]
    {
        let z = (depth / 2) as f32;
        let image =
            balls([60, 36, depth], &[([21.5, 18.0, z], 10.0, 1.0), ([37.5, 18.0, z], 10.0, 1.0)]);
        let starts =
            [Start::ball([21.0, 19.0, z.into()], 6.0), Start::ball([39.0, 17.0, z.into()], 4.0)];
        let result = Engine::cpu()
            .segment(&image, &starts, &Settings { preset, ..Settings::default() })
            .unwrap();
        // A ball without the cap beyond the plane of contact.
        let expected = if depth == 1 { 297.8 } else { 4071.5 };
        result
            .objects
            .iter()
            .for_each(|object| assert_near(object.voxels as f64, expected, 0.08 * expected));
    }
}

#[test]
fn nested_starts_stay_nested_and_the_inner_one_owns_its_voxels() {
    let image = balls([48; 3], &[([24.0; 3], 16.0, 0.5), ([24.0; 3], 9.0, 0.5)]);
    let starts = [Start::bounds([15.0; 3], [33.0; 3]), Start::bounds([8.0; 3], [40.0; 3])];
    let result = Engine::cpu().segment(&image, &starts, &Settings::default()).unwrap();
    let [inner, outer] = [3053.6, 17157.3];
    assert_near(result.objects[0].voxels as f64, inner, 0.04 * inner);
    assert_near(result.objects[1].measures.content, outer - inner, 0.04 * outer);
    assert_near(sound_surface(&result.objects[1]).measures().content, outer, 0.04 * outer);
    assert_near(result.objects[1].voxels as f64, outer - inner, 0.04 * outer);
    assert_near(result.objects[1].mean_intensity.unwrap(), 0.5, 0.03);
}

#[test]
fn progress_rises_and_a_watcher_can_cancel() {
    let image = balls([40; 3], &[([20.0; 3], 12.0, 1.0)]);
    let starts = [Start::ball([20.0; 3], 3.0)];
    for engine in engines() {
        let mut heard = Vec::new();
        let outcome = engine.segment_watched(&image, &starts, &Settings::default(), |progress| {
            heard.push(progress.fraction);
            if heard.len() < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        assert!(matches!(outcome, Err(Error::Cancelled)));
        assert!(heard.len() == 3 && heard.is_sorted() && heard[0] < heard[2] && heard[2] <= 1.0);
    }
}

#[test]
fn a_picture_too_wide_for_one_texture_has_the_result_of_the_cpu() {
    let Some(gpu) = gpu_engine() else { return };
    let field =
        pellicle::phantom::Nuclei::on(pellicle::Grid::new([2300, 48, 1], [1.0; 3]).unwrap(), 9.0)
            .with_noise(0.2, 3);
    let starts: Vec<_> =
        field.balls().iter().map(|&(centre, radius)| Start::ball(centre, 0.6 * radius)).collect();
    let settings = Settings { preset: Some(pellicle::job::Preset::Nuclei), ..Settings::default() };
    let [whole, folded] = [&Engine::cpu(), gpu]
        .map(|engine| engine.segment(&field.image(), &starts, &settings).unwrap());
    assert!(whole.objects.iter().all(|object| object.voxels > 100));
    assert!(dice(&whole.labels, &folded.labels) > 0.99);
}

#[test]
fn a_seed_in_a_large_image_reads_further_until_its_object_ends() {
    // A bar that is many times longer than a seed's first surroundings.
    let bar = |width| {
        image_of([width, 60, 1], [1.0; 3], |at| {
            within(9.0, (at.y - 30.0).abs()) * within(150.0, (at.x - 200.0).abs())
                + 0.1 * noise_at(at)
        })
    };
    let settings = Settings { patience: 4.0, ..Settings::default() };
    for width in [400, 4000] {
        let result = Engine::cpu()
            .segment(&bar(width), &[Start::ball([70.0, 30.0, 0.0], 6.0)], &settings)
            .unwrap();
        assert_near(result.objects[0].measures.content, 18.0 * 300.0, 100.0);
    }
}
