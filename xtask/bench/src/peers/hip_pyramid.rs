//! Times the HIP pyramid's two Lanczos3 kernels, compiled from the user's copy of its source and
//! launched the way that program launches them.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use oxel::{Device, Format, MipOptions};
use oxel_cuda::cust::launch;
use oxel_cuda::cust::prelude::*;
use oxel_reference::pixels;
use oxel_report::Missing;

use super::{SIDE, nvcc};
use crate::gpu::GpuBench;

const LEVELS: usize = 5;

/// The levels, followed by the intermediate image between the two passes. The original program
/// allocates that image anew for each level.
type Buffers = Vec<DeviceBuffer<f32>>;

pub fn time(bench: &GpuBench, source: Option<&Path>) -> Result<f64> {
    let text = fs::read_to_string(source.context(Missing("--hip-pyramid"))?)?;
    let kernels = nvcc::excerpt(&text, "__device__", "static void downsample_level")
        .context(Missing("kernels in the --hip-pyramid file: use `pyramid.hip`"))?;
    let module = nvcc::compile_text(bench, &format!("extern \"C\" {{\n{kernels}\n}}\n"))?;
    let horizontal = module.get_function("downsample_horizontal")?;
    let vertical = module.get_function("downsample_vertical")?;
    let stream = &bench.stream;

    let build = |buffers: &Buffers| {
        let address = |index: usize| buffers[index].as_device_ptr();
        for level in 1..LEVELS {
            let (from, to) = (SIDE >> (level - 1), SIDE >> level);
            // SAFETY: Each kernel takes the source and its size, the target, the new side length
            // and the scale. `buffers` below allocates every image with room for those sizes.
            unsafe {
                launch!(horizontal<<<(to / 16, from / 16), (16, 16), 0, stream>>>(
                    address(level - 1), from, from, address(LEVELS), to, 2_f32
                ))?;
                launch!(vertical<<<(to / 16, to / 16), (16, 16), 0, stream>>>(
                    address(LEVELS), to, from, address(level), to, 2_f32
                ))?;
            }
        }
        Ok(())
    };
    let image = pixels::noise(SIDE, SIDE, Format::Rgba8, 1);
    let base = Vec::from_iter(image.packed().iter().map(|&byte| f32::from(byte) / 255.0));
    let buffers = || {
        let lower = (1..LEVELS).map(|level| base.len() >> (2 * level)).chain([base.len() / 2]);
        let all =
            [DeviceBuffer::from_slice(&base)].into_iter().chain(lower.map(DeviceBuffer::zeroed));
        Ok(all.collect::<Result<Buffers, _>>()?)
    };

    // The original program truncates to 8 bits, and lets negative values wrap around.
    let trial = buffers()?;
    build(&trial)?;
    let ours = Device::cpu().mip(&image, &MipOptions::pyramid().data())?;
    for (number, (ours, theirs)) in ours.levels().zip(&trial).enumerate() {
        let agree = |(&ours, theirs): (&u8, f32)| ours.abs_diff((theirs * 255.0) as u8) <= 1;
        ensure!(
            ours.bytes.iter().zip(theirs.as_host_vec()?).all(agree),
            "level {number} differs from oxel's by more than 1/255"
        );
    }
    bench.time(4 * base.len(), buffers, build)
}
