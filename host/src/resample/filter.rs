//! The filters and the wrap modes, as mathematics.
//!
//! Everything is in f64 and on `libm`, which is plain Rust, so every platform has the same weights.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use oxel_shared::kuwahara::Side;

use crate::ImageInfo;

/// How texels are combined when an image changes size.
///
/// All but `Nearest` are widened by the factor by which the image shrinks, so they do not alias.
/// None takes colour below zero where the source has no negative value nearby. Data is filtered
/// linearly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The texel under the new one's centre.
    Nearest,
    /// The exact average of the area that the new texel covers.
    Box,
    /// A tent of radius 1: bilinear.
    Triangle,
    /// The cubic with B = C = ⅓: soft, with little ringing.
    Mitchell,
    /// The cubic with B = 0 and C = ½: bicubic.
    CatmullRom,
    /// A sinc under a sinc window of radius 3: the sharpest.
    #[default]
    Lanczos3,
    /// A sinc under a Kaiser window of radius 3 and α = 4.
    Kaiser,
    /// The least of the texels that the new one touches, for mip chains only. NaN counts as −∞.
    Min,
    /// The greatest, likewise. NaN counts as ∞.
    Max,
    /// `Lanczos3`, except for colour in floats, where a highlight would get a dark ring. That
    /// shrinks by `Box`, and grows by `Triangle` averaged over each new texel. Both keep the mean.
    Auto,
}

impl Filter {
    /// Settles `Auto` for one axis of `image`. It stays `Auto` only for the averaged triangle.
    pub(crate) fn chosen(self, image: &ImageInfo, grows: bool) -> Self {
        match self {
            Self::Auto if !(image.is_color() && image.format.is_float()) => Self::Lanczos3,
            Self::Auto if !grows => Self::Box,
            _ => self,
        }
    }

    /// Whether it has negative weights.
    pub(crate) fn is_sharp(self) -> bool {
        matches!(self, Self::Mitchell | Self::CatmullRom | Self::Lanczos3 | Self::Kaiser)
    }

    pub(crate) fn is_extreme(self) -> bool {
        matches!(self, Self::Min | Self::Max)
    }
}

/// What lies past an edge, shown to the left of a row `a b c d`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// `a a a | a b c d`
    #[default]
    Clamp,
    /// `b c d | a b c d`, for textures that tile.
    Repeat,
    /// `c b a | a b c d`, as a GPU's sampler mirrors.
    Mirror,
    /// `d c b | a b c d`, as OpenCV does by default.
    Mirror101,
}

impl Wrap {
    /// After how many positions a side of `length` repeats.
    pub(super) fn period(self, length: i64) -> Option<i64> {
        match self {
            Self::Clamp => None,
            Self::Repeat => Some(length),
            Self::Mirror => Some(2 * length),
            Self::Mirror101 => Some((2 * length - 2).max(1)),
        }
    }

    /// A side of `length` that wraps so, for a kernel that keeps no table of positions.
    pub(crate) fn side(self, length: u32) -> Side {
        let period = self.period(length.into()).unwrap_or(0) as u32;
        Side { length, period, turn: period - u32::from(self == Self::Mirror) }
    }

    /// The texel at `position`.
    pub(super) fn texel(self, position: i64, length: i64) -> i64 {
        let Some(period) = self.period(length) else { return position.clamp(0, length - 1) };
        match position.rem_euclid(period) {
            inside if inside < length => inside,
            past => period - past - i64::from(self == Self::Mirror),
        }
    }
}

/// What makes the outputs along one axis.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// Weights that follow from the two sizes, and are yet to be normalised.
    Scaled(Filter),
    /// The same weights for each output, whose first tap is at `first + step * output`.
    Fixed { weights: Vec<f64>, first: i64, step: i64 },
}

impl Shape {
    /// A kernel anchored at its middle tap, or at the first of its middle two.
    pub fn fixed(weights: &[f64], step: i64) -> Self {
        let start = weights.iter().position(|&weight| weight != 0.0).unwrap_or(0);
        let last = weights.iter().rposition(|&weight| weight != 0.0).unwrap_or(0);
        let first = start as i64 - (weights.len() as i64 - 1) / 2;
        Self::Fixed { weights: weights[start..=last].to_vec(), first, step }
    }

