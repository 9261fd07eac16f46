//! A few channels, each in lanes.

use core::ops::{Add, Index, Mul, Neg, Sub};

use crate::lanes::Lanes;

/// A colour, or a direction among colours.
#[derive(Clone, Copy)]
pub struct Color<L, const N: usize>(pub [L; N]);

impl<L: Lanes, const N: usize> Color<L, N> {
    /// From the value of each channel. Unlike `array::from_fn`, it is always inlined.
    #[inline(always)]
    pub fn of(value: impl Fn(usize) -> L) -> Self {
        let mut channels = [value(0); N];
        for (channel, place) in channels.iter_mut().enumerate().skip(1) {
            *place = value(channel);
        }
        Self(channels)
    }

    #[inline(always)]
    pub(super) fn all(value: L) -> Self {
        Self([value; N])
    }

    /// `start` plus the products of like channels.
    #[inline(always)]
    pub(super) fn dot_onto(self, other: Self, mut start: L) -> L {
        for channel in 0..N {
            start = self[channel].mul_add(other[channel], start);
        }
        start
    }

    #[inline(always)]
    pub(super) fn dot(self, other: Self) -> L {
        self.dot_onto(other, self[0].splat(0.0))
    }

    /// The dot product of red, green and blue. One channel alone is alpha, and so gives 0.
    #[inline(always)]
    pub(super) fn dot_of_colors(self, other: Self) -> L {
        let mut sum = self[0].splat(0.0);
        for channel in 0..if N == 1 { 0 } else { 3 } {
            sum = self[channel].mul_add(other[channel], sum);
        }
        sum
    }

    #[inline(always)]
    pub(super) fn scaled(self, factor: L) -> Self {
        self * Self::all(factor)
    }

    /// `self * factor + addend`.
    #[inline(always)]
    pub(super) fn mul_add(self, factor: L, addend: Self) -> Self {
        Self::of(|channel| self[channel].mul_add(factor, addend[channel]))
    }

    /// The same, with a factor for each channel.
    #[inline(always)]
    pub(super) fn mul_add_each(self, factors: Self, addend: Self) -> Self {
        Self::of(|channel| self[channel].mul_add(factors[channel], addend[channel]))
    }

    /// Itself where `a < b`, and elsewhere `otherwise`.
    #[inline(always)]
    pub(super) fn where_less(self, a: L, b: L, otherwise: Self) -> Self {
        Self::of(|channel| a.if_less(b, self[channel], otherwise[channel]))
    }
}

impl<L: Lanes, const N: usize> Neg for Color<L, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::of(|channel| -self[channel])
    }
}

impl<L, const N: usize> Index<usize> for Color<L, N> {
    type Output = L;

    #[inline(always)]
    fn index(&self, channel: usize) -> &L {
        &self.0[channel]
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident;)*) => {$(
        impl<L: Lanes, const N: usize> $operator for Color<L, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::of(|channel| self[channel].$method(other[channel]))
            }
        }
    )*};
}

operators! {
    Add add;
    Sub sub;
    Mul mul;
}
