//! Atomic operations on integers and floats, in global or shared memory.
//!
//! One on [`Global`] memory is atomic across the device, and one on [`Shared`] memory across the
//! block. Each that writes returns what was there before. CUDA C's are [`Ordering::Relaxed`].
//!
//! # The contract of a place
//! It must be in bounds, aligned and, except for [`store`], written. A barrier, or a release and an
//! acquire, must stand between this and any other thread's plain access to it.

pub use core::sync::atomic::Ordering;

use self::sealed::Kind;
use crate::access::Space;
use crate::{Global, Shared, arch};

pub(crate) mod sealed {
    use crate::access::Space;

    #[derive(Clone, Copy, PartialEq)]
    pub enum Kind {
        Unsigned,
        Signed,
        Float,
    }

    pub trait Bits: bytemuck::Pod + PartialOrd {
        const KIND: Kind;
        fn widen(self) -> u64;
        fn narrow(bits: u64) -> Self;
        fn plus(self, other: Self) -> Self;
        fn negated(self) -> Self;
    }

    pub trait Located: Copy {
        fn locate(self) -> (Space, u64);
    }
}

/// `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
pub trait Number: sealed::Bits {}

/// `u32`, `i32`, `u64` or `i64`.
pub trait Integer: Number {}

macro_rules! numbers {
    ($($number:ty, $bits:ty, $kind:ident, $plus:path, $negated:path;)*) => {$(
        impl Number for $number {}

        impl sealed::Bits for $number {
            const KIND: Kind = Kind::$kind;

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

/// A [`Global<T>`] or a [`Shared<T>`].
pub trait Place<T>: sealed::Located {}

impl<T: Number> Place<T> for Global<T> {}
impl<T: Number> Place<T> for Shared<T> {}

impl<T: Number> sealed::Located for Global<T> {
    #[inline(always)]
    fn locate(self) -> (Space, u64) {
        (Space::Global, self.address())
    }
}

impl<T: Number> sealed::Located for Shared<T> {
    #[inline(always)]
    fn locate(self) -> (Space, u64) {
        (Space::Shared, self.address().into())
    }
}

/// What one instruction can do. `Min` and `Max` are for integers.
#[derive(Clone, Copy)]
pub(crate) enum Op<T> {
    Load,
    Store,
    Swap,
    SwapIf(T),
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

#[inline(always)]
#[track_caller]
unsafe fn apply<T: Number>(op: Op<T>, place: impl Place<T>, value: T, order: Ordering) -> T {
    arch::note_caller();
    let (space, at) = place.locate();
    // SAFETY: The caller vouches for the place.
    unsafe { arch::atomic(op, space, at, value, order) }
}

/// Reads the number. `order` is `Relaxed`, `Acquire` or `SeqCst`.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn load<T: Number>(place: impl Place<T>, order: Ordering) -> T {
    assert!(!matches!(order, Ordering::Release | Ordering::AcqRel), "a load cannot release");
    // SAFETY: The contract is the same.
    unsafe { apply(Op::Load, place, T::zeroed(), order) }
}

/// Writes the number. `order` is `Relaxed`, `Release` or `SeqCst`.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn store<T: Number>(place: impl Place<T>, value: T, order: Ordering) {
    assert!(!matches!(order, Ordering::Acquire | Ordering::AcqRel), "a store cannot acquire");
    // SAFETY: The contract is the same.
    unsafe { apply(Op::Store, place, value, order) };
}

/// Writes `value`.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn swap<T: Number>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The contract is the same.
    unsafe { apply(Op::Swap, place, value, order) }
}

/// Writes `new` if the number has the bits of `current`, and is `Ok` if it did.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn compare_exchange<T: Number>(
    place: impl Place<T>,
    current: T,
    new: T,
    order: Ordering,
) -> Result<T, T> {
    // SAFETY: The contract is the same.
    let old = unsafe { apply(Op::SwapIf(current), place, new, order) };
    if old.widen() == current.widen() { Ok(old) } else { Err(old) }
}

/// Adds `value`. Integers wrap. An `f32` in global memory takes subnormals as zero, as the hardware
/// does.
///
/// Threads arrive in any order, so a sum of floats can differ from run to run.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_add<T: Number>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The contract is the same.
    unsafe { apply(Op::Add, place, value, order) }
}

/// Subtracts `value`, as [`fetch_add`] adds.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_sub<T: Number>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The contract is the same.
    unsafe { apply(Op::Add, place, value.negated(), order) }
}

/// Keeps the less of the two. A NaN gives way to a number.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_min<T: Number>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The contract is the same.
    unsafe { keep(Op::Min, place, value, order, |old| old <= value) }
}

/// Keeps the greater of the two. A NaN gives way to a number.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_max<T: Number>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The contract is the same.
    unsafe { keep(Op::Max, place, value, order, |old| old >= value) }
}

/// Floats have no instruction, so they try an exchange until `stays` holds of what is there.
#[inline(always)]
#[track_caller]
unsafe fn keep<T: Number>(
    op: Op<T>,
    place: impl Place<T>,
    value: T,
    order: Ordering,
    stays: impl Fn(T) -> bool,
) -> T {
    // SAFETY: The caller vouches for the place.
    unsafe {
        if T::KIND != Kind::Float {
            return apply(op, place, value, order);
        }
        let is_nan = value.partial_cmp(&value).is_none();
        let mut old = load(place, Ordering::Relaxed);
        loop {
            let new = if is_nan || stays(old) { old } else { value };
            // An exchange that changes nothing is made only for the order that it gives.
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

/// Keeps the bits that `value` has too.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_and<T: Integer>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The contract is the same.
    unsafe { apply(Op::And, place, value, order) }
}

/// Sets the bits of `value`.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_or<T: Integer>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The contract is the same.
    unsafe { apply(Op::Or, place, value, order) }
}

/// Flips the bits of `value`.
///
/// # Safety
/// [The contract of a place](self#the-contract-of-a-place).
#[inline(always)]
#[track_caller]
pub unsafe fn fetch_xor<T: Integer>(place: impl Place<T>, value: T, order: Ordering) -> T {
    // SAFETY: The contract is the same.
    unsafe { apply(Op::Xor, place, value, order) }
}
