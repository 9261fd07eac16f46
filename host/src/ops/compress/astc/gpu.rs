//! ASTC compression on a GPU, real or emulated.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use oxel_gpu::compress::astc::{self as kernels, AstcJob, THREADS};
use oxel_shared::compress::astc::{Content, Settings, survey_words};
use oxel_std::launch::{self, Buffer, Kernel, NoGrid, Plain};

use super::AstcEncoder;
use crate::base::Result;
use crate::base::threads::in_parallel;
use crate::ops::stage::GpuChainStage;
use crate::ops::watchdog::launch_waves;
use crate::runtime::{Gpu, GpuChain, GpuImage};

/// Loads a kernel with some bytes of shared memory for each thread block.
type Loader = fn(&Gpu, u32) -> Result<Step>;

macro_rules! loaders {
    ($($kernel:ident),*) => {[$(
        |gpu, shared_bytes| {
            const PTX: &str = include_str!(concat!("../../../../ptx/", stringify!($kernel), ".ptx"));
            Step::new::<kernels::$kernel>(gpu, PTX, shared_bytes)
        }
    ),*]};
}

/// The kernels for opaque blocks and then those for other blocks, in the order that they run.
const LOADERS: [Loader; 6] = loaders!(
    astc_divide,
    astc_survey,
    astc_fit,
    astc_divide_alpha,
    astc_survey_alpha,
    astc_fit_alpha
);

/// For each kind of [`Content`], whether this process has started to load its kernels. Only the
/// first load is worth a thread for each, because the driver may have to compile them.
static HAS_LOADED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

pub struct Compressor {
    steps: Vec<Step>,
    settings: Settings,
    tables: Buffer<u8, Gpu>,
    launch_blocks: u64,
}

/// A loaded kernel.
struct Step {
    resident_threads: u32,
    /// Launches the kernel. The job must meet the kernel's safety conditions.
    launch: Box<dyn Fn(AstcJob) -> launch::Result<()> + Send + Sync>,
}

impl Step {
    fn new<K: Kernel<Grid = NoGrid, Args = (AstcJob,)>>(
        gpu: &Gpu,
        ptx: &'static str,
        shared_bytes: u32,
    ) -> Result<Self> {
        let kernel = Plain::<K, _>::new(gpu, ptx)?.with_shared_bytes(shared_bytes)?;
        Ok(Self {
            resident_threads: kernel.resident_blocks() * THREADS,
            // SAFETY: Only `Compressor::run` calls it. That passes a job that lies within both
            // chains, and runs the steps in order.
            launch: Box::new(move |job| unsafe { kernel.launch_over(job.count, (job,)) }),
        })
    }
}

impl Compressor {
    pub fn new(gpu: &Gpu, encoder: &AstcEncoder) -> Result<Self> {
        let AstcEncoder { settings, ref tables, instructions, .. } = *encoder;
        let numbers = match settings.metric.content {
            Content::Rgb => 0..3,
            Content::Rgba => 0..6,
            Content::Normal => 3..6,
        };
        let load = |number: usize| {
            let is_fit = number % 3 == 2;
            let words =
                if is_fit { tables.fit_words[number / 3] } else { survey_words(&tables.directory) };
            LOADERS[number](gpu, 4 * THREADS * words)
        };
        let steps: Vec<_> = if HAS_LOADED[settings.metric.content as usize].swap(true, Relaxed) {
            numbers.map(load).collect::<Result<_>>()?
        } else {
            in_parallel(numbers, load)?.into_iter().collect::<Result<_>>()?
        };
        let resident_threads =
            steps.iter().map(|step| step.resident_threads).fold(u32::MAX, u32::min);
        let waves = launch_waves(&gpu.speed(), resident_threads, instructions);
        Ok(Self {
            steps,
            settings,
            tables: Buffer::from_slice(gpu, &tables.bytes)?,
            launch_blocks: u64::from(resident_threads) * u64::from(waves),
        })
    }
}

impl GpuChainStage for Compressor {
    unsafe fn run(&self, texels: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        let all = chain.info.blocks();
        for first in (0..all).step_by(self.launch_blocks as usize) {
            let job = AstcJob {
                texels: texels.memory.global(),
                blocks: chain.memory.global(),
                tables: self.tables.global(),
                first,
                count: self.launch_blocks.min(all - first) as u32,
                pyramid: chain.info.pyramid,
                settings: self.settings,
            };
            self.steps.iter().try_for_each(|step| (step.launch)(job))?;
        }
        Ok(())
    }
}
