//! Atomic instructions. Each opcode is built from an operation, a width, a memory space and an
//! ordering, all of which are constants once this code is inlined.

use core::arch::asm;
use core::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use crate::atomic::sealed::{AddressKind, NumberKind, Scope};
use crate::atomic::{AtomicOp, Number, Place};

/// The combinations of scope and memory space that have their own opcodes here. A global address is
/// also valid as a generic one.
enum Form {
    Global,
    Shared,
    GenericInBlock,
    GenericOnDevice,
    GenericInSystem,
}

impl Form {
    const fn of(kind: AddressKind, scope: Scope) -> Self {
        match (kind, scope) {
            (AddressKind::Shared, _) => Self::Shared,
            (AddressKind::Global, Scope::Device) => Self::Global,
            (_, Scope::Block) => Self::GenericInBlock,
            (_, Scope::Device) => Self::GenericOnDevice,
            (_, Scope::System) => Self::GenericInSystem,
        }
    }
}

#[inline(always)]
pub unsafe fn atomic<T: Number, P: Place<T>>(
    op: AtomicOp<T>,
    place: P,
    value: T,
    order: Ordering,
) -> T {
    let at = place.locate();
    // `asm!` rejects unused operands, so each template lists them in a trailing PTX comment.
    macro_rules! instruction {
        ($class:ident $bits:ty, $head:expr, $tail:expr) => {{
            let old: $bits;
            let expected =
                if let AtomicOp::CompareExchange(expected) = op { expected } else { value };
            let value = value.widen() as $bits;
            let expected = expected.widen() as $bits;
            macro_rules! emit {
                ($form:literal, $address_class:ident $address:expr) => {
                    asm!(concat!($head, $form, $tail, "; // {old} {value} {expected}"),
                        old = out($class) old, at = in($address_class) $address,
                        value = in($class) value, expected = in($class) expected, options(nostack))
                };
            }
            match const { Form::of(P::KIND, P::SCOPE) } {
                Form::Global => emit!(".gpu.global.", reg64 at),
                Form::Shared => emit!(".cta.shared.", reg32 at as u32),
                Form::GenericInBlock => emit!(".cta.", reg64 at),
                Form::GenericOnDevice => emit!(".gpu.", reg64 at),
                Form::GenericInSystem => emit!(".sys.", reg64 at),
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
        super::fence(if P::SCOPE == Scope::System { Scope::System } else { Scope::Device });
    }
    // SAFETY: The caller guarantees that `at` is valid for an atomic access to a `T`.
    // Each instruction has the width of `T`, and accesses no other memory.
    unsafe {
        match (op, T::KIND) {
            (AtomicOp::Load, _) if order == Relaxed => sized!("ld.relaxed", "b", "{old}, [{at}]"),
            (AtomicOp::Load, _) => sized!("ld.acquire", "b", "{old}, [{at}]"),
            (AtomicOp::Store, _) if order == Relaxed => {
                sized!("st.relaxed", "b", "[{at}], {value}")
            }
            (AtomicOp::Store, _) => sized!("st.release", "b", "[{at}], {value}"),
            (AtomicOp::Swap, _) => update!("exch.b"),
            (AtomicOp::CompareExchange(_), _) => {
                update!("cas.b", "{old}, [{at}], {expected}, {value}")
            }
            (AtomicOp::Add, NumberKind::Float) => update!("add.f"),
            (AtomicOp::Add, _) => update!("add.u"),
            (AtomicOp::Min, NumberKind::Signed) => update!("min.s"),
            (AtomicOp::Min, _) => update!("min.u"),
            (AtomicOp::Max, NumberKind::Signed) => update!("max.s"),
            (AtomicOp::Max, _) => update!("max.u"),
            (AtomicOp::And, _) => update!("and.b"),
            (AtomicOp::Or, _) => update!("or.b"),
            (AtomicOp::Xor, _) => update!("xor.b"),
        }
    }
}
