//! The primitives as calls to the [`Machine`](crate::machine::Machine) that runs this thread.
//!
//! The machine checks every access, so none of them can do harm here.

use bytemuck::Pod;

use crate::machine::{Space, with};
use crate::warp::{WARP_SIZE, lane_id};

pub fn thread_idx() -> u32 {
    with(|machine| machine.position().thread)
}

pub fn block_idx() -> u32 {
    with(|machine| machine.position().block)
}

pub fn block_dim() -> u32 {
    with(|machine| machine.position().threads)
}

pub fn grid_dim() -> u32 {
    with(|machine| machine.position().blocks)
}

fn load<T: Pod>(space: Space, at: u64) -> T {
    const { crate::access_bytes::<T>() };
    let mut value = T::zeroed();
    with(|machine| machine.load(space, at, bytemuck::bytes_of_mut(&mut value)));
    value
}

fn store<T: Pod>(space: Space, at: u64, value: T) {
    const { crate::access_bytes::<T>() };
    with(|machine| machine.store(space, at, bytemuck::bytes_of(&value)));
}

pub unsafe fn load_global<T: Pod>(at: u64) -> T {
    load(Space::Global, at)
}

pub use load_global as load_streaming;

pub unsafe fn store_global<T: Pod>(at: u64, value: T) {
    store(Space::Global, at, value);
}

pub unsafe fn store_streaming_if<T: Pod>(condition: bool, at: u64, value: T) {
    if condition {
        store(Space::Global, at, value);
    }
}

pub unsafe fn load_shared<T: Pod>(at: u32) -> T {
    load(Space::Shared, at.into())
}

pub unsafe fn store_shared<T: Pod>(at: u32, value: T) {
    store(Space::Shared, at.into(), value);
}

pub fn declare_shared<const SITE: u64, const BYTES: usize>() -> u32 {
    with(|machine| machine.declare_shared(SITE, BYTES))
}

/// Atomic because a machine switches threads only where they wait.
pub unsafe fn fetch_add_release(at: u64, value: u32) -> u32 {
    let old: u32 = load(Space::Global, at);
    store(Space::Global, at, old.wrapping_add(value));
    old
}

pub unsafe fn load_acquire(at: u64) -> u32 {
    with(|machine| machine.poll());
    load(Space::Global, at)
}

pub unsafe fn sync_threads() {
    with(|machine| machine.sync_threads());
}

pub unsafe fn shuffle_idx(mask: u32, value: u32, lane: u32) -> u32 {
    with(|machine| machine.shuffle(mask, value, lane % WARP_SIZE))
}

pub unsafe fn shuffle_down(mask: u32, value: u32, delta: u32) -> u32 {
    let from = if lane_id() + delta < WARP_SIZE { lane_id() + delta } else { lane_id() };
    with(|machine| machine.shuffle(mask, value, from))
}

pub unsafe fn shuffle_xor(mask: u32, value: u32, flip: u32) -> u32 {
    let from = (lane_id() ^ flip) % WARP_SIZE;
    with(|machine| machine.shuffle(mask, value, from))
}

pub fn dp4a(a: u32, b: u32, sum: u32) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs.fold(sum, |sum, (a, b)| sum.wrapping_add(u32::from(a) * u32::from(b)))
}
