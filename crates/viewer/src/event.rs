//! What a person does.

use crate::View;
use pellicle::job::{Polarity, Preset};
use serde::{Deserialize, Serialize};

/// What a click or a drag in a slice means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    /// A seed in a new object.
    #[default]
    Click,
    /// Two opposite corners of a new object's bounds.
    Box,
    /// The ends of a new object's longest diameter.
    Diameter,
    /// A point that the nearest object must hold.
    Include,
    /// A point that the nearest object must not hold.
    Exclude,
    /// A point in an object that is to go.
    Erase,
    /// Only moves the crosshair.
    Look,
}

/// A button of the pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    /// Uses the tool.
    Primary,
    /// The same with Shift: a seed takes the place of the selected object.
    Shifted,
    /// Pans.
    Middle,
    /// Moves the crosshair.
    Secondary,
}

/// Pixels are logical ones, from the top left of all the views.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The views have so many pixels across and down.
    Resize([f32; 2]),
    /// A button goes down at a pixel.
    Press([f32; 2], Button),
    /// The pointer moves to a pixel.
    Move([f32; 2]),
    /// The button comes up.
    Release,
    /// The wheel turns at a pixel: through the slices where there are any, and otherwise to zoom.
    Wheel([f32; 2], f32),
    /// Zooms by some steps about a pixel.
    Pinch([f32; 2], f32),

    /// Moves the crosshair so many voxels right, down and through the slices, or turns the 3D view.
    Nudge(View, [f32; 3]),
    /// Shows a slice, by its voxel index.
    Slice(View, f32),
    /// Zooms by some steps about the crosshair.
    Zoom(View, f32),
    /// Uses the tool at the crosshair.
    Mark,
    /// Gives up a box or a diameter that has been begun.
    Cancel,
    /// Lets a view fill the window, or go back among the others.
    Enlarge(View),
    /// Shows the whole image again.
    Overview,

    /// Takes a tool.
    Tool(Tool),
    /// Sets the real values that are black and white; `None` suits them to the image.
    Greys(Option<[f32; 2]>),
    /// Selects an object, and moves the crosshair to it.
    Select(u32),
    /// Removes an object, or else the selected one.
    Remove(Option<u32>),
    /// Finds what a preset seeks.
    Find(Option<Preset>, Option<Polarity>),
    /// Switches between meshes and Fourier models.
    SwitchModel,
    /// Takes the last edit back, also while it runs.
    Undo,
    /// Brings back what was undone.
    Redo,
}
