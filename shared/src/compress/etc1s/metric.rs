//! The measure of error.
//!
//! A block can only vary towards grey, so it must give up some of a colour edge. By plain squared
//! error it would give up all of an edge between colours whose channels have equal sums, such as
//! red text on green. So for colour, the squared error in luma is added several times over.

use bytemuck::Zeroable;

/// Returns 16 times the luma of a colour.
#[inline(always)]
pub fn luma([red, green, blue]: [i32; 3]) -> i32 {
    5 * red + 9 * green + 2 * blue
}

/// The sum of the channels' squared errors, plus this many times that of luma.
#[derive(Clone, Copy, Zeroable)]
pub struct Metric(pub i32);

impl Metric {
    /// Returns the error, given the channels' squared errors and the squared error in [`luma`].
    #[inline(always)]
    pub fn error(self, channels: i32, luma: i32) -> i32 {
        channels + (((luma >> 4) * self.0) >> 4)
    }

    /// Returns the error of a grey difference of 1.
    #[inline(always)]
    pub fn grey_error(self) -> f32 {
        (3 + self.0) as f32
    }

    /// Returns the grey value that is nearest to a colour, times 16 and times [`Self::grey_error`].
    #[inline(always)]
    pub fn brightness(self, color @ [red, green, blue]: [i32; 3]) -> f32 {
        (16 * (red + green + blue) + self.0 * luma(color)) as f32
    }
}
