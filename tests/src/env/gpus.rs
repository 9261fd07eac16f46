//! The kernels against the CPU, and plans on data that stays on the GPU.

use std::thread;

use oxel::gpu::Gpu;
use oxel::{Color, Device, EnvOptions, Format, Image, ImageInfo, Prefilter, Quality};
use oxel_reference::pixels::{self, FORMATS};
use oxel_reference::reference::env::Shape;
use proptest::prelude::*;
use proptest::sample::select;

use super::support::{SUNS, noisy, sunny};
use crate::support::{COLORS, cuda_gpu, for_cases};

on_both_gpus!(
    projections_match_the_cpu,
    prefiltered_levels_match_the_cpu,
    the_split_sum_table_matches_the_cpu,
    a_plan_is_reused_and_shared_by_threads,
    a_window_of_the_callers_memory_is_read,
    arguments_that_do_not_match_the_plan_are_rejected,
);

fn assert_same(device: &Device, image: &Image, options: &EnvOptions) {
    let [made, expected] =
        [device, &Device::cpu()].map(|device| device.env(image, options).unwrap());
    assert!(made == expected, "{:?} with {options:?}", image.info());
}

fn projections_match_the_cpu(device: &Device) {
    let shapes = prop_oneof![
        (1..50_u32, 0..2_u32).prop_map(|(height, odd)| Shape(2 * height + odd, height)),
        (1..20_u32).prop_map(|side| Shape(side, 6 * side)),
    ];
    let packed = [Format::Bgra8, Format::Rgb9E5, Format::R11G11B10];
    let outputs = select([&FORMATS[..], &packed, &[Format::Rgba32F; 8]].concat());
    let input = (shapes, select(&FORMATS[..]), select(&COLORS[..]), any::<u64>());
    let options = (2..20_u32, any::<bool>(), select(&[0.0, 90.0, 17.5][..]), outputs);
    for_cases(24, (input, options), |((shape, format, color, seed), options)| {
        let (size, is_panorama, degrees, output) = options;
        let options = EnvOptions::new().size(size).panorama(is_panorama).rotate(degrees);
        assert_same(device, &noisy(shape, format, seed), &options.color(color).format(output));
    });
    let floats = || EnvOptions::new().format(Format::Rgba32F);
    for (shape, options) in [
        (Shape(16, 96), floats()),
        (Shape(32, 16), floats().panorama(true).rotate(90.0)),
        (Shape(120, 60), floats().size(35).levels(1).rotate(3.0)),
        (Shape(420, 210), floats().size(4)),
        (Shape(131, 786), floats().size(3).rotate(45.0)),
        (Shape(32, 16), floats().format(Format::Bc6h).quality(Quality::Fast)),
        (Shape(32, 16), floats().format(Format::Bc1).quality(Quality::Fast).clamp(true)),
        (Shape(32, 16), floats().format(Format::Bc1).quality(Quality::Fast).clamp(true).rdo(4.0)),
    ] {
        assert_same(device, &noisy(shape, Format::Rgba32F, 3), &options);
    }
}

fn prefiltered_levels_match_the_cpu(device: &Device) {
    let special = [f64::NAN, f64::INFINITY, -3.0, 1e-42, -0.0, 3e38];
    let broken = pixels::image(10, 60, Format::Rgba32F, |x, y, channel| {
        *special.get((x + y) as usize % 40 + channel).unwrap_or(&0.0)
    });
    let lobe = |prefilter| EnvOptions::new().prefilter(prefilter).format(Format::Rgba32F);
    for (image, options) in [
        (sunny(Shape(150, 75), SUNS[5], 0.1), lobe(Prefilter::Ggx).size(6).levels(3).rotate(30.0)),
        (
            noisy(Shape(9, 54), Format::Rgba8, 1),
            lobe(Prefilter::Charlie).size(2).color(Color::Srgb),
        ),
        (broken, lobe(Prefilter::Lambert).size(13).panorama(true)),
    ] {
        assert_same(device, &image, &options);
    }
}

fn the_split_sum_table_matches_the_cpu(device: &Device) {
    for (size, format) in [(19, Format::Rgba32F), (4, Format::Bc5)] {
        let options = EnvOptions::new().size(size).format(format);
        assert!(
            device.brdf_table(&options).unwrap() == Device::cpu().brdf_table(&options).unwrap()
        );
    }
}

