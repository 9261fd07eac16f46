//! Atomic operations on integers and floats, in global or shared memory.
//!
//! An operation on [`Global`] memory or through a raw pointer is atomic across the device, and one
//! on [`Shared`] memory is atomic across the block. [`BlockScope`] and [`SystemScope`] change that.
//! Each read-modify-write operation returns the previous value. CUDA C's atomics correspond to
//! [`Ordering::Relaxed`].
//!
//! # Requirements on `place`
//! Every function here takes the address to operate on as `place`. The address must be in bounds
//! and aligned and, except for [`store`], the memory must be initialised. Any non-atomic access to
//! it by another thread must be separated from the operation by a barrier or a release-acquire
//! pair.

mod cell;
pub mod mid;

pub use core::sync::atomic::Ordering;

pub use self::cell::*;
use self::sealed::{AddressKind, NumberKind, Scope};
use crate::{Global, Shared, arch};

pub(crate) mod sealed {
    /// The threads with which an atomic operation or a fence synchronises.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum Scope {
        /// The threads of the same block.
        Block,
        /// The threads of the same device.
        Device,
        /// The threads of the host and of every device.
        System,
    }

    #[derive(Clone, Copy)]
    pub enum AddressKind {
        Global,
        Shared,
        /// A Rust pointer, which can point into either space.
        Pointer,
    }

    #[derive(Clone, Copy, PartialEq)]
    pub enum NumberKind {
        Unsigned,
        Signed,
        Float,
    }

    pub trait Bits: bytemuck::Pod + PartialOrd {
        const KIND: NumberKind;
        fn widen(self) -> u64;
        fn narrow(bits: u64) -> Self;
        fn plus(self, other: Self) -> Self;
        fn negated(self) -> Self;
    }

    pub trait Located: Copy {
        const KIND: AddressKind;
        const SCOPE: Scope;
        fn locate(self) -> u64;
    }
}

/// A type that supports atomic operations: `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
pub trait Number: sealed::Bits {}

/// A type that also supports bitwise atomic operations: `u32`, `i32`, `u64` or `i64`.
pub trait Integer: Number {}

