//! HDR highlights: no ringing, no negative values, and a warning when a format clips them.

use oxel::{Alpha, Device, Filter, Format, Image, Layers, MipOptions, ResampleOptions, Size};
use oxel_reference::pixels::{self, layout};

use crate::command::Folder;
use crate::support::{data, stored_values};

on_every_back_end!(
    by_default_a_highlight_has_no_ringing_and_keeps_its_energy,
    a_sharp_filter_produces_no_negative_values,
    negative_input_survives_and_does_not_spread,
    every_code_path_clamps_the_same_negative_texels,
    data_and_convolution_keep_their_negative_lobes,
);

const SHARP: [Filter; 4] = [Filter::Mitchell, Filter::CatmullRom, Filter::Lanczos3, Filter::Kaiser];

/// Returns a 32×32 image of 1.0 with one texel of 20000 at `position`.
fn sun(format: Format, position: (u32, u32)) -> Image<'static> {
    pixels::image(32, 32, format, |x, y, c| if (x, y) == position && c < 3 { 20000.0 } else { 1.0 })
}

fn reds(image: &Image) -> Vec<f64> {
    let (channel_type, channels) = layout(image.info().format());
    let bytes = image.packed();
    (0..bytes.len() / channel_type.bytes())
        .step_by(channels)
        .map(|at| channel_type.get(&bytes, at))
        .collect()
}

fn min(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MAX, f64::min)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn resized(device: &Device, image: &Image, [x, y]: [u32; 2], filter: Filter) -> Vec<f64> {
    reds(&device.resample(image, &ResampleOptions::resize(Size::Exact(x, y), filter)).unwrap())
}

fn by_default_a_highlight_has_no_ringing_and_keeps_its_energy(device: &Device) {
    for image in [(15, 16), (0, 31), (7, 2)].map(|position| sun(Format::Rgba32F, position)) {
        let pyramid = device.mip(&image, &MipOptions::pyramid()).unwrap();
        let levels = (0..5).map(|level| reds(&pyramid.image(level, 0).unwrap()));
        let sizes = [[16, 16], [21, 31], [5, 48], [33, 77]];
        for found in
            sizes.map(|size| resized(device, &image, size, Filter::Auto)).into_iter().chain(levels)
        {
            let kept = mean(&found) / mean(&reds(&image));
            assert!(min(&found) > 0.999_999 && (kept - 1.0).abs() < 1e-4, "{kept} of the energy");
        }
    }
}

fn a_sharp_filter_produces_no_negative_values(device: &Device) {
    for (filter, format) in SHARP.into_iter().zip([Format::Rgba32F, Format::Rgba16F].repeat(2)) {
        let image = sun(format, (15, 16));
        for size in [[16, 16], [50, 9]] {
            assert_eq!(min(&resized(device, &image, size, filter)), 0.0, "{filter:?}");
        }
        let options = MipOptions::new().filter(filter);
        let two = Image::stack(&[image.clone(), sun(format, (3, 3))]).unwrap();
        // An 8-bit edge from black to white rings too, but only a float output could show it.
        let edge = pixels::image(
            32,
            2,
            Format::Rgba8,
            |x, _, c| if x < 13 && c < 3 { 0.0 } else { 255.0 },
        );
        for (image, options) in [
            (&image, options.clone()),
            (&image, options.clone().alpha(Alpha::Premultiplied)),
            (&image, options.clone().max_size(20).format(Format::R32F)),
            (&two, options.clone().layers(Layers::Array(2))),
            (&edge, options.format(format)),
        ] {
            let chain = device.mip(image, &options).unwrap();
            assert_eq!(min(&stored_values(&chain).concat()), 0.0, "{options:?}");
        }
    }
}

fn negative_input_survives_and_does_not_spread(device: &Device) {
    let image = pixels::image(64, 8, Format::Rgba32F, |x, y, channel| match (x, y, channel) {
        (.., 3) => 1.0,
        (..24, ..) => -2.0,
        (50, 4, _) => 20000.0,
        (53, 4, _) => -0.001,
        _ => 1.0,
    });
    let found = resized(device, &image, [32, 4], Filter::Lanczos3);
    for row in found.chunks(32) {
        assert!(row[..8].iter().all(|value| (value + 2.0).abs() < 1e-5), "{row:?}");
        assert!(min(&row[13..]) > -0.0011, "{row:?}");
    }
}

