//! Delimited text as people and spreadsheets save it.

use crate::io::ErrorKind;
use csv::StringRecord;
use pellicle_image::unit;

const DELIMITERS: [u8; 5] = *b",;\t| ";
/// The rows among which the header is looked for.
const PREAMBLE: usize = 100;

/// The rows under a header, without blank rows and comments.
pub(super) struct Sheet {
    pub header: Vec<String>,
    /// The header as it was written.
    pub spelling: Vec<String>,
    /// Whether the first column is named by one space, as ImageJ names that of its row numbers.
    pub has_imagej_numbering: bool,
    pub rows: Vec<Row>,
    delimiter: u8,
    /// Whether some number can only be read with a decimal point, and with a decimal comma.
    proven_marks: [bool; 2],
}

/// The cells of one line.
pub(super) struct Row {
    line: usize,
    cells: StringRecord,
}

impl Row {
    /// Empty where the row ends early.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    /// The column, unless its cell is empty. R and pandas spell an empty cell out.
    pub fn filled(&self, column: Option<usize>) -> Option<usize> {
        column.filter(|&column| !matches!(self.cell(column), "" | "NA" | "NaN" | "nan"))
    }

    /// A row named "#1" is no comment.
    fn is_comment(&self) -> bool {
        let has_numbers = || self.cells.iter().any(|cell| parse(cell).is_some());
        self.cell(0).starts_with("# ") || self.cell(0).starts_with('#') && !has_numbers()
    }

    /// The reason reads "cause; cure".
    pub fn error(&self, reason: impl std::fmt::Display) -> ErrorKind {
        ErrorKind::unsuitable(format!("line {}: {reason}", self.line))
    }
}

/// The text of a file in UTF-8, in UTF-16 with a byte-order mark, or as Excel on Windows saves it.
pub(super) fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    let (text, _, is_faulty) = encoding_rs::UTF_8.decode(bytes);
    if !is_faulty {
        return text;
    }
    log::warn!("a table is read as Windows-1252; if its names come out wrong, save it as UTF-8");
    encoding_rs::WINDOWS_1252.decode(bytes).0
}

/// The rows of a text that hold anything.
pub(super) fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut counted = (0, 1);
    format.from_reader(text.as_bytes()).into_records().map_while(Result::ok).filter_map(
        move |mut cells| {
            // The reader's own line count stops before the empty lines that it skips.
            let after_last = cells.position()?.byte() as usize;
            let start = text.len() - text.get(after_last..)?.trim_start_matches(['\r', '\n']).len();
            counted = (start, counted.1 + text.get(counted.0..start)?.matches('\n').count());
            if delimiter == b' ' {
                cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
            }
            cells.iter().any(|cell| !cell.is_empty()).then_some(Row { line: counted.1, cells })
        },
    )
}

impl Sheet {
    /// Finds the delimiter and the row at which `is_header` accepts the names. They are in lower
    /// case, with only their letters and digits, and without a unit.
    pub fn find(text: &str, is_header: impl Fn(&[String]) -> bool) -> Option<Self> {
        DELIMITERS.into_iter().find_map(|delimiter| {
            let mut rows = rows(text, delimiter);
            let names = |row: &Row| row.cells.iter().map(plain_name).collect::<Vec<_>>();
            let header = rows.by_ref().take(PREAMBLE).find(|row| is_header(&names(row)))?;
            Some(Self {
                spelling: header.cells.iter().map(str::to_owned).collect(),
                has_imagej_numbering: text.lines().nth(header.line - 1).is_some_and(|line| {
                    line.replace('"', "").as_bytes().starts_with(&[b' ', delimiter])
                }),
                ..Self::new(
                    names(&header),
                    rows.filter(|row| !row.is_comment()).collect(),
                    delimiter,
                )
            })
        })
    }

    /// A text that begins with a row of numbers, under a header of as many empty names.
    pub fn without_header(text: &str) -> Option<Self> {
        DELIMITERS.into_iter().find_map(|delimiter| {
            let mut rows = rows(text, delimiter).filter(|row| !row.is_comment()).peekable();
            let filled = rows.peek()?.cells.iter().filter(|cell| !cell.is_empty());
            let header: Vec<_> =
                filled.map(|cell| parse(cell).map(|_| String::new())).collect::<Option<_>>()?;
            // pandas numbers the columns of a bare array.
            rows.next_if(|row| {
                row.cells.iter().enumerate().all(|(column, cell)| cell == column.to_string())
            });
            Some(Self::new(header, rows.collect(), delimiter))
        })
    }

