//! As many slots as fit the device's largest array, packed into shared buffers.

use super::layout::{CHANNELS, LEDGERS, MAP_SIDE, Place, REGION_WORDS, SlotJob, THREADS};
use super::memory::Array;
use super::recorder::Recorder;
use super::texture::Folded;
use crate::Result;
use crate::geometry::Bounds;
use crate::kernel::constants::LANES;
use crate::kernel::{Map, Ray, Ring, Trellis, Vertex};
use wgpu::{BindGroup, BindingResource, TextureFormat};

/// A mesh with room for more vertices is spread. At about this size, one workgroup takes as long over
/// an iteration as its hundred dispatches would.
pub const MOST_RESIDENT: u32 = 8192;
/// Slots may grow by a quarter, and by this many vertices more, before the host must pack them anew.
const LEAST_HEAP: usize = 8 * MOST_RESIDENT as usize;

/// What the trellis holds for a vertex: also its costs, averaged with its neighbours'.
pub type Column = (Trellis, [f32; LANES]);

/// What all pages of a batch bind.
pub struct Common {
    /// A spread mesh keeps a second copy of its report, after all the first ones.
    pub reports: Array,
    maps: Folded,
}

impl Common {
    pub fn new(recorder: &Recorder, reports: Array, maps: &[Option<&Map>]) -> Result<Self> {
        let parts: Vec<&[f32]> = maps.iter().flatten().map(|map| &map.values[..]).collect();
        let (mut values, side) = (parts.concat(), MAP_SIDE as usize);
        let count = values.len().max(1);
        let size = [count.min(side), count.div_ceil(side).min(side), count.div_ceil(side * side)];
        values.resize(size.iter().product(), 0.0);
        let maps = recorder.texture(size, TextureFormat::R32Uint)?;
        recorder.write_box(
            maps.view.texture(),
            Bounds::sized([0; 3], size),
            |[y, z], _, write| write(bytemuck::cast_slice(&values[(z * side + y) * side..])),
        )?;
        Ok(Self { reports, maps })
    }
}

/// Its slots are all resident or all spread.
#[allow(dead_code, reason = "some arrays are only kept from the pool, for the bind group")]
pub struct Page {
    pub is_spread: bool,
    /// The batch's slots that it holds, and where each began.
    pub slots: Vec<(u32, Place)>,
    /// The vertices before the first slot's, which slots move to as they grow.
    pub heap: usize,
    /// With all the slots' room.
    pub vertex_count: usize,
    pub jobs: Array,
    pub vertices: Array,
    pub rings: Array,
    pub rays: Array,
    pub trellis: Array,
    pub scratch: Array,
    marks: Array,
    pub group: BindGroup,
}

impl Page {
    /// Pages for some slots, given each one's capacity. They hold whatever their last users left.
    pub fn pack(
        recorder: &Recorder,
        common: &Common,
        capacities: impl Iterator<Item = (u32, u32)>,
        is_flat: bool,
    ) -> Result<Vec<Self>> {
        let (spread, resident): (Vec<_>, Vec<_>) = capacities
            .partition(|&(_, capacity)| capacity > recorder.device.most_resident && !is_flat);
        let (mut pages, limit) = (Vec::new(), recorder.largest_array());
        for (is_spread, slots) in [(false, resident), (true, spread)] {
            // The ledgers of a spread mesh take whole workgroups, and its journal four words per total.
            let room = |capacity: u32| {
                if is_spread {
                    capacity.max(MOST_RESIDENT).next_multiple_of(THREADS)
                } else {
                    capacity.max(32)
                }
            };
            let with_heap = |&(_, capacity): &(u32, u32)| {
                let bytes = room(capacity) as usize * size_of::<Column>();
                (bytes + bytes / 4).min(limit).max(bytes)
            };
            for run in recorder.runs(slots.iter().map(with_heap))? {
                let rooms: Vec<_> =
                    slots[run].iter().map(|&(slot, capacity)| (slot, room(capacity))).collect();
                pages.push(Self::new(recorder, common, pages.len() as u32, is_spread, &rooms)?);
            }
        }
        Ok(pages)
    }

    fn new(
        recorder: &Recorder,
        common: &Common,
        page: u32,
        is_spread: bool,
        rooms: &[(u32, u32)],
    ) -> Result<Self> {
        let used: usize = rooms.iter().map(|&(_, room)| room as usize).sum();
        let most = recorder.largest_array() / size_of::<Column>();
        let heap = if is_spread { 0 } else { (used / 4 + LEAST_HEAP).min(most - used) };
        let (count, mut end) = (heap + used, heap as u32);
        let place = |&(slot, room): &(u32, u32)| {
            end += room;
            (slot, Place { page, first_vertex: end - room, room })
        };
        let words = (CHANNELS + if is_spread { LEDGERS } else { 0 }) as usize;
        let (jobs, marks) =
            (recorder.array::<SlotJob>(rooms.len())?, recorder.array::<u32>(count)?);
        let (vertices, rings) = (recorder.array::<Vertex>(count)?, recorder.array::<Ring>(count)?);
        let (rays, trellis) = (recorder.array::<Ray>(count)?, recorder.array::<Column>(count)?);
        let scratch = recorder.array::<u32>(rooms.len() * REGION_WORDS as usize + count * words)?;
        let arrays = [&jobs, &common.reports, &marks, &vertices, &rings, &rays, &trellis, &scratch];
        let maps = BindingResource::TextureView(&common.maps.view);
        let resources = (0..).zip(arrays.map(Array::binding).into_iter().chain([maps]));
        let group = recorder.bind(&recorder.pipelines()?.batch, resources)?;
        let slots = rooms.iter().map(place).collect();
        Ok(Self {
            is_spread,
            slots,
            heap,
            vertex_count: count,
            jobs,
            vertices,
            rings,
            rays,
            trellis,
            scratch,
            marks,
            group,
        })
    }

    pub fn largest_room(&self) -> u32 {
        self.slots.iter().map(|(_, place)| place.room).max().unwrap_or(0)
    }
}
