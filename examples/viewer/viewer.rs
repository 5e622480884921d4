//! The scene on the viewer's device: what each action asks of it, and one frame.

use crate::gpu::Gpu;
use crate::layout::Layout;
use crate::renderer::Renderer;
use crate::study::Study;
use anyhow::{Result, ensure};
use pellicle::Window;
use pellicle::job::Model;
use pellicle::report::Summary;
use pellicle::{Engine, Scene, Start, Volume, wgpu};

pub const FIRST_SIZE: [u32; 2] = [1200, 800];

pub struct Viewer {
    pub layout: Layout,
    pub scene: Scene,
    gpu: Gpu,
    renderer: Renderer,
    study: Study,
}

impl Viewer {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat, study: Study) -> Result<Self> {
        let image = &study.input.image;
        let texture = gpu.upload(image)?;
        let volume =
            Volume::from_texture(&texture, image.grid().clone())?.rescaled(image.rescale());
        let mut scene = Engine::with_device(&gpu.device, &gpu.queue).scene(volume)?;
        let renderer =
            Renderer::new(gpu, format, &texture, scene.label_texture()?, Window::of(image)?);
        let layout = Layout::new(image.grid(), study.focus, FIRST_SIZE);
        let mut viewer = Self { layout, scene, gpu: gpu.clone(), renderer, study };
        viewer.fit_from(0)?;
        Ok(viewer)
    }

    /// Takes every fit one round further, and draws.
    pub fn frame(&mut self, target: &wgpu::Texture) -> Result<()> {
        self.gpu.device.poll(wgpu::PollType::Poll)?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let stepped = self.scene.record(&mut encoder);
        self.layout.window = [target.width(), target.height()];
        self.renderer.draw(&mut encoder, target, &self.layout, &self.scene);
        self.gpu.queue.submit([encoder.finish()]);
        Ok(stepped?)
    }

    pub fn add_seed(&mut self, voxel: [f64; 3]) -> Result<()> {
        self.layout.focus = voxel;
        self.study.seeds.push(voxel);
        self.fit_from(self.study.seeds.len() - 1)
    }

    pub fn remove_last_seed(&mut self) {
        self.scene.remove(self.study.seeds.len() as u32);
        self.study.seeds.pop();
    }

    pub fn switch_model(&mut self) -> Result<()> {
        let model = &mut self.study.settings.model;
        *model = if *model == Model::Mesh { Model::Fourier } else { Model::Mesh };
        self.fit_from(0)
    }

    /// Fits the seeds from this one on, in place of the objects that they had.
    fn fit_from(&mut self, first: usize) -> Result<()> {
        let start = |(label, &seed)| Start::seed(seed).labelled(label);
        let starts: Vec<Start> = (1..).zip(&self.study.seeds).skip(first).map(start).collect();
        if !starts.is_empty() {
            self.scene.add(&starts, &self.study.settings)?;
        }
        Ok(())
    }

    pub fn save(&mut self) -> Result<String> {
        ensure!(self.scene.is_settled(), "a fit is still running; save when it has ended");
        self.study.save(self.scene.segmentation())
    }

    pub fn status(&self) -> String {
        let model = self.study.settings.model;
        match &self.scene.segmentation().objects[..] {
            _ if !self.scene.is_settled() => format!("{model:?}: fitting"),
            [] => format!("{model:?}: click in an object"),
            objects => format!("{model:?}: {}", Summary::of(objects)),
        }
    }
}
