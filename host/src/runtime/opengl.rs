//! An OpenGL buffer object as an image.

use std::fmt;
use std::ops::Deref;

use oxel_cuda::GlResource;

use crate::base::{Result, require};
use crate::runtime::gpu::Gpu;
use crate::runtime::memory::{GpuImage, Memory};
use crate::types::ImageInfo;

/// An OpenGL buffer object, such as a pixel buffer, that a [`Gpu`] can read and write in place.
/// Dropping it unregisters it.
pub struct GlBuffer {
    gpu: Gpu,
    name: u32,
    resource: GlResource,
}

impl Gpu {
    /// Registers the OpenGL buffer object `name`, which must be on this GPU and already have
    /// storage. Registering is slow, so do it once and [map](GlBuffer::map) the buffer for each
    /// frame.
    ///
    /// # Safety
    /// The buffer's OpenGL context must be current on this thread whenever the result is used or
    /// dropped. The buffer must keep its storage until the result is dropped. A clone of a mapped
    /// image must not be used after its guard is dropped.
    pub unsafe fn register_gl_buffer(&self, name: u32) -> Result<GlBuffer> {
        // SAFETY: The resource is used and dropped only through the returned `GlBuffer`. The caller
        // guarantees that the OpenGL context is current at those times, and that the buffer keeps
        // its storage until the drop.
        let resource = unsafe { GlResource::register(self.stream.cuda("OpenGL buffer")?, name)? };
        Ok(GlBuffer { gpu: self.clone(), name, resource })
    }
}

impl GlBuffer {
    /// Maps the buffer as an image with tightly packed rows, until the returned guard is dropped.
    ///
    /// Work on this buffer's [`Gpu`] runs after the OpenGL commands issued before the mapping, and
    /// before those issued after it ends. OpenGL must not use the buffer while it is mapped.
    pub fn map(&mut self, info: ImageInfo) -> Result<MappedImage<'_>> {
        let (address, bytes) = self.resource.map()?;
        let mapping = Mapping(self);
        let GlBuffer { gpu, name, .. } = &*mapping.0;
        let needed = info.bytes();
        require!(
            needed <= bytes as u64,
            "the image needs {needed} bytes, but the OpenGL buffer {name} has {bytes}"
        );
        // SAFETY: The check above shows that the image fits in the buffer. The buffer stays mapped
        // while the guard lives, and the caller of `register_gl_buffer` promised not to use the
        // image after that.
        let memory = unsafe { Memory::wrap(gpu, address, info.format.bytes_per_pixel() as u64)? };
        Ok(MappedImage {
            image: GpuImage { info, pitch: info.row_bytes(), memory },
            _mapping: mapping,
        })
    }
}

/// A [`GlBuffer`] as a [`GpuImage`]. Dropping it hands the buffer back to OpenGL.
pub struct MappedImage<'a> {
    image: GpuImage,
    _mapping: Mapping<'a>,
}

struct Mapping<'a>(&'a mut GlBuffer);

impl Drop for Mapping<'_> {
    /// Ignores errors. Unmapping fails only if the context has failed, which the next call reports.
    fn drop(&mut self) {
        let _ = self.0.resource.unmap();
    }
}

impl Deref for MappedImage<'_> {
    type Target = GpuImage;

    fn deref(&self) -> &GpuImage {
        &self.image
    }
}

impl fmt::Debug for GlBuffer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "GlBuffer({} on {})", self.name, self.gpu)
    }
}

impl fmt::Debug for MappedImage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.image.fmt(f)
    }
}
