//! Fourier descriptors as JSON: `coefficients.json`, and the output of `describe`.

use crate::fourier::{Ellipse, Ellipses, spectrum};
use crate::geometry::series::{Basis, Factor, Series};
use crate::job::Object;
use serde::Serialize;
use std::io::{self, Write};

/// One shape in numbers.
#[derive(Clone, Debug, Serialize)]
pub struct Descriptors {
    /// The file that it came from, if it was described.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The object's number.
    pub label: u32,
    /// Its name.
    pub name: String,
    /// The prior that fitted it best.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prior: Option<String>,
    /// The family and the order.
    #[serde(flatten)]
    pub basis: Basis,
    /// The numbers.
    #[serde(flatten)]
    pub numbers: Numbers,
}

/// The numbers of a curve or of a surface.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Numbers {
    /// Each list has a row per harmonic, from the first.
    Curve {
        /// The area inside.
        area: f64,
        /// The length.
        perimeter: f64,
        /// The paper's a₀ and c₀.
        centre: [f64; 2],
        /// a, b, c and d, from the curve's own start and in its own direction.
        raw: Vec<[f64; 4]>,
        /// Each ellipse's axes, rotation and phase.
        refined: Vec<Ellipse>,
        /// The same without pose, start point or direction.
        relative: Vec<Ellipse>,
    },
    /// A surface.
    Surface {
        /// The volume inside.
        volume: f64,
        /// The area.
        area: f64,
        /// The size of each frequency's part beside the first's, whatever the pose.
        spectrum: Vec<f64>,
        /// Each term's factor in u, its factor in v, and its x, y and z.
        terms: Vec<(Factor, Factor, [f64; 3])>,
        /// Of a tube: points along its middle.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        centre_line: Vec<[f64; 3]>,
        /// Its diameter at each of those.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        diameters: Vec<f64>,
    },
}

impl Descriptors {
    /// The descriptors of a series.
    pub fn new(label: u32, name: impl Into<String>, series: &Series) -> Self {
        let (basis, integrals) = (series.basis(), series.integrals());
        let numbers = if basis.family.is_curve() {
            let ellipses = Ellipses::of(series);
            let (refined, relative, Ellipses { centre, raw }) =
                (ellipses.refined(), ellipses.relative(), ellipses);
            Numbers::Curve {
                area: integrals.content.abs(),
                perimeter: integrals.boundary,
                centre,
                raw,
                refined,
                relative,
            }
        } else {
            let terms = series
                .terms()
                .map(|(term, coefficient)| (term.u, term.v, coefficient.into()))
                .collect();
            let (centre_line, diameters) = series
                .centre_line()
                .iter()
                .map(|at| (<[f64; 3]>::from(at.centre), at.diameter))
                .unzip();
            Numbers::Surface {
                centre_line,
                diameters,
                volume: integrals.content,
                area: integrals.boundary,
                spectrum: spectrum(series),
                terms,
            }
        };
        Self { source: None, label, name: name.into(), prior: None, basis, numbers }
    }

    /// Those of an object to which a Fourier model was fitted.
    pub fn of_object(object: &Object) -> Option<Self> {
        let fit = object.fourier.as_ref()?;
        Some(Self {
            prior: fit.prior.clone(),
            ..Self::new(object.label, &object.name, &fit.series)
        })
    }
}

/// Writes one JSON document, with a line for each object.
pub fn write_descriptors(
    objects: impl IntoIterator<Item = Descriptors>,
    out: &mut impl Write,
) -> io::Result<()> {
    write!(out, r#"{{"format": 1, "objects": ["#)?;
    for (index, object) in objects.into_iter().enumerate() {
        writeln!(out, "{}", if index == 0 { "" } else { "," })?;
        serde_json::to_writer(&mut *out, &object)?;
    }
    writeln!(out, "\n]}}")
}
