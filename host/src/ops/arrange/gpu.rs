//! Rearranging texels on a GPU, real or emulated.

use glam::UVec2;
use oxel_gpu::bake::arrange::{self as kernels, SwizzleImages};
use oxel_shared::bake::arrange::{RowOrder, SwizzlePass};
use oxel_std::Global;
use oxel_std::launch::Plain;
use oxel_std::warp::WARP_SIZE;

use crate::base::Result;
use crate::ops::ptx;
use crate::runtime::{DeviceRows, Gpu};

pub struct ArrangeKernel(Plain<kernels::arrange, Gpu>);

impl ArrangeKernel {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self(Plain::new(gpu, ptx::BAKE)?))
    }

    /// # Safety
    /// `source` must hold `width` texels in each row that `rows` refers to, and `target` must hold
    /// `size` packed texels. Both must be in the formats of `swizzle_pass`, be aligned to a texel,
    /// and not overlap.
    pub unsafe fn run(
        &self,
        swizzle_pass: SwizzlePass,
        (source, width, rows): (DeviceRows, u32, RowOrder),
        target: Global<u8>,
        size: UVec2,
    ) -> Result<()> {
        let images = SwizzleImages {
            source: source.start,
            pitch: source.pitch,
            target,
            size,
            last_column: width - 1,
            rows,
        };
        let warps = size.x.div_ceil(kernels::RUN) * size.y;
        let blocks = warps.div_ceil(kernels::THREADS / WARP_SIZE).min(8 * self.0.resident_blocks());
        // SAFETY: The kernel reads no column past `last_column` and writes only `size` texels, all
        // of which the caller guarantees.
        Ok(unsafe { self.0.launch(blocks, (swizzle_pass, images)) }?)
    }
}
