//! Times mip chains on the CPU, from memory to memory.

use anyhow::Result;
use oxel::{Alpha, Color, Device, Format, MipOptions, Round};
use oxel_reference::{pixels, reference};
use oxel_report::{Results, Table};

use crate::timing::host_seconds;

/// Each case is the source's side length, format and transfer function, then the output format.
const CASES: [(u32, Format, Color, Format); 7] = {
    use {Color::*, Format::*};
    [
        (4096, Rgba8, Srgb, Rgba8),
        (4095, Rgba8, Srgb, Rgba8),
        (4096, Rgba8, Linear, Rgba8),
        (4096, R16, Linear, R16),
        (4096, Rgba32F, Linear, Rgba32F),
        (4096, Rgba32F, Linear, Rgba16F),
        (4096, Rgba16, Srgb, Rgba16F),
    ]
};

pub fn run(results: &mut Results) -> Result<()> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    for (side, format, color, target) in CASES {
        let converted = if target == format { String::new() } else { format!(" to {target}") };
        let case = format!("{side}×{side} {format} {color}{converted}");
        let image = pixels::noise(side, side, format, 1);
        let options = MipOptions::new().color(color).format(target);
        let make = || Device::cpu().mip(&image, &options);
        reference::check(&make()?, &image, color, Alpha::Weighted, Round::Down);
        let time = || host_seconds(7, || Ok(make().map(drop)?));
        results.add(Table::CpuMilliseconds, &case, "one thread", 1e3 * one_thread.install(time)?);
        results.add(Table::CpuMilliseconds, &case, "all threads", 1e3 * time()?);
    }
    Ok(())
}
