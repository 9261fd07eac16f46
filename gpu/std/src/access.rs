//! Moves a value of any size, in the pieces that one instruction can.

use core::ptr;

use bytemuck::Pod;

use crate::arch;

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The device's.
    Global,
    /// The block's.
    Shared,
}

/// What a read of global memory tells the caches.
#[derive(Clone, Copy)]
pub enum Caching {
    Normal,
    ReadOnly,
    Streaming,
}

/// Room for the widest piece. A narrower one lies at its start.
pub type Piece = [u32; 4];

/// The size of a `T`'s pieces: 1, 2, 4, 8 or 16 bytes.
pub const fn piece_bytes<T>() -> usize {
    1 << (size_of::<T>() | size_of::<Piece>()).trailing_zeros()
}

#[inline(always)]
#[track_caller]
pub unsafe fn load<T: Pod>(space: Space, caching: Caching, at: u64) -> T {
    arch::note_caller();
    let (mut value, bytes, mut offset) = (T::zeroed(), const { piece_bytes::<T>() }, 0);
    while offset < size_of::<T>() {
        // SAFETY: The caller vouches for the address. Pieces divide a `T`, and any bits are one.
        unsafe {
            let piece = arch::load::<T>(space, caching, at.wrapping_add(offset as u64));
            let to = (&raw mut value).cast::<u8>().add(offset);
            ptr::copy_nonoverlapping(piece.as_ptr().cast(), to, bytes);
        }
        offset += bytes;
    }
    value
}

#[inline(always)]
#[track_caller]
pub unsafe fn store<T: Pod>(space: Space, at: u64, value: T) {
    // SAFETY: The caller vouches for the address.
    split(at, value, |at, piece| unsafe { arch::store::<T>(space, at, piece) });
}

#[inline(always)]
#[track_caller]
pub unsafe fn store_streaming_if<T: Pod>(condition: bool, at: u64, value: T) {
    // SAFETY: The caller vouches for the address, if it is used.
    split(at, value, |at, piece| unsafe { arch::store_streaming_if::<T>(condition, at, piece) });
}

#[inline(always)]
#[track_caller]
fn split<T: Pod>(at: u64, value: T, store: impl Fn(u64, Piece)) {
    arch::note_caller();
    let (bytes, mut offset) = (const { piece_bytes::<T>() }, 0);
    while offset < size_of::<T>() {
        let mut piece: Piece = [0; 4];
        // SAFETY: Pieces divide a `T`, which has no padding.
        unsafe {
            let from = (&raw const value).cast::<u8>().add(offset);
            ptr::copy_nonoverlapping(from, piece.as_mut_ptr().cast(), bytes);
        }
        store(at.wrapping_add(offset as u64), piece);
        offset += bytes;
    }
}
