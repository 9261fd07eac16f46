//! The host implementation of the primitives, as calls to the [`Machine`](crate::machine::Machine)
//! that runs the current thread.
//!
//! The machine checks every access through a handle, so those cannot corrupt memory.

pub mod approximate;
mod atomic;
mod memory;
mod mma;

pub use std::any::type_name;
use std::panic::Location;

use glam::UVec3;

pub use self::atomic::atomic;
pub use self::memory::*;
pub use self::mma::*;
use crate::atomic::Number;
use crate::atomic::sealed::Scope;
pub use crate::machine::is_installed as is_kernel;
use crate::machine::{self, Collective, Exchange, with};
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

pub unsafe fn sync_threads() {
    with(|machine| machine.sync_threads(false));
}

pub unsafe fn sync_threads_count(predicate: u32) -> u32 {
    with(|machine| machine.sync_threads(predicate != 0))
}

pub fn fence(scope: Scope) {
    if is_kernel() {
        with(|machine| machine.fence(scope));
    }
}

pub fn clock() -> u64 {
    with(|machine| machine.clock())
}

pub fn nanosleep(_: u32) {
    with(|machine| machine.poll());
}

pub fn activemask() -> u32 {
    with(|machine| machine.activemask())
}

pub unsafe fn sync_warp(mask: u32) {
    with(|machine| machine.exchange(mask, Exchange::Sync));
}

pub unsafe fn ballot(mask: u32, predicate: bool) -> u32 {
    with(|machine| machine.exchange(mask, Exchange::Ballot(predicate)))
}

pub unsafe fn match_any<T: Number>(mask: u32, value: T) -> u32 {
    let bits = value.widen();
    let words = [bits as u32, (bits >> 32) as u32, 0, 0, 0, 0];
    let lanes = with(|machine| machine.gather(mask, Collective::Match, words));
    lanes.iter().rev().fold(0, |matching, lane| matching << 1 | u32::from(*lane == Some(words)))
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
