//! Meshes and outlines in files.
//!
//! Every format carries each object's label. Where the image has an orientation, points are in RAS
//! and the file holds the `SPACE=RAS` tag where 3D Slicer looks for it; without the tag Slicer
//! would take them for LPS.

pub(crate) mod drawing;
pub(crate) mod geojson;
mod obj;
mod outline_table;
mod ply;
pub(crate) mod roi;
mod soup;
mod stl;
mod vtk;

pub use outline_table::write_outline_table;
pub use soup::MAX_MESH_POINTS;
pub(crate) use soup::{CellKind, Group, Soup};

use super::{ErrorKind, NamedShape, Space};
use crate::geometry::series::Curvature;
use crate::geometry::{Cells, Surface};
use crate::image::Grid;
use crate::job::Object;
use nalgebra::{Affine3, Point3};
use serde::{Deserialize, Serialize};
use std::io::{self, Write};

/// A format that surfaces are written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum MeshFormat {
    /// VTK's XML polydata, for Slicer, ITK-SNAP and ParaView
    #[default]
    Vtp,
    /// Binary PLY, for MeshLab, Blender and trimesh
    Ply,
    /// Binary STL, for printing and CAD
    Stl,
    /// Wavefront OBJ, with one named object per label
    Obj,
    /// Outlines as GeoJSON, for QuPath
    Geojson,
    /// Outlines as a zip of ImageJ's ROIs
    Roi,
}

impl MeshFormat {
    /// The end of a file's name, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Vtp => "vtp",
            Self::Ply => "ply",
            Self::Stl => "stl",
            Self::Obj => "obj",
            Self::Geojson => "geojson",
            Self::Roi => "zip",
        }
    }

    /// Whether it holds the outlines of a picture, or else the surfaces of a volume. VTP holds both.
    pub fn suits(self, is_flat: bool) -> bool {
        self == Self::Vtp || is_flat == matches!(self, Self::Geojson | Self::Roi)
    }

    /// Writes the surfaces that were fitted to an image on `grid`. The format must [suit](Self::suits) them.
    pub fn write(self, objects: &[Object], grid: &Grid, out: &mut impl Write) -> io::Result<()> {
        self.write_all(&Meshes::new(objects, grid)?, out)
    }

    /// Writes one finished shape.
    pub fn write_shape(self, shape: &NamedShape, out: &mut impl Write) -> io::Result<()> {
        let NamedShape { label, name, surface, is_in_patient_space } = shape;
        let part =
            Part { label: *label, name, colour: None, curvatures: None, surface, first_point: 0 };
        let is_flat = matches!(surface.cells, Cells::Segments(_));
        let (point_count, is_oriented) = (surface.points.len(), *is_in_patient_space && !is_flat);
        let to_voxel = Affine3::identity();
        self.write_all(
            &Meshes { parts: vec![part], point_count, is_oriented, is_flat, to_voxel },
            out,
        )
    }

    fn write_all(self, meshes: &Meshes, out: &mut impl Write) -> io::Result<()> {
        if !self.suits(meshes.is_flat) {
            let held = if meshes.is_flat { "outlines" } else { "surfaces" };
            return Err(io::Error::other(format!(
                "{held} cannot be written in this format; use VTP"
            )));
        }
        match self {
            Self::Vtp => vtk::write(meshes, out),
            Self::Ply => ply::write(meshes, out),
            Self::Stl => stl::write(meshes, out),
            Self::Obj => obj::write(meshes, out),
            Self::Geojson => geojson::write(meshes, out),
            Self::Roi => roi::write(meshes, out),
        }
    }
}

/// Turns a whole file into cells.
pub(crate) type Parser = fn(&[u8]) -> Result<Soup, ErrorKind>;

/// The parser for a lower-case file extension.
pub(crate) fn parser(extension: &str) -> Option<Parser> {
    Some(match extension {
        "vtp" => vtk::parse_xml,
        "vtk" => vtk::parse_legacy,
        "ply" => ply::parse,
        "stl" => stl::parse,
        "obj" => obj::parse,
        _ => return None,
    })
}

/// The fitted objects, with their points numbered through.
struct Meshes<'a> {
    parts: Vec<Part<'a>>,
    point_count: usize,
    is_oriented: bool,
    is_flat: bool,
    to_voxel: Affine3<f64>,
}

struct Part<'a> {
    label: u32,
    name: &'a str,
    colour: Option<[u8; 3]>,
    curvatures: Option<&'a [Curvature]>,
    surface: &'a Surface,
    first_point: u32,
}

impl<'a> Meshes<'a> {
    fn new(objects: &'a [Object], grid: &Grid) -> io::Result<Self> {
        let (mut parts, mut point_count) = (Vec::new(), 0);
        for &Object { label, ref name, colour, ref fourier, ref surface, .. } in objects {
            let Some(surface) = surface else { continue };
            let curvatures = fourier.as_ref().map(|fit| &fit.curvatures[..]);
            parts.push(Part {
                label,
                name,
                colour,
                curvatures,
                surface,
                first_point: point_count as u32,
            });
            point_count += surface.points.len();
        }
        if i32::try_from(point_count).is_err() {
            return Err(io::Error::other("the surfaces have too many points; lower the detail"));
        }
        let (is_oriented, is_flat) = (grid.is_oriented(), grid.dimensions() == 2);
        Ok(Self { parts, point_count, is_oriented, is_flat, to_voxel: *grid.world_to_voxel() })
    }

    /// The text for a format's comment or header.
    fn banner(&self) -> &'static str {
        if self.is_oriented { "Pellicle output. SPACE=RAS" } else { "Pellicle output." }
    }

    fn points(&self) -> impl Iterator<Item = &Point3<f64>> {
        self.parts.iter().flat_map(|part| &part.surface.points)
    }

    /// The curvatures at each point, if every part is a Fourier model.
    fn curvatures(&self) -> Option<Vec<&Curvature>> {
        let each = self.parts.iter().map(|part| part.curvatures);
        let all: Vec<_> = each.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
        (!all.is_empty() && all.len() == self.point_count).then_some(all)
    }

    fn has_colours(&self) -> bool {
        self.parts.iter().any(|part| part.colour.is_some())
    }

    fn triangle_count(&self) -> usize {
        self.parts.iter().map(|part| part.triangles().len()).sum()
    }
}

impl Part<'_> {
    /// One without a colour is grey beside those that have one.
    fn colour(&self) -> [u8; 3] {
        self.colour.unwrap_or([200; 3])
    }

    /// Its name as one word of a text header; empty if it has none.
    fn word(&self) -> String {
        self.name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_")
    }

    fn triangles(&self) -> &[[u32; 3]] {
        match &self.surface.cells {
            Cells::Triangles(triangles) => triangles,
            Cells::Segments(_) => &[],
        }
    }
}

/// The space that a comment or header names, by Slicer's rule.
fn tagged_space(text: &[u8]) -> Option<Space> {
    let tags = [("SPACE=RAS", Space::Ras), ("SPACE=LPS", Space::Lps)];
    tags.into_iter().find_map(|(tag, space)| find(text, tag).map(|_| space))
}

fn find(bytes: &[u8], word: &str) -> Option<usize> {
    bytes.windows(word.len()).position(|window| window == word.as_bytes())
}

fn single_precision(point: &Point3<f64>) -> [f32; 3] {
    point.coords.cast().into()
}
