//! The API for renderers: borrowed pixels, plans, and the caller's own device memory and streams.

use std::process::Command;
use std::{env, iter, ptr, thread};

use oxel::TessellateOptions;
use oxel::gpu::Gpu;
use oxel::{
    Alpha, Chain, Device, Error, Format, FractalOptions, Image, ImageInfo, KuwaharaOptions,
    MipOptions, ResampleOptions,
};
use oxel_cuda::cust::prelude::*;
use oxel_cuda::cust::sys::{self, CUresult::CUDA_SUCCESS};
use oxel_reference::pixels::{COMPRESSED, HDR_COLOR};
use oxel_reference::reference::tessellate::cubics;

use crate::support::{cuda_gpu, texture};

on_both_gpus!(
    a_plan_is_reused_in_place,
    a_window_of_the_callers_memory_can_be_the_source,
    run_lower_levels_leaves_level_0_unchanged,
    arguments_that_do_not_match_the_plan_are_rejected,
    level_0_of_a_compressed_or_packed_chain_is_rejected_as_an_image,
    plans_on_two_streams_do_not_interfere,
);

fn on_cpu(image: &Image) -> Chain {
    Device::cpu().mip(image, &MipOptions::new()).unwrap()
}

#[test]
fn borrowed_rows_need_no_alignment_and_levels_come_out_ready_to_upload() {
    let pixels = [&[9][..], &[10, 0, 30, 0], &[9; 3], &[50, 0, 70, 0]].concat();
    let info = ImageInfo::new(2, 2, Format::R16).unwrap();
    let image = Image::borrowed(info, &pixels[1..], 7).unwrap();
    for device in [Device::cpu(), Gpu::emulator(1).into()] {
        let chain = device.mip(&image, &MipOptions::new()).unwrap();
        let levels: Vec<_> =
            chain.levels().map(|level| (level.width, level.pitch, level.bytes)).collect();
        assert_eq!(levels, [(2, 4, &[10, 0, 30, 0, 50, 0, 70, 0][..]), (1, 2, &[40, 0])]);
        assert!(
            chain
                .levels()
                .all(|level| (level.vulkan_format, level.dxgi_format) == (Some(70), Some(56)))
        );
    }
}

#[test]
fn pixels_that_do_not_match_their_image_info_are_rejected() {
    let info = ImageInfo::new(2, 2, Format::R16).unwrap();
    for (bytes, stride) in [(10, 7), (16, 3), (16, usize::MAX)] {
        assert!(Image::borrowed(info, &[0; 16][..bytes], stride).is_err());
    }
    assert!(Image::new(info, vec![0; 9]).is_err());
    for (width, height) in [(0, 1), (1, 0), (u32::MAX, 1), (1 << 30, 1 << 30)] {
        assert!(ImageInfo::new(width, height, Format::R8).is_err());
    }
}

fn a_plan_is_reused_in_place(gpu: &Gpu) {
    let plan = gpu.plan_mip(texture(320, 272, 0).info(), &MipOptions::new()).unwrap();
    let chain = plan.alloc_chain().unwrap();
    for seed in 0..3 {
        let image = texture(320, 272, seed);
        chain.base().write(&image).unwrap();
        plan.run(&chain.base(), &chain).unwrap();
        assert_eq!(chain.download().unwrap(), on_cpu(&image));
    }
}

