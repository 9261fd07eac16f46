//! Kernels that test thread indices, barriers, and block-wide and grid-wide operations.

use oxel_std::atomic::Ordering::Relaxed;
use oxel_std::prelude::*;
use oxel_std::thread::*;

/// Writes each thread's indices and the launch dimensions, from both the vector and the per-axis
/// functions.
#[kernel]
pub unsafe fn indices(out: Global<[UVec3; 11]>) {
    out.offset(index()).store([
        thread_idx(),
        block_idx(),
        block_dim(),
        grid_dim(),
        UVec3::new(thread_idx_x(), thread_idx_y(), thread_idx_z()),
        UVec3::new(block_idx_x(), block_idx_y(), block_idx_z()),
        UVec3::new(block_dim_x(), block_dim_y(), block_dim_z()),
        UVec3::new(grid_dim_x(), grid_dim_y(), grid_dim_z()),
        index_3d(),
        index_2d().extend(index_1d()),
        UVec3::new(thread_rank(), warp::lane_id(), first().into()),
    ]);
}

/// Writes the results of the voting barriers when the first `voters` threads vote true.
#[kernel]
pub unsafe fn barrier_votes(out: Global<[u32; 3]>, voters: u32) {
    let vote = voters.saturating_sub(thread_rank());
    out.offset(index()).store([
        sync_threads_count(vote),
        sync_threads_and(vote),
        sync_threads_or(vote),
    ]);
}

/// Composes two affine maps x → a·x + b, applying the first and then the second. The operation is
/// not commutative, so it detects a scan that combines values in the wrong order.
pub fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

/// Writes each block's reductions of `maps`, and the exclusive and inclusive scans of their
/// composition.
#[kernel]
pub unsafe fn block_sums(out: Global<[[u32; 2]; 5]>, maps: Global<[u32; 2]>) {
    let map = maps.offset(index()).load();
    let sum = block::reduce(map, |[a, b], [c, d]| [a.wrapping_add(c), b.max(d)]);
    let float = block::reduce(map[0] as f32, |a, b| a + b);
    let (exclusive, total) = block::exclusive_scan(map, [3, 5], compose);
    let inclusive = block::inclusive_scan(map, compose);
    out.offset(index()).store([sum, [float.to_bits(), 0], exclusive, total, inclusive]);
}

/// Counts how often the thread, warp and block stride loops visit each index in `0..count`.
#[kernel]
pub unsafe fn strides(visits: Global<[u32; 3]>, count: u32) {
    let visit = |i: u32, loop_kind: u32| {
        atomic::fetch_add(visits.offset(i).cast::<u32>().offset(loop_kind), 1, Relaxed)
    };
    grid::thread_stride(count).for_each(|i| _ = visit(i, 0));
    grid::warp_stride(count).for_each(|i| _ = visit(i, 1));
    grid::block_stride(count).for_each(|i| _ = visit(i, 2));
}

/// Starts each thread with its own index and then, `rounds` times, replaces that with the value of
/// the corresponding thread in the next block.
#[kernel(cooperative)]
pub unsafe fn rotate(whole_grid: Grid, out: Global<u32>, rounds: u32) {
    let threads = block_dim().element_product();
    out.offset(index()).store(index());
    for _ in 0..rounds {
        whole_grid.sync();
        let value = out.offset((index() + threads) % (threads * grid_dim_x())).load();
        whole_grid.arrive().wait();
        out.offset(index()).store(value);
    }
}

/// Passes two values from the second warp to the first, each with a fence and a flag.
#[kernel(threads = 64)]
pub unsafe fn fences(out: Global<u32>, flag: Global<u32>) {
    for (slot, fence) in [(0, device_fence as fn()), (1, system_fence)] {
        if index() == 32 {
            out.offset(slot).store(40 + slot);
            fence();
            atomic::store(flag, slot + 1, Relaxed);
        } else if index() == 0 {
            while atomic::load(flag, Relaxed) <= slot {}
            fence();
            out.offset(2 + slot).store(out.offset(slot).load());
        }
    }
}

/// Prints from thread 3, and panics in thread 5 if `panics` is true.
#[kernel]
pub unsafe fn print_and_panic(x: f32, panics: bool) {
    if index() == 3 {
        oxel_std::print!("> 100%s of {:?}: ", thread_idx());
        oxel_std::println!("{x}, {:8.3}, {:#x}, {}, é\0!", f64::from(x), u64::MAX, -7);
        oxel_std::println!("> {:-<300}|", "");
    }
    assert!(!(panics && index() == 5), "requested panic");
}

/// Returns whether the clock advances during a sleep.
#[kernel]
pub unsafe fn sleep(out: Global<u32>) {
    let start = oxel_std::misc::clock();
    thread::nanosleep(1000);
    out.offset(thread::index()).store((oxel_std::misc::clock() > start).into());
}
