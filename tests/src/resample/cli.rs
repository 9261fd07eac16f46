//! The resampler's commands, and the files that they write.

use std::fs;

use image::{ColorType, DynamicImage, ImageBuffer, Rgba};
use oxel::{Alpha, Color, Device, Filter, Format, Image, MipOptions, ResampleOptions, Size, Wrap};
use oxel_reference::pixels;

use crate::command::Folder;

#[test]
fn the_summary_describes_the_output() {
    let folder = Folder::new();
    assert_eq!(
        folder.succeed("resize in.png -o a.png --height 10"),
        "a.png: 19x10, rgba8 srgb, alpha weighted, on cpu\n"
    );
    let report = folder.succeed("blur in.png -o a.EXR --sigma 1 --json");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(
        [&report["format"], &report["color"], &report["alpha"]],
        ["rgba32f", "linear", "premultiplied"]
    );
}

#[test]
fn each_flag_matches_its_library_option() {
    use ResampleOptions as O;
    let folder = Folder::new();
    let image = Image::open(folder.path("in.png")).unwrap();
    let lanczos = |size| O::resize(size, Filter::Lanczos3);
    let names = ["nearest", "box", "triangle", "mitchell", "catmull-rom", "lanczos3", "kaiser"];
    let filters = names.into_iter().zip(super::FILTERS).map(|(name, filter)| {
        (format!("resize --width 25 --filter {name}"), O::resize(Size::Width(25), filter))
    });
    let others = [
        ("resize --size 50x7", lanczos(Size::Exact(50, 7))),
        ("resize --width 50 --height 7", lanczos(Size::Exact(50, 7))),
        ("resize --scale 1.5 --data", lanczos(Size::Scale(1.5)).data()),
        ("blur --sigma 2 --wrap repeat", O::blur(2.0).wrap(Wrap::Repeat, Wrap::Repeat)),
        (
            "blur --sigma 2 --wrap mirror,mirror101",
            O::blur(2.0).wrap(Wrap::Mirror, Wrap::Mirror101),
        ),
        ("blur --sigma 2 --alpha premultiply", O::blur(2.0).alpha(Alpha::Premultiply)),
        ("blur --sigma 2 --alpha premultiplied", O::blur(2.0).alpha(Alpha::Premultiplied)),
        ("blur --sigma 2 --color gamma=1.8", O::blur(2.0).color(Color::Gamma(1.8))),
        ("blur --sigma 0 --output-color linear", O::blur(0.0).output_color(Color::Linear)),
        ("convolve --kernel -1,3,-1", O::convolve(&[-1.0, 3.0, -1.0], &[-1.0, 3.0, -1.0])),
        (
            "convolve --kernel .5,.5 --kernel-y -1,2 --decimate",
            O::decimate(&[0.5, 0.5], &[-1.0, 2.0]),
        ),
    ];
    for (command, options) in
        filters.chain(others.map(|(command, options)| (command.into(), options)))
    {
        folder.succeed(&format!("{command} in.png -o a.png"));
        let expected = Device::cpu().resample(&image, &options).unwrap();
        assert!(
            Image::open(folder.path("a.png")).unwrap().packed() == expected.packed(),
            "{command}"
        );
    }
}

#[test]
fn pyramid_writes_five_images_and_a_filtered_mip_writes_a_texture() {
    let folder = Folder::new();
    let image = Image::open(folder.path("in.png")).unwrap();
    folder.succeed("pyramid in.png -o levels");
    assert_eq!(folder.names("levels").len(), 5);
    for (number, level) in
        Device::cpu().mip(&image, &MipOptions::pyramid()).unwrap().levels().enumerate()
    {
        assert_eq!(
            image::open(folder.path(&format!("levels/level_{number}.png"))).unwrap().as_bytes(),
            level.bytes
        );
    }

    // No texture format can record an arbitrary gamma, so the output is sRGB.
    folder.succeed("mip in.png -o a.ktx2 --filter kaiser --wrap repeat,clamp --color gamma=2.2");
    let options = MipOptions::new().filter(Filter::Kaiser).wrap(Wrap::Repeat, Wrap::Clamp);
    let expected = Device::cpu().mip(&image, &options.color(Color::Gamma(2.2))).unwrap();
    assert_eq!(expected.info().color(), Color::Srgb);
    assert_eq!(folder.chain("a.ktx2"), expected);
}

