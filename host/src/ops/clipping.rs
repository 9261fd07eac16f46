//! How much of an image lay outside the range of the format that it was stored in.

use std::fmt;

use oxel_shared::float::saturate;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::base::simd;
use crate::types::{Alpha, Chain, FileFormat, Format, Image, ImageInfo};

/// A smaller fraction is a few stray values, such as lossy compression leaves just under zero.
const NEGLIGIBLE: f64 = 1e-4;

/// What a format clipped. It displays as a sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clipping {
    /// The part of the source's values that lies outside the range, as a fraction of their sum.
    /// Both count magnitudes, and neither counts alpha or values that are not finite.
    pub fraction: f64,
    /// The least and the greatest value that the format holds.
    pub range: [f32; 2],
    /// The least and the greatest value in the source.
    pub extremes: [f32; 2],
}

impl Image<'_> {
    /// Returns what its format clipped when it was made from `source`, if that is 0.01% or more.
    pub fn clipping(&self, source: &Image) -> Option<Clipping> {
        let format = self.info().format;
        let range =
            if self.made_for == Some(FileFormat::Hdr) { [0.0, 1e38] } else { format.row().range };
        Clipping::of(source, format, range, || Some(self.clone()))
    }
}

impl Chain {
    /// As [`Image::clipping`], for level 0.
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
        let ([low, high], held) = (range, source.info().format.row().range);
        if low <= held[0] && held[1] <= high {
            return None;
        }
        let channels = format.storage().channels.min(3) as usize;
        let sums = Sums::of(source, channels, range);
        if sums.outside == [0.0; 2] {
            return None;
        }
        // A filter may have brought the values into range. Compression moves them a little.
        let [least, greatest] = Sums::of(&result()?, channels, range).extremes;
        let slack = 0.02 * high.min(65504.0);
        let under = if least <= low + slack.min(0.02) { sums.outside[0] } else { 0.0 };
        let over = if greatest >= high - slack { sums.outside[1] } else { 0.0 };
        let fraction = (under + over) / sums.all;
        (fraction >= NEGLIGIBLE).then_some(Self { fraction, range, extremes: sums.extremes })
    }
}

impl fmt::Display for Clipping {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { fraction, range: [low, high], extremes: [least, greatest] } = *self;
        let decimals = if fraction < 0.01 { 2 } else { 0 };
        write!(
            f,
            "{:.decimals$}% of the light is clipped: the values go from {least:?} to {greatest:?}, \
            and the format holds {low:?} to {high:?}",
            100.0 * fraction
        )
    }
}

#[derive(Clone, Copy)]
struct Sums {
    all: f64,
    /// How far values are under the range, and over it.
    outside: [f64; 2],
    extremes: [f32; 2],
}

impl Sums {
    const NONE: Self = Self { all: 0.0, outside: [0.0; 2], extremes: [f32::MAX, f32::MIN] };

    /// Sums the first `channels` channels. Colour is weighted by alpha if alpha is straight.
    fn of(image: &Image, channels: usize, [low, high]: [f32; 2]) -> Self {
        let ImageInfo { width, height, format, alpha, .. } = image.info();
        let channels = channels.min(format.storage().channels as usize);
        let row = |texels: &mut Vec<Texel>, y| {
            simd::unpack(format.storage(), image.row(y), texels);
            let mut sums = Self::NONE;
            for texel in texels {
                let weight = if alpha == Alpha::Weighted { saturate(texel.alpha) } else { 1.0 };
                for value in texel.rgb.to_array().into_iter().take(channels) {
                    if value.is_finite() {
                        let part = |amount: f32| f64::from(amount.max(0.0) * weight);
                        let outside = [part(low - value), part(value - high)];
                        sums = sums.and(Self {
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
        Vec::from_par_iter(rows).into_iter().fold(Self::NONE, Self::and)
    }

    fn and(self, other: Self) -> Self {
        let ([least, greatest], [under, over]) = (other.extremes, other.outside);
        Self {
            all: self.all + other.all,
            outside: [self.outside[0] + under, self.outside[1] + over],
            extremes: [self.extremes[0].min(least), self.extremes[1].max(greatest)],
        }
    }
}
