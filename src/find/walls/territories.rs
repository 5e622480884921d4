//! Gives each start the cell that it stands for.
//!
//! A start takes the basin most like it as its home. A flood from the homes, the starts' cores and
//! the basins that nobody wants then places the walls.

use super::basins::Partition;
use super::flood::flood;
use super::membranes::Membranes;
use super::zone::Zone;
use crate::find::raster::CellGrid;
use crate::geometry::{Bounds, Vec3};
use crate::image::Mask;
use crate::policy::Flooding;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The voxels of each zone's cell.
pub fn territories(
    mut membranes: Membranes,
    zones: &[Option<Zone>],
    policy: &Flooding,
) -> Vec<Option<Mask>> {
    let layout = membranes.relief.layout;
    let partition = membranes.basins.partition();
    let extents = extents(&partition, &layout);
    let bid =
        |zone: &Option<Zone>| Some(Bid::new(zone.as_ref()?, &partition, &extents, &layout, policy));
    let bids: Vec<Bid> = zones.par_iter().map(|zone| bid(zone).unwrap_or_default()).collect();
    let (tenants, housed) = settle(&bids, extents.len());

    membranes.basins.join_below(policy.clear_wall);
    let walled = membranes.basins.partition();
    let mut wanted = vec![false; walled.heights.len()];
    for (bid, owner) in bids.iter().zip(1..) {
        let home = bid.homes.iter().find(|&&(_, basin)| tenants[basin as usize] == owner);
        // A start that is much like its home needs no more, though a box holds bits of others.
        let content = home.filter(|&&(likeness, _)| likeness > policy.much_alike);
        for &index in &bid.wants {
            wanted[walled.basins[index] as usize] |=
                content.is_none_or(|&(_, home)| partition.basins[index] == home);
        }
    }
    let is_wanted = |index: usize| wanted[walled.basins[index] as usize];

    let stranger = zones.len() as u32 + 1;
    let allows = |owner: u32, index| match zones.get((owner as usize).wrapping_sub(1)) {
        Some(Some(zone)) => zone.allows(layout.centre(layout.cell(index)), policy),
        _ => true,
    };
    let marker = |(index, basin): (usize, u32)| match tenants[basin as usize] {
        _ if membranes.is_ground[index] || (basin != 0 && !is_wanted(index)) => stranger,
        tenant if allows(tenant, index) => tenant,
        _ => 0,
    };
    let mut owners: Vec<u32> = membranes.floors(&partition).enumerate().map(marker).collect();
    for ((bid, &housed), owner) in bids.iter().zip(&housed).zip(1..) {
        for &index in &bid.core {
            let tenant = tenants[partition.basins[index] as usize];
            let vacant = tenant == 0 && owners[index] == 0 && is_wanted(index);
            if bid.certain || !housed || tenant == owner || vacant {
                owners[index] = owner;
            }
        }
    }
    flood(&membranes.detail, &mut owners, allows);
    membranes.masks(&owners, zones.len())
}

/// How much room a basin takes.
#[derive(Clone, Copy)]
struct Extent {
    cells: usize,
    bounds: Bounds,
}

fn extents(partition: &Partition, layout: &CellGrid) -> Vec<Extent> {
    let empty = Extent { cells: 0, bounds: Bounds::empty() };
    let mut extents = vec![empty; partition.heights.len()];
    for (cell, &basin) in Bounds::sized([0; 3], layout.size).voxels().zip(&partition.basins) {
        let Extent { cells, bounds } = &mut extents[basin as usize];
        *cells += 1;
        *bounds = bounds.union(Bounds::centred(layout.centre(cell), layout.step / 2.0));
    }
    extents
}

/// What one start asks for.
#[derive(Default)]
struct Bid {
    /// The cells at its heart.
    core: Vec<usize>,
    /// Whether the core is known to be inside.
    certain: bool,
    /// The basins that could be its home, each after its likeness.
    homes: Vec<(f32, u32)>,
    /// A cell of each basin that may be part of it.
    wants: Vec<usize>,
}

impl Bid {
    fn new(
        zone: &Zone,
        partition: &Partition,
        extents: &[Extent],
        layout: &CellGrid,
        policy: &Flooding,
    ) -> Self {
        let mut ground: Vec<(usize, f32)> = (layout.cells_in(zone.bounds()))
            .map(|cell| (layout.index(cell), zone.depth(layout.centre(cell))))
            .collect();
        let sure = ground.iter().map(|&(_, depth)| depth).fold(f32::MIN, f32::max);
        let sure = sure.min(zone.sure_depth(policy));
        ground.retain(|&(_, depth)| depth >= sure.min(0.0));
        let core = ground.iter().filter(|&&(_, depth)| depth >= sure).map(|&(index, _)| index);
        let certain = matches!(zone, Zone::Ball { .. });
        let mut bid = Self { core: core.collect(), certain, ..Self::default() };

        let mut shares = BTreeMap::new();
        for &(index, _) in &ground {
            shares.entry(partition.basins[index]).or_insert((0, index)).0 += 1;
        }
        for (basin, (shared, index)) in shares.into_iter().filter(|&(basin, _)| basin != 0) {
            let Extent { cells, bounds } = extents[basin as usize];
            let likeness = match zone {
                // Of several seeds in one basin, the one that holds most of it has it.
                Zone::Ball { .. } if 2 * shared > ground.len() => 1.0 + shared as f32,
                Zone::Ball { .. } => 0.0,
                Zone::Box { .. } => overlap(zone.bounds(), bounds),
                Zone::Mask { .. } => shared as f32 / (ground.len() + cells - shared) as f32,
            };
            if likeness > policy.least_likeness {
                bid.homes.push((likeness, basin));
            }
            if likeness > policy.least_likeness || 2 * shared > cells {
                bid.wants.push(index);
            }
        }
        bid
    }
}

/// The volume that two boxes share, over that of the box around both.
fn overlap(a: Bounds, b: Bounds) -> f32 {
    a.intersection(b).diagonal().sup(&Vec3::zeros()).product() / a.union(b).diagonal().product()
}

/// Pairs bids with basins, the most alike first. Returns each basin's tenant, numbered from 1,
/// and whether each bid has a home.
fn settle(bids: &[Bid], basins: usize) -> (Vec<u32>, Vec<bool>) {
    let mut offers: Vec<_> = (bids.iter().enumerate())
        .flat_map(|(bidder, bid)| bid.homes.iter().map(move |&home| (home, bidder)))
        .collect();
    offers.sort_by(|((a, _), _), ((b, _), _)| b.total_cmp(a));
    let (mut tenants, mut housed) = (vec![0; basins], vec![false; bids.len()]);
    for ((_, basin), bidder) in offers {
        if tenants[basin as usize] == 0 && !housed[bidder] {
            (tenants[basin as usize], housed[bidder]) = (bidder as u32 + 1, true);
        }
    }
    (tenants, housed)
}
