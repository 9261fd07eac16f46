//! BC6H on the command line.

use std::fs;

use oxel::{Alpha, Format, Image};
use oxel_reference::pixels;
use oxel_reference::reference::hdr::colors;

use super::{decoded, varied};
use crate::command::Folder;

/// Returns a folder with `sky.exr` and `signed.exr` in `art`. Neither has alpha.
fn folder() -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("art")).unwrap();
    for (name, is_signed) in [("art/sky.exr", false), ("art/signed.exr", true)] {
        let values = colors(&varied(16, 8, is_signed)).into_flattened();
        image::Rgb32FImage::from_raw(16, 8, values).unwrap().save(folder.path(name)).unwrap();
    }
    folder
}

#[test]
fn a_rule_picks_each_file_s_sign_unless_values_are_clamped() {
    let folder = folder();
    fs::write(folder.path("rules.toml"), "[[rule]]\nmatch = \"*.exr\"\nformat = \"bc6h\"\n")
        .unwrap();
    assert!(folder.succeed("mip art -o out --rules rules.toml").contains("2 written"));
    assert!(folder.succeed("mip art -o out --rules rules.toml").contains("2 up to date"));
    let format = |name| folder.chain(name).info().format();
    assert_eq!(["out/sky.ktx2", "out/signed.ktx2"].map(format), super::FORMATS);
    let warning = folder.warn("mip art/signed.exr -o a.dds --format bc6h --clamp");
    assert!(warning.contains("0.0 to 65504.0"), "{warning}");
    assert_eq!(format("a.dds"), Format::Bc6h);
}

#[test]
fn info_extract_compare_and_mip_read_both_formats() {
    let folder = folder();
    for (input, name) in [("sky", "bc6h"), ("signed", "bc6h-signed")] {
        for output in ["a.ktx2", "a.dds"] {
            folder.succeed(&format!("mip art/{input}.exr -o {output} --format bc6h --levels 1"));
            assert!(folder.succeed(&format!("info {output}")).contains(&format!("{name} linear")));
            let expected = decoded(&folder.chain(output)).remove(0);
            folder.succeed(&format!("extract {output} -o levels/"));
            assert_eq!(colors(&Image::open(folder.path("levels/level_0.exr")).unwrap()), expected);
            folder.succeed(&format!("mip {output} -o b.dds"));
            let remade = folder.chain("b.dds");
            let info = remade.info();
            assert_eq!((info.format(), info.alpha()), (Format::Rgba16F, Alpha::Weighted));
            assert_eq!(colors(&remade.image(0, 0).unwrap()), expected);
        }
        assert!(folder.succeed("compare a.ktx2 a.dds --json").contains("\"psnr\":null"));
    }
}

#[test]
fn what_the_format_cannot_hold_draws_a_warning_or_an_error() {
    let folder = folder();
    // The sun's block spans so many stops that it may not reach the format's limit.
    for (seed, sign) in (0..6).zip([1.0, -1.0].into_iter().cycle()) {
        let value = |x, y, channel| match (x, y) {
            (1, 2) => sign * 2e5,
            _ => sign * (15.0 * pixels::hash(seed, x, y, channel / 3)).exp2(),
        };
        let values = colors(&pixels::image(4, 4, Format::Rgba32F, value)).into_flattened();
        image::Rgb32FImage::from_raw(4, 4, values).unwrap().save(folder.path("sun.exr")).unwrap();
        let warning = folder.warn("mip sun.exr -o a.dds --format bc6h --quality fast");
        assert!(warning.contains("clipped") && warning.contains(" to 65504.0"), "{warning}");
    }
    let warning = folder.warn("mip in.png -o a.dds --format bc6h --fit pad");
    assert!(warning.contains("bc6h cannot hold the alpha of in.png"), "{warning}");
    folder.refuse("mip in.png -o b.dds --format bc6h", 1, "--fit");
    folder.refuse("mip in.png -o b.dds --format bc6h --dds-header legacy", 2, "cannot hold bc6h");
    folder.refuse("mip in.png -o b.dds --format bc6h --output-color srgb", 2, "bc6h as srgb");
}
