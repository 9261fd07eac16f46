//! Separable filters in f64, computed one tap at a time.

use std::f64::consts::PI;

use oxel::{Alpha, Chain, Color, Filter, Format, Image, Wrap};
use rayon::prelude::*;

use super::{Sums, cube, from_linear, overlaps, texels, tolerance};
use crate::pixels::{ChannelType, layout};

/// The rounding error allowed in an f32 sum, relative to the sum of its terms' magnitudes.
const ROUNDING: f64 = 5e-6;

/// For each output texel, the source positions that it reads and their weights.
pub type Taps = Vec<Vec<(i64, f64)>>;

/// Returns `filter`'s taps for resizing an axis from `from` texels to `to`.
pub fn scaled(filter: Filter, from: u32, to: u32) -> Taps {
    let scale = f64::from(from) / f64::from(to);
    let taps = |output: u32| match filter {
        Filter::Nearest => {
            vec![(i64::from(2 * output + 1) * i64::from(from) / i64::from(2 * to), 1.0)]
        }
        Filter::Box => {
            let covered = overlaps(from as usize, to as usize, output as usize);
            covered.map(|(texel, fraction)| (texel as i64, fraction)).collect()
        }
        _ => {
            let centre = (f64::from(output) + 0.5) * scale - 0.5;
            let width = scale.max(1.0);
            let near = (centre - 3.0 * width) as i64 - 1..=(centre + 3.0 * width) as i64 + 1;
            let weight = |at: i64| filter_weight(filter, (at as f64 - centre).abs() / width);
            normalised(near.map(|at| (at, weight(at))).filter(|tap| tap.1.abs() > 1e-13).collect())
        }
    };
    (0..to).map(taps).collect()
}

fn filter_weight(filter: Filter, x: f64) -> f64 {
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    // I₀(z) is the mean of exp(z cos θ).
    let bessel =
        |z: f64| (0..24).map(|k| (z * (f64::from(k) * PI / 12.0).cos()).exp()).sum::<f64>();
    match (filter, x) {
        (Filter::Triangle, ..1.0) => 1.0 - x,
        (Filter::Mitchell, ..1.0) => (21.0 * x.powi(3) - 36.0 * x * x + 16.0) / 18.0,
        (Filter::Mitchell, ..2.0) => (-7.0 * x.powi(3) + 36.0 * x * x - 60.0 * x + 32.0) / 18.0,
        (Filter::CatmullRom, ..1.0) => 1.5 * x.powi(3) - 2.5 * x * x + 1.0,
        (Filter::CatmullRom, ..2.0) => -0.5 * x.powi(3) + 2.5 * x * x - 4.0 * x + 2.0,
        (Filter::Lanczos3, ..3.0) => sinc(x) * sinc(x / 3.0),
        (Filter::Kaiser, ..3.0) => sinc(x) * bessel(4.0 * (1.0 - x * x / 9.0).sqrt()) / bessel(4.0),
        _ => 0.0,
    }
}

fn normalised(taps: Vec<(i64, f64)>) -> Vec<(i64, f64)> {
    let sum: f64 = taps.iter().map(|tap| tap.1).sum();
    taps.into_iter().map(|(at, weight)| (at, weight / sum)).collect()
}

/// Returns the taps that correlate `kernel` with every `step`th texel of an axis of `from` texels.
pub fn correlated(kernel: &[f64], step: u32, from: u32) -> Taps {
    let anchor = (kernel.len() as i64 - 1) / 2;
    let taps = |output: u32| (i64::from(output * step) - anchor..).zip(kernel.to_vec()).collect();
    (0..(from / step).max(1)).map(taps).collect()
}

/// Returns a normalised Gaussian kernel with a radius of 4σ.
pub fn gaussian(sigma: f64) -> Vec<f64> {
    let radius = (4.0 * sigma).ceil() as i64;
    let bell = |x: i64| (x, (-(x * x) as f64 / (2.0 * sigma * sigma).max(1e-300)).exp());
    normalised((-radius..=radius).map(bell).collect()).into_iter().map(|tap| tap.1).collect()
}

pub(super) fn wrapped(mut at: i64, length: i64, wrap: Wrap) -> usize {
    while !(0..length).contains(&at) {
        at = match wrap {
            Wrap::Repeat => at - length * at.signum(),
            Wrap::Mirror if at < 0 => -1 - at,
            Wrap::Mirror => 2 * length - 1 - at,
            Wrap::Mirror101 if length > 1 && at < 0 => -at,
            Wrap::Mirror101 if length > 1 => 2 * length - 2 - at,
            _ => at.clamp(0, length - 1),
        };
    }
    at as usize
}

