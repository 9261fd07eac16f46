//! What cut-outs, normals, extremes and layers cost on the GPU.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use oxel::{Device, Filter, Format, Image, Layers, MipOptions, Normal};
use oxel_report::{Results, Table};
use oxel_tests::pixels;
use oxel_tests::reference::bake::coverage;

use crate::card::Card;
use crate::mip;

const SIDE: u32 = 4096;
const TABLE: Table = Table::BakeMicroseconds;

pub fn run(card: &Card, foliage: Option<&Path>, results: &mut Results) -> Result<()> {
    let (new, noise) = (MipOptions::new, pixels::noise(SIDE, SIDE, Format::Rgba8, 1));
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
            let shares =
                coverage(&Device::cpu().mip(&leaves, &new().coverage(0.5).levels(5))?, 0.5);
            ensure!(
                shares.iter().all(|share| (share - shares[0]).abs() < 0.01),
                "coverage drifts: {shares:?}"
            );
            cases.push(("coverage, foliage", leaves.clone(), new().coverage(0.5), new()));
            cases.push(("bleeding, foliage", leaves, new().bleed(true), new()));
        }
        None => results.skip("foliage", &anyhow!("no --foliage")),
    }
    for (name, image, options, plain) in cases {
        for (place, in_place) in [("in place", true), ("from an image", false)] {
            let case = format!("4096², {name}, {place}");
            results.add(TABLE, &case, "oxel", time(card, &image, &options, in_place)?);
            results.add(TABLE, &case, "plain chain", time(card, &image, &plain, in_place)?);
        }
    }
    for (side, layers) in
        [(256, Layers::Array(256)), (255, Layers::Array(256)), (2048, Layers::Cube)]
    {
        let (image, options) =
            (pixels::noise(side, side * layers.count(), Format::Rgba8, 1), new().layers(layers));
        let (case, expected) = (
            format!("{} layers of {side}², in place", layers.count()),
            Device::cpu().mip(&image, &options)?,
        );
        mip::time(card, &image, &options, &expected, (TABLE, &case), results)?;
    }
    Ok(())
}

/// An RGBA8 picture, repeated at its own scale.
fn tiled(picture: &Image) -> Image<'static> {
    let (info, texels) = (picture.info(), picture.packed());
    pixels::image(SIDE, SIDE, Format::Rgba8, |x, y, channel| {
        texels[4 * (y % info.height() * info.width() + x % info.width()) as usize + channel].into()
    })
}

/// Bleeding a level that has been bled is the same work again, so a chain can serve many runs.
fn time(card: &Card, image: &Image, options: &MipOptions, in_place: bool) -> Result<f64> {
    let plan = card.gpu.plan_mip(image.info(), options)?;
    let set = || -> Result<_> {
        let chain = plan.alloc_chain()?;
        let source = if in_place { chain.base() } else { card.gpu.upload(image)? };
        source.write(image)?;
        Ok((source, chain))
    };
    let (source, chain) = set()?;
    plan.run(&source, &chain)?;
    ensure!(
        chain.download()? == Device::cpu().mip(image, options)?,
        "{options:?}: the GPU's bytes are not the CPU's"
    );
    card.time(plan.chain_info().bytes(), set, |(source, chain)| Ok(plan.run(source, chain)?))
}