    /// A Gaussian, sampled out to so many `deviations` and normalised.
    pub fn gaussian(sigma: f64, deviations: f64) -> Self {
        let radius = (deviations * sigma).ceil() as i64;
        let bell = |x: i64| if x == 0 { 1.0 } else { libm::exp(-0.5 * square(x as f64 / sigma)) };
        let mut weights: Vec<_> = (-radius..=radius).map(bell).collect();
        let sum: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= sum);
        Self::fixed(&weights, 1)
    }

    /// After how many outputs the weights repeat, and how many positions further on they are then.
    pub fn cycle(&self, from: i64, to: i64) -> (i64, i64) {
        let (mut divisor, mut rest) = (from, to);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        match self {
            Self::Scaled(_) => (to / divisor, from / divisor),
            Self::Fixed { step, .. } => (1, *step),
        }
    }

    /// The positions that `output` reads when `from` texels become `to`.
    ///
    /// This and [`Shape::weight`] measure along a line `2 * from * to` long, on which every centre
    /// and edge is a whole number.
    pub fn reach(&self, from: i64, to: i64, output: i64) -> RangeInclusive<i64> {
        let centre = (2 * output + 1) * from;
        let radius = match *self {
            Self::Fixed { ref weights, first, step } => {
                let first = first + step * output;
                return first..=first + weights.len() as i64 - 1;
            }
            Self::Scaled(filter) => match filter {
                Filter::Nearest => return centre / (2 * to)..=centre / (2 * to),
                // At the same size these are zero on every texel but one.
                _ if from == to && filter != Filter::Mitchell => return output..=output,
                Filter::Box => from + to,
                Filter::Triangle => 2 * from.max(to),
                Filter::Auto => 2 * to + from,
                Filter::Mitchell | Filter::CatmullRom => 4 * from.max(to),
                Filter::Lanczos3 | Filter::Kaiser => 6 * from.max(to),
                Filter::Min | Filter::Max => unreachable!("they have no weights"),
            },
        };
        let before = |end: i64| (end - to).div_euclid(2 * to);
        before(centre - radius) + 1..=before(centre + radius - 1)
    }

    /// The weight of a `position` within [`Shape::reach`].
    pub fn weight(&self, from: i64, to: i64, output: i64, position: i64) -> f64 {
        let filter = match *self {
            Self::Scaled(filter) => filter,
            Self::Fixed { ref weights, first, step } => {
                return weights[(position - first - step * output) as usize];
            }
        };
        let distance = ((2 * position + 1) * to - (2 * output + 1) * from).abs();
        let x = distance as f64 / (2 * from.max(to)) as f64;
        match filter {
            Filter::Nearest => 1.0,
            Filter::Box => (from + to - distance).min(2 * from.min(to)) as f64,
            Filter::Triangle => 1.0 - x,
            Filter::Auto => {
                let half = from as f64 / (2 * to) as f64;
                tent_integral(x + half) - tent_integral(x - half)
            }
            Filter::Mitchell => cubic(x, 1.0 / 3.0, 1.0 / 3.0),
            Filter::CatmullRom => cubic(x, 0.0, 0.5),
            Filter::Lanczos3 => sinc(x) * sinc(x / 3.0),
            Filter::Kaiser => sinc(x) * bessel_i0(4.0 * (1.0 - square(x / 3.0)).sqrt()),
            Filter::Min | Filter::Max => unreachable!("they have no weights"),
        }
    }
}

fn square(x: f64) -> f64 {
    x * x
}

/// The area under a tent of radius 1, from 0 to `x`.
fn tent_integral(x: f64) -> f64 {
    let x = x.clamp(-1.0, 1.0);
    x - 0.5 * x * x.abs()
}

/// Mitchell and Netravali's family, times 6, for x in 0..2.
fn cubic(x: f64, b: f64, c: f64) -> f64 {
    if x < 1.0 {
        ((12.0 - 9.0 * b - 6.0 * c) * x + (12.0 * b + 6.0 * c - 18.0)) * x * x + (6.0 - 2.0 * b)
    } else {
        square(2.0 - x) * (b * (2.0 - x) - 6.0 * c * (x - 1.0))
    }
}

/// It is exactly zero on whole numbers, so that a NaN there does not count as reached.
fn sinc(x: f64) -> f64 {
    if x.fract() == 0.0 { f64::from(x == 0.0) } else { libm::sin(PI * x) / (PI * x) }
}

/// Its power series, whose sixteenth term is under 10⁻¹⁷ for x up to 4.
fn bessel_i0(x: f64) -> f64 {
    (1..16).rev().fold(1.0, |rest, k| 1.0 + rest * square(x / f64::from(2 * k)))
}
