//! GPU-resident resampling plans.

use std::thread;

use oxel::gpu::Gpu;
use oxel::{Device, Filter, Format, Image, ImageInfo, MipOptions, ResampleOptions, Size};

use crate::support::texture;

on_both_gpus!(
    plans_can_be_chained_and_reused,
    windows_of_the_callers_memory_are_read_and_written,
    a_filtered_chain_is_made_in_place,
    threads_share_plans_of_several_launches,
    arguments_that_do_not_match_the_plan_are_rejected,
);

fn on_cpu(image: &Image, options: &ResampleOptions) -> Image<'static> {
    Device::cpu().resample(image, options).unwrap()
}

fn plans_can_be_chained_and_reused(gpu: &Gpu) {
    let first = ResampleOptions::resize(Size::Width(70), Filter::Lanczos3).format(Format::Rgba16F);
    let second = ResampleOptions::blur(14.0);
    let source = gpu.upload(&texture(150, 90, 0)).unwrap();
    let resize = gpu.plan_resample(source.info(), &first).unwrap();
    let blur = gpu.plan_resample(resize.image_info(), &second).unwrap();
    let small = resize.alloc_image().unwrap();
    let soft = blur.alloc_image().unwrap();
    for seed in 1..3 {
        source.write(&texture(150, 90, seed)).unwrap();
        resize.run(&source, &small).unwrap();
        blur.run(&small, &soft).unwrap();
        assert_eq!(
            soft.download().unwrap(),
            on_cpu(&on_cpu(&texture(150, 90, seed), &first), &second)
        );
    }
}

fn windows_of_the_callers_memory_are_read_and_written(gpu: &Gpu) {
    let atlas = texture(203, 50, 1);
    let canvas = texture(203, 50, 2);
    let pitch = 4 * 203;
    let info = ImageInfo::new(161, 43, Format::Rgba8).unwrap();
    let start = 2 * pitch + 12;
    let resize = ResampleOptions::resize(Size::Exact(97, 45), Filter::Mitchell);
    for options in [resize, ResampleOptions::blur(1.0), ResampleOptions::blur(20.0)] {
        let plan = gpu.plan_resample(info, &options).unwrap();
        let [from, to] = [&atlas, &canvas].map(|image| gpu.upload(image).unwrap());
        let [source, target] = [(&from, info), (&to, plan.image_info())].map(|(whole, info)| {
            // SAFETY: Each window starts at (3, 2) and is at most 161×45, so it lies inside its
            // 203×50 image, which outlives it.
            unsafe { gpu.wrap_image(info, whole.address() + start as u64, pitch) }.unwrap()
        });
        plan.run(&source, &target).unwrap();

        let result =
            on_cpu(&Image::borrowed(info, &atlas.packed()[start..], pitch).unwrap(), &options);
        assert_eq!(target.download().unwrap(), result);
        let mut expected = canvas.packed().into_owned();
        let rows = result.packed();
        for (y, row) in rows.chunks(4 * result.info().width() as usize).enumerate() {
            expected[start + y * pitch..][..row.len()].copy_from_slice(row);
        }
        assert!(*to.download().unwrap().packed() == expected, "it wrote outside the window");
    }
}

fn a_filtered_chain_is_made_in_place(gpu: &Gpu) {
    let image = texture(300, 128, 1);
    let options = MipOptions::new().filter(Filter::Kaiser);
    let plan = gpu.plan_mip(image.info(), &options).unwrap();
    let chain = plan.alloc_chain().unwrap();
    chain.base().write(&image).unwrap();
    plan.run(&chain.base(), &chain).unwrap();
    assert_eq!(chain.download().unwrap(), Device::cpu().mip(&image, &options).unwrap());
}

fn threads_share_plans_of_several_launches(gpu: &Gpu) {
    let blur = ResampleOptions::blur(14.0);
    let kaiser = MipOptions::new().filter(Filter::Kaiser);
    let info = texture(60, 60, 0).info();
    let passes = gpu.plan_resample(info, &blur).unwrap();
    let levels = gpu.plan_mip(info, &kaiser).unwrap();
    let work = |image: Image| {
        let source = gpu.upload(&image).unwrap();
        let target = passes.alloc_image().unwrap();
        let chain = levels.alloc_chain().unwrap();
        for _ in 0..5 {
            passes.run(&source, &target).unwrap();
            levels.run(&source, &chain).unwrap();
            assert_eq!(target.download().unwrap(), on_cpu(&image, &blur));
            assert_eq!(chain.download().unwrap(), Device::cpu().mip(&image, &kaiser).unwrap());
        }
    };
    thread::scope(|scope| {
        (0..4).for_each(|seed| drop(scope.spawn(move || work(texture(60, 60, seed)))))
    });
}

fn arguments_that_do_not_match_the_plan_are_rejected(gpu: &Gpu) {
    let [source, other] = [8, 9].map(|height| gpu.upload(&texture(8, height, 1)).unwrap());
    let plan = gpu.plan_resample(source.info(), &ResampleOptions::blur(1.0)).unwrap();
    let error = |source, target| plan.run(source, target).unwrap_err().to_string();
    assert_eq!(error(&other, &source), "expected an image of 8x8 rgba8, not 8x9 rgba8");
    assert_eq!(error(&source, &other), error(&other, &source));
    assert!(error(&source, &source).contains("overlaps"));
    let foreign = Gpu::emulator(0).upload(&texture(8, 8, 1)).unwrap();
    assert!(error(&source, &foreign).contains("one GPU"));
}
