//! The compression flags, and compressed files as inputs.

use std::fs;

use image::{ImageBuffer, Rgb};
use oxel::{Chain, DEFAULT_MAX_PIXELS, Fit, Format, Image, MipOptions, Normal, Quality};
use oxel_reference::pixels::COMPRESSED;

use super::{decoded, on_cpu};
use crate::command::Folder;

#[test]
fn each_flag_matches_its_library_option() {
    let folder = Folder::new();
    let options_for = |format| MipOptions::new().format(format);
    let image = Image::open(folder.path("in.png")).unwrap();
    for (flags, options) in [
        ("bc7 --fit pad --zstd", options_for(Format::Bc7).fit(Fit::Pad)),
        (
            "BC1 --fit keep --quality fast",
            options_for(Format::Bc1).fit(Fit::Keep).quality(Quality::Fast),
        ),
        (
            "bc3 --fit resize --quality best",
            options_for(Format::Bc3).fit(Fit::Resize).quality(Quality::Best),
        ),
        ("bc4 --max-size 18", options_for(Format::Bc4).max_size(18)),
        ("bc5 --normal --fit pad", options_for(Format::Bc5).normal(Normal::Xyz).fit(Fit::Pad)),
    ] {
        folder.succeed(&format!("mip in.png -o a.ktx2 --format {flags}"));
        assert_eq!(folder.chain("a.ktx2"), on_cpu(&image, &options), "{flags}");
    }
}

#[test]
fn an_error_says_how_to_fix_it() {
    let folder = Folder::new();
    ImageBuffer::from_pixel(4, 4, Rgb([2.0_f32; 3])).save(folder.path("sky.exr")).unwrap();
    folder.refuse("mip in.png -o a.dds --format bc7", 1, "in.png: 37x20 is not in whole blocks");
    folder.refuse("mip in.png -o a.dds --format bc1", 1, "--fit resize, pad or keep");
    folder.refuse("mip sky.exr -o a.dds --format bc7", 1, "sky.exr: bc7 cannot hold HDR");
    folder.refuse("mip sky.exr -o a.dds --format bc4", 1, "pass --clamp");
    folder.refuse("mip in.png -o a.dds --format bc7 --dds-header legacy", 2, "cannot hold bc7");
    folder.refuse(
        "mip in.png -o a.dds --format bc5 --output-color srgb",
        2,
        "cannot sample bc5 as srgb",
    );
    folder.refuse("mip in.png -o a.dds --format bc4 --fit pad --coverage 0.5", 1, "bc4 lacks");
    assert!(folder.warn("mip sky.exr -o a.dds --format bc7 --clamp").contains("50% of the light"));
    assert!(folder.succeed("info a.dds").contains("bc7 srgb"));
    assert_eq!(decoded(&folder.chain("a.dds"))[0], [[255; 4]; 16]);
}

#[test]
fn info_extract_and_compare_read_compressed_files_with_every_header() {
    let folder = Folder::new();
    for format in COMPRESSED {
        let bake = |output: &str| {
            folder.succeed(&format!("mip in.png --format {format} --fit keep -o {output}"))
        };
        bake("a.ktx2");
        let headers = if format == Format::Bc7 { &["dx10"][..] } else { &["dx10", "legacy"] };
        for header in headers {
            bake(&format!("a.dds --dds-header {header}"));
            assert_eq!(folder.succeed("compare a.ktx2 a.dds").matches("the same").count(), 6);
            let info = folder.succeed("info a.dds");
            let bytes = 50 * format.bytes_per_block().unwrap();
            assert!(info.contains(&format!("6 levels, {format} ")), "{info}");
            assert!(info.contains(&format!("level 0: 37x20, {bytes} bytes")), "{info}");
        }
        folder.succeed("extract a.dds -o levels");
        folder.succeed("extract a.dds -o sheet.png");
        let expected = &decoded(&folder.chain("a.dds"))[1];
        for (name, left) in [("levels/level_1.png", 0), ("sheet.png", 37)] {
            let extracted = image::open(folder.path(name)).unwrap().to_rgba8();
            let reds =
                (0..18 * 10).map(|index| extracted.get_pixel(left + index % 18, index / 18)[0]);
            assert!(reds.eq(expected.iter().map(|texel| texel[0])), "{format}, {name}");
        }
    }
    assert!(folder.run("compare a.ktx2 in.png").stdout.contains(" of 255"));
    assert!(folder.run("mip a.ktx2 -o again.ktx2").stdout.contains("37x20, 6 levels, rgba8 srgb"));
}

#[test]
fn random_blocks_decode_and_bc1_without_alpha_is_opaque() {
    let folder = Folder::new();
    for format in COMPRESSED {
        folder.succeed(&format!("mip in.png -o a.dds --format {format} --fit keep"));
        let mut file = folder.read("a.dds");
        let mut random = fastrand::Rng::with_seed(1);
        random.fill(&mut file[148..]);
        file[148] = 0; // A mode that BC7 reserves.
        assert!(Chain::read(&file[..], DEFAULT_MAX_PIXELS).unwrap().contact_sheet().is_ok());
        assert!(Chain::read(&file[..file.len() - 1], DEFAULT_MAX_PIXELS).is_err());
    }
    folder.succeed("mip in.png -o a.ktx2 --format bc1 --fit keep");
    let mut file = folder.read("a.ktx2");
    let has_transparency = |file: &[u8]| {
        Chain::read(file, DEFAULT_MAX_PIXELS)
            .unwrap()
            .image(0, 0)
            .unwrap()
            .packed()
            .chunks(4)
            .any(|texel| texel[3] < 255)
    };
    assert!(has_transparency(&file));
    file[12] = 132; // VK_FORMAT_BC1_RGB_SRGB_BLOCK
    assert!(!has_transparency(&file));
}

#[test]
fn rules_choose_formats_and_changing_the_quality_rebuilds() {
    let folder = Folder::new();
    fs::create_dir(folder.path("art")).unwrap();
    for name in ["art/rock.png", "art/rock_normal.png"] {
        fs::copy(folder.path("in.png"), folder.path(name)).unwrap();
    }
    let rules = "[[rule]]\nmatch = \"*_normal.png\"\nnormal = true\nformat = \"bc5\"\n";
    fs::write(folder.path("rules.toml"), rules).unwrap();
    let bake = |flags| {
        folder.succeed(&format!("mip art -o out --rules rules.toml --format bc7 --fit pad{flags}"))
    };
    assert!(bake("").contains("2 written"));
    assert!(bake("").contains("2 up to date"));
    assert!(bake(" --quality best").contains("2 written"));
    let formats =
        ["out/rock.ktx2", "out/rock_normal.ktx2"].map(|name| folder.chain(name).info().format());
    assert_eq!(formats, [Format::Bc7, Format::Bc5]);
}
