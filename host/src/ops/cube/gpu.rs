//! Resizing cube maps on a GPU, real or emulated.

use oxel_gpu::cube::{BorderBuffers, THREADS, filter_borders};
use oxel_shared::cube::{BorderFilter, Support};
use oxel_shared::srgb::{TABLES, Tables};
use oxel_shared::texel::Texel;
use oxel_std::Global;
use oxel_std::launch::{Buffer, Plain};
use oxel_std::warp::WARP_SIZE;

use super::CubeResampler;
use crate::base::Result;
use crate::ops::resample::gpu::{GpuFloor, GpuResampler};
use crate::runtime::{DeviceRows, Gpu};

const PTX: &str = include_str!("../../../ptx/cube.ptx");

/// A [`CubeResampler`] with its tables on the GPU and its kernels loaded.
pub struct GpuCubeResampler {
    stack: Option<GpuResampler>,
    stack_floor: Option<GpuFloor>,
    kernel: Plain<filter_borders, Gpu>,
    border: BorderFilter,
    layers: u32,
    supports: Buffer<Support, Gpu>,
    weights: Buffer<f64, Gpu>,
    tables: Buffer<Tables, Gpu>,
}

impl GpuCubeResampler {
    /// Returns the minimum GPU memory that [`Self::new`] allocates.
    pub fn bytes(
        CubeResampler { stack, stack_floor, supports, weights, .. }: &CubeResampler,
    ) -> u64 {
        stack.as_ref().map_or(0, GpuResampler::bytes)
            + stack_floor.as_ref().map_or(0, GpuFloor::bytes)
            + (size_of_val(&**supports) + size_of_val(&**weights) + size_of::<Tables>()) as u64
    }

    pub fn new(gpu: &Gpu, resampler: &CubeResampler) -> Result<Self> {
        let CubeResampler { ref stack, stack_floor, border, layers, .. } = *resampler;
        Ok(Self {
            stack: stack.as_ref().map(|stack| GpuResampler::new(gpu, stack)).transpose()?,
            stack_floor: stack_floor.map(|floor| GpuFloor::new(gpu, floor)).transpose()?,
            kernel: Plain::new(gpu, PTX)?,
            border,
            layers,
            supports: Buffer::from_slice(gpu, &resampler.supports)?,
            weights: Buffer::from_slice(gpu, &resampler.weights)?,
            tables: Buffer::from_slice(gpu, &[*TABLES])?,
        })
    }

    /// Queues the launches of [`CubeResampler::run_on_cpu`]. Returns the rows that hold the result
    /// most exactly: those of `carry` if it is given, and otherwise `target`.
    ///
    /// # Safety
    /// The images must have the resampler's sizes and formats, and be aligned to a texel. `carry`
    /// must hold a texel for each output. Neither it nor `target` may overlap anything else.
    pub unsafe fn run(
        &self,
        [source, stored]: [DeviceRows; 2],
        target: DeviceRows,
        carry: Option<Global<Texel>>,
    ) -> Result<DeviceRows> {
        let carried = carry.map(|sums| DeviceRows::of_sums(sums, self.border.to));
        let buffers = BorderBuffers {
            source: source.start,
            source_pitch: source.pitch,
            stored: stored.start,
            stored_pitch: stored.pitch,
            target: target.start,
            target_pitch: target.pitch,
            carry: carry.unwrap_or(Global::at(0)),
            supports: self.supports.global(),
            weights: self.weights.global(),
            tables: self.tables.global(),
        };
        let warps = self.layers * self.border.texels();
        let blocks = warps.div_ceil(THREADS / WARP_SIZE).min(8 * self.kernel.resident_blocks());
        // SAFETY: The three passes and their tables were built for the sizes and formats that the
        // caller guarantees. They run in order on one stream, so the border is written last.
        unsafe {
            if let Some(stack) = &self.stack {
                stack.filter(source, target, carried, self.stack_floor.as_ref())?;
            }
            if let Some(floor) = &self.stack_floor {
                floor.run(stored, target)?;
            }
            self.kernel.launch(blocks, (self.border, buffers, self.layers))?;
        }
        Ok(carried.unwrap_or(target))
    }
}
