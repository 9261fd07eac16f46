//! The smallest, flattest, noisiest, longest and deepest textures.

use oxel::{Chain, DEFAULT_MAX_PIXELS, Fit, Format, Image, Layers, MipOptions};
use oxel_reference::pixels::{self, hash, noise, scenery};
use oxel_reference::reference::compress::psnr;

use super::{bake, etc1s, file};
use crate::compress::{decoded, texels};

fn flat(side: u32, color: [u8; 4]) -> Image<'static> {
    pixels::image(side, side, Format::Rgba8, |_, _, channel| color[channel].into())
}

/// Each block has a colour and a contrast of its own, and noise in its brightness.
pub fn crowded(side: u32) -> Image<'static> {
    pixels::image(side, side, Format::Rgba8, |x, y, channel| {
        // Nearby positions under one seed are too closely related to give this many entries.
        let random = |seed: u32| hash(seed.into(), x / 4, y / 4, 0);
        let noise = random(20 + y % 4 * 4 + x % 4) - 0.5;
        let value = 255.0 * random(10 + channel as u32) + 120.0 * random(2) * noise;
        if channel == 3 { 255.0 } else { value.clamp(0.0, 255.0) }
    })
}

/// Returns each image with its options, and the least PSNR of level 0.
fn cases() -> Vec<(Image<'static>, MipOptions, f64)> {
    vec![
        (scenery(4, 4, 1), etc1s(), 25.0),
        (scenery(1, 1, 1), etc1s().fit(Fit::Keep), 30.0),
        (flat(256, [200, 100, 50, 255]), etc1s(), 35.0),
        (flat(64, [200, 100, 50, 77]), etc1s().data(), 35.0),
        (noise(64, 64, Format::Rgba8, 1), etc1s().data().rdo(0.0), 10.0),
        // The first nearly fills both codebooks, and the second has too many endpoints for one.
        (crowded(432), etc1s().rdo(0.0), 22.0),
        (crowded(768), etc1s().rdo(0.0), 22.0),
        (scenery(16384, 4, 1), etc1s(), 25.0),
        (scenery(4, 16384, 1), etc1s(), 25.0),
        (scenery(4, 4 * 2048, 1), etc1s().layers(Layers::Array(2048)), 25.0),
    ]
}

#[test]
fn each_is_near_its_source_and_is_read_back() {
    for (image, options, min) in cases() {
        let chain = bake(&image, options);
        let decibels = psnr(&decoded(&chain)[0], &texels(&image), 4);
        assert!(decibels >= min, "{chain:?}: {decibels} dB");
        assert_eq!(Chain::read(&file(&chain)[..], DEFAULT_MAX_PIXELS).unwrap(), chain);
    }
}

#[test]
fn one_colour_is_flat_on_every_level_and_takes_little_more_than_the_headers() {
    for color in [[0, 0, 0, 255], [255; 4], [90, 90, 90, 255], [0; 4]] {
        let chain = bake(&flat(512, color), etc1s());
        let found = decoded(&chain).concat();
        let max_error = if color[0] == 90 { 2 } else { 0 };
        assert!(found.iter().all(|&texel| texel == found[0]), "{color:?}");
        assert!(color[3] == 0 || found[0][0].abs_diff(color[0]) <= max_error, "{:?}", found[0]);
        assert_eq!(found[0][3], color[3]);
        assert!(file(&chain).len() < 1000, "{color:?}: {} bytes", file(&chain).len());
    }
}

#[test]
fn noise_nearly_fills_both_codebooks() {
    let file = file(&bake(&crowded(432), etc1s().rdo(0.0)));
    let global = u32::from_le_bytes(file[64..68].try_into().unwrap()) as usize;
    let counts = [0, 2].map(|at| u16::from_le_bytes([file[global + at], file[global + at + 1]]));
    assert!(counts.iter().all(|count| (8192..=16128).contains(count)), "{counts:?}");
}

mod peers {
    use super::{Layers, bake, cases};
    use crate::containers::etc1s::peers::assert_ktx_accepts;

    #[test]
    #[ignore = "needs the `ktx` program of KTX-Software"]
    fn ktx_validates_and_transcodes_each() {
        for (image, options, _) in cases() {
            let chain = bake(&image, options);
            let suits_gltf = chain.info().layers() == Layers::Single && image.info().width() > 1;
            assert_ktx_accepts(&chain, suits_gltf);
        }
    }
}
