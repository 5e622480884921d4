//! Finding and following objects with no start, on made-up images with exact answers.

mod awkward;
mod brain;
mod cells;
mod compact;
mod membranes;
mod support;
mod tracking;
