//! The split-sum table, on the CPU and on a GPU.

use glam::{UVec2, Vec3};
use oxel_gpu::env::{BLOCK, env_brdf};
use oxel_shared::env::brdf::{self, LatticePoint, SAMPLES};
use oxel_shared::texel::Texel;
use oxel_std::launch::Plain;

use super::output::{Output, opaque_chain};
use super::{EnvOptions, PTX};
use crate::base::error::needing_gpu_memory;
use crate::base::simd::vectorised;
use crate::base::{Progress, Result, require};
use crate::ops::watchdog;
use crate::runtime::{Gpu, GpuChain};
use crate::types::{Alpha, Chain, ChainInfo, Format, Layers};

/// The table's format, where none is given.
pub const TABLE_FORMAT: Format = Format::Rgba16F;
const DEFAULT_SIZE: u32 = 128;
/// The largest table. The functions are smooth, so a larger one would only take longer.
const MAX_SIZE: u32 = 4096;
/// The GPU instructions for one texel.
const TEXEL_INSTRUCTIONS: f64 = 200.0 * SAMPLES as f64;
/// One core's time for one texel.
const TEXEL_SECONDS: f64 = 5e-9 * SAMPLES as f64;
/// The number of texels that the CPU integrates together.
const RUN: usize = 32;

/// The table that some [`EnvOptions`] call for.
pub struct BrdfTable {
    size: u32,
    output: Output,
}

impl EnvOptions {
    /// Returns the side of the table, after checking it.
    pub(crate) fn brdf_size(&self) -> Result<u32> {
        let step = self.pixels.format.map_or(1, |format| format.width_step(1));
        let size = self.size.unwrap_or(DEFAULT_SIZE.next_multiple_of(step));
        require!(
            (1..=MAX_SIZE).contains(&size),
            "the size of a BRDF table must be from 1 to {MAX_SIZE}, not {size}"
        );
        self.check_size(size, size, Layers::Single).map(|()| size)
    }
}

impl BrdfTable {
    pub fn new(options: &EnvOptions) -> Result<Self> {
        let size = options.brdf_size()?;
        let format = options.pixels.format.unwrap_or(TABLE_FORMAT);
        let chain = opaque_chain([size; 2], Layers::Single, 1, format);
        // The table is data, which no file may encode as colour.
        let chain = ChainInfo { alpha: Alpha::Independent, ..chain };
        Ok(Self { size, output: Output::new(chain, options)? })
    }

    /// Estimates the time of [`Self::make_on_cpu`] in the current thread pool.
    pub fn cpu_seconds(&self) -> f64 {
        TEXEL_SECONDS * f64::from(self.size * self.size) / rayon::current_num_threads() as f64
            + self.output.cpu_seconds()
    }

    /// Returns the bytes that are copied from a GPU.
    pub fn transfer_bytes(&self) -> usize {
        self.output.chain.bytes()
    }

    pub fn make_on_cpu(&self, progress: &Progress) -> Result<Chain> {
        self.output.make_on_cpu(self.cpu_seconds(), progress, |mut levels, counter| {
            self.output.store_rows(levels[0], self.size, counter, integrate_row)
        })
    }

    pub fn make_on_gpu(&self, gpu: &Gpu) -> Result<Chain> {
        let Self { size, ref output } = *self;
        let budget = watchdog::launch_instructions(&gpu.speed(), false);
        let rows = (budget / (TEXEL_INSTRUCTIONS * f64::from(size))) as u32;
        let rows = rows.clamp(1, size).next_multiple_of(BLOCK.y);
        needing_gpu_memory(output.gpu_bytes() + self.transfer_bytes() as u64, || {
            let kernel = Plain::<env_brdf, Gpu>::new(gpu, PTX)?;
            let loaded = output.load(gpu)?;
            let chain = GpuChain::alloc(gpu, output.chain)?;
            let write = |written: &GpuChain| {
                (0..size).step_by(rows as usize).try_for_each(|first| {
                    let arguments = (size, first, output.encoder, written.memory.global());
                    // SAFETY: The kernel writes only inside the table, which is `written`'s level.
                    Ok(unsafe { kernel.launch_over(UVec2::new(size, rows), arguments) }?)
                })
            };
            // SAFETY: The chain was just allocated with the output's layout, and only this thread
            // has the encoder.
            gpu.in_turn(|| unsafe { loaded.run(&chain, write) })?;
            chain.download()
        })
    }
}

vectorised! {
    fn integrate_row(y: u32, row: &mut [Texel]) {
        let size = row.len() as u32;
        let roughness = brdf::coordinate(y, size);
        for (first, texels) in (0..).step_by(RUN).zip(row.chunks_mut(RUN)) {
            let cosines: [f32; RUN] =
                std::array::from_fn(|i| brdf::coordinate((first + i as u32).min(size - 1), size));
            let [mut scales, mut biases, mut sheens] = [[0.0; RUN]; 3];
            for index in 0..SAMPLES {
                let point = LatticePoint::new(index);
                for i in 0..RUN {
                    let reflectance = point.reflectance(cosines[i], roughness);
                    scales[i] += reflectance.x;
                    biases[i] += reflectance.y;
                    sheens[i] += reflectance.z;
                }
            }
            for (i, texel) in texels.iter_mut().enumerate() {
                *texel = brdf::texel(Vec3::new(scales[i], biases[i], sheens[i]));
            }
        }
    }
}
