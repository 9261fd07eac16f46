//! Looking at a chain: its pictures, and how far it is from another.

use std::borrow::Cow;

use oxel_shared::bake::arrange::RowOrder;
use oxel_shared::bake::rgb9e5;
use oxel_shared::float::saturate;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::buffer::zeroed;
use crate::compress::decode;
use crate::error::require;
use crate::{Alpha, Chain, ChainInfo, Color, Format, Image, ImageInfo, Level, Result, simd};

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
    /// One layer of one level, with its rows as they are stored. `Bgra8` becomes `Rgba8`, and
    /// `Rgb9E5` `Rgba32F`. Blocks are decoded, to `R8`, `Rg8` or `Rgba8`.
    pub fn image(&self, level: u32, layer: u32) -> Result<Image<'static>> {
        let pyramid = self.info.pyramid;
        require!(
            level < pyramid.levels && layer < pyramid.layers,
            "it has no layer {layer} of level {level}"
        );
        let height = pyramid.size(level).y;
        if self.info.format.compression().is_some() {
            let info = ImageInfo { height, ..self.picture_info(level) };
            let mut pixels = zeroed(info.bytes())?;
            decode::layer(self.info.format, self.level(level), layer as usize, &mut pixels);
            return Ok(Image::new(info, pixels)?.with_tags(self.tags.clone()));
        }
        self.rows(level, height, |y| layer * height + y)
    }

    /// The layers of level 0, upright and one under the other: what another chain can be made from.
    pub fn stacked(&self) -> Result<Image<'static>> {
        if let Some(image) = &self.opened_as {
            return Ok(image.clone());
        }
        let pyramid = self.info.pyramid;
        let (height, flips) = (pyramid.base.y, self.info.is_bottom_up.into());
        let order = RowOrder { from: height, to: height, flips };
        self.decoded()?.rows(0, pyramid.stacked(0).y, |y| order.source(y))
    }

    /// All its pictures in one: the levels side by side, and the layers one under the other, on
    /// zeros.
    pub fn contact_sheet(&self) -> Result<Image<'static>> {
        let (pyramid, width) = (self.info.pyramid, self.levels().map(|level| level.width).sum());
        let info = self.picture_info(0).resized(width, pyramid.stacked(0).y)?;
        let (decoded, mut pixels, mut left) = (self.decoded()?, zeroed::<u8>(info.bytes())?, 0);
        for level in 0..pyramid.levels {
            let (size, bytes) = (pyramid.size(level), self.picture_info(level).row_bytes());
            let rows = pixels
                .chunks_mut(info.row_bytes())
                .zip(0..)
                .filter(|(_, y)| y % pyramid.base.y < size.y);
            for (y, (row, _)) in (0..).zip(rows) {
                decoded.copy_row(level, y, &mut row[left..][..bytes]);
            }
            left += bytes;
        }
        Ok(Image::new(info, pixels)?.with_tags(self.tags.clone()))
    }

    /// Compares the levels that it and `other` both have, which are of one size and as many layers.
    ///
    /// Values are compared as they are stored, whatever they stand for, in the channels that both
    /// have. Alpha counts unless both are opaque. If both have [`Alpha::Weighted`], colour is first
    /// multiplied by alpha, so that only what can be seen of it counts. If the other is
    /// premultiplied, colour under a weighted alpha of 0 is taken as black. A colour profile is
    /// [applied](Image::converted) first, unless the other is data.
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
        let channels = |chain: &Self| match chain.info.format {
            Format::Rgb9E5 | Format::Bc1Rgb => 3,
            format => format.storage().channels as usize,
        };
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
            let size = ours.stacked(level);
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

    /// Returns the chain whose levels are what `change` makes of this one's. It gets a level with
    /// all its layers, as [`Self::image`] would give them, and must keep the size.
    pub(crate) fn map_levels(
        &self,
        change: impl Fn(&Image<'static>) -> Result<Image<'static>>,
    ) -> Result<Self> {
        let (decoded, pyramid) = (self.decoded()?, self.info.pyramid);
        let level = |level| change(&decoded.rows(level, pyramid.stacked(level).y, |y| y)?);
        let images = (0..pyramid.levels).map(level).collect::<Result<Vec<_>>>()?;
        let ImageInfo { format, alpha, file, .. } = images[0].info();
        Self::filled(
            ChainInfo { format, alpha: alpha.within(format), file, ..self.info },
            |levels| {
                levels
                    .into_iter()
                    .zip(&images)
                    .for_each(|(level, image)| level.copy_from_slice(&image.packed()));
                Ok(())
            },
        )
    }

    /// Itself, unless it is compressed.
    fn decoded(&self) -> Result<Cow<'_, Self>> {
        Ok(match self.info.format.compression() {
            Some(_) => Cow::Owned(Self { tags: self.tags.clone(), ..decode::chain(self)? }),
            None => Cow::Borrowed(self),
        })
    }

    fn level(&self, level: u32) -> Level<'_> {
        self.levels().nth(level as usize).expect("the caller has checked")
    }

    fn picture_info(&self, level: u32) -> ImageInfo {
        let gains_alpha = matches!(self.info.format, Format::Rgb9E5 | Format::Bc1Rgb);
        let alpha = if gains_alpha { Alpha::Weighted } else { self.info.alpha };
        ImageInfo { format: self.info.format.filtered_as(), alpha, ..self.info.image(level) }
    }

    /// The image whose row y is row `row(y)` of a level.
    fn rows(
        &self,
        level: u32,
        height: u32,
        row: impl Fn(u32) -> u32 + Sync,
    ) -> Result<Image<'static>> {
        let info = ImageInfo { height, ..self.picture_info(level) };
        let mut pixels = zeroed(info.bytes())?;
        let rows = pixels.par_chunks_mut(info.row_bytes()).enumerate();
        rows.for_each(|(y, target)| self.copy_row(level, row(y as u32), target));
        Ok(Image::new(info, pixels)?.with_tags(self.tags.clone()))
    }

    fn copy_row(&self, level: u32, y: u32, target: &mut [u8]) {
        let level = self.level(level);
        let stored = &level.bytes[y as usize * level.pitch..][..level.pitch];
        match self.info.format {
            Format::Bgra8 => {
                for (texel, &[blue, green, red, alpha]) in
                    target.as_chunks_mut().0.iter_mut().zip(stored.as_chunks().0)
                {
                    *texel = [red, green, blue, alpha];
                }
            }
            Format::Rgb9E5 => {
                for (texel, &word) in
                    target.as_chunks_mut::<16>().0.iter_mut().zip(stored.as_chunks().0)
                {
                    *texel = bytemuck::must_cast(Texel {
                        rgb: rgb9e5::unpack(u32::from_le_bytes(word)),
                        alpha: 1.0,
                    });
                }
            }
            _ => target.copy_from_slice(stored),
        }
    }

    /// A row, as it is compared with that of a chain whose alpha is `other`.
    fn texels(&self, level: u32, y: u32, other: Alpha) -> Vec<Texel> {
        let info = self.picture_info(level);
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