    pub fn new(header: Vec<String>, rows: Vec<Row>, delimiter: u8) -> Self {
        let proves = |mark, cell: &str| {
            cell.contains(mark) && !may_be_grouped(cell) && parse(cell).is_some()
        };
        let proven_marks = ['.', ',']
            .map(|mark| rows.iter().flat_map(|row| &row.cells).any(|cell| proves(mark, cell)));
        Self {
            spelling: header.clone(),
            has_imagej_numbering: false,
            header,
            rows,
            delimiter,
            proven_marks,
        }
    }

    /// Refuses rows that spill past the header, as unquoted decimal commas make them do.
    pub fn check_widths(&self) -> Result<(), ErrorKind> {
        let spills =
            |row: &&Row| row.cells.iter().skip(self.header.len()).any(|cell| !cell.is_empty());
        self.rows.iter().find(spills).map_or(Ok(()), |row| {
            Err(row.error(
                "the row has more cells than the header; \
                 with decimal commas, separate cells by semicolons",
            ))
        })
    }

    /// The column of a name.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|own| own == name)
    }

    /// Refuses the rows of several images or frames, which would all start objects in one.
    pub fn check_one(&self, what: &str) -> Result<(), ErrorKind> {
        let Some(column) = self.column(what) else { return Ok(()) };
        let other = self.rows.iter().find(|row| row.cell(column) != self.rows[0].cell(column));
        other.map_or(Ok(()), |row| {
            Err(row.error(format!("the rows are of several {what}s; keep those of one")))
        })
    }

    /// A finite number, with either decimal mark.
    pub fn number(&self, row: &Row, column: usize) -> Result<f64, ErrorKind> {
        let (cell, name) = (row.cell(column), &self.header[column]);
        let Some(number) = parse(cell) else {
            return Err(row.error(match cell {
                "" => format!("{name} is empty; fill it in, or remove the row"),
                _ => {
                    format!("{name} is {cell:?}, which is not a plain number; write it like 1234.5")
                }
            }));
        };
        let is_comma = cell.contains(',');
        let [own, other] = [is_comma, !is_comma].map(|comma| self.proven_marks[usize::from(comma)]);
        let suits_delimiter = is_comma == (self.delimiter == b';');
        if may_be_grouped(cell) && !own && (other || !suits_delimiter) {
            return Err(row.error(format!(
                "{name} is {cell:?}, whose mark may set off decimals or thousands; \
                 write thousands with no mark, and decimals with one more digit"
            )));
        }
        Ok(number)
    }

    pub fn optional_number(
        &self,
        row: &Row,
        column: Option<usize>,
    ) -> Result<Option<f64>, ErrorKind> {
        row.filled(column).map(|column| self.number(row, column)).transpose()
    }

    pub fn label(&self, row: &Row, column: Option<usize>) -> Result<Option<u32>, ErrorKind> {
        let Some(number) = self.optional_number(row, column)? else { return Ok(None) };
        match number as u32 {
            label @ 1.. if f64::from(label) == number => Ok(Some(label)),
            _ => Err(row
                .error(format!("the label is {number}; use whole numbers from 1 to {}", u32::MAX))),
        }
    }

    pub fn radius(&self, row: &Row, column: Option<usize>) -> Result<Option<f64>, ErrorKind> {
        match self.optional_number(row, column)? {
            Some(radius) if radius <= 0.0 => {
                Err(row
                    .error(format!("the radius is {radius}; make it positive, or leave it empty")))
            }
            radius => Ok(radius),
        }
    }
}

/// A column's name without a unit such as that in `X (µm)`, and that unit.
pub(super) fn split_unit(cell: &str) -> (&str, Option<&'static str>) {
    let is_bracketed = cell.ends_with([')', ']']);
    let cell = cell.trim_end_matches([')', ']', ' ']);
    match cell.rsplit_once(['(', '[', '_', ' ', '/']) {
        Some((name, "px" | "pixel" | "pixels" | "voxel" | "voxels")) => (name, Some("pixel")),
        // `X_M` and `In` are more often names than metres and inches.
        Some((name, word)) if is_bracketed || word.len() > 1 && word != "in" => {
            unit::symbol(word).map_or((cell, None), |unit| (name, Some(unit)))
        }
        _ => (cell, None),
    }
}

fn plain_name(cell: &str) -> String {
    let (name, _) = split_unit(cell);
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub(super) fn parse(cell: &str) -> Option<f64> {
    cell.replace(',', ".")
        .replace('\u{2212}', "-")
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

/// Whether a number reads as whole thousands too, as 1,234 and 1.234 do.
fn may_be_grouped(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+']).split_once(['.', ',']).is_some_and(|(head, tail)| {
        let all_digits = head.bytes().chain(tail.bytes()).all(|digit| digit.is_ascii_digit());
        all_digits && (1..=3).contains(&head.len()) && !head.starts_with('0') && tail.len() == 3
    })
}
