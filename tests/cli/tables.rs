//! Tables of starts, as people save them.

use crate::nifti::BALL;
use crate::support::{Desk, assert_near, assert_refused, starts_in};
use pellicle::Grid;
use pellicle::io::Space;
use pellicle::io::{ErrorKind, read_shapes};
use pellicle::job::{Hint, Start};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn read(text: impl AsRef<[u8]>) -> Result<Vec<Start>, ErrorKind> {
    starts_in(text, "csv", &Grid::new([2000, 64, 64], [1.0; 3]).unwrap(), None)
}

#[test]
fn a_table_from_a_spreadsheet_starts_a_fit() {
    let desk = Desk::with(&BALL.image());
    desk.write("seeds.CSV", "\u{feff}Label; X; Y; Z; Radius\r\n\r\n7;21,0;20,5;18;7,5\r\n;;;;\r\n");
    let outcome = desk.segment("--from seeds.CSV");
    outcome.has("volume", BALL.volume(), 0.03);
    assert_eq!(outcome.column("label"), ["7"]);
}

#[test]
fn each_way_of_saving_a_table_gives_the_same_starts() {
    let expected = [Start::ball([1.5, 2.0, 3.0], 4.25).labelled(7)];
    let tables = [
        "label,x,y,z,radius\n7,1.5,2,3,4.25",
        "label\tx\ty\tz\tradius\r7\t1,5\t2\t3\t4,25\r",
        "Seeds of 3 May, second try\n\n;;\nRADIUS;Z;Y;X;ID\n4,25;3;2;1,5;7,0\n\n",
        "sep=,\n\"label\",\"x\",\"y\",\"z\",\"radius\",\n\"7\",\"1,5\",\"2\",\"3\",\"4,25\",\n",
        ",label,x,y,z,radius\n0,7,1.5e0,+2,3.,4.25\n#checked twice\n# 1,8,5,5,5,5\n",
        "label   x    y  z  radius\n    7   1.5  2  3  4.25\n",
        "# label, x, y, z, radius\n7, 1.5, 2, 3, 4.25\n",
    ];
    for table in tables {
        assert_eq!(read(table).unwrap(), expected, "{table}");
    }
    let utf_16: Vec<_> =
        format!("\u{feff}{}", tables[1]).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf_16).unwrap(), expected);
}

#[test]
fn boxes_names_and_gaps() {
    let bounds = Start::bounds([1.0, 2.0, 3.0], [4.0, 5.0, 6.0]);
    assert_eq!(
        read("label,x0,y0,z0,x1,y1,z1\nliver,4,2,3,1,5,6").unwrap(),
        [bounds.clone().named("liver")]
    );
    assert_eq!(read("x_min,x_max,y_min,y_max,z_min,z_max\n1,4,2,5,3,6").unwrap(), [bounds]);
    assert_eq!(
        read("name,label,x,y,z,radius\n#1,,1,2,3,NA").unwrap(),
        [Start::seed([1.0, 2.0, 3.0]).named("#1")]
    );
}

#[test]
fn thousands_are_never_taken_for_decimals() {
    let x = |x| [Start::seed([x, 2.5, 3.0])];
    assert_eq!(read("x,y,z\n1.234,2.5,3").unwrap(), x(1.234));
    assert_eq!(read("x\ty\tz\n1,234\t2,5\t3").unwrap(), x(1.234));
    for table in ["x,y,z\n\"1,234\",2.5,3", "x;y;z\n1.234;2,5;3", "x\ty\tz\n1,234\t2\t3"] {
        assert_refused(read(table), "decimals or thousands");
    }
}

