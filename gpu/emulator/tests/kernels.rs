//! A right kernel runs, and each kind of broken one is caught.

#![allow(unsafe_op_in_unsafe_fn)]

use oxel_emulator::Emulator;
use oxel_std::launch::{Buffer, Cooperative, Kernel, Stream};
use oxel_std::thread::{block_idx_x, grid_dim_x, sync_threads, thread_idx_x};
use oxel_std::warp::{FULL_MASK, warp_shuffle_down, warp_shuffle_xor};
use oxel_std::{Global, Grid, kernel, shared_array};

const THREADS: u32 = 64;
const WORDS: usize = 3 * THREADS as usize;

/// Launches `K` twice over unwritten words, and returns them.
fn run<K: Kernel<Args = (Global<u32>, u32)>>(case: u32) -> Result<[u32; WORDS], String> {
    let gpu = Emulator::new(7);
    let buffer = Buffer::new(&gpu, 4 * WORDS as u64).unwrap();
    let kernel = Cooperative::<K, _>::new(&gpu, "").unwrap();
    let mut words = [0; WORDS];
    // SAFETY: The emulator checks every access.
    unsafe {
        for _ in 0..2 {
            kernel.launch(3, (buffer.global(), case)).map_err(|error| error.0)?;
        }
        gpu.read(buffer.global::<u8>().address(), bytemuck::bytes_of_mut(&mut words)).unwrap();
    }
    Ok(words)
}

/// Each thread ends with the index of its mirror image in the next block.
#[kernel(cooperative, threads = THREADS)]
unsafe fn exchange(grid: Grid, words: Global<u32>, skipped_barrier: u32) {
    let word = |block: u32| words.offset((block % grid_dim_x() * THREADS + thread_idx_x()).into());
    let tile = shared_array![u32; THREADS];
    tile.offset(thread_idx_x()).store(block_idx_x() * THREADS + thread_idx_x());
    if skipped_barrier != 1 {
        sync_threads();
    }
    word(block_idx_x()).store(tile.offset(THREADS - 1 - thread_idx_x()).load());
    if skipped_barrier != 2 {
        grid.sync();
    }
    let value = word(block_idx_x() + 1).load();
    grid.sync();
    word(block_idx_x()).store(value);
}

#[test]
fn barriers_order_a_block_and_a_grid() {
    let words = run::<exchange>(0).unwrap();
    assert_eq!([words[0], words[63], words[64], words[191]], [127, 64, 191, 0]);
}

#[test]
fn a_missing_barrier_shows() {
    assert!(run::<exchange>(1).unwrap_err().contains("read of shared memory that nothing wrote"));
    assert!(run::<exchange>(2).unwrap_err().contains("read of global memory that nothing wrote"));
}

#[kernel(cooperative, threads = THREADS)]
unsafe fn shuffles(_: Grid, words: Global<u32>, operand: u32) {
    let down = warp_shuffle_down(FULL_MASK, thread_idx_x(), operand);
    let xor = warp_shuffle_xor(FULL_MASK, thread_idx_x(), operand);
    words.offset((block_idx_x() * THREADS + thread_idx_x()).into()).store(100 * down + xor);
}

#[test]
fn shuffles_stay_within_their_warp() {
    let words = run::<shuffles>(3).unwrap();
    assert_eq!([words[0], words[28], words[29], words[32]], [303, 3131, 2930, 3535]);
}

/// Thread 5 of block 1 goes wrong.
#[kernel(cooperative, threads = THREADS)]
unsafe fn broken(grid: Grid, words: Global<u32>, case: u32) {
    let tile = shared_array![u32; 4];
    if (block_idx_x(), thread_idx_x()) == (1, 5) {
        match case {
            0 => words.offset(WORDS as u64).store(0),
            1 => tile.offset(4).store(0),
            2 => words.offset(1).cast::<u64>().store(0),
            3 => return,
            4 => panic!("on purpose"),
            5 => _ = warp_shuffle_xor(1 << 5, 0_u32, 1),
            _ => {}
        }
    }
    if case != 6 || block_idx_x() != 2 {
        grid.sync();
    }
}

#[test]
fn a_fault_names_its_kernel_block_and_thread() {
    let faults = [
        "out-of-bounds global access of 4 bytes at offset 768 of 768",
        "out-of-bounds shared access of 4 bytes at offset 16 of 16",
        "misaligned global access of 8 bytes",
        "it ended without reaching a barrier",
        "on purpose",
        "a shuffle's mask 0x00000020 lacks",
    ];
    for (case, fault) in (0..).zip(faults) {
        let error = run::<broken>(case).unwrap_err();
        assert!(
            error.starts_with(&format!("kernel `broken`, block 1, thread 5: {fault}")),
            "{error}"
        );
    }
}

#[test]
fn a_block_that_skips_the_grid_barrier_is_a_deadlock() {
    assert!(run::<broken>(6).unwrap_err().contains("block 0, thread 0: deadlock"));
}
