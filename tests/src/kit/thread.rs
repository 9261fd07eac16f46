//! Tests thread indices, barriers, and block-wide and grid-wide operations.

use oxel::gpu::Gpu;
use oxel_probes::thread::*;
use oxel_std::glam::{UVec3, uvec3};
use oxel_std::launch::{Buffer, Extent};

use super::{probe, ptx, random_words};

on_both_gpus!(
    the_clock_advances,
    each_thread_has_the_right_indices,
    barriers_count_their_threads,
    blocks_of_any_shape_reduce_and_scan,
    stride_loops_visit_each_index_once,
    a_grid_barrier_can_be_reused,
    a_fence_and_a_flag_publish_a_value,
);

/// Returns every index in a box of the given size, with x varying fastest.
fn all_within(size: UVec3) -> impl Iterator<Item = UVec3> {
    (0..size.z)
        .flat_map(move |z| (0..size.y).flat_map(move |y| (0..size.x).map(move |x| uvec3(x, y, z))))
}

fn each_thread_has_the_right_indices(gpu: &Gpu) {
    let blocks = uvec3(2, 3, 4);
    let threads = uvec3(5, 4, 3);
    let mut expected = Vec::new();
    for block in all_within(blocks) {
        for (rank, thread) in (0..).zip(all_within(threads)) {
            let global = block * threads + thread;
            let rest = [
                global,
                global.with_z(global.x),
                uvec3(rank, rank % 32, expected.is_empty().into()),
            ];
            expected.push([&[thread, block, threads, blocks].repeat(2)[..], &rest].concat());
        }
    }
    assert_eq!(expected, probe!(gpu, indices, blocks, threads));
}

fn barriers_count_their_threads(gpu: &Gpu) {
    for (voters, expected) in [(0, [0, 0, 0]), (1, [1, 0, 1]), (69, [69, 0, 1]), (70, [70, 1, 1])] {
        assert_eq!(probe!(gpu, barrier_votes, 2, 70, voters), [expected; 140]);
    }
}

fn blocks_of_any_shape_reduce_and_scan(gpu: &Gpu) {
    for threads in
        [[1, 1, 1], [31, 1, 1], [32, 1, 1], [33, 1, 1], [5, 4, 3], [256, 1, 1], [32, 32, 1]]
    {
        let count = threads.into_3d().element_product();
        // Odd factors are invertible modulo 2³², so composition loses no information. The sums are
        // small enough to be exact in an `f32`.
        let maps: Vec<_> =
            random_words(4 * count, 4096).chunks(2).map(|map| [map[0] | 1, map[1]]).collect();
        let mut expected = Vec::new();
        for block in maps.chunks(count as usize) {
            let sum = [
                block.iter().map(|map| map[0]).sum(),
                block.iter().map(|map| map[1]).max().unwrap(),
            ];
            let compose_all = |start, maps: &[[u32; 2]]| maps.iter().copied().fold(start, compose);
            expected.extend((0..block.len()).map(|i| {
                let float = [(sum[0] as f32).to_bits(), 0];
                [
                    sum,
                    float,
                    compose_all([3, 5], &block[..i]),
                    compose_all([3, 5], block),
                    compose_all([1, 0], &block[..=i]),
                ]
            }));
        }
        let maps = Buffer::from_slice(gpu, &maps).unwrap();
        assert_eq!(probe!(gpu, block_sums, 2, threads, maps.global()), expected, "{threads:?}");
    }
}

fn stride_loops_visit_each_index_once(gpu: &Gpu) {
    for count in [0, 1, 7, 1000] {
        let visits = Buffer::from_slice(gpu, &[[0; 3]; 1001]).unwrap();
        let kernel = strides::load(gpu, ptx(gpu)).unwrap().with_threads(64).unwrap();
        // SAFETY: `visits` has initialised counters for every index in `0..count`.
        unsafe { kernel.launch(5, (visits.global(), count)) }.unwrap();
        let expected: Vec<_> =
            (0..1001).map(|i| if i < count { [1, 32, 64] } else { [0; 3] }).collect();
        assert_eq!(visits.to_vec().unwrap(), expected);
    }
}

fn a_grid_barrier_can_be_reused(gpu: &Gpu) {
    let kernel = rotate::load(gpu, ptx(gpu)).unwrap().with_threads([10, 7]).unwrap();
    for (blocks, rounds) in
        [(kernel.resident_blocks(), 5), (1, 1), (2, 3), (kernel.resident_blocks(), 1)]
    {
        let count = 70 * blocks;
        // SAFETY: The output has an element for each thread.
        let found =
            super::output(gpu, count, |out| unsafe { kernel.launch(blocks, (out, rounds)) });
        assert!(found.into_iter().eq((0..count).map(|i| (i + 70 * rounds) % count)));
    }
}

fn a_fence_and_a_flag_publish_a_value(gpu: &Gpu) {
    let flag = Buffer::from_slice(gpu, &[0]).unwrap();
    assert_eq!(probe!(gpu, fences, 1, 64, flag.global())[..4], [40, 41, 40, 41]);
}

fn the_clock_advances(gpu: &Gpu) {
    assert_eq!(probe!(gpu, sleep, 2, 3), [1; 6]);
}
