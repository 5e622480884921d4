//! Starts as people give them: typed, or in the files of other programs.

mod columns;
mod dialects;
mod drawings;
mod manifest;
mod markups;
mod placement;
mod request;
mod shapes;
mod sheet;
mod surfaces;
mod table;

pub use manifest::{Entry, read_manifest};
pub use request::{Mark, StartRequest, Tag};
pub use shapes::{
    NamedShape, read_chosen_examples, read_chosen_shapes, read_shapes, shape_files, shapes_of,
};

use super::{ErrorKind, Space, mesh};
use crate::image::Grid;
use crate::job::Start;
use placement::Placement;

/// The image that starts are placed on.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// The grid that is segmented.
    pub grid: &'a Grid,
    /// The same voxels where 3D Slicer shows them. Its markups and models belong to this grid.
    pub slicer_grid: &'a Grid,
    /// The space of coordinates that name none themselves.
    pub space: Option<Space>,
}

impl<'a> Target<'a> {
    fn placement(&self) -> Result<Placement<'a>, ErrorKind> {
        Placement::new(self.grid, self.space.unwrap_or(Space::Voxel))
    }
}

/// The starts in a table, a mesh, Slicer markups, ImageJ ROIs or GeoJSON, given the file's bytes and its extension.
pub fn parse_starts(
    bytes: &[u8],
    extension: &str,
    target: &Target,
) -> Result<Vec<Start>, ErrorKind> {
    let extension = extension.to_ascii_lowercase();
    match (extension.as_str(), mesh::parser(&extension)) {
        (_, Some(parse)) => surfaces::starts(parse(bytes)?, target),
        ("json", _) if !sheet::decode(bytes).contains(r#""coordinates""#) => {
            markups::parse_json(bytes, target)
        }
        ("json" | "geojson", _) => {
            drawings::starts(mesh::geojson::parse(&sheet::decode(bytes))?, target)
        }
        ("roi" | "zip", _) => drawings::starts(mesh::roi::parse(bytes)?, target),
        ("fcsv", _) => markups::parse_fcsv(bytes, target),
        ("csv" | "tsv" | "txt" | "tab" | "dat" | "", _) => table::parse(bytes, target),
        _ => Err(ErrorKind::unsupported(
            "starts are not read from this kind of file; give a label image, a .csv table, \
             a mesh (.vtp, .vtk, .ply, .stl, .obj), Slicer markups (.mrk.json, .fcsv), \
             ImageJ ROIs (.roi, .zip) or GeoJSON",
        )),
    }
}
