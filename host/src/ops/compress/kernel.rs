//! Loads an encoder's kernels, and divides its work into launches.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use oxel_std::launch::{self, Kernel, NoGrid, Plain};

use crate::base::Result;
use crate::base::threads::in_parallel;
use crate::runtime::Gpu;

/// A loaded kernel whose argument is a `J`.
pub struct EncoderKernel<J> {
    /// The number of thread blocks that the GPU can hold at once.
    pub resident_blocks: u32,
    launch: Box<dyn Fn(u32, J) -> launch::Result<()> + Send + Sync>,
}

impl<J> EncoderKernel<J> {
    /// Wraps a `kernel` that uses `threads` threads for each block of texels.
    pub fn new<K: Kernel<Grid = NoGrid, Args = (J,)>>(kernel: Plain<K, Gpu>, threads: u32) -> Self {
        Self {
            resident_blocks: kernel.resident_blocks(),
            // SAFETY: Only `Self::launch` calls it, whose caller meets the kernel's requirements.
            launch: Box::new(move |blocks, job| unsafe {
                kernel.launch_over(blocks * threads, (job,))
            }),
        }
    }

    /// Queues a `job` that covers this many blocks of texels.
    ///
    /// # Safety
    /// The job must meet the kernel's requirements.
    pub unsafe fn launch(&self, blocks: u32, job: J) -> Result<()> {
        Ok((self.launch)(blocks, job)?)
    }
}

/// Divides `items` into launches of at most `limit`. Returns the first item and the count of each.
pub fn launches(items: u64, limit: u64) -> impl Iterator<Item = (u64, u32)> {
    let limit = limit.min(u32::MAX.into());
    (0..items).step_by(limit as usize).map(move |first| (first, (items - first).min(limit) as u32))
}

/// Loads a kernel for each of the `choices`. `has_loaded` records whether this process has asked
/// for them before. Only the first time is worth a thread for each, because the driver may have to
/// compile them.
pub fn load_all<C: Send, J>(
    has_loaded: &AtomicBool,
    choices: impl ExactSizeIterator<Item = C>,
    load: impl Fn(C) -> Result<EncoderKernel<J>> + Sync,
) -> Result<Vec<EncoderKernel<J>>> {
    if choices.len() == 1 || has_loaded.swap(true, Relaxed) {
        choices.map(load).collect()
    } else {
        in_parallel(choices, load)?.into_iter().collect()
    }
}
