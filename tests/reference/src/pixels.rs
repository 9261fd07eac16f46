//! Reads and writes channel values as `f64`, and generates random test images.

use half::f16;
use oxel::{Format, Image, ImageInfo};
use rayon::prelude::*;

/// The uncompressed image formats: one, two and four channels of each channel type. [`layout`]
/// relies on this order.
pub const FORMATS: [Format; 12] = {
    use Format::*;
    [R8, Rg8, Rgba8, R16, Rg16, Rgba16, R16F, Rg16F, Rgba16F, R32F, Rg32F, Rgba32F]
};

/// The formats that hold HDR colour with no alpha.
pub const HDR_COLOR: [Format; 4] =
    [Format::Rgb9E5, Format::R11G11B10, Format::Bc6h, Format::Bc6hSigned];

/// The block-compressed formats of 8-bit values that both KTX2 and DDS can hold.
pub const COMPRESSED: [Format; 5] =
    [Format::Bc1, Format::Bc3, Format::Bc4, Format::Bc5, Format::Bc7];

/// The ASTC formats, in the order of Vulkan's numbers.
pub const ASTC: [Format; 14] = {
    use Format::*;
    [
        Astc4x4, Astc5x4, Astc5x5, Astc6x5, Astc6x6, Astc8x5, Astc8x6, Astc8x8, Astc10x5, Astc10x6,
        Astc10x8, Astc10x10, Astc12x10, Astc12x12,
    ]
};

/// The type in which a channel is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum ChannelType {
    U8,
    U16,
    F16,
    F32,
}

/// Returns a format's channel type and its number of channels.
pub fn layout(format: Format) -> (ChannelType, usize) {
    let index = FORMATS.iter().position(|&known| known == format).unwrap();
    (
        [ChannelType::U8, ChannelType::U16, ChannelType::F16, ChannelType::F32][index / 3],
        [1, 2, 4][index % 3],
    )
}

impl ChannelType {
    /// Returns the size of one channel in bytes.
    pub fn bytes(self) -> usize {
        [1, 2, 2, 4][self as usize]
    }

    /// Returns the stored value that represents 1.0, such as 255 for `U8`.
    pub fn one(self) -> f64 {
        [255.0, 65535.0, 1.0, 1.0][self as usize]
    }

    /// Reads the `index`th channel value from `bytes`, without normalising it.
    pub fn get(self, bytes: &[u8], index: usize) -> f64 {
        let bytes = &bytes[index * self.bytes()..][..self.bytes()];
        match self {
            Self::U8 => bytes[0].into(),
            Self::U16 => u16::from_le_bytes(bytes.try_into().unwrap()).into(),
            Self::F16 => f16::from_le_bytes(bytes.try_into().unwrap()).into(),
            Self::F32 => f32::from_le_bytes(bytes.try_into().unwrap()).into(),
        }
    }

    /// Writes the stored value `number` to `bytes`, rounding it to this type.
    pub fn put(self, number: f64, bytes: &mut [u8]) {
        match self {
            Self::U8 => bytes[0] = number.round() as u8,
            Self::U16 => bytes.copy_from_slice(&(number.round() as u16).to_le_bytes()),
            Self::F16 => bytes.copy_from_slice(&f16::from_f64(number).to_le_bytes()),
            Self::F32 => bytes.copy_from_slice(&(number as f32).to_le_bytes()),
        }
    }
}

/// Builds an image whose channel `c` at `x`, `y` holds the stored value `number(x, y, c)`.
pub fn image(
    width: u32,
    height: u32,
    format: Format,
    number: impl Fn(u32, u32, usize) -> f64 + Sync,
) -> Image<'static> {
    let (channel_type, channels) = layout(format);
    let pitch = width as usize * channels * channel_type.bytes();
    let mut bytes = vec![0; pitch * height as usize];
    bytes.par_chunks_mut(pitch).enumerate().for_each(|(y, row)| {
        for (index, sample) in row.chunks_mut(channel_type.bytes()).enumerate() {
            channel_type.put(number((index / channels) as u32, y as u32, index % channels), sample);
        }
    });
    Image::new(ImageInfo::new(width, height, format).unwrap(), bytes).unwrap()
}

/// Returns a pseudo-random number in 0..1 that depends only on the arguments.
pub fn hash(seed: u64, x: u32, y: u32, channel: usize) -> f64 {
    let position = u64::from(x) << 34 ^ u64::from(y) << 2 ^ channel as u64;
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ position).f64()
}

/// Generates an image with uniform noise in every channel.
pub fn noise(width: u32, height: u32, format: Format, seed: u64) -> Image<'static> {
    let one = layout(format).0.one();
    image(width, height, format, |x, y, channel| one * hash(seed, x, y, channel))
}

/// Generates noise with dark, transparent and opaque patches, like a cut-out texture. The seed also
/// chooses the patch size.
pub fn patchy(width: u32, height: u32, format: Format, seed: u64) -> Image<'static> {
    let one = layout(format).0.one();
    image(width, height, format, |x, y, channel| {
        let cell = 1 + seed as u32 % 23;
        let value = hash(seed, x, y, channel);
        match (channel, (4.0 * hash(!seed, x / cell, y / cell, channel / 3)) as u32) {
            (3, 0 | 1) => 0.0,
            (3, 2) => one,
            (_, 0) => one * value / 16.0,
            _ => one * value,
        }
    })
}

/// Generates an opaque RGBA8 image like a photograph: waves of colour, under grain whose strength
/// varies.
pub fn scenery(width: u32, height: u32, seed: u64) -> Image<'static> {
    image(width, height, Format::Rgba8, |x, y, channel| {
        let wave = |number: u32, frequency: f64| {
            let [along_x, along_y, phase] = [0, 1, 2].map(|part| hash(seed, number, 0, part) - 0.5);
            (frequency * (along_x * f64::from(x) + along_y * f64::from(y)) + 6.0 * phase).sin()
        };
        let color = 50.0 * wave(channel as u32, 0.1) + 25.0 * wave(4, 0.5);
        let grain = (20.0 + 12.0 * wave(5, 0.1)) * (hash(!seed, x, y, 3) - 0.5);
        if channel == 3 { 255.0 } else { 128.0 + color + grain + 2.0 * hash(!seed, x, y, channel) }
    })
}

/// Generates an RGBA8 image with a wide variety of 4×4 blocks. Each block has one to three regions,
/// each flat or a gradient, with a varying amount of noise. Its alpha is opaque, transparent, cut
/// out, or varies like the colour channels.
pub fn assorted(width: u32, height: u32, seed: u64) -> Image<'static> {
    image(width, height, Format::Rgba8, |x, y, channel| {
        let block_random =
            |parameter: u64, channel| hash(seed << 8 | parameter, x / 4, y / 4, channel);
        let [u, v] = [x, y].map(|coordinate| f64::from(coordinate % 4) / 3.0);
        let slant = u * block_random(0, 0) + v * (1.0 - block_random(0, 0));
        let region = (slant * 2.99 * block_random(0, 1)) as u64;
        let ramp = hash(seed, x, y, if block_random(0, 2) < 0.2 { channel } else { 0 })
            * block_random(0, 3).powi(2);
        let (from, to) = (block_random(2 + region, channel), block_random(5 + region, channel));
        let grain = 0.05 * block_random(1, 0).powi(4) * hash(!seed, x, y, channel);
        match (channel, (6.0 * block_random(1, 1)) as u32) {
            (3, 0..3) => 255.0,
            (3, 3) => 255.0 * f64::from(region == 1),
            _ => 255.0 * (from + (to - from) * ramp + grain).min(1.0),
        }
    })
}
