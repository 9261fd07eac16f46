//! The encoder for BC6H.

mod cpu;
mod gpu;

use oxel_shared::compress::bc6h::Settings;

use super::options::Quality;
use super::runs::chain_seconds;
use crate::base::{Progress, Result};
use crate::ops::stage::{ChainStage, GpuChainStage};
use crate::runtime::Gpu;
use crate::types::{Chain, ChainInfo};

/// The time that one core takes for a GPU thread's instruction, with a block in each SIMD lane.
const INSTRUCTION_SECONDS: f64 = 25e-12;

pub struct Bc6hEncoder {
    settings: Settings,
    target: ChainInfo,
}

impl Bc6hEncoder {
    pub fn new(is_signed: bool, target: ChainInfo, quality: Quality) -> Self {
        let [one_region_attempts, partitions, retries, rounds] = match quality {
            Quality::Fast => [1, 1, 0, 1],
            Quality::Normal => [3, 2, 2, 2],
            Quality::Best => [8, 8, 16, 3],
        };
        let is_signed = is_signed.into();
        let settings = Settings { is_signed, one_region_attempts, partitions, retries, rounds };
        Self { settings, target }
    }
}

impl ChainStage for Bc6hEncoder {
    fn target(&self) -> ChainInfo {
        self.target
    }

    fn cpu_seconds(&self) -> f64 {
        let block_seconds = INSTRUCTION_SECONDS * f64::from(instructions(&self.settings));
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

/// Estimates the instructions that a GPU thread runs for one block.
fn instructions(settings: &Settings) -> u32 {
    let Settings { one_region_attempts, partitions, retries, rounds, .. } = *settings;
    let attempts = 2_000 * one_region_attempts + 4_000 * (partitions + retries);
    12_000 + 2_000 * partitions + rounds * attempts
}
