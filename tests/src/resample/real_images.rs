//! Resampling real textures and large images, and comparing with another resizer.

use fast_image_resize::images::{Image as Buffer, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use oxel::gpu::Gpu;
use oxel::{
    Alpha, Color, Device, Filter, Format, Image, ImageInfo, MipOptions, ResampleOptions, Size, Wrap,
};
use oxel_reference::pixels::{self, ChannelType};
use oxel_reference::reference::resample::Exact;

use crate::support::{cuda_gpu, data};

#[test]
fn results_match_fast_image_resize_away_from_the_edges() {
    let filters = [
        (Filter::Triangle, FilterType::Bilinear),
        (Filter::Mitchell, FilterType::Mitchell),
        (Filter::CatmullRom, FilterType::CatmullRom),
        (Filter::Lanczos3, FilterType::Lanczos3),
    ];
    let image = pixels::noise(200, 150, Format::Rgba32F, 1);
    let pixels = image.packed();
    let source = ImageRef::new(200, 150, &pixels, PixelType::F32x4).unwrap();
    for (ours, theirs) in filters {
        for (width, height) in [(100, 75), (37, 61), (333, 40), (250, 301)] {
            let options = ResampleOptions::resize(Size::Exact(width, height), ours).data();
            let result = Device::cpu().resample(&image, &options).unwrap();
            let mut target = Buffer::new(width, height, PixelType::F32x4);
            let options =
                ResizeOptions::new().resize_alg(ResizeAlg::Convolution(theirs)).use_alpha(false);
            Resizer::new().resize(&source, &mut target, &options).unwrap();
            // `fast_image_resize` drops the taps past an edge, whereas oxel applies the wrap mode.
            for (x, y) in (7..height - 7).flat_map(|y| (7..width - 7).map(move |x| (x, y))) {
                for index in (4 * (y * width + x) as usize..).take(4) {
                    let [a, b] = [&*result.packed(), target.buffer()]
                        .map(|bytes| ChannelType::F32.get(bytes, index));
                    assert!(
                        (a - b).abs() < 1e-5,
                        "{ours:?} to {width}x{height} at {x},{y}: {a} for {b}"
                    );
                }
            }
        }
    }
}

/// Shifts an RGBA8 image right and down by half its size, wrapping around the edges.
fn shifted(pixels: &[u8], width: u32) -> Vec<u8> {
    let mut pixels = pixels.to_vec();
    let pitch = 4 * width as usize;
    let half = pixels.len() / 2;
    pixels.rotate_right(half);
    pixels.chunks_mut(pitch).for_each(|row| row.rotate_right(pitch / 2));
    pixels
}

fn assert_no_seam(device: &Device) {
    let rock = Image::open(data("textures/tiling_rock.jpg")).unwrap();
    let offset = Image::new(rock.info(), shifted(&rock.packed(), rock.info().width())).unwrap();
    for (wrap, seamless) in [(Wrap::Repeat, true), (Wrap::Clamp, false)] {
        let options = MipOptions::new().filter(Filter::Kaiser).wrap(wrap, wrap);
        let [original, offset] = [&rock, &offset].map(|image| device.mip(image, &options).unwrap());
        let mut levels =
            original.levels().zip(offset.levels()).take_while(|(level, _)| level.width >= 2);
        assert_eq!(
            levels
                .all(|(original, offset)| shifted(original.bytes, original.width) == offset.bytes),
            seamless
        );
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_a_tiling_texture_has_no_seam() {
    assert_no_seam(&Device::cpu());
    assert_no_seam(&Gpu::emulator(2).into());
}

#[test]
#[ignore = "needs a GPU and the test data"]
fn with_data_a_tiling_texture_has_no_seam_on_cuda() {
    assert_no_seam(&cuda_gpu().into());
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_real_images_match_the_reference() {
    let cases = [
        ("textures/sprite_wrench.png", Color::Srgb, Alpha::Weighted),
        ("textures/height_terrain_16.png", Color::Linear, Alpha::Independent),
        ("textures/env_venice.hdr", Color::Linear, Alpha::Weighted),
        ("photos/Landscape_1.jpg", Color::Linear, Alpha::Independent),
    ];
    for (name, color, alpha) in cases {
        let image = Image::open(data(name)).unwrap();
        let options = MipOptions::pyramid().color(color).alpha(alpha).format(image.info().format());
        let chain = Device::cpu().mip(&image, &options.filter(Filter::Lanczos3)).unwrap();
        Exact::new(&image, color).check_chain(&chain, Filter::Lanczos3, [Wrap::Clamp; 2], alpha);
    }
}

/// The images are large enough for several waves of thread blocks and for long strips. The widest
/// blur also needs several launches.
#[test]
#[ignore = "needs a GPU"]
fn large_jobs_match_the_cpu_on_cuda() {
    let device = Device::from(cuda_gpu());
    let resize = |x, y| ResampleOptions::resize(Size::Exact(x, y), Filter::Kaiser);
    let jobs = [resize(2500, 2001), resize(1777, 901), resize(7001, 5003), resize(90, 6000)];
    let blurs = [0.5, 3.0, 9.0, 500.0].map(ResampleOptions::blur);
    for format in [Format::Rgba8, Format::Rgba16F, Format::Rgba32F, Format::Rg16] {
        let image = pixels::patchy(5000, 4002, format, 4);
        for options in jobs.iter().chain(&blurs).take(if format == Format::Rgba8 { 8 } else { 7 }) {
            let options = options.clone().wrap(Wrap::Mirror, Wrap::Repeat);
            let [found, expected] =
                [&device, &Device::cpu()].map(|on| on.resample(&image, &options).unwrap());
            assert!(found == expected, "{format} by {options:?}");
        }
    }
}

#[test]
fn giving_one_side_keeps_the_aspect_ratio() {
    let image = Image::new(ImageInfo::new(300, 200, Format::R8).unwrap(), vec![0; 60000]).unwrap();
    let cases = [
        (Size::Width(100), (100, 67)),
        (Size::Height(3), (5, 3)),
        (Size::Scale(0.125), (38, 25)),
        (Size::Scale(1e-9), (1, 1)),
    ];
    for (size, expected) in cases {
        let info = Device::cpu()
            .resample(&image, &ResampleOptions::resize(size, Filter::Box))
            .unwrap()
            .info();
        assert_eq!((info.width(), info.height()), expected, "{size:?}");
    }
}
