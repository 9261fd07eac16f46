//! Rate-distortion optimisation: a stage that runs an encoder, and then revises its blocks.

mod cpu;
mod gpu;

use oxel_shared::compress::block_grid::BlockGrid;
use oxel_shared::compress::rdo::{CHUNK, Settings};
use rayon::prelude::*;

use super::options::CompressOptions;
use super::runs::Level;
use super::visibility::visibility;
use crate::base::{Progress, Result};
use crate::ops::stage::{ChainStage, GpuChainStage};
use crate::runtime::Gpu;
use crate::types::{BlockFormat, Chain, ChainInfo, ImageInfo};

/// Strengths outside this range give no different trade-off, and their costs could overflow.
const STRENGTHS: [f32; 2] = [1e-3, 1e3];

/// The kind of block that a pass revises. BC3 and BC5 take two passes, one for each half.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Bc1,
    Bc4,
    Bc7,
    Uastc,
}

impl Part {
    /// Returns λ at strength 1. It is higher where the format's own error hides more.
    fn lambda(self) -> f32 {
        match self {
            Self::Bc1 => 8.0,
            Self::Bc4 => 1.2,
            Self::Bc7 | Self::Uastc => 1.7,
        }
    }

    /// Returns the fraction of its estimated size that a chunk aims to save at strength 1. A file
    /// shrinks less, because the estimate misses matches that the encoder's blocks already have.
    fn saving(self) -> f32 {
        match self {
            Self::Bc1 => 0.2,
            Self::Bc4 => 0.14,
            Self::Bc7 | Self::Uastc => 0.15,
        }
    }

    /// Returns the time that one core takes for a block.
    fn block_seconds(self) -> f64 {
        match self {
            Self::Bc1 | Self::Bc7 | Self::Uastc => 7e-6,
            Self::Bc4 => 5e-6,
        }
    }

    /// Returns the time that one warp takes for a block.
    fn warp_seconds(self) -> f64 {
        match self {
            Self::Bc1 | Self::Bc4 => 15e-6,
            Self::Bc7 | Self::Uastc => 27e-6,
        }
    }
}

pub struct Optimizer {
    encoder: Box<dyn ChainStage>,
    passes: Vec<(Part, Settings)>,
}

impl Optimizer {
    /// Returns `encoder` with the optimisation that the options ask for, if its format has any.
    pub fn wrap(
        encoder: Box<dyn ChainStage>,
        content: &ImageInfo,
        options: &CompressOptions,
    ) -> Box<dyn ChainStage> {
        let passes = passes(content, options);
        if passes.is_empty() { encoder } else { Box::new(Self { encoder, passes }) }
    }

    /// Estimates the time of the passes in the current thread pool. A chunk runs on one thread.
    fn revising_seconds(&self) -> f64 {
        let blocks = self.target().blocks() as f64;
        let longest = (blocks / rayon::current_num_threads() as f64).max(blocks.min(CHUNK.into()));
        self.passes.iter().map(|(part, _)| longest * part.block_seconds()).sum()
    }
}

impl ChainStage for Optimizer {
    fn target(&self) -> ChainInfo {
        self.encoder.target()
    }

    fn cpu_seconds(&self) -> f64 {
        self.encoder.cpu_seconds() + self.revising_seconds()
    }

    /// A warp revises the blocks of its chunk one after another.
    fn gpu_latency_seconds(&self) -> f64 {
        let blocks = self.target().blocks().min(CHUNK.into()) as f64;
        self.passes.iter().map(|(part, _)| blocks * part.warp_seconds()).sum()
    }

    fn run_on_cpu(&self, source: &Chain, progress: &Progress) -> Result<Chain> {
        let [encoding, revising] = progress.split(self.encoder.cpu_seconds() / self.cpu_seconds());
        let mut chain = self.encoder.run_on_cpu(source, &encoding)?;
        let info = chain.info;
        let meter = revising.meter(info.blocks());
        let block_bytes = info.format.row().block_bytes as usize;
        let levels = Level::all(source, info);
        levels.par_iter().zip(chain.levels_mut()).try_for_each(|(level, blocks)| {
            let chunks = blocks.par_chunks_mut(CHUNK as usize * block_bytes).enumerate();
            chunks.try_for_each_init(cpu::Scratch::new, |scratch, (number, blocks)| {
                let first = number as u64 * u64::from(CHUNK);
                for (part, settings) in &self.passes {
                    cpu::Chunk { settings, level, first, blocks, scratch }.revise(*part);
                }
                meter.add((blocks.len() / block_bytes) as u64)
            })
        })?;
        Ok(chain)
    }

    fn gpu_bytes(&self) -> u64 {
        self.encoder.gpu_bytes()
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuChainStage>> {
        Ok(Box::new(gpu::Optimizer::new(gpu, self)?))
    }
}

/// Returns the passes that the options ask for.
fn passes(content: &ImageInfo, options: &CompressOptions) -> Vec<(Part, Settings)> {
    use BlockFormat::*;
    // Each part is given with the channel that it stores, if it stores only one.
    let parts: &[_] = match options.format.block_format().filter(|_| options.rdo > 0.0) {
        Some(Bc1) => &[(Part::Bc1, 0)],
        Some(Bc3) => &[(Part::Bc4, 3), (Part::Bc1, 0)],
        Some(Bc4) => &[(Part::Bc4, 0)],
        Some(Bc5) => &[(Part::Bc4, 0), (Part::Bc4, 1)],
        Some(Bc7) => &[(Part::Bc7, 0)],
        Some(Uastc) => &[(Part::Uastc, 0)],
        Some(Bc6h | Bc6hSigned | Etc2Rgb | Etc2Rgba1 | Etc2Rgba | EacR | EacRg | Astc | Etc1s)
        | None => &[],
    };
    let strength = options.rdo.clamp(STRENGTHS[0], STRENGTHS[1]);
    let pass = |(half, &(part, channel)): (u32, &(Part, u32))| {
        let settings = Settings {
            lambda: part.lambda() * strength,
            target: 1.0 - (part.saving() * (strength * strength).min(strength.sqrt())).min(0.5),
            stride: options.format.row().block_bytes,
            offset: 8 * half,
            channel,
            visibility: visibility(content, options),
        };
        (part, settings)
    };
    (0..).zip(parts).map(pass).collect()
}

/// Returns the number of chunks in all levels of a chain.
fn chunks(info: ChainInfo) -> u64 {
    let grid = |level| BlockGrid::new(info.pyramid, level, info.format.row().block_size);
    (0..info.pyramid.levels).map(|level| grid(level).blocks().div_ceil(CHUNK.into())).sum()
}
