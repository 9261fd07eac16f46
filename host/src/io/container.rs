//! The containers that a chain is saved in, and their options.

use std::path::{Path, is_separator};

use crate::base::{Error, Result};
use crate::types::Format;

/// The Zstandard level where none is given.
pub const DEFAULT_ZSTD: u8 = 9;

/// Returns the Zstandard level to write. UASTC gets Zstandard by default, and level 0 turns it off.
pub(super) fn zstd_level(requested: Option<u8>, format: Option<Format>) -> Option<u8> {
    let default = (format == Some(Format::Uastc)).then_some(DEFAULT_ZSTD);
    requested.or(default).filter(|&level| level > 0)
}

/// A container that a mip chain can be saved in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Container {
    /// A KTX 2.0 file.
    Ktx2,
    /// A DDS file.
    Dds,
    /// A folder of `level_N.png` files, or `level_N.exr` for floats. With several layers, the files
    /// are named `layer_L_level_N`.
    Folder,
    /// Arm's `.astc` file, which holds one level of one image in an ASTC format. It records no
    /// transfer function, alpha mode, row order or swizzle.
    Astc,
}

impl Container {
    /// Returns the container that `path`'s extension names, or a folder if `path` ends in `/`.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            _ if path.to_string_lossy().ends_with(is_separator) => Ok(Self::Folder),
            Some("ktx2") => Ok(Self::Ktx2),
            Some("dds") => Ok(Self::Dds),
            Some("astc") => Ok(Self::Astc),
            _ => Err(Error::Invalid(
                "cannot write mips there: use a .ktx2, .dds or .astc file, or a folder ending in /"
                    .into(),
            )
            .in_file(path)),
        }
    }
}

/// The header of a DDS file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DdsHeader {
    /// The Direct3D 10 header.
    #[default]
    Dx10,
    /// The Direct3D 9 header, for readers that support no other. It cannot describe arrays, `Rg8`,
    /// `Rgb9E5`, `R11G11B10`, BC6H or BC7, and cannot mark colour as sRGB or premultiplied.
    Legacy,
}

/// Options for writing a container. Each applies to one type of container, and the others ignore
/// it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
#[non_exhaustive]
pub struct SaveOptions {
    /// The Zstandard level, where 0 is none. If it is not set, it follows from the format.
    pub(crate) zstd: Option<u8>,
    pub(crate) dds_header: DdsHeader,
}

impl SaveOptions {
    /// Returns the defaults: Zstandard at level 9 for [`Format::Uastc`], no supercompression for
    /// any other format, and the DX10 header.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compresses KTX2's levels with Zstandard, at a `level` from 1 to 22. Level 0 turns
    /// Zstandard off. ETC1S ignores this, because it is always compressed with BasisLZ.
    pub fn zstd(self, level: u8) -> Self {
        Self { zstd: Some(level), ..self }
    }

    /// Sets which header a DDS file gets.
    pub fn dds_header(self, dds_header: DdsHeader) -> Self {
        Self { dds_header, ..self }
    }

    /// Returns the Zstandard level for a KTX2 file in `format`, if it gets Zstandard.
    pub(crate) fn zstd_for(self, format: Format) -> Option<u8> {
        zstd_level(self.zstd, Some(format)).filter(|_| !format.is_etc1s())
    }
}
