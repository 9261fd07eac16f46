//! What the plans that make one image from another have in common.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::base::{Result, require};
use crate::runtime::gpu::Gpu;
use crate::runtime::memory::{GpuImage, are_apart};
use crate::types::ImageInfo;

/// A run is several launches on its plan's scratch memory, so threads that share a plan take turns
/// to queue them.
#[derive(Default)]
pub struct LaunchLock(Mutex<()>);

impl LaunchLock {
    pub fn take(&self) -> MutexGuard<'_, ()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// From images of one kind to those of another, on one stream.
pub struct Route {
    pub gpu: Gpu,
    source: ImageInfo,
    pub target: ImageInfo,
    launch_lock: LaunchLock,
}

impl Route {
    pub fn new(gpu: &Gpu, source: ImageInfo, target: ImageInfo) -> Self {
        Self { gpu: gpu.clone(), source, target, launch_lock: LaunchLock::default() }
    }

    pub fn alloc_target(&self) -> Result<GpuImage> {
        GpuImage::alloc(&self.gpu, self.target)
    }

    /// Checks a run's images, and waits for its turn.
    pub fn enter(&self, source: &GpuImage, target: &GpuImage) -> Result<MutexGuard<'_, ()>> {
        self.gpu.require_image(source, &self.source)?;
        self.gpu.require_image(target, &self.target)?;
        require!(
            are_apart(&[source.addresses(), target.addresses()]),
            "the image that is read overlaps the one that is written"
        );
        Ok(self.launch_lock.take())
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?} to {:?} on {}", self.source, self.target, self.gpu)
    }
}
