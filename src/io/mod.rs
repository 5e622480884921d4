//! Reading and writing files.

mod error;
mod image;
mod input;
mod mesh;
mod path;
mod prior;
mod space;
mod starts;

pub use error::{Error, ErrorKind, InFile, Result};
pub use image::{ImageFile, LabelImage, LabelTemplate, Mapping, Selection, is_image, read_image};
pub use input::{Input, Reading};
pub use mesh::{MAX_MESH_POINTS, MeshFormat, write_outline_table};
pub(crate) use path::whole_path;
pub use prior::{read_prior, write_prior};
pub use space::Space;
pub use starts::{
    Entry, Mark, NamedShape, StartRequest, Tag, Target, masks_of, parse_starts, read_examples,
    read_manifest, read_shapes, shape_files, shapes_of,
};
