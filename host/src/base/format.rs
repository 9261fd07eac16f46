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
    Etc2Rgb,
    Etc2Rgba1,
    Etc2Rgba,
    EacR,
    EacRg,
    /// Two-dimensional LDR blocks of any size.
    Astc,
    Uastc,
    /// One or two slices of ETC1S.
    Etc1s,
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
    /// Colour in 8 bytes per 4×4 block, with no alpha. It also reads the blocks of ETC1.
    Etc2Rgb "etc2-rgb"
                  Blocks(Etc2Rgb),    4 x 4,  8, 3, Rgba8,   UNORM,  true,  [147, 148], [];
    /// Colour in 8 bytes per 4×4 block. Each pixel is opaque, or transparent black.
    Etc2Rgba1 "etc2-rgba1"
                  Blocks(Etc2Rgba1),  4 x 4,  8, 4, Rgba8,   UNORM,  true,  [149, 150], [];
    /// Colour and alpha in 16 bytes per 4×4 block: 8-bit EAC for alpha and `Etc2Rgb` for colour.
    Etc2Rgba "etc2-rgba"
                  Blocks(Etc2Rgba),   4 x 4, 16, 4, Rgba8,   UNORM,  true,  [151, 152], [];
    /// One 11-bit channel in 8 bytes per 4×4 block.
    EacR    "eac-r"   Blocks(EacR),   4 x 4,  8, 1, R16,     UNORM,  false, [153],      [];
    /// Two 11-bit channels in 16 bytes per 4×4 block.
    EacRg   "eac-rg"  Blocks(EacRg),  4 x 4, 16, 2, Rg16,    UNORM,  false, [155],      [];
    /// Colour and alpha in 16 bytes per 4×4 block: 8 bits per pixel.
    Astc4x4   "astc4x4"   Blocks(Astc),  4 x 4,  16, 4, Rgba8, UNORM, true, [157, 158], [];
    /// Colour and alpha in 16 bytes per 5×4 block: 6.4 bits per pixel.
    Astc5x4   "astc5x4"   Blocks(Astc),  5 x 4,  16, 4, Rgba8, UNORM, true, [159, 160], [];
    /// Colour and alpha in 16 bytes per 5×5 block: 5.12 bits per pixel.
    Astc5x5   "astc5x5"   Blocks(Astc),  5 x 5,  16, 4, Rgba8, UNORM, true, [161, 162], [];
    /// Colour and alpha in 16 bytes per 6×5 block: 4.27 bits per pixel.
    Astc6x5   "astc6x5"   Blocks(Astc),  6 x 5,  16, 4, Rgba8, UNORM, true, [163, 164], [];
    /// Colour and alpha in 16 bytes per 6×6 block: 3.56 bits per pixel.
    Astc6x6   "astc6x6"   Blocks(Astc),  6 x 6,  16, 4, Rgba8, UNORM, true, [165, 166], [];
    /// Colour and alpha in 16 bytes per 8×5 block: 3.2 bits per pixel.
    Astc8x5   "astc8x5"   Blocks(Astc),  8 x 5,  16, 4, Rgba8, UNORM, true, [167, 168], [];
    /// Colour and alpha in 16 bytes per 8×6 block: 2.67 bits per pixel.
    Astc8x6   "astc8x6"   Blocks(Astc),  8 x 6,  16, 4, Rgba8, UNORM, true, [169, 170], [];
    /// Colour and alpha in 16 bytes per 8×8 block: 2 bits per pixel.
    Astc8x8   "astc8x8"   Blocks(Astc),  8 x 8,  16, 4, Rgba8, UNORM, true, [171, 172], [];
    /// Colour and alpha in 16 bytes per 10×5 block: 2.56 bits per pixel.
    Astc10x5  "astc10x5"  Blocks(Astc), 10 x 5,  16, 4, Rgba8, UNORM, true, [173, 174], [];
    /// Colour and alpha in 16 bytes per 10×6 block: 2.13 bits per pixel.
    Astc10x6  "astc10x6"  Blocks(Astc), 10 x 6,  16, 4, Rgba8, UNORM, true, [175, 176], [];
    /// Colour and alpha in 16 bytes per 10×8 block: 1.6 bits per pixel.
    Astc10x8  "astc10x8"  Blocks(Astc), 10 x 8,  16, 4, Rgba8, UNORM, true, [177, 178], [];
    /// Colour and alpha in 16 bytes per 10×10 block: 1.28 bits per pixel.
    Astc10x10 "astc10x10" Blocks(Astc), 10 x 10, 16, 4, Rgba8, UNORM, true, [179, 180], [];
    /// Colour and alpha in 16 bytes per 12×10 block: 1.07 bits per pixel.
    Astc12x10 "astc12x10" Blocks(Astc), 12 x 10, 16, 4, Rgba8, UNORM, true, [181, 182], [];
    /// Colour and alpha in 16 bytes per 12×12 block: 0.89 bits per pixel.
    Astc12x12 "astc12x12" Blocks(Astc), 12 x 12, 16, 4, Rgba8, UNORM, true, [183, 184], [];
    /// Basis Universal's UASTC LDR: colour and alpha in 16 bytes per 4×4 block. No GPU samples it.
    /// An engine transcodes it, as it loads the texture, to a format that its GPU does sample.
    Uastc   "uastc"   Blocks(Uastc),  4 x 4, 16, 4, Rgba8,   UNORM,  true,  [],         [];
    /// Basis Universal's ETC1S: colour in 8 bytes per 4×4 block, which KTX2 stores in about 2 with
    /// BasisLZ. An engine transcodes it as it does [`Self::Uastc`]. Each block is also valid as
    /// [`Self::Etc2Rgb`].
    Etc1s   "etc1s"   Blocks(Etc1s),  4 x 4,  8, 3, Rgba8,   UNORM,  true,  [],         [];
    /// Two blocks of [`Self::Etc1s`] for each 4×4 block: colour, and then alpha as grey. Two
    /// channels of data are stored as grey and alpha, with a [swizzle](crate::ChainInfo::swizzle).
    Etc1sAlpha "etc1s-alpha"
                      Blocks(Etc1s),  4 x 4, 16, 4, Rgba8,   UNORM,  true,  [],         [];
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

    pub(crate) fn is_astc(self) -> bool {
        self.block_format() == Some(BlockFormat::Astc)
    }

    pub(crate) fn is_etc1s(self) -> bool {
        self.block_format() == Some(BlockFormat::Etc1s)
    }

    /// Returns whether the format is one of Basis Universal's, which an engine transcodes.
    pub(crate) fn is_basis(self) -> bool {
        self == Self::Uastc || self.is_etc1s()
    }

    /// Returns whether the format is ASTC, ETC2 or EAC. Of the graphics APIs, only WebGPU needs
    /// level 0 of these to be in whole blocks.
    pub(crate) fn is_mobile(self) -> bool {
        use BlockFormat::*;
        match self.block_format() {
            Some(Etc2Rgb | Etc2Rgba1 | Etc2Rgba | EacR | EacRg | Astc) => true,
            Some(Bc1 | Bc3 | Bc4 | Bc5 | Bc6h | Bc6hSigned | Bc7 | Uastc | Etc1s) | None => false,
        }
    }

    /// Returns whether [rate-distortion optimisation](crate::MipOptions::rdo) applies to the
    /// format: BC1, BC3, BC4, BC5, BC7, UASTC or ETC1S.
    pub fn supports_rdo(self) -> bool {
        use BlockFormat::*;
        match self.block_format() {
            Some(Bc1 | Bc3 | Bc4 | Bc5 | Bc7 | Uastc | Etc1s) => true,
            Some(Bc6h | Bc6hSigned | Etc2Rgb | Etc2Rgba1 | Etc2Rgba | EacR | EacRg | Astc)
            | None => false,
        }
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
