//! The crate's error type.

use std::io;
use std::path::{Path, PathBuf};

use super::format::Format;

/// The result of any function in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// The reason for a failure. Its text is a complete message, which names the file if there is one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An error that concerns a file.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file's path.
        path: PathBuf,
        /// The underlying error.
        cause: Box<Error>,
    },
    /// Reading or writing failed, or the host ran out of memory.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The data is damaged, or uses a feature that oxel does not read.
    #[error("{0}")]
    Decode(String),
    /// An image has more pixels than the limit allows.
    #[error("{width}x{height} is over the limit of {limit} pixels")]
    TooLarge {
        /// The image's width.
        width: u32,
        /// The image's height.
        height: u32,
        /// The maximum number of pixels.
        limit: u64,
    },
    /// An image's sides are not multiples of the compressed format's block size, and no
    /// [`Fit`](crate::Fit) is set.
    #[error(
        "{width}x{height} is not in whole blocks of {}x{}, which {} for {format}",
        format.block_size()[0],
        format.block_size()[1],
        who_needs_whole_blocks(*format)
    )]
    PartialBlocks {
        /// The image's width.
        width: u32,
        /// The height of one layer.
        height: u32,
        /// The compressed format.
        format: Format,
    },
    /// The compressed format cannot hold the input's floats, and
    /// [clamping](crate::MipOptions::clamp) is off.
    #[error("{0} cannot hold HDR, or any float outside 0 to 1")]
    OutOfRange(Format),
    /// A layer differs from the first in size, format, colour space or alpha mode.
    #[error("layer {index}: {reason}")]
    Layer {
        /// The layer's index, from 0.
        index: usize,
        /// How the layer differs.
        reason: String,
    },
    /// A curve cannot be tessellated.
    #[error("curve {index}: {reason}")]
    Curve {
        /// The index of the first such curve, from 0.
        index: usize,
        /// The reason, with the curve's control points.
        reason: String,
    },
    /// The curves need more vertices than the limit allows.
    #[error("the curves need {needed} vertices or more, which is over the limit of {limit}")]
    TooManyVertices {
        /// The number of vertices needed, or two per curve if even that is over the limit.
        needed: u64,
        /// The maximum number of vertices.
        limit: u32,
    },
    /// An argument is invalid, alone or together with another.
    #[error("{0}")]
    Invalid(String),
    /// There is no usable GPU, or it failed for a reason other than memory.
    #[error("{0}")]
    Gpu(String),
    /// The GPU ran out of memory. The CPU may still be able to do the work.
    #[error("{}{reason}", needed.map_or_else(String::new, describe_need))]
    #[non_exhaustive]
    OutOfGpuMemory {
        /// The bytes of GPU memory that the failed call needs in all, not counting the driver's
        /// own. It is `None` if the failure was not in one of oxel's operations.
        needed: Option<u64>,
        /// The driver's message, or the limit that the job exceeds.
        reason: String,
    },
    /// The work was stopped by [a device's flag](crate::Device::with_cancel).
    #[error("the work was cancelled")]
    Cancelled,
}

fn who_needs_whole_blocks(format: Format) -> &'static str {
    if format.is_basis() {
        "glTF and WebGL need"
    } else if format.is_mobile() {
        "WebGPU and wgpu need"
    } else {
        "wgpu and Unity need"
    }
}

fn describe_need(bytes: u64) -> String {
    format!("the operation needs at least {} MiB of GPU memory: ", bytes.div_ceil(1 << 20))
}

impl Error {
    /// Returns the error inside any [`Error::File`], for matching on.
    pub fn root_cause(&self) -> &Self {
        if let Self::File { cause, .. } = self { cause.root_cause() } else { self }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::File { path: path.into(), cause: Box::new(self) }
    }
}

/// Runs `work`, which allocates `bytes` of GPU memory in total. If the GPU runs out of memory, the
/// error reports that total and not just the allocation that failed.
pub(crate) fn needing_gpu_memory<T>(bytes: u64, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|mut error| {
        if let Error::OutOfGpuMemory { needed, .. } = &mut error {
            *needed = Some(bytes).max(*needed);
        }
        error
    })
}

impl From<oxel_std::launch::Error> for Error {
    /// Classifies a launch error, which is only text. `oxel-cuda` ends that text with the driver's
    /// name for the failure.
    fn from(oxel_std::launch::Error(reason): oxel_std::launch::Error) -> Self {
        if reason.ends_with("(CUDA_ERROR_OUT_OF_MEMORY)") {
            Self::OutOfGpuMemory { needed: None, reason }
        } else {
            Self::Gpu(reason)
        }
    }
}

/// Returns [`Error::TooLarge`] if the size is more than `limit` pixels.
pub(crate) fn require_pixel_limit(width: u32, height: u32, limit: u64) -> Result<()> {
    if u64::from(width) * u64::from(height) > limit {
        return Err(Error::TooLarge { width, height, limit });
    }
    Ok(())
}

/// Returns [`Error::Invalid`] unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::base::error::Error::Invalid(format!($($message)*)));
        }
    };
}
pub(crate) use require;
