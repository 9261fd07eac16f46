//! The stage that raises each level's roughness by the variance of the normals under it.

use std::fmt;
use std::sync::Arc;

use glam::UVec2;
use oxel_gpu::material::{RoughenImages, roughen};
use oxel_shared::material::roughness::{
    Footprint, NormalReduction, NormalSource, RoughnessChannels,
};
use oxel_shared::storage::Storage;
use oxel_shared::texel::Texel;
use oxel_std::Global;
use oxel_std::launch::{Buffer, Plain};
use rayon::prelude::*;

use super::{PTX, blocks};
use crate::base::buffer::zeroed;
use crate::base::simd::{self, vectorised};
use crate::base::{Progress, Result, require};
use crate::ops::stage::{ChainStage, GpuChainStage};
use crate::runtime::{Gpu, GpuChain, GpuImage};
use crate::types::{Chain, ChainInfo, Image, ImageInfo};

/// The time that one core takes for a texel of the normal map, in seconds.
const TEXEL_SECONDS: f64 = 12e-9;

/// A normal map that options own.
#[derive(Clone, PartialEq)]
pub struct NormalMap {
    info: ImageInfo,
    pixels: Arc<Vec<u8>>,
    source: NormalSource,
}

impl NormalMap {
    pub fn new(image: &Image) -> Self {
        let has_z = image.any_texel(|texel| texel.rgb.z != 0.0);
        let source = if has_z { NormalSource::Xyz } else { NormalSource::Xy };
        Self { info: image.info(), pixels: image.shared_pixels(), source }
    }
}

impl fmt::Debug for NormalMap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "NormalMap({:?})", self.info)
    }
}

#[derive(Clone, Copy)]
struct Step {
    reduction: NormalReduction,
    /// The level that has the size of the result, if any has.
    level: Option<u32>,
}

impl Step {
    fn texels(&self) -> u64 {
        u64::from(self.reduction.to.x) * u64::from(self.reduction.to.y)
    }
}

#[derive(Clone)]
pub struct Roughen {
    normals: NormalMap,
    channels: RoughnessChannels,
    steps: Vec<Step>,
    info: ChainInfo,
}

impl Roughen {
    /// Creates the stage for a chain of one layer that `info` describes.
    pub fn new(normals: &NormalMap, channels: RoughnessChannels, info: ChainInfo) -> Result<Self> {
        require!(!normals.info.is_grey(), "the normal map for the roughness is greyscale");
        let size = UVec2::new(normals.info.width, normals.info.height);
        let mut next = NormalReduction {
            storage: normals.info.format.storage(),
            source: normals.source,
            flips: info.is_bottom_up.into(),
            from: size,
            to: size,
        };
        let mut steps = Vec::new();
        for level in 0..info.pyramid.levels {
            let size = info.pyramid.size(level);
            // A level with no fewer texels than the normal map needs no step. A much smaller one
            // takes several, so that no thread has a long loop.
            while next.from.cmpgt(size).any() {
                let is_far = next.from.cmpgt(2 * size + 1);
                let to = if is_far.any() {
                    UVec2::select(is_far, next.from / 2, next.from)
                } else {
                    size
                };
                steps.push(Step {
                    reduction: NormalReduction { to, ..next },
                    level: (to == size).then_some(level),
                });
                let (storage, source) = (Storage::RGBA32F, NormalSource::Moments);
                next = NormalReduction { storage, source, flips: 0, from: to, to };
            }
        }
        Ok(Self { normals: normals.clone(), channels, steps, info })
    }
}

impl ChainStage for Roughen {
    fn target(&self) -> ChainInfo {
        self.info
    }

    fn is_in_place(&self) -> bool {
        true
    }

    fn cpu_seconds(&self) -> f64 {
        let ImageInfo { width, height, .. } = self.normals.info;
        TEXEL_SECONDS * f64::from(width) * f64::from(height) / rayon::current_num_threads() as f64
    }

