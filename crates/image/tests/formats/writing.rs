//! Labels come back, from a file of the image's format, on the image's grid.

use crate::nifti::{FLOAT32, Nifti, OBLIQUE, UINT8};
use crate::support::*;
use crate::{dicom, metaimage, nifti, npy, nrrd, pictures, tiff};
use ndarray::Array3;
use pellicle_image::io::{ImageFile, LabelImage, Selection};
use pellicle_image::{Grid, Labels};
use std::io::Read;
use std::path::PathBuf;

/// Labels that differ along every axis, with `largest` in the first voxel.
fn labels_on(grid: &Grid, largest: u32) -> Labels {
    let wide = Array3::from_shape_fn(grid.shape(), |(z, y, x)| match (x + 3 * y + 7 * z) as u32 {
        0 => largest,
        label => label % 200,
    });
    match Labels::empty([0; 3], largest) {
        Labels::U8(_) => Labels::U8(wide.mapv(|label| label as u8)),
        Labels::U16(_) => Labels::U16(wide.mapv(|label| label as u16)),
        Labels::U32(_) => Labels::U32(wide),
    }
}

fn write(file: &ImageFile, labels: &Labels, folder: &Folder) -> PathBuf {
    let path = folder.path().join(file.template.file_name(labels));
    file.template.write(labels, &path).unwrap();
    path
}

#[track_caller]
fn assert_round_trip(file: &ImageFile, name: &str) {
    let grid = file.image.grid();
    for largest in [255, 65_535, 70_000, u32::MAX] {
        let (folder, labels) = (Folder::new(), labels_on(grid, largest));
        let path = write(file, &labels, &folder);
        let expected = if name == "labels.png" && largest > 65_535 { "labels.tif" } else { name };
        assert_eq!(path.file_name().unwrap(), expected);
        let back = LabelImage::open(&path, None).unwrap();
        assert_eq!(back.layers, [labels], "{name}");
        assert_eq!(
            (back.grid.unit(), back.grid.is_oriented()),
            (grid.unit(), grid.is_oriented()),
            "{name}"
        );
        assert!(
            (back.grid.voxel_to_world().matrix() - grid.voxel_to_world().matrix()).amax() < 1e-6,
            "{name}"
        );
    }
}

/// One small file of each format, with the name of its labels.
pub fn examples() -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let nifti = Nifti::new(&[2, 3, 4], UINT8).sform(2, OBLIQUE).scaling(2.0, 5.0).with(&ramp(24));
    let zipped_nrrd = format!("encoding: gzip\n{}", nrrd::OBLIQUE_FIELDS);
    let imagej = "ImageJ=1.54\nimages=3\nunit=µm\nspacing=2.5";
    let ome = tiff::ome(&[(
        r#"SizeZ="3" PhysicalSizeX="0.2" PhysicalSizeY="0.3" PhysicalSizeZ="2""#,
        "",
    )]);
    vec![
        ("a.nii.gz", gzip(&nifti), "labels.nii.gz"),
        ("a.nii", nifti, "labels.nii.gz"),
        ("a.nii", nifti::version_two(), "labels.nii.gz"),
        ("a.nrrd", nrrd::nrrd("2 3 4", &zipped_nrrd, &gzip(&ramp(24))), "labels.nrrd"),
        (
            "a.nrrd",
            nrrd::nrrd("2 3", "spacings: 2 3\nunits: \"um\" \"um\"", &ramp(6)),
            "labels.nrrd",
        ),
        (
            "a.mha",
            metaimage::metaimage("2 3 4", metaimage::OBLIQUE_FIELDS, &ramp(24)),
            "labels.mha",
        ),
        ("a.mha", metaimage::metaimage("2 3", "DistanceUnits = um", &ramp(6)), "labels.mha"),
        ("a.tif", tiff::tiff("", [1, 1], &tiff::numbered(3)), "labels.tif"),
        ("a.tif", tiff::tiff(imagej, [3, 7], &tiff::numbered(3)), "labels.tif"),
        ("a.tif", tiff::tiff(&ome, [1, 1], &tiff::numbered(3)), "labels.ome.tif"),
        ("a.dcm", dicom::DataSet::slice(4.0, 1).file(), "labels.nii.gz"),
        ("a.dcm", dicom::DataSet::image(2, 1, [1, 2]).file(), "labels.nii.gz"),
        ("a.png", pictures::grey_png(&ramp(5)), "labels.png"),
        ("a.jpg", pictures::jpeg(), "labels.png"),
        ("a.npy", npy::npy("'|u1'", "2, 3, 5", true, &ramp(30)), "labels.npy"),
        ("a.npy", npy::npy("'|u1'", "6, 5", false, &ramp(30)), "labels.npy"),
    ]
}

#[test]
fn every_format_holds_any_label_on_the_images_grid() {
    for (name, bytes, labels_name) in examples() {
        assert_round_trip(&read(name, bytes), labels_name);
    }
}

