//! Times mip chains on the GPU.

use std::path::Path;

use anyhow::{Result, ensure};
use oxel::{Alpha, Chain, Color, Device, Format, Image, MipOptions, Round};
use oxel_reference::{pixels, reference};
use oxel_report::{Results, Table};

use crate::gpu::GpuBench;
use crate::peers;

const CASES: [(u32, u32, Format, Color); 15] = {
    use {Color::*, Format::*};
    [
        (1024, 1024, Rgba8, Srgb),
        (2048, 2048, Rgba8, Srgb),
        (4096, 4096, Rgba8, Srgb),
        (8192, 8192, Rgba8, Srgb),
        (16384, 16384, Rgba8, Srgb),
        (1920, 1080, Rgba8, Srgb),
        (3840, 2160, Rgba8, Srgb),
        (4095, 4095, Rgba8, Srgb),
        (8191, 8191, Rgba8, Srgb),
        (4096, 4096, Rgba8, Linear),
        (4096, 4096, Rgba16F, Linear),
        (4096, 4096, Rgba32F, Linear),
        (4096, 4096, Rgba16, Linear),
        (4096, 4096, R32F, Linear),
        (4096, 4096, R8, Linear),
    ]
};

pub fn run(bench: &GpuBench, curast: Option<&Path>, results: &mut Results) -> Result<()> {
    for (width, height, format, color) in CASES {
        let case = format!("{width}×{height} {format} {color}");
        let image = pixels::noise(width, height, format, 1);
        let options = MipOptions::new().color(color);
        let expected = Device::cpu().mip(&image, &options)?;
        reference::check(&expected, &image, color, Alpha::Weighted, Round::Down);

        let oxel =
            time(bench, &image, &options, &expected, (Table::GpuMicroseconds, &case), results)?;
        if (width, height, color) == (peers::SIDE, peers::SIDE, Color::Srgb) {
            time_peers(bench, &image, curast, oxel, results)?;
        }
    }
    Ok(())
}

/// Checks and times mip generation with level 0 already in the chain, and times the copy floor.
/// Records both, and returns oxel's time in microseconds.
pub fn time(
    bench: &GpuBench,
    image: &Image,
    options: &MipOptions,
    expected: &Chain,
    (table, case): (Table, &str),
    results: &mut Results,
) -> Result<f64> {
    let plan = bench.gpu.plan_mip(image.info(), options)?;
    let chain = plan.alloc_chain()?;
    let base = chain.base();
    base.write(image)?;
    plan.run(&base, &chain)?;
    ensure!(chain.download()? == *expected, "{case}: the GPU's output differs from the CPU's");

    let in_place = || {
        let copy = plan.alloc_chain()?;
        plan.run(&base, &copy)?;
        Ok((copy.base(), copy))
    };
    let bytes = plan.chain_info().bytes();
    let oxel = bench.time(bytes, in_place, |(base, chain)| Ok(plan.run(base, chain)?))?;
    results.add(table, case, "oxel", oxel);
    results.add(table, case, "copy floor", bench.copy_floor(bytes, &image.packed())?);
    Ok(oxel)
}

fn time_peers(
    bench: &GpuBench,
    image: &Image,
    curast: Option<&Path>,
    oxel: f64,
    results: &mut Results,
) -> Result<()> {
    let pixels = image.packed();
    let times = [
        ("CuRast (no sRGB, no alpha)", peers::curast::time(bench, &pixels, curast)),
        ("NPP super-sampling (no sRGB, no weighting)", peers::npp::mip::time(bench, &pixels)),
        ("`glGenerateMipmap` (sRGB, no weighting)", peers::opengl::time(&pixels)),
    ];
    for (peer, time) in times {
        if results.add_peer(Table::PeerMicroseconds, peer, "peer", time)? {
            results.add(Table::PeerMicroseconds, peer, "oxel", oxel);
        }
    }
    Ok(())
}