    fn run_on_cpu(&self, source: &Chain, _progress: &Progress) -> Result<Chain> {
        let mut chain = source.clone();
        let mut levels = chain.levels_mut();
        let mut moments = Vec::<Texel>::new();
        for step @ Step { reduction, level } in &self.steps {
            let source = match reduction.source {
                NormalSource::Xyz | NormalSource::Xy => &self.normals.pixels[..],
                NormalSource::Moments => bytemuck::cast_slice(&moments),
            };
            let width = reduction.to.x as usize;
            let mut gathered = zeroed::<Texel>(step.texels())?;
            let rows = gathered.par_chunks_mut(width).enumerate();
            rows.for_each_init(Vec::new, |scratch, (y, row)| {
                gather_row(reduction, source, y as u32, scratch, row);
            });
            moments = gathered;
            if let Some(level) = level {
                let pitch = self.info.level(*level).pitch;
                let rows = levels[*level as usize].par_chunks_mut(pitch);
                rows.zip(moments.par_chunks(width)).for_each_init(
                    || vec![Texel::ZERO; width],
                    |texels, (stored, moments)| {
                        simd::unpack(self.channels.storage, stored, texels);
                        widen_row(&self.channels, moments, texels);
                        simd::pack(self.channels.storage, texels, stored);
                    },
                );
            }
        }
        Ok(chain)
    }

    fn gpu_bytes(&self) -> u64 {
        let texels: u64 = self.steps.iter().map(Step::texels).sum();
        self.normals.info.bytes() + texels * size_of::<Texel>() as u64
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuChainStage>> {
        let NormalMap { info, pixels, .. } = &self.normals;
        let with_moments = |step: &Step| Ok((*step, Buffer::new(gpu, step.texels() as usize)?));
        Ok(Box::new(GpuRoughen {
            kernel: Plain::new(gpu, PTX)?,
            normals: gpu.upload(&Image::borrowed(*info, pixels, info.row_bytes())?)?,
            channels: self.channels,
            steps: self.steps.iter().map(with_moments).collect::<Result<_>>()?,
        }))
    }
}

vectorised! {
    /// Computes row `y` of the moments. `scratch` receives the source rows that it covers.
    fn gather_row(
        reduction: &NormalReduction,
        source: &[u8],
        y: u32,
        scratch: &mut Vec<Texel>,
        moments: &mut [Texel],
    ) {
        let NormalReduction { storage, from, to, .. } = *reduction;
        let width = from.x as usize;
        let pitch = width * storage.bytes() as usize;
        let rows = Footprint::new(y, from.y, to.y);
        scratch.resize(width * (rows.last - rows.first + 1) as usize, Texel::ZERO);
        for (y, texels) in (rows.first..).zip(scratch.chunks_mut(width)) {
            simd::unpack(storage, &source[reduction.stored_row(y) as usize * pitch..][..pitch], texels);
        }
        for texel in scratch.iter_mut() {
            *texel = reduction.moments_of(*texel);
        }
        for (x, moments) in (0..).zip(moments) {
            *moments = NormalReduction::gather(
                Footprint::new(x, from.x, to.x),
                rows,
                #[inline(always)] |x, y| scratch[(y - rows.first) as usize * width + x as usize],
            );
        }
    }

    fn widen_row(channels: &RoughnessChannels, moments: &[Texel], texels: &mut [Texel]) {
        for (texel, moments) in texels.iter_mut().zip(moments) {
            *texel = channels.widen(*texel, moments.alpha);
        }
    }
}

struct GpuRoughen {
    kernel: Plain<roughen, Gpu>,
    normals: GpuImage,
    channels: RoughnessChannels,
    /// Each step, with the moments that it makes.
    steps: Vec<(Step, Buffer<Texel, Gpu>)>,
}

impl GpuChainStage for GpuRoughen {
    unsafe fn run(&self, _: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        let mut source = self.normals.memory.global();
        for (Step { reduction, level }, moments) in &self.steps {
            let level = level.map_or(Global::at(0), |level| chain.rows(level).start);
            let images = RoughenImages { source, moments: moments.global(), level };
            let blocks = blocks(reduction.to, self.kernel.resident_blocks());
            // SAFETY: The normals and the moments are this stage's own allocations, each of the
            // size that the steps give. The caller guarantees the chain, whose level has that size
            // too.
            unsafe { self.kernel.launch(blocks, (*reduction, self.channels, images)) }?;
            source = images.moments.cast();
        }
        Ok(())
    }
}
