//! Mandelbrot and Julia sets: a kernel for the first pass and one for the others, in each
//! precision.
//!
//! A block is a small tile, so that the card hands the slow ones out evenly.
//!
//! # Safety
//! Every kernel here has one contract. Each picture has the canvas's size, what is read has been
//! written, the tables are whole, and nothing overlaps.

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::fractal::refine::{self, LONE};
use oxel_shared::fractal::{REFINING_TILE, Real, Scene, TILE};
use oxel_shared::srgb::Tables;
use oxel_shared::texel::Texel;
use oxel_std::thread::{block_idx, sync_threads, sync_threads_or, thread_idx, thread_rank};
use oxel_std::{Global, block, device, kernel, shared_array};

use crate::srgb::GlobalTables;

/// Where a pass writes.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Canvas {
    /// The caller's first pixel.
    pub target: Global<u32>,
    /// The pixels from one of those rows to the next.
    pub pitch: u64,
    /// The packed picture that the next pass reads. Null if the first pass is the only one.
    pub kept: Global<u32>,
    /// The table of gradients.
    pub gradients: Global<u32>,
    /// The size of the pictures.
    pub size: UVec2,
    /// The first pixel of this launch's first block.
    pub corner: UVec2,
}

impl Canvas {
    #[inline]
    fn block_corner(&self, tile: UVec2) -> UVec2 {
        self.corner + block_idx().truncate() * tile
    }

    #[inline]
    fn packed(&self, x: u32, y: u32) -> u64 {
        u64::from(y) * u64::from(self.size.x) + u64::from(x)
    }

    #[inline]
    unsafe fn show(&self, at: UVec2, word: u32) {
        self.target.offset(u64::from(at.y) * self.pitch + u64::from(at.x)).store(word);
    }

    #[inline]
    unsafe fn keep(&self, at: UVec2, word: u32) {
        self.kept.offset(self.packed(at.x, at.y)).store(word);
    }

    #[device]
    unsafe fn sample<T: Real>(&self, scene: &Scene<T>, at: UVec2) -> u32 {
        scene.sample(&[at.x], &[at.y], |entry| self.gradients.offset(entry).load_read_only())[0]
    }
}

/// What the passes so far have left.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct History {
    /// The last one's picture, packed.
    pub picture: Global<u32>,
    /// The sums of light, packed.
    pub sums: Global<Texel>,
    /// The sRGB curve.
    pub tables: Global<Tables>,
    /// The codes by which neighbours may differ, and not be refined.
    pub tolerance: u64,
}

#[device]
unsafe fn draw<T: Real>(scene: &Scene<T>, canvas: &Canvas) {
    let at = canvas.block_corner(TILE) + thread_idx().truncate();
    if at.cmplt(canvas.size).all() {
        let word = canvas.sample(scene, at);
        canvas.show(at, word);
        if canvas.kept.address() != 0 {
            canvas.keep(at, word);
        }
    }
}

/// The pixels that stand out are scattered, so they are handed to the block's first threads, which
/// fills their warps.
#[device]
unsafe fn refine<T: Real>(scene: &Scene<T>, canvas: &Canvas, history: &History) {
    let picture = |x, y| history.picture.offset(canvas.packed(x, y)).load_read_only();
    let write = |at, word| {
        canvas.keep(at, word);
        canvas.show(at, word | LONE);
    };
    let own = canvas.block_corner(REFINING_TILE) + thread_idx().truncate();
    let mut stands_out = false;
    if own.cmplt(canvas.size).all() {
        let (UVec2 { x, y }, last) = (own, canvas.size - 1);
        let pixel = picture(x, y);
        let neighbours = [
            picture(x.saturating_sub(1), y),
            picture(last.x.min(x + 1), y),
            picture(x, y.saturating_sub(1)),
            picture(x, last.y.min(y + 1)),
        ];
        stands_out = refine::stands_out(pixel, neighbours, history.tolerance as u32);
        if !stands_out {
            write(own, pixel);
        }
    }
    if sync_threads_or(stands_out.into()) == 0 {
        return;
    }

    let list = shared_array![UVec2; REFINING_TILE.x * REFINING_TILE.y];
    let (place, listed) = block::exclusive_scan(u32::from(stands_out), 0, |a, b| a + b);
    if stands_out {
        list.offset(place).store(own);
    }
    sync_threads();
    if thread_rank() < listed {
        let at = list.offset(thread_rank()).load();
        let (sample, sum) =
            (canvas.sample(scene, at), history.sums.offset(canvas.packed(at.x, at.y)));
        let tables = GlobalTables::new(history.tables);
        let (mean, new_sum) = refine::add(tables, picture(at.x, at.y), || sum.load(), sample);
        sum.store(new_sum);
        write(at, mean);
    }
}

macro_rules! kernels {
    ($($real:ident: $draw:ident, $refine:ident;)*) => {$(
        /// Samples every pixel.
        ///
        /// # Safety
        /// The [module](self)'s contract.
        #[kernel(threads = [TILE.x, TILE.y])]
        pub unsafe fn $draw(scene: Scene<$real>, canvas: Canvas) {
            draw(&scene, &canvas);
        }

        /// Adds a sample to each pixel that stands out, and copies the others.
        ///
        /// # Safety
        /// The [module](self)'s contract, with a picture to keep.
        #[kernel(threads = [REFINING_TILE.x, REFINING_TILE.y])]
        pub unsafe fn $refine(scene: Scene<$real>, canvas: Canvas, history: History) {
            refine(&scene, &canvas, &history);
        }
    )*};
}

kernels! {
    f32: fractal_f32, fractal_refine_f32;
    f64: fractal_f64, fractal_refine_f64;
}
