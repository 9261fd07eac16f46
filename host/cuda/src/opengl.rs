//! OpenGL's buffer objects as device memory.

use std::ffi::c_uint;
use std::ptr;

use cust::sys::{self, CUgraphicsResource};
use oxel_std::launch::Result;

use crate::CudaStream;
use crate::driver::{self, Check};

/// `CU_GRAPHICS_REGISTER_FLAGS_NONE`: CUDA may both read and write it.
const READ_AND_WRITE: c_uint = 0;

/// An OpenGL buffer object that CUDA knows of. Dropping it unregisters it.
///
/// It stays on its thread, as the OpenGL context does.
pub struct GlResource {
    stream: CudaStream,
    raw: CUgraphicsResource,
}

impl GlResource {
    /// Registers the buffer object with the name `buffer`, for work on `stream`.
    ///
    /// # Safety
    /// The buffer's context must be current on this thread whenever the result is used or dropped,
    /// and until then the buffer must keep its storage.
    pub unsafe fn register(stream: &CudaStream, buffer: u32) -> Result<Self> {
        // It is in `cudaGL.h`, of which cust has nothing.
        type Register = unsafe extern "C" fn(*mut CUgraphicsResource, c_uint, c_uint) -> i32;
        let (_entered, mut raw) = (stream.enter()?, ptr::null_mut());
        // SAFETY: That is its signature, and it writes one handle.
        driver::result(unsafe {
            driver::symbol::<Register>("cuGraphicsGLRegisterBuffer")
                .map(|register| register(&mut raw, buffer, READ_AND_WRITE))
        })
        .check(format_args!("register the OpenGL buffer {buffer}"))?;
        Ok(Self { stream: stream.clone(), raw })
    }

    /// Takes the buffer from OpenGL, after OpenGL's work so far, and gives its address and its
    /// bytes. The address holds until [`Self::unmap`].
    pub fn map(&mut self) -> Result<(u64, usize)> {
        let (_entered, action) = (self.stream.enter()?, "map the OpenGL buffer");
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: The resource is registered and the stream alive, and the last call writes two
        // numbers.
        unsafe {
            sys::cuGraphicsMapResources(1, &mut self.raw, self.stream.as_raw().cast())
                .check(action)?;
            sys::cuGraphicsResourceGetMappedPointer_v2(&mut address, &mut bytes, self.raw)
                .check(action)?;
        }
        Ok((address, bytes))
    }

    /// Hands it back. OpenGL's later work follows what has been queued on the stream.
    pub fn unmap(&mut self) -> Result<()> {
        let _entered = self.stream.enter()?;
        // SAFETY: The resource is registered and the stream alive.
        unsafe { sys::cuGraphicsUnmapResources(1, &mut self.raw, self.stream.as_raw().cast()) }
            .check("unmap the OpenGL buffer")
    }
}

impl Drop for GlResource {
    fn drop(&mut self) {
        let _entered = self.stream.enter();
        // SAFETY: This is the resource's one owner.
        unsafe { sys::cuGraphicsUnregisterResource(self.raw) };
    }
}
