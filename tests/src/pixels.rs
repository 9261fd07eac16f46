//! Stored pixels as plain numbers, and random ones.

use half::f16;
use oxel::{Format, Image, ImageInfo};
use rayon::prelude::*;

/// Every format, in rows of one, two and four channels.
pub const FORMATS: [Format; 12] = {
    use Format::*;
    [R8, Rg8, Rgba8, R16, Rg16, Rgba16, R16F, Rg16F, Rgba16F, R32F, Rg32F, Rgba32F]
};

/// The formats of blocks that both containers hold.
pub const COMPRESSED: [Format; 5] =
    [Format::Bc1, Format::Bc3, Format::Bc4, Format::Bc5, Format::Bc7];

/// The type of a channel.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Kind {
    U8,
    U16,
    F16,
    F32,
}

/// A format's type of channel, and how many it has.
pub fn layout(format: Format) -> (Kind, usize) {
    let index = FORMATS.iter().position(|&known| known == format).unwrap();
    ([Kind::U8, Kind::U16, Kind::F16, Kind::F32][index / 3], [1, 2, 4][index % 3])
}

impl Kind {
    /// Its size.
    pub fn bytes(self) -> usize {
        [1, 2, 2, 4][self as usize]
    }

    /// The stored number that means 1.
    pub fn one(self) -> f64 {
        [255.0, 65535.0, 1.0, 1.0][self as usize]
    }

    /// Stored number `index` of `bytes`.
    pub fn get(self, bytes: &[u8], index: usize) -> f64 {
        let bytes = &bytes[index * self.bytes()..][..self.bytes()];
        match self {
            Self::U8 => bytes[0].into(),
            Self::U16 => u16::from_le_bytes(bytes.try_into().unwrap()).into(),
            Self::F16 => f16::from_le_bytes(bytes.try_into().unwrap()).into(),
            Self::F32 => f32::from_le_bytes(bytes.try_into().unwrap()).into(),
        }
    }

    /// Stores `number` in `bytes`.
    pub fn put(self, number: f64, bytes: &mut [u8]) {
        match self {
            Self::U8 => bytes[0] = number.round() as u8,
            Self::U16 => bytes.copy_from_slice(&(number.round() as u16).to_le_bytes()),
            Self::F16 => bytes.copy_from_slice(&f16::from_f64(number).to_le_bytes()),
            Self::F32 => bytes.copy_from_slice(&(number as f32).to_le_bytes()),
        }
    }
}

/// An image whose channel `c` at `x`, `y` holds the stored number `number(x, y, c)`.
pub fn image(
    width: u32,
    height: u32,
    format: Format,
    number: impl Fn(u32, u32, usize) -> f64 + Sync,
) -> Image<'static> {
    let (kind, channels) = layout(format);
    let pitch = width as usize * channels * kind.bytes();
    let mut bytes = vec![0; pitch * height as usize];
    bytes.par_chunks_mut(pitch).enumerate().for_each(|(y, row)| {
        for (index, sample) in row.chunks_mut(kind.bytes()).enumerate() {
            kind.put(number((index / channels) as u32, y as u32, index % channels), sample);
        }
    });
    Image::new(ImageInfo::new(width, height, format).unwrap(), bytes).unwrap()
}

/// A number in 0..1 that follows from its arguments.
pub fn hash(seed: u64, x: u32, y: u32, channel: usize) -> f64 {
    let place = u64::from(x) << 34 ^ u64::from(y) << 2 ^ channel as u64;
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ place).f64()
}

/// Uniform noise in every channel.
pub fn noise(width: u32, height: u32, format: Format, seed: u64) -> Image<'static> {
    let one = layout(format).0.one();
    image(width, height, format, |x, y, channel| one * hash(seed, x, y, channel))
}

/// Noise with dark, clear and opaque patches of several sizes, as a cut-out texture has.
pub fn patchy(width: u32, height: u32, format: Format, seed: u64) -> Image<'static> {
    let one = layout(format).0.one();
    image(width, height, format, |x, y, channel| {
        let (cell, value) = (1 + seed as u32 % 23, hash(seed, x, y, channel));
        match (channel, (4.0 * hash(!seed, x / cell, y / cell, channel / 3)) as u32) {
            (3, 0 | 1) => 0.0,
            (3, 2) => one,
            (_, 0) => one * value / 16.0,
            _ => one * value,
        }
    })
}

/// RGBA8 whose blocks of 4×4 differ in kind: one to three regions, each flat or a ramp, with more
/// or less grain, and alpha that is opaque, clear, cut out or a channel like the others.
pub fn assorted(width: u32, height: u32, seed: u64) -> Image<'static> {
    image(width, height, Format::Rgba8, |x, y, channel| {
        let draw = |what: u64, channel| hash(seed << 8 | what, x / 4, y / 4, channel);
        let [across, down] = [x, y].map(|place| f64::from(place % 4) / 3.0);
        let slant = across * draw(0, 0) + down * (1.0 - draw(0, 0));
        let region = (slant * 2.99 * draw(0, 1)) as u64;
        let ramp =
            hash(seed, x, y, if draw(0, 2) < 0.2 { channel } else { 0 }) * draw(0, 3).powi(2);
        let (from, to) = (draw(2 + region, channel), draw(5 + region, channel));
        let grain = 0.05 * draw(1, 0).powi(4) * hash(!seed, x, y, channel);
        match (channel, (6.0 * draw(1, 1)) as u32) {
            (3, 0..3) => 255.0,
            (3, 3) => 255.0 * f64::from(region == 1),
            _ => 255.0 * (from + (to - from) * ramp + grain).min(1.0),
        }
    })
}
