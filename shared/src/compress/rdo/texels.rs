//! The texels that a block should decode to, and how much error they can hide.

use bytemuck::{Pod, Zeroable};

use super::Settings;
use super::codec::{COLOR, Codec, Rgba, to_rgba};
use crate::compress::visibility::{ALPHA_WEIGHT, BLED_FLOOR, Visibility};
use crate::compress::{ColorVec, SIDE, TEXELS, round};
use crate::float::reciprocal;
use crate::lanes::Lanes;

/// The weight of an error in an alpha that must be exact. The bounds enforce that, and this weight
/// steers the estimates and the fits towards blocks that meet them.
const EXACT_ALPHA_WEIGHT: f32 = 64.0;

/// A variance that keeps a flat quadrant from deciding a block's detail alone.
const MIN_VARIANCE: f32 = 0.3;

/// One texel of the block that is being revised.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Texel {
    /// Its colour relative to the block's mean, times the block's scales.
    pub(super) centered: Rgba,
    pub(super) color: Rgba,
    /// The weights of its squared errors in colour and in alpha. Both are 0 outside the image.
    pub(super) weights: [f32; 2],
    /// The lowest and highest alpha that it may decode to.
    pub(super) alpha_bounds: [f32; 2],
}

impl Texel {
    /// Returns the weight of each channel.
    #[inline(always)]
    pub(super) fn channel_weights(&self) -> Rgba {
        let [color, alpha] = self.weights;
        ColorVec([color, color, color, alpha])
    }
}

/// Read access to the texels of the block that is being revised.
pub trait Texels: Copy {
    /// Returns texel `number`, which is below 16.
    fn get(self, number: u32) -> Texel;
}

impl Texels for &[Texel; TEXELS as usize] {
    #[inline(always)]
    fn get(self, number: u32) -> Texel {
        self[(number % TEXELS) as usize]
    }
}

/// Statistics of the block that is being revised.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Summary {
    visibility: Visibility,
    valid_mask: u32,
    /// Colour is hidden where alpha is below this.
    hidden_below: f32,
    /// The mean of the visible texels, rounded.
    pub(super) mean: Rgba,
    /// The square root of each channel's mean weight. The estimates use it for every texel.
    pub(super) scales: Rgba,
    alpha_weight: f32,
    /// The sum of the [centred](Texel::centered) texels.
    pub(super) sums: Rgba,
    /// The sum of their squares.
    pub(super) energy: f32,
    /// The error of storing no alpha.
    pub(super) opaque_error: f32,
    /// The error of storing only grey.
    pub(super) grey_error: f32,
    /// The harmonic mean of the variances of the block's quadrants. It is low beside an edge, where
    /// errors show as plainly as in a smooth block.
    pub(super) detail: f32,
}

impl Summary {
    /// Summarises a block. `word` gives each texel as RGBA8, and `valid_mask` has a bit for each
    /// one inside the image.
    #[inline(always)]
    pub fn new<C: Codec>(
        codec: C,
        word: impl Fn(u32) -> u32,
        valid_mask: u32,
        settings: &Settings,
    ) -> Self {
        let visibility = settings.visibility;
        let (mut all, mut any) = (u32::MAX, 0);
        let mut total = 0.0;
        let mut visible = 1e-9;
        let mut sums = ColorVec::splat(0.0);
        for number in 0..TEXELS {
            let word = codec.wanted(word(number), settings);
            (all, any) = (all & word, any | word);
            let color = to_rgba(word);
            let shown = visibility.of_color(color[3]);
            let weight = if codec.stores_color(color[3]) { shown * shown } else { 0.0 };
            total += color_weight(shown);
            visible += weight;
            sums = color.mul_add_each(ColorVec([weight, weight, weight, 1.0]), sums);
        }
        let is_translucent = all >> 24 != 255 && any >> 24 != 0;
        let (visibility, alpha_weight) = match is_translucent {
            false => (visibility.exact(), EXACT_ALPHA_WEIGHT),
            true if visibility == Visibility::DATA => (visibility, 1.0),
            true => (visibility, ALPHA_WEIGHT),
        };
        let count = reciprocal::<3>(visible);
        let mean = sums * ColorVec([count, count, count, 1.0 / TEXELS as f32]);
        let scale = Lanes::sqrt(total / TEXELS as f32);
        let mut summary = Self {
            visibility,
            valid_mask,
            hidden_below: if is_translucent { visibility.hidden_below() } else { 0.0 },
            mean: ColorVec::from_fn(
                #[inline(always)]
                |channel| round(mean[channel]),
            ),
            scales: ColorVec([scale, scale, scale, Lanes::sqrt(alpha_weight)]),
            alpha_weight,
            sums: ColorVec::splat(0.0),
            energy: 0.0,
            opaque_error: 0.0,
            grey_error: 0.0,
            detail: 0.0,
        };
        summary.add_energies(
            codec,
            #[inline(always)]
            |number| codec.wanted(word(number), settings),
        );
        summary
    }

