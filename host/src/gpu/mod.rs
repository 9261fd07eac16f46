//! Work that stays on a GPU: upload once, or wrap your own device memory, and queue launches.
//!
//! ```no_run
//! # #[cfg(feature = "cuda")] {
//! use oxel::gpu::Gpu;
//! use oxel::{Image, MipOptions};
//!
//! let gpu = Gpu::fastest()?;
//! let image = gpu.upload(&Image::open("leaves.png")?)?;
//! let plan = gpu.plan_mip(image.info(), &MipOptions::new())?;
//! let chain = plan.alloc_chain()?;
//! plan.run(&image, &chain)?;
//! chain.download()?.save("leaves.ktx2")?;
//! # }
//! # Ok::<(), oxel::Error>(())
//! ```
//!
//! Work on one [`Gpu`] runs in order. Between two, ordering is the caller's to see to, as between any
//! CUDA streams. Dropping device memory or a plan waits for the card.

// With neither feature there is no stream, and no way into this module's functions.
#![cfg_attr(not(any(feature = "cuda", feature = "emulator")), allow(unused))]

mod memory;
mod stream;

use std::fmt;

pub(crate) use memory::Memory;
pub use memory::{GpuChain, GpuImage};
#[cfg(feature = "cuda")]
pub use oxel_cuda::Card;
#[cfg(feature = "cuda")]
use oxel_cuda::CudaStream;
use oxel_std::launch::Stream;
use stream::AnyStream;

use crate::error::require;
use crate::mip::Recipe;
pub use crate::mip::cuda::MipPlan;
use crate::{Image, ImageInfo, MipOptions, Result};

/// Lists the NVIDIA cards, or says why there is none.
#[cfg(feature = "cuda")]
pub fn cards() -> Result<Vec<Card>> {
    Ok(oxel_cuda::cards()?)
}

/// A stream on a GPU, in its primary context. A clone is the same stream.
///
/// It displays as `cuda:N` or `emulator`.
#[derive(Clone)]
pub struct Gpu {
    stream: AnyStream,
}

#[cfg(feature = "cuda")]
impl Gpu {
    /// Opens the card with the fastest memory.
    pub fn fastest() -> Result<Self> {
        Ok(Self { stream: AnyStream::Cuda(CudaStream::fastest()?) })
    }

    /// Opens the card with this [index](Card::index).
    pub fn open(index: u32) -> Result<Self> {
        Ok(Self { stream: AnyStream::Cuda(CudaStream::open(Card::numbered(index)?)?) })
    }

    /// The same card, on the caller's own `CUstream` or `cudaStream_t`.
    ///
    /// # Safety
    /// `stream` must belong to the card's primary context, or be null for the legacy default stream,
    /// and outlive the result and all that is made from it. The per-thread stream will not do.
    pub unsafe fn with_raw_stream(&self, stream: *mut std::ffi::c_void) -> Result<Self> {
        match &self.stream {
            AnyStream::Cuda(cuda) => {
                // SAFETY: The contract is the same.
                let wrapped = unsafe { cuda.wrap(stream) };
                Ok(Self { stream: AnyStream::Cuda(wrapped) })
            }
            #[cfg(feature = "emulator")]
            AnyStream::Emulator(_) => {
                Err(crate::Error::Invalid("the emulator takes no CUDA stream".into()))
            }
        }
    }
}

impl Gpu {
    /// A GPU that runs the kernels' source on the CPU and checks every access, for tests. `seed`
    /// sets the order of its blocks and warps.
    #[cfg(feature = "emulator")]
    pub fn emulator(seed: u64) -> Self {
        Self { stream: AnyStream::Emulator(oxel_emulator::Emulator::new(seed)) }
    }

    /// The fastest card, if one can be used.
    pub(crate) fn any() -> Option<Self> {
        #[cfg(feature = "cuda")]
        return Self::fastest().ok();
        #[cfg(not(feature = "cuda"))]
        None
    }

    /// The same card, on a new stream.
    pub fn with_new_stream(&self) -> Result<Self> {
        Ok(Self { stream: self.stream.sibling()? })
    }

    /// Copies an image to the card, and waits.
    pub fn upload(&self, image: &Image) -> Result<GpuImage> {
        let (info, pixels) = (image.info(), image.packed());
        let memory = Memory::alloc(self, pixels.len())?;
        memory.write(&pixels)?;
        Ok(GpuImage { info, pitch: info.row_bytes(), memory })
    }

    /// Takes the caller's device memory as an image whose rows start `pitch` bytes apart.
    ///
    /// `address` and `pitch` are multiples of the size of a pixel. Multiples of 16 are faster.
    ///
    /// # Safety
    /// The rows must be allocated on this card, for as long as the result or any work queued on it
    /// lives.
    pub unsafe fn wrap_image(
        &self,
        info: ImageInfo,
        address: u64,
        pitch: usize,
    ) -> Result<GpuImage> {
        let pixel = info.format.bytes_per_pixel();
        info.span(pitch)?;
        require!(pitch.is_multiple_of(pixel), "a pitch of {pitch} is no multiple of {pixel} bytes");
        // SAFETY: The contract is the same.
        Ok(GpuImage { info, pitch, memory: unsafe { Memory::wrap(self, address, pixel as u64)? } })
    }

    /// Prepares to make mip chains of images like `image` on this stream.
    pub fn plan_mip(&self, image: ImageInfo, options: &MipOptions) -> Result<MipPlan> {
        MipPlan::new(self, Recipe::new(image, options)?)
    }

    /// Waits for the stream's work.
    pub fn synchronize(&self) -> Result<()> {
        Ok(Stream::synchronize(self)?)
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.stream.name())
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Gpu({self})")
    }
}
