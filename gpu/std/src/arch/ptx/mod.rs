//! The GPU implementation of the primitives, in PTX. All of the project's `asm!` is in this module.
//!
//! No `asm!` that accesses memory or involves another thread is marked `pure`, so LLVM keeps them
//! in program order.

pub mod approximate;
mod atomic;
mod half;
#[cfg(oxel_heap)]
mod heap;
mod memory;
mod mma;
mod print;
mod sync;

use core::arch::{asm, nvptx};
use core::hint::assert_unchecked;

use glam::UVec3;

pub use self::atomic::atomic;
pub use self::memory::*;
pub use self::mma::*;
pub use self::print::print;
pub use self::sync::*;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: Any thread may trap at any time. The launch then ends with an error.
    unsafe { nvptx::trap() }
}

/// Compares two byte ranges. `core` calls this to compare slices and arrays, and a GPU has no C
/// library to provide it.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    // SAFETY: The caller guarantees that both pointers are valid for `length` bytes, and `i` is
    // less than `length`.
    let difference = |i| unsafe { i32::from(*left.add(i)) - i32::from(*right.add(i)) };
    (0..length).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

/// Declares a kernel's entry point. The macro may use the unstable ABI, so that the kernel's crate
/// needs no `feature` attribute.
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_ptx)]
macro_rules! __entry_point {
    ($(#[$attribute:meta])* $visibility:vis fn $name:ident $parameters:tt $body:tt) => {
        $(#[$attribute])*
        #[allow(improper_ctypes_definitions)]
        #[unsafe(no_mangle)]
        $visibility unsafe extern "ptx-kernel" fn $name $parameters $body
    };
}

/// Returns the name of a type, in a constant.
pub const fn type_name<T: ?Sized>() -> &'static str {
    core::any::type_name::<T>()
}

#[inline(always)]
pub fn is_kernel() -> bool {
    true
}

/// Does nothing, because only the emulator reports source locations.
#[inline(always)]
pub fn note_caller() {}

/// Declares the block size to LLVM and to the assembler. rustc cannot write directives into a
/// kernel's header, so this emits them as PTX comments, which `oxel-builder` moves there.
#[inline(always)]
pub fn launch_bounds<const X: u32, const Y: u32, const Z: u32, const MIN_BLOCKS: u32>() {
    // SAFETY: The `asm!` emits only comments. They become a `.reqntid` directive, which makes the
    // driver reject any other block size, so the assumptions hold.
    unsafe {
        assert_unchecked(block_dim().x == X && block_dim().y == Y && block_dim().z == Z);
        assert_unchecked(thread_idx().x < X && thread_idx().y < Y && thread_idx().z < Z);
        asm!("// oxel: .reqntid {}, {}, {}", const X, const Y, const Z, options(nomem, nostack));
        if MIN_BLOCKS > 0 {
            asm!("// oxel: .minnctapersm {}", const MIN_BLOCKS, options(nomem, nostack));
        }
    }
}

macro_rules! special_registers {
    ($($name:ident = $($intrinsic:ident),*;)*) => {$(
        #[inline(always)]
        pub fn $name() -> UVec3 {
            // SAFETY: These special registers are read-only, and any thread may read them.
            unsafe { UVec3::new($(nvptx::$intrinsic()),*) }
        }
    )*};
}

special_registers! {
    thread_idx = _thread_idx_x, _thread_idx_y, _thread_idx_z;
    block_idx = _block_idx_x, _block_idx_y, _block_idx_z;
    block_dim = _block_dim_x, _block_dim_y, _block_dim_z;
    grid_dim = _grid_dim_x, _grid_dim_y, _grid_dim_z;
}

#[inline(always)]
pub fn lane_id() -> u32 {
    let lane: u32;
    // SAFETY: `%laneid` is constant for a thread, so the read is pure. It is less than 32, because
    // a warp has 32 lanes.
    unsafe {
        asm!("mov.u32 {}, %laneid;", out(reg32) lane, options(pure, nomem, nostack));
        assert_unchecked(lane < crate::warp::WARP_SIZE);
    }
    lane
}

#[inline(always)]
pub fn dp4a(a: u32, b: u32, sum: u32) -> u32 {
    let result;
    // SAFETY: The instruction only does arithmetic on registers.
    unsafe {
        asm!("dp4a.u32.u32 {}, {}, {}, {};",
            out(reg32) result, in(reg32) a, in(reg32) b, in(reg32) sum,
            options(pure, nomem, nostack));
    }
    result
}

#[inline(always)]
pub fn clock() -> u64 {
    let cycles;
    // SAFETY: Any thread may read the counter. The read is not pure, so LLVM keeps each one.
    unsafe { asm!("mov.u64 {}, %clock64;", out(reg64) cycles, options(nostack)) };
    cycles
}

#[inline(always)]
pub fn nanosleep(nanoseconds: u32) {
    // SAFETY: The instruction only suspends the thread.
    unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nomem, nostack)) }
}
