//! Segmenting by hand, as the web page and the desktop viewer both do it.
//!
//! A [`Viewer`] takes [`Event`]s and steps a [`pellicle::Scene`], and a [`Renderer`] draws it. They know no window: a
//! host owns that, and translates its input. Nothing here waits for the GPU, so all of it also runs in a browser.

mod editor;
mod error;
mod event;
mod gesture;
mod gpu;
mod layout;
mod lines;
mod renderer;
mod slice;
mod viewer;

pub use editor::{Edit, Editor};
pub use error::{Error, Result};
pub use event::{Button, Event, Tool};
pub use gpu::{Gpu, Screen};
pub use layout::{Layout, Pane, View};
pub use renderer::Renderer;
pub use viewer::Viewer;
