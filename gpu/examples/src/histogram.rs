//! Counts bytes with atomics. Each block counts in shared memory, and then adds its counts to the
//! total.

use oxel_std::atomic::Ordering::Relaxed;
#[cfg(not(target_arch = "nvptx64"))]
use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;
use oxel_std::unroll;

/// The number of bins, and of threads in a block.
pub const BINS: u32 = 256;

/// Adds the number of times that each value occurs in `bytes` to its element of `counts`.
///
/// # Safety
/// `bytes` must have `length` elements and be aligned to 16 bytes. `counts` must have `BINS`
/// initialised elements.
#[kernel(threads = BINS)]
pub unsafe fn histogram(bytes: Global<u8>, length: u32, counts: Global<u32>) {
    let bins = shared_array![u32; BINS];
    let own = thread::thread_idx_x();
    bins.offset(own).store(0);
    thread::sync_threads(); // Any thread can count in any bin.

    let count = |byte: u32| _ = atomic::fetch_add(bins.offset(byte), 1, Relaxed);
    for i in grid::thread_stride(length / 16) {
        let words = bytes.cast::<[u32; 4]>().offset(i).load_read_only();
        unroll!(for WORD in [0, 1, 2, 3] {
            unroll!(for SHIFT in [0, 8, 16, 24] {
                count(words[WORD] >> SHIFT & 0xff)
            });
        });
    }
    for i in grid::thread_stride(length % 16) {
        count(bytes.offset(length - 1 - i).load_read_only().into());
    }
    thread::sync_threads(); // Every thread has finished counting.

    atomic::fetch_add(counts.offset(own), bins.offset(own).load(), Relaxed);
}

/// Returns how often each value occurs in `bytes`.
///
/// # Panics
/// Panics if there are 2³² or more bytes.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &impl Stream, bytes: &[u8]) -> Result<Vec<u32>> {
    let length = u32::try_from(bytes.len()).unwrap();
    let bytes = Buffer::from_slice(gpu, bytes)?;
    let counts = Buffer::zeroed(gpu, BINS as usize)?;
    let kernel = histogram::load(gpu, crate::PTX)?;
    // SAFETY: `bytes` has `length` elements and is aligned like every `Buffer`, and `counts` has
    // `BINS` zeros.
    unsafe { kernel.launch(kernel.resident_blocks(), (bytes.global(), length, counts.global()))? };
    counts.to_vec()
}
