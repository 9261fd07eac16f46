//! A small vector of colour channels, each of which is a set of SIMD lanes.

use core::ops::{Add, Index, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable};

use crate::lanes::Lanes;

/// A colour, or a direction in colour space.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct ColorVec<L, const N: usize>(pub [L; N]);

/// Calls `visit` for the channels `first..N`. It has no loop, because an encoder inlines it
/// thousands of times, and unrolling that many loops in one function takes LLVM over a minute.
#[inline(always)]
pub(super) fn for_each_channel<const N: usize>(first: usize, mut visit: impl FnMut(usize)) {
    const { assert!(N <= 4) };
    if first == 0 {
        visit(0);
    }
    if N > 1 {
        visit(1);
    }
    if N > 2 {
        visit(2);
    }
    if N > 3 {
        visit(3);
    }
}

impl<L: Lanes, const N: usize> ColorVec<L, N> {
    /// Builds a vector by calling `value` for each channel. Unlike `array::from_fn`, this is always
    /// inlined.
    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> L) -> Self {
        let mut channels = [value(0); N];
        for_each_channel::<N>(
            1,
            #[inline(always)]
            |channel| channels[channel] = value(channel),
        );
        Self(channels)
    }

    #[inline(always)]
    pub(super) fn splat(value: L) -> Self {
        Self([value; N])
    }

    /// Combines the corresponding channels of two vectors with `f`.
    #[inline(always)]
    pub(super) fn zip(self, other: Self, f: impl Fn(L, L) -> L) -> Self {
        Self::from_fn(
            #[inline(always)]
            |channel| f(self[channel], other[channel]),
        )
    }

    /// Returns `start` plus the dot product.
    #[inline(always)]
    pub(super) fn dot_add(self, other: Self, start: L) -> L {
        self.dot_add_over(N, other, start)
    }

    /// Returns `start` plus the dot product over the first `channels`, which should be a constant.
    #[inline(always)]
    pub(super) fn dot_add_over(self, channels: usize, other: Self, mut start: L) -> L {
        for_each_channel::<N>(
            0,
            #[inline(always)]
            |channel| {
                if channel < channels {
                    start = self[channel].mul_add(other[channel], start);
                }
            },
        );
        start
    }

    #[inline(always)]
    pub(super) fn dot(self, other: Self) -> L {
        self.dot_add(other, self[0].splat(0.0))
    }

    /// Returns the dot product over red, green and blue.
    #[inline(always)]
    pub(super) fn dot_rgb(self, other: Self) -> L {
        self.dot_add_over(3, other, self[0].splat(0.0))
    }

    /// Drops the last channels, or adds channels of 0.
    #[inline(always)]
    pub(super) fn resized<const M: usize>(self) -> ColorVec<L, M> {
        ColorVec::from_fn(
            #[inline(always)]
            |channel| if channel < N { self[channel] } else { self[0].splat(0.0) },
        )
    }

    #[inline(always)]
    pub(super) fn scaled(self, factor: L) -> Self {
        self * Self::splat(factor)
    }

    /// Returns `self * factor + addend`.
    #[inline(always)]
    pub(super) fn mul_add(self, factor: L, addend: Self) -> Self {
        Self::from_fn(
            #[inline(always)]
            |channel| self[channel].mul_add(factor, addend[channel]),
        )
    }

    /// Returns `self * factors + addend`, with a separate factor for each channel.
    #[inline(always)]
    pub(super) fn mul_add_each(self, factors: Self, addend: Self) -> Self {
        Self::from_fn(
            #[inline(always)]
            |channel| self[channel].mul_add(factors[channel], addend[channel]),
        )
    }

    /// Selects `self` in the lanes where `a < b`, and `otherwise` in the rest.
    #[inline(always)]
    pub(super) fn where_less(self, a: L, b: L, otherwise: Self) -> Self {
        Self::from_fn(
            #[inline(always)]
            |channel| a.if_less(b, self[channel], otherwise[channel]),
        )
    }
}

impl<L: Lanes, const N: usize> Neg for ColorVec<L, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::from_fn(
            #[inline(always)]
            |channel| -self[channel],
        )
    }
}

impl<L, const N: usize> Index<usize> for ColorVec<L, N> {
    type Output = L;

    #[inline(always)]
    fn index(&self, channel: usize) -> &L {
        &self.0[channel]
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident;)*) => {$(
        impl<L: Lanes, const N: usize> $operator for ColorVec<L, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(#[inline(always)] |channel| self[channel].$method(other[channel]))
            }
        }
    )*};
}

operators! {
    Add add;
    Sub sub;
    Mul mul;
}
