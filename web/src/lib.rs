//! What the page's worker calls. Events, readings and the status cross as JSON.

mod download;
mod files;
mod notices;
mod status;

use files::Opened;
use js_sys::{Promise, Uint8Array};
use pellicle::io::Reading;
use pellicle::job::Model;
use pellicle::phantom::{Phantom, as_nrrd};
use pellicle::wgpu;
use pellicle_viewer::{Event, Gpu, Renderer, Screen, Viewer};
use std::sync::Arc;
use wasm_bindgen::prelude::*;
use web_sys::OffscreenCanvas;

type Result<T> = std::result::Result<T, JsError>;

/// The page's canvas, and the image that it shows.
#[wasm_bindgen]
pub struct App {
    screen: Screen,
    /// The canvas's size in CSS pixels.
    size: [f32; 2],
    study: Option<Study>,
}

struct Study {
    opened: Opened,
    viewer: Viewer,
    renderer: Renderer,
}

#[wasm_bindgen]
impl App {
    /// Opens the GPU.
    pub async fn start(canvas: OffscreenCanvas) -> Result<App> {
        notices::listen()?;
        let instance = Gpu::instance();
        let surface = instance.create_surface(wgpu::SurfaceTarget::OffscreenCanvas(canvas))?;
        let screen = Screen::open(&instance, surface).await?;
        let device = &screen.gpu.device;
        device.on_uncaptured_error(Arc::new(|error| log::error!("the GPU failed ({error})")));
        device.set_device_lost_callback(|_, cause| {
            notices::fail(&format!("the GPU was lost ({cause})"))
        });
        Ok(Self { screen, size: [0.0; 2], study: None })
    }

    /// Whether a program on the CPU stands in for the GPU.
    pub fn is_software(&self) -> bool {
        self.screen.gpu.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Gives the canvas a size in CSS pixels, and so many physical ones to each.
    pub fn resize(&mut self, width: f32, height: f32, ratio: f32) -> Result<()> {
        self.size = [width, height];
        self.screen.resize(self.size.map(|side| (side * ratio).round() as u32));
        self.tell(Event::Resize(self.size))
    }

    /// Shows the image that some files make up. If they are bad, the last one stays.
    pub fn open(&mut self, paths: Vec<String>, contents: Vec<Uint8Array>) -> Result<()> {
        let files = paths
            .into_iter()
            .zip(contents)
            .map(|(path, bytes)| Ok((path.into(), files::copy_of(&bytes)?)));
        self.open_files(files.collect::<Result<_>>()?)
    }

    /// Shows the demo's phantom.
    pub fn open_phantom(&mut self) -> Result<()> {
        let phantom = Phantom::demo();
        self.open_files([("phantom.nrrd".into(), as_nrrd(&phantom.image()).into())].into())?;
        self.study()?.viewer.layout.look_at(phantom.ball().0);
        Ok(())
    }

    /// Reads the same files in another way. The objects stay if only the channel changes.
    pub fn read_again(&mut self, reading: &str) -> Result<()> {
        let reading: Reading = serde_json::from_str(reading)?;
        let Study { opened, viewer, .. } = self.study()?;
        let earlier = &viewer.editor.input().reading;
        let keeps_objects = (earlier.frame, &earlier.spacing) == (reading.frame, &reading.spacing);
        let input = opened.read(reading)?;
        if keeps_objects {
            return Ok(viewer.show(input)?);
        }
        let (opened, focus) = (opened.clone(), viewer.layout.focus());
        self.begin(opened, input)?;
        self.study()?.viewer.layout.look_at(focus);
        Ok(())
    }

    /// Passes an event on to the viewer.
    pub fn handle(&mut self, event: &str) -> Result<()> {
        self.tell(serde_json::from_str(event)?)
    }

    /// Whether there is more to [step](Self::step).
    pub fn is_busy(&self) -> bool {
        self.study.as_ref().is_some_and(|study| study.viewer.editor.is_busy())
    }

    /// Submits the next round of the fits.
    pub fn step(&mut self) -> Result<()> {
        Ok(self.study()?.viewer.step()?)
    }

    /// Submits a frame.
    pub fn draw(&mut self) {
        if let Some(Study { viewer, renderer, .. }) = &mut self.study {
            self.screen.show(|frame| renderer.draw(viewer, frame));
        }
    }

    /// Resolves once the GPU has done all that was submitted.
    pub fn finished(&self) -> Promise {
        let (sender, receiver) = futures::channel::oneshot::channel();
        self.screen.gpu.queue.on_submitted_work_done(move || _ = sender.send(()));
        wasm_bindgen_futures::future_to_promise(async move { Ok(receiver.await.is_ok().into()) })
    }

    /// What the page shows around the views; `null` before the first image.
    pub fn status(&self) -> Result<String> {
        Ok(serde_json::to_string(
            &self.study.as_ref().map(|study| status::of_views(&study.viewer)),
        )?)
    }

    /// What the image is.
    pub fn image(&mut self) -> Result<String> {
        let Study { opened, viewer, .. } = self.study()?;
        Ok(status::of_image(opened, viewer.editor.input()).to_string())
    }

    /// The finished objects.
    pub fn objects(&mut self) -> Result<String> {
        Ok(status::of_objects(self.study()?.viewer.editor.objects()).to_string())
    }

    /// One of the files that `pellicle segment` writes.
    pub fn download(&mut self, what: &str) -> Result<download::Download> {
        download::of(&self.study()?.viewer.editor, serde_json::from_str(what)?)
    }
}

impl App {
    fn study(&mut self) -> Result<&mut Study> {
        self.study.as_mut().ok_or_else(|| JsError::new("there is no image yet; open one first"))
    }

    fn tell(&mut self, event: Event) -> Result<()> {
        Ok(self.study.iter_mut().try_for_each(|study| study.viewer.handle(event))?)
    }

    fn open_files(&mut self, files: pellicle::io::Files) -> Result<()> {
        let earlier = pellicle::io::provide(files.clone());
        let begun = Opened::among(&files).and_then(|(opened, input)| self.begin(opened, input));
        begun.inspect_err(|_| drop(pellicle::io::provide(earlier)))
    }

    fn begin(&mut self, opened: Opened, input: pellicle::io::Input<'static>) -> Result<()> {
        let gpu = &self.screen.gpu;
        let viewer = Viewer::new(gpu, input, Model::Mesh)?;
        self.study =
            Some(Study { opened, viewer, renderer: Renderer::new(gpu, self.screen.format()) });
        self.tell(Event::Resize(self.size))
    }
}
