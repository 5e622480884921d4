//! What is asked of one track in one round.

use super::constants::{CENTRE, FEWEST_EDGES, FEWEST_STEPS, LEAST_STEP, MAX_PINS, MAX_RIVALS};
use super::shared::shared_structs;
use super::{MapPlace, ObjectSpace, Report};
use crate::geometry::Vec3;
use serde::Deserialize;

shared_structs! {
    /// How fine the mesh and the search are.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Meshing {
        /// Edge lengths per [`Report::scale`].
        pub resolution: f32,
        /// The edge length below which only small objects go.
        pub shortest_edge: f32,
        /// Multiplies the step between nodes.
        pub reach: f32,
        /// Edges shorter than this many wanted sizes are collapsed.
        pub collapse_below: f32,
        /// The wanted distance of a vertex from its neighbours' plane, in edge lengths.
        pub tolerance: f32,
        /// The smallest wanted size.
        pub finest: f32,
        /// The largest wanted size.
        pub coarsest: f32,
        /// How far a vertex slides towards the middle of its neighbours.
        pub relaxation: f32,
    }

    /// The weights of what the image says.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Evidence {
        /// What counts as an edge: one of the `MEASURE` [constants](super::constants).
        pub measure: u32,
        /// 1 for bright objects, -1 for dark ones, 0 to decide at each vertex.
        pub polarity: f32,
        /// The weight of the object's map, whose evidence is twice its probability less one.
        pub map: f32,
        /// The weight of edges.
        pub edge: f32,
        /// Edges are weighed against at least this strength.
        pub edge_floor: f32,
        /// The weight of the histograms inside and around the surface.
        pub region: f32,
        /// Multiplies the density inside.
        pub inside_bias: f32,
        /// The share of the present inside, beside the core, in that density.
        pub adaptation: f32,
        /// `u` in `around = (1 - u) · histogram + u / BINS`, so that an intensity seen on neither side is outside.
        pub uniform_share: f32,
        /// The outward pressure while the two densities look alike.
        pub balloon: f32,
        /// The least [`Report::spread`], as a share of the contrast.
        pub tolerance: f32,
        /// The weight of the level between the intensities on both sides of a vertex.
        pub halfway: f32,
        /// Where that level lies, from outside (0) to inside (1).
        pub level: f32,
        /// How fast that evidence rises from the level, per contrast.
        pub steepness: f32,
        /// It is halved where the contrast is this share of [`Report::spread`].
        pub least_contrast: f32,
        /// The weight of a given band of intensities.
        pub band: f32,
        /// The band's lower end.
        pub band_low: f32,
        /// The band's upper end.
        pub band_high: f32,
        /// The distance from either end over which the evidence saturates.
        pub band_width: f32,
        /// From this sample on, evidence beyond a first contrary sample is capped at zero.
        pub barrier_from: u32,
        /// 1 if the barrier is met going inward; samples then count from the outer end.
        pub barrier_inward: u32,
        /// The share of the whole inside's median in the intensity just inside a vertex.
        pub global_inner: f32,
        /// The share of [`Report::surround`] in the intensity just outside a vertex.
        pub global_outer: f32,
        /// Evidence that holds everywhere.
        pub pressure: f32,
        /// What all evidence but that of edges counts for at one sample.
        pub per_sample: f32,
    }

    /// The weights of what the start says. `q` is the radius in the start's ellipsoid.
    pub struct Position {
        /// The ellipsoid's centre.
        pub centre: Vec3,
        /// The evidence inside it.
        pub inside: f32,
        /// Its inverse semi-axes.
        pub inverse_radii: Vec3,
        /// The weight of a ramp that falls with `q`.
        pub radial: f32,
        /// The lowest corner that the surface may reach.
        pub low: Vec3,
        /// The `q` at which the ramp is zero.
        pub radial_zero: f32,
        /// The highest such corner.
        pub high: Vec3,
        /// How fast the ramp falls, down to -1.
        pub radial_slope: f32,
        /// The ramp's highest value.
        pub radial_top: f32,
        /// The weight of depth below the anchor surface.
        pub anchor: f32,
        /// The depth at which that evidence saturates.
        pub anchor_depth: f32,
        /// The weight of pressure towards the ellipsoid's extent.
        pub extent: f32,
        /// The weight of pressure towards `radius`.
        pub volume: f32,
        /// The radius of a ball of the expected volume.
        pub radius: f32,
        /// The evidence against a place that lies deeper in a rival.
        pub contact: f32,
        /// The evidence against a place that is nearer to a rival's start.
        pub territory: f32,
        /// The share by which the extent or the radius may be off before there is any pressure.
        pub leeway: f32,
        /// 1 if the object may go on beyond the image: slanting rays read the nearest voxel there,
        /// and the crease where the border cuts the surface costs nothing.
        pub open_border: u32,
        pub padding: [u32; 2],
    }

    /// The room that an object takes, as an ellipsoid, and where it began.
    pub struct Occupant {
        /// The ellipsoid's centre.
        pub centre: Vec3,
        /// The radius of the start.
        pub start_radius: f32,
        /// The diagonal of the matrix that gives the squared radius in the ellipsoid.
        pub squares: Vec3,
        pub padding: u32,
        /// That matrix's entries xy, yz and zx.
        pub products: Vec3,
        pub more_padding: u32,
        /// The centre of the start.
        pub start: Vec3,
        pub last_padding: u32,
    }

    /// A point with which the user corrects a result.
    pub struct Pin {
        /// Where it is.
        pub point: Vec3,
        /// 1 inside the object, -1 outside it, and 0 on its boundary.
        pub side: f32,
    }

    /// How nodes are chosen.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Search {
        /// The weight of each neighbour's costs beside a vertex's own.
        pub pooling: f32,
        /// The cost of a squared edge length of disagreement with the neighbours.
        pub transition: f32,
        /// 1 to compare the neighbours' positions, 0 to compare their offsets.
        pub euclidean: u32,
        /// 1 for sweeps that read only the sweep before, 0 for sweeps in two halves.
        pub simultaneous: u32,
    }

    /// The prior of the Bayesian step.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Stiffness {
        /// The weight of stretching.
        pub membrane: f32,
        /// The weight of bending.
        pub plate: f32,
        /// 1 for a zero-mean prior on each coordinate, 0 for one on the move along the normal.
        pub per_axis: u32,
        /// The weight of a measurement on no edge.
        pub weight_floor: f32,
        /// What the strongest edge adds to it.
        pub edge_weight: f32,
        /// The weight of a pull towards the solid's moment ellipsoid.
        pub roundness: f32,
        /// The most iterations of conjugate gradients.
        pub iterations: u32,
    }

    /// Everything that kernels need to know about one object in one round.
    pub struct Plan {
        /// Where object space lies.
        pub space: ObjectSpace,
        /// Where its map lies.
        pub map: MapPlace,
        /// What the start says.
        pub position: Position,
        /// The room that the object takes.
        pub occupant: Occupant,
        /// That of its neighbours, in its space.
        pub rivals: [Occupant; MAX_RIVALS],
        /// The user's corrections.
        pub pins: [Pin; MAX_PINS],
        /// How fine the mesh is.
        pub meshing: Meshing,
        /// What the image says.
        pub evidence: Evidence,
        /// How nodes are chosen.
        pub search: Search,
        /// The prior.
        pub stiffness: Stiffness,
        /// The object's slot in the batch.
        pub slot: u32,
        /// How many of `rivals` count.
        pub rival_count: u32,
        /// How many of `pins` count.
        pub pin_count: u32,
        /// 1 to make the present surface the anchor, and to take the core from inside it.
        pub restart: u32,
        /// How far below the surface the core then begins.
        pub core_depth: f32,
        pub padding: [u32; 3],
    }
}

