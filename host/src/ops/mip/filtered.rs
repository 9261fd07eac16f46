//! Makes the lower levels of a chain with a filter other than the box, by running the resampler
//! once for each level.
//!
//! Each run writes its level, and also an unrounded copy, the *carry*, for the next run to read. A
//! level that is stored as plain floats serves as its own carry. The [floor] pass runs only after
//! all the levels are made, so that the carries stay linear.

use glam::UVec2;
use oxel_shared::convert::Weighting;
use oxel_shared::resample::{AlphaSteps, Decoder, decoder_and_encoder};
use oxel_shared::texel::Texel;
use oxel_std::Global;
use oxel_std::launch::Buffer;

use super::Recipe;
use crate::base::buffer::zeroed;
use crate::base::{Progress, Result};
use crate::ops::resample::floor::{self, Floor};
use crate::ops::resample::gpu::{GpuFloor, GpuResampler, GpuSmallLevels, LevelTarget};
use crate::ops::resample::{self, Resampler, Shape};
use crate::runtime::{DeviceRows, Gpu, GpuChain, GpuImage};
use crate::types::{ChainInfo, Image, ImageInfo};

/// Returns the resamplers that make one layer of level 1, level 2 and so on.
pub fn resamplers(recipe: &Recipe) -> Result<Vec<Resampler>> {
    resamplers_of(recipe, |level| recipe.chain.pyramid.size(level))
}

/// Works like [`resamplers`], for images whose size on each level is given by `size`.
pub fn resamplers_of(recipe: &Recipe, size: impl Fn(u32) -> UVec2) -> Result<Vec<Resampler>> {
    let Recipe { conversion, chain: ChainInfo { pyramid, .. }, filter, wrap, .. } = *recipe;
    let alpha = AlphaSteps {
        multiply: conversion.weighting != Weighting::None,
        divide: conversion.weighting == Weighting::MultiplyAndDivide,
        opaque: false,
    };
    let source = (conversion.source, conversion.source_transfer);
    let (decoder, encoder) =
        decoder_and_encoder(source, (conversion.target, conversion.target_transfer), alpha, 1.0);
    let resampler = |level| {
        let sizes = [size(level - 1), size(level)];
        let decoder = if level == 1 { decoder } else { Decoder::CARRY };
        Resampler::new(sizes, [&Shape::Scaled(filter); 2], wrap, (decoder, encoder))
    };
    (1..pyramid.levels).map(resampler).collect()
}

/// Returns the floor passes for one layer of level 1, level 2 and so on, if the levels need them.
fn floors(recipe: &Recipe) -> impl Iterator<Item = Floor> {
    let layer = |level| {
        let image = if level == 0 { recipe.source } else { recipe.chain.image(level) };
        ImageInfo { height: recipe.chain.pyramid.size(level).y, ..image }
    };
    let floor = move |level| floor::after(recipe.filter, &layer(level - 1), &layer(level));
    (1..recipe.chain.pyramid.levels).filter(|_| recipe.source.is_color()).filter_map(floor)
}

/// Returns the number of texels in the carry for one layer of `level`, or 0 if none is needed.
fn carry_texels(info: &ChainInfo, level: u32, resampler: &Resampler) -> u64 {
    let carries = level + 1 < info.pyramid.levels && !resampler.encoder.stores_sums();
    if carries { info.pyramid.area(level) } else { 0 }
}

/// Writes one layer of every level after level 0.
pub fn on_cpu(
    image: &Image,
    recipe: &Recipe,
    resamplers: &[Resampler],
    mut lower: Vec<&mut [u8]>,
    progress: &Progress,
) -> Result<()> {
    let info = &recipe.chain;
    let mut above = image.rows();
    let mut carry = Vec::<Texel>::new();
    for ((level, resampler), target) in (1..).zip(resamplers).zip(&mut lower) {
        let carried =
            (bytemuck::cast_slice(&carry), resampler.from.x as usize * size_of::<Texel>());
        let mut sums = zeroed(carry_texels(info, level, resampler))?;
        resample::cpu::run(
            resampler,
            if carry.is_empty() { above } else { carried },
            target,
            &mut sums,
            progress,
        )?;
        (above, carry) = ((&**target, info.level(level).pitch), sums);
    }
    let mut above = image.rows();
    for ((level, floor), target) in (1..).zip(floors(recipe)).zip(lower) {
        floor::on_cpu(&floor, above, target);
        above = (&*target, info.level(level).pitch);
    }
    Ok(())
}

