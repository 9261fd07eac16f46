//! A GPU's primary context, and the kernels that are loaded into it.

use std::collections::HashMap;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

use cust::device::Device;
use cust::sys;
use oxel_std::launch::{Block, Error, Function, Result};

use crate::Card;
use crate::compiled::CompiledKernel;
use crate::driver::CheckDriver;

/// A kernel once it is loaded. Each has its own lock, so that several can be compiled at once.
type KernelSlot = Arc<Mutex<Option<CompiledKernel>>>;

pub struct PrimaryContext {
    pub card: Card,
    /// The loaded kernels, keyed by the address of the PTX text and the kernel's name.
    kernels: Mutex<HashMap<(usize, &'static str), KernelSlot>>,
    primary: cust::context::Context,
}

/// Keeps a context current on this thread, and restores the previous one when dropped.
pub struct ContextGuard {
    has_pushed: bool,
}

impl Drop for ContextGuard {
    fn drop(&mut self) {
        if self.has_pushed {
            // SAFETY: Only `enter` creates a guard, and this pops the context that it pushed.
            unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
        }
    }
}

impl PrimaryContext {
    pub fn new(card: Card) -> Result<Self> {
        let label = format!("cuda:{} ({})", card.index, card.name);
        if let Some(problem) = &card.problem {
            return Err(Error(format!("{label} is {problem}")));
        }
        let action = format_args!("open {label}");
        let mut previous = ptr::null_mut();
        // SAFETY: `previous` is a valid place for one handle. cust makes the new context current,
        // so the previous one is saved first and then restored, while it is still valid.
        let primary = unsafe {
            sys::cuCtxGetCurrent(&mut previous).check(action)?;
            let primary = Device::get_device(card.index)
                .and_then(cust::context::Context::new)
                .check(action)?;
            sys::cuCtxSetCurrent(previous).check(action)?;
            primary
        };
        Ok(Self { card, kernels: Mutex::default(), primary })
    }

    pub fn enter(&self) -> Result<ContextGuard> {
        let action = "use the GPU's context";
        let mut current = ptr::null_mut();
        // SAFETY: `current` is a valid place for one handle.
        unsafe { sys::cuCtxGetCurrent(&mut current) }.check(action)?;
        // A program that uses the CUDA runtime, as PyTorch does, already has this context current.
        let has_pushed = current != self.primary.as_raw();
        if has_pushed {
            // SAFETY: `self.primary` retains the context for as long as `self` lives.
            unsafe { sys::cuCtxPushCurrent_v2(self.primary.as_raw()) }.check(action)?;
        }
        Ok(ContextGuard { has_pushed })
    }

    pub fn load(&self, ptx: &'static str, name: &'static str, block: Block) -> Result<Function> {
        let _guard = self.enter()?;
        let mut kernels = self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = kernels.entry((ptx.as_ptr() as usize, name)).or_default().clone();
        drop(kernels);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let kernel = match &mut *slot {
            Some(kernel) => kernel,
            none => none.insert(CompiledKernel::new(ptx, name)?),
        };
        let resident_blocks = kernel.blocks_per_multiprocessor(block)? * self.card.multiprocessors;
        Ok(Function { handle: kernel.handle(), block, resident_blocks })
    }
}

impl Drop for PrimaryContext {
    fn drop(&mut self) {
        let _guard = self.enter();
        self.kernels = Mutex::default();
    }
}
