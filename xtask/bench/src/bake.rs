//! Times the texture options on the GPU: alpha coverage, bleeding, normal maps, the min filter and
//! layers.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use oxel::{Device, Filter, Format, Image, Layers, MipOptions, Normal};
use oxel_reference::pixels;
use oxel_reference::reference::bake::coverage;
use oxel_report::{Results, Table};

use crate::gpu::GpuBench;
use crate::mip;

const SIDE: u32 = 4096;
const TABLE: Table = Table::BakeMicroseconds;

pub fn run(bench: &GpuBench, foliage: Option<&Path>, results: &mut Results) -> Result<()> {
    let new = MipOptions::new;
    let noise = pixels::noise(SIDE, SIDE, Format::Rgba8, 1);
    let mut cases = vec![
        ("normals", noise.clone(), new().normal(Normal::Xyz), new().data()),
        (
            "min of r32f",
            pixels::noise(SIDE, SIDE, Format::R32F, 1),
            new().filter(Filter::Min),
            new(),
        ),
        ("coverage, noise", noise.clone(), new().coverage(0.5), new()),
    ];
    match foliage {
        Some(path) => {
            let leaves = tiled(&Image::open(path)?);
            let fractions =
                coverage(&Device::cpu().mip(&leaves, &new().coverage(0.5).levels(5))?, 0.5);
            ensure!(
                fractions.iter().all(|fraction| (fraction - fractions[0]).abs() < 0.01),
                "alpha coverage drifts by 0.01 or more across the levels: {fractions:?}"
            );
            cases.push(("coverage, foliage", leaves.clone(), new().coverage(0.5), new()));
            cases.push(("bleeding, foliage", leaves, new().bleed(true), new()));
        }
        None => results.skip("foliage", &anyhow!("no --foliage")),
    }
    for (name, image, options, plain) in cases {
        for (place, in_place) in [("in place", true), ("from an image", false)] {
            let case = format!("4096², {name}, {place}");
            results.add(TABLE, &case, "oxel", time(bench, &image, &options, in_place)?);
            results.add(TABLE, &case, "plain chain", time(bench, &image, &plain, in_place)?);
        }
    }
    let case = "4096², plain, from an image";
    let bytes = noise.packed().len() + new().chain_info(noise.info())?.bytes();
    results.add(TABLE, case, "oxel", time(bench, &noise, &new(), false)?);
    results.add(TABLE, case, "copy floor", bench.copy_floor(bytes, &noise.packed().repeat(2))?);
    for (side, layers) in
        [(256, Layers::Array(256)), (255, Layers::Array(256)), (2048, Layers::Cube)]
    {
        let image = pixels::noise(side, side * layers.count(), Format::Rgba8, 1);
        let options = new().layers(layers).filter(Filter::Box);
        let case = format!("{} layers of {side}², in place", layers.count());
        let expected = Device::cpu().mip(&image, &options)?;
        mip::time(bench, &image, &options, &expected, (TABLE, &case), results)?;
        if layers == Layers::Cube {
            let case = format!("A cube of {side}², across its edges, in place");
            results.add(TABLE, &case, "oxel", time(bench, &image, &new().layers(layers), true)?);
            results.add(TABLE, &case, "plain chain", time(bench, &image, &options, true)?);
        }
    }
    Ok(())
}

/// Repeats an RGBA8 image, without scaling it, to fill `SIDE` × `SIDE`.
fn tiled(image: &Image) -> Image<'static> {
    let info = image.info();
    let texels = image.packed();
    pixels::image(SIDE, SIDE, Format::Rgba8, |x, y, channel| {
        texels[4 * (y % info.height() * info.width() + x % info.width()) as usize + channel].into()
    })
}

/// Checks and times one case, and returns microseconds.
///
/// Bleeding a level a second time takes the same work as the first, so a chain can be reused from
/// run to run.
fn time(bench: &GpuBench, image: &Image, options: &MipOptions, in_place: bool) -> Result<f64> {
    let plan = bench.gpu.plan_mip(image.info(), options)?;
    let make_buffers = || -> Result<_> {
        let chain = plan.alloc_chain()?;
        let source = if in_place { chain.base() } else { bench.gpu.upload(image)? };
        source.write(image)?;
        Ok((source, chain))
    };
    let (source, chain) = make_buffers()?;
    plan.run(&source, &chain)?;
    ensure!(
        chain.download()? == Device::cpu().mip(image, options)?,
        "{options:?}: the GPU's output differs from the CPU's"
    );
    bench.time(plan.chain_info().bytes(), make_buffers, |(source, chain)| {
        Ok(plan.run(source, chain)?)
    })
}
