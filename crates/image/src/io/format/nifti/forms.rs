//! Where a NIfTI image lies: its qform, its sform, and which of them each library believes.

use super::header::{FORM_CODES, Header, PIXDIM, QFORM, SFORM, UNITS, Version};
use crate::io::error::Outcome;
use crate::io::header::{Warning, geometry};
use crate::{Grid, unit};
use nalgebra::{Matrix3, Matrix3x4, Matrix4, Quaternion, UnitQuaternion, Vector3};

/// The form code for the scanner's own coordinates.
const SCANNER: f64 = 1.0;

const UNITS_BY_CODE: [Option<&str>; 4] = [None, Some("m"), Some("mm"), Some("um")];

/// How far from orthonormal ITK lets an sform's axes be.
const ITK_SHEAR_TOLERANCE: f64 = 1e-4;

/// The grid by nibabel's rule, and the one by ITK's rule where that differs.
pub fn grids(
    header: &Header,
    size: [usize; 3],
    warnings: &mut Vec<Warning>,
) -> Outcome<(Grid, Option<Grid>)> {
    let [_, steps @ .., _, _, _, _] = header.get(PIXDIM);
    let mut spacing_warnings = Vec::new();
    let spacing = geometry::usable_spacing(steps, size, &mut spacing_warnings);
    let is_nifti = header.version != Version::Analyze;
    let [qform_code, sform_code] = if is_nifti { header.get(FORM_CODES) } else { [0.0; 2] };
    let mut place = |name: &str, code: f64, matrix: Matrix4<f64>| {
        let grid = (code > 0.0).then(|| Grid::oriented(size, matrix))?;
        grid.inspect_err(|_| {
            warnings.push(format!("the {name} is not invertible, and is ignored").into())
        })
        .ok()
    };
    let qform = place("qform", qform_code, qform(header, spacing));
    let sform = place("sform", sform_code, sform(header, size));
    if sform.is_none() {
        warnings.append(&mut spacing_warnings);
    }

    let itk_choice = match (&qform, &sform) {
        (Some(qform), Some(sform)) => {
            let itk_takes_sform = sform_code == SCANNER && is_orthogonal(sform);
            if !qform.coincides_with(sform) {
                let others =
                    if itk_takes_sform { "" } else { ", but 3D Slicer and ITK-SNAP use the qform" };
                warnings.push(
                    format!("the qform and the sform differ; the sform is used{others}").into(),
                );
            }
            Some(if itk_takes_sform { sform } else { qform })
        }
        (qform, sform) => qform.as_ref().or(sform.as_ref()),
    };
    let unit = unit(header).filter(|_| is_nifti);
    let itk_grid =
        itk_choice.and_then(|grid| in_millimetres(&grid.with_spacing(spacing).ok()?, unit));
    let grid = sform.or(qform).map_or_else(|| Grid::new(size, spacing), Ok)?;
    let itk_grid = itk_grid.filter(|itk_grid| !itk_grid.coincides_with(&grid));
    Ok((geometry::with_unit(grid, unit), itk_grid))
}

/// Makes a grid the header's sform and its qform. No qform can be sheared, so it gets the slices'
/// normal for its third axis, which is also how ITK reads a series from a tilted gantry.
pub fn set_grid(header: &mut Header, grid: &Grid) {
    let (matrix, axes) = (grid.voxel_to_world().matrix(), unit_axes(grid));
    let handedness = axes.determinant().signum();
    let normal = axes.column(0).cross(&axes.column(1));
    let turn = UnitQuaternion::face_towards(&normal, &axes.column(1).into_owned());
    let turn = turn.imag() * turn.w.signum();
    let [x, y, z] = grid.spacing();
    header.set(PIXDIM, [handedness, x, y, z, 1.0, 1.0, 1.0, 1.0]);
    header.set(QFORM, [turn.x, turn.y, turn.z, matrix.m14, matrix.m24, matrix.m34]);
    header.set(SFORM, std::array::from_fn(|index| matrix[(index / 4, index % 4)]));
    header.set(FORM_CODES, [SCANNER; 2]);
}

fn qform(header: &Header, spacing: [f64; 3]) -> Matrix4<f64> {
    let [b, c, d, x, y, z] = header.get(QFORM);
    let squared = 1.0 - b * b - c * c - d * d;
    // Below this the remainder is rounding, and the turn is by 180 degrees, as in `nifti1_io.c`.
    let a = if squared < 1e-7 { 0.0 } else { squared.sqrt() };
    let handedness = if header.get(PIXDIM)[0] < 0.0 { -1.0 } else { 1.0 };
    UnitQuaternion::from_quaternion(Quaternion::new(a, b, c, d))
        .to_homogeneous()
        .prepend_nonuniform_scaling(&Vector3::new(spacing[0], spacing[1], spacing[2] * handedness))
        .append_translation(&Vector3::new(x, y, z))
}

fn sform(header: &Header, size: [usize; 3]) -> Matrix4<f64> {
    let mut rows = Matrix3x4::from_row_slice(&header.get(SFORM));
    if size[2] == 1 && rows.column(2) == Vector3::zeros() {
        rows.set_column(2, &rows.column(0).cross(&rows.column(1)).normalize());
    }
    rows.insert_row(3, 0.0)
}

fn unit(header: &Header) -> Option<&'static str> {
    UNITS_BY_CODE.get(header.get(UNITS)[0] as usize & 7).copied().flatten()
}

/// That of an unknown unit, where NIfTI has none for the grid's.
pub fn code_of_unit(grid: &Grid) -> f64 {
    UNITS_BY_CODE.iter().position(|&unit| unit == grid.unit()).unwrap_or(0) as f64
}

fn in_millimetres(grid: &Grid, unit: Option<&str>) -> Option<Grid> {
    let ratio = unit.map_or(1.0, |unit| unit::ratio(unit, "mm"));
    Some(Grid::oriented(grid.size(), grid.voxel_to_world().matrix() * ratio).ok()?.with_unit("mm"))
}

fn unit_axes(grid: &Grid) -> Matrix3<f64> {
    let matrix = grid.voxel_to_world().matrix();
    Matrix3::from_columns(&[0, 1, 2].map(|axis| matrix.column(axis).xyz().normalize()))
}

fn is_orthogonal(grid: &Grid) -> bool {
    let axes = unit_axes(grid);
    (axes * axes.transpose()).is_identity(ITK_SHEAR_TOLERANCE)
}
