//! What the page writes around the views.

use crate::files::Opened;
use pellicle::io::Input;
use pellicle::job::Object;
use pellicle::report::colour_of;
use pellicle_viewer::{Pane, Viewer};
use serde_json::{Value, json};

pub fn of_views(viewer: &Viewer) -> Value {
    let Viewer { layout, editor, .. } = viewer;
    let (image, focus) = (&editor.input().image, layout.focus());
    let pane = |pane: &Pane| {
        json!({
            "view": pane.view,
            "corner": pane.corner.as_slice(),
            "size": pane.size.as_slice(),
            "axis": pane.axis,
            "sides": layout.sides(pane),
        })
    };
    json!({
        "panes": Vec::from_iter(layout.panes().iter().map(pane)),
        "focus": focus,
        "value": image.value(focus.map(|at| at as usize)),
        "tool": viewer.tool(),
        "isDrafting": viewer.is_drafting(),
        "greys": viewer.greys(),
        "isBusy": editor.is_busy(),
        "canUndo": editor.can_undo(),
        "canRedo": editor.can_redo(),
        "selected": editor.selected(),
        "revision": editor.revision(),
    })
}

pub fn of_image(opened: &Opened, input: &Input<'_>) -> Value {
    let grid = input.image.grid();
    json!({
        "name": opened.path.file_name().map(|name| name.to_string_lossy()),
        "size": grid.size()[..grid.dimensions()],
        "spacing": grid.spacing()[..grid.dimensions()],
        "unit": grid.unit(),
        "isOriented": grid.is_oriented(),
        "channels": opened.channels,
        "isColour": opened.is_colour,
        "frames": opened.frames,
        "reading": input.reading,
    })
}

pub fn of_objects(objects: &[Object]) -> Value {
    let one = |object: &Object| {
        json!({
            "label": object.label,
            "colour": colour_of(object.label),
            "status": object.status.as_str(),
            "isFitted": object.status.is_fitted(),
            "isDoubtful": object.status.is_doubtful(),
            "content": object.measures.content,
            "confidence": object.confidence,
        })
    };
    objects.iter().map(one).collect()
}
