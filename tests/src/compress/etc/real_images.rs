//! Quality on the test data, against figures measured with other encoders.

use oxel::{Format, Image};
use oxel_reference::pixels;
use oxel_reference::reference::compress::{psnr, visible_psnr};
use oxel_reference::reference::etc::sample_psnr;

use super::{rgba, round_trip, round_trip_samples, samples};
use crate::compress::{QUALITIES, texels};
use crate::support::data;

/// Returns the central square of an 8-bit image.
fn crop(name: &str, side: u32) -> Image<'static> {
    let image = image::open(data(name)).unwrap().to_rgba8();
    let (left, top) = ((image.width() - side) / 2, (image.height() - side) / 2);
    rgba(side, side, |x, y| image.get_pixel(left + x, top + y).0)
}

/// The floors are the means of etcpak 0.9.15, and of etc2comp at efforts 40 and 80.
#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_colour_beats_the_peers() {
    let images = [
        "textures/albedo_ship_hull.jpg",
        "textures/tiling_rock.jpg",
        "textures/normal_chair_gl.jpg",
        "photos/Landscape_1.jpg",
    ]
    .map(|name| crop(name, 512));
    for (quality, floor) in QUALITIES.into_iter().zip([36.83, 38.79, 38.99]) {
        let rate = |image| psnr(&round_trip(image, Format::Etc2Rgb, quality), &texels(image), 3);
        let mean = images.iter().map(rate).sum::<f64>() / 4.0;
        assert!(mean > floor, "{quality:?}: {mean} dB");
    }
}

/// The floors are those of etcpak 0.9.15, and of etc2comp at efforts 40 and 80.
#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_foliage_has_less_visible_error_than_with_the_peers() {
    let leaves = crop("textures/foliage_leaves.png", 256);
    for (quality, floor) in QUALITIES.into_iter().zip([31.26, 33.23, 33.58]) {
        let found = visible_psnr(&round_trip(&leaves, Format::Etc2Rgba, quality), &texels(&leaves));
        assert!(found > floor, "{quality:?}: {found} dB");
    }
}

/// etc2comp gives 57.20 dB at effort 40, and 57.43 dB at effort 80.
#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_a_16_bit_height_map_matches_the_peer() {
    let whole = image::open(data("textures/height_terrain_16.png")).unwrap().to_luma16();
    let image =
        pixels::image(256, 256, Format::R16, |x, y, _| whole.get_pixel(384 + x, 384 + y)[0].into());
    for (quality, floor) in QUALITIES.into_iter().zip([56.0, 57.2, 57.42]) {
        let found =
            sample_psnr(&round_trip_samples(&image, Format::EacR, quality), &samples(&image));
        assert!(found > floor, "{quality:?}: {found} dB");
    }
}
