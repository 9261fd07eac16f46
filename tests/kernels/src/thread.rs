//! Places, barriers, whole blocks and whole grids.

use oxel_std::atomic::Ordering::Relaxed;
use oxel_std::prelude::*;
use oxel_std::thread::*;

/// Each thread's place, from the vectors and from their single axes.
#[kernel]
pub unsafe fn places(out: Global<[UVec3; 11]>) {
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

/// The barriers' tallies when the first `voters` threads say yes.
#[kernel]
pub unsafe fn tallies(out: Global<[u32; 3]>, voters: u32) {
    let vote = voters.saturating_sub(thread_rank());
    out.offset(index()).store([
        sync_threads_count(vote),
        sync_threads_and(vote),
        sync_threads_or(vote),
    ]);
}

/// The map x → a·x + b that is the first and then the second. Their order matters.
pub fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

/// Each block's sums of `maps`, and its running compositions.
#[kernel]
pub unsafe fn block_sums(out: Global<[[u32; 2]; 5]>, maps: Global<[u32; 2]>) {
    let map = maps.offset(index()).load();
    let sum = block::reduce(map, |[a, b], [c, d]| [a.wrapping_add(c), b.max(d)]);
    let float = block::reduce(map[0] as f32, |a, b| a + b);
    let (before, total) = block::exclusive_scan(map, [3, 5], compose);
    let through = block::inclusive_scan(map, compose);
    out.offset(index()).store([sum, [float.to_bits(), 0], before, total, through]);
}

/// Counts how often the thread, warp and block loops come to each of `count` numbers.
#[kernel]
pub unsafe fn strides(visits: Global<[u32; 3]>, count: u32) {
    let visit = |i: u32, way: u32| {
        atomic::fetch_add(visits.offset(i).cast::<u32>().offset(way), 1, Relaxed)
    };
    grid::thread_stride(count).for_each(|i| _ = visit(i, 0));
    grid::warp_stride(count).for_each(|i| _ = visit(i, 1));
    grid::block_stride(count).for_each(|i| _ = visit(i, 2));
}

/// Each thread starts with its index, and `turns` times takes what its twin in the next block has.
#[kernel(cooperative)]
pub unsafe fn rotate(whole: Grid, out: Global<u32>, turns: u32) {
    let threads = block_dim().element_product();
    out.offset(index()).store(index());
    for _ in 0..turns {
        whole.sync();
        let value = out.offset((index() + threads) % (threads * grid_dim_x())).load();
        whole.arrive().wait();
        out.offset(index()).store(value);
    }
}

/// The second warp hands the first two numbers over, each behind a fence and a flag.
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

/// Thread 3 prints, and thread 5 panics if it is told to.
#[kernel]
pub unsafe fn chatter(x: f32, panics: bool) {
    if index() == 3 {
        oxel_std::print!("> 100%s of {:?}: ", thread_idx());
        oxel_std::println!("{x}, {:8.3}, {:#x}, {}, é\0!", f64::from(x), u64::MAX, -7);
        oxel_std::println!("> {:-<300}|", "");
    }
    assert!(!(panics && index() == 5), "as told");
}
