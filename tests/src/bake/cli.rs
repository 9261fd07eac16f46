//! The flags of `oxel mip`, and the commands `info`, `extract` and `compare`.

use std::fs;

use image::{ImageBuffer, Luma, Rgb, Rgba};
use oxel::{Color, Filter, Format, Image, Layers, Normal};
use serde_json::{Value, json};

use super::{defaults, on_cpu};
use crate::command::Folder;

fn json(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.succeed(&format!("{arguments} --json"))).unwrap()
}

/// Creates a folder with `0.png` to `5.png`, each 4×4 and a different shade of red.
fn with_faces() -> Folder {
    let folder = Folder::new();
    for face in 0..6 {
        ImageBuffer::from_pixel(4, 4, Rgb([10 * face + 10, 0_u8, 0]))
            .save(folder.path(&format!("{face}.png")))
            .unwrap();
    }
    folder
}

const FACES: &str = "0.png 1.png 2.png 3.png 4.png 5.png";

#[test]
fn each_flag_matches_its_library_option() {
    let folder = Folder::new();
    let image = Image::open(folder.path("in.png")).unwrap();
    for (flags, options) in [
        ("--coverage 0.3", defaults().coverage(0.3)),
        ("--bleed --zstd", defaults().bleed(true)),
        ("--normal --flip-green --zstd=19", defaults().normal(Normal::Xyz).flip_green(true)),
        ("--normal=xy --format rg16", defaults().normal(Normal::Xy).format(Format::Rg16)),
        ("--filter max --tint-levels", defaults().filter(Filter::Max).tint_levels(true)),
        ("--swizzle -rbg1 --flip-y", defaults().swizzle("-rbg1".parse().unwrap()).flip_y(true)),
        ("--max-size 9 --format BGRA8", defaults().max_size(9).format(Format::Bgra8)),
        ("--format rg8", defaults().data().format(Format::Rg8)),
        ("--format rgba16f", defaults().format(Format::Rgba16F)),
    ] {
        folder.succeed(&format!("mip in.png -o a.ktx2 {flags}"));
        assert_eq!(folder.chain("a.ktx2"), on_cpu(&image, &options), "{flags}");
    }
}

#[test]
fn the_output_uses_a_transfer_function_that_its_format_supports() {
    let folder = Folder::new();
    ImageBuffer::from_pixel(1, 1, Rgb([32768_u16; 3])).save(folder.path("deep.png")).unwrap();
    ImageBuffer::from_pixel(1, 1, Rgb([0.5_f32; 3])).save(folder.path("sky.exr")).unwrap();
    for (flags, color, red) in [
        ("deep.png --format rgba16", Color::Linear, &14028_u16.to_le_bytes()[..]),
        ("deep.png --format rgba16 --data", Color::Linear, &32768_u16.to_le_bytes()),
        ("deep.png --format rgba8 --color gamma=2", Color::Srgb, &[137]),
        ("sky.exr --format bgra8", Color::Srgb, &[188]),
        ("sky.exr --format rgba8 --data", Color::Linear, &[128]),
        ("sky.exr --filter min", Color::Linear, &0.5_f32.to_le_bytes()),
    ] {
        folder.succeed(&format!("mip {flags} -o a.dds"));
        let chain = folder.chain("a.dds");
        assert_eq!(
            (chain.info().color(), &chain.levels().next().unwrap().bytes[..red.len()]),
            (color, red),
            "{flags}"
        );
    }
    assert_eq!(json(&folder, "mip in.png -o a.dds --dds-header legacy")["format"], "bgra8");
    assert!(
        folder
            .run("mip in.png -o a.dds --format rgb9e5")
            .stderr
            .contains("rgb9e5 cannot hold the alpha of in.png")
    );
}

#[test]
fn a_normal_map_with_zero_blue_is_read_as_two_channels() {
    let folder = Folder::new();
    ImageBuffer::from_fn(2, 1, |x, _| Rgb([[230, 128, 0_u8], [128, 230, 0]][x as usize]))
        .save(folder.path("two.png"))
        .unwrap();
    folder.succeed("mip two.png -o a.ktx2 --normal");
    assert_eq!(folder.chain("a.ktx2").levels().nth(1).unwrap().bytes, [190, 190, 219, 255]);
}