#[test]
fn a_message_names_the_line_and_the_cause() {
    let tables = [
        ("left,top,slice\n1,2,3\n", "no row names the columns"),
        ("7,1,2,3\n", "no header, and its rows are not the 3 numbers"),
        ("1,2,3\n4,5\n", "line 2: z is empty"),
        ("x,y,z\n1,5,2,5,3,5\n", "line 2: the row has more cells"),
        ("x,y,z\r\n\r\n1,2,3\r\n\r\n1,2\r\n", "line 5: z is empty"),
        ("x,y,z\n1,2,3 mm\n", "line 2: z is \"3 mm\""),
        ("x,y\n1,2\n", "line 2: the image is 3D"),
        ("x,y,z,x\n1,2,3,4\n", "two columns are named x"),
        ("label,x,y,z\n0,1,2,3\n", "line 2: the label is 0"),
        ("label,x,y,z\n4,1,2,3\n4,5,6,7\n", "line 3: the label 4 is used twice"),
        ("x,y,z,radius\n1,2,3,-1\n", "line 2: the radius is -1"),
        ("x,y,z\n1,200,3\n", "line 2: the point [1.0, 200.0, 3.0] lies outside"),
    ];
    for (table, words) in tables {
        assert_refused(read(table), words);
    }
}

#[test]
fn excel_on_windows_need_not_save_utf_8() {
    let expected = [Start::seed([1.0, 2.0, 3.0]).named("tête")];
    assert_eq!(read(b"name,x,y,z\nt\xeate,1,2,3").unwrap(), expected);
}

#[test]
fn rows_of_one_number_an_axis_need_no_header() {
    let expected = [Start::seed([1.5, 2.0, 3.0]), Start::seed([4.0, 5.0, 6.0])];
    for table in [
        "1.5,2,3\n4,5,6",
        "1,5;2;3;\r\n4;5;6;",
        "# seeds\n1.5e+00 2 3\n4 5 6\n",
        "0,1,2\n1.5,2,3\n4,5,6",
    ] {
        assert_eq!(read(table).unwrap(), expected, "{table}");
    }
}

