//! Pixel formats, and what their colour and alpha mean.

use std::fmt;

use oxel_shared::bake::arrange::{Arrangement, Pick};
use oxel_shared::compress::Kind;
use oxel_shared::storage::{Sample, Storage};
use oxel_shared::transfer::Transfer;

use crate::Result;
use crate::error::require;

/// What colour values stand for. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Color {
    /// Light through the sRGB curve. It is decoded, filtered, and encoded again.
    Srgb,
    /// Light or data, filtered as it is.
    Linear,
    /// Light is the value to this power, which is from 0.2 to 5.
    Gamma(f32),
}

impl Color {
    pub(crate) fn simplified(self) -> Self {
        if self == Self::Gamma(1.0) { Self::Linear } else { self }
    }

    pub(crate) fn transfer(self) -> Transfer {
        match self {
            Self::Srgb => Transfer::SRGB,
            Self::Linear => Transfer::LINEAR,
            Self::Gamma(gamma) => Transfer::gamma(gamma),
        }
    }

    /// Its place in a format's list of numbers.
    fn number(self, numbers: &[u32]) -> Option<u32> {
        let place = [Self::Linear, Self::Srgb].iter().position(|&color| color == self)?;
        numbers.get(place).copied()
    }
}

/// What the fourth channel means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Alpha {
    /// Straight in and out. Colour is weighted by alpha, or is the plain mean where all is clear.
    Weighted,
    /// Straight in, and premultiplied out, level 0 included.
    Premultiply,
    /// Premultiplied in and out.
    Premultiplied,
    /// A fourth channel of data.
    Independent,
}

impl Alpha {
    /// What alpha means once an operation has run with it.
    pub(crate) fn applied(self) -> Self {
        if self == Self::Premultiply { Self::Premultiplied } else { self }
    }

    /// What it means in `format`, which may have none.
    pub(crate) fn within(self, format: Format) -> Self {
        if format.has_alpha() { self } else { Self::Independent }
    }
}

