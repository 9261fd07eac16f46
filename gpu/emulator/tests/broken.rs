//! Checks that the emulator catches each kind of broken kernel, and accepts slow but correct ones.

use oxel_emulator::Emulator;
use oxel_std::atomic::Ordering::Relaxed;
use oxel_std::launch::{self, Block, Buffer, Cooperative, Function, Kernel, NoGrid, Plain, Stream};
use oxel_std::prelude::*;
use oxel_std::thread::{block_idx_x, grid_dim_x, index, sync_threads, thread_idx_x};
use oxel_std::warp::{FULL_MASK, sync_warp, warp_shuffle_down, warp_shuffle_up, warp_shuffle_xor};

const THREADS: u32 = 64;
const WORDS: usize = 3 * THREADS as usize;

/// The arguments of every test kernel: a buffer of words, and the case to run.
type Args = (Global<u32>, u32);

/// Launches three blocks of `K` on a zeroed buffer, and returns the buffer's contents.
fn run_cooperative<K: Kernel<Grid = Grid, Args = Args>>(
    seed: u64,
    case: u32,
) -> Result<Vec<u32>, String> {
    run_on::<K>(Emulator::new(seed), case)
}

fn run_on<K: Kernel<Grid = Grid, Args = Args>>(
    gpu: Emulator,
    case: u32,
) -> Result<Vec<u32>, String> {
    let words = Buffer::from_slice(&gpu, &[0; WORDS]).unwrap();
    let kernel = Cooperative::<K, _>::new(&gpu, "").unwrap();
    // SAFETY: The emulator checks every access, so a broken kernel causes an error, not undefined
    // behaviour.
    unsafe { kernel.launch(3, (words.global(), case)) }.map_err(|error| error.0)?;
    Ok(words.to_vec().unwrap())
}

fn run_plain<K: Kernel<Grid = NoGrid, Args = Args>>(
    seed: u64,
    blocks: [u32; 2],
    case: u32,
) -> Result<Vec<u32>, String> {
    let gpu = Emulator::new(seed);
    let words = Buffer::from_slice(&gpu, &[0; WORDS]).unwrap();
    let kernel = Plain::<K, _>::new(&gpu, "").unwrap();
    // SAFETY: The emulator checks every access, so a broken kernel causes an error, not undefined
    // behaviour.
    unsafe { kernel.launch(blocks, (words.global(), case)) }.map_err(|error| error.0)?;
    Ok(words.to_vec().unwrap())
}

/// Returns the text of the first line of this file that `error` refers to.
fn reported_line(error: &str) -> &'static str {
    let number = error.split("broken.rs:").nth(1).expect(error).split(':').next().unwrap();
    include_str!("broken.rs").lines().nth(number.parse::<usize>().unwrap() - 1).unwrap()
}

/// Passes each thread's index to another thread: first within the warp, then the block, then the
/// grid. All memory is initialised beforehand, so a skipped barrier can show up only as a result
/// that depends on thread order.
#[kernel(cooperative, threads = THREADS)]
unsafe fn relay(grid: Grid, words: Global<u32>, skipped: u32) {
    let tile = shared_array![u32; THREADS];
    let t = thread_idx_x();
    let word = |block: u32| words.offset(block % grid_dim_x() * THREADS + t);
    let mut value = index();
    for (barrier, partner) in [(1, t ^ 1), (2, t ^ 32)] {
        tile.offset(t).store(0);
        sync_threads();
        tile.offset(t).store(value);
        match barrier {
            _ if barrier == skipped => {}
            1 => sync_warp(FULL_MASK),
            _ => sync_threads(),
        }
        value = tile.offset(partner).load();
        sync_threads();
    }
    word(block_idx_x()).store(value);
    if skipped != 3 {
        grid.sync();
    }
    value = word(block_idx_x() + 1).load();
    if skipped != 4 {
        grid.sync();
    }
    word(block_idx_x()).store(value);
}

#[test]
fn without_race_detection_a_missing_barrier_gives_a_wrong_result() {
    let expected: Vec<_> = (0..WORDS as u32).map(|i| ((i + THREADS) % WORDS as u32) ^ 33).collect();
    let run = |seed, skipped| {
        run_on::<relay>(Emulator::new(seed).without_race_detection(), skipped).unwrap()
    };
    assert!((0..8).all(|seed| run(seed, 0) == expected));
    for skipped in 1..=4 {
        assert!((0..8).all(|seed| run(seed, skipped) != expected), "barrier {skipped}");
        assert!((1..8).any(|seed| run(seed, skipped) != run(0, skipped)), "barrier {skipped}");
        assert_eq!(run(5, skipped), run(5, skipped));
        assert!(run_cooperative::<relay>(5, skipped).unwrap_err().contains("data race"));
    }
}

