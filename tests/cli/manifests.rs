//! Tables of images and their starts.

use crate::nifti::BALL;
use crate::support::Desk;
use pellicle::io::{Entry, Mark, Result, read_manifest};

fn entries(text: impl AsRef<[u8]>) -> Result<Vec<Entry>> {
    let desk = Desk::new();
    desk.write("study.csv", text);
    read_manifest(desk.path("study.csv"))
}

#[test]
fn a_seed_is_read_however_it_is_saved() {
    for text in [
        "image,x,y,z\na b.nii,1.5,2,3\n",
        "\u{feff}My study\r\n\r\nZ;Y;X;File name\r\n3;2;1,5;a b.nii\r\n;;;\r\n",
        "image\tseed\tnotes\na b.nii\t(1.5, 2, 3)\tfine\n",
        "image,start\n# the first\na b.nii,\"1.5,2,3\"\n",
        "image;start\na b.nii;1,5 2 3\n",
        "image,x,y,z,x0,y0,z0,x1,y1,z1\na b.nii,1.5,2,3,NA,NA,NA,,,\n",
    ] {
        let [entry] = &entries(text).unwrap()[..] else { panic!("{text}") };
        assert_eq!(entry.name, "a b.nii");
        assert_eq!(entry.starts.marks, [Mark::Seed(vec![1.5, 2.0, 3.0])], "{text}");
    }
}

#[test]
fn rows_of_one_image_and_frame_are_one_entry() {
    let entries = entries("image,frame,x,y,z\na,0,1,2,\nb,,,,\na,1,3,4,\na,0,5,6,\n").unwrap();
    let found: Vec<_> =
        entries.iter().map(|entry| (&*entry.name, entry.frame, entry.starts.marks.len())).collect();
    assert_eq!(found, [("a", Some(0), 2), ("b", None, 0), ("a", Some(1), 1)]);
    assert_eq!(entries[0].starts.marks[1], Mark::Seed(vec![5.0, 6.0]));
}

#[test]
fn two_spellings_of_a_path_are_one_image() {
    let [entry] = &entries("image,x,y\na,1,2\n./a,3,4\n").unwrap()[..] else { panic!() };
    assert_eq!(entry.starts.marks.len(), 2);
}

#[test]
fn what_is_unclear_is_refused_by_its_line() {
    for (text, words) in [
        ("x,y\n1,2\n", "no row names the columns"),
        ("image,x,y\n", "it lists no image"),
        ("image,x,y\na,1,2\n,1,2\n", "line 3: it names no image"),
        ("image,x,y\na,1,\n", "line 2: y is empty"),
        ("image,seed\na,1,2,3\n", "line 2: the row has more cells"),
        ("image,start\na,1 2 3 4 5\n", "is no seed and no box"),
        ("image,x,y,box\na,1,2,0 0 5 5\n", "its own row"),
        ("image,from\na,one.nii\na,two.nii\n", "line 3: the image has a file of starts"),
        ("image,label\na,study.csv\n", "name the column mask"),
        ("image,frame\na,-1\n", "whole numbers from 0"),
        ("image,x,y,x\na,1,2,3\n", "two columns are named x"),
    ] {
        let message = entries(text).unwrap_err().to_string();
        assert!(message.contains(words), "{words:?} is not in {message:?}");
    }
}

#[test]
fn each_image_takes_its_own_start_or_the_typed_one() {
    let desk = Desk::new();
    for name in ["a", "b", "c"] {
        desk.write(&format!("study/scans/{name}.nii"), BALL.image().bytes());
    }
    desk.write("study/b_mask.nii", BALL.mask(4.0).bytes());
    let manifest = "image,label,name,x,y,z,radius,start\nscans\\a.nii,7,ball,21,20,18,6,\n\
                    scans/b.nii,,,,,,,b_mask.nii\nscans/c.nii,,,,,,,\n";
    desk.write("study/list.csv", manifest);
    let outcome = desk.run("batch --manifest study/list.csv --box 9,10,6,31,32,28 -o out");
    assert_eq!(outcome.column("label"), ["7", "4", "1"]);
    assert_eq!(outcome.column("name"), ["ball", "", ""]);
    assert_eq!(outcome.column("status"), ["converged"; 3]);
    let again = desk.segment_file("study/scans/a.nii", "--settings out/a/run.json");
    assert_eq!(again.file("objects.csv"), outcome.file("a/objects.csv"));
}
