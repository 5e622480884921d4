//! Many shapes as one table, and as meshes whose vertices correspond.

use super::file_names::plain;
use super::folder::write_file;
use super::staging::Staging;
use super::table::{Cell, Column, write_columns};
use super::{Descriptors, Numbers};
use crate::fourier::{Member, Population, describe_with, instance};
use crate::geometry::Surface;
use crate::geometry::series::{Basis, Factor, Family, Sampling, Series, Term};
use crate::io::{self, Error, InFile, MeshFormat, NamedShape};
use crate::job::{Pose, Prior, Shape};
use rayon::prelude::*;
use std::io::Write;
use std::path::Path;

/// One shape of a file, or a file that gave none.
#[derive(Clone, Debug)]
pub struct Specimen {
    /// Where it came from.
    pub source: String,
    /// Its number there, or 0.
    pub label: u32,
    /// Its name there, if it has one.
    pub name: String,
    /// Whether it lies in the patient's space.
    pub is_in_patient_space: bool,
    /// Its series, or why it has none.
    pub series: Result<Series, String>,
}

impl Specimen {
    /// Describes each shape that was read from a source. If that failed, one specimen says why.
    pub fn all_of(
        source: &str,
        shapes: io::Result<Vec<NamedShape>>,
        kind: Shape,
        order: u32,
    ) -> Vec<Self> {
        let specimen = |NamedShape { label, name, surface, is_in_patient_space }| {
            let series = describe_with(&surface, kind, order, |doubt| {
                log::warn!("{source}: object {label}: {doubt}")
            })
            .map_err(|error| error.to_string());
            Self { source: source.into(), label, name, is_in_patient_space, series }
        };
        match shapes {
            Ok(shapes) => shapes.into_par_iter().map(specimen).collect(),
            Err(error) => {
                let series = Err(error.into_kind().to_string());
                vec![Self {
                    source: source.into(),
                    label: 0,
                    name: String::new(),
                    is_in_patient_space: false,
                    series,
                }]
            }
        }
    }

    /// Its series, or an error that names it.
    pub fn checked(&self) -> io::Result<&Series> {
        let object =
            if self.label == 0 { String::new() } else { format!("object {}: ", self.label) };
        self.series.as_ref().map_err(|reason| {
            Error::unsuitable(Path::new(&self.source), format!("{object}{reason}"))
        })
    }
}

/// Specimens, and the population of those that have a series.
#[derive(Clone, Debug)]
pub struct Cohort {
    specimens: Vec<Specimen>,
    population: Option<Population>,
}

impl Cohort {
    /// Aligns specimens with a prior's mean, or else with each other. Those of another kind than most become failures.
    pub fn new(
        mut specimens: Vec<Specimen>,
        prior: Option<&Prior>,
        mirrors: bool,
    ) -> crate::Result<Self> {
        let bases = || specimens.iter().flat_map(|one| &one.series).map(Series::basis);
        let is_flat = 2 * bases().filter(|basis| basis.family.is_curve()).count() > bases().count();
        let basis = prior
            .map(|prior| prior.basis)
            .or(bases().find(|basis| basis.family.is_curve() == is_flat));
        for Specimen { series, .. } in &mut specimens {
            if series.as_ref().is_ok_and(|series| Some(series.basis()) != basis) {
                let others = if prior.is_some() { "the prior" } else { "most others" };
                *series = Err(format!(
                    "it is not of the kind of {others}; describe 2D and 3D shapes apart"
                ));
            }
        }
        let shapes = Vec::from_iter(specimens.iter().flat_map(|one| &one.series).cloned());
        let population = match prior {
            _ if shapes.is_empty() => None,
            Some(prior) => Some(Population::under(prior, &shapes, mirrors)?),
            None => Some(Population::of(&shapes, mirrors)?),
        };
        Ok(Self { specimens, population })
    }

    /// `None` if no specimen has a series.
    pub fn population(&self) -> Option<&Population> {
        self.population.as_ref()
    }

    /// Each specimen, with its place in the population if it has a series.
    pub fn rows(&self) -> Vec<(&Specimen, Option<&Member>)> {
        let mut members = self.population.iter().flat_map(|all| &all.members);
        self.specimens
            .iter()
            .map(|one| (one, one.series.is_ok().then(|| members.next()).flatten()))
            .collect()
    }

    /// Those of each specimen that has a series. A surface's terms are in the population's parameters.
    pub fn descriptors(&self) -> Vec<Option<Descriptors>> {
        let of_row = |(one, member): (&Specimen, Option<&Member>)| {
            let (own, member) = (one.series.as_ref().ok()?, member?);
            let in_place = member.aligned.transformed(&member.pose.map());
            let series = if own.basis().family == Family::Harmonic { &in_place } else { own };
            Some(Descriptors {
                source: Some(one.source.clone()),
                ..Descriptors::new(one.label, &one.name, series)
            })
        };
        self.rows().into_par_iter().map(of_row).collect()
    }

