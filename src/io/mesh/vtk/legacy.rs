//! The legacy format, in which 3D Slicer saves models by default. Only its geometry is read.

use super::numbers::{NumberType, parse_number, whole_numbers};
use super::{not_polydata, split_cells};
use crate::io::ErrorKind;
use crate::io::mesh::soup::{CellKind, Soup, whole};
use crate::io::mesh::{find, tagged_space};

pub(in crate::io::mesh) fn parse(bytes: &[u8]) -> Result<Soup, ErrorKind> {
    let mut input = Input { rest: bytes, is_binary: false };
    let (version, title) = (input.line(), input.line());
    input.is_binary = input.word().eq_ignore_ascii_case("BINARY");
    let dataset = [input.word(), input.word()].join(" ");
    if !version.starts_with(b"# vtk DataFile") || !dataset.eq_ignore_ascii_case("DATASET POLYDATA")
    {
        return Err(not_polydata());
    }
    // Field data may come before the points.
    input.rest = &input.rest[find(input.rest, "\nPOINTS ").ok_or(ErrorKind::Truncated)?..];

    let mut soup = Soup { space: tagged_space(title), ..Soup::default() };
    loop {
        let cell = match input.word() {
            "POINTS" => {
                let count = input.count()?;
                soup.add_points(&input.typed_numbers(count.saturating_mul(3))?)?;
                continue;
            }
            "METADATA" => {
                input.line();
                while !input.line().trim_ascii().is_empty() {}
                continue;
            }
            "VERTICES" => None,
            "LINES" => Some(CellKind::Line),
            "POLYGONS" => Some(CellKind::Polygon),
            "TRIANGLE_STRIPS" => Some(CellKind::Strip),
            _ => return Ok(soup),
        };
        input.cells(|corners| cell.map_or(Ok(()), |cell| soup.add_cell(cell, 0, corners)))?;
    }
}

#[derive(Clone, Copy)]
struct Input<'a> {
    rest: &'a [u8],
    is_binary: bool,
}

impl<'a> Input<'a> {
    fn line(&mut self) -> &'a [u8] {
        let line = self.rest.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        self.rest = &self.rest[line.len()..];
        line
    }

    /// Empty at the end of the text.
    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_ascii_start();
        let word = rest.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        self.rest = &rest[word.len()..];
        str::from_utf8(word).unwrap_or_default()
    }

    fn number(&mut self) -> Result<f64, ErrorKind> {
        match self.word() {
            "" => Err(ErrorKind::Truncated),
            word => parse_number(word),
        }
    }

    fn count(&mut self) -> Result<usize, ErrorKind> {
        Ok(whole(self.number()?)? as usize)
    }

    fn typed_numbers(&mut self, count: usize) -> Result<Vec<f64>, ErrorKind> {
        let name = self.word();
        self.numbers(name, count)
    }

    fn numbers(&mut self, type_name: &str, count: usize) -> Result<Vec<f64>, ErrorKind> {
        if !self.is_binary {
            return (0..count).map(|_| self.number()).collect();
        }
        self.line();
        let number_type = NumberType::named(type_name, true)?;
        let bytes = self.rest.split_off(..count.saturating_mul(number_type.width));
        Ok(number_type.decode(bytes.ok_or(ErrorKind::Truncated)?))
    }

    /// Up to version 4 each cell's size precedes it; from version 5 offsets come first.
    fn cells(
        &mut self,
        mut visit: impl FnMut(&[u32]) -> Result<(), ErrorKind>,
    ) -> Result<(), ErrorKind> {
        let (count, size) = (self.count()?, self.count()?);
        let mut ahead = *self;
        if ahead.word() == "OFFSETS" {
            *self = ahead;
            let offsets = whole_numbers(self.typed_numbers(count)?)?;
            if self.word() != "CONNECTIVITY" {
                return Err(ErrorKind::damaged("its cells have no CONNECTIVITY"));
            }
            let corners = whole_numbers(self.typed_numbers(size)?)?;
            return split_cells(&corners, &offsets).try_for_each(|cell| visit(cell?));
        }
        let numbers = whole_numbers(self.numbers("int", size)?)?;
        let mut rest = numbers.as_slice();
        while let Some(&size) = rest.split_off_first() {
            visit(rest.split_off(..size as usize).ok_or(ErrorKind::Truncated)?)?;
        }
        Ok(())
    }
}
