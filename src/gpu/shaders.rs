//! Assembles each kernel's WGSL from generated declarations, common pieces and its own file.

use super::layout::{self, *};
use super::surfaces::SurfaceVertex;
use crate::kernel::{self, Kernel, Member, constants};

/// The workgroup memory that is used at most. More would leave room for fewer workgroups at once.
const MOST_WORKGROUP_BYTES: u32 = 48 << 10;
/// What the files in `workgroup/` take of it, without subgroups and with them.
const SHARED_BYTES: [u32; 2] = [7520, 4192];

/// What a device offers that changes the shaders' text. Only subgroups change a result, by rounding.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub has_subgroups: bool,
    pub workgroup_bytes: u32,
}

impl Dialect {
    pub fn of(device: &wgpu::Device) -> Self {
        Self {
            has_subgroups: device.features().contains(wgpu::Features::SUBGROUP),
            workgroup_bytes: device
                .limits()
                .max_compute_workgroup_storage_size
                .min(MOST_WORKGROUP_BYTES),
        }
    }
}

/// How stored voxels are bound: as one of the files in `stored/` has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reader {
    Unsigned,
    Signed,
    Float,
    Buffer,
}

/// The pieces of one shader module, and the variant of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shader {
    pub name: &'static str,
    reader: Reader,
    /// Of a Gaussian, within a slice and along z.
    radii: [u32; 2],
    /// A bit for each of the mesh model's kernels that it can run.
    kernels: u32,
}

pub fn bits_of(kernels: &[Kernel]) -> u32 {
    kernels.iter().map(|&kernel| 1 << kernel as u32).sum()
}

macro_rules! piece {
    ($name:literal) => {
        include_str!(concat!("../../shaders/", $name, ".wgsl"))
    };
}

macro_rules! shaders {
    ($($constant:ident: $name:literal = [$($piece:literal),*];)*) => {
        $(pub const $constant: Shader = Shader { name: $name, reader: Reader::Unsigned, radii: [1; 2], kernels: u32::MAX };)*
        const PIECES: &[(Shader, &[&str])] = &[$(($constant, &[$(piece!($piece)),*])),*];
    };
}

/// The mesh model's kernels, after the way in which they are run.
macro_rules! with_mesh_kernels {
    ($($constant:ident: $name:literal = [$($piece:literal),*];)* + $($way:ident: $way_name:literal = $way_piece:literal;)*) => {
        shaders! {
            $($constant: $name = [$($piece),*];)*
            $($way: $way_name = [
                "workgroup/mod", "workgroup/quantile", "common/fold", "common/field", "common/ring", "common/plan",
                "common/crossings", $way_piece, "mesh/batch", "mesh/lanes", "mesh/histogram", "mesh/remesh/mod",
                "mesh/remesh/split", "mesh/remesh/collapse", "mesh/remesh/flip", "mesh/geometry", "mesh/sample",
                "mesh/interior", "mesh/statistics", "mesh/score", "mesh/viterbi", "mesh/search", "mesh/solve",
                "mesh/clearance", "mesh/displace", "mesh/assess"
            ];)*
        }
    };
}

with_mesh_kernels! {
    SMOOTH: "smooth" = ["stored/mod", "common/fold", "common/blur", "smooth"];
    SMOOTH_AXIS: "smooth_axis" = ["stored/mod", "common/fold", "common/blur", "smooth_axis"];
    SUMMARISE: "summarise" = ["stored/mod", "common/fold", "summarise"];
    GRADIENT: "gradient" = ["common/fold", "gradient"];
    SHRINK: "shrink" = ["stored/mod", "common/fold", "common/blur", "shrink"];
    BLOBS: "blobs" = ["common/fold", "blobs"];
    SNAP: "snap" = ["workgroup/mod", "common/fold", "common/field", "snap"];
    PROBE: "probe" = ["common/fold", "common/field", "probe"];
    SURVEY: "survey" = ["workgroup/mod", "workgroup/quantile", "common/fold", "common/field", "survey"];
    CHANNELS_OF_LOOK: "channels" = ["workgroup/mod", "common/fold", "common/field", "network/channels"];
    CONVOLVE: "convolve" = ["network/convolve"];
    INTEGRAL: "integral" = ["common/fold", "common/field", "boundary", "integral"];
    ENTER: "enter" = ["common/ring", "schedule/mod", "schedule/enter"];
    JUDGE: "judge" = ["common/plan", "schedule/mod", "schedule/judge"];
    PREPARE: "prepare" = ["common/ring", "common/plan", "schedule/mod", "schedule/prepare"];
    REARRANGE: "rearrange" = ["rearrange"];
    EXPORT: "export" = ["workgroup/mod", "common/ring", "export"];
    RASTERISE: "rasterise" = ["common/ring", "common/crossings", "rasterise"];
    DRAW: "draw" = ["common/ring", "draw"];
    +
    RESIDENT: "resident" = "mesh/resident";
    SPREAD: "spread" = "mesh/spread";
}

