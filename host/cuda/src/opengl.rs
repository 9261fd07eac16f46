//! Maps OpenGL buffer objects as CUDA device memory.

use std::ffi::c_uint;
use std::ptr;

use cust::sys::{self, CUgraphicsResource};
use oxel_std::launch::Result;

use crate::CudaStream;
use crate::driver::{self, CheckDriver};

/// `CU_GRAPHICS_REGISTER_FLAGS_NONE`: CUDA may both read and write the buffer.
const READ_AND_WRITE: c_uint = 0;

/// An OpenGL buffer object that is registered with CUDA. Dropping this value unregisters the
/// buffer.
///
/// Like the OpenGL context, it cannot be sent to another thread.
pub struct GlResource {
    stream: CudaStream,
    raw: CUgraphicsResource,
}

impl GlResource {
    /// Registers the buffer object whose OpenGL name is `buffer`, for use on `stream`.
    ///
    /// # Safety
    /// The buffer's OpenGL context must be current on this thread whenever the result is used or
    /// dropped. The buffer must keep its storage until the result is dropped.
    pub unsafe fn register(stream: &CudaStream, buffer: u32) -> Result<Self> {
        // This function is declared in `cudaGL.h`, for which cust has no bindings.
        type Register = unsafe extern "C" fn(*mut CUgraphicsResource, c_uint, c_uint) -> i32;
        let _guard = stream.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: `Register` is the function's signature, and the call writes one handle, to `raw`.
        // The caller guarantees that the buffer's OpenGL context is current.
        driver::result(unsafe {
            driver::symbol::<Register>("cuGraphicsGLRegisterBuffer")
                .map(|register| register(&mut raw, buffer, READ_AND_WRITE))
        })
        .check(format_args!("register the OpenGL buffer {buffer}"))?;
        Ok(Self { stream: stream.clone(), raw })
    }

    /// Maps the buffer for use by CUDA, after the OpenGL work issued so far. Returns its device
    /// address and its size in bytes. The address is valid until [`Self::unmap`].
    pub fn map(&mut self) -> Result<(u64, usize)> {
        let _guard = self.stream.enter()?;
        let action = "map the OpenGL buffer";
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: `self` keeps the resource registered and the stream alive. The second call writes
        // only `address` and `bytes`.
        unsafe {
            sys::cuGraphicsMapResources(1, &mut self.raw, self.stream.as_raw().cast())
                .check(action)?;
            sys::cuGraphicsResourceGetMappedPointer_v2(&mut address, &mut bytes, self.raw)
                .check(action)?;
        }
        Ok((address, bytes))
    }

    /// Returns the buffer to OpenGL. Later OpenGL work runs after the work that is already queued
    /// on the stream.
    pub fn unmap(&mut self) -> Result<()> {
        let _guard = self.stream.enter()?;
        // SAFETY: `self` keeps the resource registered and the stream alive.
        unsafe { sys::cuGraphicsUnmapResources(1, &mut self.raw, self.stream.as_raw().cast()) }
            .check("unmap the OpenGL buffer")
    }
}

impl Drop for GlResource {
    fn drop(&mut self) {
        let _guard = self.stream.enter();
        // SAFETY: `self` is the resource's only owner, so it is unregistered exactly once.
        unsafe { sys::cuGraphicsUnregisterResource(self.raw) };
    }
}
