//! Texel layouts in containers, and decoding the layouts that match no [`Format`].

use dds::{Channels as DdsChannels, ColorFormat, ImageViewMut, PixelInfo, Precision};
use glam::UVec2;
use oxel_shared::storage::{Sample, Storage};
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::decompress::{each_block, etc};
use super::number::{NumericType, signed_fraction};
use crate::base::buffer::zeroed;
use crate::base::{Error, Result, simd};
use crate::types::{Channels, Color, Format};

/// How a file stores texels that oxel can read.
#[derive(Clone, Copy)]
pub enum TexelLayout {
    Exact(Format),
    /// An 8-bit, four-channel format with its alpha missing or unused, and the bytes per texel.
    Opaque(Format, usize),
    /// The bytes per texel, and an optional bit field each for red, green, blue and alpha. Grey
    /// uses the same field three times.
    Fields(usize, [Option<BitField>; 4]),
    /// The signed form of `EacR` or `EacRg`.
    SignedEac(Format),
    /// UASTC or ETC1S, and the channels that its descriptor declares.
    Basis(Format, Channels),
    /// A format that the `dds` crate decodes.
    Other(dds::Format),
}

/// One channel's bit field. The offset counts from the least significant bit of a little-endian
/// texel.
#[derive(Clone, Copy, PartialEq)]
pub struct BitField {
    pub offset: u32,
    /// From 1 to 64. A float has 16, 32 or 64.
    pub bits: u32,
    pub number: NumericType,
}

impl BitField {
    /// Reads the field from a texel's bytes. A signed one is mapped from −1..=1 to 0..=1.
    fn read(self, texel: &[u8]) -> f32 {
        let bytes = texel.iter().skip(self.offset as usize / 8).take(9);
        let window = bytes.rev().fold(0, |window, &byte| window << 8 | u128::from(byte));
        let raw = (window >> (self.offset % 8)) as u64;
        match self.number {
            NumericType::Signed => (signed_fraction(raw, self.bits).max(-1.0) * 0.5 + 0.5) as f32,
            NumericType::Unsigned | NumericType::Float => self.number.value(raw, self.bits),
        }
    }
}

impl TexelLayout {
    pub fn of_vulkan(number: u32) -> Option<(Self, Color)> {
        Some(match number {
            23 => (Self::Opaque(Format::Rgba8, 3), Color::Linear),
            29 => (Self::Opaque(Format::Rgba8, 3), Color::Srgb),
            30 => (Self::Opaque(Format::Bgra8, 3), Color::Linear),
            36 => (Self::Opaque(Format::Bgra8, 3), Color::Srgb),
            _ => Format::numbered(number, Format::vulkan)
                .map(|(format, color)| (Self::Exact(format), color))?,
        })
    }

    /// Returns the `VkFormat` for which [`Self::of_vulkan`] gives these texels.
    #[cfg(feature = "batch")]
    pub fn vulkan(self, color: Color) -> Option<u32> {
        match (self, color) {
            (Self::Exact(format), _) => format.vulkan(color),
            (Self::Opaque(Format::Rgba8, 3), Color::Linear) => Some(23),
            (Self::Opaque(Format::Rgba8, 3), Color::Srgb) => Some(29),
            (Self::Opaque(Format::Bgra8, 3), Color::Linear) => Some(30),
            (Self::Opaque(Format::Bgra8, 3), Color::Srgb) => Some(36),
            _ => None,
        }
    }

    /// Returns the format that these texels are decoded to. It loses no precision, unless they are
    /// more precise than an `f32`.
    pub fn format(self) -> Format {
        use dds::Format::*;
        let (sample, channels) = match self {
            Self::Exact(format) | Self::Opaque(format, _) | Self::Basis(format, _) => {
                return format;
            }
            Self::SignedEac(unsigned) => return unsigned.working(),
            Self::Fields(_, fields) => {
                let sample = |field: &BitField| match (field.number, field.bits) {
                    (NumericType::Float, 16) => Sample::F16,
                    (_, 17..) => Sample::F32,
                    (_, 9..) => Sample::U16,
                    _ => Sample::U8,
                };
                let widest = fields.iter().flatten().max_by_key(|field| field.bits);
                let channels = match fields {
                    [Some(_), None, None, None] => 1,
                    [Some(_), Some(_), None, None] => 2,
                    _ => 4,
                };
                (widest.map_or(Sample::U8, sample), channels)
            }
            Self::Other(other) => match other {
                R8_SNORM | R16_SNORM | BC4_SNORM => (sample_of(other.precision()), 1),
                R8G8_SNORM | R16G16_SNORM | BC5_SNORM => (sample_of(other.precision()), 2),
                _ => (sample_of(other.precision()), 4),
            },
        };
        Format::stored_as(Storage { sample, channels })
    }

