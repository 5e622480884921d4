//! From presses and drags to edits.

use crate::{Button, Edit, Layout, Tool, View};
use nalgebra::Vector2;
use pellicle::Grid;
use pellicle::io::Mark;

/// A press that moves fewer pixels is a click.
const CLICK_SLACK: f32 = 4.0;

struct Drag {
    view: View,
    button: Button,
    pixel: Vector2<f32>,
    has_moved: bool,
    /// Whether this press began the draft. If it is only a click, the next one ends that.
    began_draft: bool,
}

/// The tool, and what has been begun with it.
#[derive(Default)]
pub struct Gesture {
    pub tool: Tool,
    /// The ends of a box or a diameter that is being drawn.
    pub draft: Option<[[f64; 3]; 2]>,
    drag: Option<Drag>,
}

impl Gesture {
    pub fn with(tool: Tool) -> Self {
        Self { tool, ..Self::default() }
    }

    fn has_two_ends(&self) -> bool {
        matches!(self.tool, Tool::Box | Tool::Diameter)
    }

    pub fn press(&mut self, layout: &mut Layout, pixel: Vector2<f32>, button: Button) {
        let Some(pane) = layout.pane_at(pixel) else { return };
        let uses_tool = pane.axis.is_some() && matches!(button, Button::Primary | Button::Shifted);
        let began_draft = uses_tool && self.has_two_ends() && self.draft.is_none();
        if began_draft {
            self.draft = Some([layout.clamped(pane.voxel_at(pixel)); 2]);
        }
        if pane.axis.is_some() && button == Button::Secondary {
            layout.look_at(pane.voxel_at(pixel));
        }
        self.drag = Some(Drag { view: pane.view, button, pixel, has_moved: false, began_draft });
    }

    pub fn drag_to(&mut self, layout: &mut Layout, pixel: Vector2<f32>) {
        let pane =
            self.drag.as_ref().map_or_else(|| layout.pane_at(pixel), |drag| layout.pane(drag.view));
        let Some(pane) = pane else { return };
        if pane.axis.is_some() {
            self.stretch(layout.clamped(pane.voxel_at(pixel)));
        }
        let Some(drag) = &mut self.drag else { return };
        drag.has_moved |= (pixel - drag.pixel).norm() >= CLICK_SLACK;
        if !drag.has_moved {
            return;
        }
        let shift = pixel - std::mem::replace(&mut drag.pixel, pixel);
        match (drag.button, pane.axis) {
            (Button::Middle, _) | (Button::Secondary, None) => layout.pan(pane.view, shift),
            (_, None) => layout.orbit(shift),
            (Button::Secondary, _) => layout.look_at(pane.voxel_at(pixel)),
            _ if self.has_two_ends() => {}
            _ => layout.pan(pane.view, shift),
        }
    }

    /// Moves the loose end of the draft.
    pub fn stretch(&mut self, voxel: [f64; 3]) {
        self.draft.iter_mut().for_each(|ends| ends[1] = voxel);
    }

    pub fn release(&mut self, layout: &mut Layout, grid: &Grid) -> Option<Edit> {
        let Drag { view, button, pixel, has_moved, began_draft } = self.drag.take()?;
        let voxel = layout.pane(view).filter(|pane| pane.axis.is_some())?.voxel_at(pixel);
        let is_mark = match button {
            Button::Middle | Button::Secondary => false,
            _ if self.has_two_ends() => has_moved || !began_draft,
            _ => !has_moved && grid.contains(voxel.into()),
        };
        if !is_mark {
            return None;
        }
        layout.look_at(voxel);
        match self.mark(layout, grid)? {
            Edit::Add(marks) if button == Button::Shifted => {
                marks.into_iter().next().map(Edit::Replace)
            }
            edit => Some(edit),
        }
    }

    /// Uses the tool at the crosshair.
    pub fn mark(&mut self, layout: &mut Layout, grid: &Grid) -> Option<Edit> {
        let voxel = layout.focus();
        let numbers = |points: &[[f64; 3]]| {
            Vec::from_iter(points.iter().flat_map(|point| &point[..grid.dimensions()]).copied())
        };
        let mark = match (self.tool, self.draft.take()) {
            (Tool::Look, _) => return None,
            (Tool::Include, _) => return Some(Edit::Include(voxel)),
            (Tool::Exclude, _) => return Some(Edit::Exclude(voxel)),
            (Tool::Erase, _) => return Some(Edit::Erase(voxel)),
            (Tool::Click, _) => Mark::Seed(numbers(&[voxel])),
            (tool, Some([first, _])) if first != voxel => {
                layout.look_at([0, 1, 2].map(|axis| first[axis].midpoint(voxel[axis]).floor()));
                (if tool == Tool::Box { Mark::Box } else { Mark::Line })(numbers(&[first, voxel]))
            }
            _ => {
                self.draft = Some([voxel; 2]);
                return None;
            }
        };
        Some(Edit::Add(vec![mark]))
    }
}