    /// The table, with a row for each specimen.
    pub fn columns(&self) -> Vec<Column<'_>> {
        let rows = self.rows();
        let column =
            |name: &str, cell: for<'a> fn(&'a Specimen, Option<&Member>) -> Cell<'a>| Column {
                name: name.into(),
                cells: rows.iter().map(|&(one, member)| cell(one, member)).collect(),
            };
        let mut columns = vec![
            column("source", |one, _| Cell::Text(&one.source)),
            column("label", |one, _| Cell::Integer(one.label.into())),
            column("name", |one, _| Cell::Text(&one.name)),
            column("error", |one, _| {
                Cell::Text(one.series.as_ref().err().map_or("", |reason| reason))
            }),
            column("mirrored", |_, member| {
                Cell::Boolean(member.is_some_and(|own| own.pose.is_mirrored))
            }),
        ];
        let measured = self.descriptors().into_par_iter().zip(&rows);
        let measured: Vec<_> =
            measured.map(|(own, (_, member))| Some(measures(&own?.numbers, (*member)?))).collect();
        for (at, (name, _)) in measured.iter().flatten().take(1).flatten().enumerate() {
            let cells = measured
                .iter()
                .map(|row| row.as_ref().map_or(Cell::Empty, |row| Cell::Number(row[at].1)));
            columns.push(Column { name: name.clone(), cells: cells.collect() });
        }
        columns
    }

    /// Writes the table as CSV.
    pub fn write_table(&self, out: &mut impl Write) -> std::io::Result<()> {
        write_columns(&self.columns(), out)
    }

    /// Writes two meshes for each row into a new folder: its shape where it lay, and without its pose but for its size.
    pub fn write_meshes(&self, folder: &Path, format: MeshFormat) -> io::Result<()> {
        let Some(Population { prior, members }) = &self.population else { return Ok(()) };
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::unsuitable(
                folder,
                "the folder is not empty; give a new one for the meshes",
            ));
        }
        let (staging, sampling, rows) =
            (Staging::new(folder)?, Sampling::of(prior.basis), self.rows());
        let format = if prior.basis.family.is_curve() { MeshFormat::Vtp } else { format };
        let write = |stem: &str, shape: NamedShape| {
            let name = format!("{stem}.{}", format.extension());
            write_file(&staging.path(&name), |out| format.write_shape(&shape, out))
                .in_file(&folder.join(&name))
                .map(|()| name)
        };
        let at_size =
            |surface: Surface, scale| surface.transformed(&Pose { scale, ..Pose::IDENTITY }.map());
        let digits = rows.len().to_string().len();
        let of_row = |(at, &(one, member)): (usize, &(&Specimen, Option<&Member>))| {
            let file = Path::new(&one.source).file_name().unwrap_or_default().to_string_lossy();
            let stem = format!(
                "{:0digits$}_{}_{}",
                at + 1,
                plain(file.split('.').next().unwrap_or_default()),
                one.label
            );
            let (member, shape) = (member?, |surface, is_in_patient_space| NamedShape {
                label: one.label,
                name: one.name.clone(),
                surface,
                is_in_patient_space,
            });
            let surface = sampling.surface(&member.aligned);
            let in_place = write(
                &stem,
                shape(surface.clone().transformed(&member.pose.map()), one.is_in_patient_space),
            );
            Some([
                in_place,
                write(
                    &format!("{stem}.aligned"),
                    shape(at_size(surface, member.pose.scale), false),
                ),
            ])
        };
        let mut names: Vec<_> =
            rows.par_iter().enumerate().filter_map(of_row).flatten().collect::<io::Result<_>>()?;
        let scale =
            members.iter().map(|member| member.pose.scale).sum::<f64>() / members.len() as f64;
        let surface = at_size(sampling.surface(&instance(prior, Pose::IDENTITY, &[])), scale);
        names.push(write(
            "mean.aligned",
            NamedShape { label: 1, name: prior.name.clone(), surface, is_in_patient_space: false },
        )?);
        staging.commit(&[], &names)
    }
}

/// The names and the values of a row's numbers.
fn measures(
    numbers: &Numbers,
    Member { aligned, pose, scores, distance }: &Member,
) -> Vec<(String, f64)> {
    let Basis { family, .. } = aligned.basis();
    let axes =
        || ["x", "y", "z"].into_iter().enumerate().take(if family.is_curve() { 2 } else { 3 });
    let numbered = |name: &str, values: &mut dyn Iterator<Item = f64>| {
        Vec::from_iter((1..).zip(values).map(|(at, value)| (format!("{name}_{at}"), value)))
    };
    let (sizes, spectra) = match numbers {
        Numbers::Curve { area, perimeter, relative, .. } => (
            [("area", *area), ("perimeter", *perimeter)],
            [
                numbered("major", &mut relative.iter().map(|own| own.major)),
                numbered("minor", &mut relative.iter().map(|own| own.minor)),
            ]
            .concat(),
        ),
        Numbers::Surface { volume, area, spectrum, .. } => (
            [("volume", *volume), ("area", *area)],
            numbered("spectrum", &mut spectrum.iter().copied()),
        ),
    };
    let mahalanobis = scores.iter().map(|score| score * score).sum::<f64>().sqrt();
    let single = sizes.into_iter().chain([
        ("size", pose.scale),
        ("distance", *distance),
        ("mahalanobis", mahalanobis),
    ]);
    let mut all = Vec::from_iter(single.map(|(name, value)| (name.into(), value)));
    all.extend(axes().map(|(axis, name)| (format!("centre_{name}"), pose.centre[axis])));
    let turns =
        ["x", "y", "z"].into_iter().zip(pose.rotation).skip(if family.is_curve() { 2 } else { 0 });
    all.extend(turns.map(|(name, angle)| (format!("rotation_{name}"), angle)));
    all.extend(numbered("mode", &mut scores.iter().copied()).into_iter().chain(spectra));
    let word = |factor| match factor {
        Factor::Sin(multiple) => format!("s{multiple}"),
        Factor::Legendre(degree, _) => format!("l{degree}"),
        Factor::Cos(multiple) => format!("c{multiple}"),
        Factor::Ramp => "ramp".into(),
    };
    for (Term { u, v }, coefficient) in aligned.terms().skip(1) {
        let term = if family.is_curve() { word(u) } else { format!("{}_{}", word(v), word(u)) };
        all.extend(axes().map(|(axis, name)| (format!("{name}_{term}"), coefficient[axis])));
    }
    all
}