/// Makes thread 5 of block 1 commit the fault that `case` selects.
#[kernel(cooperative, threads = THREADS)]
unsafe fn faulty(grid: Grid, words: Global<u32>, case: u32) {
    let tile = shared_array![u32; 4];
    if (block_idx_x(), thread_idx_x()) == (1, 5) {
        match case {
            0 => words.offset(WORDS).store(0),
            1 => _ = words.offset(-1).load(),
            2 => tile.offset(4).store(0),
            3 => shared::dynamic_shared_mem::<u8>().store(0),
            4 => Global::<u8>::at(0).store(0),
            5 => words.offset(1).vectors().store([0; 2]),
            6 => _ = tile.offset(1).load(),
            7 => _ = atomic::fetch_add(tile, 1, Relaxed),
            8 => _ = shared_array![u8; 48 << 10],
            9 => _ = warp_shuffle_xor(1 << 5, 0_u32, 1, 32),
            10 => sync_warp(1),
            11 => while words.load() == 0 {},
            12 => return,
            13 => sync_threads(),
            _ => panic!("on purpose"),
        }
    }
    grid.sync();
}

#[test]
fn a_fault_names_its_kernel_block_thread_and_line() {
    let faults = [
        "out-of-bounds global access of 4 bytes at offset 768 of a 768-byte allocation",
        "out-of-bounds global access of 4 bytes at offset -4 of a 768-byte allocation",
        "out-of-bounds shared access of 4 bytes at offset 16 of a 16-byte allocation",
        "out-of-bounds shared access of 1 bytes at offset 0 of a 0-byte allocation",
        "out-of-bounds global access of 1 bytes at address 0x0, which is outside every allocation",
        "misaligned global access of 8 bytes at offset 4",
        "read of uninitialised shared memory at offset 4",
        "read of uninitialised shared memory at offset 0",
        "a shared array of 49152 bytes does not fit in the remaining 49136 bytes",
        "the mask 0x00000020 must include the source lane (4)",
        "the mask 0x00000001 must include the calling lane (5)",
        "deadlock: this thread spins on a non-atomic load",
    ];
    for (case, fault) in (0..).zip(faults) {
        let error = run_cooperative::<faulty>(7, case).unwrap_err();
        assert!(
            error.starts_with(&format!("kernel `faulty`, block 1, thread 5: {fault}")),
            "{error}"
        );
        assert!(reported_line(&error).contains(&format!(" {case} => ")), "{error}");
    }
}

#[test]
fn a_thread_that_skips_a_barrier_is_named() {
    for (case, instead) in [(12, ", and has exited"), (13, ", and is waiting at")] {
        let error = run_cooperative::<faulty>(7, case).unwrap_err();
        assert!(
            error
                .starts_with("kernel `faulty`, block 1, thread 5: this thread skipped the barrier"),
            "{error}"
        );
        assert!(
            error.contains(instead) && reported_line(&error).contains("grid.sync()"),
            "{error}"
        );
    }
}

#[test]
fn a_panic_is_reported_and_the_emulator_stays_usable() {
    assert_eq!(
        run_cooperative::<faulty>(7, 14).unwrap_err(),
        "kernel `faulty`, block 1, thread 5: on purpose"
    );
    assert!(run_cooperative::<relay>(7, 0).is_ok());
}

/// Waits for something that never happens, in the way that `case` selects.
#[kernel(cooperative, threads = THREADS)]
unsafe fn stuck(grid: Grid, words: Global<u32>, case: u32) {
    let is_outlier = index() == THREADS + 7;
    match case {
        0 if block_idx_x() != 2 => grid.sync(),
        1 if block_idx_x() == 1 => {
            while thread::sync_threads_or(if is_outlier { atomic::load(words, Relaxed) } else { 0 })
                == 0
            {}
        }
        2 if is_outlier => sync_threads(),
        3 if is_outlier => _ = warp_shuffle_up(FULL_MASK, 0_u32, 1, 32),
        4 if is_outlier => {}
        2..=4 => _ = warp_shuffle_down(FULL_MASK, 0_u32, 1, 32),
        _ => {}
    }
}

#[test]
fn a_deadlock_says_who_waits_for_what() {
    let faults = [
        (0, "block 0, thread 0: deadlock: this thread is waiting at", " 0 if "),
        (2, "block 1, thread 7: deadlock: this thread is waiting at", " 2 if "),
        (3, "block 1, thread 7: deadlock: this thread is waiting at", " 3 if "),
        (4, "block 1, thread 6: the shuffle reads lane 7, which has exited", " 2..=4 "),
    ];
    for (case, fault, line) in faults {
        let error = run_cooperative::<stuck>(7, case).unwrap_err();
        assert!(error.starts_with(&format!("kernel `stuck`, {fault}")), "{error}");
        assert!(reported_line(&error).contains(line), "{error}");
    }
}

#[test]
fn a_wait_with_a_barrier_in_its_loop_is_a_deadlock() {
    let error = run_cooperative::<stuck>(7, 1).unwrap_err();
    assert!(error.contains("block 1, thread 7: deadlock"), "{error}");
}

