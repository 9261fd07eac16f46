//! Images and chains to and from files.

mod dds;
mod decode;
mod encode;
mod folder;
mod kind;
mod ktx2;
mod pending;

use std::io::{Read, Write};
use std::path::{Path, is_separator};
use std::sync::Arc;

pub use decode::DEFAULT_MAX_PIXELS;
use glam::UVec2;
pub use kind::FileFormat;
use oxel_shared::mip::{Pyramid, Rounding};

use self::pending::Pending;
use crate::buffer::zeroed;
use crate::error::require;
use crate::{Alpha, Chain, ChainInfo, Color, Error, Format, ImageInfo, Result};

/// What a chain is saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Container {
    /// A KTX 2.0 file.
    Ktx2,
    /// A DDS file with the DX10 header.
    Dds,
    /// A folder of `level_N.png`, or `level_N.exr` for floats.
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

impl Chain {
    /// Saves it as the [`Container`] that `path` asks for.
    ///
    /// A file appears only when it is complete, so a failure leaves any old one whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        match Container::of(path)? {
            Container::Ktx2 => Pending::write(path, |file| self.write_ktx2(file))?.commit(),
            Container::Dds => Pending::write(path, |file| self.write_dds(file))?.commit(),
            Container::Folder => folder::save(self, path),
        }
    }

    /// Writes it as KTX2.
    pub fn write_ktx2(&self, mut writer: impl Write) -> Result<()> {
        ktx2::write(self, format_number(&self.info, "KTX2", Format::vulkan)?, &mut writer)
    }

    /// Writes it as DDS.
    pub fn write_dds(&self, mut writer: impl Write) -> Result<()> {
        dds::write(self, format_number(&self.info, "DDS", Format::dxgi)?, &mut writer)
    }

    /// Reads a KTX2 or DDS file of the kind that oxel writes: one 2D texture in a [`Format`].
    pub fn read(mut reader: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes)?;
        match bytes.strip_prefix(dds::MAGIC) {
            Some(rest) => dds::read(rest),
            None if bytes.starts_with(&::ktx2::MAGIC) => ktx2::read(&bytes),
            None => Err(Error::Decode("it is neither KTX2 nor DDS".into())),
        }
    }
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

/// What a container's header says.
struct Contents {
    size: UVec2,
    levels: u32,
    format: Format,
    color: Color,
    alpha: Alpha,
}

impl Contents {
    /// Builds the chain from `level`, which gets each one's size in bytes, largest first. Nothing is
    /// allocated until every level has been found whole.
    fn gather<'a>(self, mut level: impl FnMut(usize) -> Option<&'a [u8]>) -> Result<Chain> {
        let Self { size, levels, format, color, alpha } = self;
        ImageInfo::new(size.x, size.y, format)?;
        let full = Pyramid::full(size, Rounding::Down);
        if levels > full.levels {
            return Err(Error::Decode(format!(
                "{}x{} cannot have {levels} levels",
                size.x, size.y
            )));
        }
        let alpha = alpha.within(format);
        let info = ChainInfo {
            pyramid: Pyramid { levels: levels.max(1), ..full },
            format,
            color,
            alpha,
            file: None,
        };

        let parts: Option<Vec<_>> = info.levels().map(|info| level(info.bytes())).collect();
        let parts = parts.ok_or_else(|| {
            Error::Decode("a level does not have the size that the header gives".into())
        })?;
        let mut lower = zeroed(info.lower_bytes() as u64)?;
        for (place, part) in info.levels().zip(&parts).skip(1) {
            lower[place.offset - info.level(1).offset..][..part.len()].copy_from_slice(part);
        }
        Ok(Chain { info, base: Arc::new(parts[0].to_vec()), lower, made_on: None })
    }
}
