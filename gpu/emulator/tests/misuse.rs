//! Checks that the emulator catches accesses to memory that a kernel may not use at that time.

use oxel_emulator::Emulator;
use oxel_std::launch::Buffer;
use oxel_std::prelude::*;
use oxel_std::{async_copy, mma};

#[kernel(threads = 2)]
unsafe fn misuse(words: Global<u32>, input: &[u32], case: u32) {
    let own = thread::thread_idx_x();
    let tile = shared_array![u32; 8];
    match case {
        0 => words.offset(own).store(1),
        1 | 2 => {
            if own == case - 1 {
                words.store(1);
            }
            thread::sync_threads();
            _ = words.offset(own).load_read_only();
        }
        3 => {
            _ = words.offset(own).load_read_only();
            thread::sync_threads();
            words.offset(own).store(1);
        }
        4 => {
            async_copy::copy(tile.offset(own), words);
            async_copy::commit();
            async_copy::wait(1);
            _ = tile.offset(own).load();
        }
        6 if own == 0 => words.store(1),
        6 => words.offset(1).store(words.load_racing().max(1)),
        _ => _ = mma::multiply_add([[input[0] as u8; 4]; 4], [[0; 4]; 2], [0; 4]),
    }
}

fn error(gpu: &Emulator, words: Global<u32>, input: &Buffer<u32, Emulator>, case: u32) -> String {
    let kernel = misuse::load(gpu, "").unwrap();
    // SAFETY: The emulator checks every access through a handle, and `input` is a live buffer.
    unsafe { kernel.launch(1, (words, input.span(), case)) }.unwrap_err().0
}

#[test]
fn a_buffer_must_be_alive_and_on_this_emulator() {
    let gpus = [Emulator::new(0), Emulator::new(0)];
    let [own, foreign] = gpus.each_ref().map(|gpu| Buffer::zeroed(gpu, 2).unwrap());
    let freed = Buffer::zeroed(&gpus[0], 2).unwrap().global();
    let _reuses_the_memory = Buffer::<u32, _>::zeroed(&gpus[0], 2).unwrap();
    for (words, fault) in [
        (freed, "use after free: global access of 4 bytes"),
        (foreign.global(), "of a buffer that belongs to another emulator"),
        (own.global(), "which the kernel also takes as a slice"),
    ] {
        let error = error(&gpus[0], words, &own, 0);
        assert!(error.contains(fault) && error.contains("misuse.rs:13:"), "{error}");
    }
}

#[test]
fn a_barrier_does_not_excuse_these() {
    for (case, fault) in [
        (1, "`load_read_only` of written global memory at offset 0: a read at"),
        (2, "`load_read_only` of written global memory at offset 0: a read at"),
        (3, "`load_read_only` of written global memory at offset"),
        (4, "before `async_copy::wait` has finished the copy to it"),
        (5, "a matrix instruction needs all 32 lanes"),
    ] {
        let gpu = Emulator::new(case.into());
        let [words, input] = [(); 2].map(|()| Buffer::zeroed(&gpu, 2).unwrap());
        let error = error(&gpu, words.global(), &input, case);
        assert!(error.contains(fault), "{case}: {error}");
    }
}

#[test]
fn a_load_can_be_allowed_to_race() {
    for gpu in (0..4).map(Emulator::new) {
        let [words, input] = [(); 2].map(|()| Buffer::zeroed(&gpu, 2).unwrap());
        let kernel = misuse::load(&gpu, "").unwrap();
        // SAFETY: Both buffers are alive, and have the two words that the kernel uses.
        unsafe { kernel.launch(1, (words.global(), input.span(), 6)) }.unwrap();
        assert_eq!(words.to_vec().unwrap(), [1, 1]);
    }
}
