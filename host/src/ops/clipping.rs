//! Measures how much of an image was outside the range of the format that it was stored in.

use std::fmt;

use oxel_shared::float::saturate;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::base::simd;
use crate::types::{Alpha, Chain, Format, Image, ImageInfo};

/// The smallest fraction worth reporting. Anything less is a few stray values, such as the slightly
/// negative ones that lossy compression leaves.
const NEGLIGIBLE: f64 = 1e-4;

/// A report of the values that a format clipped. Its `Display` form is a full sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clipping {
    /// The amount by which the source's values exceed the range, as a fraction of their total. Both
    /// sums use magnitudes, and both ignore alpha and non-finite values.
    pub fraction: f64,
    /// The minimum and maximum value that the format can store.
    pub range: [f32; 2],
    /// The minimum and maximum value in the source.
    pub extremes: [f32; 2],
}

impl Image<'_> {
    /// Reports what this image's format clipped when the image was made from `source`. Returns
    /// `None` if that is less than 0.01%.
    pub fn clipping(&self, source: &Image) -> Option<Clipping> {
        let format = self.info().format;
        let range = self.made_for.map_or(format.row().range, |file| file.range(format));
        Clipping::of(source, format, range, || Some(self.clone()))
    }
}

impl Chain {
    /// Reports what the chain's format clipped in level 0. See [`Image::clipping`].
    pub fn clipping(&self, source: &Image) -> Option<Clipping> {
        let format = self.info.format;
        Clipping::of(source, format, format.row().range, || self.stacked().ok())
    }
}

impl Clipping {
    fn of<'a>(
        source: &Image,
        format: Format,
        range: [f32; 2],
        result: impl FnOnce() -> Option<Image<'a>>,
    ) -> Option<Self> {
        let [low, high] = range;
        if holds(range, source.info().format.row().range) {
            return None;
        }
        let channels = format.storage().channels.min(3) as usize;
        let sums = ClippingSums::of(source, channels, range);
        if sums.outside == [0.0; 2] {
            return None;
        }
        // A filter may have brought the values into range, so count an excess only if the result
        // reaches that limit. The slack allows for compression error. BC6H can store a bright
        // texel at a quarter of its value, so it gets much more.
        let [min_value, max_value] = ClippingSums::of(&result()?, channels, range).extremes;
        let error = if format.is_compressed() && format.is_float() { 0.75 } else { 0.02 };
        let slack = |limit: f32| error * limit.abs().clamp(1.0, 65504.0);
        let under = if min_value <= low + slack(low) { sums.outside[0] } else { 0.0 };
        let over = if max_value >= high - slack(high) { sums.outside[1] } else { 0.0 };
        let fraction = (under + over) / sums.all;
        (fraction >= NEGLIGIBLE).then_some(Self { fraction, range, extremes: sums.extremes })
    }
}

#[cfg(feature = "batch")]
impl Clipping {
    /// Returns whether every finite colour value of `image` is in `range`.
    pub(crate) fn is_within(image: &Image, range: [f32; 2]) -> bool {
        let is_outside = |value: f32| value.is_finite() && !holds(range, [value; 2]);
        holds(range, image.info().format.row().range)
            || !image.any_texel(|texel| texel.rgb.to_array().into_iter().any(is_outside))
    }

    /// Reports what `range` clips of the channels that `format` has. `radiance` is a panorama or a
    /// stack of faces, and each of its texels counts by its solid angle.
    pub(crate) fn of_environment(
        radiance: &Image,
        format: Format,
        range: [f32; 2],
    ) -> Option<Self> {
        let grid = super::env::input_grid(&radiance.info()).ok()?;
        let channels = format.storage().channels.min(3) as usize;
        let sums = ClippingSums::weighted(radiance, channels, range, |y| {
            let row = grid.row(y / grid.height, (y % grid.height) as f32 + 0.5);
            move |x, _| row.texel(x as f32 + 0.5).1
        });
        let fraction = (sums.outside[0] + sums.outside[1]) / sums.all;
        (fraction >= NEGLIGIBLE).then_some(Self { fraction, range, extremes: sums.extremes })
    }
}

/// Returns whether the first range contains the second.
fn holds([low, high]: [f32; 2], [min_value, max_value]: [f32; 2]) -> bool {
    low <= min_value && max_value <= high
}

impl fmt::Display for Clipping {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { fraction, range: [low, high], extremes: [min_value, max_value] } = *self;
        let decimals = if fraction < 0.01 { 2 } else { 0 };
        write!(
            f,
            "{:.decimals$}% of the light is clipped: the values go from {min_value:?} to \
            {max_value:?}, and the format holds {low:?} to {high:?}",
            100.0 * fraction
        )
    }
}

#[derive(Clone, Copy)]
struct ClippingSums {
    all: f64,
    /// The total distance of the values below the range, and above it.
    outside: [f64; 2],
    extremes: [f32; 2],
}

impl ClippingSums {
    const NONE: Self = Self { all: 0.0, outside: [0.0; 2], extremes: [f32::MAX, f32::MIN] };

    /// Sums the first `channels` channels. Colour is weighted by alpha if alpha is straight.
    fn of(image: &Image, channels: usize, range: [f32; 2]) -> Self {
        let is_straight = image.info().alpha == Alpha::Weighted;
        let weight = |_, texel: Texel| if is_straight { saturate(texel.alpha) } else { 1.0 };
        Self::weighted(image, channels, range, |_| weight)
    }

    /// Sums the first `channels` channels. The texel at `x`, `y` has the weight
    /// `row_weights(y)(x, texel)`.
    fn weighted<W: Fn(u32, Texel) -> f32>(
        image: &Image,
        channels: usize,
        [low, high]: [f32; 2],
        row_weights: impl Fn(u32) -> W + Sync,
    ) -> Self {
        let ImageInfo { width, height, format, .. } = image.info();
        let channels = channels.min(format.storage().channels as usize);
        let row = |texels: &mut Vec<Texel>, y| {
            simd::unpack(format.storage(), image.row(y), texels);
            let mut sums = Self::NONE;
            let weights = row_weights(y);
            for (x, &texel) in (0..).zip(&*texels) {
                let weight = weights(x, texel);
                for value in texel.rgb.to_array().into_iter().take(channels) {
                    if value.is_finite() {
                        let part = |amount: f32| f64::from(amount.max(0.0) * weight);
                        let outside = [part(low - value), part(value - high)];
                        sums = sums.merge(Self {
                            all: part(value.abs()),
                            outside,
                            extremes: [value; 2],
                        });
                    }
                }
            }
            sums
        };
        let rows = (0..height).into_par_iter().map_init(|| vec![Texel::ZERO; width as usize], row);
        Vec::from_par_iter(rows).into_iter().fold(Self::NONE, Self::merge)
    }

    fn merge(self, other: Self) -> Self {
        let [min_value, max_value] = other.extremes;
        let [under, over] = other.outside;
        Self {
            all: self.all + other.all,
            outside: [self.outside[0] + under, self.outside[1] + over],
            extremes: [self.extremes[0].min(min_value), self.extremes[1].max(max_value)],
        }
    }
}