fn a_window_of_the_callers_memory_can_be_the_source(gpu: &Gpu) {
    let info = ImageInfo::new(160, 48, Format::Rgba8).unwrap();
    // The first window is aligned to 16 bytes. The second has an unaligned address, and the third
    // an unaligned pitch.
    for (width, left) in [(200, 40), (200, 3), (163, 0)] {
        let atlas = texture(width, 48, 1);
        let uploaded = gpu.upload(&atlas).unwrap();
        let bytes = atlas.packed();
        let pitch = 4 * width as usize;
        let plan = gpu.plan_mip(info, &MipOptions::new()).unwrap();
        let chain_memory =
            gpu.upload(&texture(plan.chain_info().bytes() as u32 / 4, 1, 2)).unwrap();
        // SAFETY: The window lies inside `uploaded`, and `chain_memory` has exactly the chain's
        // size. Both allocations outlive the wrappers.
        let (window, chain) = unsafe {
            (
                gpu.wrap_image(info, uploaded.address() + 4 * left, pitch).unwrap(),
                plan.wrap_chain(chain_memory.address()).unwrap(),
            )
        };
        plan.run(&window, &chain).unwrap();
        let expected = on_cpu(&Image::borrowed(info, &bytes[4 * left as usize..], pitch).unwrap());
        assert_eq!(chain.download().unwrap(), expected);

        window.write(&texture(160, 48, 3)).unwrap();
        plan.run(&window, &chain).unwrap();
        assert_eq!(chain.download().unwrap(), on_cpu(&texture(160, 48, 3)));
    }
}

fn run_lower_levels_leaves_level_0_unchanged(gpu: &Gpu) {
    let image = texture(50, 30, 1);
    let other = texture(50, 30, 2);
    let plan = gpu.plan_mip(image.info(), &MipOptions::new()).unwrap();
    let source = gpu.upload(&image).unwrap();
    let chain = plan.alloc_chain().unwrap();
    chain.base().write(&other).unwrap();
    plan.run_lower_levels(&source, &chain).unwrap();
    let chain = chain.download().unwrap();
    assert_eq!(chain.levels().next().unwrap().bytes, &*other.packed());
    assert!(chain.levels().skip(1).eq(on_cpu(&image).levels().skip(1)));
}

fn arguments_that_do_not_match_the_plan_are_rejected(gpu: &Gpu) {
    let image = texture(8, 8, 1);
    let options = MipOptions::new().alpha(Alpha::Premultiply);
    let plan = gpu.plan_mip(image.info(), &options).unwrap();
    let source = gpu.upload(&image).unwrap();
    let chain = plan.alloc_chain().unwrap();
    let short = gpu.plan_mip(image.info(), &options.levels(2)).unwrap().alloc_chain().unwrap();
    let error = |source, chain| plan.run(&source, chain).unwrap_err().to_string();
    assert_eq!(
        error(gpu.upload(&texture(8, 9, 1)).unwrap(), &chain),
        "expected an image of 8x8 rgba8, not 8x9 rgba8"
    );
    assert!(error(source.clone(), &short).contains("another plan"));
    assert!(error(chain.base(), &chain).contains("overlaps"));
    assert!(error(Gpu::emulator(0).upload(&image).unwrap(), &chain).contains("one GPU"));
    assert!(source.write(&texture(9, 8, 1)).is_err());
    // SAFETY: Each call fails on its address or pitch, so no memory is accessed through them.
    unsafe {
        for (address, pitch) in
            [(0, 32), (source.address() + 2, 32), (source.address(), 28), (source.address(), 34)]
        {
            assert!(gpu.wrap_image(image.info(), address, pitch).is_err());
        }
        assert!(plan.wrap_chain(chain.address() + 4).is_err());
    }
}

/// The grids are small, so that a GPU runs both streams' launches at once.
fn plans_on_two_streams_do_not_interfere(gpu: &Gpu) {
    let launches = if gpu.to_string() == "emulator" { 1 } else { 100 };
    thread::scope(|scope| {
        for (width, height) in [(447, 301), (400, 400)] {
            scope.spawn(move || {
                let gpu = gpu.with_new_stream().unwrap();
                let images = [texture(width, height, 1), texture(width, height, 2)];
                let sources = images.each_ref().map(|image| gpu.upload(image).unwrap());
                let plan = gpu.plan_mip(images[0].info(), &MipOptions::new()).unwrap();
                let chains: Vec<_> =
                    (0..2 * launches).map(|_| plan.alloc_chain().unwrap()).collect();
                for (chain, source) in chains.iter().zip(sources.iter().cycle()) {
                    plan.run(source, chain).unwrap();
                }
                for (chain, expected) in
                    chains.iter().zip(images.each_ref().map(on_cpu).iter().cycle())
                {
                    assert_eq!(&chain.download().unwrap(), expected);
                }
            });
        }
    });
}

