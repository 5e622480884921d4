//! Assembles each kernel's WGSL from generated declarations, common pieces and its own file.

use super::layout::{
    self, Blur, Crop, DrawnMesh, Encoding, PlacedModel, Probe, RasterJob, SlotJob, Stretch,
};
use super::surfaces::SurfaceVertex;
use crate::kernel::{self, Member, constants};

/// The pieces of one shader module, in order.
#[derive(Clone, Copy, Debug)]
pub struct Shader {
    pub name: &'static str,
    pieces: &'static [&'static str],
}

macro_rules! shaders {
    ($($constant:ident: $name:literal = [$($piece:literal),*];)*) => {
        $(pub const $constant: Shader = Shader {
            name: $name,
            pieces: &[$(include_str!(concat!("../../shaders/", $piece, ".wgsl"))),*],
        };)*

        #[cfg(test)]
        const ALL: &[Shader] = &[$($constant),*];
    };
}

shaders! {
    SMOOTH_UNSIGNED: "smooth unsigned" = ["stored/mod", "stored/unsigned", "smooth"];
    SMOOTH_SIGNED: "smooth signed" = ["stored/mod", "stored/signed", "smooth"];
    SMOOTH_FLOAT: "smooth float" = ["stored/mod", "stored/float", "smooth"];
    SMOOTH_BUFFER: "smooth buffer" = ["stored/mod", "stored/buffer", "smooth"];
    SUMMARISE_UNSIGNED: "summarise unsigned" = ["stored/mod", "stored/unsigned", "summarise"];
    SUMMARISE_SIGNED: "summarise signed" = ["stored/mod", "stored/signed", "summarise"];
    SUMMARISE_FLOAT: "summarise float" = ["stored/mod", "stored/float", "summarise"];
    SUMMARISE_BUFFER: "summarise buffer" = ["stored/mod", "stored/buffer", "summarise"];
    DRAW: "draw" = ["common/batch", "common/ring", "draw"];
    GRADIENT: "gradient" = ["gradient"];
    REARRANGE: "rearrange" = ["rearrange"];
    RASTERISE: "rasterise" = ["common/batch", "common/ring", "common/crossings", "rasterise"];
    SAMPLE: "sample" = ["common/batch", "common/ring", "common/field", "common/lanes", "sample"];
    INTEGRAL: "integral" = ["common/field", "boundary", "integral"];
    SCORE: "score" = ["common/batch", "common/ring", "common/lanes", "score"];
    GEOMETRY: "geometry" = ["common/batch", "common/ring", "common/reduce", "geometry"];
    SOLVE: "solve" = ["common/batch", "common/ring", "common/reduce", "solve"];
    DISPLACE: "displace" = ["common/batch", "common/ring", "common/reduce", "clearance", "displace"];
    SEARCH: "search" = ["common/batch", "common/ring", "common/reduce", "common/lanes", "viterbi", "search"];
    ASSESS: "assess" = ["common/batch", "common/ring", "common/reduce", "common/field", "common/lanes", "assess"];
    STATISTICS: "statistics" = [
        "common/batch", "common/ring", "common/reduce", "common/lanes", "common/histogram", "statistics"
    ];
    INTERIOR: "interior" = [
        "common/batch", "common/ring", "common/reduce", "common/field", "common/lanes",
        "common/histogram", "common/crossings", "interior"
    ];
    REMESH: "remesh" = [
        "common/batch", "common/ring", "common/reduce",
        "remesh/mod", "remesh/split", "remesh/collapse", "remesh/flip"
    ];
}

impl Shader {
    pub fn source(&self) -> String {
        let declare = |(name, _, members): (String, usize, Vec<Member>)| {
            let fields =
                members.iter().map(|field| format!("{}: {}, ", field.name, field.wgsl_type));
            format!("struct {name} {{ {}}}\n", fields.collect::<String>())
        };
        let structs: String = structs().into_iter().map(declare).collect();
        [constants::wgsl(), layout::wgsl(), structs, self.pieces.join("\n")].concat()
    }
}

/// The name, size and fields of every struct that crosses to the device.
fn structs() -> Vec<(String, usize, Vec<Member>)> {
    use kernel::*;
    macro_rules! describe {
        ($($type:ty),*) => { vec![$((<$type>::wgsl_type(), size_of::<$type>(), <$type>::members())),*] };
    }
    describe! {
        Vertex, Ring, Ray, Trellis, Report, Regions, Lattice, ObjectSpace, Meshing, Evidence,
        Position, Occupant, Pin, Search, Stiffness, Plan, SlotJob, Crop, Blur, Probe, RasterJob,
        Stretch, Integrand, PlacedModel, Encoding, RowSpan, SpanStatistics, DrawnMesh, SurfaceVertex
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    fn parse(shader: &Shader) -> naga::Module {
        let source = shader.source();
        naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)))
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
    fn every_shader_is_valid_without_optional_features() {
        for shader in ALL {
            if let Err(error) = Validator::new(ValidationFlags::all(), Capabilities::empty())
                .validate(&parse(shader))
            {
                panic!("{}: {}", shader.name, error.emit_to_string(&shader.source()));
            }
        }
    }

    #[test]
    fn shaders_lay_out_each_struct_as_rust_does() {
        let module = parse(&GEOMETRY);
        for (name, size, members) in structs() {
            let offsets = members.iter().map(|member| member.offset).collect();
            assert_eq!(layout_of(&module, &name), (size, offsets), "{name}");
        }
        assert_eq!(layout_of(&module, "Scratch").0, layout::SCRATCH_BYTES);
    }
}
