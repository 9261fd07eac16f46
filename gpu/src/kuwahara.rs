//! The Kuwahara filter: a kernel for each step in [`oxel_shared::kuwahara`] that is not the
//! resampler's.
//!
//! A launch is a row of blocks, one for each tile of a level in reading order.
//!
//! # Safety
//! Every kernel here has one contract. Each picture has its level's size and has been written as
//! far as the step reads it. Stored texels are aligned to their size, and nothing overlaps.

mod paint;

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::kuwahara::{Brush, Ends, Level, PIXEL_TILE, THREADS};
use oxel_shared::storage::Storage;
use oxel_shared::texel::Texel;
use oxel_std::thread::{block_idx_x, thread_idx_x};
use oxel_std::{Global, kernel};

use crate::surface::Surface;

/// Packed rows of unrounded texels.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Picture {
    /// The first.
    pub start: Global<Texel>,
    /// How many are in a row.
    pub width: u64,
}

impl Picture {
    #[inline]
    fn at(self, x: u32, y: u32) -> Global<Texel> {
        self.start.offset(u64::from(y) * u64::from(self.width as u32) + u64::from(x))
    }

    /// For a picture that this launch does not write.
    #[inline]
    unsafe fn reader(self) -> impl Fn(u32, u32) -> Texel {
        move |x, y| self.at(x, y).load_read_only()
    }
}

/// A level's pictures.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Pictures {
    /// What is to be painted.
    pub color: Picture,
    /// What has been.
    pub paint: Picture,
    /// The tensors.
    pub flow: Picture,
}

/// A level, its pictures, and the coarser level's if there is one.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Job {
    pub level: Level,
    pub own: Pictures,
    pub coarse: Pictures,
}

/// The caller's rows.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Stored {
    /// The first texel.
    pub start: Global<u8>,
    /// The bytes from one row to the next.
    pub pitch: u64,
}

impl Stored {
    #[inline]
    fn at(self, storage: Storage, at: UVec2) -> Surface {
        Surface::new(self.start, self.pitch, storage.bytes()).at(at.x, at.y)
    }

    #[inline]
    unsafe fn admit(self, ends: Ends, at: UVec2) -> Texel {
        let storage = ends.source.storage;
        let mut texel = storage.unpack(self.at(storage, at).load());
        ends.admit(&mut texel);
        texel
    }
}

impl Job {
    /// The first pixel of tile `number`.
    #[inline]
    fn corner(&self, tile: UVec2, number: u32) -> UVec2 {
        let columns = self.level.size().x.div_ceil(tile.x).max(1);
        UVec2::new(number % columns, number / columns) * tile
    }

    /// This thread's pixel, in tiles of [`PIXEL_TILE`].
    #[inline]
    fn pixel(&self) -> Option<UVec2> {
        let within = UVec2::new(thread_idx_x() % PIXEL_TILE.x, thread_idx_x() / PIXEL_TILE.x);
        let at = self.corner(PIXEL_TILE, block_idx_x()) + within;
        at.cmplt(self.level.size()).all().then_some(at)
    }
}

/// Fills the finest level's colour.
#[kernel(threads = THREADS)]
pub unsafe fn kuwahara_read(job: Job, ends: Ends, source: Stored) {
    let Some(at) = job.pixel() else { return };
    let mut texel = source.admit(ends, at);
    ends.weigh(&mut texel);
    job.own.color.at(at.x, at.y).store(texel);
}

/// Blends the coarser level's paint into the colour.
#[kernel(threads = THREADS)]
pub unsafe fn kuwahara_blend(job: Job) {
    let Some(at) = job.pixel() else { return };
    let (color, Pictures { paint, flow, .. }) = (job.own.color.at(at.x, at.y), job.coarse);
    color.store(job.level.blend(at, color.load(), paint.reader(), flow.reader()));
}

/// Leaves each pixel's tensor in the paint.
#[kernel(threads = THREADS)]
pub unsafe fn kuwahara_gradients(job: Job) {
    let Some(at) = job.pixel() else { return };
    job.own.paint.at(at.x, at.y).store(job.level.gradients(at, job.own.color.reader()));
}

/// Stores the finest level's paint.
#[kernel(threads = THREADS)]
pub unsafe fn kuwahara_write(job: Job, ends: Ends, source: Stored, target: Stored) {
    let Some(at) = job.pixel() else { return };
    let mut texel = job.own.paint.at(at.x, at.y).load_streaming();
    if ends.weighs() {
        let own = if Ends::is_faint(texel) { source.admit(ends, at) } else { Texel::ZERO };
        texel = Ends::unweigh(texel, own);
    }
    ends.convert(&mut texel);
    target.at(ends.target.storage, at).store(ends.target.storage.pack(texel));
}

/// The part of a level's painting that one launch makes.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Slice {
    /// Its first tile.
    pub first: u32,
    /// 1 if the flow is written back, and otherwise 0.
    pub keeps_flow: u32,
}

macro_rules! paint_kernels {
    ($($(#[$doc:meta])* $name:ident = $paint:ident, $axes:literal axes, $blocks:literal blocks;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// The [module](self)'s contract, with a `brush` of so many sectors.
        #[kernel(threads = THREADS, min_blocks = $blocks)]
        pub unsafe fn $name(job: Job, brush: Brush, slice: Slice) {
            paint::$paint::<$axes>(&job, &brush, slice);
        }
    )*};
}

paint_kernels! {
    /// Paints with 8 sectors. The dynamic shared memory holds a tile and the brush's reach all
    /// round.
    kuwahara_near_8 = near, 4 axes, 2 blocks;
    /// The same with 4.
    kuwahara_near_4 = near, 2 axes, 3 blocks;
    /// Paints with 8 sectors and any reach.
    kuwahara_far_8 = far, 4 axes, 2 blocks;
    /// The same with 4.
    kuwahara_far_4 = far, 2 axes, 2 blocks;
}
