//! Label images and masks as starts.

use crate::nifti::{BALL, Ball, Nifti, oblique_mirror};
use crate::support::Desk;
use nalgebra::{Matrix4, Vector3};
use pellicle::Grid;
use pellicle::io::LabelImage;

const ROUGH: Ball = Ball { radius: 9.0, ..BALL };

#[test]
fn label_numbers_above_65535_are_kept() {
    let desk = Desk::with(&BALL.image());
    desk.write("start.nii", ROUGH.mask(70_000.0).bytes());
    let outcome = desk.segment("--from start.nii");
    assert_eq!(outcome.column("label"), ["70000"]);
    assert_eq!(outcome.labels().iter().max(), Some(&70_000));
}

#[test]
fn a_ragged_mask_is_cleaned_up() {
    let hole = Ball { radius: 3.0, ..BALL }.mask(1.0);
    let speck = Ball { centre: [40.0, 3.0, 3.0], radius: 1.5, ..BALL }.mask(1.0);
    let desk = Desk::with(&BALL.image());
    desk.write(
        "start.nii",
        ROUGH.mask(1.0).with(&hole, |a, b| a - b).with(&speck, f32::max).bytes(),
    );
    desk.segment("--from start.nii").has("volume", BALL.volume(), 0.03);
}

#[test]
fn a_mask_on_another_grid_is_placed_by_its_own_geometry() {
    let desk = Desk::with(&BALL.image().placed(oblique_mirror()));
    let centre = oblique_mirror().transform_point(&BALL.centre.into());
    let coarse = Ball { size: [14; 3], spacing: [2.0; 3], centre: [6.0; 3], ..ROUGH };
    let affine =
        Matrix4::new_scaling(2.0).append_translation(&(centre.coords - Vector3::repeat(12.0)));
    desk.write("start.nii", coarse.mask(3.0).placed(affine).bytes());
    desk.segment("--from start.nii").has("volume", BALL.volume(), 0.03);

    desk.write("elsewhere.nii", coarse.mask(3.0).bytes());
    desk.segment("--from elsewhere.nii").refuses("outside the image, since it has 14 x 14 x 14");
}

#[test]
fn a_mask_with_another_spacing_is_told_from_the_image() {
    let desk = Desk::with(&BALL.image());
    desk.write("start.nii", ROUGH.mask(1.0).placed(Matrix4::new_scaling(1.1)).bytes());
    let messages = desk.segment("--from start.nii").succeeded().messages.clone();
    assert!(messages.contains("44 x 40 x 36 voxels of 1.1 x 1.1 x 1.1"), "{messages}");

    let labels = LabelImage::open(desk.path("start.nii"), None).unwrap();
    let error = labels.masks_on(&Grid::new([22, 20, 18], [0.5; 3]).unwrap()).unwrap_err();
    assert!(error.to_string().contains("image has 22 x 20 x 18 voxels of 0.5 x 0.5 x 0.5;"));
}

#[test]
fn resampling_keeps_each_voxel_in_its_place() {
    let desk = Desk::new();
    let flipped = Matrix4::new_nonuniform_scaling(&[-2.0, 1.0, 1.0].into())
        .append_translation(&[6.5, 0.0, 0.0].into());
    desk.write(
        "start.nii",
        Nifti { size: [4, 1, 1], affine: flipped, voxels: vec![5.0, 0.0, 2.0, 2.0] }.bytes(),
    );
    let labels = LabelImage::open(desk.path("start.nii"), None).unwrap();
    let spans = |grid: Grid| -> Vec<_> {
        let masks = labels.masks_on(&grid).unwrap();
        assert!(masks.iter().all(|(_, mask)| mask.inside.iter().all(|&inside| inside)));
        masks.iter().map(|(label, mask)| (*label, mask.corner[0], mask.inside.len())).collect()
    };
    assert_eq!(
        spans(Grid::oriented([8, 1, 1], Matrix4::identity()).unwrap()),
        [(2, 0, 4), (5, 6, 2)]
    );
    // Without an orientation, the same field of view is matched by index.
    assert_eq!(spans(Grid::new([8, 1, 1], [1.0; 3]).unwrap()), [(2, 4, 4), (5, 0, 2)]);
    assert!(labels.masks_on(&Grid::new([20, 1, 1], [1.0; 3]).unwrap()).is_err());
}

#[test]
fn an_image_in_place_of_labels_is_refused() {
    let (desk, mut greys) = (Desk::with(&BALL.image()), BALL.image());
    greys.voxels.iter_mut().for_each(|voxel| *voxel = (*voxel * 100.0).round() % 200.0);
    desk.write("greys.nii", greys.bytes());
    desk.segment("--from greys.nii").refuses("grey levels");
    desk.segment("--from image.nii").refuses("whole numbers");
}
