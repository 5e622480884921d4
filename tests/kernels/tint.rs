//! The shaders are valid in a browser too, whose compiler is stricter about barriers than wgpu's.

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
#[ignore = "needs Node.js, and `npm install` in .ci/tint; .ci/run does both"]
fn tint_accepts_every_module() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shaders");
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let sources = pellicle::internals::all_sources();
    assert!(sources.len() > 30);
    for (name, source, has_subgroups) in sources {
        // naga refuses this line, and takes subgroups without it.
        let directive = if has_subgroups { "enable subgroups;\n" } else { "" };
        fs::write(folder.join(format!("{name}.wgsl")), [directive, &source].concat()).unwrap();
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/tint/check.mjs");
    assert!(Command::new("node").arg(script).arg(folder).status().unwrap().success());
}
