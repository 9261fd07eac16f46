//! The containers that a chain is saved in, and their options.

use std::path::{Path, is_separator};

use crate::base::{Error, Result};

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
                "cannot write mips there: use a .ktx2 or .dds file, or a folder ending in /".into(),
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
    pub(crate) zstd: Option<u8>,
    pub(crate) dds_header: DdsHeader,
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
