//! Any start, shape and setting on small and odd images: a sound result, or an error.

use crate::support::*;
use pellicle::image::Mask;
use pellicle::internals::Vec3;
use pellicle::job::{FourierSettings, Hint, Measure, Objective, Order, Preset, Shape};
use pellicle::{Engine, Settings, Start};
use proptest::prelude::*;
use proptest::sample::select;

fn start(kind: usize, [a, b]: [[f64; 3]; 2]) -> Start {
    let corner = [0, 1, 2].map(|axis| a[axis].min(b[axis]) as usize);
    let sides = [2, 1, 0].map(|axis| (a[axis] - b[axis]).abs() as usize + 1);
    match kind {
        0 => Start::seed(a),
        1 => Start::bounds(a, b),
        2 => Start::around(),
        3 => Start::line([a, b, a, b]),
        4 => Start::bounds(a, b).excluding(a).passing_through(b),
        _ => Hint::Mask(Mask { corner, inside: ndarray::Array3::from_elem(sides, true) }).into(),
    }
}

proptest! {
    #![proptest_config(crate::support::seeded(250))]

    #[test]
    fn no_job_panics_or_gives_what_is_not_a_number(
        size in select(vec![[24, 20, 1], [24, 20, 18], [30, 2, 2], [2, 1, 1], [16, 16, 2]]),
        spacing in select(vec![[1.0; 3], [0.001, 0.001, 0.03]]),
        (kind, shares, has_gaps) in (0..6_usize, any::<[[u8; 3]; 2]>(), any::<bool>()),
        shape in select(vec![Shape::Closed, Shape::Open, Shape::Tube, Shape::Torus, Shape::Sequence, Shape::Axial]),
        order in select(vec![Order::Fixed(1), Order::Fixed(2), Order::Fixed(4)]),
        measure in select(vec![Measure::Gradient, Measure::Magnitude, Measure::Line, Measure::Map]),
        objective in select(vec![Objective::Normalised, Objective::Posterior, Objective::Integral]),
        preset in select(vec![None, None, Some(Preset::Published), Some(Preset::Membranes)]),
    ) {
        let value = |at: Vec3| within(6.0, (at - Vec3::new(11.0, 9.0, at.z.min(8.0))).norm()) + 0.2 * noise_at(at);
        let image = image_of(size, spacing, |at| if has_gaps && noise_at(at) > 0.4 { f32::NAN } else { value(at) });
        let points = shares.map(|point| [0, 1, 2].map(|axis| f64::from(point[axis]) / 255.0 * (size[axis] - 1) as f64));
        let fourier = FourierSettings { shape, order: Some(order), measure: Some(measure), objective: Some(objective), ..FourierSettings::default() };
        let settings = Settings { preset, patience: 0.3, ..crate::fits::settings(fourier) };
        for object in Engine::cpu().segment(&image, &[start(kind, points)], &settings).into_iter().flat_map(|result| result.objects) {
            prop_assert_eq!(object.surface.is_some(), object.status.is_fitted());
            prop_assert!(object.surface.is_none_or(|surface| surface.is_valid()));
            let measures = object.measures;
            prop_assert!((measures.content + measures.boundary + measures.centroid.x + measures.axes[0] + object.edge_support).is_finite());
            prop_assert!(measures.content >= 0.0);
            prop_assert!(object.fourier.iter().flat_map(|fit| &fit.curvatures).all(|at| (at.mean + at.gaussian).is_finite()));
        }
    }
}