/// Long filters and thin images are resampled one pass at a time, in either order.
fn every_code_path_clamps_the_same_negative_texels(device: &Device) {
    for ([width, height], to) in [([700, 9], [13, 11]), ([9, 700], [11, 13]), ([37, 21], [15, 47])]
    {
        for format in [Format::Rgba32F, Format::Rgba16F] {
            let image = pixels::image(width, height, format, |x, y, channel| match channel {
                3 => 1.0,
                _ if pixels::hash(4, x, y, channel) < 0.004 => 20000.0,
                _ => 0.01,
            });
            let options = ResampleOptions::resize(Size::Exact(to[0], to[1]), Filter::Lanczos3);
            let found = device.resample(&image, &options).unwrap();
            assert_eq!(min(&reds(&found)), 0.0, "{format} to {to:?}");
            assert!(
                found == Device::cpu().resample(&image, &options).unwrap(),
                "{format} to {to:?}"
            );
        }
    }
}

fn data_and_convolution_keep_their_negative_lobes(device: &Device) {
    let image = sun(Format::Rgba32F, (15, 16));
    let half = Size::Scale(0.5);
    let sharpen = [-0.25, 1.5, -0.25];
    for (image, options, expected) in [
        (&image, ResampleOptions::resize(half, Filter::Auto).data(), -594.0),
        (&sun(Format::R32F, (15, 16)), ResampleOptions::resize(half, Filter::Lanczos3), -594.0),
        (&image, ResampleOptions::convolve(&sharpen, &sharpen), 1.0 - 0.375 * 19999.0),
    ] {
        let found = min(&reds(&device.resample(image, &options).unwrap()));
        assert!((found - expected).abs() < 1.0, "{found} with {options:?}");
    }
}

#[test]
fn the_commands_cause_no_ringing_and_report_how_much_they_clip() {
    let folder = Folder::new();
    sun(Format::Rgba32F, (15, 16)).save(folder.path("sun.exr")).unwrap();
    let darkest = |name| min(&reds(&Image::open(folder.path(name)).unwrap()));
    folder.succeed("resize sun.exr -o half.exr --scale 0.5");
    folder.succeed("pyramid sun.exr -o levels");
    folder.succeed("kuwahara sun.exr -o painted.exr");
    assert_eq!([darkest("half.exr"), darkest("levels/level_1.exr")], [1.0; 2]);
    assert!(darkest("painted.exr") >= 0.0);

    // Clipping to 1 loses 19,999 of a total of 21,023, which is 95%.
    for command in [
        "mip sun.exr -o out.ktx2 --format rgba8",
        "mip sun.exr -o out.dds --format bc7 --clamp",
        "resize sun.exr -o out.png --scale 0.5",
        "blur sun.exr -o out.tga --sigma 1",
        "kuwahara sun.exr -o out.png",
    ] {
        let warning = folder.warn(command);
        assert!(warning.contains(": 95% of the light is clipped: "), "{command}: {warning}");
    }
    folder.succeed("mip sun.exr -o out.ktx2");
    folder.succeed("convolve sun.exr -o edges.exr --kernel -1,1");
    assert!(folder.warn("resize edges.exr -o out.png --scale 1").contains("from -19999.0 to"));
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_a_sunrise_keeps_its_sun() {
    let folder = Folder::new();
    std::fs::copy(data("hdr/sunrise.hdr"), folder.path("sky.hdr")).unwrap();
    let open = |name| reds(&Image::open(folder.path(name)).unwrap());
    let source = open("sky.hdr");
    for width in [512, 700, 1500] {
        folder.succeed(&format!("resize sky.hdr -o out.hdr --width {width}"));
        let found = open("out.hdr");
        assert!((mean(&found) / mean(&source) - 1.0).abs() < 0.01, "{width}");
        let sun = (0..found.len()).max_by(|&a, &b| found[a].total_cmp(&found[b])).unwrap();
        assert!(min(&found[sun - 8..sun + 8]) > 1.0, "{:?}", &found[sun - 8..sun + 8]);
    }
    assert!(folder.warn("mip sky.hdr -o out.ktx2").contains(": 27% of the light is clipped"));
    assert!(folder.warn("mip sky.hdr -o out.ktx2 --format rgba8").contains("light is clipped"));
    // Downsampling brings the sun into the format's range, so there is no warning.
    folder.succeed("mip sky.hdr -o out.ktx2 --max-size 64");
}
