//! The HIP pyramid's two Lanczos3 kernels, compiled from the user's copy and launched as it does.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use oxel::{Device, Format, MipOptions};
use oxel_cuda::cust::launch;
use oxel_cuda::cust::prelude::*;
use oxel_report::Missing;
use oxel_tests::pixels;

use super::{SIDE, nvcc};
use crate::card::Card;

const LEVELS: usize = 5;

/// Its levels, and last the picture between its passes, which it would allocate for each level.
type Buffers = Vec<DeviceBuffer<f32>>;

pub fn time(card: &Card, source: Option<&Path>) -> Result<f64> {
    let text = fs::read_to_string(source.context(Missing("--hip-pyramid"))?)?;
    let kernels = text.find("__device__").zip(text.find("static void downsample_level"));
    let (start, end) = kernels.context("the file is not the HIP pyramid's")?;
    let module =
        nvcc::compile_text(card, &format!("extern \"C\" {{\n{}\n}}\n", &text[start..end]))?;
    let across = module.get_function("downsample_horizontal")?;
    let (down, stream) = (module.get_function("downsample_vertical")?, &card.stream);

    let build = |buffers: &Buffers| {
        let at = |index: usize| buffers[index].as_device_ptr();
        for level in 1..LEVELS {
            let (from, to) = (SIDE >> (level - 1), SIDE >> level);
            // SAFETY: Each kernel takes a picture and its size, another, its new side and the
            // scale.
            unsafe {
                launch!(across<<<(to / 16, from / 16), (16, 16), 0, stream>>>(at(level - 1), from, from, at(LEVELS), to, 2_f32))?;
                launch!(down<<<(to / 16, to / 16), (16, 16), 0, stream>>>(at(LEVELS), to, from, at(level), to, 2_f32))?;
            }
        }
        Ok(())
    };
    let image = pixels::noise(SIDE, SIDE, Format::Rgba8, 1);
    let base = Vec::from_iter(image.packed().iter().map(|&code| f32::from(code) / 255.0));
    let buffers = || {
        let lower = (1..LEVELS).map(|level| base.len() >> (2 * level)).chain([base.len() / 2]);
        let all =
            [DeviceBuffer::from_slice(&base)].into_iter().chain(lower.map(DeviceBuffer::zeroed));
        Ok(all.collect::<Result<Buffers, _>>()?)
    };

    // It truncates to bytes, and lets what is below zero wrap round.
    let tried = buffers()?;
    build(&tried)?;
    let ours = Device::cpu().mip(&image, &MipOptions::pyramid().data())?;
    for (number, (ours, theirs)) in ours.levels().zip(&tried).enumerate() {
        let agree = |(&ours, theirs): (&u8, f32)| ours.abs_diff((theirs * 255.0) as u8) <= 1;
        ensure!(
            ours.bytes.iter().zip(theirs.as_host_vec()?).all(agree),
            "level {number} is not oxel's"
        );
    }
    card.time(4 * base.len(), buffers, build)
}
