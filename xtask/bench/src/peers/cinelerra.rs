//! Cinelerra's Mandelbrot kernel, compiled from the user's copy.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};
use oxel::Palette;
use oxel_cuda::cust::launch;
use oxel_cuda::cust::memory::DeviceCopy;
use oxel_cuda::cust::prelude::*;
use oxel_report::Missing;
use oxel_tests::reference::fractal::{View, colors};

use super::nvcc;
use crate::card::Card;

pub const COLORS: [u8; 3] = [3, 5, 7];
const TILE: u32 = 16;

pub struct Figures {
    /// With a block for each multiprocessor, as it launches.
    pub own_launch: f64,
    pub block_a_tile: f64,
    /// The share of its pixels that have the colour of oxel's.
    pub alike: f64,
}

pub fn compile(card: &Card, source: Option<&Path>) -> Result<Module> {
    let text = fs::read_to_string(source.context(Missing("--cinelerra"))?)?;
    let kernel = text.find("__device__").zip(text.find("void MandelCuda::Run"));
    let (start, end) = kernel.context("the file is not Cinelerra's")?;
    let instances = "void *instances[] = {(void *)Calc<float>, (void *)Calc<double>};";
    nvcc::compile_text(card, &format!("#define ABS abs\n{}\n{instances}\n", &text[start..end]))
}

pub fn time(card: &Card, module: &Module, view: View) -> Result<Figures> {
    if view.is_f64 {
        time_in(card, module, view, 'd', |value| value)
    } else {
        time_in(card, module, view, 'f', |value| value as f32)
    }
}

/// `letter` stands for `T` in a C++ symbol.
fn time_in<T: DeviceCopy>(
    card: &Card,
    module: &Module,
    view: View,
    letter: char,
    number: fn(f64) -> T,
) -> Result<Figures> {
    let kernel =
        module.get_function(format!("_Z4CalcI{letter}EvP6uchar4iiiiiiT_S2_S2_S2_S2_S0_ii"))?;
    let (View { size: [width, height], iterations, .. }, stream) = (view, &card.stream);
    let (step, across) = (view.width / f64::from(width), width.div_ceil(TILE));
    let tiles = across * height.div_ceil(TILE);
    let [x, y] =
        [0, 1].map(|axis| number(view.center[axis] - step * f64::from(view.size[axis]) / 2.0));
    let (zero, multipliers) =
        (number(0.0), u32::from_le_bytes([COLORS[0], COLORS[1], COLORS[2], 0]));
    let draw = |blocks: u32, picture: &DeviceBuffer<u8>| {
        // SAFETY: The kernel takes the picture and its size, the set, the limit, the tiles, the
        // corner, c, the step, the colours, the pass and the offset.
        Ok(unsafe {
            launch!(kernel<<<blocks, (TILE, TILE), 0, stream>>>(picture.as_device_ptr(), width, height, 0_u32,
                iterations, across, tiles, x, y, zero, zero, number(step), multipliers, 0_u32, 0_u32))
        }?)
    };
    let bytes = 4 * width as usize * height as usize;
    let picture = || Ok(DeviceBuffer::zeroed(bytes)?);

    // It samples corners, and its first row is the lowest.
    let shifted = View { center: view.center.map(|middle| middle - step / 2.0), ..view };
    let options = shifted.options().flip_y(true).palette(Palette::Classic(COLORS));
    let (ours, theirs) =
        (colors(&oxel::Device::from(card.gpu.clone()).fractal(&options)?), picture()?);
    draw(card.info.multiprocessors, &theirs)?;
    let theirs = theirs.as_host_vec()?;
    let alike = ours.iter().zip(theirs.chunks(4)).filter(|(ours, theirs)| ours[..] == theirs[..3]);
    Ok(Figures {
        alike: alike.count() as f64 / ours.len() as f64,
        own_launch: card
            .time(bytes, picture, |picture| draw(card.info.multiprocessors, picture))?,
        block_a_tile: card.time(bytes, picture, |picture| draw(tiles, picture))?,
    })
}