    /// Returns which channels the file really has, or `None` if its format says enough.
    pub fn channels(self) -> Option<Channels> {
        let (grey, opaque) = match self {
            Self::Exact(Format::Bc6h | Format::Bc6hSigned | Format::R11G11B10) => (false, true),
            Self::Exact(_) | Self::Opaque(..) | Self::SignedEac(_) => return None,
            Self::Basis(_, channels) => return Some(channels),
            Self::Fields(_, [red, green, _, alpha]) => {
                (red.is_some() && red == green, alpha.is_none())
            }
            Self::Other(other) => {
                (false, !matches!(other.channels(), DdsChannels::Rgba | DdsChannels::Alpha))
            }
        };
        Some(Channels { grey, opaque, is_texture: true })
    }

    /// Returns whether the texels are normalised to −1..=1.
    pub fn is_signed(self) -> bool {
        match self {
            Self::Exact(_) | Self::Opaque(..) | Self::Basis(..) => false,
            Self::SignedEac(_) => true,
            Self::Fields(_, fields) => {
                fields.iter().flatten().any(|field| field.number == NumericType::Signed)
            }
            Self::Other(other) => format!("{other:?}").ends_with("SNORM"),
        }
    }

    pub fn pixel_info(self) -> PixelInfo {
        match self {
            Self::Exact(format) | Self::SignedEac(format) | Self::Basis(format, _) => {
                match (format.bytes_per_block(), format.block_size()) {
                    (Some(bytes), [x, y]) => PixelInfo::block(bytes as u8, (x as u8, y as u8)),
                    (None, _) => PixelInfo::fixed(format.bytes_per_pixel() as u8),
                }
            }
            Self::Opaque(_, bytes) | Self::Fields(bytes, _) => PixelInfo::fixed(bytes as u8),
            Self::Other(other) => other.into(),
        }
    }

    /// Decodes one layer of `size` into the bytes of [`Self::format`].
    pub fn decode(self, stored: &[u8], size: UVec2, target: &mut [u8]) -> Result<()> {
        let storage = self.format().storage();
        let width = size.x as usize;
        let pitch = width * storage.bytes() as usize;
        let scratch = || vec![Texel::ZERO; width];
        match self {
            Self::Exact(_) | Self::Basis(..) => target.copy_from_slice(stored),
            Self::Opaque(_, bytes) => {
                for (texel, stored) in target.as_chunks_mut().0.iter_mut().zip(stored.chunks(bytes))
                {
                    *texel = [stored[0], stored[1], stored[2], u8::MAX];
                }
            }
            Self::Fields(bytes, [red, green, blue, alpha]) => {
                let rows = target.par_chunks_mut(pitch).zip(stored.par_chunks(width * bytes));
                rows.for_each_init(scratch, |texels, (target, stored)| {
                    for (texel, stored) in texels.iter_mut().zip(stored.chunks(bytes)) {
                        let read = |field: Option<BitField>, absent| {
                            field.map_or(absent, |field| field.read(stored))
                        };
                        *texel = Texel::new(
                            read(red, 0.0),
                            read(green, 0.0),
                            read(blue, 0.0),
                            read(alpha, 1.0),
                        );
                    }
                    simd::pack(storage, texels, target);
                });
            }
            Self::SignedEac(unsigned) => {
                let decode = |block: &[u8], texels: &mut [u8]| etc::eac(block, true, texels);
                each_block(unsigned, stored, size.x, target, decode);
            }
            Self::Other(other) => {
                let rgba = Storage { sample: sample_of(other.precision()), channels: 4 };
                let mut decoded =
                    zeroed(u64::from(size.x) * u64::from(size.y) * u64::from(rgba.bytes()))?;
                let color = ColorFormat::new(DdsChannels::Rgba, other.precision());
                let view = ImageViewMut::new(&mut decoded, dds::Size::new(size.x, size.y), color);
                let mut options = dds::DecodeOptions::default();
                options.memory_limit = usize::MAX;
                dds::decode(
                    &mut &*stored,
                    view.expect("the buffer has the image's size"),
                    other,
                    &options,
                )
                .map_err(|error| Error::Decode(format!("cannot decode {other:?}: {error}")))?;
                let rows = target
                    .par_chunks_mut(pitch)
                    .zip(decoded.par_chunks(width * rgba.bytes() as usize));
                rows.for_each_init(scratch, |texels, (target, decoded)| {
                    simd::unpack(rgba, decoded, texels);
                    simd::pack(storage, texels, target);
                });
            }
        }
        Ok(())
    }
}

fn sample_of(precision: Precision) -> Sample {
    match precision {
        Precision::U8 => Sample::U8,
        Precision::U16 => Sample::U16,
        Precision::F32 => Sample::F32,
    }
}
