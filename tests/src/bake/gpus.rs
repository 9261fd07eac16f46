//! Compares the baking kernels with the CPU, and tests GPU-resident plans.

use oxel::gpu::Gpu;
use oxel::{Device, Filter, Format, Image, Layers, Normal, Wrap};
use oxel_reference::pixels;

use super::properties::{for_each_option_set, mip_as_array};
use super::{defaults, on_cpu};
use crate::support::texture;

on_both_gpus!(
    output_matches_the_cpu,
    bleeding_matches_the_cpu_for_every_level_count,
    transparent_squares_match_the_cpu,
    a_coverage_plan_can_be_reused_and_run_in_place
);

/// Returns an image that is opaque in one corner only, so most texels are more than six levels from
/// anything visible.
fn opaque_corner() -> Image<'static> {
    pixels::image(600, 260, Format::Rgba8, |x, y, channel| match channel {
        3 => 255.0 * f64::from(x < 70 && y < 70),
        _ => f64::from(x + y) % 256.0,
    })
}

fn output_matches_the_cpu(device: &Device) {
    for_each_option_set(8, |options, layers| {
        assert_eq!(
            mip_as_array(device, &layers, options),
            mip_as_array(&Device::cpu(), &layers, options),
            "{options:?}"
        )
    });
    for options in [
        defaults().coverage(0.5),
        defaults().normal(Normal::Xyz),
        defaults().filter(Filter::Max).format(Format::R32F),
    ] {
        for image in [
            texture(512, 320, 22),
            texture(301, 277, 17),
            pixels::patchy(256, 96, Format::Rgba16F, 9),
            opaque_corner(),
        ] {
            assert_eq!(
                device.mip(&image, &options).unwrap(),
                on_cpu(&image, &options),
                "{options:?}"
            );
        }
    }
}

fn bleeding_matches_the_cpu_for_every_level_count(device: &Device) {
    for (width, height) in [(160, 148), (132, 150), (131, 141)] {
        // Each opaque speck has a different colour, and most texels are far from every speck.
        let specks = pixels::image(width, height, Format::Rgba8, |x, y, channel| match channel {
            3 => 255.0 * f64::from(x % 29 < 3 && y % 21 < 3),
            _ => f64::from(x + 5 * y) % 256.0,
        });
        for levels in 1..=8 {
            let options = defaults().coverage(0.5).wrap(Wrap::Repeat, Wrap::Repeat).levels(levels);
            let chain = device.mip(&specks, &options).unwrap();
            assert!(chain == on_cpu(&specks, &options), "{levels} levels of {width}×{height}");
        }
    }
}

/// The GPU does not read the squares of 16×16 texels that are transparent. Here a square has at
/// most one visible texel, mostly on its border, and often too faint to show on any other level.
fn transparent_squares_match_the_cpu(gpu: &Gpu) {
    let mut random = fastrand::Rng::with_seed(5);
    let repeating = || defaults().wrap(Wrap::Repeat, Wrap::Repeat);
    for (width, height, options) in [
        (128, 128, defaults().coverage(0.5)),
        (144, 96, repeating().coverage(0.5).layers(Layers::Array(2))),
        (64, 80, repeating().bleed(true).data().levels(6)),
        (64, 80, defaults().bleed(true).levels(5)),
    ] {
        let plan = gpu.plan_mip(texture(width, height, 0).info(), &options).unwrap();
        let chain = plan.alloc_chain().unwrap();
        // Without the opaque squares the last level is transparent, so texels keep their colours.
        for (has_opaque, in_place) in [(true, true), (false, true), (true, false), (false, false)] {
            let specks = Vec::from_iter((0..width * height / 256).map(|_| {
                let [x, y] = [(); 2].map(|()| random.choice([0, 0, 7, 15, 15]).unwrap());
                (x, y, random.choice([0, 0, 0, 0, 1, 1, 200, 255]).unwrap())
            }));
            let image = pixels::image(width, height, Format::Rgba8, |x, y, channel| {
                match (channel, specks[(y / 16 * (width / 16) + x / 16) as usize]) {
                    (3, (.., 255)) if has_opaque => 255.0,
                    (3, (i, j, alpha)) => f64::from(alpha * u8::from((x % 16, y % 16) == (i, j))),
                    _ => f64::from(x + 5 * y + 70 * channel as u32) % 256.0,
                }
            });
            let source = if in_place { chain.base() } else { gpu.upload(&image).unwrap() };
            source.write(&image).unwrap();
            plan.run(&source, &chain).unwrap();
            assert!(chain.download().unwrap() == on_cpu(&image, &options), "{options:?}");
        }
    }
}

fn a_coverage_plan_can_be_reused_and_run_in_place(gpu: &Gpu) {
    let options = defaults().coverage(0.4).layers(Layers::Array(2));
    let plan = gpu.plan_mip(texture(40, 60, 0).info(), &options).unwrap();
    let chain = plan.alloc_chain().unwrap();
    for image in [3, 8, 14].map(|seed| texture(40, 60, seed)) {
        chain.base().write(&image).unwrap();
        plan.run(&chain.base(), &chain).unwrap();
        assert_eq!(chain.download().unwrap(), on_cpu(&image, &options));
    }
    assert!(
        plan.run_lower_levels(&chain.base(), &chain)
            .unwrap_err()
            .to_string()
            .contains("also change level 0")
    );
    let flips = gpu.plan_mip(chain.base().info(), &defaults().flip_y(true)).unwrap();
    let chain = flips.alloc_chain().unwrap();
    assert!(flips.run(&chain.base(), &chain).unwrap_err().to_string().contains("overlaps"));
}