#[test]
fn the_output_keeps_the_inputs_bit_depth_and_channels_where_it_can() {
    use ColorType::*;
    let folder = Folder::new();
    let cases = [
        ("png", [L8, La8, Rgb8, Rgba8, L16, La16, Rgb16, Rgba16]),
        ("tif", [L8, Rgba8, Rgb8, Rgba8, L16, Rgba16, Rgb16, Rgba16]),
        ("tga", [L8, La8, Rgb8, Rgba8, L8, La8, Rgb8, Rgba8]),
        ("bmp", [Rgb8, Rgba8, Rgb8, Rgba8, Rgb8, Rgba8, Rgb8, Rgba8]),
        ("webp", [Rgb8, Rgba8, Rgb8, Rgba8, Rgb8, Rgba8, Rgb8, Rgba8]),
        ("jpg", [L8, L8, Rgb8, Rgb8, L8, L8, Rgb8, Rgb8]),
        ("exr", [Rgb32F, Rgba32F, Rgb32F, Rgba32F, Rgb32F, Rgba32F, Rgb32F, Rgba32F]),
        ("hdr", [Rgb32F; 8]),
    ];
    for (index, color_type) in cases[0].1.into_iter().enumerate() {
        let mut white = DynamicImage::new(4, 2, color_type);
        let opaque = Rgba([255; 4]);
        (0..8).for_each(|at| image::GenericImage::put_pixel(&mut white, at % 4, at / 4, opaque));
        white.save(folder.path("in.png")).unwrap();
        for (extension, expected_types) in cases {
            folder.succeed(&format!("resize in.png -o a.{extension} --scale 2 -q"));
            let result = image::open(folder.path(&format!("a.{extension}"))).unwrap();
            assert_eq!(result.color(), expected_types[index], "{color_type:?} as {extension}");
            assert!(
                result.to_rgba8().pixels().all(|&pixel| pixel == opaque),
                "{color_type:?} as {extension}"
            );
        }
    }
}

#[test]
fn each_file_gets_the_colour_and_alpha_that_its_readers_expect() {
    let folder = Folder::new();
    let first = |name: &str| image::open(folder.path(name)).unwrap().to_rgba32f().get_pixel(0, 0).0;
    let assert_near = |name: &str, expected: [f32; 4], tolerance: f32| {
        let found = first(name);
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance),
            "{name}: {found:?}"
        );
    };
    // sRGB 188 is 0.5029 as a linear value, and a fifth of that is sRGB 89.
    ImageBuffer::from_pixel(8, 8, Rgba([188_u8, 0, 255, 51])).save(folder.path("in.png")).unwrap();
    folder.succeed("blur in.png -o a.exr --sigma 1");
    assert_near("a.exr", [0.10058, 0.0, 0.2, 0.2], 1e-5);
    folder.succeed("blur a.exr -o back.png --sigma 1");
    assert_near("back.png", first("in.png"), 2e-5);
    folder.succeed("blur a.exr -o data.png --sigma 1 --data");
    assert_near("data.png", first("a.exr"), 2e-5);
    folder.succeed("blur a.exr -o a.tif --sigma 1");
    assert_near("a.tif", [0.50289, 0.0, 1.0, 0.2], 1e-5);

    let run = folder.run("blur in.png -o a.jpg --sigma 1");
    assert_eq!(
        (run.code, &*run.stderr),
        (0, "oxel: warning: a.jpg cannot hold the alpha of in.png\n")
    );
    assert_near("a.jpg", [89.0 / 255.0, 0.0, 124.0 / 255.0, 1.0], 0.01);

    folder.succeed("blur a.exr -o a.dds --sigma 1");
    let info = folder.chain("a.dds").info();
    assert_eq!(
        (info.format(), info.alpha(), info.levels().len()),
        (Format::Rgba16F, Alpha::Premultiplied, 1)
    );
}

#[test]
fn image_save_converts_like_the_command() {
    let folder = Folder::new();
    let image = Image::open(folder.path("in.png")).unwrap();
    for extension in ["png", "jpg", "exr", "hdr", "ktx2"] {
        image.save(folder.path(&format!("saved.{extension}"))).unwrap();
        folder.succeed(&format!("blur in.png -o made.{extension} --sigma 0 -q"));
        assert!(
            folder.read(&format!("saved.{extension}")) == folder.read(&format!("made.{extension}")),
            "{extension}"
        );
    }
    for format in pixels::FORMATS {
        for extension in ["png", "jpg", "tga", "bmp", "tif", "webp", "hdr", "exr"] {
            let path = folder.path(&format!("any.{extension}"));
            pixels::noise(5, 3, format, 1).save(&path).unwrap();
            assert_eq!(image::image_dimensions(path).unwrap(), (5, 3));
        }
    }
}

#[test]
fn radiance_output_saturates() {
    let folder = Folder::new();
    let values = [1e-40, -5.0, f64::NAN, 3e38, f64::INFINITY, 0.5];
    pixels::image(6, 1, Format::R32F, |x, _, _| values[x as usize])
        .save(folder.path("a.hdr"))
        .unwrap();
    let read = image::open(folder.path("a.hdr")).unwrap().into_rgb32f();
    for (pixel, expected) in read.pixels().zip([0.0, 0.0, 0.0, 1e38, 1e38, 0.5]) {
        assert!((pixel[0] - expected).abs() <= 0.01 * expected, "{pixel:?} for {expected}");
    }
}