impl Plan {
    /// A map already obeys the pins inside and outside its object, so they need only hold their own place.
    #[inline(always)]
    pub fn is_local(&self, pin: &Pin) -> bool {
        pin.side != 0.0 && self.map.exists()
    }
}

impl Meshing {
    /// The length that edges aim for.
    #[inline(always)]
    pub fn edge_length(&self, report: &Report) -> f32 {
        (report.scale / self.resolution).max(self.shortest_edge.min(report.scale / FEWEST_EDGES))
    }

    /// The distance between the nodes of a ray.
    #[inline(always)]
    pub fn step(&self, report: &Report) -> f32 {
        self.reach
            * (self.edge_length(report) / CENTRE as f32)
                .max((report.scale / FEWEST_STEPS).min(LEAST_STEP))
    }
}

impl Occupant {
    /// The moment ellipsoid of a solid.
    #[inline(always)]
    pub fn of(report: &Report) -> Self {
        Self {
            centre: report.centroid,
            squares: report.squares,
            products: report.products,
            ..Self::ZERO
        }
    }
    /// The squared radius of a point in the ellipsoid: 1 on its surface.
    #[inline(always)]
    pub fn depth(&self, point: Vec3) -> f32 {
        let d = point - self.centre;
        self.squares.dot(&d.component_mul(&d)) + 2.0 * self.products.dot(&d.component_mul(&d.yzx()))
    }
}
