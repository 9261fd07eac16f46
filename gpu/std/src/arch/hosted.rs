//! The primitives as calls to the [`Machine`](crate::machine::Machine) that runs this thread.
//!
//! The machine checks every access, so none of them can do harm here.

use std::panic::Location;
use std::sync::atomic::Ordering;

use glam::UVec3;

use crate::access::{Caching, Piece, Space, piece_bytes};
use crate::atomic::sealed::Kind;
use crate::atomic::{Number, Op};
use crate::machine::{self, Exchange, with};
use crate::warp::{Shuffle, WARP_SIZE};

#[inline]
#[track_caller]
pub fn note_caller() {
    machine::set_site(Location::caller());
}

pub fn thread_idx() -> UVec3 {
    with(|machine| machine.position().thread)
}

pub fn block_idx() -> UVec3 {
    with(|machine| machine.position().block)
}

pub fn block_dim() -> UVec3 {
    with(|machine| machine.position().threads)
}

pub fn grid_dim() -> UVec3 {
    with(|machine| machine.position().blocks)
}

pub fn lane_id() -> u32 {
    crate::thread::thread_rank() % WARP_SIZE
}

pub unsafe fn load<T>(space: Space, _: Caching, at: u64) -> Piece {
    read(space, at, const { piece_bytes::<T>() })
}

pub unsafe fn store<T>(space: Space, at: u64, piece: Piece) {
    write(space, at, &bytemuck::bytes_of(&piece)[..const { piece_bytes::<T>() }]);
}

pub unsafe fn store_streaming_if<T>(condition: bool, at: u64, piece: Piece) {
    if condition {
        write(Space::Global, at, &bytemuck::bytes_of(&piece)[..const { piece_bytes::<T>() }]);
    }
}

fn read(space: Space, at: u64, bytes: usize) -> Piece {
    let mut piece = Piece::default();
    with(|machine| machine.load(space, at, &mut bytemuck::bytes_of_mut(&mut piece)[..bytes]));
    piece
}

fn write(space: Space, at: u64, bytes: &[u8]) {
    with(|machine| machine.store(space, at, bytes));
}

pub fn shared_array<const SITE: u64, const BYTES: usize>() -> u32 {
    with(|machine| machine.shared_array(SITE, BYTES))
}

pub fn dynamic_shared() -> u32 {
    with(|machine| machine.dynamic_shared())
}

/// Every access is in order here, and nothing runs between the read and the write.
pub unsafe fn atomic<T: Number>(op: Op<T>, space: Space, at: u64, value: T, _: Ordering) -> T {
    with(|machine| machine.poll());
    let old = match op {
        Op::Store => value,
        _ => T::narrow(bytemuck::must_cast::<Piece, [u64; 2]>(read(space, at, size_of::<T>()))[0]),
    };
    let flushes = T::KIND == Kind::Float && size_of::<T>() == 4 && space == Space::Global;
    let flush = |number: T| {
        let tiny = flushes && f32::from_bits(number.widen() as u32).is_subnormal();
        if tiny { T::narrow(number.widen() & (1 << 31)) } else { number }
    };
    let new = match op {
        Op::Load => return old,
        Op::SwapIf(expected) if old.widen() != expected.widen() => return old,
        Op::Min if old <= value => return old,
        Op::Max if old >= value => return old,
        Op::Store | Op::Swap | Op::SwapIf(_) | Op::Min | Op::Max => value,
        Op::Add => flush(flush(old).plus(flush(value))),
        Op::And => T::narrow(old.widen() & value.widen()),
        Op::Or => T::narrow(old.widen() | value.widen()),
        Op::Xor => T::narrow(old.widen() ^ value.widen()),
    };
    write(space, at, bytemuck::bytes_of(&new));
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

pub unsafe fn shuffle(mode: Shuffle, mask: u32, value: u32, operand: u32, width: u32) -> u32 {
    let from = mode.source(operand, width).unwrap_or_else(lane_id);
    with(|machine| machine.exchange(mask, Exchange::Shuffle { mode: mode as u8, value, from }))
}

pub fn dp4a(a: u32, b: u32, sum: u32) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs.fold(sum, |sum, (a, b)| sum.wrapping_add(u32::from(a) * u32::from(b)))
}

/// A GPU cannot print a zero byte.
pub fn print(text: std::fmt::Arguments) {
    std::print!("{}", text.to_string().replace('\0', ""));
}
