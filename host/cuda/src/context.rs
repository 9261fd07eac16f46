//! A card's primary context, and the kernels that are loaded into it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use cust::device::Device;
use cust::sys;
use oxel_std::launch::{Block, Error, Function, Result};

use crate::Card;
use crate::compiled::Compiled;
use crate::driver::Check;

pub struct Context {
    pub card: Card,
    /// By the address of the PTX and the kernel's name.
    kernels: Mutex<HashMap<(usize, &'static str), Compiled>>,
    primary: cust::context::Context,
}

/// Keeps a context current on this thread, and then puts the caller's own back.
pub struct Entered(());

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: This pops what `enter` pushed.
        unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
    }
}

impl Context {
    pub fn new(card: Card) -> Result<Self> {
        let title = format!("cuda:{} ({})", card.index, card.name);
        if let Some(problem) = &card.problem {
            return Err(Error(format!("{title} is {problem}")));
        }
        let action = format_args!("open {title}");
        let mut callers = ptr::null_mut();
        // SAFETY: cust makes the new context current, so the one before is read and then restored.
        let primary = unsafe {
            sys::cuCtxGetCurrent(&mut callers).check(action)?;
            let primary = Device::get_device(card.index)
                .and_then(cust::context::Context::new)
                .check(action)?;
            sys::cuCtxSetCurrent(callers).check(action)?;
            primary
        };
        Ok(Self { card, kernels: Mutex::default(), primary })
    }

    pub fn enter(&self) -> Result<Entered> {
        // SAFETY: The context is retained for as long as `self` lives.
        unsafe { sys::cuCtxPushCurrent_v2(self.primary.as_raw()) }
            .check("use the GPU's context")?;
        Ok(Entered(()))
    }

    pub fn load(&self, ptx: &'static str, name: &'static str, block: Block) -> Result<Function> {
        let _entered = self.enter()?;
        let mut kernels = self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        let kernel = match kernels.entry((ptx.as_ptr() as usize, name)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Compiled::new(ptx, name)?),
        };
        let resident_blocks = kernel.blocks_per_multiprocessor(block)? * self.card.multiprocessors;
        Ok(Function { handle: kernel.handle(), block, resident_blocks })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let _entered = self.enter();
        self.kernels = Mutex::default();
    }
}
