//! The weighted sums of both passes, using the widest vectors that the CPU has.
//!
//! Both passes sum [`TexelQuad`]s, which hold four lines in the vertical pass and four rows in the
//! horizontal pass. The SIMD is explicit, because the auto-vectoriser splits these 64 sums up.

use std::array;
use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut, must_cast_mut, must_cast_ref};
use oxel_shared::resample::{BATCH, CHUNK, Weights, add_tap, flush_compensated};
use oxel_shared::texel::Texel;
use pulp::{Simd, WithSimd};

use crate::base::simd;
use crate::ops::resample::taps::Taps;

/// Four texels, which fill one AVX-512 vector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct TexelQuad([f32; 16]);

impl TexelQuad {
    pub const ZERO: Self = Self([0.0; 16]);
}

/// A group's four outputs for each of four lines.
pub type QuadBlock = [TexelQuad; 4];

/// Adds part of a window's positions to `sums`, which has an entry for every four lines. After the
/// last part, the sums are transposed so that each line's four outputs are adjacent.
pub struct VerticalPass<'a> {
    pub weights: &'a [Weights],
    /// The index in `slots` at which each position's lines start. It is even, because the length of
    /// `sums` is even.
    pub starts: &'a [usize],
    pub slots: &'a [TexelQuad],
    /// Whether these are the window's first positions.
    pub first: bool,
    /// Whether these are the window's last positions.
    pub last: bool,
    pub sums: &'a mut [QuadBlock],
    /// The totals for compensated summation. This is empty unless the filter is long, in which case
    /// the positions are one chunk.
    pub totals: &'a mut [QuadBlock],
}

/// Filters four rows horizontally. `positions` holds a [`TexelQuad`] for each position, and
/// `outputs` receives the `groups` of each row, one row after another.
pub struct HorizontalPass<'a> {
    pub taps: &'a Taps,
    pub groups: Range<u32>,
    pub positions: &'a [TexelQuad],
    pub outputs: &'a mut [TexelQuad],
}

pub fn run(pass: impl WithSimd<Output = ()>) {
    simd::arch().dispatch(pass);
}

impl WithSimd for VerticalPass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Eight vectors of sums keep the FMA units busy.
        if size_of::<S::f32s>() == size_of::<TexelQuad>() {
            self.by::<S, 2>(simd);
        } else {
            self.by::<S, 1>(simd);
        }
    }
}

impl VerticalPass<'_> {
    #[inline(always)]
    fn by<S: Simd, const WIDTH: usize>(self, simd: S) {
        let Self { weights, starts, slots, first, last, sums, totals } = self;
        let whole = weights.len() == (CHUNK * BATCH) as usize;
        for (x, sums) in (0..).step_by(WIDTH).zip(sums.as_chunks_mut::<WIDTH>().0) {
            let slots = slots[x..].as_chunks().0;
            add_taps(simd, first, sums, weights, starts.iter().map(|&start| &slots[start / WIDTH]));
            for (x, sums) in (x..).zip(sums) {
                if let Some(totals) = totals.get_mut(x) {
                    end_chunk(sums, totals, first, whole, last);
                }
                if last {
                    *sums = transpose(sums);
                }
            }
        }
    }
}

impl WithSimd for HorizontalPass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { taps, groups, positions, outputs } = self;
        let origin = taps.span(groups.clone()).start;
        let width = groups.len();
        let mut sums = [[TexelQuad::ZERO; 4]];
        for (x, group) in groups.enumerate() {
            let window = &positions[(taps.span(group..group + 1).start - origin) as usize..];
            add_taps(
                simd,
                true,
                &mut sums,
                taps.weights(group),
                window.iter().map(array::from_ref),
            );
            for (y, quad) in transpose(&sums[0]).into_iter().enumerate() {
                outputs[y * width + x] = quad;
            }
        }
    }
}

/// Adds the weighted `values` to `sums`, which start from zero if `from_zero` is set.
#[inline(always)]
fn add_taps<'a, S: Simd, const WIDTH: usize>(
    simd: S,
    from_zero: bool,
    sums: &mut [QuadBlock; WIDTH],
    weights: &[Weights],
    values: impl Iterator<Item = &'a [TexelQuad; WIDTH]> + Clone,
) {
    let parts = size_of::<TexelQuad>() / size_of::<S::f32s>();
    let zero = simd.splat_f32s(0.0);
    let stored: &mut [S::f32s] = cast_slice_mut(sums);
    let place = |part: usize, output: usize| (part / parts * 4 + output) * parts + part % parts;
    let mut vectors = [[zero; 4]; 16];
    let vectors = &mut vectors[..WIDTH * parts];
    if !from_zero {
        for (part, outputs) in vectors.iter_mut().enumerate() {
            for (output, sum) in outputs.iter_mut().enumerate() {
                *sum = stored[place(part, output)];
            }
        }
    }
    for (weights, values) in weights.iter().zip(values.clone()) {
        for (outputs, &value) in vectors.iter_mut().zip(cast_slice(values)) {
            for (sum, &weight) in outputs.iter_mut().zip(weights) {
                *sum = simd.mul_add_f32s(simd.splat_f32s(weight), value, *sum);
            }
        }
    }
    let mut probe = zero;
    for outputs in &*vectors {
        probe = simd.add_f32s(probe, outputs[0]);
    }
    if !simd.reduce_sum_f32s(probe).is_finite() {
        for (x, sums) in sums.iter_mut().enumerate() {
            add_non_finite_taps(from_zero, sums, weights, values.clone().map(|values| &values[x]));
        }
        return;
    }
    for (part, outputs) in vectors.iter().enumerate() {
        for (output, &sum) in outputs.iter().enumerate() {
            stored[place(part, output)] = sum;
        }
    }
}

#[inline(always)]
fn add_non_finite_taps<'a>(
    from_zero: bool,
    sums: &mut QuadBlock,
    weights: &[Weights],
    values: impl Iterator<Item = &'a TexelQuad>,
) {
    if from_zero {
        *sums = [TexelQuad::ZERO; 4];
    }
    for (weights, values) in weights.iter().zip(values) {
        for (sums, &weight) in sums.iter_mut().zip(weights) {
            for (sum, &value) in sums.0.iter_mut().zip(&values.0) {
                *sum = add_tap::<true>(*sum, weight, value);
            }
        }
    }
}

#[inline(always)]
fn end_chunk(sums: &mut QuadBlock, totals: &mut QuadBlock, first: bool, whole: bool, last: bool) {
    let [sums, totals]: [&mut [f32; 64]; 2] = [must_cast_mut(sums), must_cast_mut(totals)];
    if first {
        totals.fill(0.0);
    }
    if whole {
        sums.iter_mut().zip(&mut *totals).for_each(|(sum, total)| flush_compensated(total, sum));
    }
    if last {
        sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum += *total);
    }
}

#[inline(always)]
fn transpose(square: &QuadBlock) -> QuadBlock {
    let [a, b, c, d]: &[[u128; 4]; 4] = must_cast_ref(square);
    const { assert!(size_of::<u128>() == size_of::<Texel>()) };
    let column = |x: usize| [a[x], b[x], c[x], d[x]];
    bytemuck::must_cast([column(0), column(1), column(2), column(3)])
}
