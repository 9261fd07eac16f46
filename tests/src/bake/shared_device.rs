//! Jobs that share one device, and so its streams, staging buffers, kept memory and kept plans.

use std::thread;

use oxel::{Device, Filter, Format, Image, ImageInfo, MipOptions, Wrap};

on_both_gpus!(
    large_copies_arrive_whole,
    jobs_shared_by_threads_keep_their_own_pixels,
    rdo_jobs_shared_by_threads_run_among_others,
    a_kept_plan_serves_only_its_own_size_and_options
);

fn noise(width: u32, height: u32, format: Format, seed: u64) -> Image<'static> {
    let info = ImageInfo::new(width, height, format).unwrap();
    let mut pixels = vec![0; (width * height) as usize * format.bytes_per_pixel()];
    // With the top bits of every byte clear, a float is finite.
    let mut random = fastrand::Rng::with_seed(seed);
    pixels.fill_with(|| random.u8(..64));
    Image::new(info, pixels).unwrap()
}

/// A flip makes the whole image go to the GPU and come back. The sizes are a whole number of
/// staging buffers, and a little over that.
fn large_copies_arrive_whole(device: &Device) {
    for height in [512, 769] {
        let image = noise(256, height, Format::Rgba32F, height.into());
        let options = MipOptions::new().data().flip_y(true).levels(1);
        let chain = device.mip(&image, &options).unwrap();
        let level = chain.levels().next().unwrap();
        let rows = level.bytes.chunks(level.pitch);
        assert!(rows.rev().eq(image.packed().chunks(level.pitch)), "{height} rows");
    }
}

/// There are more threads than streams, and every job can be given the plan of another.
fn jobs_shared_by_threads_keep_their_own_pixels(device: &Device) {
    let options = &MipOptions::new().format(Format::Bc1).coverage(0.1);
    thread::scope(|scope| {
        for first in [0, 3, 6, 9, 12, 15] {
            scope.spawn(move || {
                for seed in first..first + 3 {
                    let image = noise(32, 24, Format::Rgba8, seed);
                    let expected = Device::cpu().mip(&image, options).unwrap();
                    assert!(device.mip(&image, options).unwrap() == expected, "{seed}");
                }
            });
        }
    });
}

/// Jobs with RDO give up their turn midway, and there are more of them than may run at once.
fn rdo_jobs_shared_by_threads_run_among_others(device: &Device) {
    thread::scope(|scope| {
        for seed in 0..24 {
            scope.spawn(move || {
                let options = MipOptions::new().format(Format::Bc4).levels(1);
                let options = options.rdo(if seed % 4 == 0 { 0.0 } else { 8.0 });
                let image = noise(12, 8, Format::R8, seed);
                let expected = Device::cpu().mip(&image, &options).unwrap();
                assert!(device.mip(&image, &options).unwrap() == expected, "{seed}");
            });
        }
    });
}

/// Many of these jobs have chains of the same layout, and each has new pixels. There are more kinds
/// of job than a stream keeps plans, so some are reused and some are made again.
fn a_kept_plan_serves_only_its_own_size_and_options(device: &Device) {
    let new = MipOptions::new;
    let options = [
        new(),
        new().data(),
        new().coverage(0.1),
        new().coverage(0.2),
        new().filter(Filter::Mitchell),
        new().filter(Filter::Mitchell).wrap(Wrap::Repeat, Wrap::Repeat),
    ];
    let shapes = [(16, 12, Format::Rgba8), (12, 16, Format::Rgba8), (16, 12, Format::Rgba16F)];
    let mut seed = 0;
    for (width, height, format) in [0, 1, 0, 2, 1, 0].map(|index| shapes[index]) {
        for options in &options {
            seed += 1;
            let image = noise(width, height, format, seed);
            let expected = Device::cpu().mip(&image, options).unwrap();
            assert!(device.mip(&image, options).unwrap() == expected, "{seed}: {options:?}");
        }
    }
}
