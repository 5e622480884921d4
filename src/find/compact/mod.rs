//! Nuclei and other compact objects, as the ellipsoids that their edges support best.
//!
//! Every blob of about the typical size is snapped to the edge around it. The likeliest ellipsoids are
//! kept first, and those that they overlap are dropped. The fit gives each its own shape.

mod faint;
mod odds;
mod packing;
mod scan;
mod vote;

use super::Loader;
use crate::geometry::{Bounds, Ellipsoid, Index3, tiles};
use crate::image::{Grid, Mask};
use crate::job::{Polarity, Settings};
use crate::kernel::{Backend, ObjectSpace, Window};
use crate::policy::{Compact, FindPolicy, Splitting};
use crate::{Error, Result};
use faint::Doubts;
use odds::{Candidate, Peer};
use rayon::prelude::*;
use scan::{Reach, Scan};
use vote::{Ballot, Winner};

/// The typical object is that of the best among this many tiles that hold any.
const VOTING_TILES: usize = 2;
/// The margin around a tile, in typical radii.
const MARGIN: f64 = 6.0;
/// A stack is worth a look as a picture if it is thinner than this share of its narrower side.
const THIN: f32 = 0.15;
/// The most balls that are snapped at a time.
const MOST_BALLS: usize = 1 << 16;

/// What an image's objects are usually like. Find it in one part of a large image or of a series,
/// and [search](super::objects_like) the others for the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Typical {
    /// Whether they are bright or dark.
    pub polarity: Polarity,
    /// Their diameter, in the image's unit.
    pub size: f64,
    /// Their intensity, as it is stored.
    pub level: f64,
    /// How far that is from their surroundings'.
    pub contrast: f64,
    /// The votes for it. Of several parts, the one with the most knows best.
    pub evidence: f64,
}

impl Typical {
    fn of(Winner { polarity, peer, evidence }: Winner, grid: &Grid, window: Window) -> Self {
        Self {
            polarity,
            size: 2.0 * f64::from(peer.radius) * grid.voxel_size(),
            level: f64::from(peer.level) / window.scale + window.offset,
            contrast: f64::from(peer.contrast) / window.scale.abs(),
            evidence: evidence.into(),
        }
    }

    fn peer(&self, grid: &Grid, window: Window) -> Peer {
        Peer {
            radius: radius_of(self.size, grid),
            level: ((self.level - window.offset) * window.scale) as f32,
            contrast: (self.contrast * window.scale.abs()) as f32,
        }
    }
}

fn radius_of(size: f64, grid: &Grid) -> f32 {
    (size / 2.0 / grid.voxel_size()) as f32
}

/// Where objects are sought. Its points are in the space of the image's first voxel.
pub struct Region<'a> {
    space: ObjectSpace,
    bounds: Bounds,
    /// With none, it is the whole image.
    masks: &'a [&'a Mask],
}

impl Region<'_> {
    /// The voxel nearest an ellipsoid's middle, or for an ellipse in a stack the one half-way up.
    fn voxel_of(&self, ellipsoid: &Ellipsoid) -> [usize; 3] {
        let mut voxel =
            ellipsoid.centre.component_mul(&self.space.voxels_per_unit).inf(&self.space.last);
        voxel.z = if ellipsoid.is_flat() { self.space.last.z / 2.0 } else { voxel.z };
        voxel.map(|at| at.round() as usize).into()
    }

    fn holds(&self, ellipsoid: &Ellipsoid) -> bool {
        self.masks.is_empty() || self.masks.iter().any(|mask| mask.holds(self.voxel_of(ellipsoid)))
    }
}

/// A search of one image, a tile at a time.
pub struct Search<'a> {
    region: Region<'a>,
    polarity: Option<Polarity>,
    size: Option<f64>,
    policy: &'a Compact,
    most_voxels: usize,
}

