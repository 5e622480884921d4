//! Shape priors: training one, and the poses in which to look for it.

pub mod pose_grid;
pub mod training;
