//! Reads the layers of a texture from one file each.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::base::{Error, Result};
use crate::io::OnHeader;
use crate::types::{Chain, Image};

/// Opens `files` in parallel. Together they may have `max_pixels`.
pub fn open(files: &[PathBuf], max_pixels: u64, on_header: OnHeader) -> Vec<Result<Chain>> {
    let limit = max_pixels / files.len() as u64;
    files.par_iter().map(|file| Chain::open_announcing(file, limit, on_header)).collect()
}

/// Rejects a `file` whose `chain` cannot be one layer.
pub fn require_single(chain: &Chain, file: &Path) -> Result<()> {
    let layers = chain.info.layers;
    if layers.count() > 1 {
        let reason = format!("the file is {layers}, but each layer must be a single image");
        return Err(Error::Invalid(reason).in_file(file));
    }
    Ok(())
}

/// Stacks the `images` that were read from `files`. An error names the file that differs.
pub fn stack(files: &[PathBuf], mut images: Vec<Image<'static>>) -> Result<Image<'static>> {
    if images.len() == 1 {
        return Ok(images.remove(0));
    }
    Image::stack(&images).map_err(|error| match error {
        Error::Layer { index, reason } => Error::Invalid(reason).in_file(&files[index]),
        other => other,
    })
}