/// An image of unrounded linear values, with bounds on the error that f32 may add.
pub struct Exact {
    size: [usize; 2],
    /// For each texel, its weighted sums and the sums of their terms' magnitudes. The latter bound
    /// the rounding error.
    texels: Vec<[Sums; 2]>,
    /// The output of the filters applied so far for a constant input of 1.
    gain: f64,
    has_alpha: bool,
    has_four_channels: bool,
    has_negatives: bool,
    /// Whether the image has been resized. A resize must not push colour below zero.
    is_resized: bool,
    /// The further error that is allowed in a float result.
    float_error: f64,
}

impl Exact {
    /// Decodes `image`, whose transfer function is `color`.
    pub fn new(image: &Image, color: Color) -> Self {
        let info = image.info();
        let texel = texels(image, color);
        let size = [info.width(), info.height()].map(|side| side as usize);
        let both = |sums: Sums| [sums, sums.map(f64::abs)];
        let texels =
            Vec::from_par_iter((0..size[0] * size[1]).into_par_iter().map(texel).map(both));
        Self {
            size,
            gain: 1.0,
            has_alpha: info.has_alpha(),
            has_four_channels: layout(info.format()).1 == 4,
            has_negatives: texels.iter().flat_map(|[sums, _]| sums).any(|&sum| sum < 0.0),
            is_resized: false,
            float_error: 0.0,
            texels,
        }
    }

    /// Applies a horizontal pass and then a vertical pass.
    pub fn filter(&self, taps: [Taps; 2], wrap: [Wrap; 2]) -> Self {
        self.pass(0, &taps[0], wrap[0]).pass(1, &taps[1], wrap[1])
    }

    /// Resizes the image to `to`.
    pub fn resize(&self, to: [u32; 2], filter: Filter, wrap: [Wrap; 2]) -> Self {
        let taps = [0, 1].map(|axis| scaled(filter, self.size[axis] as u32, to[axis]));
        Self { is_resized: true, ..self.filter(taps, wrap) }
    }

    /// Resizes a stack of cube faces to `side`, with taps that pass an edge reading the next face.
    pub fn resize_cubes(&self, side: u32, filter: Filter) -> Self {
        let [from, rows] = self.size;
        let taps = scaled(filter, from as u32, side);
        let side = side as usize;
        let texel = |index: usize| {
            let layer = index / (side * side);
            let [columns, rows] = [index % side, index / side % side].map(|output| &taps[output]);
            let min_weight = (3.0 / columns.len() as f64).min(0.03);
            let mut out = [[0.0; 7]; 2];
            for (&(x, along), &(y, down)) in
                columns.iter().flat_map(|x| rows.iter().map(move |y| (x, y)))
            {
                let texels = cube::texels_at(from, layer % 6, [x, y]);
                let fraction = 1.0 / texels.len() as f64;
                let magnitude = along.abs().max(min_weight) * down.abs().max(min_weight);
                for texel in texels {
                    let [sums, magnitudes] = &self.texels[layer / 6 * 6 * from * from + texel];
                    for channel in 0..7 {
                        out[0][channel] += fraction * along * down * sums[channel];
                        out[1][channel] += fraction * magnitude * magnitudes[channel];
                    }
                }
            }
            out
        };
        let size = [side, rows / from * side];
        let texels = (0..size[0] * size[1]).into_par_iter().map(texel).collect();
        Self { size, texels, is_resized: true, ..*self }
    }

    /// Applies a Gaussian blur. If `sigma` is above 4, a float result may be off by 10⁻⁴ of this
    /// image's largest value.
    pub fn blur(&self, sigma: f64, wrap: [Wrap; 2]) -> Self {
        let taps = self.size.map(|side| correlated(&gaussian(sigma), 1, side as u32));
        let peak = self.texels.iter().flat_map(|texel| texel[1]).fold(0.0, f64::max);
        Self { float_error: if sigma > 4.0 { 1e-4 * peak } else { 0.0 }, ..self.filter(taps, wrap) }
    }

    fn pass(&self, axis: usize, taps: &Taps, wrap: Wrap) -> Self {
        let mut size = self.size;
        size[axis] = taps.len();
        let texel = |index: usize| {
            let mut position = [index % size[0], index / size[0]];
            let mut out = [[0.0; 7]; 2];
            // Any one weight may be off by 10⁻⁷, where the weights are adjusted to sum to 1 in f32.
            let min_weight = (3.0 / taps[position[axis]].len() as f64).min(0.03);
            for &(at, weight) in taps[position[axis]].iter().filter(|tap| tap.1 != 0.0) {
                position[axis] = wrapped(at, self.size[axis] as i64, wrap);
                let [sums, magnitudes] = &self.texels[position[1] * self.size[0] + position[0]];
                for channel in 0..7 {
                    out[0][channel] += weight * sums[channel];
                    out[1][channel] += weight.abs().max(min_weight) * magnitudes[channel];
                }
            }
            out
        };
        let texels = (0..size[0] * size[1]).into_par_iter().map(texel).collect();
        let gain = self.gain * taps[0].iter().map(|tap| tap.1).sum::<f64>();
        Self { size, texels, gain, ..*self }
    }

