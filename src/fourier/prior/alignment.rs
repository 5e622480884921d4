//! The pose and the parameters in which a shape comes nearest a mean shape.
//!
//! No axis of its own decides that, since a round shape has none, and a nearly symmetric one has two. All
//! turns of its parameters are tried, each with the rotation that suits it, and the best few are refined.

use super::radius_of;
use super::turning::Turning;
use crate::fourier::Vector;
use crate::geometry::series::{Basis, Family, Series};
use crate::job::Pose;
use nalgebra::{Matrix3, Matrix6, Rotation3, UnitQuaternion, Vector6};
use rayon::prelude::*;

/// The order at which all turns are tried, of a surface and of a curve.
const COARSE: [u32; 2] = [5, 10];
/// So many are refined, which are this many radians apart.
const FINALISTS: usize = 8;
const APART: f64 = 0.7;
/// A refinement takes at most so many steps, and ends at one that is shorter.
const STEPS: usize = 12;
const SETTLED: [f64; 2] = [2e-2, 1e-4];
/// Breaks exact ties.
const LEAST_PULL: f64 = 1e-7;

/// A shape without its pose.
#[derive(Clone)]
pub struct Aligned {
    pub shape: Series,
    pub pose: Pose,
    /// The sum of its coefficients' squared distances from the mean's.
    pub misfit: f64,
}

/// A mean shape, ready to align others with.
pub struct Template {
    fine: Level,
    coarse: Level,
    /// Each turn that is tried, and the coarse mean after its inverse.
    turned: Vec<(UnitQuaternion<f64>, Vec<Vector>)>,
}

/// The mean at one order.
struct Level {
    mean: Series,
    turning: Turning,
    /// The weight of a rotation's squared difference from none.
    pull: f64,
}

/// A shape after a turn of its parameters and a rotation.
struct Attempt {
    coefficients: Vec<Vector>,
    turn: UnitQuaternion<f64>,
    rotation: Rotation3<f64>,
    cost: f64,
}

impl Template {
    /// Of a mean about the origin. Standing upside down costs a shape as much as a misfit of `upright`.
    pub fn new(mean: &Series, upright: f64) -> Self {
        let Basis { family, order } = mean.basis();
        let level = |order| {
            let mean = mean.with_order(order);
            Level { turning: Turning::of(mean.basis()), mean, pull: upright / 8.0 + LEAST_PULL }
        };
        let coarse = level(order.min(COARSE[usize::from(family.is_curve())]));
        let inverse = |turn: UnitQuaternion<f64>| {
            (turn, coarse.turning.turned(-turn.scaled_axis(), coarse.mean.coefficients().into()))
        };
        Self {
            fine: level(order),
            turned: coarse.turning.spread().into_par_iter().map(inverse).collect(),
            coarse,
        }
    }

    /// Of a shape with the mean's basis; if it `mirrors`, of its mirror image where that comes nearer.
    pub fn align(&self, shape: &Series, mirrors: bool) -> Aligned {
        self.best(shape, mirrors, 2).swap_remove(0)
    }

    /// Up to so many alignments that differ, and at least one, the best first.
    pub fn best(&self, shape: &Series, mirrors: bool, count: usize) -> Vec<Aligned> {
        let (basis, centre) = (shape.basis(), shape.coefficients()[0]);
        let scale =
            radius_of(basis, bytemuck::cast_slice(shape.coefficients())).max(f64::MIN_POSITIVE);
        let mut own = shape.map(|_, coefficient| coefficient / scale);
        own.coefficients_mut()[0] = Vector::zeros();
        if basis.family == Family::ClosedCurve
            && own.with_order(COARSE[1]).rough_integrals().content < 0.0
        {
            own = own.reversed();
        }
        let mut forms = vec![(own.clone(), false)];
        forms.extend(
            mirrors.then(|| {
                (own.transformed(&Pose { is_mirrored: true, ..Pose::IDENTITY }.map()), true)
            }),
        );
        if basis.family == Family::OpenCurve {
            forms.extend(
                forms.clone().into_iter().map(|(form, is_mirrored)| (form.reversed(), is_mirrored)),
            );
        }
        let mut rough = Vec::from_iter(forms.iter().flat_map(|form| {
            self.finalists(&form.0).into_iter().map(move |attempt| (attempt, form))
        }));
        rough.sort_by(|a, b| a.0.cost.total_cmp(&b.0.cost));
        rough.dedup_by(|a, b| std::ptr::eq(a.1, b.1) && a.0.turn.angle_to(&b.0.turn) < APART / 2.0);
        let finish = |(attempt, (form, is_mirrored)): &(Attempt, &(Series, bool))| {
            let Attempt { coefficients, rotation, cost, .. } =
                self.fine.refined(form, attempt.turn, SETTLED[1]);
            // The pull has chosen among near ties, but must not bend the result.
            let rest = best_rotation(
                correlation(self.fine.mean.coefficients(), &coefficients),
                basis.family,
            )
            .0;
            let shape = Series::with_coefficients(basis, coefficients.iter().map(|own| rest * own));
            let rotation = -UnitQuaternion::from_rotation_matrix(&(rest * rotation)).scaled_axis();
            let pose = Pose {
                centre: centre.into(),
                scale,
                rotation: rotation.into(),
                is_mirrored: *is_mirrored,
            };
            (cost, Aligned { misfit: self.fine.misfit(shape.coefficients()), shape, pose })
        };
        let mut finished = Vec::from_iter(rough.iter().take(count).map(finish));
        finished.sort_by(|a, b| a.0.total_cmp(&b.0));
        finished.into_iter().map(|(_, aligned)| aligned).collect()
    }

