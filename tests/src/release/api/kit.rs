//! `oxel-std`.

use std::error::Error as StdError;
use std::fmt::{Debug, Display};
use std::panic::UnwindSafe;
use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use oxel_emulator::Emulator;
use oxel_std::atomic::{Ordering, Place};
use oxel_std::launch::{Buffer, Cooperative, Kernel, MAX_ARGUMENTS, Plain, Stream};
use oxel_std::prelude::*;
use oxel_std::{int, launch, machine};

signatures! {
    atomic::load: unsafe fn(Global<u32>, Ordering) -> u32;
    atomic::store: unsafe fn(Global<u32>, u32, Ordering);
    atomic::swap: unsafe fn(Global<u32>, u32, Ordering) -> u32;
    atomic::compare_exchange: unsafe fn(Global<u32>, u32, u32, Ordering) -> Result<u32, u32>;
    atomic::fetch_add: unsafe fn(Global<u32>, u32, Ordering) -> u32;
    atomic::fetch_sub: unsafe fn(Global<u32>, u32, Ordering) -> u32;
    atomic::fetch_min: unsafe fn(Global<u32>, u32, Ordering) -> u32;
    atomic::fetch_max: unsafe fn(Global<u32>, u32, Ordering) -> u32;
    atomic::fetch_and: unsafe fn(Global<u32>, u32, Ordering) -> u32;
    atomic::fetch_or: unsafe fn(Global<u32>, u32, Ordering) -> u32;
    atomic::fetch_xor: unsafe fn(Global<u32>, u32, Ordering) -> u32;
    block::reduce: unsafe fn(u32, fn(u32, u32) -> u32) -> u32;
    block::inclusive_scan: unsafe fn(u32, fn(u32, u32) -> u32) -> u32;
    block::exclusive_scan: unsafe fn(u32, u32, fn(u32, u32) -> u32) -> (u32, u32);
    grid::Grid::sync: unsafe fn(grid::Grid);
    grid::Grid::arrive: unsafe fn(grid::Grid) -> grid::Arrival;
    grid::Arrival::wait: unsafe fn(grid::Arrival);
    grid::thread_stride: fn(u32) -> grid::Stride;
    grid::warp_stride: unsafe fn(u32) -> grid::Stride;
    grid::block_stride: fn(u32) -> grid::Stride;
    grid::Stride::new: fn(u32, u32, u32) -> grid::Stride;
    int::dp4a: fn(u32, u32, u32) -> u32;
    Buffer::new: fn(&Emulator, usize) -> launch::Result<Buffer<u32, Emulator>>;
    Buffer::from_slice: fn(&Emulator, &[u32]) -> launch::Result<Buffer<u32, Emulator>>;
    Buffer::len: fn(&Buffer<u32, Emulator>) -> usize;
    Buffer::is_empty: fn(&Buffer<u32, Emulator>) -> bool;
    Buffer::global: fn(&Buffer<u32, Emulator>) -> Global<u32>;
    Buffer::write: fn(&Buffer<u32, Emulator>, &[u32]) -> launch::Result<()>;
    Buffer::to_vec: fn(&Buffer<u32, Emulator>) -> launch::Result<Vec<u32>>;
    Cooperative::new: fn(&Emulator, &'static str) -> launch::Result<Cooperative<Together,
        Emulator>>;
    Cooperative::with_threads: fn(Cooperative<Together, Emulator>, u32) ->
        launch::Result<Cooperative<Together, Emulator>>;
    Cooperative::with_shared_bytes: fn(Cooperative<Together, Emulator>, u32) ->
        launch::Result<Cooperative<Together, Emulator>>;
    Cooperative::resident_blocks: fn(&Cooperative<Together, Emulator>) -> u32;
    Cooperative::launch: unsafe fn(&Cooperative<Together, Emulator>, u32, (u32,)) ->
        launch::Result<()>;
    Plain::new: fn(&Emulator, &'static str) -> launch::Result<Plain<Alone, Emulator>>;
    Plain::with_threads: fn(Plain<Alone, Emulator>, u32) -> launch::Result<Plain<Alone, Emulator>>;
    Plain::with_shared_bytes: fn(Plain<Alone, Emulator>, u32) -> launch::Result<Plain<Alone,
        Emulator>>;
    Plain::resident_blocks: fn(&Plain<Alone, Emulator>) -> u32;
    Plain::launch: unsafe fn(&Plain<Alone, Emulator>, u32, (u32,)) -> launch::Result<()>;
    Plain::launch_over: unsafe fn(&Plain<Alone, Emulator>, u32, (u32,)) -> launch::Result<()>;
    MAX_ARGUMENTS: usize;
    machine::install: fn(Option<Rc<dyn machine::Machine>>);
    machine::site: fn() -> machine::Site;
    machine::set_site: fn(machine::Site);
    shared::dynamic_shared_mem: fn() -> Shared<u32>;
    Shared::at: fn(u32) -> Shared<u32>;
    Shared::address: fn(Shared<u32>) -> u32;
    Shared::offset: fn(Shared<u32>, u32) -> Shared<u32>;
    Shared::cast: fn(Shared<u32>) -> Shared<f32>;
    Shared::vectors: fn(Shared<u32>) -> Shared<[u32; 4]>;
    Shared::load: unsafe fn(Shared<u32>) -> u32;
    Shared::store: unsafe fn(Shared<u32>, u32);
    thread::thread_idx: fn() -> UVec3;
    thread::thread_idx_x: fn() -> u32;
    thread::thread_idx_y: fn() -> u32;
    thread::thread_idx_z: fn() -> u32;
    thread::block_idx: fn() -> UVec3;
    thread::block_idx_x: fn() -> u32;
    thread::block_idx_y: fn() -> u32;
    thread::block_idx_z: fn() -> u32;
    thread::block_dim: fn() -> UVec3;
    thread::block_dim_x: fn() -> u32;
    thread::block_dim_y: fn() -> u32;
    thread::block_dim_z: fn() -> u32;
    thread::grid_dim: fn() -> UVec3;
    thread::grid_dim_x: fn() -> u32;
    thread::grid_dim_y: fn() -> u32;
    thread::grid_dim_z: fn() -> u32;
    thread::index: fn() -> u32;
    thread::index_1d: fn() -> u32;
    thread::index_2d: fn() -> UVec2;
    thread::index_3d: fn() -> UVec3;
    thread::thread_rank: fn() -> u32;
    thread::first: fn() -> bool;
    thread::sync_threads: unsafe fn();
    thread::sync_threads_count: unsafe fn(u32) -> u32;
    thread::sync_threads_and: unsafe fn(u32) -> u32;
    thread::sync_threads_or: unsafe fn(u32) -> u32;
    thread::device_fence: fn();
    thread::system_fence: fn();
    warp::WARP_SIZE: u32;
    warp::FULL_MASK: u32;
    warp::lane_id: fn() -> u32;
    warp::activemask: fn() -> u32;
    warp::sync_warp: unsafe fn(u32);
    warp::warp_vote_ballot: unsafe fn(u32, bool) -> u32;
    warp::warp_vote_all: unsafe fn(u32, bool) -> bool;
    warp::warp_vote_any: unsafe fn(u32, bool) -> bool;
    warp::warp_shuffle_up: unsafe fn(u32, u32, u32, u32) -> (u32, bool);
    warp::warp_shuffle_down: unsafe fn(u32, u32, u32, u32) -> (u32, bool);
    warp::warp_shuffle_idx: unsafe fn(u32, u32, u32, u32) -> (u32, bool);
    warp::warp_shuffle_xor: unsafe fn(u32, u32, u32, u32) -> (u32, bool);
    warp::warp_reduce: unsafe fn(u32, u32, warp::WarpReductionOp) -> u32;
    warp::warp_reduce_by: unsafe fn(u32, u32, fn(u32, u32) -> u32) -> u32;
    Global::at: fn(u64) -> Global<u32>;
    Global::address: fn(Global<u32>) -> u64;
    Global::offset: fn(Global<u32>, u32) -> Global<u32>;
    Global::cast: fn(Global<u32>) -> Global<f32>;
    Global::vectors: fn(Global<u32>) -> Global<[u32; 4]>;
    Global::load: unsafe fn(Global<u32>) -> u32;
    Global::load_read_only: unsafe fn(Global<u32>) -> u32;
    Global::load_streaming: unsafe fn(Global<u32>) -> u32;
    Global::store: unsafe fn(Global<u32>, u32);
    Global::store_streaming_if: unsafe fn(Global<u32>, bool, u32);
}

variants! {
    machine::Space { Global, Shared }
    machine::Exchange { Sync, Ballot(bool), Shuffle { mode: u8, value: u32, from: u32 } }
    warp::WarpReductionOp { Add, Min, Max, And, Or, Xor }
}

fields! {
    launch::Error { 0: String }
    launch::Block { threads: UVec3, shared_bytes: u32 }
    launch::Function { handle: usize, block: launch::Block, resident_blocks: u32 }
    machine::Position { thread: UVec3, threads: UVec3, block: UVec3, blocks: UVec3 }
}

traits! {
    grid::Grid: Send + Sync + UnwindSafe + Clone + Copy + Debug;
    grid::Arrival: Send + Sync + UnwindSafe;
    grid::Stride: Send + Sync + UnwindSafe + Clone + Debug + Iterator;
    Buffer<u32, Emulator>: Send + Sync + UnwindSafe;
    Cooperative<Together, Emulator>: Send + Sync + UnwindSafe;
    Plain<Alone, Emulator>: Send + Sync + UnwindSafe;
    launch::Error: Send + Sync + UnwindSafe + Clone + StdError + Display + Debug;
    launch::NoGrid: Send + Sync + UnwindSafe + Clone + Copy + Debug + From<launch::NoGrid>;
    launch::Block: Send + Sync + UnwindSafe + Clone + Copy + Debug;
    launch::Function: Send + Sync + UnwindSafe + Clone + Copy + Debug;
    machine::Space: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq;
    machine::Position: Send + Sync + UnwindSafe + Clone + Copy + Debug + Default;
    machine::Exchange: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq;
    Shared<u32>: Send + Sync + UnwindSafe + Place<u32> + Clone + Copy + Debug;
    warp::WarpReductionOp: Send + Sync + UnwindSafe + Clone + Copy + Debug + PartialEq + Eq;
    Global<u32>: Send + Sync + UnwindSafe + Place<u32> + Clone + Copy + Debug + Pod +
        Zeroable;
}

#[kernel(threads = 32, min_blocks = 1)]
unsafe fn alone(_count: u32) {
    let _: Shared<u32> = shared_array![u32; 4];
    oxel_std::unroll!(for INDEX in [0, 1] {
        oxel_std::println!("{}", INDEX);
    });
}

#[kernel(cooperative, threads = 32)]
unsafe fn together(_grid: Grid, _count: u32) {}

type Alone = alone;
type Together = together;

/// A program's own stream, which needs no `unsafe impl`.
#[derive(Clone)]
struct Own;

impl Stream for Own {
    fn alloc(&self, _: u64) -> launch::Result<u64> {
        Ok(0)
    }

    unsafe fn free(&self, _: u64) {}

    unsafe fn write(&self, _: u64, _: &[u8]) -> launch::Result<()> {
        Ok(())
    }

    unsafe fn read(&self, _: u64, _: &mut [u8]) -> launch::Result<()> {
        Ok(())
    }

    fn synchronize(&self) -> launch::Result<()> {
        Ok(())
    }

    fn load<K: Kernel>(&self, _: &str, block: launch::Block) -> launch::Result<launch::Function> {
        Ok(launch::Function { handle: 0, block, resident_blocks: 1 })
    }

    unsafe fn launch<K: Kernel>(
        &self,
        _: launch::Function,
        _: UVec3,
        _: K::Grid,
        _: K::Args,
    ) -> launch::Result<()> {
        Ok(())
    }
}