#[test]
fn a_column_tells_outlines_apart_only_if_its_cells_repeat() {
    let desk = Desk::new();
    let outlines = |table: &str| -> Vec<_> {
        desk.write("outlines.csv", table);
        let shapes = read_shapes(desk.path("outlines.csv")).unwrap().into_iter();
        shapes.map(|shape| (shape.label, shape.name, shape.surface.points.len())).collect()
    };
    for table in
        ["0\t0\n8\t0\n6\t3", "id,x,y\n0,0,0\n1,8,0\n2,6,3", "label,x,y\na,0,0\nb,8,0\nc,6,3"]
    {
        assert_eq!(outlines(table), [(1, String::new(), 3)], "{table}");
    }
    let two = |a: &str, b: &str| {
        outlines(&format!("id,x,y\n{a},0,0\n{a},8,0\n{a},6,3\n{b},0,0\n{b},4,0\n{b},3,3"))
    };
    assert_eq!(two("4", "9"), [(4, String::new(), 3), (9, String::new(), 3)]);
    assert_eq!(two("leaf", "bud"), [(1, "leaf".to_owned(), 3), (2, "bud".to_owned(), 3)]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_name_and_number_survive_any_delimiter_and_column_order(
        name in "[a-zé][a-z ,;\t\"\n]{0,8}[a-z]",
        centre in prop::array::uniform3(0.0..60.0),
        order in Just([0, 1, 2, 3]).prop_shuffle(),
        delimiter in prop::sample::select(&b",;\t"[..]),
        mark in prop::sample::select(&[".", ","][..]),
    ) {
        let [x, y, z] = centre.map(|number: f64| number.to_string().replace('.', mark));
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        for row in [["name", "x", "y", "z"], [&name, &x, &y, &z]] {
            writer.write_record(order.map(|column| row[column])).unwrap();
        }
        let starts = read(writer.into_inner().unwrap()).unwrap();
        prop_assert_eq!(starts, [Start::seed(centre).named(name)]);
    }
}

#[test]
fn positions_that_are_lengths_are_placed_by_the_voxel_size() {
    let grid = Grid::new([40, 40, 10], [0.5, 0.5, 2.0]).unwrap().with_unit("um");
    let seeds = |table: &str, space| starts_in(table, "csv", &grid, space).unwrap().remove(0).hint;
    for (table, space) in [
        ("x,y,z\n5,10,6", Some(Space::Physical)),
        ("X (µm),Y (µm),Z (µm)\n5,10,6", None),
        ("x_nm,y_nm,z_nm\n5000,10000,6000", None),
        ("x (m),y (m),z (m)\n5e-6,10e-6,6e-6", None),
        ("Position X,Position Y,Position Z,Unit\n5000,10000,6000,nm", None),
        ("Results\n\" \",\"X\",\"Y\",\"Z\"\n1,5.25,10.25,6", None),
        ("x [px],y [px],z [px]\n10,20,3", None),
        (" ,Area,X,Y,Slice\n1,78,5.25,10.25,4", None),
        ("Area,X,Y,Slice\n78,10,20,4", Some(Space::Voxel)),
        (
            "ID,POSITION_X,POSITION_Y,POSITION_Z\nSpot ID,X,Y,Z\nID,X,Y,Z\n,(micron),(micron),(micron)\n0,5,10,6",
            None,
        ),
        ("index,axis-0,axis-1,axis-2\n0,6,10,5", Some(Space::Physical)),
    ] {
        let Hint::Seed { centre, .. } = seeds(table, space) else { panic!("{table}") };
        assert_near(centre, [10.0, 20.0, 3.0], 1e-9);
    }
    for table in ["x,y,z,radius_px\n10,20,3,6", "x_nm,y_nm,z_nm,radius\n5000,10000,6000,3000"] {
        assert_eq!(seeds(table, None), Start::ball([10.0, 20.0, 3.0], 3.0).hint);
    }
    let refused =
        |table: &str, grid, words| assert_refused(starts_in(table, "csv", grid, None), words);
    refused("x_um,y_um,z_nm\n1,1,1", &grid, "several units");
    refused("POSITION_X,POSITION_Y,POSITION_Z,FRAME\n1,1,1,0\n1,1,1,1", &grid, "several frames");
    refused("image,x,y,z\na,1,1,1\nb,2,2,2", &grid, "several images");
    let plain = Grid::new([9, 9, 1], [1.0; 3]).unwrap();
    for table in ["x_um,y_um\n1,1", "x_mm,y_mm\n1,1", "Area,X,Y\n0.003,2,2"] {
        refused(table, &plain, "--spacing");
    }
    refused("x,y\n0.1,0.2\n0.3,0.1", &plain, "first pixel");
    let shifted = nalgebra::Translation3::new(-4.0, 0.0, 0.0).to_homogeneous();
    refused("x_mm,y_mm,z_mm\n1,1,1", &Grid::oriented([9; 3], shifted).unwrap(), "the patient's");
}

#[test]
fn lengths_are_those_of_the_file_that_imagej_saw_and_outlines_have_units_too() {
    let [file, given] = [1.0, 1.6].map(|side| Grid::new([40, 40, 1], [side; 3]).unwrap());
    let target = pellicle::io::Target { grid: &given, slicer_grid: &file, space: None };
    let hint = |table: &str| {
        pellicle::io::parse_starts(table.as_bytes(), "csv", &target).unwrap().remove(0).hint
    };
    assert_eq!(hint("Area,X,Y\n314,10.5,20.5"), Start::seed([10.0, 20.0, 0.0]).hint);
    assert_eq!(hint("Area,X,Y\n3.14,8.8,4"), Start::seed([5.0, 2.0, 0.0]).hint);
    let Hint::Surface(outline) = hint("vertex,x_px,y_px\n0,8,8\n1,16,8\n2,8,16") else { panic!() };
    assert_near(outline.points[1], [16.0, 8.0, 0.0], 1e-9);
}

#[test]
fn the_table_of_a_result_is_a_start() {
    let desk = Desk::with(&BALL.image());
    desk.write("seeds.csv", "label,name,x,y,z\n7,=ball,21,20,18");
    let first = desk.segment("--from seeds.csv --spacing 2,2,2");
    let unfitted = b"9,none,no_boundary,false,0,0,0,,,,,,,,,,,,0,4,mm\n";
    desk.write("objects.csv", [&first.file("objects.csv")[..], unfitted].concat());
    let again = desk.segment("--from objects.csv --spacing 2,2,2");
    assert_eq!([again.column("label"), again.column("name")], [["7"], ["'=ball"]]);
    again.has("volume", first.number("volume"), 0.01);
    assert!(!again.messages.contains("not used"));
}
