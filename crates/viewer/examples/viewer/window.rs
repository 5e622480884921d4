//! The window, the mouse and the keys.

use crate::study::{FIRST_SIZE, Request, Results, status};
use anyhow::{Result, anyhow};
use pellicle_viewer::{Button, Error, Event, Gpu, Renderer, Screen, Tool, Viewer};
use std::sync::Arc;
use winit::application::ApplicationHandler;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, ModifiersState, NamedKey};
use winit::window::{Window, WindowId};

/// Pixels on a touchpad for one step of a wheel.
const PIXELS_PER_STEP: f32 = 20.0;

pub fn run(request: Request, results: Results) -> Result<()> {
    let events = EventLoop::new().map_err(|_| anyhow!("there is no display; use --screenshot"))?;
    let mut app = App { study: Some((request, results)), open: None };
    events.run_app(&mut app)?;
    app.open.transpose().map(drop)
}

/// A window can be opened only once the event loop runs.
struct App {
    study: Option<(Request, Results)>,
    open: Option<Result<Open>>,
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some((request, results)) = self.study.take()
            && self.open.insert(Open::new(events, request, results)).is_err()
        {
            events.exit();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(Ok(open)) = &mut self.open
            && let Err(error) = open.handle(events, event)
        {
            if let Some(Error::Engine(pellicle::Error::DeviceLost)) = error.downcast_ref() {
                self.open = Some(Err(error));
                return events.exit();
            }
            open.tell(format!("error: {error}"));
        }
    }
}

struct Open {
    window: Arc<Window>,
    screen: Screen,
    renderer: Renderer,
    viewer: Viewer,
    results: Results,
    pointer: [f32; 2],
    modifiers: ModifiersState,
    /// What the title shows in place of the status, until the next click or key.
    message: Option<String>,
}

impl Open {
    fn new(events: &ActiveEventLoop, request: Request, results: Results) -> Result<Self> {
        let size = winit::dpi::LogicalSize::<u32>::from(FIRST_SIZE);
        let window =
            Arc::new(events.create_window(Window::default_attributes().with_inner_size(size))?);
        let instance = Gpu::instance();
        let screen =
            pollster::block_on(Screen::open(&instance, instance.create_surface(window.clone())?))?;
        let mut open = Self {
            viewer: request.viewer(&screen.gpu)?,
            renderer: Renderer::new(&screen.gpu, screen.format()),
            window,
            screen,
            results,
            pointer: [0.0; 2],
            modifiers: ModifiersState::empty(),
            message: None,
        };
        open.handle(events, WindowEvent::Resized(open.window.inner_size()))?;
        Ok(open)
    }

    fn tell(&mut self, message: String) {
        eprintln!("{message}");
        self.message = Some(message);
        self.window.request_redraw();
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let ratio = self.window.scale_factor();
        let event = match event {
            WindowEvent::RedrawRequested => return self.redraw(),
            WindowEvent::CloseRequested => {
                events.exit();
                None
            }
            WindowEvent::Resized(size) => {
                self.screen.resize(size.into());
                Some(Event::Resize(size.to_logical::<f32>(ratio).into()))
            }
            WindowEvent::ModifiersChanged(keys) => {
                self.modifiers = keys.state();
                None
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.pointer = position.to_logical::<f32>(ratio).into();
                Some(Event::Move(self.pointer))
            }
            WindowEvent::MouseInput { state, button, .. } if state.is_pressed() => {
                Some(self.click(button))
            }
            WindowEvent::MouseInput { .. } => Some(Event::Release),
            WindowEvent::MouseWheel { delta, .. } => {
                let steps = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / PIXELS_PER_STEP,
                };
                let turn = if self.modifiers.control_key() { Event::Pinch } else { Event::Wheel };
                Some(turn(self.pointer, steps))
            }
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() => {
                self.press(events, event.logical_key)?
            }
            _ => None,
        };
        if let Some(event) = event {
            self.window.request_redraw();
            self.viewer.handle(event)?;
        }
        Ok(())
    }

    fn click(&mut self, button: MouseButton) -> Event {
        self.message = None;
        let button = match button {
            MouseButton::Left if self.modifiers.shift_key() => Button::Shifted,
            MouseButton::Left => Button::Primary,
            MouseButton::Middle => Button::Middle,
            _ => Button::Secondary,
        };
        Event::Press(self.pointer, button)
    }

    fn press(&mut self, events: &ActiveEventLoop, key: Key) -> Result<Option<Event>> {
        self.message = None;
        match key {
            Key::Character(letter) => match letter.to_lowercase().as_str() {
                "s" => self.results.save(&self.viewer.editor).map(|message| self.tell(message))?,
                "f" => return Ok(Some(Event::SwitchModel)),
                "z" if self.modifiers.shift_key() => return Ok(Some(Event::Redo)),
                "z" => return Ok(Some(Event::Undo)),
                letter => return Ok(tool_of(letter).map(Event::Tool)),
            },
            Key::Named(NamedKey::Backspace) => return Ok(Some(Event::Remove(None))),
            Key::Named(NamedKey::Escape) if self.viewer.is_drafting() => {
                return Ok(Some(Event::Cancel));
            }
            Key::Named(NamedKey::Escape) => events.exit(),
            _ => {}
        }
        Ok(None)
    }

    fn redraw(&mut self) -> Result<()> {
        let stepped = if self.viewer.editor.is_busy() { self.viewer.step() } else { Ok(()) };
        let is_shown = self.screen.show(|frame| self.renderer.draw(&self.viewer, frame));
        let status = self.message.clone().unwrap_or_else(|| status(&self.viewer.editor));
        self.window.set_title(&format!("Pellicle - {:?} - {status}", self.viewer.tool()));
        if self.viewer.editor.is_busy() || !is_shown {
            self.window.request_redraw();
        }
        Ok(stepped?)
    }
}

fn tool_of(letter: &str) -> Option<Tool> {
    Some(match letter {
        "c" => Tool::Click,
        "b" => Tool::Box,
        "d" => Tool::Diameter,
        "a" => Tool::Include,
        "x" => Tool::Exclude,
        "e" => Tool::Erase,
        "l" => Tool::Look,
        _ => return None,
    })
}
