//! Loads and stores values of any size, by splitting them into chunks that one instruction can
//! move.

use core::ptr;

use bytemuck::Pod;

use crate::arch;

/// A GPU memory space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Global memory, which every thread on the device can access.
    Global,
    /// Shared memory, which is private to one block.
    Shared,
}

/// The cache hint for a load from global memory.
#[derive(Clone, Copy)]
pub enum Caching {
    Normal,
    ReadOnly,
    Streaming,
    /// The same instruction as `Normal`, which the emulator lets race.
    Racing,
}

/// Storage for the widest chunk, 16 bytes. A narrower chunk occupies the first bytes.
pub type Chunk = [u32; 4];

/// Returns the chunk size for `T`: the largest of 1, 2, 4, 8 and 16 bytes that divides its size.
pub const fn chunk_bytes<T>() -> usize {
    1 << (size_of::<T>() | size_of::<Chunk>()).trailing_zeros()
}

#[inline(always)]
#[track_caller]
pub unsafe fn load<T: Pod>(space: Space, caching: Caching, address: u64) -> T {
    arch::note_caller();
    let mut value = T::zeroed();
    let bytes = const { chunk_bytes::<T>() };
    let mut offset = 0;
    while offset < size_of::<T>() {
        // SAFETY: The caller guarantees that a `T` can be read at `address`. The chunk size divides
        // the size of `T`, so each copy stays inside `value`, and any bit pattern is a valid `Pod`
        // value.
        unsafe {
            let chunk = arch::load::<T>(space, caching, address.wrapping_add(offset as u64));
            let destination = (&raw mut value).cast::<u8>().add(offset);
            ptr::copy_nonoverlapping(chunk.as_ptr().cast(), destination, bytes);
        }
        offset += bytes;
    }
    value
}

#[inline(always)]
#[track_caller]
pub unsafe fn store<T: Pod>(space: Space, address: u64, value: T) {
    // SAFETY: The caller guarantees that a `T` can be written at `address`, and each chunk lies
    // inside that `T`.
    store_chunks(address, value, |address, chunk| unsafe {
        arch::store::<T>(space, address, chunk)
    });
}

#[inline(always)]
#[track_caller]
pub unsafe fn store_streaming_if<T: Pod>(condition: bool, address: u64, value: T) {
    // SAFETY: If `condition` is true, the caller guarantees that a `T` can be written at `address`,
    // and each chunk lies inside that `T`. Otherwise nothing is written.
    store_chunks(address, value, |address, chunk| unsafe {
        arch::store_streaming_if::<T>(condition, address, chunk)
    });
}

#[inline(always)]
#[track_caller]
fn store_chunks<T: Pod>(address: u64, value: T, store: impl Fn(u64, Chunk)) {
    arch::note_caller();
    let bytes = const { chunk_bytes::<T>() };
    let mut offset = 0;
    while offset < size_of::<T>() {
        let mut chunk: Chunk = [0; 4];
        // SAFETY: The chunk size divides the size of `T`, so each copy stays inside `value`. A
        // `Pod` type has no padding, so every byte is initialised.
        unsafe {
            let source = (&raw const value).cast::<u8>().add(offset);
            ptr::copy_nonoverlapping(source, chunk.as_mut_ptr().cast(), bytes);
        }
        store(address.wrapping_add(offset as u64), chunk);
        offset += bytes;
    }
}
