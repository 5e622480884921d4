//! The options that say where the objects are.

use super::numbers::{self, Labels, Numbers};
use crate::io::{Mark, Space, StartRequest};
use clap::{ArgGroup, ArgMatches, Args, Command, FromArgMatches};
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Starts (with none, the objects are searched for)")]
#[command(group(ArgGroup::new("points").args(["seeds", "lines", "from"]).multiple(true)))]
#[command(group(ArgGroup::new("starts").args(["seeds", "boxes", "lines", "around", "from"]).multiple(true)))]
struct Flags {
    /// A point inside an object; repeat it for more objects
    #[arg(long = "seed", value_name = "X,Y[,Z]")]
    #[arg(value_parser = numbers::point, allow_hyphen_values = true)]
    seeds: Vec<Numbers>,

    /// The radius of a ball around each seed that lies inside its object, or of a line's tube, in the
    /// image's unit
    #[arg(long, value_name = "R")]
    #[arg(value_parser = numbers::positive, allow_negative_numbers = true, requires = "points")]
    radius: Option<f64>,

    /// Roughly an object's bounds, or if flat its bounds on one slice; repeat it for more objects
    #[arg(long = "box", value_name = "X0,Y0[,Z0],X1,Y1[,Z1]")]
    #[arg(value_parser = numbers::corners, allow_hyphen_values = true)]
    boxes: Vec<Numbers>,

    /// The ends of an object's longest diameter in a slice; for an open curve or a tube, points along it;
    /// may be repeated
    #[arg(long = "line", value_name = "X,Y[,Z],X,Y[,Z],...")]
    #[arg(value_parser = numbers::line, allow_hyphen_values = true)]
    lines: Vec<Numbers>,

    /// Shrink from outside on to the outermost boundary, from the box if one is given
    #[arg(long, conflicts_with = "points")]
    around: bool,

    /// A label image, mask, mesh, outline, table of seeds or boxes, Slicer markups or napari points
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,

    /// Search only within this mask or label image
    #[arg(long, value_name = "MASK", conflicts_with = "starts")]
    within: Option<PathBuf>,

    /// Leave out these objects of --from
    #[arg(long, value_name = "N[,M...]", value_delimiter = ',', requires = "from")]
    drop: Vec<u32>,

    /// Make one object of these in --from, with the first one's label; may be repeated
    #[arg(long, value_name = "N,M[,...]", value_parser = numbers::labels, requires = "from")]
    merge: Vec<Labels>,

    /// A point that the nearest start's object must hold, to add a missing part; may be repeated
    #[arg(long, value_name = "X,Y[,Z]")]
    #[arg(value_parser = numbers::point, allow_hyphen_values = true, requires = "starts")]
    inside: Vec<Numbers>,

    /// A point that the nearest start's object must not hold, to mend a leak; may be repeated
    #[arg(long, value_name = "X,Y[,Z]")]
    #[arg(value_parser = numbers::point, allow_hyphen_values = true, requires = "starts")]
    outside: Vec<Numbers>,

    /// A point that its boundary must pass through; may be repeated
    #[arg(long, value_name = "X,Y[,Z]")]
    #[arg(value_parser = numbers::point, allow_hyphen_values = true, requires = "starts")]
    through: Vec<Numbers>,

    /// The space of typed coordinates, and of files that name none [default: voxel]
    #[arg(long, ignore_case = true)]
    space: Option<Space>,
}

/// The flags with seeds, boxes and lines in the order in which they were typed, which a derived parser
/// would lose.
pub struct Starts(pub StartRequest);

impl FromArgMatches for Starts {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let Flags {
            seeds,
            radius,
            boxes,
            lines,
            around,
            from,
            within,
            drop,
            merge,
            inside,
            outside,
            through,
            space,
        } = Flags::from_arg_matches(matches)?;
        let positions = |id| matches.indices_of(id).into_iter().flatten();
        let seeds = positions("seeds").zip(seeds.into_iter().map(|point| Mark::Seed(point.0)));
        let boxes = positions("boxes").zip(boxes.into_iter().map(|corners| Mark::Box(corners.0)));
        let lines = positions("lines").zip(lines.into_iter().map(|points| Mark::Line(points.0)));
        let mut marks: Vec<_> = seeds.chain(boxes).chain(lines).collect();
        marks.sort_by_key(|&(position, _)| position);
        let marks = marks.into_iter().map(|(_, mark)| mark).collect();
        let [inside, outside, through] = [inside, outside, through]
            .map(|points| points.into_iter().map(|point| point.0).collect());
        Ok(Self(StartRequest {
            marks,
            tags: Vec::new(),
            radius,
            around,
            from,
            within,
            drop,
            merge: merge.into_iter().map(|labels| labels.0).collect(),
            inside,
            outside,
            through,
            space,
        }))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|starts| *self = starts)
    }
}

impl Args for Starts {
    fn augment_args(command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args_for_update(command)
    }
}
