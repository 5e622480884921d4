//! Cells as the basins between walls.

mod basins;
mod flood;
mod membranes;
mod territories;
mod zone;

use super::raster::Raster;
use crate::Result;
use crate::image::{Grid, Mask};
use crate::job::Start;
use crate::policy::Policy;
use membranes::Membranes;
use rayon::prelude::*;
use std::sync::Arc;
use zone::Zone;

/// The cell of each start, or all cells if there is none. The relief's walls are bright.
pub fn cells(
    relief: Raster,
    grid: &Grid,
    starts: &[Start],
    whole: &Arc<Policy>,
) -> Result<Vec<Option<Mask>>> {
    let policy = &whole.find.basins;
    let membranes = Membranes::of(relief, policy)?;
    if starts.is_empty() {
        return Ok(membranes.cells(policy).into_iter().map(Some).collect());
    }
    let zones: Vec<_> = starts.par_iter().map(|start| Zone::of(&start.hint, grid, whole)).collect();
    Ok(territories::territories(membranes, &zones, policy))
}
