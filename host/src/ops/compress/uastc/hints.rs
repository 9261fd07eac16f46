//! A stage that runs UASTC's fit, and then fills in the transcoding hints.

use oxel_gpu::compress::uastc::{HintJob, uastc_hints};
use oxel_shared::compress::uastc::BLOCK_BYTES;
use oxel_shared::compress::uastc::hints::{HintSearch, add_hints};
use oxel_std::launch::Plain;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::base::vector::Vector;
use crate::base::{Progress, Result};
use crate::ops::compress::Quality;
use crate::ops::compress::kernel::launches;
use crate::ops::compress::planes::{self, Plane};
use crate::ops::compress::runs::RUN;
use crate::ops::compress::scratch::dispatch;
use crate::ops::stage::{ChainStage, GpuChainStage};
use crate::ops::watchdog::launch_blocks;
use crate::runtime::{Gpu, GpuChain, GpuImage, GpuSpeed};
use crate::types::{Chain, ChainInfo};

const PTX: &str = include_str!("../../../../ptx/uastc_hints.ptx");

pub struct UastcHints {
    /// The stage that makes the blocks.
    fit: Box<dyn ChainStage>,
    search: HintSearch,
}

impl UastcHints {
    pub fn new(fit: Box<dyn ChainStage>, quality: Quality) -> Self {
        let search = match quality {
            Quality::Fast => HintSearch { biases: 3, finalists: 1 },
            Quality::Normal => HintSearch { biases: 32, finalists: 4 },
            Quality::Best => HintSearch { biases: 32, finalists: 8 },
        };
        Self { fit, search }
    }

    /// Replaces every block's hints with ones that depend only on its other bits.
    pub fn replace_in(&self, chain: &mut Chain, progress: &Progress) -> Result<()> {
        let meter = progress.meter(chain.info.blocks());
        chain.levels_mut().into_par_iter().try_for_each(|level| {
            level.par_chunks_mut(RUN * BLOCK_BYTES as usize).try_for_each(|run| {
                replace_in_run(run, self.search);
                meter.add((run.len() / BLOCK_BYTES as usize) as u64)
            })
        })
    }

    /// Estimates the instructions that a GPU thread runs for an opaque block.
    fn instructions(&self) -> u32 {
        14_000 + 500 * self.search.biases + 2_100 * self.search.finalists
    }
}

impl ChainStage for UastcHints {
    fn target(&self) -> ChainInfo {
        self.fit.target()
    }

    fn cpu_seconds(&self) -> f64 {
        self.fit.cpu_seconds() + super::cpu_seconds(self.instructions(), self.target())
    }

    fn gpu_latency_seconds(&self) -> f64 {
        self.fit.gpu_latency_seconds()
    }

    fn run_on_cpu(&self, source: &Chain, progress: &Progress) -> Result<Chain> {
        let [fitting, hinting] = progress.split(self.fit.cpu_seconds() / self.cpu_seconds());
        let mut chain = self.fit.run_on_cpu(source, &fitting)?;
        self.replace_in(&mut chain, &hinting).map(|()| chain)
    }

    fn gpu_bytes(&self) -> u64 {
        self.fit.gpu_bytes()
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuChainStage>> {
        Ok(Box::new(GpuHints::new(gpu, &gpu.speed(), self.fit.load(gpu)?, self)?))
    }
}

/// Replaces the hints of up to [`RUN`] blocks.
fn replace_in_run(run: &mut [u8], search: HintSearch) {
    let mut words = [Plane::ZERO; 4];
    let blocks = run.as_chunks::<4>().0.as_chunks::<4>().0;
    for (number, block) in blocks.iter().enumerate() {
        for (plane, &word) in words.iter_mut().zip(block) {
            plane.0[number] = f32::from_le_bytes(word);
        }
    }
    dispatch(CpuHints { words: &mut words, count: blocks.len(), search });
    planes::store(&words, BLOCK_BYTES as usize, run);
}

/// The job of replacing the hints in the first `count` blocks of a run.
struct CpuHints<'a> {
    words: &'a mut [Plane; 4],
    count: usize,
    search: HintSearch,
}

impl WithSimd for CpuHints<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for first in (0..self.count.min(RUN)).step_by(S::F32_LANES) {
            let mut blocks = [Vector::splat(simd, 0.0); 4];
            for (word, plane) in blocks.iter_mut().zip(&*self.words) {
                *word = Vector::load(simd, &plane.0[first..]);
            }
            for (word, plane) in add_hints(blocks, self.search).into_iter().zip(&mut *self.words) {
                word.store(&mut plane.0[first..]);
            }
        }
    }
}

pub struct GpuHints {
    fit: Box<dyn GpuChainStage>,
    kernel: Plain<uastc_hints, Gpu>,
    search: HintSearch,
    launch_blocks: u32,
}

impl GpuHints {
    /// `speed` sets the size of a launch, and `fit` is the loaded fit of `stage`.
    pub fn new(
        gpu: &Gpu,
        speed: &GpuSpeed,
        fit: Box<dyn GpuChainStage>,
        stage: &UastcHints,
    ) -> Result<Self> {
        Ok(Self {
            fit,
            kernel: Plain::new(gpu, PTX)?,
            search: stage.search,
            // EAC's hints can double the work.
            launch_blocks: launch_blocks(speed, 2 * stage.instructions()),
        })
    }
}

impl GpuChainStage for GpuHints {
    unsafe fn run(&self, texels: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        // SAFETY: The fit has this stage's layouts, which the caller guarantees.
        unsafe { self.fit.run(texels, None, chain) }?;
        for (first, count) in launches(chain.info.blocks(), self.launch_blocks.into()) {
            let job = HintJob {
                blocks: chain.memory.global(),
                first,
                count,
                pyramid: chain.info.pyramid,
                search: self.search,
            };
            // SAFETY: The caller guarantees a chain of this layout, and the range ends at its last
            // block or before it.
            unsafe { self.kernel.launch_over(job.count, (job,)) }?;
        }
        Ok(())
    }
}
