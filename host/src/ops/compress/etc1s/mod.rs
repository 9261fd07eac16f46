//! The encoder for ETC1S.

mod cpu;
mod gpu;
mod schedule;
mod tables;

use oxel_shared::compress::etc1s::{Action, Layout, MAX_ENTRIES, SEGMENTS, Settings, Step};
use oxel_shared::compress::visibility::Visibility;

use self::schedule::Effort;
use super::options::{CompressOptions, Quality};
use super::runs::Level;
use super::visibility::visibility;
use crate::base::{Progress, Result};
use crate::ops::stage::{ChainStage, GpuChainStage};
use crate::runtime::Gpu;
use crate::types::{Chain, ChainInfo, Color, ImageInfo};

/// The weight of an error in luma in sRGB colour. It costs about 0.2 dB of PSNR, and keeps coloured
/// text and edges sharp.
const LUMA_WEIGHT: u32 = 8;
/// Beyond this strength a file hardly shrinks, and the costs could overflow.
const MAX_STRENGTH: f32 = 100.0;
/// The time that one core takes for a GPU thread's instruction.
const INSTRUCTION_SECONDS: f64 = 25e-12;

pub struct Etc1sEncoder {
    settings: Settings,
    /// The final number of slots in the selector codebook.
    slots: u32,
    /// The number of blocks in all slices.
    blocks: u64,
    steps: Vec<Step>,
    target: ChainInfo,
}

impl Etc1sEncoder {
    pub fn new(content: &ImageInfo, target: ChainInfo, options: &CompressOptions) -> Self {
        let strength = options.rdo.min(MAX_STRENGTH);
        let settings = Settings {
            lambda: 0.3 + 12.0 * strength * strength.sqrt().sqrt(),
            slices: target.format.row().block_bytes / 8,
            second_channel: if target.has_green_in_alpha { 1 } else { 3 },
            luma_weight: if target.color == Color::Srgb { LUMA_WEIGHT } else { 0 },
            visibility: match target.has_green_in_alpha {
                true => Visibility::DATA,
                false => visibility(content, options),
            },
        };
        let blocks = target.blocks() * u64::from(settings.slices);
        // A high λ leaves most of a large codebook unused, and the search would only take longer.
        let slots = ((MAX_ENTRIES as f32 / (1.0 + 4.25 * strength)) as u32).max(1024);
        // Spare slots give each block of a tiny image a good chance of its own selector.
        let slots = u64::from(slots).min(8 + 4 * blocks) as u32 / SEGMENTS * SEGMENTS;
        // Where most blocks can have a selector of their own, it takes more rounds to fill the
        // slots.
        let extra = if blocks <= 2 * u64::from(slots) { 2 } else { 0 };
        let effort = match options.quality {
            Quality::Fast => Effort { doublings: 5, samples_per_slot: 8, refinements: 0 },
            Quality::Normal => {
                Effort { doublings: 5, samples_per_slot: 16, refinements: 1 + extra }
            }
            Quality::Best => Effort { doublings: 6, samples_per_slot: 32, refinements: 4 },
        };
        Self { settings, slots, blocks, steps: schedule::steps(blocks, slots, effort), target }
    }

    /// Estimates the instructions that GPU threads run for all of a step.
    fn work(&self, step: &Step) -> u64 {
        step.items(self.blocks) * u64::from(instructions(step))
    }
}

impl ChainStage for Etc1sEncoder {
    fn target(&self) -> ChainInfo {
        self.target
    }

    fn cpu_seconds(&self) -> f64 {
        let work: u64 = self.steps.iter().map(|step| self.work(step)).sum();
        INSTRUCTION_SECONDS * work as f64 / rayon::current_num_threads() as f64
    }

    fn run_on_cpu(&self, source: &Chain, progress: &Progress) -> Result<Chain> {
        let meter = progress.meter(self.steps.iter().map(|step| self.work(step)).sum());
        let levels = Level::all(source, self.target);
        let encoder = cpu::Encoder::new(&self.settings, levels, self.slots)?;
        for step in &self.steps {
            encoder.run(step, |items| meter.add(items * u64::from(instructions(step))))?;
        }
        Chain::filled(self.target, |levels| {
            encoder.store(levels);
            Ok(())
        })
    }

    fn gpu_bytes(&self) -> u64 {
        4 * u64::from(Layout::words(self.slots)) + 8 * u64::from(Layout::sums(self.slots))
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuChainStage>> {
        Ok(Box::new(gpu::Compressor::new(gpu, &gpu.speed(), self)?))
    }
}

/// Estimates the instructions that a GPU thread runs for an item of a step, on average.
fn instructions(step: &Step) -> u32 {
    match step.action {
        Action::Reset | Action::Clear | Action::Update | Action::Census | Action::Limit => 1_000,
        Action::Start => 20_000,
        Action::Link | Action::Relink => 5_000,
        Action::Train | Action::Finish => 10_000 + 26 * step.slots,
    }
}
