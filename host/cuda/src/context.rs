//! A card's primary context, and the kernels that are loaded into it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use cust::device::Device;
use cust::module::Module;
use cust::sys;
use oxel_std::launch::{Error, Function, Result};

use crate::Card;
use crate::driver::Check;

pub struct Context {
    pub card: Card,
    /// By the address of the PTX and the kernel's name.
    modules: Mutex<HashMap<(usize, &'static str), Module>>,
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
        Ok(Self { card, modules: Mutex::default(), primary })
    }

    pub fn enter(&self) -> Result<Entered> {
        // SAFETY: The context is retained for as long as `self` lives.
        unsafe { sys::cuCtxPushCurrent_v2(self.primary.as_raw()) }
            .check("use the GPU's context")?;
        Ok(Entered(()))
    }

    pub fn load(&self, ptx: &'static str, name: &'static str, threads: u32) -> Result<Function> {
        let _entered = self.enter()?;
        let action = format_args!("load the kernel `{name}`");
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        let module = match modules.entry((ptx.as_ptr() as usize, name)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Module::from_ptx(only(ptx, name), &[]).check(action)?)
            }
        };
        let function = module.get_function(name).check(action)?;
        let each =
            function.max_active_blocks_per_multiprocessor(threads.into(), 0).check(action)?;
        let resident_blocks = each * self.card.multiprocessors;
        Ok(Function { handle: function.to_raw() as usize, resident_blocks })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let _entered = self.enter();
        self.modules = Mutex::default();
    }
}

/// `ptx` without its other kernels, all of which the driver would compile on first use.
fn only(ptx: &str, kernel: &str) -> String {
    let mut skipping = false;
    let keeps = |line: &&str| {
        if let Some(entry) = line.strip_prefix(".visible .entry ") {
            skipping = entry.split('(').next() != Some(kernel);
        }
        let keep = !skipping;
        skipping &= line.trim_end() != "}";
        keep
    };
    ptx.split_inclusive('\n').filter(keeps).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn other_kernels_are_left_out() {
        let entry = |name| format!(".visible .entry {name}(\n)\n{{\n\t{{\n\t}}\n\tret;\n}}\n");
        let (head, helper) = (".version 6.3\n", ".func helper()\n{\n}\n");
        let ptx = [head, &entry("ab"), helper, &entry("a"), &entry("b")].concat();
        assert_eq!(super::only(&ptx, "a"), [head, helper, &entry("a")].concat());
    }
}