#[test]
fn level_files_keep_the_channels_that_options_add_to_a_grey_image() {
    let folder = Folder::new();
    ImageBuffer::from_pixel(1, 1, Luma([1000_u16])).save(folder.path("deep.png")).unwrap();
    ImageBuffer::from_pixel(1, 1, Luma([41_u8])).save(folder.path("grey.png")).unwrap();
    for (flags, expected) in [
        ("deep.png --swizzle 1r0r", [65535, 1000, 0, 1000]),
        ("grey.png --tint-levels --swizzle -r-r-r1", [235 * 257, 107 * 257, 107 * 257, 65535]),
    ] {
        folder.succeed(&format!("mip {flags} -o out/"));
        let found = image::open(folder.path("out/level_0.png")).unwrap().into_rgba16()[(0, 0)].0;
        assert!(
            found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 257),
            "{found:?}"
        );
    }
}

#[test]
fn a_file_named_like_a_normal_map_or_mask_gets_a_warning() {
    let folder = Folder::new();
    let warning = |name: &str, flags: &str| {
        fs::copy(folder.path("in.png"), folder.path(name)).unwrap();
        folder.run(&format!("mip {name} -o a.ktx2{flags}")).stderr
    };
    for name in ["normal_chair_gl.png", "RockNormal.PNG", "T_Rock_N.png", "rock_nor_gl_4k.png"] {
        assert!(
            warning(name, "").contains("like a normal map, and was taken as colour: pass --normal"),
            "{name}"
        );
    }
    for name in ["T_Rock_ORM.png", "rock_arm_1k.png", "Bottle_occlusionRoughnessMetallic.png"] {
        assert!(
            warning(name, "").contains("like a mask, and was taken as colour: pass --data"),
            "{name}"
        );
    }
    for name in ["abnormal.png", "arm.png", "n.png", "robot_arm_diffuse.png", "storm.png"] {
        assert_eq!(warning(name, ""), "", "{name}");
    }
    for flags in [" --normal", " --data", " --color srgb", " --format rg8", " -q"] {
        assert_eq!(warning("a_normal.png", flags), "", "{flags}");
    }
}

#[test]
fn cube_faces_keep_their_order_through_containers_and_extract() {
    let folder = with_faces();
    let summary = folder.succeed(&format!("mip {FACES} -o a.dds --cube --filter box"));
    assert_eq!(
        summary,
        "a.dds: 4x4, a cube, 3 levels, rgba8 srgb, alpha weighted, 652 bytes (41.40 bits per texel), \
         on cpu\n"
    );
    folder.warn("mip a.dds -o b.ktx2 --zstd --filter box");
    assert_eq!(folder.chain("a.dds"), folder.chain("b.ktx2"));
    let described = json!({"input": "b.ktx2", "container": "KTX2 with Zstandard", "width": 4, "height": 4, "levels": 3, "layers": 6,
        "array": false, "cube": true, "format": "rgba8", "color": "srgb", "alpha": "weighted", "bottom_up": false,
        "prefilter": "none", "swizzle": "rgba",
        "depth": null, "bytes": folder.read("b.ktx2").len(), "level_bytes": [384, 96, 24], "read_as": "rgba8", "profile": null});
    let mut info = json(&folder, "info b.ktx2");
    let bits = info.as_object_mut().unwrap().remove("bits_per_texel").unwrap().as_f64().unwrap();
    assert!((bits * 126.0 / 8.0 - folder.read("b.ktx2").len() as f64).abs() < 1e-9, "{bits}");
    assert_eq!(info, described);

    assert_eq!(folder.succeed("extract b.ktx2 -o out"), "out: 18 images\n");
    assert_eq!(folder.names("out").len(), 18);
    let open = |name| image::open(folder.path(name)).unwrap().into_rgba8();
    assert_eq!(
        open("out/layer_4_level_1.png"),
        ImageBuffer::from_pixel(2, 2, Rgba([50, 0, 0, 255]))
    );
    folder.succeed("extract b.ktx2 -o sheet.png");
    let sheet = open("sheet.png");
    assert_eq!(sheet.dimensions(), (7, 24));
    assert_eq!(
        [(3, 3), (5, 5), (5, 6), (6, 20), (6, 21)].map(|at| sheet[at][0]),
        [10, 20, 0, 60, 0]
    );

    for (flags, layers) in [
        ("0.png --array", Layers::Array(1)),
        (&format!("{FACES} {FACES} --cube --array"), Layers::CubeArray(2)),
    ] {
        folder.succeed(&format!("mip {flags} -o c.ktx2"));
        assert_eq!(folder.chain("c.ktx2").info().layers(), layers);
    }
}

