//! The lower levels of a chain whose filter is not the box: a step of the resampler for each.
//!
//! A step writes its level, and the same unrounded, the *carry*, for the next step to read. Where a
//! level is plain floats it is its own carry. The [floor] is applied once
//! all the levels are made, so that the carries stay linear.

use oxel_shared::convert::Weighting;
use oxel_shared::resample::{AlphaSteps, Decoder, decoder_and_encoder};
use oxel_shared::texel::Texel;
use oxel_std::launch::Buffer;

use super::Recipe;
use crate::base::Result;
use crate::base::buffer::zeroed;
use crate::ops::resample::floor::{self, Floor};
use crate::ops::resample::gpu::{GpuFloor, GpuStep};
use crate::ops::resample::{self, Shape, Step};
use crate::runtime::{Gpu, GpuChain, GpuImage, Rows};
use crate::types::{ChainInfo, Image, ImageInfo};

/// The steps that make level 1, level 2 and so on.
pub fn steps(recipe: &Recipe) -> Result<Vec<Step>> {
    let Recipe { conversion, chain: ChainInfo { pyramid, .. }, filter, wrap, .. } = *recipe;
    let alpha = AlphaSteps {
        multiply: conversion.weighting != Weighting::None,
        divide: conversion.weighting == Weighting::MultiplyAndDivide,
        opaque: false,
    };
    let source = (conversion.source, conversion.source_transfer);
    let (decoder, encoder) =
        decoder_and_encoder(source, (conversion.target, conversion.target_transfer), alpha, 1.0);
    let step = |level| {
        let sizes = [pyramid.size(level - 1), pyramid.size(level)];
        let decoder = if level == 1 { decoder } else { Decoder::CARRY };
        Step::new(sizes, [&Shape::Scaled(filter); 2], wrap, (decoder, encoder))
    };
    (1..pyramid.levels).map(step).collect()
}

/// The last pass over one layer of level 1, level 2 and so on, if the levels need it.
fn floors(recipe: &Recipe) -> impl Iterator<Item = Floor> {
    let layer = |level| {
        let image = if level == 0 { recipe.source } else { recipe.chain.image(level) };
        ImageInfo { height: recipe.chain.pyramid.size(level).y, ..image }
    };
    let floor = move |level| floor::after(recipe.filter, &layer(level - 1), &layer(level));
    (1..recipe.chain.pyramid.levels).filter(|_| recipe.source.is_color()).filter_map(floor)
}

/// The texels in the carry of the step that makes a layer of `level`.
fn carry_texels(info: &ChainInfo, level: u32, step: &Step) -> u64 {
    let carries = level + 1 < info.pyramid.levels && !step.encoder.stores_sums();
    if carries { info.pyramid.area(level) } else { 0 }
}

/// Writes the levels after level 0 of one layer, by `steps`.
pub fn on_cpu(
    image: &Image,
    recipe: &Recipe,
    steps: &[Step],
    mut lower: Vec<&mut [u8]>,
) -> Result<()> {
    let info = &recipe.chain;
    let (mut above, mut carry) = (image.rows(), Vec::<Texel>::new());
    for ((level, step), target) in (1..).zip(steps).zip(&mut lower) {
        let carried = (bytemuck::cast_slice(&carry), step.from.x as usize * size_of::<Texel>());
        let mut sums = zeroed(carry_texels(info, level, step))?;
        resample::cpu::run(
            step,
            if carry.is_empty() { above } else { carried },
            target,
            &mut sums,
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

/// The steps on a GPU, each with its carry, and then the floors.
pub struct OnGpu(Vec<(GpuStep, Option<Buffer<Texel, Gpu>>)>, Vec<GpuFloor>);

impl OnGpu {
    /// Returns the GPU memory that [`Self::new`] allocates.
    pub fn bytes(recipe: &Recipe) -> Result<u64> {
        let step_bytes = |(level, step): (u32, Step)| {
            carry_texels(&recipe.chain, level, &step) * size_of::<Texel>() as u64
                + GpuStep::bytes(&step)
        };
        let floors = floors(recipe).map(|floor| GpuFloor::bytes(&floor));
        Ok((1..).zip(steps(recipe)?).map(step_bytes).chain(floors).sum())
    }

    pub fn new(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        let load = |(level, step): (u32, Step)| {
            let texels = carry_texels(&recipe.chain, level, &step) as usize;
            let carry = (texels > 0).then(|| Buffer::new(gpu, texels)).transpose()?;
            Ok((GpuStep::new(gpu, &step)?, carry))
        };
        let floors =
            floors(recipe).map(|floor| GpuFloor::new(gpu, floor)).collect::<Result<_>>()?;
        Ok(Self((1..).zip(steps(recipe)?).map(load).collect::<Result<_>>()?, floors))
    }

    /// # Safety
    /// `source` and `chain` are of the recipe's sizes and formats, and overlap in level 0 at most.
    /// No other thread is queuing this.
    pub unsafe fn run(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        let pyramid = chain.info.pyramid;
        for layer in 0..pyramid.layers {
            let rows = |level| {
                let all = if level == 0 { source.into() } else { chain.rows(level) };
                all.below(layer * pyramid.size(level).y)
            };
            let mut above = rows(0);
            for (level, (step, carry)) in (1..).zip(&self.0) {
                let (size, target) = (pyramid.size(level), rows(level));
                let carry = carry.as_ref().map(|sums| Rows::of_sums(sums.global(), size.x));
                // SAFETY: The step and the floor were built for these two levels, and each carry
                // is its own buffer.
                unsafe { step.filter(above, target, carry, self.1.get(level as usize - 1)) }?;
                above = carry.unwrap_or(target);
            }
            for (level, floor) in (1..).zip(&self.1) {
                // SAFETY: The pass was built for these two levels.
                unsafe { floor.run(rows(level - 1), rows(level)) }?;
            }
        }
        Ok(())
    }
}
