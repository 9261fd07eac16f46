//! Checks and locking shared by the plans that make one image from another.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::base::{Result, require};
use crate::runtime::gpu::Gpu;
use crate::runtime::memory::{GpuImage, are_disjoint};
use crate::types::ImageInfo;

/// Stops threads that share a plan from interleaving their launches. One run is several launches,
/// and they all use the plan's scratch memory.
#[derive(Default)]
pub struct LaunchLock(Mutex<()>);

impl LaunchLock {
    pub fn take(&self) -> MutexGuard<'_, ()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The stream that a plan runs on, and the source and target images that it expects.
pub struct PlanImages {
    pub gpu: Gpu,
    source: ImageInfo,
    pub target: ImageInfo,
    launch_lock: LaunchLock,
}

impl PlanImages {
    pub fn new(gpu: &Gpu, source: ImageInfo, target: ImageInfo) -> Self {
        Self { gpu: gpu.clone(), source, target, launch_lock: LaunchLock::default() }
    }

    pub fn alloc_target(&self) -> Result<GpuImage> {
        GpuImage::alloc(&self.gpu, self.target)
    }

    /// Checks a run's images, then takes the launch lock.
    pub fn enter(&self, source: &GpuImage, target: &GpuImage) -> Result<MutexGuard<'_, ()>> {
        self.gpu.require_image(source, &self.source)?;
        self.gpu.require_image(target, &self.target)?;
        require!(
            are_disjoint(&[source.addresses(), target.addresses()]),
            "the image that is read overlaps the one that is written: use separate memory for each"
        );
        Ok(self.launch_lock.take())
    }
}

impl fmt::Display for PlanImages {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?} to {:?} on {}", self.source, self.target, self.gpu)
    }
}
