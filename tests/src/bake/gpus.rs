//! The kernels against the CPU, and plans that stay on the GPU.

use oxel::gpu::Gpu;
use oxel::{Device, Filter, Format, Image, Layers, Normal, Wrap};
use oxel_tests::pixels;

use super::properties::{for_kinds, stacked};
use super::{new, on_cpu};
use crate::support::texture;

on_both_gpus!(
    the_bytes_are_the_cpus,
    a_chain_that_ends_on_any_level_bleeds_as_on_the_cpu,
    a_cut_out_plan_runs_again_and_in_place
);

/// Most of it is more than six levels from anything visible.
fn corner() -> Image<'static> {
    pixels::image(600, 260, Format::Rgba8, |x, y, channel| match channel {
        3 => 255.0 * f64::from(x < 70 && y < 70),
        _ => f64::from(x + y) % 256.0,
    })
}

fn the_bytes_are_the_cpus(device: &Device) {
    for_kinds(8, |options, layers| {
        assert_eq!(
            stacked(device, &layers, options),
            stacked(&Device::cpu(), &layers, options),
            "{options:?}"
        )
    });
    for options in [
        new().coverage(0.5),
        new().normal(Normal::Xyz),
        new().filter(Filter::Max).format(Format::R32F),
    ] {
        for image in [
            texture(512, 320, 22),
            texture(301, 277, 17),
            pixels::patchy(256, 96, Format::Rgba16F, 9),
            corner(),
        ] {
            assert_eq!(
                device.mip(&image, &options).unwrap(),
                on_cpu(&image, &options),
                "{options:?}"
            );
        }
    }
}

fn a_chain_that_ends_on_any_level_bleeds_as_on_the_cpu(device: &Device) {
    for (width, height) in [(160, 148), (132, 150), (131, 141)] {
        // Each speck has a colour of its own, and most texels are far from them all.
        let specks = pixels::image(width, height, Format::Rgba8, |x, y, channel| match channel {
            3 => 255.0 * f64::from(x % 29 < 3 && y % 21 < 3),
            _ => f64::from(x + 5 * y) % 256.0,
        });
        for levels in 1..=8 {
            let options = new().coverage(0.5).wrap(Wrap::Repeat, Wrap::Repeat).levels(levels);
            let chain = device.mip(&specks, &options).unwrap();
            assert!(chain == on_cpu(&specks, &options), "{levels} levels of {width}×{height}");
        }
    }
}

fn a_cut_out_plan_runs_again_and_in_place(gpu: &Gpu) {
    let options = new().coverage(0.4).layers(Layers::Array(2));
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
            .contains("level 0 too")
    );
    let flips = gpu.plan_mip(chain.base().info(), &new().flip_y(true)).unwrap();
    let chain = flips.alloc_chain().unwrap();
    assert!(flips.run(&chain.base(), &chain).unwrap_err().to_string().contains("overlaps"));
}
