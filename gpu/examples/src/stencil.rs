//! The Sobel edge filter, with a block's pixels and their border in shared memory.

#[cfg(not(target_arch = "nvptx64"))]
use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;

/// A block's pixels.
const TILE: UVec2 = UVec2::new(32, 8);
/// Those, and one more on each side.
const PADDED: UVec2 = UVec2::new(TILE.x + 2, TILE.y + 2);

/// Writes how steeply the brightness changes at each RGBA pixel. The image's edge is repeated.
///
/// # Safety
/// `pixels` and `edges` have `size` elements, in rows with no gaps, and fewer than 2³² in all.
#[kernel(threads = [TILE.x, TILE.y])]
pub unsafe fn sobel(pixels: Global<[u8; 4]>, edges: Global<u8>, size: UVec2) {
    let tile = shared_array![i32; PADDED.x * PADDED.y];
    let corner = thread::block_idx().truncate() * TILE;
    for i in grid::Stride::new(thread::thread_rank(), PADDED.x * PADDED.y, TILE.x * TILE.y) {
        let padded = corner + UVec2::new(i % PADDED.x, i / PADDED.x);
        let at = padded.clamp(UVec2::ONE, size) - 1;
        let [red, green, blue, _] = pixels.offset(at.y * size.x + at.x).load().map(i32::from);
        tile.offset(i).store((54 * red + 183 * green + 19 * blue) >> 8);
    }
    thread::sync_threads(); // Each thread reads what its neighbours wrote.

    let at = thread::index_2d();
    if at.cmplt(size).all() {
        let window = tile.offset(thread::thread_idx_y() * PADDED.x + thread::thread_idx_x());
        let tap = |x: u32, y: u32| window.offset(y * PADDED.x + x).load();
        let (falling, rising) = (tap(2, 2) - tap(0, 0), tap(2, 0) - tap(0, 2));
        let across = falling + rising + 2 * (tap(2, 1) - tap(0, 1));
        let down = falling - rising + 2 * (tap(1, 2) - tap(1, 0));
        let slope = GpuFloat::sqrt((across * across + down * down) as f32) * 0.25;
        edges.offset(at.y * size.x + at.x).store(slope as u8);
    }
}

/// The edges of an RGBA image, a byte for each pixel.
///
/// # Panics
/// If `pixels` is not of that size, or has 2³² or more.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &impl Stream, pixels: &[[u8; 4]], size: UVec2) -> Result<Vec<u8>> {
    assert_eq!(size.x.checked_mul(size.y).map(|count| count as usize), Some(pixels.len()));
    let (pixels, edges) = (Buffer::from_slice(gpu, pixels)?, Buffer::new(gpu, pixels.len())?);
    let kernel = sobel::load(gpu, crate::PTX)?;
    // SAFETY: Both buffers have `size` elements.
    unsafe { kernel.launch_over(size, (pixels.global(), edges.global(), size))? };
    edges.to_vec()
}
