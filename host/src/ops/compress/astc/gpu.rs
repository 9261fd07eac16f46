//! ASTC compression on a GPU, real or emulated.

use std::sync::atomic::AtomicBool;

use oxel_gpu::compress::astc::{self as kernels, AstcJob, THREADS};
use oxel_shared::compress::astc::{Content, Settings, survey_words};
use oxel_std::launch::{Buffer, Plain};

use super::AstcEncoder;
use crate::base::Result;
use crate::ops::compress::kernel::{EncoderKernel, launches, load_all};
use crate::ops::stage::GpuChainStage;
use crate::ops::watchdog::launch_waves;
use crate::runtime::{Gpu, GpuChain, GpuImage};

/// For each kind of [`Content`], whether this process has started to load its kernels.
static HAS_LOADED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

pub struct Compressor {
    /// The kernels, in the order that they run.
    kernels: Vec<EncoderKernel<AstcJob>>,
    settings: Settings,
    tables: Buffer<u8, Gpu>,
    launch_blocks: u64,
}

impl Compressor {
    pub fn new(gpu: &Gpu, encoder: &AstcEncoder) -> Result<Self> {
        let AstcEncoder { settings, ref tables, instructions, .. } = *encoder;
        // Loads a kernel from the module of the same name, with `$words` words for each thread.
        macro_rules! load {
            ($name:ident, $words:expr) => {{
                let ptx = include_str!(concat!("../../../../ptx/", stringify!($name), ".ptx"));
                let kernel = Plain::<kernels::$name, _>::new(gpu, ptx)?;
                Ok(EncoderKernel::new(kernel.with_shared_bytes(4 * THREADS * $words)?, 1))
            }};
        }
        let survey_words = survey_words(&tables.directory);
        let load = |number| match number {
            0 => load!(astc_divide, survey_words),
            1 => load!(astc_survey, survey_words),
            2 => load!(astc_fit, tables.fit_words[0]),
            3 => load!(astc_divide_alpha, survey_words),
            4 => load!(astc_survey_alpha, survey_words),
            _ => load!(astc_fit_alpha, tables.fit_words[1]),
        };
        let content = settings.metric.content;
        let numbers = match content {
            Content::Rgb => 0..3,
            Content::Rgba => 0..6,
            Content::Normal => 3..6,
        };
        let kernels = load_all(&HAS_LOADED[content as usize], numbers, load)?;
        let resident_blocks = kernels.iter().map(|kernel| kernel.resident_blocks);
        let resident_threads = THREADS * resident_blocks.fold(u32::MAX, u32::min);
        let waves = launch_waves(&gpu.speed(), resident_threads, instructions);
        Ok(Self {
            kernels,
            settings,
            tables: Buffer::from_slice(gpu, &tables.bytes)?,
            launch_blocks: u64::from(resident_threads) * u64::from(waves),
        })
    }
}

impl GpuChainStage for Compressor {
    unsafe fn run(&self, texels: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        for (first, count) in launches(chain.info.blocks(), self.launch_blocks) {
            let job = AstcJob {
                texels: texels.memory.global(),
                blocks: chain.memory.global(),
                tables: self.tables.global(),
                first,
                count,
                pyramid: chain.info.pyramid,
                settings: self.settings,
            };
            for kernel in &self.kernels {
                // SAFETY: The caller guarantees separate chains of this layout, and the range ends
                // at their last block or before it. The tables and each kernel's shared memory were
                // made for these settings.
                unsafe { kernel.launch(job.count, job) }?;
            }
        }
        Ok(())
    }
}

#[cfg(all(test, feature = "emulator"))]
mod tests {
    use super::*;
    use crate::ops::compress::{CompressOptions, Quality};
    use crate::types::{Chain, ChainInfo, Format, Image, ImageInfo};

    /// The emulator fails a launch that reads outside the tables or its shared memory.
    #[test]
    fn a_kernel_stays_in_bounds_whatever_the_output_holds() {
        let gpu = Gpu::emulator(0);
        let bytes =
            Vec::from_iter((0..32 * 16 * 4_u32).map(|index| (index.pow(2) * 157 / 7) as u8));
        let image = Image::new(ImageInfo::new(32, 16, Format::Rgba8).unwrap(), bytes).unwrap();
        let source = gpu.upload_chain(&Chain::from(&image)).unwrap();
        let info = ChainInfo { format: Format::Astc4x4, ..source.info };
        let target = GpuChain::alloc(&gpu, info).unwrap();
        let options = CompressOptions::new(info.format).quality(Quality::Best);
        for skipped in [4, 5] {
            let mut compressor =
                Compressor::new(&gpu, &AstcEncoder::new(&image.info(), info, &options)).unwrap();
            compressor.kernels.drain(..skipped);
            target.memory.write(&[0xff; 32 * 16]).unwrap();
            // SAFETY: The chains are separate, and have the layouts that the encoder was made for.
            unsafe { compressor.run(&source, None, &target) }.unwrap();
            assert_ne!(target.memory.read::<u8>(0, 16).unwrap(), [0xff; 16]);
        }
    }
}
