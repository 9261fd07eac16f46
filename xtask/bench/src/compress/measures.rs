//! Measures a compressed texture's error, and its size after lossless compression.

use std::io::Write;

use anyhow::{Context, Result};
use flate2::write::DeflateEncoder;
use oxel::{Chain, SaveOptions};
use oxel_reference::reference::compress::psnr;
use ssimulacra2::{ColorPrimaries, Rgb, TransferCharacteristic, compute_frame_ssimulacra2};

use super::textures::Texture;

/// A lossless compressor.
#[derive(Clone, Copy)]
pub enum Packer {
    /// The whole KTX2 file, as `--zstd` writes it.
    Ktx2,
    /// Zstandard at level 19, with which sizes are compared with the peers'.
    Zstandard,
    /// Deflate at level 9.
    Deflate,
    /// LZ4's block format, with its fast compressor.
    Lz4,
}

impl Packer {
    /// Returns the size of level 0's blocks after packing, in bits per texel.
    pub fn bits_per_texel(self, chain: &Chain) -> Result<f64> {
        let level = chain.levels().next().context("the chain has no levels")?;
        let packed = match self {
            Self::Ktx2 => {
                let mut file = Vec::new();
                chain.write_ktx2(&mut file, SaveOptions::new().zstd(9))?;
                file
            }
            Self::Zstandard => zstd::bulk::compress(level.bytes, 19)?,
            Self::Deflate => {
                let mut encoder = DeflateEncoder::new(Vec::new(), flate2::Compression::best());
                encoder.write_all(level.bytes)?;
                encoder.finish()?
            }
            Self::Lz4 => lz4_flex::block::compress(level.bytes),
        };
        Ok(8.0 * packed.len() as f64 / f64::from(level.width * level.height))
    }
}

/// Decodes level 0 to RGBA8. Channels that the format lacks are 0.
fn decoded(chain: &Chain) -> Result<Vec<[u8; 4]>> {
    let widened = |texel: &[u8]| std::array::from_fn(|index| *texel.get(index).unwrap_or(&0));
    let texel_bytes = chain.info().format().bytes_per_pixel();
    Ok(chain.image(0, 0)?.packed().chunks(texel_bytes).map(widened).collect())
}

/// Returns the PSNR of level 0, over the channels that both it and `source` have.
pub fn decibels(chain: &Chain, source: &Texture) -> Result<f64> {
    let format = chain.info().format();
    let channels = 3 + usize::from(source.has_alpha && format.has_alpha());
    Ok(psnr(&decoded(chain)?, &source.texels, channels.min(format.bytes_per_pixel())))
}

/// Returns the SSIMULACRA 2 score of level 0, taken as sRGB colour. 100 means no difference.
pub fn perceptual_score(chain: &Chain, source: &Texture) -> Result<f64> {
    let frame = |texels: &[[u8; 4]]| {
        let color = |&[rgb @ .., _]: &[u8; 4]| rgb.map(|value| f32::from(value) / 255.0);
        Rgb::new(
            texels.iter().map(color).collect(),
            source.width as usize,
            source.height as usize,
            TransferCharacteristic::SRGB,
            ColorPrimaries::BT709,
        )
    };
    Ok(compute_frame_ssimulacra2(frame(&source.texels)?, frame(&decoded(chain)?)?)?)
}

/// Returns the mean of each figure over `rows`.
pub fn means<const N: usize>(rows: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|index| rows.iter().map(|row| row[index]).sum::<f64>() / rows.len() as f64)
}
