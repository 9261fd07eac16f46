//! Measuring the difference between two chains.

use oxel_shared::float::saturate;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::base::{Result, require, simd};
use crate::types::{Alpha, Chain, Color};

/// How far a level is from another, in stored values of which 1 is an integer format's greatest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The peak signal-to-noise ratio in decibels, for a peak of 1. It is infinite if the two are
    /// the same.
    pub psnr: f64,
    /// The greatest difference in any channel of any texel. NaN is infinitely far from all else.
    pub largest: f64,
}

impl Chain {
    /// Compares the levels that it and `other` both have, which are of one size and as many layers.
    ///
    /// Values are compared as they are stored, whatever they stand for, in the channels that both
    /// have. Alpha counts unless both are opaque. If both have [`Alpha::Weighted`], colour is first
    /// multiplied by alpha, so that only what can be seen of it counts. If the other is
    /// premultiplied, colour under a weighted alpha of 0 is taken as black. A colour profile is
    /// [applied](crate::Image::converted) first, unless the other is data.
    pub fn compare(&self, other: &Self) -> Result<Vec<Difference>> {
        let shape =
            |Self { info, .. }: &Self| format!("{}x{}", info.pyramid.base.x, info.pyramid.base.y);
        let (ours, theirs) = (self.info.pyramid, other.info.pyramid);
        require!(ours.base == theirs.base, "one is {} and the other {}", shape(self), shape(other));
        require!(
            ours.layers == theirs.layers,
            "one is {} and the other {}",
            self.info.layers,
            other.info.layers
        );
        require!(ours.rounding == theirs.rounding, "their sizes are rounded differently");
        let channels = |chain: &Self| chain.info.format.row().channels as usize;
        let common = channels(self).min(channels(other));
        let are_alike = self.tags.ktx2.is_some() && self.tags.ktx2 == other.tags.ktx2;
        let [one, other] = [(self, other), (other, self)].map(|(chain, Self { info, .. })| {
            let is_data = (info.color, info.alpha) == (Color::Linear, Alpha::Independent);
            if is_data || are_alike || !chain.tags.need_converting() {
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
                Errors::between(&ours, &theirs)
            });
            let errors = Vec::from_par_iter(rows).into_iter().fold(Errors::default(), Errors::and);
            let counted = if errors.is_translucent { common } else { common.min(3) };
            let mean = errors.squares[..counted].iter().sum::<f64>()
                / (ours.texels(level) * counted as u64) as f64;
            Difference {
                psnr: -10.0 * mean.log10(),
                largest: errors.largest[..counted].iter().fold(0.0, |a, &b| b.max(a)),
            }
        };
        Ok((0..ours.levels.min(theirs.levels)).map(compare).collect())
    }

    /// A row, as it is compared with that of a chain whose alpha is `other`.
    fn texels(&self, level: u32, y: u32, other: Alpha) -> Vec<Texel> {
        let info = self.image_info(level);
        let (mut row, mut texels) =
            (vec![0; info.row_bytes()], vec![Texel::ZERO; info.width as usize]);
        self.copy_row(level, y, &mut row);
        simd::unpack(info.format.storage(), &row, &mut texels);
        let hides = self.info.alpha == Alpha::Weighted && other != Alpha::Independent;
        for texel in texels.iter_mut().filter(|_| hides) {
            let alpha = saturate(texel.alpha);
            let weight = if other == Alpha::Weighted { alpha } else { 1.0 };
            *texel = texel.map_rgb(|color| if alpha > 0.0 { color * weight } else { 0.0 });
        }
        texels
    }
}

/// Those of each channel.
#[derive(Default)]
struct Errors {
    squares: [f64; 4],
    largest: [f64; 4],
    is_translucent: bool,
}

impl Errors {
    fn between(ours: &[Texel], theirs: &[Texel]) -> Self {
        let apart = |a: f32, b: f32| match f64::from(a) - f64::from(b) {
            _ if a == b || a.is_nan() && b.is_nan() => 0.0,
            difference if difference.is_nan() => f64::INFINITY,
            difference => difference.abs(),
        };
        let one = |(&ours, &theirs): (&Texel, &Texel)| {
            let [a, b]: [[f32; 4]; 2] = bytemuck::must_cast([ours, theirs]);
            let largest = [0, 1, 2, 3].map(|channel| apart(a[channel], b[channel]));
            Self {
                squares: largest.map(|error| error * error),
                largest,
                is_translucent: [a[3], b[3]] != [1.0; 2],
            }
        };
        ours.iter().zip(theirs).map(one).fold(Self::default(), Self::and)
    }

    fn and(self, other: Self) -> Self {
        Self {
            squares: [0, 1, 2, 3].map(|channel| self.squares[channel] + other.squares[channel]),
            largest: [0, 1, 2, 3].map(|channel| self.largest[channel].max(other.largest[channel])),
            is_translucent: self.is_translucent || other.is_translucent,
        }
    }
}
