//! Multiplies matrices through tiles in shared memory, in a kernel that is generic over the type
//! and the tile size.

use oxel_std::bytemuck::Pod;
#[cfg(not(target_arch = "nvptx64"))]
use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;

/// Writes `a` × `b` to `c`. `sizes` is `[m, n, k]`: `a` has m rows of k elements, `b` has k rows of
/// n, and `c` has m rows of n.
///
/// # Safety
/// The matrices must have those sizes, in tightly packed rows, and fewer than 2³¹ elements each.
#[kernel(threads = [TILE, TILE], instances(sgemm = <f32, 16>, dgemm = <f64, 16>))]
pub unsafe fn gemm<T: Pod + GpuFloat, const TILE: u32>(
    a: Global<T>,
    b: Global<T>,
    c: Global<T>,
    sizes: [u32; 3],
) {
    let [m, n, k] = sizes;
    let a_tile = shared_array![T; TILE * TILE];
    let b_tile = shared_array![T; TILE * TILE];
    let UVec3 { x, y, .. } = thread::thread_idx();
    let [column, row] = thread::index_2d().to_array();
    let element = |matrix: Global<T>, [width, height]: [u32; 2], x: u32, y: u32| {
        if x < width && y < height { matrix.offset(y * width + x).load() } else { T::zeroed() }
    };
    let mut sum = T::zeroed();
    for start in grid::Stride::new(0, k, TILE) {
        a_tile.offset(y * TILE + x).store(element(a, [k, m], start + x, row));
        b_tile.offset(y * TILE + x).store(element(b, [n, k], column, start + y));
        thread::sync_threads(); // Each thread reads a row and a column that others wrote.
        for i in 0..TILE {
            sum =
                a_tile.offset(y * TILE + i).load().mul_add(b_tile.offset(i * TILE + x).load(), sum);
        }
        thread::sync_threads(); // The next step overwrites the tiles.
    }
    if column < n && row < m {
        c.offset(row * n + column).store(sum);
    }
}

/// Returns `a` × `b`, for `sizes` as in [`gemm`].
///
/// # Panics
/// Panics if a length does not match `sizes`, or if a matrix has 2³¹ elements or more.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &impl Stream, a: &[f32], b: &[f32], sizes: [u32; 3]) -> Result<Vec<f32>> {
    let [m, n, k] = sizes.map(|size| size as usize);
    assert_eq!([a.len(), b.len()], [m * k, k * n]);
    assert!(a.len().max(b.len()).max(m * n) < 1 << 31);
    let a = Buffer::from_slice(gpu, a)?;
    let b = Buffer::from_slice(gpu, b)?;
    let c = Buffer::new(gpu, m * n)?;
    let kernel = sgemm::load(gpu, crate::PTX)?;
    // SAFETY: The lengths were checked above.
    unsafe {
        kernel.launch_over([sizes[1], sizes[0]], (a.global(), b.global(), c.global(), sizes))?
    };
    c.to_vec()
}
