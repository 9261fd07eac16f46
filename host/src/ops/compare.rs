//! Measuring the difference between two chains.

use oxel_shared::alpha::premultiply_clamped;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::base::{Result, require, simd};
use crate::types::{Alpha, Chain, Color};

/// The difference between two levels, in stored values scaled so that the maximum of an integer
/// format is 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The peak signal-to-noise ratio in decibels, for a peak of 1. It is infinite if the two are
    /// the same.
    pub psnr: f64,
    /// The maximum difference in any channel of any texel. The difference between NaN and any other
    /// value is infinite.
    pub largest: f64,
}

impl Chain {
    /// Compares each level that both this chain and `other` have. The chains must have the same
    /// size and number of layers.
    ///
    /// Stored values are compared directly, whatever their transfer function, in the channels that
    /// both chains have. Alpha is included unless both are opaque.
    ///
    /// If both have [`Alpha::Weighted`], colour is first multiplied by alpha, so that only visible
    /// colour counts. If one is weighted and the other premultiplied, the weighted one's colour is
    /// taken as black wherever its alpha is 0. A chain's colour profile is
    /// [applied](crate::Image::converted) first, unless the other chain holds non-colour data.
    pub fn compare(&self, other: &Self) -> Result<Vec<Difference>> {
        let shape =
            |Self { info, .. }: &Self| format!("{}x{}", info.pyramid.base.x, info.pyramid.base.y);
        let (ours, theirs) = (self.info.pyramid, other.info.pyramid);
        require!(
            ours.base == theirs.base,
            "one is {} and the other {}, but the sizes must match",
            shape(self),
            shape(other)
        );
        require!(
            ours.layers == theirs.layers,
            "one is {} and the other {}, but the layers must match",
            self.info.layers,
            other.info.layers
        );
        require!(
            ours.rounding == theirs.rounding,
            "the two chains round their level sizes differently"
        );
        let channels = |chain: &Self| chain.info.channels() as usize;
        let common = channels(self).min(channels(other));
        let same_tags = self.tags.ktx2.is_some() && self.tags.ktx2 == other.tags.ktx2;
        let [one, other] = [(self, other), (other, self)].map(|(chain, Self { info, .. })| {
            let is_data = (info.color, info.alpha) == (Color::Linear, Alpha::Independent);
            if is_data || same_tags || !chain.tags.need_converting() {
                chain.decoded()
            } else {
                chain.converted()
            }
        });
        let (one, other) = (one?, other?);
        let compare = |level| {
            let size = ours.stacked_size(level);
            let rows = (0..size.y).into_par_iter().map(|y| {
                let [ours, theirs] = [(&one, &other), (&other, &one)]
                    .map(|(chain, other)| chain.texels(level, y, other.info.alpha));
                ChannelErrors::between(&ours, &theirs)
            });
            let errors = Vec::from_par_iter(rows)
                .into_iter()
                .fold(ChannelErrors::default(), ChannelErrors::merge);
            let counted = if errors.is_translucent { common } else { common.min(3) };
            let mean = errors.squares[..counted].iter().sum::<f64>()
                / (ours.texels(level) * counted as u64) as f64;
            Difference {
                psnr: -10.0 * libm::log10(mean),
                largest: errors.largest[..counted].iter().fold(0.0, |a, &b| b.max(a)),
            }
        };
        Ok((0..ours.levels.min(theirs.levels)).map(compare).collect())
    }

    /// Returns row `y` of `level`, prepared for comparison with a chain whose alpha mode is
    /// `other`.
    fn texels(&self, level: u32, y: u32, other: Alpha) -> Vec<Texel> {
        let info = self.image_info(level);
        let mut row = vec![0; info.row_bytes()];
        let mut texels = vec![Texel::ZERO; info.width as usize];
        self.copy_row(level, y, &mut row);
        simd::unpack(info.format.storage(), &row, &mut texels);
        let hides_color = self.info.alpha == Alpha::Weighted && other != Alpha::Independent;
        for texel in texels.iter_mut().filter(|_| hides_color) {
            let weighted = premultiply_clamped(*texel);
            if other == Alpha::Weighted || weighted.alpha <= 0.0 {
                texel.rgb = weighted.rgb;
            }
        }
        texels
    }
}

/// The sum of squared errors and the maximum error of each channel.
#[derive(Default)]
struct ChannelErrors {
    squares: [f64; 4],
    largest: [f64; 4],
    is_translucent: bool,
}

impl ChannelErrors {
    fn between(ours: &[Texel], theirs: &[Texel]) -> Self {
        let distance = |a: f32, b: f32| match f64::from(a) - f64::from(b) {
            _ if a == b || a.is_nan() && b.is_nan() => 0.0,
            difference if difference.is_nan() => f64::INFINITY,
            difference => difference.abs(),
        };
        let one = |(&ours, &theirs): (&Texel, &Texel)| {
            let [a, b]: [[f32; 4]; 2] = bytemuck::must_cast([ours, theirs]);
            let largest = [0, 1, 2, 3].map(|channel| distance(a[channel], b[channel]));
            Self {
                squares: largest.map(|error| error * error),
                largest,
                is_translucent: [a[3], b[3]] != [1.0; 2],
            }
        };
        ours.iter().zip(theirs).map(one).fold(Self::default(), Self::merge)
    }

    fn merge(self, other: Self) -> Self {
        Self {
            squares: [0, 1, 2, 3].map(|channel| self.squares[channel] + other.squares[channel]),
            largest: [0, 1, 2, 3].map(|channel| self.largest[channel].max(other.largest[channel])),
            is_translucent: self.is_translucent || other.is_translucent,
        }
    }
}
