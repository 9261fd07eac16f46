//! What an engine should draw, and the comparison with what it drew.

use std::env;

use image::RgbaImage;
use oxel::{Chain, Color, Format};
use oxel_reference::reference::bake::values;
use oxel_reference::reference::{from_linear, light_to_srgb, to_linear};

pub type Pixel = [f64; 4];

/// Linear values, row by row.
#[derive(Clone)]
pub struct Drawing {
    pub width: u32,
    pub pixels: Vec<Pixel>,
    /// The transfer function in which differences are measured.
    pub color: Color,
}

impl Drawing {
    /// Returns what a sampler should read from one layer of one level.
    pub fn decoded(chain: &Chain, level: u32, layer: u32) -> Self {
        let image = chain.image(level, layer).unwrap();
        let color = chain.info().color();
        let pixel = |texel: &Vec<f64>| {
            let [red, green, blue] =
                [0, 1, 2].map(|channel| texel.get(channel).map_or(0.0, |&v| to_linear(v, color)));
            [red, green, blue, texel.get(3).copied().unwrap_or(1.0)]
        };
        let pixels = values(&Chain::from(&image))[0].iter().map(pixel).collect();
        Self { width: image.info().width(), pixels, color }
    }

    /// Returns the decoded levels side by side, with the layers in rows, on a background of zero.
    pub fn sheet(chain: &Chain) -> Self {
        let top = chain.levels().next().unwrap();
        let width = chain.levels().map(|level| level.width).sum();
        let mut pixels = vec![[0.0; 4]; (width * top.height * top.layers) as usize];
        for layer in 0..top.layers {
            let mut left = 0;
            for level in 0..chain.levels().len() as u32 {
                let image = Self::decoded(chain, level, layer);
                for (y, row) in (0..).zip(image.pixels.chunks(image.width as usize)) {
                    let start = (layer * top.height + y) * width + left;
                    pixels[start as usize..][..row.len()].copy_from_slice(row);
                }
                left += image.width;
            }
        }
        Self { width, pixels, color: chain.info().color() }
    }

    pub fn map(self, change: impl Fn(Pixel) -> Pixel) -> Self {
        Self { pixels: self.pixels.into_iter().map(change).collect(), ..self }
    }

    /// Returns the largest difference from `drawn` in 8-bit codes, and the PSNR. Above 1, a
    /// difference is relative to the value.
    fn differences(&self, drawn: &[Pixel]) -> (f64, f64) {
        let difference = |channel: usize, wanted: f64, found: f64| {
            let color = if channel == 3 { Color::Linear } else { self.color };
            let [wanted, found] = [wanted, found].map(|value| from_linear(value, color));
            let difference = (wanted - found).abs() / wanted.abs().max(1.0);
            if difference.is_nan() { f64::INFINITY } else { difference }
        };
        // An empty background would raise the PSNR.
        let pairs = self.pixels.iter().zip(drawn).filter(|&(a, b)| [*a, *b] != [[0.0; 4]; 2]);
        let all = Vec::from_iter(pairs.flat_map(|(a, b)| {
            [0, 1, 2, 3].map(|channel| difference(channel, a[channel], b[channel]))
        }));
        let mean_square = all.iter().map(|each| each * each).sum::<f64>() / all.len() as f64;
        (255.0 * all.iter().copied().fold(0.0, f64::max), -10.0 * mean_square.log10())
    }

    /// Saves `drawn` to the right of this drawing.
    fn save_beside(&self, drawn: &[Pixel], path: &str) {
        let height = self.pixels.len() as u32 / self.width;
        let pair = RgbaImage::from_fn(2 * self.width, height, |x, y| {
            let side = if x < self.width { &self.pixels } else { drawn };
            let [red, green, blue, alpha] = side[(y * self.width + x % self.width) as usize];
            let [red, green, blue] = [red, green, blue].map(light_to_srgb);
            [red, green, blue, alpha].map(|value| (255.0 * value).round() as u8).into()
        });
        pair.save(path).unwrap();
    }
}

/// What becomes of a file in an engine.
#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    /// It is drawn, and no value is off by more than this many 8-bit codes.
    Within(f64),
    /// It is drawn with at least this PSNR.
    Decibels(f64),
    /// Something is drawn, but with less than this PSNR.
    Below(f64),
    Black,
    /// The engine reports an error with this text.
    Fails(&'static str),
}

impl Outcome {
    /// Returns how near to oxel's decoding a sampler that has `format` must come.
    pub fn of(format: Format) -> Self {
        use Format::*;
        match format {
            // A transcoder encodes the texels again.
            Uastc => Self::Decibels(50.0),
            Etc1s | Etc1sAlpha => Self::Decibels(42.0),
            // A decoder may round these in its own way, or keep more than 8 bits.
            Bc1 | Bc1Rgb | Bc3 | Bc4 | Bc5 => Self::Within(1.5),
            _ if format.to_string().starts_with("astc") => Self::Within(1.5),
            // Decoding sRGB, or widening the 11 bits of EAC, is approximate.
            Rgba8 | Bgra8 | Bc7 | Etc2Rgb | Etc2Rgba1 | Etc2Rgba | EacR | EacRg => {
                Self::Within(0.5)
            }
            // This is half of a 16-bit code.
            _ => Self::Within(0.002),
        }
    }
}

pub struct Case {
    pub name: String,
    pub wanted: Drawing,
    pub outcome: Outcome,
}

impl Case {
    /// Returns whether the engine's RGBA floats or its error are the outcome, and a description.
    fn judge(&self, result: Result<Vec<u8>, String>) -> (bool, String) {
        let bytes = match result {
            Ok(bytes) => bytes,
            Err(error) => {
                return (
                    matches!(self.outcome, Outcome::Fails(text) if error.contains(text)),
                    error,
                );
            }
        };
        let floats: Vec<[f32; 4]> = bytemuck::pod_collect_to_vec(&bytes);
        let drawn = Vec::from_iter(floats.iter().map(|pixel| pixel.map(f64::from)));
        assert_eq!(drawn.len(), self.wanted.pixels.len(), "{}", self.name);
        if let Ok(folder) = env::var("OXEL_SCREENSHOTS") {
            let name = self.name.replace([' ', '/'], "_");
            self.wanted.save_beside(&drawn, &format!("{folder}/{name}.png"));
        }
        let is_black = drawn.iter().all(|pixel| pixel[..3] == [0.0; 3]);
        let (codes, decibels) = self.wanted.differences(&drawn);
        let is_right = match self.outcome {
            Outcome::Within(max) => !is_black && codes <= max,
            Outcome::Decibels(min) => !is_black && decibels >= min,
            Outcome::Below(max) => !is_black && decibels < max,
            Outcome::Black => is_black,
            Outcome::Fails(_) => false,
        };
        let figures = format!("{decibels:.1} dB, and at most {codes:.3} codes off");
        (is_right, if is_black { "black".into() } else { figures })
    }
}

/// Prints what became of each case, and fails unless all had their outcome.
pub fn check(results: impl IntoIterator<Item = (Case, Result<Vec<u8>, String>)>) {
    let mut failures = Vec::new();
    for (case, result) in results {
        let (is_right, found) = case.judge(result);
        let line = format!("{}: {found}; expected {:?}", case.name, case.outcome);
        println!("{line}");
        failures.extend((!is_right).then_some(line));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