impl<'a> Search<'a> {
    pub fn new(
        grid: &Grid,
        masks: &'a [&'a Mask],
        settings: &Settings,
        policy: &'a FindPolicy,
    ) -> Self {
        let (space, polarity) =
            (ObjectSpace::at(Index3::zeros(), grid), settings.object.or(policy.polarity));
        let (region, policy) = (Region { space, bounds: space.bounds(), masks }, &policy.compact);
        Self {
            region,
            polarity,
            size: settings.size,
            policy,
            most_voxels: 1 << policy.tile_bits.clamp(12, 27),
        }
    }

    /// `None` if the image holds no object.
    pub async fn typical(
        &mut self,
        image: &mut Loader<'_, '_, impl Backend>,
    ) -> Result<Option<Typical>> {
        self.in_smaller_tiles_if_needed(image, None, false).await.map(|(typical, _)| typical)
    }

    /// The voxels of each object, in the order of their first corners.
    pub async fn masks(
        &mut self,
        image: &mut Loader<'_, '_, impl Backend>,
        like: Option<Typical>,
    ) -> Result<Vec<Mask>> {
        let (_, ranked) = self.in_smaller_tiles_if_needed(image, like, true).await?;
        let kept = packing::apart(&ranked, self.region.bounds, self.policy);
        let ellipsoids = Vec::from_iter(kept.into_iter().map(|place| ranked[place].1));
        let mut masks = packing::masks(&ellipsoids, &self.region.space);
        masks.sort_by_key(|&Mask { corner: [x, y, z], .. }| [z, y, x]);
        Ok(masks)
    }

    async fn in_smaller_tiles_if_needed(
        &mut self,
        image: &mut Loader<'_, '_, impl Backend>,
        like: Option<Typical>,
        selects: bool,
    ) -> Result<(Option<Typical>, Vec<(f32, Ellipsoid)>)> {
        loop {
            let outcome = self.in_tiles(image, like, selects).await;
            image.backend.load_octaves(&[]).await?;
            match outcome {
                Err(Error::GpuLimit { .. } | Error::OutOfMemory) if self.most_voxels > 1 << 20 => {
                    self.most_voxels /= 4
                }
                outcome => return outcome,
            }
        }
    }

    /// The typical object and, if it `selects`, the likely ellipsoids after their gains.
    async fn in_tiles(
        &self,
        image: &mut Loader<'_, '_, impl Backend>,
        mut typical: Option<Typical>,
        selects: bool,
    ) -> Result<(Option<Typical>, Vec<(f32, Ellipsoid)>)> {
        let (grid, window, whole) =
            (image.whole.grid, image.whole.window, image.whole.grid.bounds());
        let mut cores = tiles::cores(whole, self.most_voxels);
        cores.retain(|&core| {
            self.region.masks.is_empty()
                || self.region.masks.iter().any(|mask| mask.bounds().meets(core))
        });
        // The middle of an image is the likeliest to hold objects.
        cores
            .sort_by_key(|core| (core.low + core.high).zip_map(&whole.high, usize::abs_diff).sum());
        let (radius, mut votes) = (self.size.map(|size| radius_of(size, grid)), Vec::new());
        let ballot =
            Ballot { polarity: self.polarity, radius, region: &self.region, policy: self.policy };
        let sides = self.region.bounds.diagonal();
        let is_slab = |radius: f32| grid.dimensions() == 3 && sides.z < self.policy.slab * radius;
        let is_thin =
            radius.map_or(grid.dimensions() == 3 && sides.z < THIN * sides.xy().min(), is_slab);
        for &core in cores.iter().filter(|_| typical.is_none()) {
            let field = image.load(core).await?;
            for as_slab in [true, false].into_iter().filter(|&as_slab| is_thin || !as_slab) {
                let mut scan = Scan::new(image.backend, &field, as_slab, self.policy).await?;
                let winner = ballot
                    .hold(&mut scan)
                    .await?
                    .filter(|winner| !as_slab || is_slab(winner.peer.radius));
                let Some(winner) = winner else { continue };
                votes.push(Typical::of(winner, grid, window));
                if selects && core == whole {
                    return Ok((
                        votes.pop(),
                        self.likely(&mut scan, core, winner.polarity, &winner.peer).await?,
                    ));
                }
                break;
            }
            if votes.len() == VOTING_TILES {
                break;
            }
        }
        typical = typical.or(votes.into_iter().max_by(|a, b| a.evidence.total_cmp(&b.evidence)));
        let mut ranked = Vec::new();
        for (typical, core) in typical.iter().filter(|_| selects).cycle().zip(cores) {
            let (margin, peer) = (
                grid.spacing().map(|step| (MARGIN * typical.size / 2.0 / step) as usize),
                typical.peer(grid, window),
            );
            let field = image.load(core.grown_within(margin, whole)).await?;
            let mut scan =
                Scan::new(image.backend, &field, is_slab(peer.radius), self.policy).await?;
            ranked.extend(self.likely(&mut scan, core, typical.polarity, &peer).await?);
        }
        Ok((typical, ranked))
    }

    /// The likely ellipsoids around the blobs in a tile's core, each after its gain: how far its log odds exceed the least.
    async fn likely(
        &self,
        scan: &mut Scan<'_, impl Backend>,
        core: Bounds<usize>,
        polarity: Polarity,
        peer: &Peer,
    ) -> Result<Vec<(f32, Ellipsoid)>> {
        let scales = Vec::from_iter(
            scan.scales().filter(|scale| self.policy.suits(scale.radius, peer.radius)),
        );
        scan.sieve(&scales).await?;
        let is_high =
            |&(_, height): &(Ellipsoid, f32)| height > self.policy.lowest_blob * peer.contrast;
        let balls =
            scales.iter().flat_map(|&scale| scan.balls(scale, polarity).take_while(is_high));
        let is_own = |ball: &Ellipsoid| {
            let [x, y, z] = self.region.voxel_of(ball);
            core.contains([x, y, if ball.is_flat() { core.low.z } else { z }].into())
        };
        let mut balls = Vec::from_iter(balls.filter(|(ball, _)| is_own(ball)));
        // Neighbours read the same memory.
        balls.par_sort_by_key(|(ball, _)| {
            (ball.centre / (4.0 * peer.radius)).zyx().map(|at| at as u32).data.0
        });
        let gain = |candidate: &Candidate| {
            // A stain is as dark in every nucleus, where a fluorescent one may be far dimmer than the next.
            let paleness = ((candidate.level - peer.level) / peer.contrast).max(0.0)
                * f32::from(polarity == Polarity::Dark);
            let gain = candidate.odds(Some(peer), &self.policy.plain)
                - self.policy.pale * paleness
                - self.policy.least_odds;
            (gain, candidate.ellipsoid)
        };
        let mut ranked = Vec::new();
        for some in balls.chunks(MOST_BALLS) {
            let (some, heights): (Vec<_>, Vec<_>) = some.iter().copied().unzip();
            let snapped = scan.snap(some, polarity, Reach::Far(Some(peer))).await?;
            let mut own: Vec<_> =
                snapped.par_iter().map(|(_, candidate)| gain(candidate)).collect();
            let doubts = Doubts::new(&heights, &snapped, &own, peer, &self.policy.faint);
            own.iter_mut().zip(&snapped).for_each(|((gain, _), (_, one))| *gain -= doubts.of(one));
            // Two that lie side by side make one blob.
            let Splitting { size, gains: [least, most] } = self.policy.splitting;
            let pairs = own.iter().filter(|(gain, one)| {
                (least..most).contains(gain) && one.radius > size * peer.radius
            });
            let halves = pairs.flat_map(|(_, one)| one.halves()).collect();
            own.par_extend(scan.snap(halves, polarity, Reach::Near).await?.into_par_iter().map(
                |(_, half)| {
                    let (gain, ellipsoid) = gain(&half);
                    (gain - doubts.of(&half), ellipsoid)
                },
            ));
            own.retain(|(gain, one)| *gain > 0.0 && self.region.holds(one));
            let share = |one: &Ellipsoid| {
                (self.policy.large * peer.radius / one.radius).min(1.0).powf(self.policy.shrinking)
            };
            ranked.extend(own.into_iter().map(|(gain, one)| (gain * share(&one), one)));
        }
        Ok(ranked)
    }
}