    /// Panics unless `image` matches this one. It may differ by 0.75 units in the last place of its
    /// format, plus the rounding error of f32 sums. `alpha` says how the source was interpreted.
    pub fn check(&self, image: &Image, alpha: Alpha) {
        let info = image.info();
        assert_eq!([info.width(), info.height()].map(|side| side as usize), self.size);
        self.check_bytes(&image.packed(), info.format(), info.color(), alpha);
    }

    /// Checks every level of `chain` like [`Exact::check`], taking this image as level 0.
    pub fn check_chain(mut self, chain: &Chain, filter: Filter, wrap: [Wrap; 2], alpha: Alpha) {
        for (number, level) in chain.levels().enumerate() {
            if number > 0 {
                self = self.resize([level.width, level.height], filter, wrap);
            }
            self.check_bytes(level.bytes, chain.info().format(), chain.info().color(), alpha);
        }
    }

    /// Works like [`Exact::check_chain`], for a chain of cubes.
    pub fn check_cubes(mut self, chain: &Chain, filter: Filter, alpha: Alpha) {
        for (number, level) in chain.levels().enumerate() {
            if number > 0 {
                self = self.resize_cubes(level.width, filter);
            }
            self.check_bytes(level.bytes, chain.info().format(), chain.info().color(), alpha);
        }
    }

    fn check_bytes(&self, bytes: &[u8], format: Format, color: Color, alpha: Alpha) {
        let (channel_type, channels) = layout(format);
        assert_eq!(bytes.len(), self.texels.len() * channels * channel_type.bytes());
        let stored = |value: f64| match channel_type {
            ChannelType::U8 | ChannelType::U16 => channel_type.one() * value.clamp(0.0, 1.0),
            ChannelType::F16 => value.clamp(-65504.0, 65504.0),
            ChannelType::F32 => value,
        };
        let is_float = matches!(channel_type, ChannelType::F16 | ChannelType::F32);
        let float_error = if is_float { self.float_error } else { 0.0 };
        let is_floored = self.is_resized && self.has_four_channels && alpha != Alpha::Independent;
        self.texels.par_iter().enumerate().for_each(|(index, &texel)| {
            for channel in 0..channels {
                let (exact, error) = self.value_and_error(texel, channel, alpha);
                let error = error + float_error;
                let curve = if channel == 3 { Color::Linear } else { color };
                let [low, high] =
                    [-error, error].map(|delta| stored(from_linear(exact + delta, curve)));
                let (low, high) = match is_floored {
                    // With negative input, the floor that results are raised to is below zero.
                    true if self.has_negatives => (low, high.max(0.0)),
                    true => (low.max(0.0), high.max(0.0)),
                    false => (low, high),
                };
                let found = channel_type.get(bytes, index * channels + channel);
                let width = self.size[0];
                let allowed =
                    low - tolerance(channel_type, low)..=high + tolerance(channel_type, high);
                assert!(
                    allowed.contains(&found),
                    "{format} {color} of {:?} at {},{}, channel {channel}: {found} for {low} to {high}",
                    self.size,
                    index % width,
                    index / width
                );
            }
        });
    }

    /// Returns a channel's exact value, and the max error allowed in an f32 result.
    fn value_and_error(
        &self,
        [sums, magnitudes]: [Sums; 2],
        channel: usize,
        alpha: Alpha,
    ) -> (f64, f64) {
        let sum = |index: usize| (sums[index], ROUNDING * magnitudes[index]);
        let weighted = alpha == Alpha::Weighted;
        let gain = self.gain;
        let cancels = gain.abs() < 1e-9;
        match channel {
            3 if !self.has_alpha || weighted && cancels => (1.0, 0.0),
            3 if weighted => (sums[3] / gain, sum(3).1 / gain.abs()),
            3 => sum(3),
            _ if alpha == Alpha::Premultiply || weighted && cancels => sum(4 + channel),
            _ if weighted && magnitudes[3] > 0.0 => {
                // Where the alphas cancel out, the quotient can be anything.
                let color = sums[4 + channel] / sums[3];
                let min_alpha = sums[3].abs() - sum(3).1;
                let error = (sum(4 + channel).1 + color.abs() * sum(3).1) / min_alpha;
                if min_alpha > 0.0 { (gain * color, gain.abs() * error) } else { (0.0, 1e38) }
            }
            _ => sum(channel),
        }
    }
}
