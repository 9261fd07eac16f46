//! What can go wrong.

use std::io;
use std::path::{Path, PathBuf};

use crate::Format;

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why something could not be done. Its text is complete, with the file's name where there is one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something went wrong with a file.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: Box<Error>,
    },
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The data is damaged, or of a kind that oxel does not read.
    #[error("{0}")]
    Decode(String),
    /// An image has more pixels than allowed.
    #[error("{width}x{height} is over the limit of {limit} pixels")]
    TooLarge {
        /// Its width.
        width: u32,
        /// Its height.
        height: u32,
        /// The most pixels allowed.
        limit: u64,
    },
    /// An image is to be compressed, its sides are not multiples of four, and no
    /// [`Fit`](crate::Fit) is set.
    #[error(
        "{width}x{height} is not in whole blocks of 4x4, which wgpu and Unity demand of {format}"
    )]
    PartialBlocks {
        /// Its width.
        width: u32,
        /// The height of a layer.
        height: u32,
        /// The compressed format.
        format: Format,
    },
    /// Floats are to be compressed, and are not to be [clamped](crate::MipOptions::clamp).
    #[error("{0} cannot hold HDR, or any float outside 0 to 1")]
    OutOfRange(Format),
    /// A layer is not like the first.
    #[error("layer {index}: {reason}")]
    Layer {
        /// Its place among the layers, from 0.
        index: usize,
        /// How it differs.
        reason: String,
    },
    /// A curve cannot be tessellated.
    #[error("curve {index}: {reason}")]
    Curve {
        /// Its place among the curves, from 0. It is the first that cannot.
        index: usize,
        /// Why not, with its points.
        reason: String,
    },
    /// Curves need more vertices than allowed.
    #[error("the curves need {needed} vertices or more, which is over the limit of {limit}")]
    TooManyVertices {
        /// How many they need, or two for each curve if even that is too many.
        needed: u64,
        /// The most allowed.
        limit: u32,
    },
    /// The arguments make no sense, alone or together.
    #[error("{0}")]
    Invalid(String),
    /// There is no usable GPU, or it failed.
    #[error("{0}")]
    Gpu(String),
}

impl Error {
    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::File { path: path.into(), cause: Box::new(self) }
    }
}

impl From<oxel_std::launch::Error> for Error {
    fn from(error: oxel_std::launch::Error) -> Self {
        Self::Gpu(error.0)
    }
}

/// Refuses a size of more than `limit` pixels.
pub(crate) fn require_within(width: u32, height: u32, limit: u64) -> Result<()> {
    if u64::from(width) * u64::from(height) > limit {
        return Err(Error::TooLarge { width, height, limit });
    }
    Ok(())
}

/// Returns [`Error::Invalid`] unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::Error::Invalid(format!($($message)*)));
        }
    };
}
pub(crate) use require;
