//! Points and boxes from 3D Slicer and napari, and typed ones in the patient's space.

use crate::nifti::{BALL, oblique_mirror};
use crate::support::{Desk, assert_near, assert_refused, starts_in};
use nalgebra::Matrix4;
use pellicle::Grid;
use pellicle::job::{Hint, Start};
use serde_json::{Value, json};

/// Voxel (10, 20, 30) is at RAS (80, -30, 90).
fn grid() -> Grid {
    let affine = Matrix4::new_nonuniform_scaling(&[-2.0, 1.0, 3.0].into())
        .append_translation(&[100.0, -50.0, 0.0].into());
    Grid::oriented([64; 3], affine).unwrap().with_unit("mm")
}

fn seed(name: &str) -> [Start; 1] {
    [Start::seed([10.0, 20.0, 30.0]).named(name)]
}

fn markups(markup: Value) -> Result<Vec<Start>, pellicle::io::ErrorKind> {
    starts_in(
        json!({"@schema": "markups-schema-v1.0.3.json#", "markups": [markup]}).to_string(),
        "json",
        &grid(),
        None,
    )
}

#[test]
fn json_points_are_lps_unless_they_say_otherwise() {
    let unplaced = json!({"label": "later", "position": "", "positionStatus": "undefined"});
    let placed = json!({"label": "F-1", "position": [-80, 30, 90]});
    let lps = json!({"type": "Fiducial", "controlPoints": [placed, unplaced]});
    assert_eq!(markups(lps).unwrap(), seed("F-1"));
    let ras = json!({
        "type": "Fiducial", "coordinateSystem": "RAS",
        "coordinateUnits": ["um", "UCUM", "micrometer"],
        "controlPoints": [{"position": [80e3, -30e3, 90e3], "positionStatus": "defined"}],
    });
    let Hint::Seed { centre, .. } = markups(ras).unwrap()[0].hint else { panic!("not a seed") };
    assert_near(centre, [10.0, 20.0, 30.0], 1e-9);
    assert_refused(markups(json!({"type": "Angle"})), "use a point list, a curve or an ROI");
}

#[test]
fn the_columns_of_an_rois_orientation_are_its_axes() {
    let roi = json!({
        "type": "ROI", "center": [-80, 30, 90], "size": [8, 12, 16],
        "orientation": [0, 0, 1, 1, 0, 0, 0, 1, 0],
    });
    assert_eq!(markups(roi).unwrap(), [Start::bounds([6.0, 16.0, 28.0], [14.0, 24.0, 32.0])]);
}

#[test]
fn fcsv_of_any_age() {
    let read = |system: &str, point: &str| {
        let text = format!(
            "# Markups fiducial file version = 4.11\n# CoordinateSystem = {system}\n\
             # columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n\
             1,{point},0,0,0,1,1,1,0,\"left, upper\",,vtkMRMLScalarVolumeNode1,2,0\n"
        );
        starts_in(text, "FCSV", &grid(), None)
    };
    for (system, point) in
        [("LPS", "-80,30,90"), ("1", "-80,30,90"), ("RAS", "80,-30,90"), ("0", "80,-30,90")]
    {
        assert_eq!(read(system, point).unwrap(), seed("left, upper"));
    }
    assert_refused(read("RAS", "-80,30,90"), "line 4: the RAS point");
}

#[test]
fn slicers_tables_name_their_space_in_the_header() {
    let lps = "label,l,p,s,defined,selected,visible,locked,description\n\
               7,-80,30,90,1,1,1,0,\n8,0,0,0,0,1,1,0,\n";
    assert_eq!(starts_in(lps, "csv", &grid(), None).unwrap(), seed("7"));
    assert_eq!(
        starts_in("label\tr\ta\ts\nF\t80\t-30\t90\n", "tsv", &grid(), None).unwrap(),
        seed("F")
    );
    let stack = Grid::new([64; 3], [0.2, 0.2, 1.0]).unwrap();
    assert_refused(starts_in(lps, "csv", &stack, None), "no orientation");
}

#[test]
fn napari_points_are_in_array_order() {
    let read = |text| starts_in(text, "csv", &grid(), None);
    assert_eq!(read("index,axis-0,axis-1,axis-2\n0.0,30.0,20.0,10.0\n").unwrap(), seed(""));
    assert_refused(
        read("index,axis-0,axis-1,axis-2,axis-3\n0,0,30,20,10\n"),
        "more than three axes",
    );
    assert_refused(
        read("index,shape-type,vertex-index,axis-0,axis-1\n0,polygon,0,1,1\n"),
        "shapes layer",
    );
}

#[test]
fn typed_starts_may_be_in_the_patients_space() {
    let desk = Desk::with(&BALL.image().placed(oblique_mirror()));
    let [r, a, s] = oblique_mirror().transform_point(&BALL.centre.into()).into();
    let corner = |reach: f64| format!("{},{},{}", -r + reach, -a + reach, s + reach);
    desk.segment(&format!("--space ras --seed {r},{a},{s}")).has("volume", BALL.volume(), 0.03);
    desk.segment(&format!("--space LPS --box {},{}", corner(-11.0), corner(11.0))).has(
        "volume",
        BALL.volume(),
        0.03,
    );
}

#[test]
fn a_point_is_placed_however_its_status_is_spelled() {
    let grid = Grid::new([9; 3], [1.0; 3]).unwrap();
    let count = |status: &str| {
        let point = format!(r#"{{"position": [1, 1, 1], "positionStatus": {status}}}"#);
        let file =
            format!(r#"{{"markups": [{{"type": "Fiducial", "controlPoints": [{point}]}}]}}"#);
        starts_in(file, "json", &grid, None).unwrap().len()
    };
    assert_eq!(
        [r#""Defined""#, r#""PositionDefined""#, r#""""#, "2", r#""2""#, "null"].map(count),
        [1; 6]
    );
    assert_eq!(
        [r#""Undefined""#, r#""PositionMissing""#, r#""preview""#, "0", "3"].map(count),
        [0; 5]
    );
    let header = "# CoordinateSystem = LPS\n# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID";
    let rows = "1,1,1,1,0,0,0,1,1,1,0,a,,,2,0\n2,0,0,0,0,0,0,1,1,1,0,b,,,0,0";
    assert_eq!(starts_in(format!("{header}\n{rows}"), "fcsv", &grid, None).unwrap().len(), 1);
}
