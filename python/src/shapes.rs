//! Finished shapes as Fourier series, and their descriptors.

use crate::axes::{dimensions_of, mirrored, padded, reversal};
use crate::errors::{Raise, invalid};
use crate::image::{Geometry, rows};
use crate::masks::LabelArray;
use crate::settings::choice;
use crate::threads::{self, ALL_CORES};
use pellicle::Grid;
use pellicle::fourier::{DESCRIPTOR_ORDER, MAX_OUTLINE_ORDER};
use pellicle::image::Mask;
use pellicle::io::{self, NamedShape, read_chosen_shapes, shape_files, shapes_of};
use pellicle::job::{MAX_SURFACE_ORDER, Shape};
use pellicle::report::{Descriptors, Specimen};
use pellicle::shape::series::{Basis, Series};
use pellicle::shape::{Cells, Surface};
use pyo3::prelude::*;
use rayon::prelude::*;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A series's family, order and coefficients.
type SeriesFields<'py> = (String, u32, Bound<'py, PyAny>);

/// Where shapes come from.
#[derive(FromPyObject)]
pub enum ShapeSource<'py> {
    File(PathBuf),
    Labels(LabelArray<'py>, Geometry),
    Outline(Vec<[f64; 2]>, Vec<[u32; 2]>),
    Mesh(Vec<[f64; 3]>, Vec<[u32; 3]>),
}

/// Gives the shapes of a file that have some labels.
pub type Read = fn(&Path, &[u32]) -> io::Result<Vec<NamedShape>>;

/// A source that no longer needs the GIL.
enum Owned {
    File(PathBuf),
    Masks(Vec<(u32, Mask)>, Box<Grid>),
    Surface(Surface),
}

impl ShapeSource<'_> {
    /// The same source, or each file of a folder.
    fn into_owned(self, py: Python<'_>) -> PyResult<Vec<Owned>> {
        let single = |points, cells, dimensions| {
            vec![Owned::Surface(Surface { points, cells }.transformed(&reversal(dimensions)))]
        };
        Ok(match self {
            Self::File(path) => shape_files(path).raise()?.into_iter().map(Owned::File).collect(),
            Self::Labels(labels, geometry) => {
                let grid = geometry.grid(labels.shape())?;
                vec![Owned::Masks(labels.masks(py, &grid, ALL_CORES)?, grid.into())]
            }
            Self::Outline(points, segments) => single(
                points.iter().map(|point| padded(point, 0.0).into()).collect(),
                Cells::Segments(segments),
                2,
            ),
            Self::Mesh(points, triangles) => {
                single(points.into_iter().map(Into::into).collect(), Cells::Triangles(triangles), 3)
            }
        })
    }
}

impl Owned {
    /// Its name, and those of its shapes that have some labels, or all.
    fn shapes(
        self,
        place: usize,
        read: Read,
        labels: &[u32],
    ) -> (String, io::Result<Vec<NamedShape>>) {
        let shapes = match self {
            Self::File(path) => return (path.to_string_lossy().into(), read(&path, labels)),
            Self::Masks(mut masks, grid) => {
                masks.retain(|(label, _)| labels.is_empty() || labels.contains(label));
                shapes_of(&masks, &grid, &BTreeMap::new())
            }
            Self::Surface(surface) => vec![NamedShape {
                label: 1,
                name: String::new(),
                surface,
                is_in_patient_space: false,
            }],
        };
        (format!("shapes[{place}]"), Ok(shapes))
    }
}

/// How to describe the shapes of some sources.
pub struct Describing {
    pub read: Read,
    pub labels: Vec<u32>,
    pub kind: Shape,
    pub order: u32,
    /// Whether a source that cannot be read is an error, and no specimen.
    pub is_strict: bool,
}

impl Describing {
    /// They are x first.
    pub fn specimens(
        self,
        py: Python<'_>,
        sources: Vec<ShapeSource<'_>>,
    ) -> PyResult<Vec<Specimen>> {
        let mut owned = Vec::new();
        for (place, source) in sources.into_iter().enumerate() {
            owned.extend(source.into_owned(py)?.into_iter().map(|one| (place, one)));
        }
        let Self { read, labels, kind, order, is_strict } = self;
        threads::run_or_abandon(py, move |watch| {
            let of_source = |(place, source): (usize, Owned)| match source
                .shapes(place, read, &labels)
            {
                (_, Err(error)) if is_strict => Err(error),
                (name, Ok(shapes)) if !shapes.is_empty() || is_strict => {
                    let wanted = shapes.into_par_iter().filter(|_| !watch.is_cancelled());
                    Ok(wanted
                        .flat_map(|shape| Specimen::all_of(&name, Ok(vec![shape]), kind, order))
                        .collect())
                }
                (name, shapes) => {
                    let empty = io::Error::unsuitable(Path::new(&name), "it holds no such shape");
                    Ok(Specimen::all_of(&name, shapes.and(Err(empty)), kind, order))
                }
            };
            let all: Vec<_> =
                owned.into_par_iter().filter(|_| !watch.is_cancelled()).map(of_source).collect();
            Ok(all.into_iter().collect::<io::Result<Vec<_>>>().raise()?.concat())
        })
    }
}

/// The fields of a `pellicle.Series`, in order.
pub fn series_fields<'py>(py: Python<'py>, series: &Series) -> PyResult<SeriesFields<'py>> {
    let (Basis { family, order }, dimensions) = (series.basis(), dimensions_of(series));
    let numbers = series.coefficients().iter().flat_map(|term| &term.as_slice()[..dimensions]);
    let family = json!(family).as_str().unwrap_or_default().to_owned();
    Ok((family, order, rows(py, numbers.copied().collect(), dimensions)?))
}

/// Each shape's label and series, in array order.
#[pyfunction]
pub fn describe<'py>(
    py: Python<'py>,
    source: ShapeSource<'py>,
    shape: &str,
    order: Option<u32>,
) -> PyResult<Vec<(u32, SeriesFields<'py>)>> {
    let (kind, order) = (choice("shape", shape)?, order.unwrap_or(DESCRIPTOR_ORDER));
    let how =
        Describing { read: read_chosen_shapes, labels: Vec::new(), kind, order, is_strict: true };
    let fields =
        |one: &Specimen| Ok((one.label, series_fields(py, &mirrored(one.checked().raise()?))?));
    how.specimens(py, vec![source])?.iter().map(fields).collect()
}

/// The descriptors of a series, as JSON.
#[pyfunction]
pub fn descriptors(family: &str, order: u32, coefficients: Vec<Vec<f64>>) -> PyResult<String> {
    let basis = Basis { family: choice("family", family)?, order };
    let most = if basis.family.is_curve() { MAX_OUTLINE_ORDER } else { MAX_SURFACE_ORDER };
    let is_finite = coefficients.iter().flatten().all(|number| number.is_finite());
    if !((1..=most).contains(&order) && basis.terms().len() == coefficients.len() && is_finite) {
        return Err(invalid("the coefficients do not suit the order; give a finite row per term"));
    }
    let series =
        Series::with_coefficients(basis, coefficients.iter().map(|row| padded(row, 0.0).into()));
    serde_json::to_string(&Descriptors::new(1, "", &series).numbers).map_err(invalid)
}
