//! Many frames through one plan, with a thread for each step.

use super::cuda::KuwaharaPlan;
use super::{Recipe, cpu};
use crate::ahead::{Ahead, ahead};
use crate::gpu::{Gpu, GpuImage};
use crate::progress::Meter;
use crate::{Image, Result};

type Frame = Result<Image<'static>>;

pub fn on_cpu(
    recipe: Recipe,
    frames: impl Iterator<Item = Frame> + Send + 'static,
) -> Result<Ahead<Frame>> {
    let mut plan = cpu::Plan::new(recipe)?;
    ahead(ahead(frames)?.map(move |frame| plan.run(&frame?, &Meter::default())))
}

/// The copies have streams of their own. Two images at each end are enough, as a step that has been
/// handed a frame is done with the one before.
pub fn on_gpu(
    gpu: &Gpu,
    recipe: &Recipe,
    frames: impl Iterator<Item = Frame> + Send + 'static,
) -> Result<Ahead<Frame>> {
    let two = |info| -> Result<_> {
        let stream = gpu.with_new_stream()?;
        Ok([GpuImage::alloc(&stream, info)?, GpuImage::alloc(&stream, info)?].into_iter().cycle())
    };
    let (sources, targets) = (two(recipe.source)?, two(recipe.target)?);
    let (plan, gpu) = (KuwaharaPlan::new(gpu, recipe)?, gpu.clone());

    let upload = |(frame, source): (Frame, GpuImage)| source.write(&frame?).map(|()| source);
    let uploaded = ahead(ahead(frames)?.zip(sources).map(upload))?;
    let painted = ahead(uploaded.zip(targets).map(move |(source, target)| {
        plan.run(&source?, &target)?;
        gpu.synchronize().map(|()| target)
    }))?;
    ahead(painted.map(|target| target?.download()))
}
