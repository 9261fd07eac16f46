//! Compressing real textures from the test data.

use oxel::{Format, Image, Normal, Quality};
use oxel_reference::reference::compress::psnr;

use super::{QUALITIES, coverage, decoded, on_cpu, options_for, texels};
use crate::support::data;

fn open(name: &str) -> Image<'static> {
    Image::open(data("textures").join(name)).unwrap()
}

/// The PSNR figures are those of `intel_tex_2` 0.5: BC7 with its basic and slow settings, and BC1
/// or BC3. It weights every channel equally, as oxel does for data.
#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_quality_matches_or_beats_the_peers() {
    for (name, basic, slow, simple) in [
        ("albedo_ship_hull.jpg", 47.82, None, (Format::Bc1, 38.83)),
        ("tiling_rock.jpg", 48.19, None, (Format::Bc1, 40.60)),
        ("foliage_leaves.png", 35.89, Some(35.91), (Format::Bc3, 33.23)),
    ] {
        let image = open(name);
        let bc7 = [
            (Quality::Fast, Some(basic - 1.5)),
            (Quality::Normal, Some(basic - 0.1)),
            (Quality::Best, slow),
        ];
        let bc7 = bc7
            .into_iter()
            .filter_map(|(quality, min_psnr)| Some((Format::Bc7, quality, min_psnr?)));
        for (format, quality, min_psnr) in bc7.chain([(simple.0, Quality::Fast, simple.1)]) {
            let chain = on_cpu(&image, &options_for(format).data().quality(quality).levels(1));
            let found = psnr(
                &decoded(&chain)[0],
                &texels(&image),
                3 + usize::from(image.info().has_alpha()),
            );
            assert!(found >= min_psnr, "{name}, {format} {quality:?}: {found} dB");
        }
    }
}

/// The PSNR figures are those of `intel_tex_2` 0.5.
#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_fast_bc4_and_bc5_beat_the_peer() {
    for (name, figures) in
        [("normal_chair_gl.jpg", [45.94, 45.74]), ("foliage_leaves.png", [40.17, 40.03])]
    {
        let image = open(name);
        for (format, min_psnr) in [Format::Bc4, Format::Bc5].into_iter().zip(figures) {
            let chain = on_cpu(&image, &options_for(format).quality(Quality::Fast).levels(1));
            let found = psnr(&decoded(&chain)[0], &texels(&image), format.bytes_per_pixel());
            assert!(found >= min_psnr, "{name}, {format}: {found} dB");
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_foliage_keeps_its_coverage() {
    let leaves = open("foliage_leaves.png");
    let wanted = coverage(&[texels(&leaves)], 128)[0];
    for format in [Format::Bc1, Format::Bc3, Format::Bc7, Format::Etc2Rgba1, Format::Etc2Rgba] {
        for quality in &QUALITIES[..2] {
            let mut levels =
                decoded(&on_cpu(&leaves, &options_for(format).quality(*quality).coverage(0.5)));
            levels.retain(|level| level.len() >= 1024);
            let fractions = coverage(&levels, 128);
            assert!(
                fractions.iter().all(|fraction| (fraction - wanted).abs() <= 0.02),
                "{format}: {fractions:?}"
            );
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_bc5_preserves_the_normals_of_every_level() {
    let chair = open("normal_chair_gl.jpg");
    let [blocks, plain] = [Format::Bc5, Format::Rg8]
        .map(|format| on_cpu(&chair, &options_for(format).normal(Normal::Xyz)));
    for difference in blocks.compare(&plain).unwrap() {
        assert!(difference.psnr > 40.0, "{difference:?}");
    }
}
