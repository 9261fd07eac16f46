//! The plans that calls on GPU tensors reuse. Making or dropping a plan waits for the GPU, and
//! running one does not.
//!
//! The lists are locked only while the GIL is held, so a fork never finds them locked.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;

use crate::base::{Error, Result};
use crate::batch::memory::{GpuPlan, MemoryTask};
use crate::runtime::Gpu;
use crate::types::{ImageInfo, Layers};

/// The most plans to keep.
const MAX_PLANS: usize = 32;

/// Where a tensor's work is queued.
#[derive(Clone, Copy, PartialEq)]
pub enum Queue {
    /// A GPU's index, and a `CUstream` of its primary context.
    Cuda(u32, usize),
    #[cfg(feature = "emulator")]
    Emulator,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Key {
    pub queue: Queue,
    pub image: ImageInfo,
    pub layers: Layers,
}

pub struct Kept {
    task: Arc<MemoryTask>,
    key: Key,
    pub gpu: Gpu,
    pub plan: GpuPlan,
}

/// Most recently used first.
static PLANS: Mutex<VecDeque<Arc<Kept>>> = Mutex::new(VecDeque::new());
/// Each GPU that has been opened, with its index. It keeps the kernels loaded.
static GPUS: Mutex<Vec<(u32, Gpu)>> = Mutex::new(Vec::new());

fn lock<'a, T>(list: &'a Mutex<T>, _: Python) -> MutexGuard<'a, T> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

/// # Safety
/// The stream of `key` must be alive, and must be so whenever the result is used.
pub unsafe fn plan_for(py: Python, task: &Arc<MemoryTask>, key: Key) -> Result<Arc<Kept>> {
    let mut plans = lock(&PLANS, py);
    let index = plans.iter().position(|kept| Arc::ptr_eq(&kept.task, task) && kept.key == key);
    if let Some(kept) = index.and_then(|index| plans.remove(index)) {
        plans.push_front(kept.clone());
        return Ok(kept);
    }
    let kept_count = plans.len().min(MAX_PLANS - 1);
    let oldest = plans.split_off(kept_count);
    drop(plans);
    py.detach(|| drop(oldest));

    let gpu = match key.queue {
        // SAFETY: The caller guarantees that the stream is alive while the plan is made or run.
        // Dropping a plan waits for the context, and does not use the stream.
        Queue::Cuda(index, stream) => unsafe {
            open(py, index)?.with_raw_stream(stream as *mut c_void)?
        },
        #[cfg(feature = "emulator")]
        Queue::Emulator => super::emulated::GPU.clone(),
    };
    let make = || task.plan(&gpu, key.image, key.layers);
    let plan = match py.detach(make) {
        Err(Error::OutOfGpuMemory { .. }) => {
            drop_plans(py);
            py.detach(make)
        }
        other => other,
    }?;
    let kept = Arc::new(Kept { task: task.clone(), key, gpu, plan });
    lock(&PLANS, py).push_front(kept.clone());
    Ok(kept)
}

fn open(py: Python, index: u32) -> Result<Gpu> {
    let known = lock(&GPUS, py).iter().find(|(known, _)| *known == index).cloned();
    if let Some((_, gpu)) = known {
        return Ok(gpu);
    }
    let gpu = py.detach(|| Gpu::open(index))?;
    lock(&GPUS, py).push((index, gpu.clone()));
    Ok(gpu)
}

/// Frees the GPU memory that the plans hold.
#[pyfunction]
pub fn drop_plans(py: Python) {
    let plans = std::mem::take(&mut *lock(&PLANS, py));
    py.detach(|| drop(plans));
}
