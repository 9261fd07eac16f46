//! Atomic instructions. Each is spelt from an operation, a width, a space and an order, all of
//! which are constants where this is inlined.

use core::arch::asm;
use core::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use crate::access::Space;
use crate::atomic::sealed::Kind;
use crate::atomic::{Number, Op};

#[inline(always)]
pub unsafe fn atomic<T: Number>(op: Op<T>, space: Space, at: u64, value: T, order: Ordering) -> T {
    // An operand that an instruction has no use for goes in a comment.
    macro_rules! instruction {
        ($class:ident $bits:ty, $head:expr, $tail:expr) => {{
            let old: $bits;
            let expected = if let Op::SwapIf(expected) = op { expected } else { value };
            let (value, expected) = (value.widen() as $bits, expected.widen() as $bits);
            match space {
                Space::Global => asm!(
                    concat!($head, ".gpu.global.", $tail, "; // {old} {value} {expected}"),
                    old = out($class) old, at = in(reg64) at, value = in($class) value,
                    expected = in($class) expected, options(nostack)),
                Space::Shared => asm!(
                    concat!($head, ".cta.shared.", $tail, "; // {old} {value} {expected}"),
                    old = out($class) old, at = in(reg32) at as u32, value = in($class) value,
                    expected = in($class) expected, options(nostack)),
            }
            T::narrow(old.into())
        }};
    }
    macro_rules! sized {
        ($head:literal, $kind:literal, $operands:literal) => {
            if const { size_of::<T>() == 4 } {
                instruction!(reg32 u32, $head, concat!($kind, "32 ", $operands))
            } else {
                instruction!(reg64 u64, $head, concat!($kind, "64 ", $operands))
            }
        };
    }
    macro_rules! update {
        ($kind:literal) => {
            update!($kind, "{old}, [{at}], {value}")
        };
        ($kind:literal, $operands:literal) => {
            match order {
                Relaxed => sized!("atom.relaxed", $kind, $operands),
                Acquire => sized!("atom.acquire", $kind, $operands),
                Release => sized!("atom.release", $kind, $operands),
                _ => sized!("atom.acq_rel", $kind, $operands),
            }
        };
    }

    if order == SeqCst {
        super::device_fence();
    }
    // SAFETY: The caller vouches for the address.
    unsafe {
        match (op, T::KIND) {
            (Op::Load, _) if order == Relaxed => sized!("ld.relaxed", "b", "{old}, [{at}]"),
            (Op::Load, _) => sized!("ld.acquire", "b", "{old}, [{at}]"),
            (Op::Store, _) if order == Relaxed => sized!("st.relaxed", "b", "[{at}], {value}"),
            (Op::Store, _) => sized!("st.release", "b", "[{at}], {value}"),
            (Op::Swap, _) => update!("exch.b"),
            (Op::SwapIf(_), _) => update!("cas.b", "{old}, [{at}], {expected}, {value}"),
            (Op::Add, Kind::Float) => update!("add.f"),
            (Op::Add, _) => update!("add.u"),
            (Op::Min, Kind::Signed) => update!("min.s"),
            (Op::Min, _) => update!("min.u"),
            (Op::Max, Kind::Signed) => update!("max.s"),
            (Op::Max, _) => update!("max.u"),
            (Op::And, _) => update!("and.b"),
            (Op::Or, _) => update!("or.b"),
            (Op::Xor, _) => update!("xor.b"),
        }
    }
}
