//! What kernels know about an object as a whole.

use super::constants::{BINS, REGION_SAMPLES};
use super::shared::shared_structs;
use crate::geometry::{Bounds, Ellipsoid, Vec3};

shared_structs! {
    /// The few words per object from which the next round is planned.
    pub struct Report {
        /// The lowest corner of the surface's bounds.
        pub low: Vec3,
        /// The number of vertices.
        pub count: u32,
        /// The highest corner of the bounds.
        pub high: Vec3,
        /// The iterations done so far.
        pub iteration: u32,
        /// The solid's centre of mass.
        pub centroid: Vec3,
        /// The most vertices that remeshing has wanted; the slot is full if it holds fewer.
        pub wanted: u32,
        /// The diagonal of the matrix that gives the squared radius in the solid's moment ellipsoid.
        pub squares: Vec3,
        /// The surface's area; an outline's length.
        pub area: f32,
        /// That matrix's entries xy, yz and zx.
        pub products: Vec3,
        /// The volume; the area inside an outline.
        pub volume: f32,
        /// The radius of a ball of that volume.
        pub radius: f32,
        /// The radius of a ball of that area, less for thin shapes. The mesh's scale follows it.
        pub scale: f32,
        /// The median intensity of the core.
        pub level: f32,
        /// The unit in which intensities are compared with that level.
        pub spread: f32,
        /// The robust deviation of the core's intensities.
        pub noise: f32,
        /// The median intensity inside the surface.
        pub median: f32,
        /// The intensity well outside the surface: the median, or with a polarity the far quartile.
        pub surround: f32,
        /// The mean over the rays of the strongest edge.
        pub typical_edge: f32,
        /// What is added to the evidence all along every ray.
        pub pressure: f32,
        /// The share of vertices that moved in the last iteration, or that still want to.
        pub moving: f32,
        /// Near 1 when the whole boundary lies on an equally strong edge.
        pub evenness: f32,
        /// The share of the boundary next to the image's border or to missing data.
        pub exposed: f32,
        /// The share of the rest that an edge supports.
        pub support: f32,
        /// The mean step in intensity across the boundary.
        pub contrast: f32,
        /// The robust deviation of the intensities inside the surface.
        pub texture: f32,
        /// How unlike the intensities inside and around the surface are, from 0 to 1.
        pub separation: f32,
        /// 1 if a GPU has left some of a kernel undone, so that nothing else here can be trusted.
        pub is_cut_short: u32,
        pub padding: [u32; 3],
    }

    /// An object's intensity model.
    pub struct Regions {
        /// Intensities from the part of the start that is surely inside.
        pub core: [f32; REGION_SAMPLES],
        /// The density of intensities inside.
        pub inside: [f32; BINS],
        /// How much each intensity speaks for being inside, from -1 to 1.
        pub evidence: [f32; BINS],
    }
}

impl Report {
    /// The box around the surface.
    pub fn bounds(&self) -> Bounds {
        Bounds { low: self.low, high: self.high }
    }

    /// The solid's moment ellipsoid.
    pub fn ellipsoid(&self) -> Ellipsoid {
        let ([xx, yy, zz], [xy, yz, zx]) = (self.squares.into(), self.products.into());
        Ellipsoid::of_form(self.centroid, [[xx, xy, zx], [xy, yy, yz], [zx, yz, zz]].into())
    }
}
