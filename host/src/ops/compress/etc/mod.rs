//! The encoder for ETC2 and EAC.

mod cpu;
mod gpu;

use oxel_shared::compress::etc::{
    ChannelSearch, EtcFormat, Settings, SubblockSearch, TwoColorSearch,
};

use super::options::{CompressOptions, Quality};
use super::runs::chain_seconds;
use super::visibility::visibility;
use crate::base::{Progress, Result};
use crate::ops::stage::{ChainStage, GpuChainStage};
use crate::runtime::Gpu;
use crate::types::{Chain, ChainInfo, ImageInfo};

/// The time that one core takes for a GPU thread's instruction, with a block in each SIMD lane.
const INSTRUCTION_SECONDS: f64 = 19e-12;

pub struct EtcEncoder {
    settings: Settings,
    target: ChainInfo,
}

impl EtcEncoder {
    pub fn new(
        format: EtcFormat,
        content: &ImageInfo,
        target: ChainInfo,
        options: &CompressOptions,
    ) -> Self {
        let rank = match options.quality {
            Quality::Fast => 0,
            Quality::Normal => 1,
            Quality::Best => 2,
        };
        // Each array has the values for `Fast`, `Normal` and `Best`.
        let settings = Settings {
            format,
            visibility: visibility(content, options),
            subblocks: SubblockSearch {
                guesses: [1, 0, 0][rank],
                differential_bases: [1, 7, 16][rank],
                individual_bases: [1, 4, 8][rank],
                compromises: [0, 3, 3][rank],
                rounds: [0, 1, 2][rank],
                moves: [0, 9, 15][rank],
                refines_both: [0, 0, 1][rank],
            },
            two_colors: TwoColorSearch {
                min_error: [200.0, 20.0, 5.0][rank],
                axes: [1, 1, 2][rank],
                rounds: [1, 2, 3][rank],
                moves: [0, 9, 15][rank],
                sweeps: [0, 0, 1][rank],
                final_sweeps: [0, 1, 2][rank],
            },
            planes: [1, 2, 8][rank],
            channel: ChannelSearch { pairs: [1, 32, 256][rank], final_bases: [0, 4, 6][rank] },
        };
        Self { settings, target }
    }
}

impl ChainStage for EtcEncoder {
    fn target(&self) -> ChainInfo {
        self.target
    }

    fn cpu_seconds(&self) -> f64 {
        let Settings { format, .. } = self.settings;
        let channel = f64::from(channel_instructions(&self.settings));
        let instructions = match format.has_color() {
            // Most blocks of alpha are solid, and need no search.
            true => {
                f64::from(color_instructions(&self.settings))
                    + 0.25 * channel * f64::from(format.channels())
            }
            false => channel * f64::from(format.channels()),
        };
        let block_seconds = INSTRUCTION_SECONDS * instructions;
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

/// Estimates the instructions that a GPU thread runs for a block's colour, if it skips nothing.
fn color_instructions(Settings { subblocks, two_colors, planes, .. }: &Settings) -> u32 {
    let passes = 2 + subblocks.compromises;
    let bases = (passes - 1) * subblocks.differential_bases + subblocks.individual_bases;
    let scans = (800 * passes + 1_100 * bases) >> (2 * subblocks.guesses);
    let moves = (1 + subblocks.refines_both) * subblocks.rounds * subblocks.moves;
    let attempts = 3 * two_colors.axes;
    let sweeps = attempts * two_colors.sweeps + two_colors.final_sweeps;
    let clustering = attempts * (1 + 2 * two_colors.rounds) + 2 * sweeps * two_colors.moves;
    2_500 + scans + 1_300 * moves + 400 * clustering + 500 * planes
}

/// Estimates the instructions that a GPU thread runs for an EAC block.
fn channel_instructions(Settings { channel, .. }: &Settings) -> u32 {
    1_500 + 1_300 * (channel.pairs + channel.final_bases)
}
