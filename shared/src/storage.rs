//! How a texel lies in memory.

use bytemuck::NoUninit;

use crate::float::{Float, ROUND, clamp, saturate};
use crate::texel::Texel;

/// A stored texel's bytes, as little-endian words. Those past its size mean nothing.
pub type Raw = [u32; 4];

/// The type of one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Sample {
    /// 0 to 1 in 8 bits.
    U8,
    /// 0 to 1 in 16 bits.
    U16,
    /// A half float.
    F16,
    /// A float.
    F32,
}

impl Sample {
    /// Its size.
    #[inline(always)]
    pub const fn bytes(self) -> u32 {
        // A `match` would become a table in the GPU's memory.
        1 << (self as u32).div_ceil(2)
    }

    /// Whether it holds values outside 0 to 1.
    #[inline(always)]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32)
    }
}

/// A texel's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct Storage {
    /// The type of each channel.
    pub sample: Sample,
    /// 1, 2 or 4.
    pub channels: u32,
}

const F16_MAX: f32 = 65504.0;
/// Processors differ in which NaN an operation gives, so only these are stored.
const F16_NAN: u32 = 0x7e00;
const F32_NAN: u32 = 0x7fc0_0000;

impl Storage {
    /// Four bytes.
    pub const RGBA8: Self = Self { sample: Sample::U8, channels: 4 };
    /// Four half floats.
    pub const RGBA16F: Self = Self { sample: Sample::F16, channels: 4 };
    /// Four floats, as a [`Texel`] is.
    pub const RGBA32F: Self = Self { sample: Sample::F32, channels: 4 };

    /// A texel's size.
    #[inline(always)]
    pub const fn bytes(self) -> u32 {
        self.sample.bytes() * self.channels
    }

    /// The stored values. One channel is opaque grey, and two are opaque with no blue.
    #[inline(always)]
    pub fn unpack(self, raw: Raw) -> Texel {
        let texel = match self.sample {
            Sample::U8 => unpack_with(raw, 8, |code| f32::from(code as u8) * (1.0 / 255.0)),
            Sample::U16 => unpack_with(raw, 16, |code| f32::from(code as u16) * (1.0 / 65535.0)),
            Sample::F16 => unpack_with(raw, 16, |bits| f32::from_f16_bits(bits as u16)),
            Sample::F32 => unpack_with(raw, 32, f32::from_bits),
        };
        match self.channels {
            1 => Texel::new(texel.rgb.x, texel.rgb.x, texel.rgb.x, 1.0),
            2 => Texel::new(texel.rgb.x, texel.rgb.y, 0.0, 1.0),
            _ => texel,
        }
    }

    /// The nearest values that can be stored. Integers and half floats saturate.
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
fn pack_with(texel: Texel, bits: usize, code: impl Fn(f32) -> u32) -> Raw {
    let mut raw = [0; 4];
    let mut put =
        |index: usize, value| raw[index * bits / 32] |= code(value) << (index * bits % 32);
    put(0, texel.rgb.x);
    put(1, texel.rgb.y);
    put(2, texel.rgb.z);
    put(3, texel.alpha);
    raw
}

#[inline(always)]
fn unorm(value: f32, largest: f32) -> u32 {
    saturate(value).fma(largest, ROUND).to_bits() & 0xffff
}
