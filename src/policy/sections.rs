//! The policy as types. `default.toml` says what each number means.
#![allow(missing_docs)]

use crate::job::{Measure, Objective, Polarity, Shape};
pub use crate::kernel::Level;
use crate::kernel::constants::SNAP_ROUNDS;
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
    FindMethod { Compact, Basins, Cells, Head, Around }
}

sections! {
    Policy {
        name: String; levels: BTreeMap<String, Level>; start: StartPolicy;
        proposal: ProposalPolicy; mesh: MeshPolicy; trust: TrustPolicy;
        status: StatusPolicy; find: FindPolicy; track: TrackPolicy; fourier: FourierPolicy; seconds: Seconds;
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
        of_guess: Option<Vec<Level>>; guess_anchor: f32;
        wall_radius, depth, core_depth, anchor_depth, anchor, anchor_around, contact, mask_volume, redrawn_volume,
        box_extent, box_leeway, part_depths, scattered, last_tolerance, last_finest: f32;
    }
    Polish { level: Level; crisp, most_shift, finest_step, widest_step: f32; }
    Settling { still: Stillness; restless: f32; }
    Stillness { moving, trembling, swept, reached: f32; }

    TrustPolicy { masks, without_edges: bool; correction_reach: f32; following: Vec<String>; clear: ClearEdge; doubt: Doubt; parts: Parts; }
    ClearEdge { support, evenness: f32; }
    Bases { clear, network, alone: f32; }
    Doubt { base: Bases; gain, faintest, roughness, smooth, suspicion, least_dice, resizing, change: f32; }
    Parts { gain, clear, width, neck, faint, plain: f32; }

    StatusPolicy { no_support, least_radius, doubtful: f32; ground: Ground; plausible: Option<Plausible>; noise: Noise; with_map, without_map: Odds; }
    Plausible { filling: [f32; 2]; plumpness, otherwise: f32; most_litres: f64; }
    Ground { exposed, doubtful_volume, volume: f32; }
    Noise { significance, least_significance, most_texture, evenness: f32; }
    Odds { base, sureness, consensus, evenness, support, significance, thinness, bounded: f32; }

    TrackPolicy { searches: bool; nearly_all, reach, pace, unexplained, gap, hiding: f32; paces: [f32; 2]; going: Going; dividing: Dividing; }
    Going { place, size, brightness: Likeness; }
    Dividing { base: f32; place, apart, size, light, sister_size, sister_light: Likeness; }
    Likeness { usual, weight: f32; }

    #[cfg_attr(not(feature = "io"), allow(dead_code, reason = "only a file has colours"))]
    FindPolicy {
        seeks_stain: bool;
        method: FindMethod; polarity: Option<Polarity>; compact: Compact; basins: Flooding; cells: Growing; head: HeadPolicy;
    }
    Compact {
        tile_bits: u32; lift: Lifts; wide, narrow: [f32; SNAP_ROUNDS]; sizes: [f32; 2]; vote: Voting; splitting: Splitting; faint: Faint; plain: Evident;
        largest, least_height, cell, rounding, least_seen, longest, hot_pixel, slab, lowest_blob, pale, spread, hopeless, least_odds, large, shrinking, most_overlap, holds_centre: f32;
    }
    Evident { odds, more, spread, radius: f32; }
    Lifts { bright, dark: f32; }
    Voting { per_contrast, darkest, sure, per_size, per_chance, same_size, alike, least_share: f32; }
    Faint { contrast, alike, rivals, weight: f32; }
    Splitting { size: f32; gains: [f32; 2]; }
    Growing { radius_of_room, blur, near, far, reach, stained, level, noises, gap, change: f32; }
    Flooding {
        pit_loss, quiet, least_averaging, sparse, sharpening, ripple, least_wall, clear_wall,
        least_likeness, much_alike: f32; sizes: [f32; 2]; ground: OpenGround; box_zone: BoxZone; mask_zone: MaskZone;
    }
    OpenGround { level, noises, gap, width, size: f32; }
    BoxZone { sure, reach: f32; }
    MaskZone { blur, sure, reach: f32; }
    HeadPolicy {
        tissue_level, closing, solid, deep, places, outer, dimmest_scalp, roundness, nearness, bare, cut_off, per_radius, margin, large_seed: f32; first_balls: [f32; 3];
    }

    FourierPolicy {
        closed: Shape; measure: Measure; objective: Objective; order: u32; orders: Vec<u32>;
        nearly_as_good, bending, anchor, belief, normalising, spring: f64; threshold: Thresholds;
        descent: Stepping; start: FirstShapes; profiles: Profiling; poses: Posing; guide: Guiding; status: SeriesStatus;
    }
    Thresholds { alone, with_prior: f64; }
    Stepping { has_memory: bool; longest, tolerance, steps: f64; }
    FirstShapes {
        mesh_first: bool; large_mask, limbs: f32; box_share, open_width, tube_anchor: f64;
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
    Guiding { poses: usize; steps: u32; approach: Vec<f64>; stiffness, reach, width, sizes: f64; }
    PoseGrid { step, slack: f64; finalists: usize; }
    SeriesStatus { over_grain, clear, even: f32; }
}