impl Shader {
    pub fn reading(self, reader: Reader) -> Self {
        Self { reader, ..self }
    }

    pub const fn with_kernels(self, kernels: u32) -> Self {
        Self { kernels, ..self }
    }

    pub fn with_radii(self, radii: [u32; 2]) -> Self {
        Self { radii, ..self }
    }

    pub fn source(&self, dialect: Dialect) -> String {
        let declare = |(name, _, members): (String, usize, Vec<Member>)| {
            let fields =
                members.iter().map(|field| format!("{}: {}, ", field.name, field.wgsl_type));
            format!("struct {name} {{ {}}}\n", fields.collect::<String>())
        };
        let structs: String = structs().into_iter().map(declare).collect();
        let pieces = PIECES
            .iter()
            .filter(|(shader, _)| shader.name == self.name)
            .flat_map(|(_, pieces)| *pieces);
        let text: String = pieces.map(|&piece| self.completed(piece, dialect)).collect();
        [constants::wgsl(), layout::wgsl(), structs, text].concat()
    }

    /// A piece, with what it leaves to this variant.
    fn completed(
        &self,
        piece: &str,
        Dialect { has_subgroups, workgroup_bytes }: Dialect,
    ) -> String {
        let [radius, z_radius] = self.radii;
        let rest = match piece {
            piece!("stored/mod") => match self.reader {
                Reader::Unsigned => piece!("stored/unsigned").into(),
                Reader::Signed => piece!("stored/signed").into(),
                Reader::Float => piece!("stored/float").into(),
                Reader::Buffer => piece!("stored/buffer").into(),
            },
            piece!("workgroup/mod") if has_subgroups => piece!("workgroup/subgroups").into(),
            piece!("workgroup/mod") => piece!("workgroup/plain").into(),
            piece!("mesh/resident") => {
                let words = (workgroup_bytes - SHARED_BYTES[usize::from(has_subgroups)]) / 4;
                format!("const RESIDENT_WORDS = {words}u;\n")
            }
            piece!("mesh/batch") => {
                let names = Kernel::ALL
                    .into_iter()
                    .filter(|&kernel| self.kernels & bits_of(&[kernel]) != 0)
                    .map(|kernel| format!("{kernel:?}"));
                let calls = names.map(|name| {
                    format!(
                        "if begins({}, kernels) {{ {}(); }}\n",
                        name.to_uppercase(),
                        name.to_lowercase()
                    )
                });
                format!("fn run_kernels(kernels: u32) {{\n{}}}\n", calls.collect::<String>())
            }
            piece!("smooth") => {
                let text = unrolled(&unrolled(piece, "Z_TAP", z_radius), "TAP", radius);
                return format!("const RADIUS = {radius}u;\nconst Z_RADIUS = {z_radius}u;\n{text}");
            }
            _ => String::new(),
        };
        [piece, &rest].concat()
    }
}

