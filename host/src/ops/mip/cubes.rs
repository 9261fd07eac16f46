//! Makes the lower levels of cube maps, filtered across the edges of their faces.
//!
//! Each level needs all six faces of the one above, so the levels are made one at a time. As in
//! [`filtered`], each reads an unrounded copy of the one above, the *carry*.

use oxel_shared::texel::Texel;
use oxel_std::launch::Buffer;

use super::{Recipe, filtered};
use crate::base::buffer::zeroed;
use crate::base::{Progress, Result};
use crate::ops::cube::CubeResampler;
use crate::ops::cube::gpu::GpuCubeResampler;
use crate::ops::resample::floor;
use crate::runtime::{DeviceRows, Gpu, GpuChain, GpuImage};
use crate::types::Image;

/// Returns the resampler of level 1, level 2 and so on, each with the number of texels in its
/// carry, which is 0 if it needs none.
fn levels(recipe: &Recipe) -> Result<Vec<(CubeResampler, u64)>> {
    let Recipe { chain, filter, .. } = *recipe;
    let image = |level| if level == 0 { recipe.source } else { chain.image(level) };
    let stacks = filtered::resamplers_of(recipe, |level| chain.pyramid.stacked_size(level))?;
    let levels = (1..).zip(stacks).map(|(level, mut stack)| {
        stack.floor = floor::after(filter, &image(level - 1), &image(level))
            .filter(|_| recipe.source.is_color());
        let resampler = CubeResampler::new(stack, filter);
        let carries = level + 1 < chain.pyramid.levels && !resampler.stores_sums();
        let carry_texels = if carries { resampler.outputs() } else { 0 };
        (resampler, carry_texels)
    });
    Ok(levels.collect())
}

/// Writes every level after level 0.
pub fn on_cpu(
    image: &Image,
    recipe: &Recipe,
    lower: Vec<&mut [u8]>,
    progress: &Progress,
) -> Result<()> {
    let mut above = image.rows();
    let mut carry = Vec::<Texel>::new();
    let mut carry_pitch = 0;
    for ((level, (resampler, carry_texels)), target) in (1..).zip(levels(recipe)?).zip(lower) {
        let source =
            if carry.is_empty() { above } else { (bytemuck::cast_slice(&carry), carry_pitch) };
        let mut sums = zeroed(carry_texels)?;
        resampler.run_on_cpu([source, above], target, &mut sums, progress)?;
        above = (&*target, recipe.chain.level(level).pitch);
        (carry, carry_pitch) = (sums, resampler.side() as usize * size_of::<Texel>());
    }
    Ok(())
}

/// The filter of each level after level 0 on a GPU, with its carry if it needs one.
pub struct GpuCubeLevels(Vec<(GpuCubeResampler, Option<Buffer<Texel, Gpu>>)>);

impl GpuCubeLevels {
    /// Returns the GPU memory that [`Self::new`] allocates.
    pub fn bytes(recipe: &Recipe) -> Result<u64> {
        let bytes = |(resampler, carry_texels): (CubeResampler, u64)| {
            GpuCubeResampler::bytes(&resampler) + carry_texels * size_of::<Texel>() as u64
        };
        Ok(levels(recipe)?.into_iter().map(bytes).sum())
    }

    pub fn new(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        let load = |(resampler, carry_texels): (CubeResampler, u64)| {
            let carry = (carry_texels > 0).then(|| Buffer::new(gpu, carry_texels as usize));
            Ok((GpuCubeResampler::new(gpu, &resampler)?, carry.transpose()?))
        };
        levels(recipe)?.into_iter().map(load).collect::<Result<_>>().map(Self)
    }

    /// # Safety
    /// `source` and `chain` must have the recipe's sizes and formats, and may overlap only in level
    /// 0. No other thread may be queuing these levels.
    pub unsafe fn run(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        let mut above = [DeviceRows::from(source); 2];
        for (level, (resampler, carry)) in (1..).zip(&self.0) {
            let target = chain.rows(level);
            // SAFETY: The resampler was built for this level and the one above, whose memory the
            // caller guarantees. The carry is a separate buffer with a texel for each output.
            let sums = unsafe { resampler.run(above, target, carry.as_ref().map(Buffer::global)) }?;
            above = [sums, target];
        }
        Ok(())
    }
}
