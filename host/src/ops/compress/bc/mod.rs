//! The encoder for BC1, BC3, BC4, BC5 and BC7.

mod cpu;
mod gpu;

use oxel_shared::compress::bc7::Search;
use oxel_shared::compress::line::Effort;
use oxel_shared::compress::{BcFormat, Settings};

use super::options::{CompressOptions, Quality};
use super::runs::chain_seconds;
use super::visibility::visibility;
use crate::base::{Progress, Result};
use crate::ops::stage::{ChainStage, GpuChainStage};
use crate::runtime::Gpu;
use crate::types::{Chain, ChainInfo, ImageInfo};

pub struct BcEncoder {
    settings: Settings,
    target: ChainInfo,
}

impl BcEncoder {
    pub fn new(
        bc_format: BcFormat,
        content: &ImageInfo,
        target: ChainInfo,
        options: &CompressOptions,
    ) -> Self {
        let settings = Settings {
            format: bc_format,
            effort: options.quality.effort(bc_format),
            search: options.quality.search(),
            visibility: visibility(content, options),
        };
        Self { settings, target }
    }
}

impl ChainStage for BcEncoder {
    fn target(&self) -> ChainInfo {
        self.target
    }

    fn cpu_seconds(&self) -> f64 {
        let pass_seconds = match self.settings.format {
            BcFormat::Bc1 | BcFormat::Bc4 | BcFormat::Bc5 => 5e-9,
            // Most blocks are opaque, and need no passes for their alpha.
            BcFormat::Bc3 => 3e-9,
            BcFormat::Bc7 => 15e-9,
        };
        let block_seconds = pass_seconds * f64::from(passes(&self.settings));
        chain_seconds(self.target, block_seconds)
    }

    fn run_on_cpu(&self, source: &Chain, progress: &Progress) -> Result<Chain> {
        cpu::make(source, self.target, &self.settings, progress)
    }

    fn gpu_bytes(&self) -> u64 {
        0
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuChainStage>> {
        Ok(Box::new(gpu::Compressor::new(gpu, self.settings)?))
    }
}

const fn effort(rounds: u32, trials: u32, regressions: u32) -> Effort {
    Effort { rounds, trials, regressions }
}

impl Quality {
    fn effort(self, bc_format: BcFormat) -> Effort {
        match (self, bc_format) {
            (Self::Fast, BcFormat::Bc7) => effort(1, 1, 2),
            (Self::Fast, BcFormat::Bc1 | BcFormat::Bc3 | BcFormat::Bc4 | BcFormat::Bc5) => {
                effort(1, 1, 1)
            }
            (Self::Normal, BcFormat::Bc7) => effort(1, 8, 1),
            (Self::Normal, BcFormat::Bc1 | BcFormat::Bc3 | BcFormat::Bc4 | BcFormat::Bc5) => {
                effort(1, 4, 2)
            }
            (Self::Best, _) => effort(3, 8, 2),
        }
    }

    /// Returns the BC7 search settings. Above `Fast`, the candidates fill whole rounds of a GPU
    /// thread group, so that no lane idles.
    fn search(self) -> Search {
        let (
            [single_subset, two_subset_partitions, modes_per_partition, mode_0, mode_2],
            regressions,
            finalists,
        ) = match self {
            Self::Fast => ([2, 1, 2, 0, 0], 1, 1),
            Self::Normal => ([5, 4, 2, 1, 2], 1, 1),
            Self::Best => ([13, 16, 3, 5, 6], 2, 3),
        };
        let quick = effort(1, 1, regressions);
        Search {
            single_subset,
            two_subset_partitions,
            modes_per_partition,
            mode_0,
            mode_2,
            quick,
            finalists,
        }
    }
}

/// Estimates the work for one block, in passes over its texels.
fn passes(Settings { format: bc_format, effort, search, .. }: &Settings) -> u32 {
    let line = |effort: &Effort| 2 + effort.rounds * effort.trials * (effort.regressions + 2);
    match bc_format {
        BcFormat::Bc7 => {
            3 * (search.candidates() * line(&search.quick) + search.finalists * line(effort))
        }
        // With several rounds, BC1 fits its three-colour palette too.
        BcFormat::Bc1 if effort.rounds > 1 => 2 * line(effort),
        BcFormat::Bc1 | BcFormat::Bc4 => line(effort),
        BcFormat::Bc3 | BcFormat::Bc5 => 2 * line(effort),
    }
}