#[test]
fn a_container_can_be_the_input_of_any_command() {
    let folder = Folder::new();
    folder.succeed("mip in.png -o a.ktx2 --flip-y --format bgra8");
    folder.warn("mip a.ktx2 -o b.ktx2 --format bgra8");
    assert_eq!(folder.read("a.ktx2"), folder.read("b.ktx2"));
    folder.succeed("blur a.ktx2 -o upright.png --sigma 0");
    folder.succeed("extract a.ktx2 -o out/");
    let open = |name| image::open(folder.path(name)).unwrap();
    assert_eq!(
        [open("upright.png"), open("out/level_0.png").flipv()],
        [open("in.png"), open("in.png")]
    );
}

#[test]
fn compare_reports_each_levels_psnr_and_max_error() {
    let folder = with_faces();
    folder.succeed("mip 0.png -o a.ktx2");
    folder.succeed("mip 1.png -o b.dds --format bgra8");
    // Red differs by 10 of 255, and the error is averaged over three channels.
    let psnr = 10.0 * (255.0_f64.powi(2) * 3.0 / 100.0).log10();
    let report = json(&folder, "compare a.ktx2 b.dds");
    for level in [0, 1, 2].map(|level| &report["levels"][level]) {
        assert!(
            (level["psnr"].as_f64().unwrap() - psnr).abs() < 1e-4 && level["max_error"] == 10.0,
            "{level}"
        );
    }
    assert!(
        folder
            .succeed("compare a.ktx2 b.dds")
            .starts_with("level 0: 4x4, PSNR 32.90 dB, largest error 10 of 255\n")
    );
    let run = folder.run("compare a.ktx2 0.png");
    assert!(
        run.stdout == "level 0: 4x4, the same\n"
            && run.stderr.contains("of 3 levels and 0.png is of 1 level"),
        "{}",
        run.stderr
    );
}

#[test]
fn an_error_names_its_cause_and_writes_nothing() {
    let folder = with_faces();
    folder.succeed(&format!("mip {FACES} -o cube.dds --cube"));
    for (arguments, code, cause) in [
        ("mip 0.png 1.png 2.png in.png 4.png 5.png -o a.ktx2 --cube", 1, "in.png: it is 37x20"),
        ("mip 0.png 1.png -o a.ktx2 --cube", 2, "six faces"),
        ("mip 0.png 1.png -o a.ktx2", 2, "a.ktx2: the output of several inputs"),
        ("mip 0.png 1.png -o a.ktx2 --array --max-pixels 31", 1, "--max-pixels"),
        (
            "mip 0.png 1.png -o a.dds --array --dds-header legacy",
            1,
            "a.dds: the legacy DDS header cannot hold an array",
        ),
        ("mip in.png -o a.dds --format rg8 --dds-header legacy", 2, "cannot hold rg8"),
        ("mip in.png -o a.dds --zstd", 2, "`zstd` is for KTX2"),
        ("mip in.png -o a.ktx2 --zstd 18", 2, "no file `18`: write --zstd=18"),
        ("mip --normal xy in.png -o out", 2, "no file `xy`: write --normal=xy"),
        ("mip in.png -o a.ktx2 --dds-header legacy", 2, "is for DDS"),
        ("mip in.png -o a.ktx2 --format r16 --output-color srgb", 2, "cannot sample r16 as srgb"),
        ("mip in.png -o a.ktx2 --coverage 128", 2, "at most 1, not 128"),
        ("mip in.png -o a.ktx2 --swizzle rgb", 2, "four of r, g, b, a"),
        ("resize in.png -o a.png --width 2 --filter min", 2, "mip chains only"),
        ("resize cube.dds -o a.png --width 2", 1, "cube.dds: it is a cube, not a single image"),
        ("extract cube.dds -o out --max-pixels 95", 1, "cube.dds: 4x24 is over the limit"),
        ("extract cube.dds -o a.ktx2", 2, "a folder, or an image"),
        ("compare cube.dds in.png", 1, "cube.dds and in.png: one is 4x4 and the other 37x20"),
        ("compare cube.dds 0.png", 1, "one is a cube and the other a single image"),
    ] {
        folder.refuse(arguments, code, cause);
    }
}

#[test]
fn dropping_an_opaque_alpha_channel_draws_no_warning() {
    let folder = Folder::new();
    let opaque = image::RgbaImage::from_pixel(4, 4, [9, 9, 9, 255].into());
    opaque.save(folder.path("opaque.png")).unwrap();
    folder.succeed("mip opaque.png -o a.dds --format rgb9e5");
    folder.succeed("resize opaque.png -o a.jpg --width 2");
}
