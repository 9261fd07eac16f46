//! The file formats that an image can be saved in, and what each can store.

use std::path::Path;

use oxel_shared::storage::Sample;

use super::image_info::texture_format;
use crate::base::{Error, Result, require};
use crate::types::color::{Alpha, Color};
use crate::types::format::Format;
use crate::types::image_info::ImageInfo;
use crate::types::layout::ChainInfo;

/// A file format that an image can be saved in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileFormat {
    /// 8 or 16 bits.
    Png,
    /// 8 bits, lossy, with no alpha.
    Jpeg,
    /// 8 bits.
    Tga,
    /// 8 bits.
    Bmp,
    /// 8 bits, 16 bits or floats.
    Tiff,
    /// 8 bits, lossless.
    WebP,
    /// Radiance: floats, with no alpha.
    Hdr,
    /// Floats, premultiplied.
    Exr,
    /// A texture with one level.
    Ktx2,
    /// A texture with one level.
    Dds,
}

impl FileFormat {
    /// Returns the format that `path`'s extension names.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match extension.to_str().unwrap_or_default() {
            "png" => Self::Png,
            "jpg" | "jpeg" => Self::Jpeg,
            "tga" => Self::Tga,
            "bmp" => Self::Bmp,
            "tif" | "tiff" => Self::Tiff,
            "webp" => Self::WebP,
            "hdr" => Self::Hdr,
            "exr" => Self::Exr,
            "ktx2" => Self::Ktx2,
            "dds" => Self::Dds,
            _ => Err(Error::Invalid(
                "cannot write an image there: use a .png, .jpg, .tga, .bmp, .tif, .webp, .hdr, \
                 .exr, .ktx2 or .dds file"
                    .into(),
            )
            .in_file(path))?,
        })
    }

    /// Returns whether the format can store an alpha channel.
    pub fn has_alpha(self) -> bool {
        !matches!(self, Self::Jpeg | Self::Hdr)
    }

    /// Returns the supported sample type nearest to `sample`. Returns `None` for KTX2 and DDS,
    /// which support every type and choose one with [`texture_format`].
    fn nearest_sample(self, sample: Sample) -> Option<Sample> {
        use Sample::*;
        match (self, sample) {
            (Self::Ktx2 | Self::Dds, _) => None,
            (Self::Hdr | Self::Exr, _) | (Self::Tiff, F16 | F32) => Some(F32),
            (Self::Png | Self::Tiff, U16 | F16 | F32) => Some(U16),
            _ => Some(U8),
        }
    }

    /// Returns the smallest and largest value that the file stores of an image in `format`.
    pub(crate) fn range(self, format: Format) -> [f32; 2] {
        if self == Self::Hdr { [0.0, 1e38] } else { format.row().range }
    }

    pub(crate) fn holds(self, format: Format) -> bool {
        let sample = format.storage().sample;
        self.nearest_sample(sample).is_none_or(|stored| stored == sample)
    }

    /// Returns the closest description to `image` that this file format can store. `color` is the
    /// requested transfer function, if any. `keep_alpha` says that the image's alpha mode was
    /// requested explicitly.
    pub(crate) fn nearest_storable(
        self,
        image: ImageInfo,
        color: Option<Color>,
        keep_alpha: bool,
    ) -> ImageInfo {
        let storage = image.format.storage();
        let Some(sample) = self.nearest_sample(storage.sample) else {
            let (format, color) = texture_format(&image, color);
            return ImageInfo { format, color, ..image };
        };
        let is_data = image.alpha == Alpha::Independent;
        let color = match (storage.sample.is_float(), sample.is_float(), image.color) {
            (false, true, _) => Color::Linear,
            (true, false, Color::Linear) if !is_data && storage.channels == 4 => Color::Srgb,
            (.., color) => color,
        };
        let alpha = match (self, image.alpha) {
            // With alpha dropped, premultiplied colour is the image composited over black.
            (Self::Exr | Self::Jpeg | Self::Hdr, Alpha::Weighted) => Alpha::Premultiplied,
            (Self::Exr | Self::Jpeg | Self::Hdr, alpha) => alpha,
            (_, Alpha::Premultiplied) if !keep_alpha => Alpha::Weighted,
            (_, alpha) => alpha,
        };
        let alpha = if image.has_alpha() { alpha } else { image.alpha };
        ImageInfo { format: image.format.with_sample(sample), color, alpha, ..image }
    }

    /// Checks that this file format can store the image's size and colour space.
    pub(crate) fn require_storable(self, image: &ImageInfo) -> Result<()> {
        let (name, max_side) = match self {
            Self::Jpeg => ("JPEG", 65535),
            Self::Tga => ("TGA", 65535),
            Self::WebP => ("WebP", 16384),
            Self::Ktx2 => return ChainInfo::of(image).number_in("KTX2", Format::vulkan).map(drop),
            Self::Dds => return ChainInfo::of(image).number_in("DDS", Format::dxgi).map(drop),
            _ => return Ok(()),
        };
        let ImageInfo { width, height, .. } = *image;
        require!(
            width.max(height) <= max_side,
            "{width}x{height} is too large: {name} allows at most {max_side} pixels per side"
        );
        Ok(())
    }
}
