//! Images and chains to and from files.

mod contents;
mod dds;
mod decode;
mod encode;
mod folder;
mod image_file;
mod info;
mod kind;
mod ktx2;
mod number;
mod pending;
mod texels;
mod written;

use std::io::{Read, Write};
use std::path::{Path, is_separator};

pub use decode::DEFAULT_MAX_PIXELS;
pub use info::{FileInfo, StoredLevel};
pub use kind::FileFormat;
use oxel_shared::mip::Rounding;

use self::decode::{guarded, with_file};
use self::written::Written;
use crate::error::require;
use crate::{Chain, ChainInfo, Color, Error, Format, Result};

/// What a chain is saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Container {
    /// A KTX 2.0 file.
    Ktx2,
    /// A DDS file.
    Dds,
    /// A folder of `level_N.png`, or `level_N.exr` for floats. Several layers are
    /// `layer_L_level_N`.
    Folder,
}

impl Container {
    /// The one that `path` asks for: by its extension, or a folder if it ends in `/`.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            _ if path.to_string_lossy().ends_with(is_separator) => Ok(Self::Folder),
            Some("ktx2") => Ok(Self::Ktx2),
            Some("dds") => Ok(Self::Dds),
            _ => Err(Error::Invalid(
                "a chain's path ends in .ktx2, in .dds, or in / for a folder".into(),
            )
            .in_file(path)),
        }
    }
}

/// The header of a DDS file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DdsHeader {
    /// Direct3D 10's.
    #[default]
    Dx10,
    /// Direct3D 9's, for readers that know no other. It holds no array, `Rg8`, `Rgb9E5` or `Bc7`,
    /// and does not say that colour is sRGB or premultiplied.
    Legacy,
}

/// How a container is written. Each setting is for one kind, and the others ignore it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
#[non_exhaustive]
pub struct SaveOptions {
    zstd: Option<u8>,
    dds_header: DdsHeader,
}

impl SaveOptions {
    /// The defaults: no compression, and the DX10 header.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compresses KTX2's levels with Zstandard, at a `level` from 1 to 22.
    pub fn zstd(self, level: u8) -> Self {
        Self { zstd: Some(level), ..self }
    }

    /// Sets DDS's header.
    pub fn dds_header(self, dds_header: DdsHeader) -> Self {
        Self { dds_header, ..self }
    }
}

impl Chain {
    /// Saves it as the [`Container`] that `path` asks for.
    ///
    /// A file appears only when it is complete, so a failure leaves any old one whole.
    ///
    /// ```
    /// use oxel::{Chain, Device, Format, Image, ImageInfo, MipOptions};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("grey.dds");
    /// let grey = Image::new(ImageInfo::new(4, 4, Format::R8)?, vec![128; 16])?;
    /// Device::cpu().mip(&grey, &MipOptions::new())?.save(&path)?;
    /// assert_eq!(Chain::open(&path)?.levels().len(), 3);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, SaveOptions::new())
    }

    /// As [`Self::save`], with options.
    pub fn save_with(&self, path: impl AsRef<Path>, options: SaveOptions) -> Result<()> {
        let path = path.as_ref();
        match Container::of(path)? {
            Container::Ktx2 => Written::new(path, |file| self.write_ktx2(file, options))?.commit(),
            Container::Dds => Written::new(path, |file| self.write_dds(file, options))?.commit(),
            Container::Folder => folder::save(self, path),
        }
    }

    /// Writes it as KTX2.
    pub fn write_ktx2(&self, mut writer: impl Write, options: SaveOptions) -> Result<()> {
        ktx2::write(self, options.zstd, &mut writer)
    }

    /// Writes it as DDS.
    pub fn write_dds(&self, mut writer: impl Write, options: SaveOptions) -> Result<()> {
        dds::write(self, options.dds_header, &mut writer)
    }

    /// Reads a KTX2 or DDS file, or any that [`Image::open`](crate::Image::open) does as a chain
    /// of one level.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_limit(path, DEFAULT_MAX_PIXELS)
    }

    /// As [`Self::open`], refusing a level 0 of more than `max_pixels`, in all its layers, before
    /// it allocates for them.
    pub fn open_with_limit(path: impl AsRef<Path>, max_pixels: u64) -> Result<Self> {
        with_file(path.as_ref(), |input| input.read(max_pixels))
    }

    /// Reads KTX2 or DDS: a 2D texture, an array or a cube, of up to `max_pixels`.
    ///
    /// Texels in a [`Format`] are kept as they are. Any other normalised or float format, and BC2,
    /// BC6H, signed BC4 and BC5 and ASTC, is decoded to the nearest `Format`. Signed values then go
    /// from 0 to 1. A `KTXswizzle` is applied.
    ///
    /// ```
    /// use oxel::{Chain, DEFAULT_MAX_PIXELS, Format, Image, ImageInfo, SaveOptions};
    ///
    /// let chain = Chain::from(&Image::new(ImageInfo::new(2, 1, Format::R8)?, vec![7, 9])?);
    /// let mut file = Vec::new();
    /// chain.write_ktx2(&mut file, SaveOptions::new().zstd(3))?;
    /// assert_eq!(Chain::read(&file[..], DEFAULT_MAX_PIXELS)?, chain);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn read(mut reader: impl Read, max_pixels: u64) -> Result<Self> {
        guarded(|| open_container(&mut reader, max_pixels))
    }
}

fn open_container(reader: &mut dyn Read, max_pixels: u64) -> Result<Chain> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    match is_container(&bytes) {
        true if bytes.starts_with(dds::MAGIC) => dds::read(&bytes, max_pixels),
        true => ktx2::read(&bytes, max_pixels),
        false => Err(Error::Decode("it is neither KTX2 nor DDS".into())),
    }
}

fn is_container(start: &[u8]) -> bool {
    start.starts_with(dds::MAGIC) || start.starts_with(&::ktx2::MAGIC)
}

/// The number of the chain's format in a container, if that can hold the chain.
fn format_number(
    info: &ChainInfo,
    container: &str,
    of: fn(Format, Color) -> Option<u32>,
) -> Result<u32> {
    require!(
        info.pyramid.rounding == Rounding::Down,
        "{container} cannot hold levels that are rounded up"
    );
    let ChainInfo { format, color, .. } = *info;
    of(format, color)
        .ok_or_else(|| Error::Invalid(format!("{container} cannot say that {format} is {color}")))
}
