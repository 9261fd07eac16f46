//! Normal maps, which store x as luminance and y as alpha.

use oxel::{
    Alpha, Chain, Color, CompressOptions, Container, Device, Format, Image, Normal, Quality,
    SaveOptions,
};
use oxel_reference::pixels::{self, hash};
use oxel_reference::reference::compress::angular_error;

use super::{decoded, every_size_and_quality, options_for};
use crate::command::Folder;
use crate::compress::{QUALITIES, on_cpu, texels};

/// Generates the normals of steep bumps with some grain. Alpha is noise.
pub fn bumps(width: u32, height: u32) -> Image<'static> {
    pixels::image(width, height, Format::Rgba8, |x, y, channel| {
        let slope = |phase: f64, axis| 1.5 * phase.sin() + 0.1 * (hash(1, x, y, axis) - 0.5);
        let [u, v] = [x, y].map(f64::from);
        let vector = [slope(0.13 * u + 0.05 * v, 0), slope(0.11 * v - 0.04 * u, 1), 1.0];
        let length = vector.iter().map(|part| part * part).sum::<f64>().sqrt();
        vector.get(channel).map_or(255.0 * hash(2, x, y, 0), |part| 127.5 + 127.5 * part / length)
    })
}

#[test]
fn the_blocks_hold_x_as_luminance_and_y_as_alpha() {
    let image = bumps(25, 23);
    for (format, quality) in every_size_and_quality() {
        let options = options_for(format).quality(quality).normal(Normal::Xyz).levels(1);
        let chain = on_cpu(&image, &options);
        assert_eq!(chain.info().swizzle().to_string(), "ra01");
        // A `.astc` file drops the swizzle.
        let mut file = Vec::new();
        chain.write_astc(&mut file).unwrap();
        let stored = decoded(&Chain::read(&file[..], 1 << 20).unwrap()).remove(0);
        assert!(stored.iter().all(|&[red, green, blue, _]| red == green && green == blue));
        let swizzled = Vec::from_iter(stored.iter().map(|&[x, .., y]| [x, y, 0, 255]));
        let errors =
            [&swizzled, &decoded(&chain)[0]].map(|found| angular_error(found, &texels(&image)));
        let limit = if format == Format::Astc4x4 { 2.5 } else { 7.0 };
        assert!(errors.iter().all(|&error| error < limit), "{format} {quality:?}: {errors:?}°");
    }
}

#[test]
fn the_angular_error_is_lower_than_that_of_the_same_channels_as_data() {
    let image = bumps(96, 96);
    for format in [Format::Astc4x4, Format::Astc6x6, Format::Astc8x8] {
        for quality in QUALITIES {
            let options = options_for(format).quality(quality).levels(1);
            let [as_normals, as_data] =
                [options.clone().normal(Normal::Xyz), options.data()].map(|options| {
                    angular_error(&decoded(&on_cpu(&image, &options))[0], &texels(&image))
                });
            assert!(as_normals < as_data, "{format} {quality:?}: {as_normals}° and {as_data}°");
        }
    }
}

#[test]
fn only_red_and_green_affect_the_blocks() {
    let image = bumps(20, 14);
    let options = CompressOptions::new(Format::Astc6x5).quality(Quality::Fast).normal(true);
    let baked = options_for(Format::Astc6x5).quality(Quality::Fast).normal(Normal::Xyz).levels(1);
    let expected = on_cpu(&image, &baked);
    assert_eq!(
        (expected.info().color(), expected.info().alpha()),
        (Color::Linear, Alpha::Independent)
    );
    let two_channels = on_cpu(&image, &options_for(Format::Rg8).levels(1));
    for source in [Chain::from(&image), two_channels] {
        assert_eq!(Device::cpu().compress(&source, &options).unwrap(), expected);
    }
    assert_eq!(on_cpu(&image, &baked.alpha(Alpha::Weighted)), expected);
}

#[test]
fn a_constant_blue_is_not_taken_as_z() {
    let stored = texels(&bumps(8, 8));
    let image = pixels::image(8, 8, Format::Rgba8, |x, y, channel| {
        if channel == 2 { 255.0 } else { stored[(8 * y + x) as usize][channel].into() }
    });
    let [xyz, xy] =
        [Normal::Xyz, Normal::Xy].map(|normal| options_for(Format::Astc4x4).normal(normal));
    let adapted = |image| {
        on_cpu(image, &xyz.clone().adapted_to(image, Container::Ktx2, SaveOptions::new()).unwrap())
    };
    assert!(adapted(&image) == on_cpu(&image, &xy) && adapted(&image) != on_cpu(&image, &xyz));
}

#[test]
fn every_command_reads_them_as_red_and_green() {
    let folder = Folder::new();
    bumps(48, 36).save(folder.path("bumps.png")).unwrap();
    folder.succeed("mip bumps.png -o plain.ktx2 --normal");
    let summary = folder.succeed("mip bumps.png -o a.ktx2 --normal --format astc4x4");
    for text in [summary, folder.succeed("info a.ktx2")] {
        assert!(text.contains("astc4x4 linear, alpha independent, swizzle ra01"), "{text}");
    }
    folder.succeed("extract a.ktx2 -o levels");
    folder.run("mip a.ktx2 -o again.ktx2 --normal");
    folder.succeed("mip bumps.png -o a.astc --normal --format astc4x4");
    folder.succeed("mip a.astc -o untagged.ktx2 --normal --swizzle ra01");
    let wanted = decoded(&folder.chain("plain.ktx2"));
    for name in ["levels/level_0.png", "again.ktx2", "untagged.ktx2"] {
        for (found, wanted) in decoded(&folder.chain(name)).iter().zip(&wanted).take(3) {
            let error = angular_error(found, wanted);
            assert!(error < 2.5, "{name}: {error}°");
        }
    }
    let differences = folder.chain("a.ktx2").compare(&folder.chain("plain.ktx2")).unwrap();
    assert!(differences[0].psnr > 38.0, "{differences:?}");
    let unswizzled = folder.run("mip a.ktx2 -o again.ktx2 --format astc6x6");
    assert!(unswizzled.stderr.contains("stores y in alpha"), "{}", unswizzled.stderr);
    folder.refuse("mip bumps.png -o b.ktx2 --normal --format astc4x4 --bleed", 1, "need alpha");
}
