//! The `pellicle` program, run as a user would on files that the tests write.

#![cfg(feature = "cli")]

mod awkward_images;
mod bad_input;
mod batch;
mod bench;
mod commands;
mod finding;
mod folder;
mod fourier;
mod info;
mod keeping;
mod label_starts;
mod manifests;
mod markups;
mod memory;
mod meshes;
mod nifti;
mod outputs;
mod plates;
mod populations;
mod replay;
mod resuming;
mod support;
mod tables;
mod tracking;
