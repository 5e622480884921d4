//! Keeps what a renderer draws of a scene up to date.
//!
//! The buffers hold the finished surfaces first, which are sent once; then the running ones that
//! the host knows; then the running meshes, which a kernel copies without leaving the device.

use super::label_texture::LabelTexture;
use super::layout::{DrawnMesh, THREADS};
use super::live_shapes::{Resident, Running};
use super::memory::Array;
use super::pipelines::{self, DRAW, FUSED_RADII};
use super::receipt::Receipt;
use super::recorder::Recorder;
use super::shaders::Reader;
use super::{Device, SurfaceVertex, Surfaces, Volume};
use crate::Result;
use crate::geometry::{Surface, Vec3};
use crate::image::Grid;
use crate::kernel::Kernel;
use nalgebra::Vector3;

/// A closed mesh has 6 indices per vertex, and 12 more in all for each handle.
const INDICES_PER_VERTEX: usize = 7;

pub struct Canvas {
    recorder: Recorder,
    pub surfaces: Surfaces,
    pub labels: LabelTexture,
    finished: Packed,
    /// Whether the buffers hold the finished surfaces.
    is_sent: bool,
    /// Of the encoders that hold changes to the buffers and have not run yet.
    receipts: Vec<Receipt>,
}

impl Canvas {
    /// Also compiles all that a scene's fits will run, so that no frame has to.
    pub fn new(device: &Device, grid: &Grid, volume: Option<&Volume>) -> Result<Self> {
        let (recorder, reader) =
            (Recorder::new(device), volume.map_or(Reader::Unsigned, |volume| volume.stored.reader));
        let smoothing = FUSED_RADII.map(|radius| reader.smooth(radius, grid.dimensions() == 3));
        let image = [
            reader.smooth_first_axis(),
            reader.summarise(),
            pipelines::SMOOTH_NEXT_AXIS,
            pipelines::GRADIENT,
        ];
        let shapes = [pipelines::INTEGRATE, pipelines::PROFILES, pipelines::REARRANGE, DRAW];
        let spread = Kernel::ALL.map(pipelines::spread);
        let spread = if grid.dimensions() == 3 { &spread[..] } else { &[] };
        device.compile(
            [&pipelines::usual(device.fuses)[..], spread, &smoothing, &image, &shapes].concat(),
        )?;
        Ok(Self {
            surfaces: Surfaces::empty(&recorder, grid)?,
            labels: LabelTexture::new(&recorder, grid),
            finished: Packed::default(),
            is_sent: true,
            receipts: Vec::new(),
            recorder,
        })
    }

    /// Replaces the finished surfaces, which are in world coordinates.
    pub fn set_finished<'a>(
        &mut self,
        surfaces: impl Iterator<Item = (u32, &'a Surface)>,
        grid: &Grid,
    ) {
        (self.finished, self.is_sent) = (Packed::default(), false);
        surfaces.for_each(|(label, surface)| self.finished.push(label, surface, grid));
    }

    /// Whether an encoder was dropped with changes to the buffers, which must then be filled anew.
    pub fn is_spoilt(&self) -> bool {
        self.receipts.iter().any(Receipt::is_lost)
    }

    /// Fills the buffers with the finished surfaces and these running ones.
    pub fn redraw(&mut self, running: Vec<Running>, grid: &Grid) -> Result<()> {
        if self.receipts.extract_if(.., |receipt| receipt.is_lost()).count() > 0 {
            self.is_sent = false;
            self.labels.invalidate_all();
        }
        let mut known = Packed { offsets: self.finished.ends(), ..Packed::default() };
        let mut meshes = Vec::new();
        for Running { label, to_world, shape } in running {
            match shape {
                Resident::Surface(surface) => {
                    known.push(label, &surface.transformed(&to_world), grid)
                }
                Resident::Mesh { arrays, slot, place } => {
                    let [x, y, z, origin] =
                        [0, 1, 2, 3].map(|axis| to_world.matrix().column(axis).xyz().cast());
                    let first_vertex = place.first_vertex;
                    let drawn_mesh =
                        DrawnMesh { x, y, z, origin, slot, first_vertex, label, ..DrawnMesh::ZERO };
                    meshes.push(Mesh { arrays, drawn_mesh, capacity: place.room });
                }
            }
        }
        let mut ends = known.ends();
        for mesh in &mut meshes {
            mesh.drawn_mesh.first_drawn = ends[0] as u32;
            ends = [
                ends[0] + mesh.capacity as usize,
                ends[1] + mesh.capacity as usize * INDICES_PER_VERTEX,
            ];
        }
        self.is_sent &= !self.surfaces.reserve(&self.recorder, ends)?;
        if !self.is_sent {
            self.send(&self.finished)?;
        }
        self.send(&known)?;
        self.recorder.write(&self.surfaces.indirect, 0, &[known.ends()[1] as u32, 1])?;
        let mut pages = meshes.chunk_by(|a, b| *a.arrays[1].buffer == *b.arrays[1].buffer);
        pages.try_for_each(|page| self.append(page))?;
        self.is_sent = true;
        Ok(())
    }