#[test]
fn bad_input_is_named_in_the_error_and_the_old_output_is_kept() {
    let folder = Folder::new();
    fs::write(folder.path("old.png"), "old").unwrap();
    // `gone.png` does not exist, so those cases show that flags are checked before the input is
    // read.
    let failures = [
        ("resize gone.png --size 0x5", 2, "the width must be at least 1, not 0"),
        ("resize gone.png --height 0", 2, "the height must be at least 1, not 0"),
        ("resize gone.png --scale -2", 2, "the scale must be a finite number above 0, not -2"),
        ("resize gone.png --scale nan", 2, "the scale must be a finite number above 0, not NaN"),
        ("blur gone.png --sigma -1", 2, "sigma must be from 0 to 100000, not -1"),
        ("blur gone.png --sigma inf", 2, "sigma must be from 0 to 100000, not inf"),
        ("blur gone.png --sigma 1 --color gamma=0", 2, "gamma must be from 0.2 to 5, not 0"),
        ("pyramid gone.png --output-color gamma=nan", 2, "gamma must be from 0.2 to 5, not NaN"),
        ("convolve gone.png --kernel=", 2, "the kernel along x is empty"),
        (
            "convolve gone.png --kernel 1 --kernel-y 1,nan",
            2,
            "the kernel along y has the weight NaN",
        ),
        ("convolve gone.png --kernel -inf", 2, "the kernel along x has the weight -inf"),
        (
            "resize in.png --size 100x100 --max-pixels 9999",
            1,
            "old.png: 100x100 is over the limit of 9999 pixels (--max-pixels",
        ),
        ("resize in.png --size 1000000x1000000", 1, "old.png: 1000000x1000000 is over the limit"),
        ("resize in.png --scale 1e30", 1, "old.png: "),
        ("resize gone.png --width 5", 1, "gone.png: "),
    ];
    let outputs = [
        ("resize gone.png --width 5 -o a.gif", 2, "a.gif: cannot write an image there: use a .png"),
        (
            "resize in.png --size 20000x1 -o a.webp",
            1,
            "a.webp: 20000x1 is too large: WebP allows at most 16384 pixels per side",
        ),
        (
            "blur in.png --sigma 1 --output-color gamma=2 -o a.dds",
            1,
            "a.dds: DDS has no format for rgba8 with gamma=2 colour",
        ),
        (
            "mip gone.png --output-color gamma=2 -o a.dds",
            2,
            "a.dds: KTX2 and DDS cannot record gamma=2",
        ),
        ("pyramid gone.png -o a.ktx2", 2, "a.ktx2: a pyramid is a folder"),
    ];
    let failures =
        failures.map(|(command, code, message)| (format!("{command} -o old.png"), code, message));
    for (command, code, message) in
        failures.into_iter().chain(outputs.map(|(a, b, c)| (a.into(), b, c)))
    {
        let run = folder.run(&command);
        assert_eq!(
            (run.code, run.stderr.lines().count(), &*run.stdout),
            (code, 1, ""),
            "{command}"
        );
        assert!(run.stderr.starts_with(&format!("oxel: {message}")), "{}", run.stderr);
    }
    for flags in [
        "",
        " --size 5",
        " --size 5x5 --scale 2",
        " --width 5 --wrap repeat,clamp,clamp",
        " --width 5 --color gamma",
    ] {
        assert_eq!(folder.run(&format!("resize in.png -o old.png{flags}")).code, 2, "{flags}");
    }
    assert_eq!(
        (folder.names(""), folder.read("old.png")),
        (vec!["in.png".into(), "old.png".into()], b"old".to_vec())
    );
}

/// With the two passes in the other order, the intermediate image would take 77 TB.
#[test]
#[cfg(target_os = "linux")]
fn a_column_of_two_million_becomes_a_row_in_little_memory() {
    let folder = Folder::new();
    image::GrayImage::from_pixel(1, 2_200_000, [77].into()).save(folder.path("in.png")).unwrap();
    let script =
        "ulimit -d 200000 && \"$0\" resize in.png -o row.png --size 2200000x1 --threads 2 -q";
    let mut shell = std::process::Command::new("sh");
    assert!(
        shell
            .args(["-c", script])
            .arg(Folder::program())
            .current_dir(folder.path(""))
            .status()
            .unwrap()
            .success()
    );
    assert!(image::open(folder.path("row.png")).unwrap().into_bytes() == vec![77; 2_200_000]);
}
