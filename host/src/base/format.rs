//! The table of pixel formats. It describes how each is stored, and does not depend on any encoder
//! or decoder.

use std::fmt;

use glam::UVec2;
use oxel_shared::storage::{Sample, Storage};

/// One row of the table.
#[derive(Clone, Copy)]
pub struct FormatRow {
    pub name: &'static str,
    pub encoding: Encoding,
    /// The width and height of a block, in pixels. It is 1×1 in an uncompressed format.
    pub block_size: UVec2,
    pub block_bytes: u32,
    /// The number of stored channels. The fourth, if any, is alpha.
    pub channels: u32,
    /// The plain format used for filtering, as the encoder's input and as the decoder's output.
    pub working: Format,
    /// The minimum and maximum value of a colour channel.
    pub range: [f32; 2],
    /// Whether engines can sample an sRGB variant. Only Vulkan has one for `R8` and `Rg8`, so those
    /// do not count.
    pub has_srgb: bool,
    /// The `VkFormat` for linear values, then the one for sRGB. Either or both may be absent.
    pub vulkan: &'static [u32],
    /// The `DXGI_FORMAT` for linear values, then the one for sRGB. Either or both may be absent.
    pub dxgi: &'static [u32],
}

/// How a format's bytes hold its values.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    /// One number for each channel, red first. Only these formats can be filtered.
    Plain(Sample),
    BlueFirst,
    SharedExponent,
    PackedFloats,
    Blocks(BlockFormat),
}

/// The bit layout of a compressed block. Matches on this enum have no wildcard arm, so the compiler
/// lists every place that a new variant affects.
#[derive(Clone, Copy, PartialEq)]
pub enum BlockFormat {
    Bc1,
    Bc3,
    Bc4,
    Bc5,
    Bc6h,
    Bc6hSigned,
    Bc7,
}

pub const UNORM: [f32; 2] = [0.0, 1.0];
const HALF: [f32; 2] = [-65504.0, 65504.0];
const UHALF: [f32; 2] = [0.0, 65504.0];
const UF11: [f32; 2] = [0.0, 65024.0];
const FLOAT: [f32; 2] = [f32::MIN, f32::MAX];
const RGB9E5: [f32; 2] = [0.0, 65408.0];

macro_rules! formats {
    ($(
        $(#[$doc:meta])*
        $variant:ident $name:literal $encoding:expr, $width:literal x $height:literal,
        $bytes:literal, $channels:literal, $working:ident, $range:ident, $has_srgb:literal,
        $vulkan:expr, $dxgi:expr;
    )*) => {
        /// How pixels are stored. Channels are little-endian, in the order red, green, blue, alpha.
        ///
        /// An [`Image`](crate::Image) has one of the first twelve formats. A
        /// [`Chain`](crate::Chain) can have any.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* $variant,)*
        }

        impl Format {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn row(self) -> FormatRow {
                use {BlockFormat::*, Encoding::*, Sample::*};
                match self {
                    $(Self::$variant => FormatRow {
                        name: $name,
                        encoding: $encoding,
                        block_size: UVec2::new($width, $height),
                        block_bytes: $bytes,
                        channels: $channels,
                        working: Self::$working,
                        range: $range,
                        has_srgb: $has_srgb,
                        vulkan: &$vulkan,
                        dxgi: &$dxgi,
                    },)*
                }
            }
        }
    };
}

