//! Tables that list images, each with its starts.

use super::columns::{self, Columns, Geometry};
use super::dialects::Dialect;
use super::sheet::{self, Row, Sheet};
use super::{Mark, StartRequest, Tag};
use crate::io::{ErrorKind, InFile, Result, Space, whole_path};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const IMAGE: [&str; 7] = ["image", "images", "imagepath", "imagefile", "file", "filename", "path"];
/// Each holds a start in one cell, or names a file of starts.
const START: [&str; 5] = ["start", "from", "mask", "seed", "box"];

/// One image of a batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// What tables call the image: its path as it was written.
    pub name: String,
    /// The image's file or folder.
    pub path: PathBuf,
    /// The channel, if not the batch's.
    pub channel: Option<usize>,
    /// Or its name.
    pub channel_name: Option<String>,
    /// The time point, if not the batch's.
    pub frame: Option<usize>,
    /// The starts, if not the batch's.
    pub starts: StartRequest,
    /// What else is known of it, such as its well or its treatment: the name and the text of more columns for the tables.
    pub columns: Vec<(String, String)>,
}

impl Entry {
    /// An image with nothing of its own.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let name = path.to_string_lossy().into_owned();
        Self {
            name,
            path,
            channel: None,
            channel_name: None,
            frame: None,
            starts: StartRequest::default(),
            columns: Vec::new(),
        }
    }
}

/// Reads a table of images and their starts. Rows with the same image, channel and frame become
/// one entry. Paths count from the table's folder.
pub fn read_manifest(path: impl AsRef<Path>) -> Result<Vec<Entry>> {
    let path = path.as_ref();
    let bytes = std::fs::read(path).in_file(path)?;
    let home = path.parent().unwrap_or(path);
    Manifest::parse(&bytes, home).and_then(|manifest| manifest.entries()).in_file(path)
}

struct Manifest<'a> {
    sheet: Sheet,
    home: &'a Path,
    image: usize,
    channel: Option<usize>,
    frame: Option<usize>,
    label: Option<usize>,
    name: Option<usize>,
    radius: Option<usize>,
    within: Option<usize>,
    /// The columns that are only carried along.
    others: Vec<usize>,
    /// The columns that hold a whole start each.
    starts: Vec<usize>,
    /// The columns that hold one coordinate each.
    geometries: Vec<Geometry>,
    space: Option<Space>,
}

impl<'a> Manifest<'a> {
    fn parse(bytes: &[u8], home: &'a Path) -> Result<Self, ErrorKind> {
        let image = |header: &[String]| IMAGE.into_iter().find_map(|name| position(header, name));
        let sheet = Sheet::find(&sheet::decode(bytes), |header| image(header).is_some());
        let Some((image, mut sheet)) = sheet.and_then(|sheet| Some((image(&sheet.header)?, sheet)))
        else {
            return Err(ErrorKind::unsuitable(
                "no row names the columns; start the table with image,x,y,z or image,start",
            ));
        };
        sheet.check_widths()?;
        // Each name is cleared as it is used: boxes hide seeds, and a manifest may have both.
        let (mut header, mut geometries, mut space) = (sheet.header.clone(), Vec::new(), None);
        while let Some(columns) = Columns::recognise(&header) {
            columns.geometry.columns().into_iter().for_each(|column| header[column].clear());
            let declared = match Dialect::of(&mut sheet, &columns.geometry.columns())? {
                Dialect::Measured(unit) if unit != "pixel" => {
                    return Err(ErrorKind::unsuitable(
                        "its positions are lengths, and a manifest names no unit; give them in \
                         each image's own under the names x, y and z, and add --space physical",
                    ));
                }
                _ => columns.space,
            };
            space = space.or(declared);
            geometries.push(columns.geometry);
        }
        header[image].clear();
        let mut take = |name| position(&header, name).inspect(|&column| header[column].clear());
        let mut manifest = Self {
            within: take("within"),
            others: Vec::new(),
            channel: take("channel"),
            frame: take("frame"),
            label: take("label"),
            name: take("name"),
            radius: take("radius").or_else(|| take("r")),
            starts: START.into_iter().filter_map(take).collect(),
            sheet,
            home,
            image,
            geometries,
            space,
        };
        columns::unused(&manifest.sheet.header, |column| header[column].is_empty())?;
        manifest.others.extend((0..header.len()).filter(|&column| !header[column].is_empty()));
        Ok(manifest)
    }

