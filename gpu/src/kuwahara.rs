//! The Kuwahara filter's kernels: one for each step in [`oxel_shared::kuwahara`] that the resampler
//! does not handle.
//!
//! Each launch is a 1D grid with one thread block per tile of the level, in row-major order.
//!
//! # Safety
//! All kernels here have the same requirements. Each image must have its level's size, and whatever
//! the step reads must already be written. Input and output texels must be aligned to their size,
//! and no images may overlap.

mod paint;

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::kuwahara::{Brush, KuwaharaConversion, PIXEL_TILE, PyramidLevel, THREADS};
use oxel_shared::storage::Storage;
use oxel_shared::texel::Texel;
use oxel_std::thread::{block_idx_x, thread_idx_x};
use oxel_std::{Global, kernel};

use crate::surface::Surface;

/// A tightly packed image of `f32` RGBA texels.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct FloatImage {
    /// The first texel.
    pub start: Global<Texel>,
    /// The number of texels per row.
    pub width: u64,
}

impl FloatImage {
    #[inline]
    fn at(self, x: u32, y: u32) -> Global<Texel> {
        self.start.offset(u64::from(y) * u64::from(self.width as u32) + u64::from(x))
    }

    /// Returns a closure that loads texels through the read-only cache. The current launch must not
    /// write this image.
    #[inline]
    unsafe fn reader(self) -> impl Fn(u32, u32) -> Texel {
        move |x, y| self.at(x, y).load_read_only()
    }
}

/// The three images of a pyramid level.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct LevelImages {
    /// The filter's input.
    pub color: FloatImage,
    /// The filter's output.
    pub paint: FloatImage,
    /// The structure tensors.
    pub flow: FloatImage,
}

/// The kernel arguments for one level: its parameters, its images, and the coarser level's images
/// if there is one.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
#[allow(missing_docs)]
pub struct KuwaharaJob {
    pub level: PyramidLevel,
    pub own: LevelImages,
    pub coarse: LevelImages,
}

/// The caller's input or output image, in its stored format.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct PitchedImage {
    /// The first texel.
    pub start: Global<u8>,
    /// The distance between rows, in bytes.
    pub pitch: u64,
}

impl PitchedImage {
    #[inline]
    fn at(self, storage: Storage, at: UVec2) -> Surface {
        Surface::new(self.start, self.pitch, storage.bytes()).at(at.x, at.y)
    }

    #[inline]
    unsafe fn prepare(self, conversion: KuwaharaConversion, at: UVec2) -> Texel {
        let storage = conversion.source.storage;
        let mut texel = storage.unpack(self.at(storage, at).load());
        conversion.prepare(&mut texel);
        texel
    }
}

impl KuwaharaJob {
    /// Returns the top-left pixel of tile `number`.
    #[inline]
    fn corner(&self, tile: UVec2, number: u32) -> UVec2 {
        let columns = self.level.size().x.div_ceil(tile.x).max(1);
        UVec2::new(number % columns, number / columns) * tile
    }

    /// Returns this thread's pixel in a launch over [`PIXEL_TILE`]s, or `None` if it is outside the
    /// level.
    #[inline]
    fn pixel(&self) -> Option<UVec2> {
        let in_tile = UVec2::new(thread_idx_x() % PIXEL_TILE.x, thread_idx_x() / PIXEL_TILE.x);
        let at = self.corner(PIXEL_TILE, block_idx_x()) + in_tile;
        at.cmplt(self.level.size()).all().then_some(at)
    }
}

/// Converts the input into the finest level's colour image.
#[kernel(threads = THREADS)]
pub unsafe fn kuwahara_read(
    job: KuwaharaJob,
    conversion: KuwaharaConversion,
    source: PitchedImage,
) {
    let Some(at) = job.pixel() else { return };
    let mut texel = source.prepare(conversion, at);
    conversion.premultiply(&mut texel);
    job.own.color.at(at.x, at.y).store(texel);
}

/// Blends the coarser level's paint into this level's colour.
#[kernel(threads = THREADS)]
pub unsafe fn kuwahara_blend(job: KuwaharaJob) {
    let Some(at) = job.pixel() else { return };
    let color = job.own.color.at(at.x, at.y);
    let LevelImages { paint, flow, .. } = job.coarse;
    color.store(job.level.blend(at, color.load(), paint.reader(), flow.reader()));
}

/// Writes each pixel's unsmoothed tensor to the paint image, which serves as scratch.
#[kernel(threads = THREADS)]
pub unsafe fn kuwahara_gradients(job: KuwaharaJob) {
    let Some(at) = job.pixel() else { return };
    job.own.paint.at(at.x, at.y).store(job.level.gradients(at, job.own.color.reader()));
}

/// Converts the finest level's paint into the output.
#[kernel(threads = THREADS)]
pub unsafe fn kuwahara_write(
    job: KuwaharaJob,
    conversion: KuwaharaConversion,
    source: PitchedImage,
    target: PitchedImage,
) {
    let Some(at) = job.pixel() else { return };
    let mut texel = job.own.paint.at(at.x, at.y).load_streaming();
    if conversion.premultiplies() {
        let original = if KuwaharaConversion::is_faint(texel) {
            source.prepare(conversion, at)
        } else {
            Texel::ZERO
        };
        texel = KuwaharaConversion::unpremultiply(texel, original);
    }
    conversion.convert(&mut texel);
    target.at(conversion.target.storage, at).store(conversion.target.storage.pack(texel));
}

/// The part of a level that one painting launch covers.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct PaintSlice {
    /// The number of the first tile.
    pub first: u32,
    /// 1 if the merged tensors and the deviations are written back to the flow image, otherwise 0.
    pub keeps_flow: u32,
}

macro_rules! paint_kernels {
    ($(
        $(#[$doc:meta])*
        $name:ident = $paint:ident, $axes:literal axes, $blocks:literal blocks;
    )*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// The [module](self)'s requirements apply, and `brush` must have this kernel's number of
        /// sectors.
        #[kernel(threads = THREADS, min_blocks = $blocks)]
        pub unsafe fn $name(job: KuwaharaJob, brush: Brush, slice: PaintSlice) {
            paint::$paint::<$axes>(&job, &brush, slice);
        }
    )*};
}

paint_kernels! {
    /// Paints with 8 sectors, reading from shared memory. The dynamic shared memory must hold one
    /// tile plus a border of the brush's reach.
    kuwahara_near_8 = near, 4 axes, 2 blocks;
    /// Paints with 4 sectors, and needs the same shared memory as [`kuwahara_near_8`].
    kuwahara_near_4 = near, 2 axes, 3 blocks;
    /// Paints with 8 sectors, reading from global memory, which allows any reach.
    kuwahara_far_8 = far, 4 axes, 2 blocks;
    /// Paints with 4 sectors, reading from global memory, which allows any reach.
    kuwahara_far_4 = far, 2 axes, 2 blocks;
}
