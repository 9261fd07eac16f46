//! The arithmetic of atomic operations. The machine makes them atomic.

use std::ptr;
use std::sync::atomic::Ordering;

use crate::access::Space;
use crate::atomic::sealed::{AddressKind, NumberKind};
use crate::atomic::{AtomicOp, Number, Place};
use crate::machine::{Atomic, AtomicAddress, with};

pub unsafe fn atomic<T: Number, P: Place<T>>(
    op: AtomicOp<T>,
    place: P,
    value: T,
    order: Ordering,
) -> T {
    let at = place.locate();
    let address = match P::KIND {
        AddressKind::Global => AtomicAddress::Handle(Space::Global, at),
        AddressKind::Shared => AtomicAddress::Handle(Space::Shared, at),
        AddressKind::Pointer => AtomicAddress::Pointer(ptr::with_exposed_provenance_mut(at as _)),
    };
    let reads = !matches!(op, AtomicOp::Store);
    let atomic = Atomic { address, bytes: size_of::<T>(), scope: P::SCOPE, order, reads };
    let update = |old, space| updated(op, T::narrow(old), value, space).map(T::widen);
    // SAFETY: The caller guarantees that `place` is valid for an atomic access to a `T`.
    T::narrow(with(|machine| unsafe { machine.atomic(atomic, &update) }))
}

/// Returns the value that `op` stores in place of `old`, or `None` if it only reads.
fn updated<T: Number>(op: AtomicOp<T>, old: T, value: T, space: Space) -> Option<T> {
    let flushes = T::KIND == NumberKind::Float && size_of::<T>() == 4 && space == Space::Global;
    let flush = |number: T| {
        let is_flushed = flushes && f32::from_bits(number.widen() as u32).is_subnormal();
        if is_flushed { T::narrow(number.widen() & (1 << 31)) } else { number }
    };
    Some(match op {
        AtomicOp::Load => return None,
        AtomicOp::CompareExchange(expected) if old.widen() != expected.widen() => return None,
        AtomicOp::Min if old <= value => old,
        AtomicOp::Max if old >= value => old,
        AtomicOp::Store
        | AtomicOp::Swap
        | AtomicOp::CompareExchange(_)
        | AtomicOp::Min
        | AtomicOp::Max => value,
        AtomicOp::Add => flush(flush(old).plus(flush(value))),
        AtomicOp::And => T::narrow(old.widen() & value.widen()),
        AtomicOp::Or => T::narrow(old.widen() | value.widen()),
        AtomicOp::Xor => T::narrow(old.widen() ^ value.widen()),
    })
}
