//! Reading and writing files.

mod channels;
mod input;
mod mesh;
mod parts;
mod path;
mod prior;
mod space;
mod starts;

pub(crate) use input::Unread;
pub use input::{Input, Reading};
pub use mesh::{MAX_MESH_POINTS, MeshFormat, write_outline_table};
pub(crate) use path::whole_path;
pub use pellicle_image::io::{
    Axis, Error, ErrorKind, ImageFile, ImageHeader, InFile, LabelImage, LabelTemplate,
    LabelsFormat, Legend, Mapping, OmeLevel, Result, Selection, is_image, is_zarr, masks_of,
    read_image, write_label_frames,
};
#[cfg(target_arch = "wasm32")]
pub use pellicle_image::io::{Files, provide};
pub use prior::{read_prior, write_prior};
pub use space::Space;
pub use starts::{
    Entry, Mark, NamedShape, StartRequest, Tag, Target, parse_starts, read_chosen_examples,
    read_chosen_shapes, read_manifest, read_shapes, shape_files, shapes_of,
};

impl From<crate::Error> for ErrorKind {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::HostMemory(lack) => lack.into(),
            error => Self::Invalid(error.into()),
        }
    }
}
