//! A chain as a folder of pictures.

use std::fs;
use std::path::Path;

use image::ImageFormat;
use rayon::prelude::*;

use super::{Pending, encode};
use crate::{Chain, Error, Level, Result};

/// No level takes its place until all have been written.
pub fn save(chain: &Chain, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|error| Error::Io(error).in_file(folder))?;
    let floats = chain.info.format.storage().sample.is_float();
    let format = if floats { ImageFormat::OpenExr } else { ImageFormat::Png };
    let write = |(number, level): (usize, Level)| {
        let path = folder.join(format!("level_{number}.{}", format.extensions_str()[0]));
        let info = chain.info.image(number as u32);
        Pending::write(&path, |writer| encode::write(&info, level.bytes, format, writer))
    };
    let levels: Vec<_> = chain.levels().collect();
    let files: Result<Vec<_>> = levels.into_par_iter().enumerate().map(write).collect();
    files?.into_iter().try_for_each(Pending::commit)
}
