//! One image with its views and its objects.

use crate::gesture::Gesture;
use crate::{Edit, Editor, Event, Gpu, Layout, Result, Tool, View};
use nalgebra::Vector2;
use pellicle::io::Input;
use pellicle::job::Model;
use pellicle::{Window, wgpu};

/// The pixels by which one press of an arrow turns the 3D view.
const TURN: f32 = 10.0;

/// All that a window shows.
pub struct Viewer {
    /// The views.
    pub layout: Layout,
    /// The objects.
    pub editor: Editor,
    pub(crate) gesture: Gesture,
    /// The real values that are black and white: as they suit the image, and as they were set.
    usual_greys: [f32; 2],
    greys: Option<[f32; 2]>,
    /// The revision to whose objects the 3D view has been fitted.
    framed: u64,
    gpu: Gpu,
}

impl Viewer {
    /// With no object yet. Its views have no size until a [resize](Event::Resize).
    pub fn new(gpu: &Gpu, input: Input<'static>, model: Model) -> Result<Self> {
        Ok(Self {
            layout: Layout::new(input.image.grid()),
            usual_greys: usual_greys(&input),
            greys: None,
            gesture: Gesture::default(),
            framed: 0,
            gpu: gpu.clone(),
            editor: Editor::new(gpu.engine.clone(), input, model)?,
        })
    }

    /// Goes on with another channel of the same file, and keeps the objects.
    pub fn show(&mut self, input: Input<'static>) -> Result<()> {
        let greys = usual_greys(&input);
        self.editor.show(input)?;
        (self.usual_greys, self.greys) = (greys, None);
        Ok(())
    }

    /// The one in hand.
    pub fn tool(&self) -> Tool {
        self.gesture.tool
    }

    /// Whether a box or a diameter waits for its second end.
    pub fn is_drafting(&self) -> bool {
        self.gesture.draft.is_some()
    }

    /// The real values that are black and white.
    pub fn greys(&self) -> [f32; 2] {
        self.greys.unwrap_or(self.usual_greys)
    }

    /// Answers at once. Edits only begin in a later [step](Self::step).
    pub fn handle(&mut self, event: Event) -> Result<()> {
        let Self { layout, editor, gesture, .. } = self;
        let mut edit = None;
        match event {
            Event::Resize(size) => layout.window = size.into(),
            Event::Press(pixel, button) => gesture.press(layout, pixel.into(), button),
            Event::Move(pixel) => gesture.drag_to(layout, pixel.into()),
            Event::Release => edit = gesture.release(layout, editor.scene().grid()),
            Event::Wheel(pixel, steps) | Event::Pinch(pixel, steps) => {
                let Some(pane) = layout.pane_at(pixel.into()) else { return Ok(()) };
                let has_slices = pane.axis.is_some() && editor.scene().grid().dimensions() == 3;
                if has_slices && matches!(event, Event::Wheel(..)) {
                    layout.turn_slice(pane.view, |index| index + f64::from(steps));
                    gesture.drag_to(layout, pixel.into());
                } else {
                    layout.zoom(&pane, pixel.into(), steps);
                }
            }
            Event::Nudge(View::Solid, [right, down, _]) => {
                layout.orbit(TURN * Vector2::new(right, down))
            }
            Event::Nudge(view, voxels) => {
                layout.nudge(view, voxels);
                gesture.stretch(layout.focus());
            }
            Event::Slice(view, index) => {
                layout.turn_slice(view, |_| index.into());
                gesture.stretch(layout.focus());
            }
            Event::Zoom(view, steps) => {
                let Some(pane) = layout.pane(view) else { return Ok(()) };
                let about = pane
                    .axis
                    .map_or(pane.corner + pane.size / 2.0, |_| pane.pixel_of(layout.focus()));
                layout.zoom(&pane, about, steps);
            }
            Event::Mark => edit = gesture.mark(layout, editor.scene().grid()),
            Event::Cancel => *gesture = Gesture::with(gesture.tool),
            Event::Enlarge(view) => layout.enlarge(view),
            Event::Overview => layout.overview(),
            Event::Tool(tool) => *gesture = Gesture::with(tool),
            Event::Greys(greys) => self.greys = greys,
            Event::Select(label) => {
                let fitted = editor.select(label).filter(|object| object.status.is_fitted());
                if let Some(centroid) = fitted.map(|object| object.measures.centroid) {
                    layout.look_at((editor.scene().grid().world_to_voxel() * centroid).into());
                }
            }
            Event::Remove(label) => edit = Some(Edit::Remove(label)),
            Event::Find(preset, polarity) => edit = Some(Edit::Find(preset, polarity)),
            Event::SwitchModel => edit = Some(Edit::SwitchModel),
            Event::Undo => editor.undo()?,
            Event::Redo => editor.redo()?,
        }
        edit.into_iter().for_each(|edit| editor.push(edit));
        Ok(())
    }

    /// Submits the next round of what is being fitted. Call it for as long as the editor [is busy](Editor::is_busy).
    pub fn step(&mut self) -> Result<()> {
        let gpu = &self.gpu;
        // A failure shows in the next readback.
        _ = gpu.device.poll(wgpu::PollType::Poll);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let stepped = self.editor.record(&mut encoder);
        gpu.queue.submit([encoder.finish()]);
        if !self.editor.is_busy() && self.framed != self.editor.revision() {
            let surfaces =
                self.editor.objects().iter().filter_map(|object| object.surface.as_ref());
            self.layout.frame(surfaces.flat_map(|surface| &surface.points));
            self.framed = self.editor.revision();
        }
        stepped
    }
}

/// A blank image is shown too, since another channel or frame may not be.
fn usual_greys(input: &Input<'_>) -> [f32; 2] {
    let Window { offset, scale } = Window::of(&input.image).unwrap_or(Window::IDENTITY);
    [offset, offset + 1.0 / scale].map(|stored| input.image.rescale().apply(stored) as f32)
}