/// Implements a grid barrier with atomics, in a launch that does not keep all blocks resident.
#[kernel(threads = [2, 2])]
unsafe fn manual_grid_barrier(words: Global<u32>, blocks: u32) {
    if thread::thread_idx() == UVec3::new(1, 1, 0) {
        atomic::fetch_add(words, 1, Relaxed);
        while atomic::load(words, Relaxed) < blocks {}
    }
}

#[test]
fn blocks_of_a_plain_launch_cannot_wait_for_each_other() {
    assert_eq!(run_plain::<manual_grid_barrier>(7, [3, 1], 3).unwrap()[0], 3);
    let error = run_plain::<manual_grid_barrier>(7, [4, 2], 8).unwrap_err();
    assert!(
        error.contains("), thread (1, 1): deadlock")
            && error.ends_with("5 blocks cannot start until a resident block exits"),
        "{error}"
    );
}

/// Records the order in which threads run.
#[kernel(threads = THREADS)]
unsafe fn record_order(words: Global<u32>, _: u32) {
    words.offset(1 + atomic::fetch_add(words, 1, Relaxed)).store(index());
}

#[test]
fn the_seed_varies_which_block_warp_and_lane_is_first() {
    let firsts: Vec<_> =
        (0..16).map(|seed| run_plain::<record_order>(seed, [2, 1], 0).unwrap()[1]).collect();
    for (level, bit) in [("lane", 1), ("warp", 32), ("block", THREADS)] {
        assert!(firsts.iter().any(|first| first & bit != firsts[0] & bit), "{level}: {firsts:?}");
    }
}

/// Performs many atomic operations that change nothing, but reads a new address before each one.
#[kernel(threads = 1)]
unsafe fn slow_progress(words: Global<u32>, rounds: u32) {
    for round in 0..rounds {
        atomic::fetch_max(words, words.offset(1 + round % 100).load(), Relaxed);
    }
    words.store(rounds);
}

#[test]
fn slow_progress_is_not_a_deadlock() {
    assert_eq!(run_plain::<slow_progress>(7, [1, 1], 50_000).unwrap()[0], 50_000);
}

/// A value whose destructor calls into the emulator.
struct Guard(Grid, Global<u32>, u32);

impl Drop for Guard {
    fn drop(&mut self) {
        let Self(grid, words, case) = *self;
        // SAFETY: This runs only on the emulator, which checks every access and barrier.
        unsafe {
            match case {
                0 => drop(warp::activemask()),
                1 => sync_threads(),
                2 => drop(warp_shuffle_xor(1, case, 1, 32)),
                3 => words.offset(WORDS).store(words.offset(WORDS).load()),
                _ => grid.sync(),
            }
        }
    }
}

#[kernel(cooperative, threads = THREADS)]
unsafe fn guarded(grid: Grid, words: Global<u32>, case: u32) {
    let _guard = Guard(grid, words, case);
    sync_threads();
    assert!(index() != 70, "the assert failed");
    grid.sync();
}

#[test]
fn a_destructor_does_not_hide_a_failed_assert() {
    for case in 0..5 {
        let error = run_cooperative::<guarded>(7, case).unwrap_err();
        assert!(error.ends_with("block 1, thread 6: the assert failed"), "{case}: {error}");
        assert!(!std::thread::panicking());
    }
}

/// A stream whose clone is a different device. Safe code is allowed to implement `Clone` this way.
struct InconsistentClone(Emulator);

impl Clone for InconsistentClone {
    fn clone(&self) -> Self {
        Self(Emulator::new(0))
    }
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "each address came from the inner `alloc`")]
impl Stream for InconsistentClone {
    fn alloc(&self, bytes: u64) -> launch::Result<u64> {
        self.0.alloc(bytes)
    }

    unsafe fn free(&self, address: u64) {
        unsafe { self.0.free(address) }
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> launch::Result<()> {
        unsafe { self.0.write(address, bytes) }
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> launch::Result<()> {
        unsafe { self.0.read(address, bytes) }
    }

    fn synchronize(&self) -> launch::Result<()> {
        Ok(())
    }

    fn load<K: Kernel>(&self, ptx: &'static str, block: Block) -> launch::Result<Function> {
        self.0.load::<K>(ptx, block)
    }

    unsafe fn launch<K: Kernel>(
        &self,
        function: Function,
        blocks: UVec3,
        grid: K::Grid,
        args: K::Args,
    ) -> launch::Result<()> {
        unsafe { self.0.launch::<K>(function, blocks, grid, args) }
    }
}

#[test]
fn a_buffer_uses_only_the_stream_that_allocated_it() {
    let buffer = Buffer::from_slice(&InconsistentClone(Emulator::new(0)), &[1, 2, 3]).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [1, 2, 3]);
}
