//! Describing a file from its header.

use std::io::{Read, SeekFrom};
use std::path::Path;

use super::contents::{ContainerHeader, size_mismatch};
use super::image_file::ImageFile;
use super::input::{Input, with_file};
use super::open::is_container;
use super::texels::TexelLayout;
use super::{astc, dds, ktx2};
use crate::base::Result;
use crate::types::{Alpha, Color, DEFAULT_MAX_PIXELS, Format, Layers, Prefilter, Swizzle};

/// A description of a texture or image file. It can also describe 3D textures, and formats that
/// oxel cannot decode.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FileInfo {
    /// The size of the file, in bytes.
    pub bytes: u64,
    /// The type of container, such as `KTX2 with Zstandard`. It is `None` for an image file.
    pub container: Option<&'static str>,
    /// The levels, largest first. An image file has one, with its size after orientation is
    /// applied.
    pub levels: Vec<StoredLevel>,
    /// The number and arrangement of the layers in each level.
    pub layers: Layers,
    /// The format that oxel decodes the file to, or `None` if it cannot.
    pub format: Option<Format>,
    /// The container's own name for the format, if oxel has to convert it or cannot read it.
    pub stored_format: Option<String>,
    /// The transfer function, after any colour profile has been applied.
    pub color: Color,
    /// A description of the ICC profile or KTX2 tags that the colour is converted from.
    pub profile: Option<String>,
    /// The alpha mode.
    pub alpha: Alpha,
    /// Whether each image's bottom row comes first.
    pub is_bottom_up: bool,
    /// The lobe that the levels were convolved with, if the file records one.
    pub prefilter: Prefilter,
    /// The swizzle that a sampler must apply to the stored channels, such as `ra01` for a normal
    /// map in ASTC.
    pub swizzle: Swizzle,
}

/// One level of a [`FileInfo`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredLevel {
    /// The width, in pixels.
    pub width: u32,
    /// The height of a layer, in pixels.
    pub height: u32,
    /// The depth, if the texture is 3D.
    pub depth: Option<u32>,
    /// The level's byte size in a container, if known. It includes all layers, and is measured
    /// before Zstandard or zlib compression.
    pub bytes: Option<u64>,
}

impl FileInfo {
    /// Reads the header of any file whose signature [`Chain::open`](crate::Chain::open) recognises.
    /// It decodes no pixels.
    ///
    /// ```
    /// use oxel::{FileInfo, Format, Image, ImageInfo};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("mask.dds");
    /// Image::new(ImageInfo::new(4, 2, Format::R8)?, vec![0; 8])?.save(&path)?;
    /// let info = FileInfo::open(&path)?;
    /// assert_eq!((info.format, info.levels[0].bytes), (Some(Format::R8), Some(8)));
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        with_file(path.as_ref(), |mut input| {
            let bytes = input.reader.seek(SeekFrom::End(0))?;
            input.reader.rewind()?;
            if !is_container(&input.signature()?) {
                return Self::of_image(input, bytes);
            }
            let mut start = Vec::new();
            input.reader.take(dds::HEADER_BYTES).read_to_end(&mut start)?;
            if start.starts_with(dds::MAGIC) {
                return Self::of_container(dds::contents(&start, bytes)?, bytes);
            }
            if start.starts_with(astc::MAGIC) {
                return Self::of_container(astc::contents(&start, bytes)?, bytes);
            }
            let rest = ktx2::header_bytes(&start)?.saturating_sub(start.len() as u64);
            input.reader.take(rest).read_to_end(&mut start)?;
            Self::of_container(ktx2::contents(&start, bytes)?, bytes)
        })
    }

    fn of_image(input: Input, bytes: u64) -> Result<Self> {
        let (info, tags) = ImageFile::open(input, DEFAULT_MAX_PIXELS)?.describe()?;
        Ok(Self {
            bytes,
            container: None,
            levels: vec![StoredLevel {
                width: info.width,
                height: info.height,
                depth: None,
                bytes: None,
            }],
            layers: Layers::Single,
            format: Some(info.format),
            stored_format: None,
            color: info.color,
            profile: tags.profile().map(|profile| profile.name.clone()),
            alpha: info.alpha.for_format(info.format),
            is_bottom_up: false,
            prefilter: Prefilter::None,
            swizzle: Swizzle::default(),
        })
    }

    fn of_container(contents: ContainerHeader, bytes: u64) -> Result<Self> {
        let ContainerHeader { kind, size, depth, layers, color, is_bottom_up, .. } = contents;
        let (swizzle, alpha) = match contents.has_green_in_alpha() {
            true => (None, Alpha::Independent),
            false => (contents.swizzle, contents.alpha),
        };
        if !contents.is_complete {
            return Err(size_mismatch());
        }
        let level = |(level, &bytes): (u32, _)| {
            let halved = |side: u32| (side >> level).max(1);
            StoredLevel {
                width: halved(size.x),
                height: halved(size.y),
                depth: depth.map(halved),
                bytes,
            }
        };
        let texels = contents.texels.ok();
        let is_own = matches!(
            texels,
            Some(TexelLayout::Exact(_) | TexelLayout::Opaque(..) | TexelLayout::Basis(..))
        ) && swizzle.is_none();
        let format = texels.map(TexelLayout::format);
        let format =
            if swizzle.is_some() { format.map(Format::with_four_channels) } else { format };
        Ok(Self {
            bytes,
            container: Some(kind),
            levels: (0..).zip(&contents.levels).map(level).collect(),
            layers,
            format,
            stored_format: (!is_own).then_some(contents.format),
            color,
            profile: contents.tags.profile().map(|profile| profile.name.clone()),
            alpha: format.map_or(alpha, |format| alpha.for_format(format)),
            is_bottom_up,
            prefilter: contents.prefilter,
            swizzle: contents.swizzle.map(Swizzle).unwrap_or_default(),
        })
    }
}
