//! Kernels that test argument passing, global memory and shared memory.

use bytemuck::{Pod, Zeroable};
use oxel_std::glam::Vec4;
use oxel_std::prelude::*;

/// A struct with a higher alignment than its fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Aligned(pub [u32; 4]);

/// Writes its arguments, which cover every alignment, to `out`.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub unsafe fn arguments(
    a: u32,
    b: Aligned,
    c: u8,
    d: UVec2,
    e: i16,
    f: Vec4,
    g: [u8; 3],
    h: f64,
    out: Global<[f64; 16]>,
) {
    let b = b.0.map(f64::from);
    let f = f.to_array().map(f64::from);
    let [a, c, x, y, e, g0, g2]: [f64; 7] =
        [a.into(), c.into(), d.x.into(), d.y.into(), e.into(), g[0].into(), g[2].into()];
    out.store([a, b[0], b[1], b[2], b[3], c, x, y, e, f[0], f[1], f[2], f[3], g0, g2, h]);
}

/// Has no arguments at all.
#[kernel]
pub unsafe fn nothing() {}

/// Declares two arrays for which `line!` and `column!` have the same values.
macro_rules! two_arrays {
    () => {
        (shared_array![u32; 256], shared_array![u32; 256])
    };
}

#[inline(never)]
fn one_array() -> Shared<u32> {
    shared_array![u32; 256]
}

/// Uses four shared arrays: two declared in one macro, one whose declaration is executed twice, and
/// the dynamic one, which has `words` elements.
#[kernel(threads = 256)]
pub unsafe fn arrays(out: Global<[u32; 3]>, words: u32) {
    let (a, b) = two_arrays!();
    let t = thread::thread_idx_x();
    a.offset(t).store(t);
    b.offset(t).store(1000 + t);
    one_array().offset(t).store(2000 + t);
    for i in grid::Stride::new(t, words, 256) {
        shared::dynamic_shared_mem().offset(i).store(3000 + i);
    }
    thread::sync_threads();
    let last = shared::dynamic_shared_mem::<u32>().offset(words).offset(-1 - t as i32).load();
    out.offset(t).store([
        a.offset(255 - t).load() + b.offset(t).load(),
        one_array().offset(255 - t).load(),
        last,
    ]);
}

/// Reverses 32 elements of each size, using every kind of load and store. Each element size has its
/// own 1024-byte region of the buffers.
#[kernel(threads = 32)]
pub unsafe fn sizes(out: Global<u8>, bytes: Global<u8>) {
    let lane = warp::lane_id();
    let row = shared_array![u8; 1024];
    let mut start = 0;
    oxel_std::unroll!(for N in [1, 2, 3, 4, 8, 12, 16, 32] {
        let from = bytes.offset(start).vectors::<N>().offset(lane);
        let to = out.offset(start).vectors::<N>().offset(lane);
        row.vectors().offset(31 - lane).store(match lane % 3 {
            0 => from.load(),
            1 => from.load_read_only(),
            _ => from.load_streaming(),
        });
        thread::sync_threads();
        let element = row.vectors().offset(lane).load();
        if lane.is_multiple_of(2) {
            to.store(element);
        }
        to.store_streaming_if(lane % 2 == 1, if lane % 2 == 1 { element } else { [0; N] });
        thread::sync_threads();
        start += 1024;
    });
    _ = start;
}

/// Writes 1000 plus the dot product of the bytes of `a` and `b`.
#[kernel]
pub unsafe fn dot(out: Global<u32>, a: u32, b: u32) {
    out.store(oxel_std::int::dp4a(a, b, 1000));
}

/// Compares the prefixes of `a` and `b` whose length is the thread's index. This calls `memcmp`.
#[kernel]
pub unsafe fn compare_slices(out: Global<i32>, a: [u8; 4], b: [u8; 4]) {
    let length = thread::index() as usize;
    out.offset(length).store(a[..length].cmp(&b[..length]) as i32);
}
