//! The window, the mouse and the keys.

use crate::gpu::Gpu;
use crate::layout::Pane;
use crate::study::Study;
use crate::viewer::{FIRST_SIZE, Viewer};
use anyhow::{Context, Result, anyhow};
use nalgebra::Vector2;
use pellicle::wgpu::{self, CurrentSurfaceTexture};
use std::sync::Arc;
use winit::application::ApplicationHandler;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

/// Pixels on a touchpad for one step of a wheel.
const PIXELS_PER_STEP: f32 = 20.0;

pub fn run(study: Study) -> Result<()> {
    let events = EventLoop::new().map_err(|_| anyhow!("there is no display; use --screenshot"))?;
    let mut app = App { study: Some(study), open: None };
    events.run_app(&mut app)?;
    app.open.transpose().map(drop)
}

/// A window can be opened only once the event loop runs.
struct App {
    study: Option<Study>,
    open: Option<Result<Open>>,
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(study) = self.study.take()
            && self.open.insert(Open::new(events, study)).is_err()
        {
            events.exit();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(Ok(open)) = &mut self.open
            && let Err(error) = open.handle(events, event)
        {
            if let Some(pellicle::Error::DeviceLost) = error.downcast_ref() {
                self.open = Some(Err(error));
                return events.exit();
            }
            open.tell(format!("error: {error}"));
        }
    }
}

struct Open {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    gpu: Gpu,
    viewer: Viewer,
    pointer: Vector2<f32>,
    is_orbiting: bool,
    is_shifted: bool,
    /// What the title shows in place of the status, until the next click or key.
    message: Option<String>,
}

impl Open {
    fn new(events: &ActiveEventLoop, study: Study) -> Result<Self> {
        let size = winit::dpi::LogicalSize::<u32>::from(FIRST_SIZE);
        let window =
            Arc::new(events.create_window(Window::default_attributes().with_inner_size(size))?);
        let instance = Gpu::instance();
        let surface = instance.create_surface(window.clone())?;
        let gpu = Gpu::open(&instance, Some(&surface))?;
        let mut configuration = surface
            .get_default_config(&gpu.adapter, 1, 1)
            .context("the GPU cannot draw to this window")?;
        // The shader's colours are meant for the screen as they are.
        let plain = surface
            .get_capabilities(&gpu.adapter)
            .formats
            .into_iter()
            .find(|format| *format == format.remove_srgb_suffix());
        configuration.format = plain.unwrap_or(configuration.format);
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let mut open = Self {
            viewer: Viewer::new(&gpu, configuration.format, study)?,
            window,
            surface,
            configuration,
            gpu,
            pointer: Vector2::zeros(),
            is_orbiting: false,
            is_shifted: false,
            message: None,
        };
        open.configure();
        Ok(open)
    }

    fn configure(&mut self) {
        let size = self.window.inner_size();
        (self.configuration.width, self.configuration.height) =
            (size.width.max(1), size.height.max(1));
        self.surface.configure(&self.gpu.device, &self.configuration);
        self.window.request_redraw();
    }

    fn tell(&mut self, message: String) {
        eprintln!("{message}");
        self.message = Some(message);
        self.window.request_redraw();
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        match event {
            WindowEvent::RedrawRequested => return self.redraw(),
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::Resized(_) => self.configure(),
            WindowEvent::ModifiersChanged(keys) => self.is_shifted = keys.state().shift_key(),
            WindowEvent::CursorMoved { position, .. } => {
                let before = std::mem::replace(
                    &mut self.pointer,
                    Vector2::new(position.x, position.y).cast(),
                );
                if !self.is_orbiting {
                    return Ok(());
                }
                self.viewer.layout.orbit(self.pointer - before);
            }
            WindowEvent::MouseInput { state, button, .. } if state.is_pressed() => {
                self.click(button)?
            }
            WindowEvent::MouseInput { .. } => self.is_orbiting = false,
            WindowEvent::MouseWheel { delta, .. } => {
                let steps = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / PIXELS_PER_STEP,
                };
                if let Some(pane) = self.pane() {
                    self.viewer.layout.scroll(pane.axis, steps);
                }
            }
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() => {
                self.press(events, event.logical_key)?
            }
            _ => return Ok(()),
        }
        self.window.request_redraw();
        Ok(())
    }

    /// The one under the pointer.
    fn pane(&self) -> Option<Pane> {
        self.viewer.layout.panes().into_iter().find(|pane| pane.holds(self.pointer))
    }

    fn click(&mut self, button: MouseButton) -> Result<()> {
        self.message = None;
        let Some(pane) = self.pane() else { return Ok(()) };
        let voxel = pane.voxel_at(self.pointer);
        match button {
            _ if pane.axis.is_none() => self.is_orbiting = true,
            _ if !self.viewer.scene.grid().contains(voxel.into()) => {}
            MouseButton::Left => {
                if self.is_shifted {
                    self.viewer.remove_last_seed();
                }
                self.viewer.add_seed(voxel)?;
            }
            _ => self.viewer.layout.focus = voxel,
        }
        Ok(())
    }

    fn press(&mut self, events: &ActiveEventLoop, key: Key) -> Result<()> {
        self.message = None;
        match key.as_ref() {
            Key::Character("s" | "S") => self.viewer.save().map(|message| self.tell(message))?,
            Key::Character("f" | "F") => self.viewer.switch_model()?,
            Key::Named(NamedKey::Backspace) => self.viewer.remove_last_seed(),
            Key::Named(NamedKey::Escape) => events.exit(),
            _ => {}
        }
        Ok(())
    }

    fn redraw(&mut self) -> Result<()> {
        let mut stepped = Ok(());
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => {
                stepped = self.viewer.frame(&frame.texture);
                self.gpu.queue.present(frame);
            }
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Lost => self.configure(),
            _ => {}
        }
        let status = self.message.clone().unwrap_or_else(|| self.viewer.status());
        self.window.set_title(&format!("Pellicle - {status}"));
        if !self.viewer.scene.is_settled() {
            self.window.request_redraw();
        }
        stepped
    }
}
