//! The Sobel edge filter. Each block loads its tile of pixels, plus a one-pixel border, into shared
//! memory.

#[cfg(not(target_arch = "nvptx64"))]
use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;

/// The size of the tile that one block filters, in pixels.
const TILE: UVec2 = UVec2::new(32, 8);
/// The size of a tile including a one-pixel border on each side.
const PADDED: UVec2 = UVec2::new(TILE.x + 2, TILE.y + 2);

/// Writes the magnitude of the brightness gradient at each RGBA pixel. Coordinates outside the
/// image are clamped to its edge.
///
/// # Safety
/// `pixels` and `edges` must each have `size.x * size.y` elements, in tightly packed rows. That
/// count must be less than 2³².
#[kernel(threads = [TILE.x, TILE.y])]
pub unsafe fn sobel(pixels: Global<[u8; 4]>, edges: Global<u8>, size: UVec2) {
    let tile = shared_array![i32; PADDED.x * PADDED.y];
    let corner = thread::block_idx().truncate() * TILE;
    for i in grid::Stride::new(thread::thread_rank(), PADDED.x * PADDED.y, TILE.x * TILE.y) {
        let padded = corner + UVec2::new(i % PADDED.x, i / PADDED.x);
        let source = padded.clamp(UVec2::ONE, size) - 1;
        let [red, green, blue, _] =
            pixels.offset(source.y * size.x + source.x).load().map(i32::from);
        tile.offset(i).store((54 * red + 183 * green + 19 * blue) >> 8);
    }
    thread::sync_threads(); // Each thread reads what its neighbours wrote.

    let position = thread::index_2d();
    if position.cmplt(size).all() {
        let window = tile.offset(thread::thread_idx_y() * PADDED.x + thread::thread_idx_x());
        let tap = |x: u32, y: u32| window.offset(y * PADDED.x + x).load();
        let diagonal = tap(2, 2) - tap(0, 0);
        let antidiagonal = tap(2, 0) - tap(0, 2);
        let gradient_x = diagonal + antidiagonal + 2 * (tap(2, 1) - tap(0, 1));
        let gradient_y = diagonal - antidiagonal + 2 * (tap(1, 2) - tap(1, 0));
        let magnitude =
            GpuFloat::sqrt((gradient_x * gradient_x + gradient_y * gradient_y) as f32) * 0.25;
        edges.offset(position.y * size.x + position.x).store(magnitude as u8);
    }
}

/// Returns the edge strength of an RGBA image, as one byte per pixel.
///
/// # Panics
/// Panics if the length of `pixels` does not match `size`, or is 2³² or more.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &impl Stream, pixels: &[[u8; 4]], size: UVec2) -> Result<Vec<u8>> {
    assert_eq!(size.x.checked_mul(size.y).map(|count| count as usize), Some(pixels.len()));
    let pixels = Buffer::from_slice(gpu, pixels)?;
    let edges = Buffer::new(gpu, pixels.len())?;
    let kernel = sobel::load(gpu, crate::PTX)?;
    // SAFETY: Both buffers have `size.x * size.y` elements, and that count fits in a `u32`.
    unsafe { kernel.launch_over(size, (pixels.global(), edges.global(), size))? };
    edges.to_vec()
}
