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
    /// Registers the OpenGL buffer object `name`, which has its storage and is on this card. That
    /// is slow, so do it once, and [map](GlBuffer::map) it for each frame.
    ///
    /// # Safety
    /// The buffer's context must be current on this thread whenever the result is used or dropped,
    /// and until then the buffer must keep its storage. A clone of a mapped image must not be used
    /// once its guard is gone.
    pub unsafe fn register_gl_buffer(&self, name: u32) -> Result<GlBuffer> {
        // SAFETY: The contract is the same.
        let resource = unsafe { GlResource::register(self.stream.cuda("OpenGL buffer")?, name)? };
        Ok(GlBuffer { gpu: self.clone(), name, resource })
    }
}

impl GlBuffer {
    /// Takes it from OpenGL, as an image with no gaps between its rows, until the guard is dropped.
    ///
    /// Work on this buffer's [`Gpu`] follows what OpenGL was told before, and precedes what it is
    /// told afterwards. OpenGL must leave the buffer alone meanwhile.
    pub fn map(&mut self, info: ImageInfo) -> Result<MappedImage<'_>> {
        let (address, bytes) = self.resource.map()?;
        let mapping = Mapping(self);
        let (GlBuffer { gpu, name, .. }, needed) = (&*mapping.0, info.bytes());
        require!(
            needed <= bytes as u64,
            "the image takes {needed} bytes, and the OpenGL buffer {name} has {bytes}"
        );
        // SAFETY: The image fits in the buffer, which is mapped for as long as the guard lends it.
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
    /// It fails only with the context, and then so does the next call.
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
