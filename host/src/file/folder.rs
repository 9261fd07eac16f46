//! A chain as a folder of pictures.

use std::fs;
use std::io::{self, Seek, Write};
use std::path::Path;

use image::{ExtendedColorType, ImageFormat};
use oxel_shared::float::Float;
use oxel_shared::storage::{Sample, Storage};
use rayon::prelude::*;

use super::Pending;
use crate::image::Channels;
use crate::{Chain, Error, Level, Result};

/// No level takes its place until all have been written.
pub fn save(chain: &Chain, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|error| Error::Io(error).in_file(folder))?;
    let storage = chain.info.format.storage();
    let format = if matches!(storage.sample, Sample::U8 | Sample::U16) {
        ImageFormat::Png
    } else {
        ImageFormat::OpenExr
    };
    let file = chain.info.file.unwrap_or(Channels { grey: false, opaque: false });
    let channels = Channels {
        grey: format == ImageFormat::Png && (file.grey || storage.channels == 1),
        opaque: file.opaque || storage.channels < 4,
    };
    let write = |(number, level): (usize, Level)| {
        let path = folder.join(format!("level_{number}.{}", format.extensions_str()[0]));
        Pending::write(&path, |writer| encode(level, storage, channels, format, writer))
    };
    let levels: Vec<_> = chain.levels().collect();
    let files: Result<Vec<_>> = levels.into_par_iter().enumerate().map(write).collect();
    files?.into_iter().try_for_each(Pending::commit)
}

/// Writes a level with only the channels that its file needs.
fn encode(
    level: Level,
    storage: Storage,
    channels: Channels,
    format: ImageFormat,
    writer: &mut (impl Write + Seek),
) -> Result<()> {
    use ExtendedColorType::*;
    let (picks, [bytes, shorts, floats]): (&[usize], _) = match (channels.grey, channels.opaque) {
        (true, true) => (&[0], [L8, L16, L8]),
        (true, false) => (&[0, 3], [La8, La16, La8]),
        (false, true) if storage.channels == 1 => (&[0, 0, 0], [Rgb8, Rgb16, Rgb32F]),
        (false, true) => (&[0, 1, 2], [Rgb8, Rgb16, Rgb32F]),
        (false, false) => (&[0, 1, 2, 3], [Rgba8, Rgba16, Rgba32F]),
    };
    let widen = |half| f32::from_f16_bits(u16::from_le_bytes(half)).to_le_bytes();
    let (pixels, color) = match storage.sample {
        Sample::U8 => (pick(level, storage, picks, |sample: [u8; 1]| sample), bytes),
        Sample::U16 => (pick(level, storage, picks, |sample: [u8; 2]| sample), shorts),
        Sample::F16 => (pick(level, storage, picks, widen), floats),
        Sample::F32 => (pick(level, storage, picks, |sample: [u8; 4]| sample), floats),
    };
    image::write_buffer_with_format(writer, &pixels, level.width, level.height, color, format)
        .map_err(|error| io::Error::other(error).into())
}

/// The channels `picks` of each pixel. One that the level lacks is zero.
fn pick<const IN: usize, const OUT: usize>(
    level: Level,
    storage: Storage,
    picks: &[usize],
    convert: impl Fn([u8; IN]) -> [u8; OUT],
) -> Vec<u8> {
    let pixels = level.bytes.as_chunks().0.chunks_exact(storage.channels as usize);
    let mut samples = Vec::with_capacity(pixels.len() * picks.len());
    for pixel in pixels {
        samples.extend(
            picks
                .iter()
                .map(|&channel| pixel.get(channel).map_or([0; OUT], |&sample| convert(sample))),
        );
    }
    samples.into_flattened()
}
