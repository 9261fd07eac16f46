//! Compressing a finished chain, with `Device::compress` and its plan.

use oxel::gpu::Gpu;
use oxel::{
    Chain, Color, CompressOptions, Device, Error, Fit, Format, Layers, MipOptions, Quality,
};
use oxel_reference::pixels::{self, COMPRESSED, assorted};

use super::{decoded, on_cpu, options_for};
use crate::support::texture;

on_every_back_end!(
    compressing_the_levels_equals_baking_to_that_format,
    any_source_format_gives_the_blocks_of_its_stored_values,
    floats_out_of_range_on_any_level_need_clamping,
);

mod plan {
    use super::*;

    on_both_gpus!(a_plan_compresses_a_resident_chain_and_checks_its_arguments);
}

fn compressing_the_levels_equals_baking_to_that_format(device: &Device) {
    let image = assorted(22, 20, 3);
    let layered = MipOptions::new().layers(Layers::Array(2)).fit(Fit::Keep).quality(Quality::Fast);
    for format in COMPRESSED {
        let options = CompressOptions::new(format).quality(Quality::Fast);
        let mut cases = vec![(layered.clone().data(), options.clone())];
        if format.has_alpha() {
            cases.push((layered.clone(), options.clone()));
            cases.push((layered.clone().bleed(true), options.clone().bled(true)));
            cases.push((layered.clone().coverage(0.3), options.alpha_test(0.3)));
        }
        for (mip, options) in cases {
            let narrow = [(Format::Bc4, Format::R8), (Format::Bc5, Format::Rg8)];
            let working =
                narrow.iter().find(|pair| pair.0 == format).map_or(Format::Rgba8, |pair| pair.1);
            let levels = on_cpu(&image, &mip.clone().format(working));
            let compressed = device.compress(&levels, &options).unwrap();
            assert_eq!(compressed, on_cpu(&image, &mip.format(format)), "{options:?}");
        }
    }
}

fn any_source_format_gives_the_blocks_of_its_stored_values(device: &Device) {
    let image = texture(8, 8, 1);
    let bc3 = CompressOptions::new(Format::Bc3);
    let in_format = |format| on_cpu(&image, &options_for(format).levels(1));
    let expected = Device::cpu().compress(&in_format(Format::Rgba8), &bc3).unwrap();
    for format in [Format::Bgra8, Format::Rgba16] {
        let source = on_cpu(&image, &options_for(format).levels(1));
        assert_eq!(device.compress(&source, &bc3).unwrap(), expected, "{format}");
    }
    let bc7 = in_format(Format::Bc7);
    let through_texels = Device::cpu().compress(&Chain::from(&bc7.image(0, 0).unwrap()), &bc3);
    assert_eq!(device.compress(&bc7, &bc3).unwrap(), through_texels.unwrap());

    let red = pixels::image(4, 4, Format::Rgba8, |_, _, channel| [77.0, 0.0, 0.0, 255.0][channel]);
    let mask = device.compress(&Chain::from(&red), &CompressOptions::new(Format::Bc4)).unwrap();
    assert_eq!((mask.info().color(), decoded(&mask)[0][5][0]), (Color::Linear, 77));
}

fn floats_out_of_range_on_any_level_need_clamping(device: &Device) {
    // Level 0 is within 0 to 1, and Lanczos overshoots that on level 1.
    let edge = pixels::image(16, 4, Format::R32F, |x, _, _| f64::from(x >= 8));
    let levels = on_cpu(&edge, &MipOptions::new().filter(oxel::Filter::Lanczos3));
    let bc4 = CompressOptions::new(Format::Bc4);
    assert!(device.compress(&Chain::from(&edge), &bc4).is_ok());
    assert!(matches!(device.compress(&levels, &bc4), Err(Error::OutOfRange(Format::Bc4))));
    let clamped = decoded(&device.compress(&levels, &bc4.clamp(true)).unwrap());
    assert_eq!([clamped[1][0][0], clamped[1][7][0]], [0, 255]);
}

fn a_plan_compresses_a_resident_chain_and_checks_its_arguments(gpu: &Gpu) {
    let image = gpu.upload(&texture(20, 12, 2)).unwrap();
    let mip = gpu.plan_mip(image.info(), &MipOptions::new()).unwrap();
    let levels = mip.alloc_chain().unwrap();
    let bc1 = CompressOptions::new(Format::Bc1);
    let plan = gpu.plan_compress(levels.info(), &bc1).unwrap();
    let blocks = plan.alloc_chain().unwrap();
    mip.run(&image, &levels).unwrap();
    plan.run(&levels, &blocks).unwrap();
    let expected = on_cpu(&texture(20, 12, 2), &MipOptions::new().format(Format::Bc1));
    assert_eq!(blocks.download().unwrap(), expected);
    assert_eq!(gpu.upload_chain(&expected).unwrap().download().unwrap(), expected);

    let smaller = gpu.upload_chain(&on_cpu(&texture(16, 12, 2), &MipOptions::new())).unwrap();
    // SAFETY: `levels` is larger than the compressed chain, and outlives this view of it.
    let overlapping = unsafe { plan.wrap_chain(levels.address()) }.unwrap();
    for (outcome, cause) in [
        (plan.run(&smaller, &blocks), "another size or format"),
        (plan.run(&levels, &smaller), "another plan"),
        (plan.run(&levels, &overlapping), "overlaps"),
        (gpu.plan_compress(blocks.info(), &bc1).map(drop), "cannot compress a chain of bc1"),
        (CompressOptions::new(Format::R8).check(), "r8 is not a compressed format"),
        (bc1.clone().alpha_test(f32::NAN).check(), "not NaN"),
    ] {
        assert!(outcome.unwrap_err().to_string().contains(cause), "{cause}");
    }
}
