//! ETC1S compression on a GPU, real or emulated.

use std::sync::atomic::AtomicBool;

use oxel_gpu::compress::etc1s::{self as kernels, Etc1sJob};
use oxel_shared::compress::etc1s::{Action, Layout, Settings, Step};
use oxel_std::launch::{Buffer, Plain};

use super::{Etc1sEncoder, instructions};
use crate::base::Result;
use crate::ops::compress::kernel::{EncoderKernel, launches, load_all};
use crate::ops::stage::GpuChainStage;
use crate::ops::watchdog::launch_blocks;
use crate::runtime::{Gpu, GpuChain, GpuImage, GpuSpeed};

const START_PTX: &str = include_str!("../../../../ptx/etc1s_start.ptx");
const LINK_PTX: &str = include_str!("../../../../ptx/etc1s_link.ptx");
const SELECT_PTX: &str = include_str!("../../../../ptx/etc1s_select.ptx");

/// Whether this process has started to load the kernels.
static HAS_LOADED: AtomicBool = AtomicBool::new(false);

pub struct Compressor {
    /// The kernels that start, link and select.
    block_kernels: Vec<EncoderKernel<Etc1sJob>>,
    table_kernel: EncoderKernel<Etc1sJob>,
    /// Each step, with its number of items and the most that one launch takes.
    steps: Vec<(Step, u64, u32)>,
    settings: Settings,
    words: Buffer<u32, Gpu>,
    sums: Buffer<u64, Gpu>,
}

impl Compressor {
    /// `speed` sets the size of a launch.
    pub fn new(gpu: &Gpu, speed: &GpuSpeed, encoder: &Etc1sEncoder) -> Result<Self> {
        let load = |number| {
            Ok(match number {
                0 => EncoderKernel::new(Plain::<kernels::etc1s_start, _>::new(gpu, START_PTX)?, 1),
                1 => EncoderKernel::new(Plain::<kernels::etc1s_link, _>::new(gpu, LINK_PTX)?, 1),
                _ => {
                    EncoderKernel::new(Plain::<kernels::etc1s_select, _>::new(gpu, SELECT_PTX)?, 1)
                }
            })
        };
        let sized = |step: &Step| {
            (*step, step.items(encoder.blocks), launch_blocks(speed, instructions(step)))
        };
        Ok(Self {
            block_kernels: load_all(&HAS_LOADED, 0..3, load)?,
            table_kernel: EncoderKernel::new(
                Plain::<kernels::etc1s_tables, _>::new(gpu, START_PTX)?,
                1,
            ),
            steps: encoder.steps.iter().map(sized).collect(),
            settings: encoder.settings,
            words: Buffer::new(gpu, Layout::words(encoder.slots) as usize)?,
            sums: Buffer::zeroed(gpu, Layout::sums(encoder.slots) as usize)?,
        })
    }
}

impl GpuChainStage for Compressor {
    unsafe fn run(&self, texels: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        for &(step, items, launch_items) in &self.steps {
            let kernel = match step.action {
                Action::Start => &self.block_kernels[0],
                Action::Link | Action::Relink => &self.block_kernels[1],
                Action::Train | Action::Finish => &self.block_kernels[2],
                Action::Reset | Action::Clear | Action::Update | Action::Census | Action::Limit => {
                    &self.table_kernel
                }
            };
            for (first, count) in launches(items, launch_items.into()) {
                let job = Etc1sJob {
                    texels: texels.memory.global(),
                    blocks: chain.memory.global(),
                    words: self.words.global(),
                    sums: self.sums.global(),
                    first,
                    count,
                    pyramid: chain.info.pyramid,
                    step,
                    settings: self.settings,
                    padding: 0,
                };
                // SAFETY: The caller guarantees separate chains of this layout, and no other run of
                // this stage. The tables were made for these steps, which run in their order.
                unsafe { kernel.launch(job.count, job) }?;
            }
        }
        Ok(())
    }
}