/// The filters of a chain on a GPU. Each list starts at level 1.
pub struct GpuFilteredLevels {
    /// The levels that have a launch each.
    large: Vec<GpuResampler>,
    /// The remaining levels.
    small: Option<GpuSmallLevels>,
    /// The carry of each level that needs one, and its width.
    carries: Vec<Option<(Buffer<Texel, Gpu>, u32)>>,
    floors: Vec<GpuFloor>,
}

impl GpuFilteredLevels {
    /// Returns the GPU memory that [`Self::new`] allocates.
    pub fn bytes(recipe: &Recipe) -> Result<u64> {
        let level_bytes = |(level, resampler): (u32, Resampler)| {
            carry_texels(&recipe.chain, level, &resampler) * size_of::<Texel>() as u64
                + GpuResampler::bytes(&resampler)
        };
        let floors = floors(recipe).map(|floor| GpuFloor::bytes(&floor));
        Ok((1..).zip(resamplers(recipe)?).map(level_bytes).chain(floors).sum())
    }

    pub fn new(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        let resamplers = resamplers(recipe)?;
        let carry = |(level, resampler): (u32, &Resampler)| {
            let texels = carry_texels(&recipe.chain, level, resampler) as usize;
            (texels > 0).then(|| Ok((Buffer::new(gpu, texels)?, resampler.to().x))).transpose()
        };
        let carries = (1..).zip(&resamplers).map(carry).collect::<Result<_>>()?;
        let floors =
            floors(recipe).map(|floor| GpuFloor::new(gpu, floor)).collect::<Result<_>>()?;
        let levels = Self { large: Vec::new(), small: None, carries, floors };
        let small = GpuSmallLevels::new(gpu, &resamplers, |index| {
            let level = recipe.chain.level(index as u32 + 1);
            let rows = DeviceRows {
                start: Global::at(level.offset as u64),
                pitch: level.pitch as u64,
                texel_bytes: recipe.chain.format.bytes_per_pixel() as u64,
            };
            LevelTarget { rows, carry: levels.carry(index), floor: levels.floors.get(index) }
        })?;
        let large =
            &resamplers[..resamplers.len() - small.as_ref().map_or(0, GpuSmallLevels::count)];
        let large = large
            .iter()
            .map(|resampler| GpuResampler::new(gpu, resampler))
            .collect::<Result<_>>()?;
        Ok(Self { large, small, ..levels })
    }

    fn carry(&self, index: usize) -> Option<DeviceRows> {
        self.carries[index].as_ref().map(|(sums, width)| DeviceRows::of_sums(sums.global(), *width))
    }

    /// # Safety
    /// `source` and `chain` must have the recipe's sizes and formats, and may overlap only in level
    /// 0. No other thread may be queuing these levels.
    pub unsafe fn run(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        let pyramid = chain.info.pyramid;
        for layer in 0..pyramid.layers {
            let rows = |level| {
                let all = if level == 0 { source.into() } else { chain.rows(level) };
                all.starting_at(layer * pyramid.size(level).y)
            };
            let mut above = rows(0);
            for (index, resampler) in self.large.iter().enumerate() {
                let (target, carry) = (rows(index as u32 + 1), self.carry(index));
                // SAFETY: The resampler and the floor pass were built for these two levels, whose
                // memory the caller guarantees. Each carry is a separate buffer.
                unsafe { resampler.filter(above, target, carry, self.floors.get(index)) }?;
                above = carry.unwrap_or(target);
            }
            if let Some(small) = &self.small {
                // SAFETY: `above` holds the sums of the last large level, and the small levels were
                // built for the layout of this chain and for this object's carries and floor
                // passes.
                unsafe { small.run(above, chain.memory.global(), layer) }?;
            }
            for (level, floor) in (1..).zip(&self.floors) {
                // SAFETY: The floor pass was built for these two levels, whose memory the caller
                // guarantees, and different levels do not overlap.
                unsafe { floor.run(rows(level - 1), rows(level)) }?;
            }
        }
        Ok(())
    }
}
