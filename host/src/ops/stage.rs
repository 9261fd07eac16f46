//! Stages: the parts that a bake is assembled from.
//!
//! A stage has a CPU and a GPU implementation. A bake lists its stages once, and each back end runs
//! that list without knowing what is in it.

use std::borrow::Cow;

use oxel_shared::texel::Texel;
use oxel_std::Global;

use crate::base::{Progress, Result};
use crate::runtime::{Gpu, GpuChain, GpuImage};
use crate::types::{Chain, ChainInfo, Image, ImageInfo};

/// A stage that makes one image from another, before the levels are filtered.
pub trait ImageStage: Send + Sync {
    /// Describes the image that the stage makes.
    fn target(&self) -> ImageInfo;
    /// Estimates the stage's running time on the current thread pool.
    fn cpu_seconds(&self) -> f64;
    fn run_on_cpu(&self, source: &Image, progress: &Progress) -> Result<Image<'static>>;
    /// Returns the GPU memory that [`Self::load`] allocates.
    fn gpu_bytes(&self) -> u64;
    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuImageStage>>;
}

/// An [`ImageStage`] with its kernels loaded and its scratch memory allocated.
pub trait GpuImageStage: Send + Sync {
    /// # Safety
    /// The images must have the sizes and formats that the stage was made for, be on its GPU, and
    /// not overlap. No other thread may be queuing this stage.
    unsafe fn run(&self, source: &GpuImage, target: &GpuImage) -> Result<()>;
}

/// A stage that works on a whole chain, after the levels are filtered.
pub trait ChainStage: Send + Sync {
    /// Describes the chain that the stage makes.
    fn target(&self) -> ChainInfo;
    /// Returns whether the GPU implementation overwrites its source, and so needs no other buffer.
    fn is_in_place(&self) -> bool {
        false
    }
    /// Estimates the stage's running time on the current thread pool.
    fn cpu_seconds(&self) -> f64;
    /// Estimates the time for which the stage keeps a GPU waiting on serial work, however fast it
    /// is.
    fn gpu_latency_seconds(&self) -> f64 {
        0.0
    }
    fn run_on_cpu(&self, source: &Chain, progress: &Progress) -> Result<Chain>;
    /// Returns the GPU memory that [`Self::load`] allocates.
    fn gpu_bytes(&self) -> u64;
    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuChainStage>>;
}

/// A [`ChainStage`] with its kernels loaded and its scratch memory allocated.
pub trait GpuChainStage: Send + Sync {
    /// Returns whether the stage can read level 0 from `image`, which saves copying the image into
    /// the chain.
    fn can_read_base_from(&self, _image: &GpuImage) -> bool {
        false
    }

    /// Tells the stage where the mip kernel leaves the sum of each square of level 0, from which it
    /// can tell the transparent squares without reading them.
    ///
    /// # Safety
    /// At every later run, `sums` must hold those sums for the source chain.
    unsafe fn use_square_sums(&mut self, _sums: Global<Texel>) {}

    /// # Safety
    /// The chains must have the layouts that the stage was made for, and be on its GPU. They must
    /// be the same chain if the stage is in place, and otherwise must not overlap. If `base` is
    /// given, it must be level 0 of `source`, and [`Self::can_read_base_from`] must have accepted
    /// it. No other thread may be queuing this stage.
    unsafe fn run(
        &self,
        source: &GpuChain,
        base: Option<&GpuImage>,
        target: &GpuChain,
    ) -> Result<()>;
}

/// Chain stages that run one after the other.
pub struct Pipeline(pub Vec<Box<dyn ChainStage>>);

impl Pipeline {
    /// Returns whether the GPU runs every stage in the source chain.
    pub fn is_in_place(&self) -> bool {
        self.0.iter().all(|stage| stage.is_in_place())
    }

    pub fn cpu_seconds(&self) -> f64 {
        self.0.iter().map(|stage| stage.cpu_seconds()).sum()
    }

    pub fn gpu_latency_seconds(&self) -> f64 {
        self.0.iter().map(|stage| stage.gpu_latency_seconds()).sum()
    }

    pub fn run_on_cpu(&self, mut chain: Cow<Chain>, progress: &Progress) -> Result<Chain> {
        for stage in &self.0 {
            chain = Cow::Owned(stage.run_on_cpu(&chain, progress)?);
        }
        Ok(Chain { made_on: Some("cpu".into()), ..chain.into_owned() })
    }

    /// Describes the GPU's buffers between the source chain and the target chain.
    fn intermediates(&self) -> Vec<ChainInfo> {
        let copying = self.0.iter().filter(|stage| !stage.is_in_place());
        let mut targets = Vec::from_iter(copying.map(|stage| stage.target()));
        targets.pop();
        targets
    }

    /// Returns the GPU memory that [`Self::load`] allocates.
    pub fn gpu_bytes(&self) -> u64 {
        let buffers = self.intermediates().into_iter().map(|info| info.bytes() as u64);
        self.0.iter().map(|stage| stage.gpu_bytes()).chain(buffers).sum()
    }

    pub fn load(&self, gpu: &Gpu) -> Result<GpuPipeline> {
        let stages = self.0.iter().map(|stage| Ok((stage.load(gpu)?, stage.is_in_place())));
        let buffers = self.intermediates().into_iter().map(|info| GpuChain::alloc(gpu, info));
        Ok(GpuPipeline {
            stages: stages.collect::<Result<_>>()?,
            intermediates: buffers.collect::<Result<_>>()?,
        })
    }
}

/// A [`Pipeline`] that is loaded on a GPU. It runs as one stage.
pub struct GpuPipeline {
    /// Each stage, and whether it is in place.
    stages: Vec<(Box<dyn GpuChainStage>, bool)>,
    intermediates: Vec<GpuChain>,
}

impl GpuChainStage for GpuPipeline {
    fn can_read_base_from(&self, image: &GpuImage) -> bool {
        self.stages.first().is_some_and(|(stage, _)| stage.can_read_base_from(image))
    }

    unsafe fn use_square_sums(&mut self, sums: Global<Texel>) {
        if let Some((stage, _)) = self.stages.first_mut() {
            // SAFETY: The first stage reads the source chain, whose sums the caller guarantees.
            unsafe { stage.use_square_sums(sums) }
        }
    }

    unsafe fn run(
        &self,
        source: &GpuChain,
        mut base: Option<&GpuImage>,
        target: &GpuChain,
    ) -> Result<()> {
        let mut buffers = self.intermediates.iter();
        let mut input = source;
        for (stage, is_in_place) in &self.stages {
            let output = if *is_in_place { input } else { buffers.next().unwrap_or(target) };
            // SAFETY: The caller guarantees the first and the last chain. Each one between them is
            // a separate allocation, with the layout of the stage that writes it. Only the first
            // stage gets `base`, and that is the stage which accepted it.
            unsafe { stage.run(input, base.take(), output) }?;
            input = output;
        }
        Ok(())
    }
}
