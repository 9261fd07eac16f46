//! Reads the layers of a texture from one file each.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::reader::Reader;
use crate::base::{Error, Result, require};
use crate::io::OnHeader;
use crate::types::{Chain, Image, Layers};

/// Returns the layers that `count` inputs make as an array, a cube or an array of cubes.
pub fn of(count: usize, is_array: bool, is_cube: bool) -> Result<Layers> {
    let count = u32::try_from(count).unwrap_or(u32::MAX);
    let elements = if is_cube { count / Layers::Cube.count() } else { count };
    let layers = Layers::new(is_array.then_some(elements), is_cube);
    require!(
        !is_cube || layers.count() == count,
        "a cube has six faces, +X -X +Y -Y +Z -Z, and {count} were given"
    );
    require!(layers.count() == count, "{count} inputs need an array or a cube");
    Ok(layers)
}

/// Opens `files` in parallel. Together they may have `max_pixels`.
pub fn open(
    files: &[PathBuf],
    reader: Reader,
    max_pixels: u64,
    on_header: OnHeader,
) -> Vec<Result<Chain>> {
    let limit = max_pixels / files.len() as u64;
    files.par_iter().map(|file| reader.chain(file, limit, on_header)).collect()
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