    fn finalists(&self, shape: &Series) -> Vec<Attempt> {
        let shape = shape.with_order(self.coarse.mean.basis().order);
        let merit = |(turn, mean): &(UnitQuaternion<f64>, Vec<Vector>)| {
            (self.coarse.rotation(mean, shape.coefficients()).1, *turn)
        };
        let (mut ranked, mut turns) = (Vec::from_iter(self.turned.iter().map(merit)), Vec::new());
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, turn) in ranked {
            if turns.len() < FINALISTS && turns.iter().all(|other| turn.angle_to(other) > APART) {
                turns.push(turn);
            }
        }
        turns.into_iter().map(|turn| self.coarse.refined(&shape, turn, SETTLED[0])).collect()
    }
}

impl Level {
    fn rotation(&self, mean: &[Vector], shape: &[Vector]) -> (Rotation3<f64>, f64) {
        best_rotation(
            correlation(mean, shape) + Matrix3::identity() * self.pull,
            self.mean.basis().family,
        )
    }

    fn misfit(&self, shape: &[Vector]) -> f64 {
        shape
            .iter()
            .zip(self.mean.coefficients())
            .map(|(own, mean)| (own - mean).norm_squared())
            .sum()
    }

    /// Gauss-Newton steps on the turn. The rotation's part in each is solved for too, since on a round shape the two all but cancel.
    fn refined(&self, shape: &Series, mut turn: UnitQuaternion<f64>, settled: f64) -> Attempt {
        let (mut turned, mean) = (
            self.turning.turned(turn.scaled_axis(), shape.coefficients().into()),
            self.mean.coefficients(),
        );
        let (mut steps, mut length) = (0, f64::MAX);
        loop {
            let rotation = self.rotation(mean, &turned).0;
            let coefficients = Vec::from_iter(turned.iter().map(|own| rotation * own));
            if steps == STEPS || length < settled {
                let cost = self.misfit(&coefficients)
                    + self.pull * (rotation.matrix() - Matrix3::identity()).norm_squared();
                return Attempt { coefficients, turn, rotation, cost };
            }
            let rates =
                [0, 1, 2].map(|axis| self.turning.rate(Vector::ith(axis, 1.0), &coefficients));
            let (mut normal, mut right) = (Matrix6::from_diagonal_element(1e-9), Vector6::zeros());
            normal.fixed_view_mut::<3, 3>(3, 3).fill_diagonal(2.0 * self.pull);
            for (term, own) in coefficients.iter().enumerate() {
                let swing = |axis: usize| {
                    if self.mean.basis().family.is_curve() && axis < 2 {
                        Vector::zeros()
                    } else {
                        Vector::ith(axis, 1.0).cross(own)
                    }
                };
                let slopes = nalgebra::Matrix3x6::from_columns(&[
                    rates[0][term],
                    rates[1][term],
                    rates[2][term],
                    swing(0),
                    swing(1),
                    swing(2),
                ]);
                normal += slopes.tr_mul(&slopes);
                // The rotation is at its best already.
                right.fixed_rows_mut::<3>(0).gemv_tr(
                    1.0,
                    &slopes.fixed_columns::<3>(0),
                    &(mean[term] - own),
                    1.0,
                );
            }
            let step = normal.cholesky().map_or(Vector::zeros(), |factors| {
                factors.solve(&right).xyz().cap_magnitude(APART / 2.0)
            });
            (turned, turn) = (self.turning.turned(step, turned), UnitQuaternion::new(step) * turn);
            (steps, length) = (steps + 1, step.norm());
        }
    }
}

fn correlation(these: &[Vector], those: &[Vector]) -> Matrix3<f64> {
    these.iter().zip(those).map(|(this, that)| this * that.transpose()).sum()
}

/// The rotation R with the highest trace of Rᵀ times a matrix, and that trace. A curve turns about z.
pub fn best_rotation(matrix: Matrix3<f64>, family: Family) -> (Rotation3<f64>, f64) {
    let rotation = match (!family.is_curve())
        .then(|| matrix.try_svd(true, true, f64::EPSILON, 64))
        .flatten()
    {
        Some(nalgebra::SVD { u: Some(left), v_t: Some(right), .. }) => {
            let handedness = Vector::new(1.0, 1.0, (left * right).determinant().signum());
            Rotation3::from_matrix_unchecked(left * Matrix3::from_diagonal(&handedness) * right)
        }
        _ => Rotation3::new(Vector::z() * (matrix.m21 - matrix.m12).atan2(matrix.m11 + matrix.m22)),
    };
    (rotation, rotation.matrix().dot(&matrix))
}