impl Compact {
    /// Whether objects of a typical radius are sought at a scale with some radius.
    fn suits(&self, scale: f32, typical: f32) -> bool {
        (self.sizes[0]..self.sizes[1]).contains(&(scale / typical))
    }
}

/// A row for each candidate around the highest blobs of each scale, to train on: that scale's radius, the
/// blob's rank there, the ellipsoid's centre, axes, level and contrast, and its features.
#[cfg(feature = "internals")]
pub fn candidates(
    image: &crate::image::Image<'_>,
    polarity: Polarity,
    per_scale: usize,
) -> Result<Vec<Vec<f32>>> {
    let (mut cpu, field) = (
        crate::cpu::Cpu::default(),
        crate::kernel::Field::whole(image, Window::of(image)?, Settings::default().blur),
    );
    let policy = crate::policy::Policy::of(&Settings::default(), image.grid())?;
    pollster::block_on(async {
        cpu.load_field(&field).await?;
        let mut scan = Scan::new(&mut cpu, &field, false, &policy.find.compact).await?;
        let (scales, mut rows) = (Vec::from_iter(scan.scales()), Vec::new());
        scan.sieve(&scales).await?;
        for scale in scales {
            let balls = scan.balls(scale, polarity).take(per_scale).map(|(ball, _)| ball).collect();
            let mut found = scan.snap(balls, polarity, Reach::Far(None)).await?;
            let halves = found
                .iter()
                .take(per_scale / 50)
                .flat_map(|(_, one)| one.ellipsoid.halves())
                .collect();
            // Halves do not vote.
            found.extend(
                scan.snap(halves, polarity, Reach::Near)
                    .await?
                    .into_iter()
                    .map(|(_, one)| (per_scale, one)),
            );
            for (rank, one) in found {
                let (centre, axes) = (one.ellipsoid.centre, one.ellipsoid.axes());
                rows.push(
                    [
                        &[scale.radius, rank as f32],
                        centre.as_slice(),
                        axes.as_slice(),
                        &[one.level, one.contrast],
                        &one.features(),
                    ]
                    .concat(),
                );
            }
        }
        Ok(rows)
    })
}
