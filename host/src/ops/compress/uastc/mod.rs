//! The encoder for UASTC. It has two stages: the fit, and the transcoding hints.

mod cpu;
mod gpu;
mod hints;
#[cfg(test)]
mod tests;

use oxel_shared::compress::line::Effort;
use oxel_shared::compress::uastc::Settings;

pub use self::hints::UastcHints;
use super::options::{CompressOptions, Quality};
use super::runs::chain_seconds;
use super::visibility::visibility;
use crate::base::{Progress, Result};
use crate::ops::stage::{ChainStage, GpuChainStage};
use crate::runtime::Gpu;
use crate::types::{Chain, ChainInfo, ImageInfo};

/// The time that one core takes for a GPU thread's instruction, with a block in each SIMD lane.
const INSTRUCTION_SECONDS: f64 = 30e-12;

/// The stage that fits the blocks. It leaves their hints zero, so [`UastcHints`] must wrap it.
pub struct UastcEncoder {
    settings: Settings,
    target: ChainInfo,
}

impl UastcEncoder {
    pub fn new(content: &ImageInfo, target: ChainInfo, options: &CompressOptions) -> Self {
        let (single_subset, patterns, mode_6_trials, finalists, rounds) = match options.quality {
            Quality::Fast => (4, [1, 0, 0], 1, 0, 1),
            Quality::Normal => (7, [2, 1, 1], 2, 1, 1),
            Quality::Best => (12, [6, 3, 3], 2, 3, 3),
        };
        let settings = Settings {
            single_subset,
            patterns,
            mode_6_trials,
            finalists,
            effort: Effort { rounds, trials: 8, regressions: 1 },
            visibility: visibility(content, options),
        };
        Self { settings, target }
    }
}

impl ChainStage for UastcEncoder {
    fn target(&self) -> ChainInfo {
        self.target
    }

    fn cpu_seconds(&self) -> f64 {
        cpu_seconds(instructions(&self.settings), self.target)
    }

    fn run_on_cpu(&self, source: &Chain, progress: &Progress) -> Result<Chain> {
        cpu::make(source, self.target, &self.settings, progress)
    }

    fn gpu_bytes(&self) -> u64 {
        0
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuChainStage>> {
        Ok(Box::new(gpu::Compressor::new(gpu, &gpu.speed(), self.settings)?))
    }
}

/// Estimates the instructions that a GPU thread runs to fit an opaque block.
fn instructions(settings: &Settings) -> u32 {
    let Settings { patterns, finalists, effort, .. } = *settings;
    let families = patterns.iter().filter(|&&count| count > 0).count() as u32;
    let final_trials = finalists * effort.rounds * effort.trials;
    8_000 * families + 9_000 * settings.candidates() + 6_500 * final_trials
}

/// Estimates the time for a `chain` whose blocks each take a GPU thread this many `instructions`.
fn cpu_seconds(instructions: u32, chain: ChainInfo) -> f64 {
    chain_seconds(chain, INSTRUCTION_SECONDS * f64::from(instructions))
}
