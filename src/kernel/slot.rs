//! One object of a batch.

use super::constants::{LANES, MAX_DEGREE};
use super::shared::shared_structs;
use super::{Regions, Report};
use crate::geometry::{Bounds, Vec3};

shared_structs! {
    /// A vertex of a mesh or an outline.
    pub struct Vertex {
        /// Where it is, in object space.
        pub position: Vec3,
        /// How far it has moved outward from the anchor surface.
        pub travel: f32,
        /// The outward unit normal.
        pub normal: Vec3,
        /// The wanted length of its edges, in the object's edge lengths.
        pub size: f32,
    }

    /// A vertex's neighbours. Rings are the whole topology: on a mesh they run counter-clockwise,
    /// and each consecutive pair closes a face; on an outline they are the next vertex and the one
    /// before.
    pub struct Ring {
        /// How many neighbours there are.
        pub degree: u32,
        /// Their indices within the slot.
        pub neighbours: [u32; MAX_DEGREE],
    }

    /// What one iteration finds out about a vertex.
    pub struct Ray {
        /// The unit direction of search: the normal, smoothed.
        pub direction: Vec3,
        /// The vertex's share of the surface's area.
        pub area: f32,
        /// The move that the Bayesian step proposes.
        pub displacement: Vec3,
        /// The strongest edge on the ray.
        pub strongest: f32,
        /// The intensity just inside.
        pub inner: f32,
        /// The intensity just outside.
        pub outer: f32,
        /// The measurement: how far along the ray the boundary seems to be.
        pub offset: f32,
        /// The measurement's inverse variance.
        pub weight: f32,
    }

    /// A vertex's column of the trellis.
    pub struct Trellis {
        /// The field along the ray.
        pub samples: [f32; LANES],
        /// The cost of each node.
        pub costs: [f32; LANES],
    }
}

impl Vertex {
    /// A vertex on the anchor surface.
    pub fn at(position: Vec3) -> Self {
        Self { position, size: 1.0, ..Self::ZERO }
    }
}

impl Ring {
    /// A ring of the first [`MAX_DEGREE`] neighbours.
    pub fn new(neighbours: impl IntoIterator<Item = u32>) -> Self {
        let mut ring = Self::ZERO;
        neighbours.into_iter().for_each(|neighbour| ring.push(neighbour));
        ring
    }

    /// Adds a last neighbour, if there is room.
    #[inline(always)]
    pub fn push(&mut self, neighbour: u32) {
        if let Some(place) = self.neighbours.get_mut(self.degree as usize) {
            *place = neighbour;
            self.degree += 1;
        }
    }

    /// The neighbours, in order.
    #[inline(always)]
    pub fn as_slice(&self) -> &[u32] {
        &self.neighbours[..(self.degree as usize).min(MAX_DEGREE)]
    }

    /// The neighbours as array indices.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        self.as_slice().iter().map(|&neighbour| neighbour as usize)
    }

    /// Each neighbour with the one before it: the other two corners of each face, in order.
    #[inline(always)]
    pub fn fan(&self) -> impl Iterator<Item = (usize, usize)> {
        let mut before = self.as_slice().last().map_or(0, |&last| last as usize);
        self.iter().map(move |neighbour| (std::mem::replace(&mut before, neighbour), neighbour))
    }
}

/// One object of a batch, with room to grow.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    /// The most vertices that remeshing may leave.
    pub capacity: u32,
    /// What the host learns after each round.
    pub report: Report,
    /// The object's intensity model.
    pub regions: Regions,
    /// The vertices.
    pub vertices: Vec<Vertex>,
    /// One ring per vertex.
    pub rings: Vec<Ring>,
    /// One ray per vertex within a round; may be empty between rounds.
    pub rays: Vec<Ray>,
    /// One column per vertex within a round; may be empty between rounds.
    pub trellis: Vec<Trellis>,
}

impl Slot {
    /// A mesh or an outline that has not been fitted yet, with no room to spare.
    pub fn new(vertices: Vec<Vertex>, rings: Vec<Ring>) -> Self {
        let count = vertices.len() as u32;
        Self {
            capacity: count,
            report: Report { count, ..Report::ZERO },
            regions: Regions::ZERO,
            vertices,
            rings,
            rays: Vec::new(),
            trellis: Vec::new(),
        }
    }

    /// The box around its vertices.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.vertices.iter().map(|vertex| vertex.position))
    }

    /// Whether this is an outline rather than a mesh.
    #[inline(always)]
    pub fn is_outline(&self) -> bool {
        self.rings.first().is_some_and(|ring| ring.degree == 2)
    }
}
