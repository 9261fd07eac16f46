//! What rate-distortion optimisation saves, and what it loses.

use std::io::Write;

use flate2::write::DeflateEncoder;
use oxel::{Chain, DEFAULT_RDO, Format, Image, ImageInfo, MipOptions, SaveOptions};
use oxel_reference::pixels::scenery;
use oxel_reference::reference::compress::psnr;

use super::{FORMATS, color_channels, decoded};
use crate::compress::{on_cpu, texels};
use crate::support::data;

fn bake(image: &Image, format: Format, strength: f32) -> Chain {
    on_cpu(image, &MipOptions::new().format(format).levels(1).rdo(strength))
}

/// Returns the size of the KTX2 file, at the Zstandard level that the command uses.
fn ktx2_bytes(chain: &Chain) -> usize {
    let mut file = Vec::new();
    chain.write_ktx2(&mut file, SaveOptions::new().zstd(9)).unwrap();
    file.len()
}

fn deflated_bytes(chain: &Chain) -> usize {
    let mut encoder = DeflateEncoder::new(Vec::new(), flate2::Compression::default());
    chain.levels().for_each(|level| encoder.write_all(level.bytes).unwrap());
    encoder.finish().unwrap().len()
}

#[test]
fn a_higher_strength_gives_a_smaller_file() {
    let image = scenery(128, 128, 1);
    for format in FORMATS {
        let sizes = [0.0, 0.5, 2.0, 8.0].map(|rdo| ktx2_bytes(&bake(&image, format, rdo)));
        assert!(sizes.is_sorted_by(|a, b| a > b), "{format}: {sizes:?}");
    }
}

fn central_crop(name: &str) -> Image<'static> {
    const SIDE: u32 = 512;
    let whole = image::open(data(name)).unwrap();
    let crop = whole.crop_imm((whole.width() - SIDE) / 2, (whole.height() - SIDE) / 2, SIDE, SIDE);
    let info = ImageInfo::new(SIDE, SIDE, Format::Rgba8).unwrap();
    Image::new(info, crop.into_rgba8().into_raw()).unwrap()
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_the_default_saves_a_tenth_and_loses_little() {
    let mut failures = Vec::new();
    for name in [
        "textures/albedo_ship_hull.jpg",
        "textures/tiling_rock.jpg",
        "textures/normal_chair_gl.jpg",
        "photos/Landscape_1.jpg",
    ] {
        let image = central_crop(name);
        let wanted = texels(&image);
        for format in FORMATS {
            let chains = [0.0, DEFAULT_RDO].map(|strength| bake(&image, format, strength));
            let [zstd, deflate] = [ktx2_bytes, deflated_bytes]
                .map(|bytes| bytes(&chains[1]) as f64 / bytes(&chains[0]) as f64);
            let [before, after] =
                chains.map(|chain| psnr(&decoded(&chain)[0], &wanted, color_channels(format)));
            if zstd > 0.9 || deflate > 0.97 || after < (before - 3.0).min(41.0) {
                failures.push(format!(
                    "{name}, {format}: {zstd:.3} of the size, or {deflate:.3} with Deflate, and \
                     from {before:.2} dB to {after:.2}"
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
