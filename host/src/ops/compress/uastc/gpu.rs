//! UASTC's fit on a GPU, real or emulated.

use std::sync::atomic::AtomicBool;

use oxel_gpu::compress::uastc::{UastcJob, uastc_fit, uastc_fit_alpha};
use oxel_shared::compress::SIDE;
use oxel_shared::compress::uastc::Settings;
use oxel_std::launch::Plain;

use super::instructions;
use crate::base::Result;
use crate::ops::compress::kernel::{EncoderKernel, launches, load_all};
use crate::ops::stage::GpuChainStage;
use crate::ops::watchdog::launch_blocks;
use crate::runtime::{Gpu, GpuChain, GpuImage, GpuSpeed};

const PTX: &str = include_str!("../../../../ptx/uastc_fit.ptx");
const TRANSLUCENT_PTX: &str = include_str!("../../../../ptx/uastc_fit_alpha.ptx");
/// A translucent block takes up to this many times the instructions of an opaque one.
const TRANSLUCENT_FACTOR: u32 = 2;

/// Whether this process has started to load both kernels.
static HAS_LOADED_BOTH: AtomicBool = AtomicBool::new(false);

pub struct Compressor {
    settings: Settings,
    /// The kernels to run, which together encode every block.
    encoders: Vec<EncoderKernel<UastcJob>>,
    launch_blocks: u32,
}

impl Compressor {
    /// `speed` sets the size of a launch.
    pub fn new(gpu: &Gpu, speed: &GpuSpeed, settings: Settings) -> Result<Self> {
        let load = |is_translucent| {
            Ok(match is_translucent {
                false => EncoderKernel::new(Plain::<uastc_fit, _>::new(gpu, PTX)?, 1),
                true => {
                    EncoderKernel::new(Plain::<uastc_fit_alpha, _>::new(gpu, TRANSLUCENT_PTX)?, 1)
                }
            })
        };
        let choices = [false, true].into_iter().take(1 + usize::from(settings.weights_by_alpha()));
        Ok(Self {
            settings,
            encoders: load_all(&HAS_LOADED_BOTH, choices, load)?,
            launch_blocks: launch_blocks(speed, TRANSLUCENT_FACTOR * instructions(&settings)),
        })
    }
}

impl GpuChainStage for Compressor {
    unsafe fn run(&self, texels: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        for (first, count) in launches(chain.info.blocks(), self.launch_blocks.into()) {
            let job = UastcJob {
                texels: texels.memory.global(),
                blocks: chain.memory.global(),
                first,
                count: count.into(),
                rows: SIDE,
                pyramid: chain.info.pyramid,
                settings: self.settings,
            };
            for encoder in &self.encoders {
                // SAFETY: The caller guarantees separate chains of this layout, and the range ends
                // at their last block or before it.
                unsafe { encoder.launch(count, job) }?;
            }
        }
        Ok(())
    }
}