    #[inline(always)]
    fn add_energies<C: Codec>(&mut self, codec: C, word: impl Fn(u32) -> u32) {
        let opaque = (255.0 - self.mean[3]) * self.scales[3];
        let channels = (C::CHANNELS & COLOR).count_ones().max(1) as f32;
        let mut inverse_details = 0.0;
        for quadrant in 0..4 {
            let corner = 2 * (quadrant / 2 * SIDE + quadrant % 2);
            let mut sums = ColorVec::splat(0.0);
            let mut energy = 0.0;
            for step in 0..4 {
                let color = self.color(codec, word(corner + step / 2 * SIDE + step % 2));
                let centered = self.centered::<C>(color);
                let tint = color - ColorVec::splat((color[0] + color[1] + color[2]) * (1.0 / 3.0));
                sums = sums + centered;
                energy = centered.dot_add(centered, energy);
                self.opaque_error += (opaque - centered[3]) * (opaque - centered[3]);
                self.grey_error += tint.dot_rgb(tint) * (self.scales[0] * self.scales[0]);
            }
            self.sums = self.sums + sums;
            self.energy += energy;
            let variance = (energy - 0.25 * sums.dot(sums)).max(0.0) * (1.0 / (3.0 * channels));
            inverse_details += reciprocal::<2>(variance + MIN_VARIANCE);
        }
        self.detail = (4.0 * reciprocal::<2>(inverse_details) - MIN_VARIANCE).max(0.0);
    }

    /// Returns the colour of an RGBA8 texel. A hidden texel takes the mean of the visible ones, so
    /// that bilinear sampling shows no halo.
    #[inline(always)]
    fn color(&self, codec: impl Codec, word: u32) -> Rgba {
        let ColorVec([red, green, blue, alpha]) = to_rgba(word);
        match alpha < self.hidden_below || !codec.stores_color(alpha) {
            true => ColorVec([self.mean[0], self.mean[1], self.mean[2], alpha]),
            false => ColorVec([red, green, blue, alpha]),
        }
    }

    #[inline(always)]
    fn centered<C: Codec>(&self, color: Rgba) -> Rgba {
        let centered = (color - self.mean) * self.scales;
        ColorVec::from_fn(
            #[inline(always)]
            |channel| if C::CHANNELS >> channel & 1 == 0 { 0.0 } else { centered[channel] },
        )
    }

    /// Prepares texel `number`, which is given as RGBA8.
    #[inline(always)]
    pub fn texel<C: Codec>(&self, codec: C, number: u32, word: u32, settings: &Settings) -> Texel {
        let color = self.color(codec, codec.wanted(word, settings));
        let mut texel = Texel {
            centered: self.centered::<C>(color),
            color,
            weights: [color_weight(self.visibility.of_color(color[3])), self.alpha_weight],
            alpha_bounds: self.visibility.importance(color[3]).alpha_bounds(),
        };
        if !codec.stores_color(color[3]) {
            texel.weights[0] = 0.0;
        }
        if self.valid_mask >> (number % TEXELS) & 1 == 0 {
            texel = Texel { weights: [0.0; 2], alpha_bounds: [0.0, 255.0], ..texel };
        }
        texel
    }
}

/// Returns the weight of a colour that is `shown` this much. Bilinear sampling shows some of every
/// texel.
#[inline(always)]
fn color_weight(shown: f32) -> f32 {
    shown.max(BLED_FLOOR) * shown.max(BLED_FLOOR)
}
