//! Saving a chain as a folder of images.

use std::path::Path;

use image::ImageFormat;
use rayon::prelude::*;

use super::encode;
use crate::base::pending::create_folder;
use crate::base::written::{OPEN_FILES, WrittenFile};
use crate::base::{Error, Result};
use crate::types::Chain;

/// Saves each layer of each level as a file. Files are written in groups of [`OPEN_FILES`], and
/// none appears until its whole group is written.
pub fn save(chain: &Chain, folder: &Path) -> Result<()> {
    create_folder(folder).map_err(|error| Error::Io(error).in_file(folder))?;
    let floats = chain.info.format.is_float();
    let format = if floats { ImageFormat::OpenExr } else { ImageFormat::Png };
    let layers = chain.info.pyramid.layers;
    let write = |number: u32| {
        let (level, layer) = (number / layers, number % layers);
        let prefix = if layers > 1 { format!("layer_{layer}_") } else { String::new() };
        let path = folder.join(format!("{prefix}level_{level}.{}", format.extensions_str()[0]));
        let image = chain.image(level, layer)?.converted()?;
        WrittenFile::new(&path, |writer| {
            encode::write(&image.info(), &image.packed(), format, writer)
        })
    };
    let numbers = Vec::from_iter(0..chain.info.pyramid.levels * layers);
    numbers.chunks(OPEN_FILES).try_for_each(|numbers| {
        let files: Result<Vec<_>> = numbers.par_iter().copied().map(write).collect();
        files?.into_iter().try_for_each(WrittenFile::commit)
    })
}
