//! Converting a TIFF's decompressed samples to pixels.

use glam::Vec3;
use rayon::prelude::*;

use super::TiffLayout;
use crate::base::Result;
use crate::io::image_file::{ImageHeader, store};
use crate::io::number::NumericType;

/// The colour model of a pixel's leading samples.
pub enum ColorModel {
    Grey {
        is_inverted: bool,
    },
    /// Two samples of data.
    Pair,
    Rgb,
    Palette(Vec<Vec3>),
    Cmyk,
    /// Holds the luma weights of red, green and blue, and each sample's reference black and white.
    YCbCr(Vec3, [[f32; 2]; 3]),
}

impl TiffLayout {
    /// Converts `all` the decompressed samples to pixels in the layout that `header` describes.
    pub fn interpret(&self, all: Vec<u8>, header: &ImageHeader) -> Result<Vec<u8>> {
        let channels = header.layout.channels();
        let bytes = header.sample.bytes() as usize;
        let is_plain = matches!(
            self.model,
            ColorModel::Rgb | ColorModel::Pair | ColorModel::Grey { is_inverted: false }
        ) && (self.samples, self.bits) == (channels, 8 * bytes)
            && (self.number == NumericType::Float) == header.sample.is_float()
            && !self.is_planar;
        if is_plain && self.tile == header.size {
            return Ok(all);
        }
        let [width, height] = self.tile.map(|side| side as usize);
        let in_row = self.samples_in_plane();
        let pitch = self.pitch();
        let plane_bytes = self.column()[1] as usize * pitch;
        // Fills one row of one tile, whose first plane starts at `stored`.
        let fill = |pixels: &mut [u8], stored: &[u8]| {
            if is_plain {
                return pixels.copy_from_slice(&stored[..pixels.len()]);
            }
            for (x, pixel) in pixels.chunks_mut(channels * bytes).enumerate() {
                let raw = |sample: usize| {
                    let (plane, within) = if self.is_planar { (sample, 0) } else { (0, sample) };
                    self.raw(&stored[plane * plane_bytes..], x * in_row + within)
                };
                let mut values = self.color(raw).extend(0.0).to_array();
                if let Some(alpha) = self.alpha {
                    values[channels - 1] = self.value(raw(alpha));
                }
                for (bytes, value) in pixel.chunks_mut(bytes).zip(values) {
                    store(header.sample, value, bytes);
                }
            }
        };
        let mut pixels = header.samples()?;
        pixels.par_chunks_mut(header.row_bytes()).enumerate().for_each(|(y, row)| {
            let first_tile = y / height * self.tiles[0] as usize;
            for (tile, pixels) in (first_tile..).zip(row.chunks_mut(width * channels * bytes)) {
                fill(pixels, &all[(tile * height + y % height) * pitch..]);
            }
        });
        Ok(pixels)
    }

    /// Returns the raw bits of sample `index` in a row.
    fn raw(&self, row: &[u8], index: usize) -> u64 {
        if self.bits < 8 {
            let bit = |at: usize| u64::from(row[at / 8] >> (7 - at % 8) & 1);
            return (index * self.bits..).take(self.bits).fold(0, |value, at| value << 1 | bit(at));
        }
        let bytes = self.bits / 8;
        row[index * bytes..][..bytes]
            .iter()
            .rev()
            .fold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    fn value(&self, raw: u64) -> f32 {
        self.number.value(raw, self.bits as u32)
    }

    /// Returns a pixel's colour channels. `raw` returns the bits of one of the pixel's samples.
    fn color(&self, raw: impl Fn(usize) -> u64) -> Vec3 {
        let value = |sample| self.value(raw(sample));
        match &self.model {
            ColorModel::Grey { is_inverted } => {
                Vec3::splat(if *is_inverted { 1.0 - value(0) } else { value(0) })
            }
            ColorModel::Pair => Vec3::new(value(0), value(1), 0.0),
            ColorModel::Rgb => Vec3::new(value(0), value(1), value(2)),
            ColorModel::Palette(colors) => colors[raw(0) as usize],
            ColorModel::Cmyk => (1.0 - Vec3::new(value(0), value(1), value(2))) * (1.0 - value(3)),
            ColorModel::YCbCr(weights, ranges) => {
                let [luma, blue, red] =
                    [(0, 255.0), (1, 127.0), (2, 127.0)].map(|(sample, steps)| {
                        let [black, white] = ranges[sample];
                        (255.0 * value(sample) - black) / (white - black) * steps / 255.0
                    });
                let red = luma + red * (2.0 - 2.0 * weights.x);
                let blue = luma + blue * (2.0 - 2.0 * weights.z);
                Vec3::new(red, (luma - weights.x * red - weights.z * blue) / weights.y, blue)
            }
        }
    }
}
