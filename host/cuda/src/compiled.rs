//! One kernel, which the driver has compiled for the current context.

use std::ffi::{CStr, CString, c_void};
use std::ptr;

use cust::sys::{self, CUdevice_attribute, CUfunction_attribute, CUjit_option, CUlimit};
use oxel_std::launch::{Block, Error, Result};

use crate::driver::Check;

/// A thread's stack where calls go through pointers, whose depth the driver cannot work out. Its
/// own 1 KiB is too little for `println!`, which takes over 3 KiB for a float.
const STACK_BYTES: usize = 8 << 10;

/// Its context must be current whenever it is used or dropped.
pub struct Compiled {
    name: &'static str,
    module: sys::CUmodule,
    function: sys::CUfunction,
}

// SAFETY: The driver's calls are thread-safe, and a module belongs to no thread.
unsafe impl Send for Compiled {}

impl Compiled {
    pub fn new(ptx: &str, name: &'static str) -> Result<Self> {
        let action = format_args!("load the kernel `{name}`");
        let text = |text: String| {
            CString::new(text).map_err(|_| Error(format!("cannot {action}: it is not PTX")))
        };
        let ptx = only(ptx, name);
        if ptx.contains(".callprototype") {
            widen_stacks()?;
        }
        let (ptx, entry) = (text(ptx)?, text(name.into())?);
        let (mut module, mut log) = (ptr::null_mut(), [0_u8; 1024]);
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values =
            [log.as_mut_ptr().cast::<c_void>(), ptr::without_provenance_mut(log.len() - 1)];
        // SAFETY: The text ends in a zero, and the log has the size that is given.
        unsafe {
            sys::cuModuleLoadDataEx(
                &mut module,
                ptx.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        }
        .check(action)
        .map_err(|Error(failure)| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error([&*failure].into_iter().chain(log.lines()).collect::<Vec<_>>().join("; "))
        })?;
        let mut kernel = Self { name, module, function: ptr::null_mut() };
        // SAFETY: The module is loaded, and the name ends in a zero.
        unsafe { sys::cuModuleGetFunction(&mut kernel.function, module, entry.as_ptr()) }
            .check(action)?;
        Ok(kernel)
    }

    pub fn handle(&self) -> usize {
        self.function as usize
    }

    /// Also lets the kernel have that much shared memory: past 48 KiB, it has to ask.
    pub fn blocks_per_multiprocessor(&self, block: Block) -> Result<u32> {
        use CUfunction_attribute::*;
        let (function, action) =
            (self.function, format_args!("size the blocks of `{}`", self.name));
        let [mut device, mut most, mut arrays, mut allowed, mut blocks] = [0; 5];
        // SAFETY: The function is loaded, and each call writes at most one number.
        unsafe {
            let limit = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
            sys::cuCtxGetDevice(&mut device).check(action)?;
            sys::cuDeviceGetAttribute(&mut most, limit, device).check(action)?;
            sys::cuFuncGetAttribute(&mut arrays, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function)
                .check(action)?;
            if i64::from(block.shared_bytes) > i64::from(most - arrays) {
                return Ok(0);
            }
            // Never lowered, as other handles share the function.
            let (dynamic, bytes) =
                (CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, block.shared_bytes as i32);
            sys::cuFuncGetAttribute(&mut allowed, dynamic, function).check(action)?;
            if bytes > allowed {
                sys::cuFuncSetAttribute(function, dynamic, bytes).check(action)?;
            }
            let threads = block.threads.element_product() as i32;
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                function,
                threads,
                bytes as usize,
            )
            .check(action)?;
        }
        Ok(blocks as u32)
    }
}

impl Drop for Compiled {
    fn drop(&mut self) {
        // SAFETY: This is the module's one owner.
        unsafe { sys::cuModuleUnload(self.module) };
    }
}

/// Gives each thread of the current context at least [`STACK_BYTES`].
fn widen_stacks() -> Result<()> {
    let (limit, action, mut bytes) = (CUlimit::CU_LIMIT_STACK_SIZE, "widen the threads' stacks", 0);
    // SAFETY: The first call writes one number, and the second waits for any kernel that runs.
    unsafe {
        sys::cuCtxGetLimit(&mut bytes, limit).check(action)?;
        if bytes < STACK_BYTES {
            sys::cuCtxSetLimit(limit, STACK_BYTES).check(action)?;
        }
    }
    Ok(())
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