#[test]
fn folders_get_one_file() {
    assert_round_trip(&open(dicom::tilted().path()), "labels.nii.gz");
    let folder = Folder::new();
    for name in ["1.tif", "2.tif"] {
        folder.write(name, tiff::tiff("ImageJ=1.54\nunit=um", [3, 7], &tiff::numbered(1)));
    }
    assert_round_trip(&open(folder.path()), "labels.tif");
}

#[test]
fn the_labels_of_one_frame_have_only_the_spatial_axes() {
    let in_time = "space: RAST\nspace directions: (2,0,0,0) (0,3,0,0) (0,0,4,0) (0,0,0,1)\n\
        space origin: (1,2,3,4)";
    for (name, bytes, labels_name) in [
        ("a.nii", Nifti::new(&[2, 3, 2, 2], UINT8).with(&ramp(24)), "labels.nii.gz"),
        ("a.nrrd", nrrd::nrrd("2 3 2 2", in_time, &ramp(24)), "labels.nrrd"),
        (
            "a.mha",
            metaimage::metaimage("2 3 2 2", "ElementSpacing = 1 2 3 4", &ramp(24)),
            "labels.mha",
        ),
    ] {
        let selection = Selection { channel: None, frame: Some(1) };
        assert_round_trip(
            &ImageFile::open(Folder::new().write(name, bytes), selection).unwrap(),
            labels_name,
        );
    }
}

#[test]
fn nifti_labels_keep_both_forms_bit_for_bit_whatever_the_spacing_in_memory() {
    let header = Nifti::new(&[1, 1, 1], FLOAT32).pixdim([-1.0, 0.1, 0.2, 0.3]).put(123, &[3_u8]);
    let input = header.qform(1, [0.1, 0.2, 0.3, 4.0, 5.0, 6.0]).sform(4, OBLIQUE).with(&[0; 4]);
    let (folder, mut file) = (Folder::new(), read("a.nii", &input));
    file.image = file.image.with_spacing([9.0; 3]).unwrap();
    let zipped = std::fs::read(write(&file, &labels_on(file.image.grid(), 1), &folder)).unwrap();
    let mut output = Vec::new();
    flate2::read::GzDecoder::new(zipped.as_slice()).read_to_end(&mut output).unwrap();
    for geometry in [76..108, 123..124, 252..328] {
        assert_eq!(output[geometry.clone()], input[geometry]);
    }
}

#[test]
fn the_qform_of_dicom_labels_agrees_with_their_sform() {
    let cosines = [0.0, 0.6, 0.8, 1.0, 0.0, 0.0];
    let slice = |step: f64| {
        let slice = dicom::DataSet::slice(0.0, 0).at([0.0, 0.8 * step, -0.6 * step]);
        slice.decimals(dicom_dictionary_std::tags::IMAGE_ORIENTATION_PATIENT, &cosines)
    };
    let (folder, file) = (Folder::new(), open(dicom::series([0.0, 2.0].map(slice)).path()));
    let back = open(write(&file, &labels_on(file.image.grid(), 1), &folder));
    assert_eq!((back.warnings, back.itk_grid), (vec![], None));
}

#[test]
fn labels_of_many_blocks_are_the_same_file_on_any_number_of_threads() {
    let voxels = vec![0; 1100 * 1000 * 2];
    for (name, bytes) in [
        ("a.nrrd", nrrd::nrrd("1100 1000 2", "content: gzip", &voxels)),
        ("a.mha", metaimage::metaimage("1100 1000 2", "Comment = zlib", &voxels)),
        (
            "a.png",
            pictures::png([1100, 2000], png::ColorType::Grayscale, png::BitDepth::Eight, &voxels),
        ),
    ] {
        let (folder, file) = (Folder::new(), read(name, bytes));
        let labels = labels_on(file.image.grid(), 70_000);
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            std::fs::read(pool.install(|| write(&file, &labels, &folder))).unwrap()
        });
        assert!(one == three, "{name}");
        let back =
            LabelImage::open(folder.path().join(file.template.file_name(&labels)), None).unwrap();
        assert!(back.layers == [labels], "{name}");
    }
}

#[test]
fn labels_of_another_shape_are_refused() {
    let (folder, file) = (Folder::new(), read("a.nii", nifti::version_two()));
    let path = folder.path().join("labels.nii.gz");
    let message = file.template.write(&Labels::empty([2, 3, 4], 1), &path).unwrap_err().to_string();
    assert!(message.contains("[z, y, x]") && !path.exists(), "{message}");
}

#[test]
fn labels_in_memory_are_the_bytes_of_their_file() {
    let folder = tempfile::tempdir().unwrap();
    let (image, written) = (folder.path().join("a.nrrd"), folder.path().join("labels.nrrd"));
    std::fs::write(
        &image,
        "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\nencoding: text\n\n1 2 3 4",
    )
    .unwrap();
    let template =
        pellicle_image::io::ImageFile::open(&image, Default::default()).unwrap().template;
    let labels = pellicle_image::Labels::U8(ndarray::array![[[0, 1], [2, 0]]]);
    template.write(&labels, &written).unwrap();
    assert_eq!(template.to_bytes(&labels).unwrap(), std::fs::read(written).unwrap());
}
