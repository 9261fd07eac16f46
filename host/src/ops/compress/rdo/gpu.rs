//! Rate-distortion optimisation on a GPU, real or emulated.

use oxel_gpu::compress::rdo::{self as kernels, RdoJob, THREADS};
use oxel_shared::compress::rdo::{CHUNK, Settings};
use oxel_std::launch::Plain;

use super::{Part, chunks};
use crate::base::Result;
use crate::ops::compress::kernel::{EncoderKernel, launches};
use crate::ops::stage::GpuChainStage;
use crate::ops::watchdog::launch_waves;
use crate::runtime::{Gpu, GpuChain, GpuImage};

/// The instructions that a thread runs for a block, at most.
const BLOCK_INSTRUCTIONS: u32 = 21_000;

pub struct Optimizer {
    gpu: Gpu,
    encoder: Box<dyn GpuChainStage>,
    passes: Vec<Pass>,
}

struct Pass {
    kernel: EncoderKernel<RdoJob>,
    settings: Settings,
    launch_chunks: u32,
}

impl Optimizer {
    pub fn new(gpu: &Gpu, stage: &super::Optimizer) -> Result<Self> {
        // Loads a kernel from the module of the same name.
        macro_rules! load {
            ($name:ident) => {{
                let ptx = include_str!(concat!("../../../../ptx/", stringify!($name), ".ptx"));
                EncoderKernel::new(Plain::<kernels::$name, _>::new(gpu, ptx)?, THREADS)
            }};
        }
        let pass = |&(part, settings): &(Part, Settings)| {
            let kernel = match part {
                Part::Bc1 => load!(rdo_bc1),
                Part::Bc4 => load!(rdo_bc4),
                Part::Bc7 => load!(rdo_bc7),
                Part::Uastc => load!(rdo_uastc),
            };
            let resident = kernel.resident_blocks;
            let waves = launch_waves(&gpu.speed(), resident * THREADS, CHUNK * BLOCK_INSTRUCTIONS);
            Ok(Pass { kernel, settings, launch_chunks: resident * waves })
        };
        let passes = stage.passes.iter().map(pass).collect::<Result<_>>()?;
        Ok(Self { gpu: gpu.clone(), encoder: stage.encoder.load(gpu)?, passes })
    }
}

impl GpuChainStage for Optimizer {
    unsafe fn run(&self, texels: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        // SAFETY: The encoder has this stage's layouts, which the caller guarantees.
        unsafe { self.encoder.run(texels, None, chain) }?;
        for &Pass { ref kernel, settings, launch_chunks } in &self.passes {
            for (first, count) in launches(chunks(chain.info), launch_chunks.into()) {
                let job = RdoJob {
                    texels: texels.memory.global(),
                    blocks: chain.memory.global(),
                    first,
                    texel_bytes: texels.info.format.bytes_per_pixel() as u32,
                    pyramid: chain.info.pyramid,
                    settings,
                };
                // SAFETY: The caller guarantees separate chains of this layout, and the launch ends
                // at their last chunk or before it.
                let launch = || unsafe { kernel.launch(count, job) };
                let leaves_room = count < kernel.resident_blocks;
                if leaves_room { self.gpu.side_by_side(launch) } else { launch() }?;
            }
        }
        Ok(())
    }
}

#[cfg(all(test, feature = "emulator"))]
mod tests {
    use super::*;
    use crate::base::Progress;
    use crate::ops::compress::{CompressOptions, encoder};
    use crate::types::{ChainInfo, Format, Image, ImageInfo};
    use crate::{Device, MipOptions};

    /// Each of the four levels is a chunk.
    #[test]
    fn several_launches_match_the_cpu() {
        let info = ImageInfo::new(15, 14, Format::Rgba8).unwrap();
        let bytes = Vec::from_iter((0..4 * 15 * 14_u32).map(|byte| (byte.pow(2) / 7 % 40) as u8));
        let texels = Device::cpu().mip(&Image::new(info, bytes).unwrap(), &MipOptions::new());
        let texels = texels.unwrap();
        let target = ChainInfo { format: Format::Bc3, ..texels.info };
        let options = CompressOptions::new(target.format);
        let encoder = encoder(&info, target, &options).unwrap();
        let stage = super::super::Optimizer {
            encoder,
            passes: super::super::passes(&info, &options.rdo(20.0)),
        };

        let gpu = Gpu::emulator(1);
        let mut optimizer = Optimizer::new(&gpu, &stage).unwrap();
        optimizer.passes.iter_mut().for_each(|pass| pass.launch_chunks = 3);
        let blocks = GpuChain::alloc(&gpu, target).unwrap();
        // SAFETY: The chains are separate, are on this GPU, and have the layouts of the stage.
        unsafe { optimizer.run(&gpu.upload_chain(&texels).unwrap(), None, &blocks) }.unwrap();
        let [plain, expected] = [&*stage.encoder, &stage]
            .map(|stage| stage.run_on_cpu(&texels, &Progress::default()).unwrap());
        assert_eq!(blocks.download().unwrap(), expected);
        assert!(plain != expected);
    }
}
