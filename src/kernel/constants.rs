//! The numbers that both forms of the kernels are built on.
#![allow(missing_docs, reason = "a pair shares one comment")]

super::shared::shared_constants! {
    /// Samples along a ray: one AVX-512 register. Node `i` lies between samples `i` and `i + 1`.
    pub const LANES: usize = 16;
    /// The node at the vertex itself. The nodes run from 0 to twice this.
    pub const CENTRE: usize = 7;
    /// The first sample that is far enough out to stand for the surroundings.
    pub const FIRST_OUTER: usize = 10;
    /// The first of the samples that give the level just inside a vertex.
    pub const FIRST_INNER: usize = 2;
    /// The samples that give the level on either side of a vertex.
    pub const LEVEL_LANES: usize = 4;
    /// How many samples from a ridge its flanks are read.
    pub const RIDGE_FLANK: usize = 3;

    /// An edge is a step away from the inside's intensity.
    pub const MEASURE_STEP: u32 = 0;
    /// An edge is a thin wall.
    pub const MEASURE_RIDGE: u32 = 1;
    /// An edge is the squared gradient magnitude.
    pub const MEASURE_GRADIENT: u32 = 2;

    /// A Fourier model's boundary is a gradient along its normal.
    pub const BOUNDARY_FLUX: u32 = 0;
    /// It is a gradient along or against its normal.
    pub const BOUNDARY_EITHER_WAY: u32 = 1;
    /// It is a gradient in any direction.
    pub const BOUNDARY_MAGNITUDE: u32 = 2;
    /// It is a positive Laplacian.
    pub const BOUNDARY_LINE: u32 = 3;
    /// It is a positive value.
    pub const BOUNDARY_MAP: u32 = 4;
    /// Rounds off the absolute value of a flux at zero.
    pub const SOFTNESS: f32 = 0.1;

    /// The most neighbours of a vertex.
    pub const MAX_DEGREE: usize = 11;
    /// The low bits of a priority in remeshing, which name its vertex and so bound a mesh's size.
    pub const INDEX_BITS: u32 = 21;
    /// No vertex.
    pub const NONE: u32 = u32::MAX;
    /// The most neighbouring objects that one object makes way for.
    pub const MAX_RIVALS: usize = 12;
    /// The most corrections to one object, and its seed.
    pub const MAX_PINS: usize = crate::job::MAX_CORRECTIONS + 1;
    /// The weight of a correction, which is more than the image can say against it.
    pub const PIN_WEIGHT: f32 = 6.0;
    /// How far a surface is pulled past a point inside or outside the object, in voxels.
    pub const PIN_MARGIN: f32 = 1.5;
    /// The same for a local pin, and the more per edge length by which faces sag between vertices.
    pub const LOCAL_MARGIN: f32 = 0.5;
    pub const LOCAL_SAG: f32 = 0.15;
    /// How far a point outside the object keeps the surface away: 1 is half-way to the start.
    pub const PIN_REACH: f32 = 0.6;
    /// How fast a correction reaches that weight, and how many times harder it pulls a vertex.
    pub const PIN_GAIN: f32 = 4.0;
    /// Its evidence holds in a cone that is this many edge lengths wide, and widens by the second.
    pub const PIN_CONE: f32 = 2.0;
    pub const PIN_CONE_SLOPE: f32 = 0.5;
    /// The same for its pull.
    pub const PULL_CONE: f32 = 1.5;
    pub const PULL_CONE_SLOPE: f32 = 0.3;
    /// The most evidence against a place outside the anchor, beside 1 for a place deep inside it.
    pub const ANCHOR_FLOOR: f32 = -3.0;
    /// The pressure towards a size, per share by which it is off.
    pub const SHORTFALL_GAIN: f32 = 5.0;

    /// The fewest edge lengths in an object's scale.
    pub const FEWEST_EDGES: f32 = 4.0;
    /// Nodes lie at least this far apart, in voxels, unless the scale would hold fewer steps than the second.
    pub const LEAST_STEP: f32 = 0.5;
    pub const FEWEST_STEPS: f32 = 8.0;
    /// The area around a vertex of a regular mesh, in squared edge lengths: √3 / 2.
    pub const VERTEX_AREA: f32 = 0.866;
    /// An object's scale shrinks with the root of its volume per area, down to this share of a ball's.
    pub const LEAST_PLUMPNESS: f32 = 0.25;
    /// Is added to the variances of a moment ellipsoid, so that a flat one has an inverse.
    pub const LEAST_VARIANCE: f32 = 0.01;

    /// What a field holds where the image has no data. Any blend with it stays below `PRESENT`.
    pub const MISSING: f32 = -1e30;
    /// Real values are clamped to this magnitude.
    pub const LARGEST_VALUE: f32 = 1e6;
    /// Values above this are data.
    pub const PRESENT: f32 = -2e6;
    /// The share of a Gaussian's weight that must fall on data for it to fill a gap.
    pub const LEAST_COVER: f32 = 0.05;
    /// Keeps quotients of normalised intensities finite.
    pub const EPSILON: f32 = 1e-6;
    /// Smaller differences of them are rounding.
    pub const FAINTEST: f32 = 10.0 * EPSILON;
    /// Keeps quotients of lengths, areas and volumes finite.
    pub const TINY: f32 = 1e-12;
    /// The standard deviation of normal noise, per median distance from its median.
    pub const SIGMA_PER_MAD: f32 = 1.4826;

    /// Bins of an intensity histogram.
    pub const BINS: usize = 64;
    /// The middle half of them span this many [spreads](super::Report::spread) either way.
    pub const BIN_SPREADS: f32 = 4.0;
    /// Samples that stand for a region.
    pub const REGION_SAMPLES: usize = 512;
    /// The most lattice points along a side of a solid when its inside is sampled.
    pub const INTERIOR_SIDE_3D: u32 = 16;
    /// The same for an outline.
    pub const INTERIOR_SIDE_2D: u32 = 32;

    /// Edges longer than this many wanted sizes are split.
    pub const SPLIT_ABOVE: f32 = 1.4;
    /// A collapse or a flip may leave edges of this many wanted sizes.
    pub const LONGEST_NEW_EDGE: f32 = 1.6;
    /// An edge below this many wanted sizes is collapsed whatever shapes that leaves.
    pub const TINY_EDGE: f32 = 0.3;
    /// Passes of collapses in one iteration, so that a shrinking mesh sheds vertices fast enough.
    pub const COLLAPSE_PASSES: u32 = 3;
    /// A mesh keeps at least this many vertices.
    pub const FEWEST_VERTICES_3D: u32 = 42;
    /// An outline keeps at least this many.
    pub const FEWEST_VERTICES_2D: u32 = 12;
    /// A face is folded when its normal's cosine with the one it should have is below this.
    pub const FOLD_COSINE: f32 = 0.2;
    /// A flip may always leave its faces with this cosine between them.
    pub const FLIP_COSINE: f32 = 0.7;

    /// Sweeps of the quasi-random search.
    pub const SWEEPS: u32 = 4;
    /// The cost of a squared step, which keeps a vertex in place where the image is silent.
    pub const INERTIA: f32 = 1e-4;
    /// The farthest inward that a measurement may lie, in edge lengths. It is less than a vertex
    /// may move, so that the prior can still round off the creases of a shrinking surface.
    pub const FARTHEST_INWARD: f32 = 0.4;
    /// Conjugate gradients end when the energy of the residual has fallen to this share.
    pub const SOLVED: f32 = 1e-4;
    /// Scales the graph Laplacian to match the five-point one on a regular mesh.
    pub const LAPLACIAN_SCALE: f32 = 2.0 / 3.0;

    /// The longest outward move of one iteration, in local edge lengths.
    pub const LONGEST_ADVANCE: f32 = 0.5;
    /// The longest inward move.
    pub const LONGEST_RETREAT: f32 = 0.7;
    /// The gap that facing parts of a surface keep, in local edge lengths.
    pub const CLEARANCE: f32 = 0.3;
    /// The thickness below which a part of the solid is not squeezed.
    pub const THINNEST: f32 = 0.5;
    /// A vertex within this distance of an open border is where the image cuts its object.
    pub const CUT_WITHIN: f32 = 0.6;
    /// From this cosine on, a ray faces a border, and ends there even if that is open. Reading on
    /// would count the object's own voxels among its surroundings.
    pub const HEAD_ON: f32 = 0.98;
    /// How far ahead and behind a vertex looks for facing parts, in edge lengths.
    pub const LOOK_ALONG: f32 = 1.4;
    /// How far it looks sideways.
    pub const LOOK_ACROSS: f32 = 0.8;
    /// Two vertices face each other when their normals' cosine is below this.
    pub const FACING_COSINE: f32 = -0.2;
    /// The most vertices that one iteration checks for having passed through the surface.
    pub const MOST_SUSPECTS: usize = 256;
    /// A vertex has passed through when less than this share of its surroundings is solid.
    pub const HOLLOW_BELOW: f32 = 0.1;
    /// Smoothing passes over a fold.
    pub const UNFOLD_PASSES: u32 = 4;
    /// A vertex counts as moving above this many edge lengths an iteration.
    pub const MOVING_ABOVE: f32 = 0.1;
    /// A vertex of a thin sheet that wants to retreat counts as this many moving ones.
    pub const PINCHED_WEIGHT: u32 = 8;

    /// Iterations between two looks at how each track stands.
    pub const ROUND_LENGTH: u32 = 4;
    /// The most vertices in one object's mesh.
    pub const MAX_VERTICES: u32 = 500_000;
    /// The vertices that a mesh may come to, per squared edge length of its area.
    pub const EXPECTED_VERTICES: f32 = 1.3;
    /// How far beyond its bounds a surface looks for rivals, as a share of its scale.
    pub const RIVAL_REACH: f32 = 0.5;
    /// Those of the rule for nesting.
    pub const CONCENTRIC: f32 = crate::geometry::CONCENTRIC;
    pub const NESTING_SLACK: f32 = crate::geometry::NESTING_SLACK;

    /// The points along a side of a view of a start's surroundings; in a picture, up to the second.
    pub const VIEW_SIDE: u32 = 9;
    pub const WIDEST_VIEW_2D: u32 = 19;
    /// The most shells, which reach a million voxels.
    pub const MAX_SHELLS: usize = 40;
    /// A shell's inner radius over its outer one.
    pub const SHELL: f32 = 0.707;
    /// The quantile that stands for a shell's large departures.
    pub const HIGH_DEPARTURE: f32 = 0.85;
    /// The view that shows the grain has its points three voxels apart.
    pub const GRAIN_RADIUS_3D: f32 = 13.5;
    pub const GRAIN_RADIUS_2D: f32 = 30.0;
    pub const GRAIN_SIDE_2D: u32 = 20;

    /// The cells along a side of the network's crop, and the channels that it is given.
    pub const SIDE_2D: u32 = 64;
    pub const SIDE_3D: u32 = 32;
    pub const LOOK_CHANNELS: u32 = 8;
    /// The most other starts that a look marks as outside, and the most marks with its own.
    pub const MAX_OTHERS: usize = 7;
    pub const MAX_MARKS: usize = MAX_PINS + MAX_OTHERS;
    /// A mark is exp(-d²) at d times so many cells from it, and ends where d² is the second.
    pub const MARK_WIDTH: f32 = 1.5;
    pub const FARTHEST_MARK: f32 = 16.0;
    /// A box on one slice fades out this many cells from it.
    pub const SLICE_REACH: f32 = 1.25;
    /// The core fades out over this share of its radius, so that a small shift of it changes little.
    pub const CORE_RIM: f32 = 0.4;
    /// The close view's scale has this share of the wide one's added, and the second multiplies it.
    pub const CLOSE_FLOOR: f32 = 0.05;
    pub const CLOSE_GAIN: f32 = 0.6;
    /// A layer's result replaces its target, does so with its source added, or is added to a target
    /// of twice its side.
    pub const REPLACES: u32 = 0;
    pub const ADDS_SOURCE: u32 = 1;
    pub const ADDS_REPEATED: u32 = 2;

    /// The rays of an ellipsoid that is snapped to an edge, and the rounds of one pass. An ellipse has half the rays.
    pub const SNAP_RAYS: usize = 64;
    pub const SNAP_ROUNDS: usize = 4;
    /// Their samples lie this share of the way to the boundary apart, and at least this share of a cell.
    pub const SNAP_STEP: f32 = 0.09;
    pub const LEAST_SNAP_CELLS: f32 = 0.3;
    /// Those that measure its rim reach from the middle to twice the boundary.
    pub const RIM_STEP: f32 = 0.125;
    /// The fall at its boundary is taken over this share of its radius to either side.
    pub const RIM_SPAN: f32 = 0.1;
    /// No round strains it more, and with a smaller determinant it has collapsed.
    pub const MOST_STRAIN: f32 = 0.45;
    pub const LEAST_OVAL: f32 = 0.01;
    /// Keeps a division by a power of a fall finite.
    pub const FAINTEST_POWER: f32 = 1e-30;

    /// A direction in which no symmetric mesh has a vertex.
    pub const STAR_RAY_X: f32 = 0.53;
    pub const STAR_RAY_Y: f32 = 0.31;
    pub const STAR_RAY_Z: f32 = 0.79;
    /// A determinant of unit vectors that is beyond this has its sign in spite of rounding.
    pub const STAR_MARGIN: f32 = 1e-5;

    /// A boundary is read this many voxel widths to either side, or the volume per area over the second.
    pub const ACROSS_WIDTHS: f32 = 0.75;
    pub const ACROSS_PARTS: f32 = 4.0;
    /// A neighbourhood lies on an edge when its mean step is this many times the noise.
    pub const SUPPORT_OVER_NOISE: f32 = 2.0;
    /// A vertex there is fully supported by this share of the whole boundary's mean step.
    pub const FULL_SUPPORT: f32 = 0.25;
}
