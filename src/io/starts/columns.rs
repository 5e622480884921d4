//! What the columns of a table mean.

use crate::io::{ErrorKind, Space};

/// The column names of a point, x first. The third is optional.
type Names = [&'static str; 3];

/// Plain names, TrackMate's and Imaris's, and ImageJ's for the centre of mass.
const POINTS: [Names; 3] =
    [["x", "y", "z"], ["positionx", "positiony", "positionz"], ["xm", "ym", "zm"]];

/// The centroid in voxels, in Pellicle's own table.
const OWN: Names = ["centroidi", "centroidj", "centroidk"];

const BOXES: [[Names; 2]; 4] = [
    [["x0", "y0", "z0"], ["x1", "y1", "z1"]],
    [["x1", "y1", "z1"], ["x2", "y2", "z2"]],
    [["xmin", "ymin", "zmin"], ["xmax", "ymax", "zmax"]],
    [["minx", "miny", "minz"], ["maxx", "maxy", "maxz"]],
];

/// The columns of each point in a row, x first.
#[derive(Debug)]
pub(super) enum Geometry {
    Point(Vec<usize>),
    Box([Vec<usize>; 2]),
}

impl Geometry {
    pub fn columns(&self) -> Vec<usize> {
        match self {
            Self::Point(columns) => columns.clone(),
            Self::Box(corners) => corners.concat(),
        }
    }
}

/// Where a table keeps what.
#[derive(Debug)]
pub(super) struct Columns {
    pub geometry: Geometry,
    /// The space that the names declare.
    pub space: Option<Space>,
    pub label: Option<usize>,
    pub name: Option<usize>,
    pub radius: Option<usize>,
    /// Marks the rows as points along outlines.
    pub vertex: Option<usize>,
    pub outline: Option<usize>,
    /// Slicer's flag for a point that has been placed.
    pub defined: Option<usize>,
    /// Marks the rows as Pellicle's results, of which some have no position.
    pub status: Option<usize>,
}

impl Columns {
    /// `None` if the names hold no coordinates.
    pub fn recognise(header: &[String]) -> Option<Self> {
        let column = |name: &str| header.iter().position(|own| own == name);
        let point = |names: Names| {
            Some(names.into_iter().map_while(column).collect::<Vec<_>>())
                .filter(|columns| columns.len() >= 2)
        };
        let world = |names, space| {
            point(names).filter(|columns| columns.len() == 3).map(|columns| (columns, space))
        };
        let napari = || {
            let mut axes: Vec<_> = (0..).map_while(|axis| column(&format!("axis{axis}"))).collect();
            axes.reverse();
            (axes.len() >= 2).then_some((axes, None))
        };
        let own = || point(OWN).map(|columns| (columns, Some(Space::Voxel)));
        let seeds = (POINTS.into_iter().find_map(point).map(|columns| (columns, None)))
            .or_else(own)
            .or_else(|| world(["r", "a", "s"], Some(Space::Ras)))
            .or_else(|| world(["l", "p", "s"], Some(Space::Lps)))
            .or_else(napari);
        let boxes = BOXES.into_iter().find_map(|[low, high]| Some([point(low)?, point(high)?]));
        let (geometry, space) = match (boxes, seeds) {
            (Some(corners), _) => (Geometry::Box(corners), None),
            (None, seeds) => seeds.map(|(columns, space)| (Geometry::Point(columns), space))?,
        };
        Some(Self {
            geometry,
            space,
            label: column("label").or_else(|| column("id")),
            name: column("name"),
            radius: column("radius").or_else(|| column("r").filter(|_| space.is_none())),
            vertex: column("vertex"),
            outline: column("loop"),
            defined: column("defined").or_else(|| column("positionstatus")),
            status: column("status").filter(|_| column(OWN[0]).is_some()),
        })
    }

    /// The columns of a point, if the rows are points along outlines.
    pub fn outline_point(&self) -> Option<&[usize]> {
        if let Geometry::Point(point) = &self.geometry {
            self.vertex.and(Some(point))
        } else {
            None
        }
    }

    /// Refuses a header that could be read in two ways, and in a table that a person made, warns
    /// of columns that go unused.
    pub fn check(&self, header: &[String], is_by_hand: bool) -> Result<(), ErrorKind> {
        let mut used = self.geometry.columns();
        used.extend(
            [self.label, self.name, self.radius, self.vertex, self.outline].into_iter().flatten(),
        );
        let mut unused = unused(header, |column| used.contains(&column))?;
        unused.retain(|&name| name != "curvature");
        if unused.contains(&"shapetype") {
            return Err(ErrorKind::unsupported(
                "this is a napari shapes layer; convert it to labels, or save a points layer",
            ));
        }
        if matches!(&self.geometry, Geometry::Point(axes) if axes.len() > 3) {
            return Err(ErrorKind::unsuitable(
                "the points have more than three axes; \
                 remove those of time and channel, and number the rest from axis-0",
            ));
        }
        if is_by_hand
            && self.space.is_none()
            && !header.contains(&"axis0".to_owned())
            && !unused.is_empty()
        {
            log::warn!("these columns of the table are not used: {}", unused.join(", "));
        }
        Ok(())
    }
}

/// The names of the columns that are not used. Refuses a header that has a used name twice.
pub(super) fn unused(
    header: &[String],
    is_used: impl Fn(usize) -> bool,
) -> Result<Vec<&str>, ErrorKind> {
    let names = |wanted: bool| -> Vec<_> {
        let columns = (0..header.len()).filter(|&column| is_used(column) == wanted);
        columns.map(|column| header[column].as_str()).filter(|name| !name.is_empty()).collect()
    };
    let unused = names(false);
    match names(true).into_iter().find(|name| unused.contains(name)) {
        Some(name) => {
            Err(ErrorKind::unsuitable(format!("two columns are named {name}; remove one")))
        }
        None => Ok(unused),
    }
}
