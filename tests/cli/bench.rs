//! `pellicle bench`, on its small sizes. No test looks at how long anything took.

use crate::support::Desk;
use serde_json::Value;

#[test]
fn every_row_is_described_and_the_back_ends_agree() {
    let outcome = Desk::new().run("bench --small --runs 2 --json");
    let results: Value = serde_json::from_str(&outcome.succeeded().printed).unwrap();
    assert!(results["gpu"].is_object() || std::env::var_os("CI").is_none(), "CI needs an adapter");
    let rows = results["rows"].as_array().unwrap();
    let titles: Vec<_> = rows
        .iter()
        .map(|row| format!("{}/{}", row["workload"], row["name"]).replace('"', ""))
        .collect();
    for title in ["volume/gradient_2", "mesh/solve_step", "fourier/objective", "picture/job"] {
        assert!(titles.iter().any(|own| own == title), "{title} is not in {titles:?}");
    }
    for row in rows {
        assert!(row["parameters"]["size"].is_array() && row["bytes"].as_u64() > Some(0), "{row}");
        assert!(row["one_thread"]["runs"] == 2 && row["threads_agree"] == true, "{row}");
        if row["name"] == "job" {
            assert_eq!(row["converged"], row["parameters"]["objects"], "{row}");
        }
        if results["gpu"].is_object() {
            let (gpu, is_software) = (&row["gpu"], results["gpu"]["kind"] == "software");
            assert!(gpu["agreement"]["value"].as_f64() >= Some(0.99), "{row}");
            assert_eq!(gpu["timing"].is_null(), is_software, "{row}");
            assert!(gpu["kernel_seconds"].is_null() || !is_software, "{row}");
            assert!(gpu["counts"]["dispatches"].as_u64() > Some(0) || row["name"] == "solve_step");
        }
    }
}

#[test]
fn the_table_holds_the_workloads_that_are_named() {
    let desk = Desk::new();
    let outcome = desk.run("bench --small --runs 1 --only volume,picture --device cpu --threads 3");
    let table = &outcome.succeeded().printed;
    for words in ["3 threads", "volume: 40 x 40 x 40 voxels", "picture: 96 x 96 pixels, 9 objects"]
    {
        assert!(table.contains(words), "{words:?} is not in {table}");
    }
    assert_eq!(table.matches("not measured    yes").count(), 5, "{table}");
    assert_eq!(desk.run("bench --only nothing").code, Some(2));
    assert_eq!(desk.run("bench --device no-such-card").code, Some(1));
}