formats! {
    //      name      encoding        block  bytes, channels, working, range, sRGB, Vulkan, DXGI
    /// One 8-bit channel.
    R8      "r8"      Plain(U8),      1 x 1,  1, 1, R8,      UNORM,  false, [9, 15],    [61];
    /// Two 8-bit channels.
    Rg8     "rg8"     Plain(U8),      1 x 1,  2, 2, Rg8,     UNORM,  false, [16, 22],   [49];
    /// Four 8-bit channels.
    Rgba8   "rgba8"   Plain(U8),      1 x 1,  4, 4, Rgba8,   UNORM,  true,  [37, 43],   [28, 29];
    /// One 16-bit channel.
    R16     "r16"     Plain(U16),     1 x 1,  2, 1, R16,     UNORM,  false, [70],       [56];
    /// Two 16-bit channels.
    Rg16    "rg16"    Plain(U16),     1 x 1,  4, 2, Rg16,    UNORM,  false, [77],       [35];
    /// Four 16-bit channels.
    Rgba16  "rgba16"  Plain(U16),     1 x 1,  8, 4, Rgba16,  UNORM,  false, [91],       [11];
    /// One half float.
    R16F    "r16f"    Plain(F16),     1 x 1,  2, 1, R16F,    HALF,   false, [76],       [54];
    /// Two half floats.
    Rg16F   "rg16f"   Plain(F16),     1 x 1,  4, 2, Rg16F,   HALF,   false, [83],       [34];
    /// Four half floats.
    Rgba16F "rgba16f" Plain(F16),     1 x 1,  8, 4, Rgba16F, HALF,   false, [97],       [10];
    /// One `f32`.
    R32F    "r32f"    Plain(F32),     1 x 1,  4, 1, R32F,    FLOAT,  false, [100],      [41];
    /// Two `f32`.
    Rg32F   "rg32f"   Plain(F32),     1 x 1,  8, 2, Rg32F,   FLOAT,  false, [103],      [16];
    /// Four `f32`.
    Rgba32F "rgba32f" Plain(F32),     1 x 1, 16, 4, Rgba32F, FLOAT,  false, [109],      [2];
    /// Four 8-bit channels, in the order blue, green, red, alpha.
    Bgra8   "bgra8"   BlueFirst,      1 x 1,  4, 4, Rgba8,   UNORM,  true,  [44, 50],   [87, 91];
    /// HDR colour in 4 bytes: three 9-bit mantissas with a shared exponent, and no alpha.
    Rgb9E5  "rgb9e5"  SharedExponent, 1 x 1,  4, 3, Rgba32F, RGB9E5, false, [123],      [67];
    /// Colour in 8 bytes per 4×4 block. Each pixel is opaque, or transparent black.
    Bc1     "bc1"     Blocks(Bc1),    4 x 4,  8, 4, Rgba8,   UNORM,  true,  [133, 134], [71, 72];
    /// The blocks of [`Self::Bc1`], with transparent pixels read as opaque black. DDS cannot hold
    /// it.
    Bc1Rgb  "bc1rgb"  Blocks(Bc1),    4 x 4,  8, 3, Rgba8,   UNORM,  true,  [131, 132], [];
    /// Colour and alpha in 16 bytes per 4×4 block: `Bc4` for alpha and `Bc1` for colour.
    Bc3     "bc3"     Blocks(Bc3),    4 x 4, 16, 4, Rgba8,   UNORM,  true,  [137, 138], [77, 78];
    /// One channel in 8 bytes per 4×4 block.
    Bc4     "bc4"     Blocks(Bc4),    4 x 4,  8, 1, R8,      UNORM,  false, [139],      [80];
    /// Two channels in 16 bytes per 4×4 block.
    Bc5     "bc5"     Blocks(Bc5),    4 x 4, 16, 2, Rg8,     UNORM,  false, [141],      [83];
    /// Colour and alpha in 16 bytes per 4×4 block, at the highest quality of the BC formats.
    Bc7     "bc7"     Blocks(Bc7),    4 x 4, 16, 4, Rgba8,   UNORM,  true,  [145, 146], [98, 99];
    /// HDR colour in 4 bytes: floats of 11, 11 and 10 bits with no sign, and no alpha.
    R11G11B10 "r11g11b10"
                      PackedFloats,   1 x 1,  4, 3, Rgba32F, UF11,   false, [122],      [26];
    /// HDR colour in 16 bytes per 4×4 block, with no alpha. Negative values are stored as 0.
    Bc6h    "bc6h"    Blocks(Bc6h),   4 x 4, 16, 3, Rgba16F, UHALF,  false, [143],      [95];
    /// The form of [`Self::Bc6h`] that gives up one bit of precision to hold negative values.
    Bc6hSigned "bc6h-signed"
                  Blocks(Bc6hSigned), 4 x 4, 16, 3, Rgba16F, HALF,   false, [144],      [96];
}

impl Format {
    /// Returns the size of a pixel in bytes. For a compressed format, that is a decoded pixel.
    pub fn bytes_per_pixel(self) -> usize {
        self.decoded().row().block_bytes as usize
    }

    /// Returns the size of a block in bytes, if the format is compressed.
    pub fn bytes_per_block(self) -> Option<usize> {
        self.is_compressed().then_some(self.row().block_bytes as usize)
    }

    /// Returns the width and height of a block in pixels. They are 1 for an uncompressed format.
    pub fn block_size(self) -> [u32; 2] {
        self.row().block_size.into()
    }

    /// Returns whether the format has an alpha channel.
    pub fn has_alpha(self) -> bool {
        self.row().channels == 4
    }

    pub(crate) fn block_format(self) -> Option<BlockFormat> {
        match self.row().encoding {
            Encoding::Blocks(block_format) => Some(block_format),
            Encoding::Plain(_)
            | Encoding::BlueFirst
            | Encoding::SharedExponent
            | Encoding::PackedFloats => None,
        }
    }

    pub(crate) fn is_compressed(self) -> bool {
        self.block_format().is_some()
    }

    /// Returns the working format used for filtering, such as RGBA8 for BC7.
    pub(crate) fn working(self) -> Self {
        self.row().working
    }

    /// Returns the working format if this one is compressed, and otherwise this one.
    pub(crate) fn decoded(self) -> Self {
        if self.is_compressed() { self.working() } else { self }
    }

    /// Returns the texel layout of the [working format](Self::working).
    pub(crate) fn storage(self) -> Storage {
        let FormatRow { encoding: Encoding::Plain(sample), channels, .. } = self.working().row()
        else {
            unreachable!("a working format is plain")
        };
        Storage { sample, channels }
    }

    pub(crate) fn is_float(self) -> bool {
        self.storage().sample.is_float()
    }

    /// Returns whether the format is made for HDR colour: linear red, green and blue, and no alpha.
    pub(crate) fn is_hdr_color(self) -> bool {
        self.is_float() && self.row().channels == 3
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.row().name)
    }
}

#[cfg(test)]
mod tests {
    use ktx2::dfd::Basic;

    use super::*;

    /// The `ktx2` and `dds` crates have tables of their own.
    #[test]
    fn each_row_agrees_with_the_container_crates() {
        for format in Format::ALL {
            let row = format.row();
            let [width, height] = format.block_size().map(|side| side as u8);
            for &number in row.vulkan {
                let (basic, _) = Basic::from_format(ktx2::Format::new(number).unwrap()).unwrap();
                let sides = basic.texel_block_dimensions.map(|side| side.get());
                assert_eq!(sides, [width, height, 1, 1], "{format}");
                assert_eq!(u32::from(basic.bytes_planes[0]), row.block_bytes, "{format}");
            }
            for &number in row.dxgi {
                let pixels =
                    dds::PixelInfo::try_from(dds::header::DxgiFormat::try_from(number).unwrap());
                let block = dds::Size::new(width.into(), height.into());
                let bytes = pixels.unwrap().surface_bytes(block);
                assert_eq!(bytes, Some(row.block_bytes.into()), "{format}");
            }
            assert!(format.storage().channels >= row.channels, "{format}");
        }
    }
}
