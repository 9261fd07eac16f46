//! The encoder for ASTC.

mod cpu;
mod gpu;
mod tables;

use std::sync::Arc;

use oxel_shared::compress::astc::{Content, Effort, Metric, Search, Settings};
use oxel_shared::compress::visibility::{ALPHA_WEIGHT, CROSSING_PENALTY, Visibility};

use self::cpu::Scratch;
use self::tables::Tables;
use super::options::{CompressOptions, Quality};
use super::runs::{chain_seconds, encode_runs};
use super::visibility::visibility;
use crate::base::{Progress, Result};
use crate::ops::stage::{ChainStage, GpuChainStage};
use crate::runtime::Gpu;
use crate::types::{Chain, ChainInfo, Color, ImageInfo};

/// The time that one core takes for a GPU thread's instruction, with a block in each SIMD lane.
const INSTRUCTION_SECONDS: f64 = 16e-12;
/// The texels of the largest block in which alpha 0 and 255 stay near their values. In a larger one
/// that bound would cost one to three decibels of visible error.
const MAX_DRIFT_LIMITED_TEXELS: u32 = 25;
/// The texels of the largest block that can have a weight for each, and so can always keep the
/// result of an alpha test.
const MAX_EXACT_TEXELS: u32 = 64;
/// The error of a texel that crosses the alpha test in a larger block. It is about that of showing
/// grey on a black background.
const FLIP_PENALTY: f32 = 5e4;

pub struct AstcEncoder {
    settings: Settings,
    tables: Arc<Tables>,
    /// An estimate of the instructions that a GPU thread runs for one block.
    instructions: u32,
    target: ChainInfo,
}

impl AstcEncoder {
    pub fn new(content: &ImageInfo, target: ChainInfo, options: &CompressOptions) -> Self {
        let block = target.format.row().block_size;
        let texels = block.element_product();
        let (search, effort, texel_instructions) = match (options.quality, texels) {
            (Quality::Fast, ..=36) => (search([1, 1, 1, 0], [1, 1], 1), effort(4, 1, 0), 7_000),
            // Partitions gain less in a larger block, and cost more to rate.
            (Quality::Fast, _) => (search([1, 1, 0, 0], [0, 0], 1), effort(4, 1, 0), 4_500),
            // Only in the smallest block is the decoder's rounding worth an exact sweep.
            (Quality::Normal, 16) => (search([1, 1, 1, 0], [4, 2], 3), effort(4, 1, 1), 13_000),
            (Quality::Normal, _) => (search([1, 1, 1, 0], [4, 2], 3), effort(4, 1, 0), 11_000),
            (Quality::Best, _) => (search([1, 2, 3, 2], [16, 8], 6), effort(16, 3, 1), 50_000),
        };
        let tables = Tables::shared(block, if search.divisions[3] > 0 { 3 } else { 2 });
        let metric = metric(content, target, options);
        let settings = Settings { directory: tables.directory, metric, search, effort };
        Self { settings, tables, instructions: texels * texel_instructions, target }
    }
}

impl ChainStage for AstcEncoder {
    fn target(&self) -> ChainInfo {
        self.target
    }

    fn cpu_seconds(&self) -> f64 {
        let block_seconds = INSTRUCTION_SECONDS * f64::from(self.instructions);
        chain_seconds(self.target, block_seconds)
    }

    fn run_on_cpu(&self, source: &Chain, progress: &Progress) -> Result<Chain> {
        encode_runs(source, self.target, progress, Scratch::new, |scratch, level, first, target| {
            cpu::encode_run(&self.settings, &self.tables, scratch, (level, first), target);
        })
    }

    fn gpu_bytes(&self) -> u64 {
        self.tables.bytes.len() as u64
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuChainStage>> {
        Ok(Box::new(gpu::Compressor::new(gpu, self)?))
    }
}

fn search(divisions: [u8; 4], matches: [u32; 2], candidates: u32) -> Search {
    Search { divisions, matches, candidates }
}

fn effort(range_trials: u32, iterations: u32, exact_sweeps: u32) -> Effort {
    Effort { range_trials, iterations, exact_sweeps }
}

fn metric(image: &ImageInfo, target: ChainInfo, options: &CompressOptions) -> Metric {
    let texels = target.format.row().block_size.element_product();
    let mut visibility = visibility(image, options);
    let (content, color_weight) = if options.is_normal {
        // A normal's x is in three channels, and its y in one.
        (Content::Normal, 1.0 / 3.0)
    } else if !image.has_alpha() {
        (Content::Rgb, 1.0)
    } else {
        (Content::Rgba, if visibility == Visibility::DATA { 1.0 } else { 1.0 / ALPHA_WEIGHT })
    };
    if texels > MAX_DRIFT_LIMITED_TEXELS {
        visibility = visibility.without_drift_limit();
    }
    let penalty = if texels > MAX_EXACT_TEXELS { FLIP_PENALTY } else { CROSSING_PENALTY };
    let crossing_penalty = if visibility.has_bounds() { penalty } else { 0.0 };
    let is_srgb = (target.color == Color::Srgb).into();
    Metric { visibility, color_weight, crossing_penalty, content, is_srgb }
}

#[cfg(test)]
mod tests {
    use oxel_gpu::compress::astc::THREADS;
    use oxel_shared::compress::astc::survey_words;

    use super::*;
    use crate::ops::watchdog::gpus::GTX_1650;
    use crate::ops::watchdog::launch_waves;
    use crate::types::{Format, Image};

    /// Every supported GPU gives a thread block 64 KiB of shared memory.
    #[test]
    fn every_block_size_fits_the_working_memory() {
        for format in Format::ALL.iter().filter(|format| format.is_astc()) {
            let tables = Tables::shared(format.row().block_size, 3);
            let words =
                tables.fit_words.into_iter().fold(survey_words(&tables.directory), u32::max);
            assert!(words as usize <= cpu::MAX_MEMORY_WORDS, "{format}");
            assert!(4 * THREADS * words <= 64 << 10, "{format}");
        }
    }

    /// At 8×8, each of a GTX 1650's 14 multiprocessors holds two warps. On an H200, a warp takes 22
    /// million cycles for such blocks of foliage at `best`.
    #[test]
    fn no_launch_nears_the_watchdog_on_a_small_gpu() {
        let image = Image::new(ImageInfo::new(1, 1, Format::Rgba8).unwrap(), vec![0; 4]).unwrap();
        let target = ChainInfo { format: Format::Astc8x8, ..Chain::from(&image).info };
        let options = CompressOptions::new(target.format).quality(Quality::Best);
        let encoder = AstcEncoder::new(&image.info(), target, &options);
        let waves = launch_waves(&GTX_1650, 28 * THREADS, encoder.instructions);
        assert!(f64::from(waves) * 22e6 / GTX_1650.clock < 0.5, "{waves} waves");
    }
}
