//! GeoJSON (RFC 7946) as QuPath has it: in pixels, with a name, a colour and a plane.

use super::Meshes;
use super::drawing::{Drawing, Figure, Ring, polygons};
use crate::io::ErrorKind;
use nalgebra::Point2;
use serde::Deserialize;
use serde_json::{Value, json};
use std::io::{self, Write};

/// Where the middle of the first pixel lies.
const MIDDLE: f64 = 0.5;

pub(super) fn write(meshes: &Meshes, out: &mut impl Write) -> io::Result<()> {
    let position =
        |point: &Point2<f64>| [point.x, point.y].map(|at| ((at + MIDDLE) * 1e4).round() / 1e4);
    let closed = |ring: &Ring| Vec::from_iter(ring.iter().chain(ring.first()).map(position));
    write!(out, r#"{{"type":"FeatureCollection","features":["#)?;
    for (index, part) in meshes.parts.iter().enumerate() {
        let geometry = match part.figure(&meshes.to_voxel) {
            Figure::Line(points) => {
                json!({"type": "LineString", "coordinates": Vec::from_iter(points.iter().map(position))})
            }
            Figure::Area(rings) => {
                let all = Vec::from_iter(
                    polygons(rings).iter().map(|rings| Vec::from_iter(rings.iter().map(closed))),
                );
                match &all[..] {
                    [one] => json!({"type": "Polygon", "coordinates": one}),
                    _ => json!({"type": "MultiPolygon", "coordinates": all}),
                }
            }
            _ => Value::Null,
        };
        let mut properties =
            json!({"objectType": "annotation", "measurements": {"label": part.label}});
        if !part.name.is_empty() {
            properties["name"] = part.name.into();
        }
        if let Some(colour) = part.colour {
            properties["color"] = json!(colour);
        }
        let feature = json!({"type": "Feature", "geometry": geometry, "properties": properties});
        write!(out, "{}\n{feature}", if index == 0 { "" } else { "," })?;
    }
    writeln!(out, "\n]}}")
}

/// A position may have a height after x and y.
type Position = Vec<f64>;

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Geometry {
    Point { coordinates: Position },
    MultiPoint { coordinates: Vec<Position> },
    LineString { coordinates: Vec<Position> },
    Polygon { coordinates: Vec<Vec<Position>> },
    MultiPolygon { coordinates: Vec<Vec<Vec<Position>>> },
}

/// Reads a collection, a list of features, one feature or a bare geometry.
pub(crate) fn parse(text: &str) -> Result<Vec<Drawing>, ErrorKind> {
    let invalid = |cause: serde_json::Error| {
        ErrorKind::malformed(format!(
            "this is no GeoJSON of points, lines or polygons ({cause}); export it again"
        ))
    };
    let file: Value = serde_json::from_str(text).map_err(invalid)?;
    let features = file
        .get("features")
        .unwrap_or(&file)
        .as_array()
        .map_or(std::slice::from_ref(&file), Vec::as_slice);
    let drawing = |feature: &Value| {
        let (geometry, properties) =
            (feature.get("geometry").unwrap_or(feature), &feature["properties"]);
        let own_or_class = |key| properties.get(key).unwrap_or(&properties["classification"][key]);
        let label = properties["measurements"]["label"].as_f64().or(properties["label"].as_f64());
        Ok(Drawing {
            figure: figure(Geometry::deserialize(geometry).map_err(invalid)?)?,
            // QuPath leaves the first plane unsaid.
            slice: Some(geometry["plane"]["z"].as_u64().unwrap_or(0) as usize),
            label: label.map(|label| label as u32).filter(|&label| label > 0),
            name: own_or_class("name").as_str().unwrap_or_default().into(),
            colour: Deserialize::deserialize(own_or_class("color")).ok(),
        })
    };
    features
        .iter()
        .filter(|feature| feature.get("geometry") != Some(&Value::Null))
        .map(drawing)
        .collect()
}

fn figure(geometry: Geometry) -> Result<Figure, ErrorKind> {
    let points = |positions: Vec<Position>| -> Result<Vec<_>, _> {
        let point = |position: Position| match position[..] {
            [x, y, ..] => Ok(Point2::new(x - MIDDLE, y - MIDDLE)),
            _ => Err(ErrorKind::damaged("a position lacks x or y")),
        };
        positions.into_iter().map(point).collect()
    };
    let rings = match geometry {
        Geometry::Point { coordinates } => return points(vec![coordinates]).map(Figure::Points),
        Geometry::MultiPoint { coordinates } => return points(coordinates).map(Figure::Points),
        Geometry::LineString { coordinates } => return points(coordinates).map(Figure::Line),
        Geometry::Polygon { coordinates } => coordinates,
        Geometry::MultiPolygon { coordinates } => coordinates.concat(),
    };
    let mut rings = rings.into_iter().map(points).collect::<Result<Vec<_>, _>>()?;
    rings.iter_mut().filter(|ring| ring.first() == ring.last()).for_each(|ring| _ = ring.pop());
    let is_upright = |ring: &Ring| {
        (0..4).all(|at| (ring[at] - ring[(at + 1) % 4]).iter().any(|&step| step == 0.0))
    };
    Ok(match &rings[..] {
        [ring] if ring.len() == 4 && is_upright(ring) => Figure::Rectangle([ring[0], ring[2]]),
        _ => Figure::Area(rings),
    })
}
