//! Image files of every format, each written here byte by byte or by another library.

mod damage;
mod dicom;
mod dicom_codecs;
mod dicom_encodings;
mod dicom_geometry;
mod dicom_values;
mod folders;
mod label_images;
mod mapping;
mod metaimage;
mod nifti;
mod npy;
mod nrrd;
mod pictures;
mod support;
mod tiff;
mod tiff_chunks;
mod tiff_dialects;
mod writing;