/// Declares each format once: its storage, then its Vulkan and DXGI numbers, linear and sRGB.
macro_rules! formats {
    ($($(#[$note:meta])* $name:ident $text:literal $channels:literal x $sample:ident, $vulkan:expr, $dxgi:expr;)*) => {
        /// How a pixel is stored. Channels are in the order red, green, blue, alpha, and
        /// little-endian.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $(#[doc = concat!(stringify!($channels), " × `", stringify!($sample), "`.")] $(#[$note])* $name,)*
        }

        impl Format {
            pub(crate) const ALL: &[Self] = &[$(Self::$name),*];

            fn row(self) -> (&'static str, Storage, &'static [u32], &'static [u32]) {
                match self {
                    $(Self::$name => {
                        ($text, Storage { sample: Sample::$sample, channels: $channels }, &$vulkan, &$dxgi)
                    })*
                }
            }
        }
    };
}

formats! {
    R8      "r8"      1 x U8,  [9, 15],  [61];
    Rg8     "rg8"     2 x U8,  [16, 22], [49];
    Rgba8   "rgba8"   4 x U8,  [37, 43], [28, 29];
    R16     "r16"     1 x U16, [70],     [56];
    Rg16    "rg16"    2 x U16, [77],     [35];
    Rgba16  "rgba16"  4 x U16, [91],     [11];
    R16F    "r16f"    1 x F16, [76],     [54];
    Rg16F   "rg16f"   2 x F16, [83],     [34];
    Rgba16F "rgba16f" 4 x F16, [97],     [10];
    R32F    "r32f"    1 x F32, [100],    [41];
    Rg32F   "rg32f"   2 x F32, [103],    [16];
    Rgba32F "rgba32f" 4 x F32, [109],    [2];
    /// With blue first. Only a chain has it.
    Bgra8   "bgra8"   4 x U8,  [44, 50], [87, 91];
    /// Stored in 4 bytes, as three mantissas under one exponent, with no alpha. Only a chain has
    /// it.
    Rgb9E5  "rgb9e5"  4 x F32, [123],    [67];
    /// Compressed to 8 bytes for 4×4 pixels, each opaque or transparent black. Only a chain has it.
    Bc1     "bc1"     4 x U8,  [133, 134], [71, 72];
    /// As [`Self::Bc1`], but opaque where that is transparent. Only KTX2 holds it.
    Bc1Rgb  "bc1rgb"  4 x U8,  [131, 132], [];
    /// Compressed to 16 bytes for 4×4 pixels: `Bc4` for alpha and `Bc1` for colour. Only a chain
    /// has it.
    Bc3     "bc3"     4 x U8,  [137, 138], [77, 78];
    /// Compressed to 8 bytes for 4×4 pixels. Only a chain has it.
    Bc4     "bc4"     1 x U8,  [139],    [80];
    /// Compressed to 16 bytes for 4×4 pixels. Only a chain has it.
    Bc5     "bc5"     2 x U8,  [141],    [83];
    /// Compressed to 16 bytes for 4×4 pixels, with the least loss. Only a chain has it.
    Bc7     "bc7"     4 x U8,  [145, 146], [98, 99];
}

impl Format {
    /// The size of a pixel. In a compressed format, it is that of a decoded one.
    pub fn bytes_per_pixel(self) -> usize {
        if self == Self::Rgb9E5 { 4 } else { self.storage().bytes() as usize }
    }

    /// The size of a block of 4×4 pixels, if it is compressed.
    pub fn bytes_per_block(self) -> Option<usize> {
        self.compression().map(|kind| kind.bytes() as usize)
    }

    pub(crate) fn compression(self) -> Option<Kind> {
        match self {
            Self::Bc1 | Self::Bc1Rgb => Some(Kind::Bc1),
            Self::Bc3 => Some(Kind::Bc3),
            Self::Bc4 => Some(Kind::Bc4),
            Self::Bc5 => Some(Kind::Bc5),
            Self::Bc7 => Some(Kind::Bc7),
            _ => None,
        }
    }

    /// The size of what a row is made of: a block, or else a pixel.
    pub(crate) fn unit_bytes(self) -> usize {
        self.bytes_per_block().unwrap_or(self.bytes_per_pixel())
    }

    /// Itself, unless it is compressed.
    pub(crate) fn decoded(self) -> Self {
        if self.compression().is_some() { self.filtered_as() } else { self }
    }

    /// Its `VkFormat`, if Vulkan has one that says `color`.
    pub fn vulkan(self, color: Color) -> Option<u32> {
        color.number(self.row().2)
    }

    /// Its `DXGI_FORMAT`, if Direct3D has one that says `color`.
    pub fn dxgi(self, color: Color) -> Option<u32> {
        color.number(self.row().3)
    }

    /// The layout of the format that it is [filtered as](Self::filtered_as).
    pub(crate) fn storage(self) -> Storage {
        self.row().1
    }

    pub(crate) fn is_float(self) -> bool {
        self.storage().sample.is_float()
    }

    /// Whether it has a fourth channel.
    pub fn has_alpha(self) -> bool {
        self.storage().channels == 4 && !matches!(self, Self::Rgb9E5 | Self::Bc1Rgb)
    }

    /// Itself, unless only a chain has it.
    pub(crate) fn filtered_as(self) -> Self {
        Self::stored_as(self.storage())
    }

    pub(crate) fn require_filterable(self) -> Result<()> {
        require!(self == self.filtered_as(), "only a mip chain can be {self}");
        Ok(())
    }

    /// The way to it from texels in `other`.
    pub(crate) fn arranged_from(self, other: Self) -> Arrangement {
        Arrangement {
            picks: if self == Self::Bgra8 { Pick::BGRA } else { Pick::RGBA },
            shares_exponent: (self == Self::Rgb9E5).into(),
            ..Arrangement::between(other.storage(), self.storage())
        }
    }

    pub(crate) fn with_four_channels(self) -> Self {
        Self::stored_as(Storage { channels: 4, ..self.storage() })
    }

    /// The format with the same channels, of another type.
    pub(crate) fn with_sample(self, sample: Sample) -> Self {
        Self::stored_as(Storage { sample, ..self.storage() })
    }

    pub(crate) fn stored_as(wanted: Storage) -> Self {
        *Self::ALL.iter().find(|format| format.storage() == wanted).expect("every pair is a format")
    }

    /// The format that an API's `number` stands for, where `of` is [`Self::vulkan`] or
    /// [`Self::dxgi`].
    pub(crate) fn numbered(
        number: u32,
        of: fn(Self, Color) -> Option<u32>,
    ) -> Option<(Self, Color)> {
        let mut all =
            Self::ALL.iter().flat_map(|&format| [(format, Color::Linear), (format, Color::Srgb)]);
        all.find(|&(format, color)| of(format, color) == Some(number))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.row().0)
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Srgb => f.pad("srgb"),
            Self::Linear => f.pad("linear"),
            Self::Gamma(gamma) => f.pad(&format!("gamma={gamma}")),
        }
    }
}

impl fmt::Display for Alpha {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Weighted => "weighted",
            Self::Premultiply => "premultiply",
            Self::Premultiplied => "premultiplied",
            Self::Independent => "independent",
        })
    }
}
