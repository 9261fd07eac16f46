//! A stand-in for the CUDA driver, which lists GPUs and allocates addresses.
//!
//! `STAND_IN_CUDA` is its version. `STAND_IN_GPUS` has a word for each GPU, with its architecture
//! and its GB/s, as in `75:300`. A third number gives its multiprocessors, and a fourth how many
//! times slower f64 is. A GPU opens only if `STAND_IN_ROOM` gives its largest allocation.
//! The first launch prints the bytes allocated so far, and ends the process with status 3.
//!
//! If `STAND_IN_FREE` gives the bytes that can be allocated at once, launches do nothing instead,
//! and the process ends by printing the bytes allocated in all, the most at once, and the number of
//! times that a kernel was set up. `STAND_IN_TOTAL` replaces the 8 GiB that a GPU says it has.
//!
//! If `STAND_IN_TRACE` is set, it prints a line for each launch, allocation, copy and wait.

#![allow(non_snake_case)]

use std::collections::BTreeMap;
use std::env;
use std::ffi::c_char;
use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

const OUT_OF_MEMORY: i32 = 2;
const FIRST_ADDRESS: u64 = 1 << 20;

static ALLOCATED: AtomicU64 = AtomicU64::new(0);
static PEAK: AtomicU64 = AtomicU64::new(0);
static KERNEL_SETUPS: AtomicU64 = AtomicU64::new(0);
/// The size of each allocation that has not been freed, by its address.
static LIVE: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());

fn gpus() -> Vec<[i32; 4]> {
    let gpu = |word: &str| {
        let mut numbers = word.split(':').map(|number| number.parse().unwrap());
        [0, 0, 40, 32].map(|default| numbers.next().unwrap_or(default))
    };
    env::var("STAND_IN_GPUS").unwrap().split_whitespace().map(gpu).collect()
}

fn answer<T>(place: &mut T, value: T) -> i32 {
    *place = value;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: &mut i32) -> i32 {
    answer(version, env::var("STAND_IN_CUDA").unwrap().parse().unwrap())
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: u32) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: &mut i32) -> i32 {
    answer(count, gpus().len() as i32)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: &mut i32, index: i32) -> i32 {
    answer(device, index)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetName(name: &mut [u8; 16], _length: i32, device: i32) -> i32 {
    write!(&mut name[..], "Card {device}\0").map_or(1, |()| 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: &mut usize, _device: i32) -> i32 {
    answer(bytes, env::var("STAND_IN_TOTAL").map_or(8 << 30, |total| total.parse().unwrap()))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: &mut i32, attribute: i32, device: i32) -> i32 {
    let [sm, speed, multiprocessors, f64_slowdown] = gpus()[device as usize];
    match attribute {
        13 => answer(value, 1_500_000), // The clock, in kHz
        16 => answer(value, multiprocessors),
        36 => answer(value, speed * 15_625), // The memory's clock, in kHz
        37 => answer(value, 256),            // Its bus, in bits
        75 => answer(value, sm / 10),
        76 => answer(value, sm % 10),
        87 => answer(value, f64_slowdown),
        97 => answer(value, 1 << 16), // A block's shared memory
        _ => 1,
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: &mut usize) -> i32 {
    answer(context, 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: &mut usize, _device: i32) -> i32 {
    room().map_or(46, |_| answer(context, 1)) // CUDA_ERROR_DEVICE_UNAVAILABLE
}

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = print_memory_use;

extern "C" fn print_memory_use() {
    if free_bytes().is_some() {
        let [all, peak, setups] =
            [&ALLOCATED, &PEAK, &KERNEL_SETUPS].map(|count| count.load(Ordering::Relaxed));
        eprintln!("allocated {all} bytes, at most {peak} at once, and set up {setups} kernels");
    }
}

fn free_bytes() -> Option<u64> {
    env::var("STAND_IN_FREE").ok()?.parse().ok()
}

fn trace(call: &str) -> i32 {
    if env::var_os("STAND_IN_TRACE").is_some() {
        eprintln!("{call}");
    }
    0
}

fn room() -> Option<u64> {
    env::var("STAND_IN_ROOM").ok()?.parse().ok()
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: &mut u64, bytes: u64) -> i32 {
    let mut live = LIVE.lock().unwrap();
    let total = bytes + live.values().sum::<u64>();
    if Some(bytes) > room() || free_bytes().is_some_and(|free| total > free) {
        return OUT_OF_MEMORY;
    }
    *address = FIRST_ADDRESS + ALLOCATED.fetch_add(bytes.next_multiple_of(256), Ordering::Relaxed);
    live.insert(*address, bytes);
    PEAK.fetch_max(total, Ordering::Relaxed);
    trace("allocate")
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(code: i32, name: &mut *const c_char) -> i32 {
    if code == OUT_OF_MEMORY { answer(name, c"CUDA_ERROR_OUT_OF_MEMORY".as_ptr()) } else { 1 }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> i32 {
    assert!(LIVE.lock().unwrap().remove(&address).is_some(), "{address:#x} is not allocated");
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAllocHost_v2(start: &mut *mut u8, bytes: usize) -> i32 {
    let memory = vec![0_u8; bytes + 256].leak().as_mut_ptr();
    answer(start, memory.wrapping_add(memory.align_offset(256)))
}

#[unsafe(no_mangle)]
extern "C" fn cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: &mut i32) -> i32 {
    KERNEL_SETUPS.fetch_add(1, Ordering::Relaxed);
    answer(blocks, 2)
}

fn launch(stream: usize) -> i32 {
    if free_bytes().is_some() {
        // Take long enough for jobs to overlap.
        std::thread::sleep(std::time::Duration::from_millis(5));
        return trace(&format!("launch on {stream:#x}"));
    }
    eprintln!("allocated {} bytes", ALLOCATED.load(Ordering::Relaxed));
    std::process::exit(3)
}

macro_rules! launch {
    ($($name:ident)*) => {$(
        /// The stream follows the function, the grid, the block and the shared memory.
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            _: usize, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, stream: usize,
        ) -> i32 {
            launch(stream)
        }
    )*};
}

launch! { cuLaunchKernel cuLaunchCooperativeKernel }

macro_rules! succeed {
    ($result:expr => $($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> i32 {
            $result
        }
    )*};
}

succeed! { trace("wait") => cuCtxSynchronize cuEventSynchronize cuStreamSynchronize }
succeed! { trace("copy") => cuMemcpyDtoHAsync_v2 cuMemcpyHtoDAsync_v2 }
succeed! {
    0 => cuCtxGetDevice cuCtxPopCurrent_v2 cuCtxPushCurrent_v2 cuCtxSetCurrent
    cuEventCreate cuEventDestroy_v2 cuEventRecord cuMemFreeHost cuDevicePrimaryCtxRelease_v2
    cuFuncGetAttribute cuFuncSetAttribute cuModuleGetFunction cuModuleLoadDataEx cuModuleUnload
    cuStreamCreateWithPriority cuStreamDestroy_v2
}
