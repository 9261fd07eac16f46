//! Many frames through one plan, with a thread for each step.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use super::cuda::KuwaharaPlan;
use super::{Recipe, cpu};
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

/// Makes each of `items` on another thread, while the one before is in use. That thread ends after an
/// error, or when it has an item that nobody wants.
fn ahead<T: Send + 'static>(
    items: impl Iterator<Item = Result<T>> + Send + 'static,
) -> Result<Ahead<Result<T>>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    let maker = thread::Builder::new().spawn(move || {
        for item in items {
            let failed = item.is_err();
            if sender.send(item).is_err() || failed {
                break;
            }
        }
    })?;
    Ok(Ahead { receiver, maker: Some(maker) })
}

/// Dropping it early does not wait for its thread, which may be waiting for input that never comes.
pub struct Ahead<T> {
    receiver: Receiver<T>,
    maker: Option<JoinHandle<()>>,
}

impl<T> Iterator for Ahead<T> {
    type Item = T;

    /// A panic on the other thread must not pass for the end of the video.
    fn next(&mut self) -> Option<T> {
        let item = self.receiver.recv().ok();
        if item.is_none() {
            self.maker.take()?.join().unwrap_or_else(|panic| resume_unwind(panic));
        }
        item
    }
}