macro_rules! numbers {
    ($($number:ty, $bits:ty, $kind:ident, $plus:path, $negated:path;)*) => {$(
        impl Number for $number {}

        impl sealed::Bits for $number {
            const KIND: NumberKind = NumberKind::$kind;

            #[inline(always)]
            fn widen(self) -> u64 {
                bytemuck::must_cast::<Self, $bits>(self).into()
            }

            #[inline(always)]
            fn narrow(bits: u64) -> Self {
                bytemuck::must_cast(bits as $bits)
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn negated(self) -> Self {
                $negated(self)
            }
        }
    )*};
}

numbers! {
    u32, u32, Unsigned, u32::wrapping_add, u32::wrapping_neg;
    u64, u64, Unsigned, u64::wrapping_add, u64::wrapping_neg;
    i32, u32, Signed, i32::wrapping_add, i32::wrapping_neg;
    i64, u64, Signed, i64::wrapping_add, i64::wrapping_neg;
    f32, u32, Float, core::ops::Add::add, core::ops::Neg::neg;
    f64, u64, Float, core::ops::Add::add, core::ops::Neg::neg;
}

impl Integer for u32 {}
impl Integer for u64 {}
impl Integer for i32 {}
impl Integer for i64 {}

/// The address of an atomic operation: a [`Global<T>`], a [`Shared<T>`] or a `*mut T`.
pub trait Place<T>: sealed::Located {}

macro_rules! places {
    ($($place:ty: $kind:ident, $scope:ident, $address:expr;)*) => {$(
        impl<T: Number> Place<T> for $place {}

        impl<T: Number> sealed::Located for $place {
            const KIND: AddressKind = AddressKind::$kind;
            const SCOPE: Scope = Scope::$scope;

            #[inline(always)]
            fn locate(self) -> u64 {
                $address(self) as u64
            }
        }
    )*};
}

places! {
    Global<T>: Global, Device, Global::address;
    Shared<T>: Shared, Block, Shared::address;
    *mut T: Pointer, Device, <*mut T>::expose_provenance;
}

/// A place whose operations are atomic only among the threads of one block, like CUDA C's
/// `atomicAdd_block`. An access from another block counts as non-atomic.
#[derive(Clone, Copy, Debug)]
pub struct BlockScope<P>(pub P);

/// A place whose operations are also atomic for the host and for other devices, like CUDA C's
/// `atomicAdd_system`.
#[derive(Clone, Copy, Debug)]
pub struct SystemScope<P>(pub P);

macro_rules! scopes {
    ($($wrapper:ident: $scope:ident;)*) => {$(
        impl<T, P: Place<T>> Place<T> for $wrapper<P> {}

        impl<P: sealed::Located> sealed::Located for $wrapper<P> {
            const KIND: AddressKind = P::KIND;
            const SCOPE: Scope = Scope::$scope;

            #[inline(always)]
            fn locate(self) -> u64 {
                self.0.locate()
            }
        }
    )*};
}

scopes! {
    BlockScope: Block;
    SystemScope: System;
}

/// An operation that one atomic instruction can perform. `Min` and `Max` exist only for integers.
#[derive(Clone, Copy)]
pub(crate) enum AtomicOp<T> {
    Load,
    Store,
    Swap,
    CompareExchange(T),
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

#[inline(always)]
#[track_caller]
unsafe fn apply<T: Number>(op: AtomicOp<T>, place: impl Place<T>, value: T, order: Ordering) -> T {
    arch::note_caller();
    // SAFETY: The caller guarantees that `place` is valid for an atomic access to a `T`.
    unsafe { arch::atomic(op, place, value, order) }
}

/// Loads the value atomically. `order` must be `Relaxed`, `Acquire` or `SeqCst`.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn load<T: Number>(place: impl Place<T>, order: Ordering) -> T {
    assert!(
        !matches!(order, Ordering::Release | Ordering::AcqRel),
        "an atomic load cannot be Release or AcqRel: use Relaxed, Acquire or SeqCst"
    );
    // SAFETY: The caller guarantees that `place` is in bounds, aligned and initialised, and that no
    // non-atomic access races with this load.
    unsafe { apply(AtomicOp::Load, place, T::zeroed(), order) }
}

/// Stores `value` atomically. `order` must be `Relaxed`, `Release` or `SeqCst`.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn store<T: Number>(place: impl Place<T>, value: T, order: Ordering) {
    assert!(
        !matches!(order, Ordering::Acquire | Ordering::AcqRel),
        "an atomic store cannot be Acquire or AcqRel: use Relaxed, Release or SeqCst"
    );
    // SAFETY: The caller guarantees that `place` is in bounds and aligned, and that no non-atomic
    // access races with this store. A store does not read, so `place` may be uninitialised.
    unsafe { apply(AtomicOp::Store, place, value, order) };
}

/// Stores `value` and returns the previous value.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn swap<T: Number>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The caller guarantees that `place` is in bounds, aligned and initialised, and that no
    // non-atomic access races with the swap.
    unsafe { apply(AtomicOp::Swap, place, value, order) }
}

/// Stores `new` if the stored value is bitwise equal to `current`. Returns the previous value, as
/// `Ok` if it was replaced and as `Err` if not.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn compare_exchange<T: Number>(
    place: impl Place<T>,
    current: T,
    new: T,
    order: Ordering,
) -> Result<T, T> {
    // SAFETY: The caller guarantees that `place` is in bounds, aligned and initialised, and that no
    // non-atomic access races with the comparison or the store.
    let old = unsafe { apply(AtomicOp::CompareExchange(current), place, new, order) };
    if old.widen() == current.widen() { Ok(old) } else { Err(old) }
}

