//! `oxel-cuda` and `oxel-emulator`.

use std::ffi::c_void;
use std::fmt::Debug;
use std::panic::UnwindSafe;

use oxel_cuda::*;
use oxel_emulator::*;
use oxel_std::launch::{Result, Stream};

signatures! {
    Card::fastest: fn() -> Result<Card>;
    Card::numbered: fn(u32) -> Result<Card>;
    cards: fn() -> Result<Vec<Card>>;
    GlResource::register: unsafe fn(&CudaStream, u32) -> Result<GlResource>;
    GlResource::map: fn(&mut GlResource) -> Result<(u64, usize)>;
    GlResource::unmap: fn(&mut GlResource) -> Result<()>;
    CudaStream::fastest: fn() -> Result<CudaStream>;
    CudaStream::open: fn(Card) -> Result<CudaStream>;
    CudaStream::sibling: fn(&CudaStream) -> Result<CudaStream>;
    CudaStream::wrap: unsafe fn(&CudaStream, *mut c_void) -> CudaStream;
    CudaStream::as_raw: fn(&CudaStream) -> *mut c_void;
    CudaStream::card: fn(&CudaStream) -> &Card;
    Emulator::new: fn(u64) -> Emulator;
    Emulator::same_device: fn(&Emulator, &Emulator) -> bool;
}

fields! {
    Card { index: u32, name: String, capability: (u32, u32), multiprocessors: u32, memory: u64,
        bandwidth: u64, f64_slowdown: u32, problem: Option<String> }
}

traits! {
    Card: Send + Sync + UnwindSafe + Clone + Debug;
    GlResource: UnwindSafe;
    CudaStream: Send + Sync + UnwindSafe + Clone + Stream;
    Emulator: Send + Sync + UnwindSafe + Clone + Stream;
}
