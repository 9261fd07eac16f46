//! Folders of PNG files, made from real textures, for the benchmarks of batches.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, ImageEncoder};
use rayon::prelude::*;
use tempfile::TempDir;

/// The number of files in the folder of small textures.
pub const FILES: usize = 200;
/// The small textures cycle through these side lengths.
pub const SIDES: [u32; 10] = [256, 256, 512, 512, 512, 1024, 1024, 1024, 1024, 2048];

/// The source images, and a folder of [`FILES`] small textures that are cut from them.
pub struct Textures {
    sources: Vec<DynamicImage>,
    pub small: TempDir,
}

impl Textures {
    /// Uses each of `paths` that is at least as large as the smallest texture.
    pub fn new<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<Self> {
        let open = |path| image::open(path).with_context(|| format!("cannot read {path:?}"));
        let mut sources = paths.map(open).collect::<Result<Vec<_>>>()?;
        sources.retain(|source| source.width().min(source.height()) >= SIDES[0]);
        ensure!(!sources.is_empty(), "no texture is at least {0}×{0}", SIDES[0]);
        let is_8_bit = |source: &DynamicImage| {
            source.color().bytes_per_pixel() == source.color().channel_count()
        };
        ensure!(sources.iter().all(is_8_bit), "every texture must have 8-bit channels");
        let textures = Self { sources, small: tempfile::tempdir()? };
        largest_first().par_bridge().try_for_each(|number| {
            let source = &textures.sources[number / SIDES.len() % textures.sources.len()];
            write_tiled(source, SIDES[number % SIDES.len()], number, &textures.input(number))
        })?;
        Ok(textures)
    }

    /// Returns the path of a small texture.
    pub fn input(&self, number: usize) -> PathBuf {
        self.small.path().join(format!("{number}.png"))
    }

    /// Returns the paths of the first texture of 512² in each cycle of sizes.
    pub fn sample(&self) -> impl Iterator<Item = PathBuf> {
        (2..FILES).step_by(SIDES.len()).map(|number| self.input(number))
    }

    /// Writes one texture of `side`² to `folder` for each source in colour that is at least a
    /// quarter as large, and returns their paths.
    pub fn write_large(&self, side: u32, folder: &Path) -> Result<Vec<PathBuf>> {
        let is_large = |source: &&DynamicImage| {
            source.color().has_color() && 4 * source.width().max(source.height()) >= side
        };
        let write = |(number, source)| {
            let path = folder.join(format!("large_{number}.png"));
            write_tiled(source, side, number, &path).map(|()| path)
        };
        Vec::from_iter(self.sources.iter().filter(is_large))
            .into_par_iter()
            .enumerate()
            .map(write)
            .collect()
    }
}

/// Returns the small textures' numbers, largest first, which is about the order that oxel uses.
pub fn largest_first() -> impl Iterator<Item = usize> {
    let mut order = Vec::from_iter(0..FILES);
    order.sort_by_key(|number| std::cmp::Reverse(SIDES[number % SIDES.len()]));
    order.into_iter()
}

/// Creates `folder` with `count` hard links, which take turns among `files`.
pub fn link(files: &[PathBuf], count: usize, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for (number, file) in (0..count).zip(files.iter().cycle()) {
        fs::hard_link(file, folder.join(format!("{number}.png")))?;
    }
    Ok(())
}

/// Writes a PNG of `side`² with the channels of `source`, which is repeated without scaling.
///
/// Each column of tiles starts at a different row of the source. Otherwise a row would repeat
/// itself, and the file would be smaller and quicker to decode than a real one.
pub fn write_tiled(source: &DynamicImage, side: u32, seed: usize, path: &Path) -> Result<()> {
    let channels = usize::from(source.color().channel_count());
    let rows = Vec::from_iter(source.as_bytes().chunks(source.width() as usize * channels));
    let mut pixels = vec![0; side.pow(2) as usize * channels];
    for (y, row) in pixels.chunks_mut(side as usize * channels).enumerate() {
        for (column, part) in row.chunks_mut(rows[0].len()).enumerate() {
            let y = (y + 397 * (column + seed)) % (2 * rows.len());
            let mirrored = y.min(2 * rows.len() - 1 - y);
            part.copy_from_slice(&rows[mirrored][..part.len()]);
        }
    }
    let file = BufWriter::new(File::create(path)?);
    let encoder =
        PngEncoder::new_with_quality(file, CompressionType::Default, FilterType::Adaptive);
    Ok(encoder.write_image(&pixels, side, side, source.color().into())?)
}
