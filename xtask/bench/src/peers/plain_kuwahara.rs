//! Launches and times the kernels of `plain_kuwahara.cu`.

use anyhow::{Result, ensure};
use oxel::Image;
use oxel_cuda::cust::launch;
use oxel_cuda::cust::prelude::*;
use oxel_reference::reference::kuwahara::Plane;

use super::nvcc;
use crate::gpu::GpuBench;

/// Returns the microseconds taken to filter `image` with `levels` levels and otherwise default
/// settings. Fails unless the result is close to `expected`.
pub fn time(bench: &GpuBench, image: &Image, levels: usize, expected: &Image) -> Result<f64> {
    let module = nvcc::compile_text(bench, include_str!("plain_kuwahara.cu"))?;
    let (width, height) = (image.info().width(), image.info().height());
    let size = |k: usize| [width >> k, height >> k];
    let make_level = |k| DeviceBuffer::<f32>::zeroed(4 * size(k)[0] as usize * size(k)[1] as usize);
    let pyramid = || (0..levels).map(make_level).collect::<Result<Vec<_>, _>>();
    let colors = pyramid()?;
    let filtered = pyramid()?;
    let tensors = pyramid()?;
    let between = make_level(0)?;
    let address = |pyramid: &[DeviceBuffer<f32>], k: usize| {
        pyramid.get(k).map_or(0, |level| level.as_device_ptr().as_raw())
    };
    let stream = &bench.stream;
    let between = between.as_device_ptr();

    macro_rules! run {
        ($kernel:ident($size:expr, $($argument:expr),*)) => {{
            let kernel = module.get_function(stringify!($kernel))?;
            let [x, y] = $size;
            // SAFETY: Each kernel takes a size followed by these arguments, and every image among
            // them was allocated with room for the level that it holds.
            unsafe {
                launch!(kernel<<<(x.div_ceil(16), y.div_ceil(16)), (16, 16), 0, stream>>>(
                    [x, y], $($argument),*
                ))
            }?
        }};
    }
    let run = |(source, target): &(DeviceBuffer<u8>, DeviceBuffer<u8>)| {
        run!(decode(size(0), source.as_device_ptr(), address(&colors, 0)));
        for k in 1..levels {
            let half = [size(k)[0], size(k - 1)[1]];
            run!(reduce(half, address(&colors, k - 1), between, size(k - 1), 0));
            run!(reduce(size(k), between, address(&colors, k), half, 1));
        }
        for k in (0..levels).rev() {
            let color = address(&colors, k);
            let level_tensors = address(&tensors, k);
            let coarse_tensors = address(&tensors, k + 1);
            if k + 1 < levels {
                let gain = 0.5 * 1.25_f32.powi(k as i32);
                run!(blend(size(k), color, address(&filtered, k + 1), coarse_tensors, gain));
            }
            run!(tensor(size(k), color, level_tensors));
            run!(smooth(size(k), level_tensors, between, 0));
            run!(smooth(size(k), between, level_tensors, 1));
            run!(paint(size(k), color, level_tensors, coarse_tensors, address(&filtered, k)));
        }
        run!(encode(size(0), address(&filtered, 0), target.as_device_ptr()));
        Ok(())
    };

    let pixels = image.packed();
    let make_buffers =
        || Ok((DeviceBuffer::from_slice(&pixels)?, DeviceBuffer::zeroed(pixels.len())?));
    let trial = make_buffers()?;
    run(&trial)?;
    let made = Image::new(image.info(), trial.1.as_host_vec()?)?;
    let psnr = Plane::<f64, 4>::srgb(&made).psnr(&Plane::srgb(expected), 3, 1.0);
    ensure!(psnr >= 45.0, "the plain version's PSNR against oxel is {psnr:.1} dB, below 45 dB");
    bench.time(2 * pixels.len(), make_buffers, run)
}
