//! The primitives as PTX. All of the project's `asm!` is here.
//!
//! Nothing that touches memory or another thread is `pure`, so LLVM keeps it in program order.

use core::arch::{asm, nvptx};
use core::mem::transmute_copy;

use bytemuck::Pod;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: A trap ends the launch with an error.
    unsafe { nvptx::trap() }
}

/// Leaves a note that `oxel-builder` turns into the kernel's launch bounds, which rustc cannot emit.
#[inline(always)]
pub fn launch_bounds<const THREADS: u32>() {
    // SAFETY: It is a comment.
    unsafe { asm!("// oxel: .maxntid {}", const THREADS, options(nomem, nostack)) }
}

macro_rules! special_registers {
    ($($name:ident = $intrinsic:ident;)*) => {$(
        #[inline(always)]
        pub fn $name() -> u32 {
            // SAFETY: Every thread can read it.
            unsafe { nvptx::$intrinsic() as u32 }
        }
    )*};
}

special_registers! {
    thread_idx = _thread_idx_x;
    block_idx = _block_idx_x;
    block_dim = _block_dim_x;
    grid_dim = _grid_dim_x;
}

/// Loads a `T` of any size that one instruction can move.
macro_rules! load {
    ($opcode:literal, $class:ident $at:ident) => {{
        let mut w = [0_u32; 4];
        match const { crate::access_bytes::<T>() } {
            1 => asm!(concat!($opcode, ".u8 {}, [{}];"),
                out(reg32) w[0], in($class) $at, options(nostack, readonly)),
            2 => asm!(concat!($opcode, ".u16 {}, [{}];"),
                out(reg32) w[0], in($class) $at, options(nostack, readonly)),
            4 => asm!(concat!($opcode, ".b32 {}, [{}];"),
                out(reg32) w[0], in($class) $at, options(nostack, readonly)),
            8 => asm!(concat!($opcode, ".v2.b32 {{{}, {}}}, [{}];"),
                out(reg32) w[0], out(reg32) w[1], in($class) $at, options(nostack, readonly)),
            _ => asm!(concat!($opcode, ".v4.b32 {{{}, {}, {}, {}}}, [{}];"),
                out(reg32) w[0], out(reg32) w[1], out(reg32) w[2], out(reg32) w[3],
                in($class) $at, options(nostack, readonly)),
        }
        transmute_copy(&w)
    }};
}

/// Stores a `T` of any such size, between two pieces of text that may have operands of their own.
macro_rules! store {
    ($opcode:literal $end:literal, $class:ident $at:ident, $value:ident $(, $extra:expr)?) => {{
        let mut w = [0_u32; 4];
        w.as_mut_ptr().cast::<T>().write_unaligned($value);
        match const { crate::access_bytes::<T>() } {
            1 => asm!(concat!($opcode, ".u8 [{}], {};", $end),
                $(in(reg32) $extra,)? in($class) $at, in(reg32) w[0], options(nostack)),
            2 => asm!(concat!($opcode, ".u16 [{}], {};", $end),
                $(in(reg32) $extra,)? in($class) $at, in(reg32) w[0], options(nostack)),
            4 => asm!(concat!($opcode, ".b32 [{}], {};", $end),
                $(in(reg32) $extra,)? in($class) $at, in(reg32) w[0], options(nostack)),
            8 => asm!(concat!($opcode, ".v2.b32 [{}], {{{}, {}}};", $end),
                $(in(reg32) $extra,)? in($class) $at, in(reg32) w[0], in(reg32) w[1],
                options(nostack)),
            _ => asm!(concat!($opcode, ".v4.b32 [{}], {{{}, {}, {}, {}}};", $end),
                $(in(reg32) $extra,)? in($class) $at, in(reg32) w[0], in(reg32) w[1],
                in(reg32) w[2], in(reg32) w[3], options(nostack)),
        }
    }};
}

#[inline(always)]
pub unsafe fn load_global<T: Pod>(at: u64) -> T {
    // SAFETY: The caller vouches for the address, and any bits are a `T`.
    unsafe { load!("ld.global", reg64 at) }
}

#[inline(always)]
pub unsafe fn load_streaming<T: Pod>(at: u64) -> T {
    // SAFETY: The caller vouches for the address, and any bits are a `T`.
    unsafe { load!("ld.global.cs", reg64 at) }
}

#[inline(always)]
pub unsafe fn load_shared<T: Pod>(at: u32) -> T {
    // SAFETY: The caller vouches for the address, and any bits are a `T`.
    unsafe { load!("ld.shared", reg32 at) }
}

#[inline(always)]
pub unsafe fn store_global<T: Pod>(at: u64, value: T) {
    // SAFETY: The caller vouches for the address.
    unsafe { store!("st.global" "", reg64 at, value) }
}

#[inline(always)]
pub unsafe fn store_streaming_if<T: Pod>(condition: bool, at: u64, value: T) {
    // SAFETY: The caller vouches for the address, if it is used.
    unsafe {
        store!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p st.global.cs" " }}", reg64 at, value, condition as u32)
    }
}

#[inline(always)]
pub unsafe fn store_shared<T: Pod>(at: u32, value: T) {
    // SAFETY: The caller vouches for the address.
    unsafe { store!("st.shared" "", reg32 at, value) }
}

/// Were LLVM to copy this, the name would be declared twice and the module would not assemble.
#[inline(always)]
pub fn declare_shared<const SITE: u64, const BYTES: usize>() -> u32 {
    let address;
    // SAFETY: It reserves memory and touches none.
    unsafe {
        asm!(
            ".shared .align 16 .b8 oxel_shared_{site}[{bytes}];",
            "mov.u32 {address}, oxel_shared_{site};",
            site = const SITE, bytes = const BYTES, address = out(reg32) address,
            options(nomem, nostack),
        );
    }
    address
}

#[inline(always)]
pub unsafe fn fetch_add_release(at: u64, value: u32) -> u32 {
    let old;
    // SAFETY: The caller vouches for the address.
    unsafe {
        asm!("atom.release.gpu.global.add.u32 {}, [{}], {};",
            out(reg32) old, in(reg64) at, in(reg32) value, options(nostack));
    }
    old
}

#[inline(always)]
pub unsafe fn load_acquire(at: u64) -> u32 {
    let value;
    // SAFETY: The caller vouches for the address.
    unsafe {
        asm!("ld.acquire.gpu.global.u32 {}, [{}];", out(reg32) value, in(reg64) at, options(nostack));
    }
    value
}

#[inline(always)]
pub unsafe fn sync_threads() {
    // SAFETY: The caller has every thread of the block arrive.
    unsafe { nvptx::_syncthreads() }
}

macro_rules! shuffles {
    ($($name:ident = $mode:literal;)*) => {$(
        #[inline(always)]
        pub unsafe fn $name(mask: u32, value: u32, operand: u32) -> u32 {
            let result;
            // SAFETY: The caller has every lane of `mask` arrive.
            unsafe {
                asm!(concat!("shfl.sync.", $mode, ".b32 {}, {}, {}, 31, {};"),
                    out(reg32) result, in(reg32) value, in(reg32) operand, in(reg32) mask,
                    options(nomem, nostack));
            }
            result
        }
    )*};
}

shuffles! {
    shuffle_idx = "idx";
    shuffle_down = "down";
    shuffle_xor = "bfly";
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
