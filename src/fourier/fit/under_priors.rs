//! The schedule of a fit under trained priors.

use super::contest::Contest;
use super::guide::Guide;
use super::options::FitOptions;
use super::scale::Scale;
use super::trial::Trial;
use super::{Schedule, grow_meshes, pose_search};
use crate::fourier::descriptors::equal_area::equal_area;
use crate::fourier::prior::alignment::Template;
use crate::fourier::prior::population::{is_mirrored, template_of};
use crate::fourier::prior::pose_grid::{Placement, Ranges, Reach, around_seed};
use crate::geometry::{Bounds, Ellipsoid};
use crate::job::Settings;
use crate::kernel::Backend;
use crate::start::{Kind, PlacedStart, survey};
use crate::{Result, mesh};
use rayon::prelude::*;
use std::ops::ControlFlow;

impl<'a, B: Backend, W: FnMut(f32) -> ControlFlow<()>> Schedule<'a, '_, '_, B, W> {
    /// An object follows the mesh that it has. Any other is searched for. A solid from a search or a seed then follows a mesh from its box.
    pub(super) async fn under_priors(
        &mut self,
        contests: &mut [Contest<'a>],
        meshes: &[Option<mesh::Fitted>],
        labels: &[u32],
        settings: &Settings,
    ) -> Result<()> {
        let options = self.options;
        let templates =
            Vec::from_iter(options.priors.iter().filter(|_| options.has_guides()).map(template_of));
        let follow = |contests: &mut [Contest<'a>], meshes: &[Option<mesh::Fitted>]| {
            contests.par_iter_mut().zip(meshes).for_each(|(contest, mesh)| {
                if let Some(mesh) = mesh
                    && let Some(posed) = posed_by(mesh, contest, &templates, options)
                {
                    contest.follow(mesh, posed, options);
                }
            });
        };
        follow(contests, meshes);
        for reach in [Reach::Seen, Reach::Anywhere] {
            self.search(contests, reach).await?;
            self.descend(contests, labels).await?;
        }
        if options.has_guides() {
            let (mut boxes, done) = (
                Vec::from_iter(contests.iter().map(|contest| box_of(contest, options))),
                self.done,
            );
            self.look_at(Scale(self.blur)).await?;
            for one in boxes.iter_mut().flatten() {
                survey(self.backend, std::slice::from_mut(one)).await?;
            }
            follow(
                contests,
                &grow_meshes(self.backend, &boxes, labels, settings, |_| (self.watch)(done))
                    .await?,
            );
            self.descend(contests, labels).await?;
        }
        Ok(())
    }

    /// Gives trials to each object that has no good fit yet.
    async fn search(&mut self, contests: &mut [Contest<'a>], reach: Reach) -> Result<()> {
        let open = contests.iter_mut().filter(|contest| contest.is_open());
        let mut open = Vec::from_iter(
            open.map(|contest| (pose_search::scale(contest.target, self.options, reach), contest)),
        );
        open.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        for (scale, contest) in open {
            self.look_at(scale).await?;
            pose_search::search(self.backend, contest, self.options, &self.tables, (reach, scale))
                .await?;
            self.report()?;
        }
        Ok(())
    }
}

/// A mesh as a guide, and each prior in the poses in which its mean is most like that. `None` if a
/// seed's own mesh has no prior's size: it is then a part of the object, or has leaked.
fn posed_by<'a>(
    grown: &mesh::Fitted,
    contest: &Contest<'_>,
    templates: &[Template],
    options: &FitOptions<'a>,
) -> Option<(Guide, Vec<Trial<'a>>)> {
    let (mesh, target) =
        (grown.mesh.clone()?.into_surface(|point| point.cast().into()), contest.target);
    let (policy, to_object, mut trials) =
        (&options.policy.guide, options.to_object(&target.space), Vec::new());
    for (index, (prior, template)) in options.priors.iter().zip(templates).enumerate() {
        let shape = equal_area(&mesh, prior.basis.order)?.transformed(&to_object.inverse());
        let poses = template
            .best(&shape, is_mirrored(prior), policy.poses)
            .into_iter()
            .map(|one| Placement::of(&one.pose, &to_object));
        let (is_from_seed, seen) = (
            target.seed().is_some() && contest.is_empty(),
            Ranges::of(prior, target, &to_object, Reach::Seen),
        );
        let likely = poses.filter(|pose| !is_from_seed || seen.admits(pose.scale(), policy.sizes));
        trials.extend(likely.map(|pose| Trial::posed(options, index, pose, options.polarity)));
    }
    Guide::of(&mesh).filter(|_| !trials.is_empty()).map(|guide| (guide, trials))
}

/// The bounds of what a search or a seed has given, as a start. Where no clear edge bears that out, a seed knows better.
fn box_of(contest: &Contest<'_>, options: &FitOptions) -> Option<PlacedStart> {
    let (leader, target) = (contest.vague_leader()?, contest.target);
    let seeded =
        around_seed(&options.priors[leader.prior?], target, &options.to_object(&target.space));
    let points = seeded
        .filter(|_| contest.is_open())
        .unwrap_or_else(|| leader.series())
        .tessellate([32, 16])
        .surface
        .points;
    let bounds = Bounds::around(points.iter().map(|point| point.coords.cast::<f32>()))
        .intersection(target.space.bounds());
    (bounds.diagonal().min() > 2.0).then(|| PlacedStart {
        ellipsoid: Ellipsoid::inscribed(bounds),
        kind: Kind::Box,
        ..target.clone()
    })
}
