//! Block compression: its options, and what they come to for an image.

pub(crate) mod cpu;
pub(crate) mod cuda;
pub(crate) mod decode;

use oxel_shared::bake::coverage::Coverage;
use oxel_shared::compress::bc7::Search;
use oxel_shared::compress::line::Effort;
use oxel_shared::compress::plane::Plane;
use oxel_shared::compress::visibility::Visibility;
use oxel_shared::compress::{Kind, Settings};
use oxel_shared::storage::Sample;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::{Alpha, ChainInfo, Error, Format, Image, ImageInfo, MipOptions, Result, simd};

/// How hard the encoder of a compressed format tries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quality {
    /// For previews. BC7 tries four candidates for a block.
    Fast,
    /// For shipping. BC7 tries 16.
    #[default]
    Normal,
    /// The last few tenths of a decibel. BC7 tries 72, in all eight modes.
    Best,
}

/// What a compressed format does with sides that are not multiples of four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fit {
    /// Resizes to the nearest multiples, by the chain's filter. Texture coordinates stay right.
    Resize,
    /// Repeats the last column and row, as they are stored. Texels stay as they are.
    Pad,
    /// Keeps the size. Vulkan and OpenGL take that, and wgpu and Unity do not.
    Keep,
}

const fn effort(rounds: u32, trials: u32, regressions: u32) -> Effort {
    Effort { rounds, trials, regressions }
}

impl Quality {
    fn effort(self, kind: Kind) -> Effort {
        match (self, kind) {
            (Self::Fast, _) => effort(1, 1, 2),
            (Self::Normal, Kind::Bc7) => effort(1, 8, 1),
            (Self::Normal, _) => effort(1, 4, 2),
            (Self::Best, _) => effort(3, 8, 2),
        }
    }

    /// Past `Fast`, the candidates fill whole turns of a GPU's team.
    fn search(self) -> Search {
        let ([whole, halves, modes_of_halves, mode_0, mode_2], regressions, finalists) = match self
        {
            Self::Fast => ([2, 1, 2, 0, 0], 1, 1),
            Self::Normal => ([5, 4, 2, 1, 2], 1, 1),
            Self::Best => ([13, 16, 3, 5, 6], 2, 3),
        };
        let quick = effort(1, 1, regressions);
        Search { whole, halves, modes_of_halves, mode_0, mode_2, quick, finalists }
    }
}

/// How `image` is compressed, if `format` is.
pub(crate) fn settings(
    image: &ImageInfo,
    format: Format,
    options: &MipOptions,
) -> Result<Option<Settings>> {
    let Some(kind) = format.compression() else { return Ok(None) };
    if image.format.is_float() && !options.clamps {
        return Err(Error::OutOfRange(format));
    }
    let (quality, visibility) = (options.quality, visibility(image, format, options));
    Ok(Some(Settings { kind, effort: quality.effort(kind), search: quality.search(), visibility }))
}

fn visibility(image: &ImageInfo, format: Format, options: &MipOptions) -> Visibility {
    if !image.has_alpha() || !format.has_alpha() {
        return Visibility::DATA;
    }
    let visibility = match image.alpha {
        Alpha::Independent => Visibility::DATA,
        Alpha::Premultiply | Alpha::Premultiplied => Visibility::PREMULTIPLIED,
        Alpha::Weighted if options.bleeds || options.coverage.is_some() => Visibility::BLED,
        Alpha::Weighted => Visibility::STRAIGHT,
    };
    // A fourth channel of data must not make the other three black.
    let is_cut_out = format == Format::Bc1 && image.alpha != Alpha::Independent;
    options.coverage.or(is_cut_out.then_some(0.5)).map_or(visibility, |threshold| {
        visibility.with_alpha_test(Coverage::new(threshold, Sample::U8).natural)
    })
}

/// Whether all of its values are from 0 to 1.
pub(crate) fn is_in_range(image: &Image) -> bool {
    let ImageInfo { width, height, format, .. } = image.info();
    let row = |texels: &mut Vec<Texel>, y| {
        simd::unpack(format.storage(), image.row(y), texels);
        bytemuck::cast_slice(texels).iter().all(|value: &f32| (0.0..=1.0).contains(value))
    };
    !format.is_float()
        || (0..height)
            .into_par_iter()
            .map_init(|| vec![Texel::ZERO; width as usize], row)
            .all(|fits| fits)
}

/// The blocks of all a chain's levels.
fn blocks(chain: &ChainInfo) -> u64 {
    (0..chain.pyramid.levels).map(|level| Plane::new(chain.pyramid, level).blocks()).sum()
}

/// A block's work, in passes over its texels. Each takes a core about 20 ns.
fn passes(Settings { kind, effort, search, .. }: &Settings) -> u32 {
    let line = |effort: &Effort| 2 + effort.rounds * effort.trials * (effort.regressions + 2);
    match kind {
        Kind::Bc7 => {
            3 * (search.candidates() * line(&search.quick) + search.finalists * line(effort))
        }
        Kind::Bc1 | Kind::Bc4 => line(effort),
        Kind::Bc3 | Kind::Bc5 => 2 * line(effort),
    }
}
