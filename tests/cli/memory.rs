//! Batches in little memory.
#![cfg(target_os = "linux")]

use crate::support::{Desk, PROGRAM};
use pellicle::Grid;
use pellicle::phantom::Nuclei;
use std::process::{Command, Stdio};

const OPTIONS: &str = "--preset nuclei --device cpu -o out";

fn write_field(desk: &Desk, name: &str, side: usize) {
    let image =
        Nuclei::on(Grid::new([side, side, 1], [1.0; 3]).unwrap(), 12.0).with_noise(0.2, 1).image();
    desk.write(name, pellicle::phantom::as_nrrd(&image));
}

#[test]
fn an_image_that_does_not_fit_fails_alone_and_by_name() {
    let desk = Desk::new();
    write_field(&desk, "small.nrrd", 96);
    desk.write("copy.nrrd", std::fs::read(desk.path("small.nrrd")).unwrap());
    let header = "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 7000 7000\nencoding: raw\n\n";
    desk.write("large.nrrd", [header.as_bytes(), &[0, 9].repeat(7000 * 7000 / 2)].concat());
    // Nuclei would be sought in tiles, but a flood needs the whole image.
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -v 700000 && exec "$0" "$@""#, PROGRAM]);
    let outcome = desk.launch(
        limited,
        "batch small.nrrd large.nrrd copy.nrrd --threads 1 --preset membranes --device cpu -o out",
    );
    assert_eq!(outcome.code, Some(1), "{}", outcome.messages);
    assert!(outcome.messages.contains("large.nrrd: it needs about"), "{}", outcome.messages);
    assert!(
        ["small", "copy"].iter().all(|name| desk.path(&format!("out/{name}/run.json")).exists())
    );
}

#[test]
fn images_that_grow_larger_stay_within_the_memory_that_is_given() {
    let desk = Desk::new();
    write_field(&desk, "0.nrrd", 96);
    write_field(&desk, "1.nrrd", 1200);
    (2..5).for_each(|at| {
        desk.write(&format!("{at}.nrrd"), std::fs::read(desk.path("1.nrrd")).unwrap())
    });
    let arguments =
        format!("batch 0.nrrd 1.nrrd 2.nrrd 3.nrrd 4.nrrd --threads 4 --memory 0.15 {OPTIONS}");
    let mut command = Command::new(PROGRAM);
    let mut child = command
        .args(arguments.split(' '))
        .current_dir(desk.path(""))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (status, mut peak_kb) = (format!("/proc/{}/status", child.id()), 0_u64);
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(&status).unwrap_or_default();
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
        peak_kb = peak.map_or(peak_kb, |peak| peak.parse().unwrap());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert!(child.wait().unwrap().success());
    assert!((40_000..180_000).contains(&peak_kb), "{peak_kb} kB");
}
