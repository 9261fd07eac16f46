//! Non-atomic loads and stores of one chunk of a `T`, and the addresses of shared memory.

use core::arch::asm;

use crate::access::{Caching, Chunk, Space, chunk_bytes};

macro_rules! load {
    ($opcode:literal, $class:ident $at:expr) => {{
        let mut w: Chunk = [0; 4];
        match const { chunk_bytes::<T>() } {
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
        w
    }};
}

/// Emits a store of one chunk. `$opcode` is the text before the type suffix, and may use `$extra`
/// as an operand. `$end` is the text that follows the instruction.
macro_rules! store {
    ($opcode:literal $end:literal, $class:ident $at:expr, $w:ident $(, $extra:expr)?) => {
        match const { chunk_bytes::<T>() } {
            1 => asm!(concat!($opcode, ".u8 [{}], {};", $end),
                $(in(reg32) $extra,)? in($class) $at, in(reg32) $w[0], options(nostack)),
            2 => asm!(concat!($opcode, ".u16 [{}], {};", $end),
                $(in(reg32) $extra,)? in($class) $at, in(reg32) $w[0], options(nostack)),
            4 => asm!(concat!($opcode, ".b32 [{}], {};", $end),
                $(in(reg32) $extra,)? in($class) $at, in(reg32) $w[0], options(nostack)),
            8 => asm!(concat!($opcode, ".v2.b32 [{}], {{{}, {}}};", $end),
                $(in(reg32) $extra,)? in($class) $at, in(reg32) $w[0], in(reg32) $w[1],
                options(nostack)),
            _ => asm!(concat!($opcode, ".v4.b32 [{}], {{{}, {}, {}, {}}};", $end),
                $(in(reg32) $extra,)? in($class) $at, in(reg32) $w[0], in(reg32) $w[1],
                in(reg32) $w[2], in(reg32) $w[3], options(nostack)),
        }
    };
}

#[inline(always)]
pub unsafe fn load<T>(space: Space, caching: Caching, at: u64) -> Chunk {
    // SAFETY: The caller guarantees that one aligned chunk can be read at `at` in `space`, and the
    // instruction reads exactly that chunk.
    unsafe {
        match (space, caching) {
            (Space::Shared, _) => load!("ld.shared", reg32 at as u32),
            (Space::Global, Caching::Normal) => load!("ld.global", reg64 at),
            (Space::Global, Caching::ReadOnly) => load!("ld.global.nc", reg64 at),
            (Space::Global, Caching::Streaming) => load!("ld.global.cs", reg64 at),
        }
    }
}

#[inline(always)]
pub unsafe fn store<T>(space: Space, at: u64, chunk: Chunk) {
    // SAFETY: The caller guarantees that one aligned chunk can be written at `at` in `space`, and
    // the instruction writes exactly that chunk.
    unsafe {
        match space {
            Space::Shared => store!("st.shared" "", reg32 at as u32, chunk),
            Space::Global => store!("st.global" "", reg64 at, chunk),
        }
    }
}

#[inline(always)]
pub unsafe fn store_streaming_if<T>(condition: bool, at: u64, chunk: Chunk) {
    // SAFETY: The store is predicated on `condition`. If that is true, the caller guarantees that
    // one aligned chunk can be written at `at` in global memory.
    unsafe {
        store!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p st.global.cs" " }}",
            reg64 at, chunk, condition as u32)
    }
}

/// Returns the address of a shared array. `oxel-builder` finds the symbol, reads the size from its
/// name, and declares the array once, even if LLVM duplicates this code.
#[inline(always)]
pub fn shared_array<const SITE: u64, const BYTES: usize>() -> u32 {
    let address;
    // SAFETY: The instruction only copies a symbol's address to a register, and accesses no memory.
    unsafe {
        asm!("mov.u32 {}, oxel_shared_{}_{};",
            out(reg32) address, const SITE, const BYTES, options(pure, nomem, nostack));
    }
    address
}

/// Returns the address of the dynamic shared memory. `oxel-builder` declares the symbol.
#[inline(always)]
pub fn dynamic_shared() -> u32 {
    let address;
    // SAFETY: The instruction only copies a symbol's address to a register, and accesses no memory.
    unsafe {
        asm!("mov.u32 {}, oxel_dynamic_shared;", out(reg32) address, options(pure, nomem, nostack));
    }
    address
}
