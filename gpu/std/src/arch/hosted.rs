//! The host implementation of the primitives, as calls to the [`Machine`](crate::machine::Machine)
//! that runs the current thread.
//!
//! The machine checks every access, so even the `unsafe` functions here cannot corrupt memory.

use std::panic::Location;
use std::sync::atomic::Ordering;

use glam::UVec3;

use crate::access::{Caching, Chunk, Space, chunk_bytes};
use crate::atomic::sealed::NumberKind;
use crate::atomic::{AtomicOp, Number};
use crate::machine::{self, Exchange, with};
use crate::warp::{ShuffleMode, WARP_SIZE};

#[inline]
#[track_caller]
pub fn note_caller() {
    machine::set_site(Location::caller());
}

#[inline]
pub fn thread_idx() -> UVec3 {
    with(|machine| machine.position().thread)
}

#[inline]
pub fn block_idx() -> UVec3 {
    with(|machine| machine.position().block)
}

#[inline]
pub fn block_dim() -> UVec3 {
    with(|machine| machine.position().threads)
}

#[inline]
pub fn grid_dim() -> UVec3 {
    with(|machine| machine.position().blocks)
}

#[inline]
pub fn lane_id() -> u32 {
    crate::thread::thread_rank() % WARP_SIZE
}

pub unsafe fn load<T>(space: Space, _: Caching, address: u64) -> Chunk {
    read(space, address, const { chunk_bytes::<T>() })
}

pub unsafe fn store<T>(space: Space, address: u64, chunk: Chunk) {
    write(space, address, &bytemuck::bytes_of(&chunk)[..const { chunk_bytes::<T>() }]);
}

pub unsafe fn store_streaming_if<T>(condition: bool, address: u64, chunk: Chunk) {
    if condition {
        write(Space::Global, address, &bytemuck::bytes_of(&chunk)[..const { chunk_bytes::<T>() }]);
    }
}

fn read(space: Space, address: u64, bytes: usize) -> Chunk {
    let mut chunk = Chunk::default();
    with(|machine| machine.load(space, address, &mut bytemuck::bytes_of_mut(&mut chunk)[..bytes]));
    chunk
}

fn write(space: Space, address: u64, bytes: &[u8]) {
    with(|machine| machine.store(space, address, bytes));
}

pub fn shared_array<const SITE: u64, const BYTES: usize>() -> u32 {
    with(|machine| machine.shared_array(SITE, BYTES))
}

pub fn dynamic_shared() -> u32 {
    with(|machine| machine.dynamic_shared())
}

/// Performs an atomic operation. The ordering is ignored, because all accesses on the host happen
/// in order, and no other thread runs between the read and the write.
pub unsafe fn atomic<T: Number>(
    op: AtomicOp<T>,
    space: Space,
    address: u64,
    value: T,
    _: Ordering,
) -> T {
    with(|machine| machine.poll());
    let old = match op {
        AtomicOp::Store => value,
        _ => T::narrow(
            bytemuck::must_cast::<Chunk, [u64; 2]>(read(space, address, size_of::<T>()))[0],
        ),
    };
    let flushes = T::KIND == NumberKind::Float && size_of::<T>() == 4 && space == Space::Global;
    let flush = |number: T| {
        let is_flushed = flushes && f32::from_bits(number.widen() as u32).is_subnormal();
        if is_flushed { T::narrow(number.widen() & (1 << 31)) } else { number }
    };
    let new = match op {
        AtomicOp::Load => return old,
        AtomicOp::CompareExchange(expected) if old.widen() != expected.widen() => return old,
        AtomicOp::Min if old <= value => return old,
        AtomicOp::Max if old >= value => return old,
        AtomicOp::Store
        | AtomicOp::Swap
        | AtomicOp::CompareExchange(_)
        | AtomicOp::Min
        | AtomicOp::Max => value,
        AtomicOp::Add => flush(flush(old).plus(flush(value))),
        AtomicOp::And => T::narrow(old.widen() & value.widen()),
        AtomicOp::Or => T::narrow(old.widen() | value.widen()),
        AtomicOp::Xor => T::narrow(old.widen() ^ value.widen()),
    };
    write(space, address, bytemuck::bytes_of(&new));
    old
}

pub unsafe fn sync_threads() {
    with(|machine| machine.sync_threads(false));
}

pub unsafe fn sync_threads_count(predicate: u32) -> u32 {
    with(|machine| machine.sync_threads(predicate != 0))
}

pub fn device_fence() {}

pub fn system_fence() {}

pub fn activemask() -> u32 {
    with(|machine| machine.activemask())
}

pub unsafe fn sync_warp(mask: u32) {
    with(|machine| machine.exchange(mask, Exchange::Sync));
}

pub unsafe fn ballot(mask: u32, predicate: bool) -> u32 {
    with(|machine| machine.exchange(mask, Exchange::Ballot(predicate)))
}

pub unsafe fn shuffle(mode: ShuffleMode, mask: u32, value: u32, operand: u32, width: u32) -> u32 {
    let from = mode.source_lane(operand, width).unwrap_or_else(lane_id);
    with(|machine| machine.exchange(mask, Exchange::Shuffle { mode: mode as u8, value, from }))
}

pub fn dp4a(a: u32, b: u32, sum: u32) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs.fold(sum, |sum, (a, b)| sum.wrapping_add(u32::from(a) * u32::from(b)))
}

/// Prints from a kernel. NUL bytes are dropped, to match the GPU, which cannot print them.
pub fn print(text: std::fmt::Arguments) {
    std::print!("{}", text.to_string().replace('\0', ""));
}
