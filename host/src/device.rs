//! The choice of back end.

use std::sync::{Arc, OnceLock};

use crate::gpu::Gpu;
use crate::mip::{self, Recipe};
use crate::{Chain, Image, MipOptions, Result};

/// Seconds to start the driver, open a card and load a kernel.
const GPU_START: f64 = 0.6;
/// Seconds that a job costs on an open card before it moves a byte: allocations and waits.
const GPU_JOB: f64 = 1e-3;
/// Bytes a second between pageable memory and a card.
const GPU_TRANSFER: f64 = 6e9;

/// Where work on images in the host's memory runs. Every choice gives the same bytes.
///
/// The CPU's work runs in the current rayon pool: call from within `ThreadPool::install` to pick one.
#[derive(Clone, Debug)]
pub struct Device(Choice);

#[derive(Clone, Debug)]
enum Choice {
    /// Holds the card once it has been looked for.
    Auto(Arc<OnceLock<Option<Gpu>>>),
    Cpu,
    Gpu(Gpu),
}

impl Device {
    /// Picks the faster back end for each job, and opens a card only when one would pay for it.
    pub fn auto() -> Self {
        Self(Choice::Auto(Arc::default()))
    }

    /// The CPU.
    pub fn cpu() -> Self {
        Self(Choice::Cpu)
    }

    /// The fastest NVIDIA card, or the reason why there is none.
    #[cfg(feature = "cuda")]
    pub fn cuda() -> Result<Self> {
        Gpu::fastest().map(Self::from)
    }

    /// Makes `image`'s mip chain.
    pub fn mip(&self, image: &Image, options: &MipOptions) -> Result<Chain> {
        let recipe = Recipe::new(image.info(), options)?;
        match self.gpu_for(mip::cpu::seconds(&recipe), recipe.transfer_bytes()) {
            Some(gpu) => mip::cuda::make(gpu, image, recipe),
            None => mip::cpu::make(image, &recipe),
        }
    }

    /// The GPU for a job that would take the CPU `cpu_seconds`. Its kernels take next to no time.
    fn gpu_for(&self, cpu_seconds: f64, transfer_bytes: usize) -> Option<&Gpu> {
        match &self.0 {
            Choice::Cpu => None,
            Choice::Gpu(gpu) => Some(gpu),
            Choice::Auto(gpu) => {
                let start = if gpu.get().is_some() { 0.0 } else { GPU_START };
                let pays = start + GPU_JOB + transfer_bytes as f64 / GPU_TRANSFER < cpu_seconds;
                pays.then(|| gpu.get_or_init(Gpu::any).as_ref())?
            }
        }
    }
}

impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        Self(Choice::Gpu(gpu))
    }
}
