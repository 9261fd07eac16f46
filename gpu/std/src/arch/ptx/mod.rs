//! The primitives as PTX. All of the project's `asm!` is under this module.
//!
//! Nothing that touches memory or another thread is `pure`, so LLVM keeps it in program order.

mod atomic;
mod memory;
mod print;
mod sync;

use core::arch::{asm, nvptx};
use core::hint::assert_unchecked;

use glam::UVec3;

pub use self::atomic::atomic;
pub use self::memory::*;
pub use self::print::print;
pub use self::sync::*;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: A trap ends the launch with an error.
    unsafe { nvptx::trap() }
}

/// `core` compares slices and arrays with this, and a GPU has no C library.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    // SAFETY: Both have that many bytes.
    let difference = |i| unsafe { i32::from(*left.add(i)) - i32::from(*right.add(i)) };
    (0..length).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

/// Only the emulator reports where a call was made.
#[inline(always)]
pub fn note_caller() {}

/// Tells LLVM the size of a block, and the assembler too, by notes that `oxel-builder` moves to the
/// kernel's header, which rustc cannot write to.
#[inline(always)]
pub fn launch_bounds<const X: u32, const Y: u32, const Z: u32, const MIN_BLOCKS: u32>() {
    // SAFETY: They are comments, and with them the driver refuses any other size of block.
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
            // SAFETY: Every thread can read them.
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
    // SAFETY: It never changes, and a warp has 32 lanes.
    unsafe {
        asm!("mov.u32 {}, %laneid;", out(reg32) lane, options(pure, nomem, nostack));
        assert_unchecked(lane < crate::warp::WARP_SIZE);
    }
    lane
}

#[inline(always)]
pub fn dp4a(a: u32, b: u32, sum: u32) -> u32 {
    let result;
    // SAFETY: It is arithmetic on registers.
    unsafe {
        asm!("dp4a.u32.u32 {}, {}, {}, {};",
            out(reg32) result, in(reg32) a, in(reg32) b, in(reg32) sum,
            options(pure, nomem, nostack));
    }
    result
}
