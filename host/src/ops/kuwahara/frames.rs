//! Filters a sequence of frames with one plan, as a pipeline with a thread for each step.

use super::gpu::KuwaharaPlan;
use super::{Recipe, cpu};
use crate::base::error::needing_gpu_memory;
use crate::base::prefetch::{Prefetch, prefetch};
use crate::base::{ProgressCounter, Result};
use crate::runtime::{Gpu, GpuImage};
use crate::types::Image;

type Frame = Result<Image<'static>>;

pub fn on_cpu(
    recipe: Recipe,
    frames: impl Iterator<Item = Frame> + Send + 'static,
) -> Result<Prefetch<Frame>> {
    let mut plan = cpu::CpuKuwaharaPlan::new(recipe)?;
    prefetch(prefetch(frames)?.map(move |frame| plan.run(&frame?, &ProgressCounter::default())))
}

/// A pipeline that uploads, filters and downloads frames. Uploads and downloads have their own
/// streams. Two source and two target images are enough, because a step that has accepted a frame
/// has finished with the previous one.
pub struct GpuFramePipeline {
    gpu: Gpu,
    plan: KuwaharaPlan,
    images: [[GpuImage; 2]; 2],
}

impl GpuFramePipeline {
    pub fn new(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        let pair = |info| -> Result<_> {
            let stream = gpu.with_new_stream()?;
            Ok([GpuImage::alloc(&stream, info)?, GpuImage::alloc(&stream, info)?])
        };
        let bytes = KuwaharaPlan::bytes(recipe) + 2 * recipe.transfer_bytes() as u64;
        needing_gpu_memory(bytes, || {
            let images = [pair(recipe.source)?, pair(recipe.target)?];
            Ok(Self { gpu: gpu.clone(), plan: KuwaharaPlan::new(gpu, recipe)?, images })
        })
    }

    pub fn run(
        self,
        frames: impl Iterator<Item = Frame> + Send + 'static,
    ) -> Result<Prefetch<Frame>> {
        let Self { gpu, plan, images } = self;
        let [sources, targets] = images.map(|pair| pair.into_iter().cycle());
        let upload = |(frame, source): (Frame, GpuImage)| source.write(&frame?).map(|()| source);
        let uploaded = prefetch(prefetch(frames)?.zip(sources).map(upload))?;
        let painted = prefetch(uploaded.zip(targets).map(move |(source, target)| {
            plan.run(&source?, &target)?;
            gpu.synchronize().map(|()| target)
        }))?;
        prefetch(painted.map(|target| target?.download()))
    }
}
