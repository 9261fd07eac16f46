//! Times Cinelerra's Mandelbrot kernel, compiled from the user's copy of its source.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};
use oxel::Palette;
use oxel_cuda::cust::launch;
use oxel_cuda::cust::memory::DeviceCopy;
use oxel_cuda::cust::prelude::*;
use oxel_reference::reference::fractal::{View, colors};
use oxel_report::Missing;

use super::nvcc;
use crate::gpu::GpuBench;

pub const COLORS: [u8; 3] = [3, 5, 7];
const TILE: u32 = 16;

pub struct Measurements {
    /// Microseconds with Cinelerra's own launch, which has one block per multiprocessor.
    pub own_launch: f64,
    /// Microseconds with one block per tile.
    pub block_per_tile: f64,
    /// The fraction of pixels that have the same colour as in oxel's image.
    pub matching: f64,
}

pub fn compile(bench: &GpuBench, source: Option<&Path>) -> Result<Module> {
    let text = fs::read_to_string(source.context(Missing("--cinelerra"))?)?;
    let kernel = nvcc::excerpt(&text, "__device__", "void MandelCuda::Run")
        .context(Missing("kernel in the --cinelerra file: use Cinelerra's `mandelcuda.cu`"))?;
    let instances = "void *instances[] = {(void *)Calc<float>, (void *)Calc<double>};";
    nvcc::compile_text(bench, &format!("#define ABS abs\n{kernel}\n{instances}\n"))
}

pub fn time(bench: &GpuBench, module: &Module, view: View) -> Result<Measurements> {
    if view.is_f64 {
        time_in(bench, module, view, 'd', |value| value)
    } else {
        time_in(bench, module, view, 'f', |value| value as f32)
    }
}

/// Times the kernel in precision `T`. `letter` is the code for `T` in a mangled C++ name.
fn time_in<T: DeviceCopy>(
    bench: &GpuBench,
    module: &Module,
    view: View,
    letter: char,
    number: fn(f64) -> T,
) -> Result<Measurements> {
    let kernel =
        module.get_function(format!("_Z4CalcI{letter}EvP6uchar4iiiiiiT_S2_S2_S2_S2_S0_ii"))?;
    let View { size: [width, height], iterations, .. } = view;
    let stream = &bench.stream;
    let step = view.width / f64::from(width);
    let tiles_x = width.div_ceil(TILE);
    let tiles = tiles_x * height.div_ceil(TILE);
    let [x, y] =
        [0, 1].map(|axis| number(view.center[axis] - step * f64::from(view.size[axis]) / 2.0));
    let zero = number(0.0);
    let multipliers = u32::from_le_bytes([COLORS[0], COLORS[1], COLORS[2], 0]);
    let draw = |blocks: u32, image: &DeviceBuffer<u8>| {
        // SAFETY: `image` holds `width` × `height` RGBA8 pixels. The arguments match the
        // kernel's: the image and its size, which set to draw, the iteration limit, the tile
        // counts, the corner, c, the step per pixel, the colours, the pass and the offset.
        Ok(unsafe {
            launch!(kernel<<<blocks, (TILE, TILE), 0, stream>>>(
                image.as_device_ptr(), width, height, 0_u32, iterations, tiles_x, tiles, x, y,
                zero, zero, number(step), multipliers, 0_u32, 0_u32
            ))
        }?)
    };
    let bytes = 4 * width as usize * height as usize;
    let make_image = || Ok(DeviceBuffer::zeroed(bytes)?);

    // Cinelerra samples at pixel corners, and stores the bottom row first.
    let shifted = View { center: view.center.map(|middle| middle - step / 2.0), ..view };
    let options = shifted.options().flip_y(true).palette(Palette::Classic(COLORS));
    let ours = colors(&oxel::Device::from(bench.gpu.clone()).fractal(&options)?);
    let theirs = make_image()?;
    draw(bench.info.multiprocessors, &theirs)?;
    let theirs = theirs.as_host_vec()?;
    let matching =
        ours.iter().zip(theirs.chunks(4)).filter(|(ours, theirs)| ours[..] == theirs[..3]);
    Ok(Measurements {
        matching: matching.count() as f64 / ours.len() as f64,
        own_launch: bench
            .time(bytes, make_image, |image| draw(bench.info.multiprocessors, image))?,
        block_per_tile: bench.time(bytes, make_image, |image| draw(tiles, image))?,
    })
}