    /// Moves the waiting commands into an encoder, and counts it if they or the fits have used it.
    pub fn flush(&mut self, encoder: &mut wgpu::CommandEncoder, is_used: bool) {
        let receipt = self.recorder.give(encoder);
        let has_drawn = receipt.is_some();
        self.receipts.retain(|receipt| receipt.has_run() != Some(true));
        self.receipts.extend(receipt);
        if has_drawn || is_used {
            self.recorder.count_submission();
        }
    }

    fn send(&self, packed: &Packed) -> Result<()> {
        self.recorder.write(&self.surfaces.vertices, packed.offsets[0], &packed.vertices)?;
        self.recorder.write(&self.surfaces.indices, packed.offsets[1], &packed.indices)
    }

    /// Appends some meshes of one page.
    fn append(&self, meshes: &[Mesh]) -> Result<()> {
        let drawn_meshes: Vec<DrawnMesh> = meshes.iter().map(|mesh| mesh.drawn_mesh).collect();
        let (list, [reports, vertices, rings]) =
            (self.recorder.array_of(&drawn_meshes)?, &meshes[0].arrays);
        self.recorder
            .state()
            .held
            .buffers
            .extend(meshes[0].arrays.iter().map(|array| array.buffer.clone()));
        let Surfaces { vertices: drawn, indices, indirect, .. } = &self.surfaces;
        let read = [(1, reports), (3, vertices), (4, rings), (8, &list)]
            .map(|(binding, array)| (binding, array.binding()));
        let written = (9..).zip([drawn, indices, indirect].map(wgpu::Buffer::as_entire_binding));
        let most = meshes.iter().map(|mesh| mesh.capacity).max().unwrap_or(0);
        self.recorder.launch(
            DRAW,
            read.into_iter().chain(written),
            [most.div_ceil(THREADS), meshes.len() as u32, 1],
        )
    }
}

/// A running mesh in its page's reports, vertices and rings.
struct Mesh {
    arrays: [Array; 3],
    drawn_mesh: DrawnMesh,
    capacity: u32,
}

/// Surfaces as the buffers hold them.
#[derive(Default)]
struct Packed {
    /// Where the vertices and the indices begin in their buffers.
    offsets: [usize; 2],
    vertices: Vec<SurfaceVertex>,
    indices: Vec<u32>,
}

impl Packed {
    fn ends(&self) -> [usize; 2] {
        [self.offsets[0] + self.vertices.len(), self.offsets[1] + self.indices.len()]
    }

    fn push(&mut self, label: u32, surface: &Surface, grid: &Grid) {
        let (points, first) = (&surface.points, self.ends()[0] as u32);
        let (corners, per_cell) = (surface.cells.corners(), grid.dimensions());
        let to_world = grid.voxel_to_world();
        let across_picture = (to_world * Vector3::x()).cross(&(to_world * Vector3::y()));
        let mut normals = vec![Vector3::zeros(); points.len()];
        for cell in corners.chunks_exact(per_cell) {
            let edge = |&corner: &u32| points[corner as usize] - points[cell[0] as usize];
            let normal = edge(&cell[1]).cross(&cell.get(2).map_or(across_picture, edge));
            cell.iter().for_each(|&corner| normals[corner as usize] += normal);
        }
        self.indices.extend(corners.iter().map(|corner| first + corner));
        self.vertices.extend(points.iter().zip(normals).map(|(point, normal)| SurfaceVertex {
            position: point.coords.cast(),
            normal: normal.try_normalize(0.0).map_or(Vec3::zeros(), Vector3::cast),
            label,
            ..SurfaceVertex::ZERO
        }));
    }
}