/// Adds `value` and returns the previous value. Integers wrap on overflow. For an `f32` in global
/// memory, the hardware flushes subnormals to zero, and so does the emulator.
///
/// Threads add in an unspecified order, so a float sum can differ from run to run.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_add<T: Number>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The caller guarantees that `place` is in bounds, aligned and initialised, and that no
    // non-atomic access races with the addition.
    unsafe { apply(AtomicOp::Add, place, value, order) }
}

/// Subtracts `value` and returns the previous value. The notes on [`fetch_add`] apply here too.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_sub<T: Number>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The caller guarantees that `place` is in bounds, aligned and initialised, and that no
    // non-atomic access races with the subtraction.
    unsafe { apply(AtomicOp::Add, place, value.negated(), order) }
}

/// Stores the minimum of the stored value and `value`, and returns the previous value. If only one
/// of the two is NaN, the other is stored.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_min<T: Number>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The helper accesses only `place`, and only atomically. The caller guarantees that it
    // is in bounds, aligned, initialised and free of racing non-atomic accesses.
    unsafe { fetch_min_or_max(AtomicOp::Min, place, value, order, |old| old <= value) }
}

/// Stores the maximum of the stored value and `value`, and returns the previous value. If only one
/// of the two is NaN, the other is stored.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_max<T: Number>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The helper accesses only `place`, and only atomically. The caller guarantees that it
    // is in bounds, aligned, initialised and free of racing non-atomic accesses.
    unsafe { fetch_min_or_max(AtomicOp::Max, place, value, order, |old| old >= value) }
}

/// Performs an atomic min or max. PTX has no such instruction for floats, so they use a
/// compare-exchange loop, in which `keeps_old` says whether the stored value already wins.
#[inline(always)]
#[track_caller]
unsafe fn fetch_min_or_max<T: Number>(
    op: AtomicOp<T>,
    place: impl Place<T>,
    value: T,
    order: Ordering,
    keeps_old: impl Fn(T) -> bool,
) -> T {
    // SAFETY: Every access below is an atomic one to `place`, which the caller guarantees is in
    // bounds, aligned, initialised and free of racing non-atomic accesses.
    unsafe {
        if T::KIND != NumberKind::Float {
            return apply(op, place, value, order);
        }
        let is_nan = value.partial_cmp(&value).is_none();
        let mut old = load(place, Ordering::Relaxed);
        loop {
            let new = if is_nan || keeps_old(old) { old } else { value };
            // An exchange that changes nothing is needed only for its memory ordering, so a relaxed
            // one can be skipped.
            if new.widen() == old.widen() && order == Ordering::Relaxed {
                return old;
            }
            match compare_exchange(place, old, new, order) {
                Ok(_) => return old,
                Err(found) => old = found,
            }
        }
    }
}

/// Stores the bitwise AND of the stored value and `value`, and returns the previous value.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_and<T: Integer>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The caller guarantees that `place` is in bounds, aligned and initialised, and that no
    // non-atomic access races with the update. `T` is an integer, so the instruction exists.
    unsafe { apply(AtomicOp::And, place, value, order) }
}

/// Stores the bitwise OR of the stored value and `value`, and returns the previous value.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_or<T: Integer>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The caller guarantees that `place` is in bounds, aligned and initialised, and that no
    // non-atomic access races with the update. `T` is an integer, so the instruction exists.
    unsafe { apply(AtomicOp::Or, place, value, order) }
}

/// Stores the bitwise XOR of the stored value and `value`, and returns the previous value.
///
/// # Safety
/// `place` must meet the [module's requirements](self#requirements-on-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_xor<T: Integer>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The caller guarantees that `place` is in bounds, aligned and initialised, and that no
    // non-atomic access races with the update. `T` is an integer, so the instruction exists.
    unsafe { apply(AtomicOp::Xor, place, value, order) }
}
