//! The policy as types. `default.toml` says what each number means.
#![allow(missing_docs)]

use crate::job::{Measure, Objective, Polarity, Shape};
pub use crate::kernel::Level;
use serde::Deserialize;
use std::collections::BTreeMap;

macro_rules! sections {
    ($($(#[$meta:meta])* $name:ident { $($($field:ident),+: $type:ty;)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(pub $field: $type,)+)*
        }
    )*};
}

macro_rules! choices {
    ($($name:ident { $($choice:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum $name { $($choice),* }
    )*};
}

choices! {
    Asking { Always, InDoubt, Never }
    GrowthMethod { Free, Blob, Direct }
    FindMethod { Compact, Cells, Head, Around }
}

sections! {
    Policy {
        name: String; levels: BTreeMap<String, Level>; start: StartPolicy;
        proposal: ProposalPolicy; mesh: MeshPolicy; trust: TrustPolicy;
        status: StatusPolicy; find: FindPolicy; fourier: FourierPolicy; seconds: Seconds;
    }
    Seconds { ball, boxed, mask: f64; }

    StartPolicy {
        coarse_masks: bool; click_radius, certain_share: f32;
        ball: EvenBall; background: Departure;
    }
    EvenBall { noises, most_of_contrast, median_of_contrast, plain_noises, least_view: f32; }
    Departure { noises, least_of_contrast, most_of_contrast: f32; }

    ProposalPolicy {
        asking: Asking; plain: Plainness; clear: Clarity; clouded: Clouding; certain_share, ragged, least_cells, overflow: f32; click: Distances; ball, diameter, section, mask: Vec<f32>;
        mirrors, chains, closer_looks, most_looks: usize; vote: Vote; extent: Extent; mending: Mending;
    }
    Plainness { grains, of_contrast: f32; }
    Clarity { support, evenness, filling, deepest: f32; }
    Clouding { support, evenness, per_noise, plump, gaps, large, same, lost: f32; }
    Distances { nearest, ratio, widest: f32; }
    Vote { sharpness, overflow, speck, crowding, misfit: f32; }
    Extent { reluctance, softness: f32; }
    Mending { cells_per_radius, cells_per_depth, most_cells, insistence, spread, deep, least_change: f32; }

    MeshPolicy {
        edges: Level; contact, box_slack, pin_patience, tolerance_factor: f32;
        growth: Growth; refinement: Refining; polish: Polish; settling: Settling;
    }
    Growth { method: GrowthMethod; levels, unaided, around, proposed: Vec<Level>; box_share: f32; blob: BlobGrowth; onward: Onward; }
    Onward { levels: Vec<Level>; support, separation, evenness: [f32; 2]; map, thin, per_plumpness, core_depth: f32; }
    BlobGrowth { hold, extent_share, ramp_share: f32; }
    Refining {
        of_proposed, of_redrawn, of_mended, of_grown, of_mask, of_wall, of_around: Vec<Level>;
        wall_radius, depth, core_depth, anchor_depth, anchor, anchor_around, contact, mask_volume, redrawn_volume,
        box_extent, box_leeway, part_depths, scattered, last_tolerance, last_finest: f32;
    }
    Polish { level: Level; crisp, most_shift, finest_step, widest_step: f32; }
    Settling { still: Stillness; restless: f32; }
    Stillness { moving, trembling, swept, reached: f32; }

    #[cfg_attr(not(feature = "report"), allow(dead_code, reason = "only a study tracks"))]
    TrustPolicy { masks, without_edges: bool; correction_reach: f32; following: Vec<String>; clear: ClearEdge; doubt: Doubt; parts: Parts; }
    ClearEdge { support, evenness: f32; }
    Bases { clear, network, alone: f32; }
    Doubt { base: Bases; gain, faintest, roughness, smooth, suspicion, least_dice, resizing, change: f32; }
    Parts { gain, clear, width, neck, faint, plain: f32; }

    StatusPolicy { no_support, least_radius, doubtful: f32; ground: Ground; noise: Noise; with_map, without_map: Odds; }
    Ground { exposed, doubtful_volume, volume: f32; }
    Noise { significance, least_significance, most_texture, evenness: f32; }
    Odds { base, sureness, consensus, evenness, support, significance, thinness, bounded: f32; }

    FindPolicy {
        method: FindMethod; polarity: Option<Polarity>; snapping: Snapping; typical: Voting;
        nuclei: Selection; carving: Carving; cells: Flooding; head: HeadPolicy;
    }
    Snapping {
        lift, least_height, step, blur, rounding, rounding_rate, spreading, least_seen, longest: f32;
    }
    Voting {
        white_noise, blurred_noise, lead, faintest, crisp_share, hot_pixel, full_contrast, same_size,
        slab: f32; crisp: CrispEdge; own_level: [f32; 2];
    }
    CrispEdge { radius, alignment: f32; }
    Selection {
        lowest_blob, least_likeness, seen_exponent, most_overlap, holds_centre: f32;
        sizes: [f32; 2]; merit: Exponents; significance: Significance;
    }
    Exponents { smaller, larger, contrast, seen: f32; }
    Significance { share, least, most: f32; }
    Carving { blur, level, outward, inward: f32; sides: [f32; 2]; joining: Joining; }
    Joining { reach, blur, waist, seam, widest: f32; }
    Flooding {
        pit_loss, quiet, least_averaging, sparse, sharpening, ripple, least_wall, clear_wall,
        least_likeness, much_alike: f32; sizes: [f32; 2]; box_zone: BoxZone; mask_zone: MaskZone;
    }
    BoxZone { sure, reach: f32; }
    MaskZone { blur, sure, reach: f32; }
    HeadPolicy {
        tissue_level, texture_blur, unevenness, brightness, mass_blur, peak, inner, gap_level,
        ray_spread, ball: f32; seed_share: f64;
    }

    FourierPolicy {
        closed: Shape; measure: Measure; objective: Objective; order: u32; orders: Vec<u32>;
        nearly_as_good, bending, anchor, belief, normalising, spring: f64; threshold: Thresholds;
        descent: Stepping; start: FirstShapes; profiles: Profiling; poses: Posing; status: SeriesStatus;
    }
    Thresholds { alone, with_prior: f64; }
    Stepping { has_memory: bool; longest, tolerance, steps: f64; }
    FirstShapes {
        mesh_first: bool; large_mask, limbs: f32; box_share, open_width: f64;
        tube_radii: Vec<f64>; of_grown, of_mesh, of_box, of_path, of_line: Trust;
    }
    #[derive(Copy)]
    Trust { width, least_width, anchor, straightening: f64; }
    Profiling { step: ProfileStep; majority, lowered: f32; evenness, gains: [f32; 2]; }
    ProfileStep { widths, radii, least: f64; }
    Posing {
        seen, anywhere: PoseGrid; box_sizes: [f64; 2];
        width, apart, anchor, seed_reach, box_reach, box_misfit, near: f64;
    }
    PoseGrid { step, slack: f64; finalists: usize; }
    SeriesStatus { over_grain, clear, even: f32; }
}