/// Repeats each line of code that has some word, with the number of each tap in its place. Drivers
/// do not unroll a loop that wgpu has guarded against running for ever.
fn unrolled(text: &str, word: &str, radius: u32) -> String {
    let is_break = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let repeated = |line: &str| {
        let with_tap = |tap: u32| {
            let parts = line.split_inclusive(is_break).map(|part| {
                match part.strip_suffix(is_break) == Some(word) {
                    true => part.replace(word, &format!("{tap}u")),
                    false => part.into(),
                }
            });
            parts.collect::<String>()
        };
        let has_word = !line.starts_with("//") && line.split(is_break).any(|part| part == word);
        if has_word { (0..=2 * radius).map(with_tap).collect() } else { line.to_owned() }
    };
    text.split_inclusive('\n').map(repeated).collect()
}

/// The name and text of each module in each of its variants, and whether it uses subgroups.
#[cfg(any(test, feature = "internals"))]
pub fn all_sources() -> Vec<(String, String, bool)> {
    let mut all = Vec::<(String, String, bool)>::new();
    let radii = super::pipelines::FUSED_RADII.map(|radius| [[radius, 0], [radius; 2]]).concat();
    for (shader, _) in PIECES {
        for (has_subgroups, workgroup_bytes) in [(false, 16 << 10), (true, 16 << 10)] {
            let readers = [Reader::Signed, Reader::Float, Reader::Buffer]
                .map(|reader| shader.reading(reader));
            for shader in radii.iter().map(|&radii| shader.with_radii(radii)).chain(readers) {
                let source = shader.source(Dialect { has_subgroups, workgroup_bytes });
                if all.iter().all(|(_, known, _)| *known != source) {
                    all.push((format!("{} {}", shader.name, all.len()), source, has_subgroups));
                }
            }
        }
    }
    all
}

/// The name, size and fields of every struct that crosses to the device.
fn structs() -> Vec<(String, usize, Vec<Member>)> {
    use kernel::*;
    macro_rules! describe {
        ($($type:ty),*) => { vec![$((<$type>::wgsl_type(), size_of::<$type>(), <$type>::members())),*] };
    }
    describe! {
        Vertex, Ring, Ray, Report, Lattice, ObjectSpace, Meshing, Evidence, Position, Occupant, Pin,
        Search, Stiffness, Plan, Level, ObjectStart, FirstShape, Course, Rules, Track, Standing,
        Lookout, Surroundings, Oval, Snap, Rim, Snapped, MapPlace, Mark, Look, Layer, PlacedLayer, Integrand, RowSpan, SpanStatistics, SlotJob, Place, PlacedTrack,
        PlacedStanding, Entry, Original, Cluster, Judging, Fold, Crop, Blur, Probe, Export, Stretch,
        PlacedModel, Encoding, DrawnMesh, SurfaceVertex
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    fn parse(source: &str) -> naga::Module {
        naga::front::wgsl::parse_str(source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)))
    }

    fn layout_of(module: &naga::Module, name: &str) -> (usize, Vec<usize>) {
        let (_, found) =
            module.types.iter().find(|(_, found)| found.name.as_deref() == Some(name)).unwrap();
        let naga::TypeInner::Struct { members, span } = &found.inner else {
            panic!("{name} is no struct")
        };
        (*span as usize, members.iter().map(|member| member.offset as usize).collect())
    }

    #[test]
    fn every_shader_is_valid_within_the_default_limits() {
        for (name, source, has_subgroups) in all_sources() {
            let (module, offered) = (
                parse(&source),
                [Capabilities::empty(), Capabilities::SUBGROUP][usize::from(has_subgroups)],
            );
            if let Err(error) = Validator::new(ValidationFlags::all(), offered).validate(&module) {
                panic!("{name}: {}", error.emit_to_string(&source));
            }
            let shared = module
                .global_variables
                .iter()
                .filter(|(_, global)| global.space == naga::AddressSpace::WorkGroup);
            let bytes = shared.map(|(_, global)| {
                module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16)
            });
            assert!(bytes.sum::<u32>() <= 16 << 10, "{name}");
        }
    }

    #[test]
    fn shaders_lay_out_each_struct_as_rust_does() {
        let module =
            parse(&DRAW.source(Dialect { has_subgroups: false, workgroup_bytes: 16 << 10 }));
        for (name, size, members) in structs() {
            let offsets = members.iter().map(|member| member.offset).collect();
            assert_eq!(layout_of(&module, &name), (size, offsets), "{name}");
        }
    }
}
