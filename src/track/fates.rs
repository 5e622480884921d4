//! What has become of each object by the next frame.

use crate::geometry::{Bounds, SpatialGrid, Vec3, matching, quantile};
use crate::policy::{Likeness, TrackPolicy};

/// The objects of the other frame that one may have to do with.
const NEAREST: usize = 6;
/// With fewer pairs, a common motion is not told from their own.
const FEWEST_PAIRS: usize = 5;

/// An object in one frame. Lengths are in the voxel size.
#[derive(Clone, Copy)]
pub struct Spot {
    pub centre: Vec3,
    pub radius: f32,
    /// How far its mean intensity is from the ground's.
    pub brightness: f32,
    /// The frames since it was seen.
    pub age: usize,
}

/// The places of earlier objects, and of those that they are now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Goes {
        from: usize,
        to: usize,
    },
    Divides {
        from: usize,
        to: [usize; 2],
    },
    /// Two have come so close that they were found as one.
    Hides {
        from: [usize; 2],
        to: usize,
    },
}

pub struct Frames<'a> {
    pub before: &'a [Spot],
    pub now: &'a [Spot],
    pub dimensions: i32,
    /// Whether all that is there now is expected to have been there before.
    pub is_complete: bool,
    pub policy: &'a TrackPolicy,
}

impl Likeness {
    /// It grows ever more slowly, since living things now and then change by far more than usual.
    fn cost(&self, change: f32) -> f32 {
        self.weight * (change / self.usual).powi(2).ln_1p()
    }
}

impl Frames<'_> {
    /// The likeliest fates. Any other object has left, or has arrived.
    pub fn fates(&self) -> Vec<Fate> {
        let Some(radius) = quantile(self.before.iter().map(|spot| spot.radius), 0.5) else {
            return Vec::new();
        };
        let (policy, reach) = (self.policy, self.policy.reach * radius);
        let (drift, pace) = self.motion(reach);
        let pace = (policy.pace * pace).clamp(
            policy.paces[0] * radius,
            (policy.paces[1] * radius).max(policy.paces[0] * radius),
        );
        let moved = |spot: &Spot| Spot { centre: spot.centre + drift * spot.age as f32, ..*spot };
        let (before, now) = (Vec::from_iter(self.before.iter().map(moved)), self.now);
        let third = if self.is_complete { policy.unexplained } else { 0.0 };

        let mut all = Vec::new();
        for (from, near) in nearest(&before, now, reach).into_iter().enumerate() {
            let wait = policy.gap * (before[from].age - 1) as f32;
            let gain = |cost: f32| 2.0 * policy.unexplained - wait - cost;
            all.extend(near.iter().map(|&to| {
                (gain(self.going(&before[from], &now[to], pace)), Fate::Goes { from, to })
            }));
            for to in pairs(&near) {
                all.push((
                    third + gain(self.parting(&before[from], to.map(|to| &now[to]), radius)),
                    Fate::Divides { from, to },
                ));
            }
        }
        for (to, mut near) in nearest(now, &before, reach).into_iter().enumerate() {
            near.retain(|&from| {
                before[from].age == 1
                    && (before[from].centre - now[to].centre).norm() < now[to].radius
            });
            for from in pairs(&near) {
                let cost =
                    policy.hiding + self.parting(&now[to], from.map(|from| &before[from]), radius);
                all.push((3.0 * policy.unexplained - cost, Fate::Hides { from, to }));
            }
        }
        let later = |to: usize| before.len() + to;
        let claims = all.iter().map(|&(gain, fate)| match fate {
            Fate::Goes { from, to } => (gain, vec![from, later(to)]),
            Fate::Divides { from, to: [a, b] } => (gain, vec![from, later(a), later(b)]),
            Fate::Hides { from: [a, b], to } => (gain, vec![a, b, later(to)]),
        });
        matching::best(&Vec::from_iter(claims), later(now.len()))
            .into_iter()
            .map(|place| all[place].1)
            .collect()
    }

    /// The motion that all share, as when the stage drifts, and the median distance that one moves beside that.
    fn motion(&self, reach: f32) -> (Vec3, f32) {
        let (mut drift, mut pace) = (Vec3::zeros(), 0.0);
        for _ in 0..3 {
            let latest = self.before.iter().filter(|spot| spot.age == 1);
            let latest =
                Vec::from_iter(latest.map(|spot| Spot { centre: spot.centre + drift, ..*spot }));
            let steps = latest.iter().zip(nearest(&latest, self.now, reach));
            let steps =
                Vec::from_iter(steps.filter_map(|(spot, near)| {
                    Some(self.now[*near.first()?].centre - spot.centre)
                }));
            pace = quantile(steps.iter().map(Vec3::norm), 0.5).unwrap_or(0.0);
            if steps.len() >= FEWEST_PAIRS {
                drift += Vec3::from_fn(|axis, _| {
                    quantile(steps.iter().map(|step| step[axis]), 0.5).unwrap_or(0.0)
                });
            }
        }
        (drift, pace)
    }

    fn going(&self, from: &Spot, to: &Spot, pace: f32) -> f32 {
        let (policy, distance) = (&self.policy.going, (to.centre - from.centre).norm());
        policy.place.cost(distance / pace / (from.age as f32).sqrt())
            + policy.size.cost((to.radius / from.radius).ln())
            + policy.brightness.cost((to.brightness / from.brightness).ln())
    }

    /// Sisters are alike, lie to either side of their mother, and share out what she held.
    fn parting(&self, mother: &Spot, [a, b]: [&Spot; 2], radius: f32) -> f32 {
        let (policy, content) =
            (&self.policy.dividing, |spot: &Spot| spot.radius.powi(self.dimensions));
        let light = |spot: &Spot| content(spot) * spot.brightness;
        policy.base
            + policy.place.cost(((a.centre + b.centre) / 2.0 - mother.centre).norm() / radius)
            + policy.apart.cost((a.centre - b.centre).norm() / radius)
            + policy.size.cost(((content(a) + content(b)) / content(mother)).ln())
            + policy.light.cost(((light(a) + light(b)) / light(mother)).ln())
            + policy.sister_size.cost((a.radius / b.radius).ln())
            + policy.sister_light.cost((light(a) / light(b)).ln())
    }
}

/// For each spot, the places of the nearest few of some others within a reach, in order.
fn nearest(spots: &[Spot], others: &[Spot], reach: f32) -> Vec<Vec<usize>> {
    let around = |spot: &Spot| Bounds::around([spot.centre]).grown(reach / 2.0);
    let grid = SpatialGrid::of(others.iter().map(around));
    let of_spot = |spot: &Spot| {
        let (mut near, distance) = (grid.meeting(around(spot)), |&other: &usize| {
            (others[other].centre - spot.centre).norm()
        });
        near.retain(|other| distance(other) < reach);
        near.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        near.truncate(NEAREST);
        near
    };
    spots.iter().map(of_spot).collect()
}

fn pairs(places: &[usize]) -> impl Iterator<Item = [usize; 2]> {
    places
        .iter()
        .enumerate()
        .flat_map(|(at, &later)| places[..at].iter().map(move |&earlier| [earlier, later]))
}
