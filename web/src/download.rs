//! The results as files.

use crate::Result;
use pellicle::io::{LabelsFormat, MeshFormat};
use pellicle::report::{legend_of, write_table};
use pellicle_viewer::Editor;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    /// With no format, in the image's own.
    Labels(Option<LabelsFormat>),
    Surfaces(MeshFormat),
    Table,
}

/// A file for the browser to save.
#[wasm_bindgen(getter_with_clone)]
pub struct Download {
    /// As in a result folder.
    pub name: String,
    /// What it holds.
    pub bytes: Vec<u8>,
}

pub fn of(editor: &Editor, output: Output) -> Result<Download> {
    if editor.is_busy() {
        return Err(JsError::new("a fit is still running; download when it has ended"));
    }
    let (input, segmentation, mut bytes) =
        (editor.input(), editor.scene().segmentation(), Vec::new());
    let (objects, grid) = (&segmentation.objects, input.image.grid());
    let name = match output {
        Output::Labels(format) => {
            let template = input.template_in(format).with_legend(legend_of(objects));
            bytes = template.to_bytes(&segmentation.labels)?;
            template.file_name(&segmentation.labels).to_owned()
        }
        Output::Surfaces(format) => {
            format.write(objects, grid, &mut bytes)?;
            format!("surfaces.{}", format.extension())
        }
        Output::Table => {
            let mut measured = segmentation.clone();
            input.measure_channels(&mut measured)?;
            write_table(&measured.objects, grid, &mut bytes)?;
            "objects.csv".to_owned()
        }
    };
    Ok(Download { name, bytes })
}
