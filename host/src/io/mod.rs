//! File formats: KTX2, DDS, `.astc`, image files, glTF and SVG.

pub mod apng;
mod astc;
mod basislz;
mod chain;
pub mod container;
mod contents;
mod dds;
mod decompress;
#[cfg(feature = "svg")]
pub mod drawing;
pub mod encode;
mod extract;
mod folder;
#[cfg(feature = "batch")]
pub mod gltf;
mod image_file;
pub mod info;
mod input;
mod ktx2;
mod number;
mod open;
#[cfg(feature = "cli")]
pub mod raw_video;
mod texels;
#[cfg(feature = "batch")]
pub mod texture_file;

pub use astc::require_astc_contents;
pub use dds::require_dds_format;
#[cfg(feature = "batch")]
pub use image_file::OnHeader;
#[cfg(feature = "python")]
pub use image_file::describe_samples;
