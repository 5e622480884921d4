//! Image files of every format, each written here byte by byte or by another library.
#![cfg(feature = "io")]

mod damage;
mod dicom;
mod dicom_codecs;
mod info;
mod label_images;
mod mapping;
mod metaimage;
mod nifti;
mod npy;
mod nrrd;
mod pictures;
mod support;
mod tiff;
mod writing;