    fn entries(&self) -> Result<Vec<Entry>, ErrorKind> {
        let (mut entries, mut places) = (Vec::new(), HashMap::new());
        for row in &self.sheet.rows {
            let name = row.cell(self.image);
            if name.is_empty() {
                return Err(row.error("it names no image; fill it in, or remove the row"));
            }
            let is_name = |column: &usize| row.cell(*column).contains(char::is_alphabetic);
            let channel_name =
                row.filled(self.channel).filter(is_name).map(|column| row.cell(column).to_owned());
            let channel = self.index(row, self.channel.filter(|_| channel_name.is_none()))?;
            let (path, frame) = (self.locate(name), self.index(row, self.frame)?);
            let place = *places
                .entry((whole_path(&path), channel, channel_name.clone(), frame))
                .or_insert_with(|| {
                    let columns = self
                        .others
                        .iter()
                        .map(|&column| (self.sheet.spelling[column].clone(), String::new()))
                        .collect();
                    entries.push(Entry {
                        name: name.to_owned(),
                        channel,
                        channel_name,
                        frame,
                        columns,
                        ..Entry::new(path)
                    });
                    entries.len() - 1
                });
            let Entry { starts, columns, .. } = &mut entries[place];
            self.add_starts(row, starts)?;
            if let Some(column) = row.filled(self.within) {
                starts.within = Some(self.locate(row.cell(column)));
            }
            // An image's rows may differ, or only the first may be filled in.
            for ((_, all), cell) in
                columns.iter_mut().zip(self.others.iter().map(|&column| row.cell(column)))
            {
                if !cell.is_empty() && all != cell && !all.split("; ").any(|known| known == cell) {
                    *all = if all.is_empty() { cell.into() } else { format!("{all}; {cell}") };
                }
            }
        }
        if entries.is_empty() {
            return Err(ErrorKind::unsuitable("it lists no image; add a row for each"));
        }
        Ok(entries)
    }

    fn add_starts(&self, row: &Row, request: &mut StartRequest) -> Result<(), ErrorKind> {
        let mut marks = Vec::new();
        for geometry in &self.geometries {
            marks.extend(self.mark(row, geometry)?);
        }
        for column in self.starts.iter().filter_map(|&column| row.filled(Some(column))) {
            match (row.cell(column), numbers(row.cell(column))) {
                (_, Some(point)) if matches!(point.len(), 2 | 3) => marks.push(Mark::Seed(point)),
                (_, Some(corners)) if matches!(corners.len(), 4 | 6) => {
                    marks.push(Mark::Box(corners));
                }
                (cell, Some(_)) => {
                    return Err(row.error(format!(
                        "{cell:?} is no seed and no box; give 2 or 3 numbers, or 4 or 6"
                    )));
                }
                (cell, None) if cell.eq_ignore_ascii_case("around") => request.around = true,
                (cell, None) => {
                    let path = self.locate(cell);
                    if *request.from.get_or_insert_with(|| path.clone()) != path {
                        return Err(row.error("the image has a file of starts already; give one"));
                    }
                }
            }
        }
        if marks.len() > 1 {
            return Err(row.error("it holds a seed and a box; give each start its own row"));
        }
        let radius = self.sheet.radius(row, self.radius)?;
        let Some(mark) = marks.pop() else {
            if row.filled(self.label).is_some_and(|label| self.locate(row.cell(label)).is_file()) {
                return Err(
                    row.error("its label is a file; to start from it, name the column mask")
                );
            }
            request.radius = request.radius.or(radius);
            return Ok(());
        };
        let name = self.name.map_or("", |column| row.cell(column)).to_owned();
        request.marks.push(mark);
        request.tags.push(Tag { label: self.sheet.label(row, self.label)?, name, radius });
        request.space = self.space;
        Ok(())
    }

    /// `None` if the row leaves these columns empty. A 2D image leaves z empty.
    fn mark(&self, row: &Row, geometry: &Geometry) -> Result<Option<Mark>, ErrorKind> {
        if geometry.columns().into_iter().all(|column| row.filled(Some(column)).is_none()) {
            return Ok(None);
        }
        let point = |columns: &[usize]| {
            let depth = columns[2..].iter().filter_map(|&column| row.filled(Some(column)));
            let given = columns[..2].iter().copied().chain(depth);
            given.map(|column| self.sheet.number(row, column)).collect::<Result<Vec<_>, _>>()
        };
        Ok(Some(match geometry {
            Geometry::Point(centre) => Mark::Seed(point(centre)?),
            Geometry::Box([corner, opposite]) => {
                Mark::Box([point(corner)?, point(opposite)?].concat())
            }
        }))
    }

    fn index(&self, row: &Row, column: Option<usize>) -> Result<Option<usize>, ErrorKind> {
        match self.sheet.optional_number(row, column)? {
            Some(number) if number != number as usize as f64 => {
                Err(row.error(format!("{number} is no channel or frame; use whole numbers from 0")))
            }
            number => Ok(number.map(|number| number as usize)),
        }
    }

    /// Beside the manifest, or failing that in the working folder; with slashes of either kind.
    fn locate(&self, written: &str) -> PathBuf {
        let spellings = [written.to_owned(), written.replace('\\', "/")];
        let beside = spellings.iter().map(|spelling| self.home.join(spelling));
        let mut candidates = beside.chain(spellings.iter().map(PathBuf::from));
        candidates.find(|path| path.exists()).unwrap_or_else(|| self.home.join(written))
    }
}

fn position(header: &[String], name: &str) -> Option<usize> {
    header.iter().position(|own| own == name)
}

/// The numbers of a cell such as `90,108,90`, `90 108 90` or `(90,5; 108; 90)`.
fn numbers(cell: &str) -> Option<Vec<f64>> {
    let list = cell.trim_matches(['(', ')', '[', ']']).trim();
    let separator = [";", ", ", " "].into_iter().find(|&mark| list.contains(mark)).unwrap_or(",");
    list.split(separator).map(str::trim).filter(|part| !part.is_empty()).map(sheet::parse).collect()
}
