//! The steps from radiance to the chain that the caller asked for.

use std::borrow::Cow;

use oxel_shared::env::coding::Encoder;
use oxel_shared::mip::{Pyramid, Rounding};
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::EnvOptions;
use crate::base::progress::ProgressCounter;
use crate::base::{Progress, Result, simd};
use crate::ops::arrange;
use crate::ops::compress;
use crate::ops::stage::{GpuChainStage, GpuPipeline, Pipeline};
use crate::runtime::{Gpu, GpuChain};
use crate::types::{Alpha, Chain, ChainInfo, Channels, Color, Format, Layers, Prefilter};

/// Describes an opaque, linear chain of up to `levels` levels.
pub fn opaque_chain(size: [u32; 2], layers: Layers, levels: u32, format: Format) -> ChainInfo {
    let full = Pyramid::full(size.into(), Rounding::Down);
    ChainInfo {
        pyramid: Pyramid { levels: levels.min(full.levels), layers: layers.count(), ..full },
        layers,
        format,
        color: Color::Linear,
        alpha: Alpha::Weighted.for_format(format),
        is_bottom_up: false,
        prefilter: Prefilter::None,
        has_green_in_alpha: false,
        // An image file then leaves out the alpha channel.
        file: Some(Channels { grey: false, opaque: true, is_texture: true }),
    }
}

/// Converts a chain of `Rgba32F` radiance to `info`, which has the same levels and no compression.
#[cfg(feature = "batch")]
pub fn stored_as(floats: &Chain, info: ChainInfo) -> Result<Chain> {
    let output = Output::new(info, &EnvOptions::new())?;
    Chain::filled(info, |targets| {
        for (level, target) in floats.levels().zip(targets) {
            output.store_rows(target, level.width, &ProgressCounter::default(), |y, row| {
                let stored = &level.bytes[y as usize * level.pitch..][..level.pitch];
                bytemuck::cast_slice_mut(row).copy_from_slice(stored);
            })?;
        }
        Ok(())
    })
}

/// How radiance is stored. Kernels write an uncompressed format directly, because a large cube of
/// `f32` would take gigabytes.
pub struct Output {
    pub chain: ChainInfo,
    /// The chain that the kernels write. It is the encoder's input if `chain` is compressed.
    pub written: ChainInfo,
    pub encoder: Encoder,
    compression: Pipeline,
}

impl Output {
    pub fn new(chain: ChainInfo, options: &EnvOptions) -> Result<Self> {
        let written = chain.decoded();
        let pass = written.format.swizzle_from(Format::Rgba32F);
        let mut stages = Vec::new();
        if chain.format.is_compressed() {
            let options = options.compression(chain.format);
            stages.push(compress::encoder(&written.image(0), chain, &options)?);
        }
        let encoder = Encoder { transfer: chain.color.transfer(), pass };
        Ok(Self { chain, written, encoder, compression: Pipeline(stages) })
    }

    /// Stores `radiance` in `target`, and leaves `radiance` unspecified.
    pub fn store(&self, radiance: &mut [Texel], target: &mut [u8]) {
        if self.chain.color != Color::Linear {
            simd::encode(self.encoder.transfer, radiance);
        }
        arrange::store(&self.encoder.pass, radiance, target);
    }

    /// Calls `fill` in parallel for each row of a `level` that is `width` texels wide, and stores
    /// the radiance that it writes. Reports progress to `counter`, in bytes stored.
    pub fn store_rows(
        &self,
        level: &mut [u8],
        width: u32,
        counter: &ProgressCounter,
        fill: impl Fn(u32, &mut [Texel]) + Sync,
    ) -> Result<()> {
        let pitch = width as usize * self.written.format.bytes_per_pixel();
        let scratch = || vec![Texel::ZERO; width as usize];
        level.par_chunks_mut(pitch).enumerate().try_for_each_init(scratch, |row, (y, target)| {
            fill(y as u32, row);
            self.store(row, target);
            counter.add(pitch as u64)
        })
    }

    pub fn cpu_seconds(&self) -> f64 {
        self.compression.cpu_seconds()
    }

    /// Makes the chain on the CPU. `write` fills the levels of [`Self::written`] and counts their
    /// bytes. `seconds` estimates the whole call, to size the encoder's share of the progress.
    pub fn make_on_cpu(
        &self,
        seconds: f64,
        progress: &Progress,
        write: impl FnOnce(Vec<&mut [u8]>, &ProgressCounter) -> Result<()>,
    ) -> Result<Chain> {
        let [writing, compressing] = progress.split(1.0 - self.cpu_seconds() / seconds);
        let written = Chain::filled(self.written, |levels| {
            let bytes = levels.iter().map(|level| level.len() as u64).sum();
            write(levels, &writing.meter(bytes))
        })?;
        self.compression.run_on_cpu(Cow::Owned(written), &compressing)
    }

    /// Returns the GPU memory that [`Self::load`] allocates.
    pub fn gpu_bytes(&self) -> u64 {
        let is_compressed = self.chain.format.is_compressed();
        self.compression.gpu_bytes() + if is_compressed { self.written.bytes() as u64 } else { 0 }
    }

    pub fn load(&self, gpu: &Gpu) -> Result<GpuOutput> {
        let load = || Ok((GpuChain::alloc(gpu, self.written)?, self.compression.load(gpu)?));
        self.chain.format.is_compressed().then(load).transpose().map(GpuOutput)
    }
}

/// The encoder of a compressed [`Output`] and its input, on a GPU.
pub struct GpuOutput(Option<(GpuChain, GpuPipeline)>);

impl GpuOutput {
    /// Queues the launches that make `target`. `write` queues those that fill the chain that it is
    /// given, which has the layout [`Output::written`].
    ///
    /// # Safety
    /// `target` must have the layout [`Output::chain`], and be on this GPU. No other thread may be
    /// calling this.
    pub unsafe fn run(
        &self,
        target: &GpuChain,
        write: impl FnOnce(&GpuChain) -> Result<()>,
    ) -> Result<()> {
        let Some((written, compression)) = &self.0 else { return write(target) };
        write(written)?;
        // SAFETY: `written` is a separate allocation with the layout of the encoder's input, and
        // the caller guarantees the rest.
        unsafe { compression.run(written, None, target) }
    }
}
