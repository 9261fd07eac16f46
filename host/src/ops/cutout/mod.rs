//! Cut-outs: bleeding colour into transparent texels, and preserving alpha-test coverage.

mod cpu;
mod gpu;

use oxel_shared::bake::bleed;
use oxel_shared::bake::coverage::{BINS, Coverage};

use super::stage::{ChainStage, GpuChainStage};
use crate::base::{Progress, Result, require};
use crate::runtime::Gpu;
use crate::types::{Alpha, Chain, ChainInfo, Format, Wrap};

/// The stage that bleeds every level, and then preserves coverage if asked to.
#[derive(Clone, Copy)]
pub struct Cutout {
    info: ChainInfo,
    chain: bleed::BleedChain,
    coverage: Option<Coverage>,
}

impl Cutout {
    /// Creates the stage for a chain described by `levels`. `format` is the format that the chain
    /// will finally be stored in, and the alpha test at `threshold` uses its precision.
    pub fn new(
        levels: ChainInfo,
        format: Format,
        wrap: [Wrap; 2],
        threshold: Option<f32>,
    ) -> Result<Self> {
        let ChainInfo { pyramid, alpha, .. } = levels;
        require!(format.has_alpha(), "bleeding and coverage need alpha, which {format} lacks");
        require!(
            alpha != Alpha::Premultiplied,
            "bleeding and coverage need straight alpha, not premultiplied"
        );
        let repeats = wrap.map(|wrap| u32::from(wrap == Wrap::Repeat)).into();
        let threshold = threshold.filter(|_| pyramid.levels > 1);
        Ok(Self {
            info: levels,
            chain: bleed::BleedChain { pyramid, sample: levels.format.storage().sample, repeats },
            coverage: threshold.map(|threshold| Coverage::new(threshold, format.storage().sample)),
        })
    }

    /// Returns the number of alpha histograms: one for each layer of each level after level 0, or
    /// none.
    fn histograms(&self) -> usize {
        let pyramid = self.info.pyramid;
        self.coverage.map_or(0, |_| ((pyramid.levels - 1) * pyramid.layers) as usize)
    }
}

impl ChainStage for Cutout {
    fn target(&self) -> ChainInfo {
        self.info
    }

    fn is_in_place(&self) -> bool {
        true
    }

    fn cpu_seconds(&self) -> f64 {
        10e-9 * self.info.pyramid.texels(0) as f64 / rayon::current_num_threads() as f64
    }

    fn run_on_cpu(&self, source: &Chain, _progress: &Progress) -> Result<Chain> {
        Ok(cpu::make(source, self))
    }

    fn gpu_bytes(&self) -> u64 {
        (self.histograms() * BINS as usize * size_of::<u64>()) as u64
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuChainStage>> {
        Ok(Box::new(gpu::GpuCutout::new(gpu, *self)?))
    }
}
