//! The memory layout of texels.

use bytemuck::NoUninit;

use crate::float::{Float, ROUND, clamp, saturate};
use crate::texel::Texel;

/// A stored texel's bytes, as little-endian words. Bytes beyond the texel's size are unspecified.
pub type Raw = [u32; 4];

/// The type of one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Sample {
    /// An 8-bit unsigned normalised integer, for 0 to 1.
    U8,
    /// A 16-bit unsigned normalised integer, for 0 to 1.
    U16,
    /// A 16-bit float.
    F16,
    /// A 32-bit float.
    F32,
}

impl Sample {
    /// Returns the size in bytes.
    #[inline(always)]
    pub const fn bytes(self) -> u32 {
        // A `match` would compile to a lookup table in GPU memory.
        1 << (self as u32).div_ceil(2)
    }

    /// Returns whether this is a float type, which can hold values outside 0 to 1.
    #[inline(always)]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32)
    }
}

/// A texel's layout: its sample type and channel count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct Storage {
    /// The type of each channel.
    pub sample: Sample,
    /// The number of channels: 1, 2 or 4.
    pub channels: u32,
}

const F16_MAX: f32 = 65504.0;
/// Processors differ in which NaN an operation produces, so only these canonical NaNs are stored.
const F16_NAN: u32 = 0x7e00;
const F32_NAN: u32 = 0x7fc0_0000;

impl Storage {
    /// Four 8-bit channels.
    pub const RGBA8: Self = Self { sample: Sample::U8, channels: 4 };
    /// Four 16-bit floats.
    pub const RGBA16F: Self = Self { sample: Sample::F16, channels: 4 };
    /// Four 32-bit floats, which is also the layout of a [`Texel`].
    pub const RGBA32F: Self = Self { sample: Sample::F32, channels: 4 };

    /// Returns the size of a texel in bytes.
    #[inline(always)]
    pub const fn bytes(self) -> u32 {
        self.sample.bytes() * self.channels
    }

    /// Unpacks a texel to floats. One channel becomes opaque grey. Two channels get a blue of 0 and
    /// an alpha of 1.
    #[inline(always)]
    pub fn unpack(self, raw: Raw) -> Texel {
        let texel = match self.sample {
            Sample::U8 => unpack_with(raw, 8, |stored| f32::from(stored as u8) * (1.0 / 255.0)),
            Sample::U16 => {
                unpack_with(raw, 16, |stored| f32::from(stored as u16) * (1.0 / 65535.0))
            }
            Sample::F16 => unpack_with(raw, 16, |bits| f32::from_f16_bits(bits as u16)),
            Sample::F32 => unpack_with(raw, 32, f32::from_bits),
        };
        match self.channels {
            1 => Texel::new(texel.rgb.x, texel.rgb.x, texel.rgb.x, 1.0),
            2 => Texel::new(texel.rgb.x, texel.rgb.y, 0.0, 1.0),
            _ => texel,
        }
    }

    /// Packs a texel, rounding to the nearest storable values. Integers and half floats saturate.
    #[inline(always)]
    pub fn pack(self, texel: Texel) -> Raw {
        match self.sample {
            Sample::U8 => pack_with(texel, 8, |value| unorm(value, 255.0)),
            Sample::U16 => pack_with(texel, 16, |value| unorm(value, 65535.0)),
            Sample::F16 => pack_with(texel, 16, |value| {
                let bits = clamp(value, -F16_MAX, F16_MAX).to_f16_bits();
                if value.is_nan() { F16_NAN } else { bits.into() }
            }),
            Sample::F32 => {
                pack_with(texel, 32, |value| if value.is_nan() { F32_NAN } else { value.to_bits() })
            }
        }
    }
}

#[inline(always)]
fn unpack_with(raw: Raw, bits: usize, value: impl Fn(u32) -> f32) -> Texel {
    let channel = |index: usize| value(raw[index * bits / 32] >> (index * bits % 32));
    Texel::new(channel(0), channel(1), channel(2), channel(3))
}

#[inline(always)]
fn pack_with(texel: Texel, bits: usize, encode: impl Fn(f32) -> u32) -> Raw {
    let mut raw = [0; 4];
    let mut put =
        |index: usize, value| raw[index * bits / 32] |= encode(value) << (index * bits % 32);
    put(0, texel.rgb.x);
    put(1, texel.rgb.y);
    put(2, texel.rgb.z);
    put(3, texel.alpha);
    raw
}

#[inline(always)]
fn unorm(value: f32, max: f32) -> u32 {
    saturate(value).fma(max, ROUND).to_bits() & 0xffff
}