/// Stream capture fails if a run allocates, copies from the host or synchronises. It also fails if
/// another test synchronises the GPU by freeing memory, so this test reruns itself in a separate
/// process.
#[test]
#[ignore = "needs a GPU"]
fn a_run_on_the_callers_stream_and_memory_replays_from_a_cuda_graph() {
    if env::var_os("OXEL_TEST_ALONE").is_none() {
        let mut alone = Command::new(env::current_exe().unwrap());
        alone.args(["--ignored", "replays_from_a_cuda_graph"]).env("OXEL_TEST_ALONE", "1");
        let report = String::from_utf8(alone.output().unwrap().stdout).unwrap();
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    let cuda_gpu = cuda_gpu();
    let index = cuda_gpu.to_string().strip_prefix("cuda:").unwrap().parse().unwrap();
    let _context =
        Context::new(oxel_cuda::cust::device::Device::get_device(index).unwrap()).unwrap();
    let mut raw = ptr::null_mut();
    let info = ImageInfo::new(1001, 700, Format::Rgba8).unwrap();
    let mut pixels = DeviceBuffer::from_slice(&texture(1001, 700, 0).packed()).unwrap();
    // SAFETY: The stream is never destroyed, and `pixels` holds the whole image and outlives the
    // work queued on it. Each driver call gets a live handle of the type that it expects.
    unsafe {
        assert_eq!(sys::cuStreamCreateWithPriority(&mut raw, 1, 0), CUDA_SUCCESS);
        let gpu = cuda_gpu.with_raw_stream(raw.cast()).unwrap();
        let source = gpu.wrap_image(info, pixels.as_device_ptr().as_raw(), 4 * 1001).unwrap();
        let plan = gpu.plan_mip(info, &MipOptions::new()).unwrap();
        let chain = plan.alloc_chain().unwrap();
        let cutout = MipOptions::new().coverage(0.5).flip_y(true).format(Format::Bgra8);
        let baker = gpu.plan_mip(info, &cutout).unwrap();
        let baked = baker.alloc_chain().unwrap();
        let blur = gpu.plan_resample(info, &ResampleOptions::blur(15.0)).unwrap();
        let blurred = blur.alloc_image().unwrap();
        let kuwahara = gpu.plan_kuwahara(info, &KuwaharaOptions::new()).unwrap();
        let painted = kuwahara.alloc_image().unwrap();
        let julia = FractalOptions::julia(-0.8, 0.156).size(1001, 700).passes(3);
        let fractal = gpu.plan_fractal(&julia).unwrap();
        let drawn = kuwahara.alloc_image().unwrap();
        let curves = gpu.upload_curves(&cubics(5000, 0)).unwrap();
        let rule = TessellateOptions::new();
        let tessellator = gpu.plan_tessellate(5000).unwrap();
        let polylines = tessellator.alloc_polylines(200_000).unwrap();
        let sky_info = ImageInfo::new(1000, 500, Format::Rgba8).unwrap();
        let sky = gpu.wrap_image(sky_info, source.address(), source.pitch()).unwrap();
        let ggx = oxel::EnvOptions::new().prefilter(oxel::Prefilter::Ggx).size(64);
        let probe = gpu.plan_env(sky_info, &ggx).unwrap();
        let reflections = probe.alloc_chain().unwrap();

        let mut graph = ptr::null_mut();
        let mut replay = ptr::null_mut();
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        assert_eq!(sys::cuStreamBeginCapture_v2(raw, mode), CUDA_SUCCESS);
        plan.run(&source, &chain).unwrap();
        baker.run(&source, &baked).unwrap();
        blur.run(&source, &blurred).unwrap();
        kuwahara.run(&source, &painted).unwrap();
        fractal.run(&julia, &drawn).unwrap();
        tessellator.run(&curves, &rule, &polylines).unwrap();
        probe.run(&sky, &reflections).unwrap();
        assert_eq!(sys::cuStreamEndCapture(raw, &mut graph), CUDA_SUCCESS);
        assert_eq!(
            sys::cuGraphInstantiate_v2(&mut replay, graph, ptr::null_mut(), ptr::null_mut(), 0),
            CUDA_SUCCESS
        );
        for seed in 1..4 {
            let image = texture(1001, 700, seed);
            pixels.copy_from(&image.packed()[..]).unwrap();
            curves.write(&cubics(5000, seed)).unwrap();
            assert_eq!(sys::cuStreamSynchronize(ptr::null_mut()), CUDA_SUCCESS);
            assert_eq!(sys::cuGraphLaunch(replay, raw), CUDA_SUCCESS);
            assert_eq!(chain.download().unwrap(), on_cpu(&image));
            assert_eq!(baked.download().unwrap(), Device::cpu().mip(&image, &cutout).unwrap());
            let expected = Device::cpu().resample(&image, &ResampleOptions::blur(15.0));
            assert_eq!(blurred.download().unwrap(), expected.unwrap());
            let expected = Device::cpu().kuwahara(&image, &KuwaharaOptions::new());
            assert_eq!(painted.download().unwrap(), expected.unwrap());
            assert_eq!(drawn.download().unwrap(), Device::cpu().fractal(&julia).unwrap());
            let expected = Device::cpu().tessellate(&cubics(5000, seed), &rule);
            assert_eq!(polylines.download().unwrap(), expected.unwrap());
            let expected = Device::cpu().env(&sky.download().unwrap(), &ggx);
            assert_eq!(reflections.download().unwrap(), expected.unwrap());
        }
        assert_eq!(
            [sys::cuGraphExecDestroy(replay), sys::cuGraphDestroy(graph)],
            [CUDA_SUCCESS; 2]
        );
    }
}

/// If level 0 of such a chain were read as pixels, it would be up to eight times as large as its
/// allocation.
fn level_0_of_a_compressed_or_packed_chain_is_rejected_as_an_image(gpu: &Gpu) {
    let image = texture(16, 16, 1);
    let info = image.info();
    let mip = MipOptions::new();
    let blur = ResampleOptions::blur(1.0);
    let paint = KuwaharaOptions::new();
    let view = FractalOptions::mandelbrot().size(16, 16);
    let levels = gpu.plan_mip(info, &mip).unwrap();
    let blurring = gpu.plan_resample(info, &blur);
    let blurring = blurring.unwrap();
    let painting = gpu.plan_kuwahara(info, &paint).unwrap();
    let plain = gpu.upload(&image).unwrap();
    let chain = levels.alloc_chain().unwrap();
    for format in COMPRESSED.into_iter().chain(HDR_COLOR).chain([Format::Bc1Rgb, Format::Bgra8]) {
        let plan = gpu.plan_mip(info, &mip.clone().format(format)).unwrap();
        let base = plan.alloc_chain().unwrap().base();
        let outcomes = [
            gpu.plan_mip(base.info(), &mip).map(drop),
            gpu.plan_resample(base.info(), &blur).map(drop),
            gpu.plan_kuwahara(base.info(), &paint).map(drop),
            Device::from(gpu.clone()).kuwahara_frames(base.info(), iter::empty(), &paint).map(drop),
            levels.run(&base, &chain),
            levels.run_lower_levels(&base, &chain),
            blurring.run(&base, &plain),
            blurring.run(&plain, &base),
            painting.run(&base, &plain),
            painting.run(&plain, &base),
            gpu.plan_fractal(&view).unwrap().run(&view, &base),
            base.write(&image),
            base.download().map(drop),
        ];
        for (number, outcome) in outcomes.into_iter().enumerate() {
            assert!(matches!(outcome, Err(Error::Invalid(_))), "{format}, {number}: {outcome:?}");
        }
    }
}
