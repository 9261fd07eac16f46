//! The working copy of the input: radiance as `f32`, with no more texels than a projection needs.
//!
//! Each of its texels is the exact mean of the part of the input that it covers.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::coding::accumulate;
use super::sphere::GridRow;
use crate::texel::Texel;

/// A row of the working copy. A panorama's rows have fewer texels near the poles, so that no texel
/// is very narrow.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct WorkingRow {
    /// The index of the row's first texel.
    pub first: u32,
    /// The number of texels.
    pub width: u32,
    /// The index of the first texel's longitude in the table of longitudes. This field and those
    /// after it are for a panorama.
    pub first_longitude: u32,
    /// A texel's solid angle.
    pub solid_angle: f32,
    /// The sine of the angle from +Y.
    pub sin: f32,
    /// The cosine of the angle from +Y.
    pub cos: f32,
    /// The width of a texel's tent divided by its height, which is at most 1.
    pub aspect: f32,
    /// Pads the row to two 16-byte loads.
    pub padding: u32,
}

/// The input texels on one axis that a working texel covers.
#[derive(Clone, Copy)]
pub struct Overlap {
    /// The ends of the working texel, in units that make every texel's ends whole numbers.
    start: u32,
    end: u32,
    /// The length of an input texel in those units.
    unit: u32,
}

impl Overlap {
    /// Describes texel `index` of `working` texels, on an axis where the input has `input`. Both
    /// counts must be under 2¹⁶.
    #[inline(always)]
    pub fn new(index: u32, working: u32, input: u32) -> Self {
        Self { start: index * input, end: (index + 1) * input, unit: working }
    }

    /// Returns the input texels that are covered.
    #[inline(always)]
    pub fn texels(self) -> Range<u32> {
        let unit = self.unit.max(1);
        self.start / unit..(self.end - 1) / unit + 1
    }

    /// Returns the length of input texel `index` that is covered.
    #[inline(always)]
    pub fn length(self, index: u32) -> f32 {
        (self.end.min((index + 1) * self.unit) - self.start.max(index * self.unit)) as f32
    }

    /// Adds the covered texels of an input `row` to `sum`. `height` is the row's covered length.
    #[inline(always)]
    pub fn add_row(
        self,
        mut sum: Texel,
        row: &GridRow,
        height: f32,
        radiance: impl Fn(u32) -> Texel,
    ) -> Texel {
        for x in self.texels() {
            let (_, solid_angle) = row.texel(x as f32 + 0.5);
            sum = accumulate(sum, height * self.length(x) * solid_angle, radiance(x));
        }
        sum
    }
}