fn a_plan_is_reused_and_shared_by_threads(gpu: &Gpu) {
    let options = EnvOptions::new().size(8).rotate(10.0);
    let frame = |seed| noisy(Shape(16, 96), Format::Rgba16F, seed);
    let plan = gpu.plan_env(frame(0).info(), &options).unwrap();
    let refresh = |seed| {
        let source = gpu.upload(&frame(seed)).unwrap();
        let chain = plan.alloc_chain().unwrap();
        for _ in 0..2 {
            plan.run(&source, &chain).unwrap();
            assert!(
                chain.download().unwrap() == Device::cpu().env(&frame(seed), &options).unwrap()
            );
        }
    };
    thread::scope(|scope| (0..3).for_each(|seed| drop(scope.spawn(move || refresh(seed)))));
}

fn a_window_of_the_callers_memory_is_read(gpu: &Gpu) {
    let atlas = noisy(Shape(50, 30), Format::Rgba8, 1);
    let info = ImageInfo::new(32, 16, Format::Rgba8).unwrap();
    let whole = gpu.upload(&atlas).unwrap();
    // SAFETY: The 32×16 window at (3, 2) lies inside the 50×30 image, which outlives it.
    let window = unsafe { gpu.wrap_image(info, whole.address() + 412, 200) }.unwrap();
    let options = EnvOptions::new().prefilter(Prefilter::Ggx).size(2);
    let plan = gpu.plan_env(info, &options).unwrap();
    let chain = plan.alloc_chain().unwrap();
    plan.run(&window, &chain).unwrap();
    let pixels = atlas.packed();
    let expected =
        Device::cpu().env(&Image::borrowed(info, &pixels[412..], 200).unwrap(), &options);
    let made = chain.download().unwrap();
    assert!(made == expected.unwrap() && made.info().prefilter() == Prefilter::Ggx);
}

fn arguments_that_do_not_match_the_plan_are_rejected(gpu: &Gpu) {
    let plan = |side| {
        let faces = ImageInfo::new(side, 6 * side, Format::Rgba16F).unwrap();
        gpu.plan_env(faces, &EnvOptions::new()).unwrap()
    };
    let [chain, second, other] = [4, 4, 5].map(|side| plan(side).alloc_chain().unwrap());
    let error = |source, target| plan(4).run(&source, target).unwrap_err().to_string();
    assert_eq!(error(other.base(), &chain), "expected an image of 4x24 rgba16f, not 5x30 rgba16f");
    assert!(error(second.base(), &other).contains("another plan"));
    assert!(error(chain.base(), &chain).contains("overlaps"));
    let cross = ImageInfo::new(16, 12, Format::Rgba8).unwrap();
    assert!(gpu.plan_env(cross, &EnvOptions::new()).unwrap_err().to_string().contains("1:6"));
    let floats = ImageInfo::new(4, 24, Format::Rgba16F).unwrap();
    let bc1 = EnvOptions::new().format(Format::Bc1);
    assert!(gpu.plan_env(floats, &bc1).unwrap_err().to_string().contains("cannot hold HDR"));
    assert_eq!(gpu.plan_env(floats, &bc1.clamp(true)).unwrap().chain_info().format(), Format::Bc1);
}

/// These sizes take too long on the emulator.
#[test]
#[ignore = "needs a GPU"]
fn on_cuda_the_default_sizes_match_the_cpu() {
    let device = Device::from(cuda_gpu());
    for shape in [Shape(2048, 1024), Shape(256, 1536)] {
        let image = sunny(shape, SUNS[3], 0.01);
        for prefilter in [Prefilter::None, Prefilter::Ggx, Prefilter::Charlie, Prefilter::Lambert] {
            let options = EnvOptions::new().prefilter(prefilter).format(Format::Rgba32F);
            assert_same(&device, &image, &options);
            assert_same(&device, &image, &options.size(100).levels(7).rotate(12.0));
        }
    }
    let options = EnvOptions::new().size(512);
    assert!(device.brdf_table(&options).unwrap() == Device::cpu().brdf_table(&options).unwrap());
}
