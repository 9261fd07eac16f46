//! The `oxel env` command: its flags, outputs, warnings and errors.

use std::fs;

use oxel::batch::EnvTask;
use oxel::{
    Color, DdsHeader, Device, EnvOptions, Format, Image, Layers, Prefilter, Quality, SaveOptions,
};
use oxel_reference::pixels;
use oxel_reference::reference::env::{Shape, Sky};
use serde_json::{Value, json};

use crate::command::Folder;
use crate::support::data;

/// Returns a folder with two panoramas of 64×32: `sky.exr`, from 0 to 1, and `sky.png`.
pub fn with_sky() -> Folder {
    let folder = Folder::new();
    for (name, format, one) in
        [("sky.exr", Format::Rgba32F, 1.0), ("sky.png", Format::Rgba8, 255.0)]
    {
        let value = |x, y, channel| if channel == 3 { 1.0 } else { pixels::hash(1, x, y, channel) };
        let sky = pixels::image(64, 32, format, |x, y, channel| one * value(x, y, channel));
        sky.save(folder.path(name)).unwrap();
    }
    folder
}

pub fn json(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.succeed(&format!("{arguments} --json"))).unwrap()
}

#[test]
fn each_flag_gives_the_bytes_of_its_option() {
    let folder = with_sky();
    let new = EnvOptions::new;
    for (flags, options) in [
        ("sky.exr", new()),
        ("sky.png", new()),
        (
            "sky.png --color gamma=2.2 --format rgb9e5",
            new().color(Color::Gamma(2.2)).format(Format::Rgb9E5),
        ),
        ("sky.exr --size 12 --levels 2 --rotate -30.5", new().size(12).levels(2).rotate(-30.5)),
        ("sky.exr --size 8 --prefilter GGX", new().size(8).prefilter(Prefilter::Ggx)),
        ("sky.exr --size 8 --prefilter charlie", new().size(8).prefilter(Prefilter::Charlie)),
        ("sky.png --size 4 --prefilter lambert", new().size(4).prefilter(Prefilter::Lambert)),
        ("sky.exr --panorama --size 24", new().panorama(true).size(24)),
        ("sky.exr --format bc6h --quality fast", new().format(Format::Bc6h).quality(Quality::Fast)),
    ] {
        let sky = Image::open(folder.path(&flags[..7])).unwrap();
        let expected = Device::cpu().env(&sky, &options).unwrap();
        for (output, storage, save) in [
            ("a.ktx2", "", SaveOptions::new()),
            ("a.ktx2", " --zstd=3", SaveOptions::new().zstd(3)),
            ("a.dds", "", SaveOptions::new()),
        ] {
            folder.succeed(&format!("env {flags} -o {output}{storage}"));
            expected.save_with(folder.path(&format!("library/{output}")), save).unwrap();
            assert!(folder.read(output) == folder.read(&format!("library/{output}")), "{flags}");
        }
    }
}

#[test]
fn the_report_describes_each_output() {
    let folder = with_sky();
    let command = "env sky.exr -o a.ktx2 --size 4 --prefilter lambert --sh a.json --device cpu";
    assert_eq!(
        folder.succeed(command),
        "a.ktx2: 4x4, a cube, 1 level, rgba16f linear, alpha weighted, prefiltered with lambert, \
         1040 bytes (86.67 bits per texel), on cpu\na.json: 9 spherical harmonics\n"
    );
    let described = json!({
        "input": "sky.exr", "output": "a.ktx2", "sh": "a.json", "device": "cpu", "width": 4,
        "height": 4, "levels": 1, "layers": 6, "array": false, "cube": true, "format": "rgba16f",
        "color": "linear", "alpha": "weighted", "bottom_up": false, "prefilter": "lambert",
        "swizzle": "rgba", "status": "written", "bytes": 1040, "bits_per_texel": 8.0 * 1040.0 / 96.0,
    });
    assert_eq!(json(&folder, command), described);
    assert_eq!(folder.succeed(&format!("{command} -q")), "");
    assert!(folder.run(&format!("{command} -v")).stderr.starts_with("oxel: read "));
    assert!(folder.warn("env a.ktx2 -o b.ktx2").contains("already prefiltered with lambert"));
}

#[test]
fn harmonics_follow_the_rotation_and_need_no_other_output() {
    let folder = with_sky();
    let sky = Image::open(folder.path("sky.exr")).unwrap();
    let harmonics = Device::cpu().env_harmonics(&sky, &EnvOptions::new().rotate(40.0)).unwrap();
    harmonics.save(folder.path("library.json")).unwrap();
    let report = json(&folder, "env sky.exr --sh a.json --rotate 40");
    assert_eq!(
        report,
        json!({
            "status": "written", "input": "sky.exr", "output": null, "bytes": null, "sh": "a.json",
            "device": "cpu",
        })
    );
    assert_eq!(folder.read("a.json"), folder.read("library.json"));
}

#[test]
fn the_brdf_table_is_stored_as_data_in_a_texture_or_an_image() {
    let folder = Folder::new();
    let table = Device::cpu().brdf_table(&EnvOptions::new().size(8)).unwrap();
    folder.succeed("env --brdf -o a.ktx2 --size 8 --max-pixels 64");
    assert_eq!(folder.chain("a.ktx2"), table);
    folder.succeed("env --brdf -o a.png --size 8");
    let exact = Sky::new(&table.stacked().unwrap());
    let image = image::open(folder.path("a.png")).unwrap();
    for (x, y, texel) in image.as_rgb16().unwrap().enumerate_pixels() {
        for (found, exact) in texel.0.into_iter().zip(exact.at(x, y)) {
            assert!((f64::from(found) - 65535.0 * exact.min(1.0)).abs() <= 0.75, "{x},{y}");
        }
    }
    assert!(folder.succeed("env --brdf -o a.dds --size 4 --format rg16f").contains("rg16f linear"));
}

/// Saves `sun.exr`, a sky of 1 with `sun` in two rows of two texels at the horizon.
pub fn save_sun(folder: &Folder, sun: f64) -> Image<'static> {
    let sky = pixels::image(64, 32, Format::Rgba32F, |x, y, channel| match (x, y, channel) {
        (40..42, 15..17, ..3) => sun,
        _ => 1.0,
    });
    sky.save(folder.path("sun.exr")).unwrap();
    sky
}

#[test]
fn folders_and_panoramas_keep_the_range_and_the_depth_of_the_input() {
    let folder = with_sky();
    let sun = Sky::new(&save_sun(&folder, 1e6));
    folder.succeed("env sun.exr -o faces/ --levels 2");
    assert_eq!(folder.names("faces").len(), 12);
    let face = |face| Image::open(folder.path(&format!("faces/layer_{face}_level_0.exr"))).unwrap();
    assert!(
        Sky::new(&Image::stack(&[0, 1, 2, 3, 4, 5].map(face)).unwrap()).light_change(&sun) < 0.01
    );
    assert!(folder.warn("env sun.exr -o faces/ --levels 1").contains("deeper levels"));
    for name in ["a.hdr", "a.exr", "a.tif"] {
        folder.succeed(&format!("env faces -o {name}"));
        let panorama = Image::open(folder.path(name)).unwrap();
        assert_eq!((panorama.info().width(), panorama.info().height()), (64, 32));
        assert!(Sky::new(&panorama).light_change(&sun) < 0.02, "{name}");
    }

    folder.succeed("env sky.png -o bytes/ --levels 1");
    assert_eq!(folder.names("bytes")[5], "layer_5_level_0.png");
    folder.succeed("env sky.png -o a.png --rotate 360");
    let open = |name| image::open(folder.path(name)).unwrap();
    assert_eq!(open("a.png"), open("sky.png").into_rgb8().into());
    folder.succeed("env sky.exr -o a.png");
    assert_eq!(open("a.png").color(), image::ColorType::Rgb16);
    folder.succeed("env sky.exr -o a.png --format rgba8");
    assert_eq!(open("a.png").color(), image::ColorType::Rgb8);
    assert!(folder.succeed("env sky.png -o a.dds --dds-header legacy").contains("bgra8 srgb"));
}

/// Returns the percentage that a clipping warning gives.
fn clipped(folder: &Folder, arguments: &str) -> f64 {
    let warning = folder.warn(arguments);
    let (before, _) = warning.split_once("% of the light is clipped").expect(&warning);
    before.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn the_clipping_warning_gives_the_light_that_the_output_lost() {
    let folder = Folder::new();
    let sun = Sky::new(&save_sun(&folder, 3e5));
    for flags in ["", " --size 32 --prefilter ggx", " --format rgb9e5", " --panorama"] {
        let percent = clipped(&folder, &format!("env sun.exr -o a.ktx2{flags}"));
        let lost = Sky::new(&folder.chain("a.ktx2").stacked().unwrap()).light_change(&sun);
        assert!(percent > 10.0 && (percent - 100.0 * lost).abs() < 1.0, "{percent} for {lost}");
    }
    let as_half = clipped(&folder, "env sun.exr -o a.ktx2");
    assert_eq!(clipped(&folder, "env sun.exr -o a.ktx2 --format bc6h"), as_half);
    assert_eq!(clipped(&folder, "env sun.exr -o a.jpg"), 100.0);
    // These spread the sun until it fits.
    folder.succeed("env sun.exr -o a.ktx2 --size 2");
    folder.succeed("env sun.exr -o a.ktx2 --size 8 --prefilter lambert");
    folder.succeed("env sun.exr -o a.ktx2 --format rgba32f");
}

/// The command makes floats first when it has to measure clipping.
#[test]
fn a_clipped_chain_has_the_librarys_bytes_in_every_format() {
    let folder = Folder::new();
    let sun = save_sun(&folder, 3e8);
    let packed =
        [Format::Bgra8, Format::Rgb9E5, Format::R11G11B10, Format::Bc6h, Format::Bc6hSigned];
    for format in [&pixels::FORMATS[..9], &packed, &pixels::COMPRESSED].concat() {
        let flags = format!("--size 8 --prefilter ggx --format {format} --quality fast --clamp");
        assert!(clipped(&folder, &format!("env sun.exr -o a.ktx2 {flags}")) > 10.0);
        let options = EnvOptions::new().size(8).prefilter(Prefilter::Ggx).quality(Quality::Fast);
        let expected = Device::cpu().env(&sun, &options.format(format).clamp(true)).unwrap();
        expected.save(folder.path("b.ktx2")).unwrap();
        assert!(folder.read("a.ktx2") == folder.read("b.ktx2"), "{format}");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_a_real_sun_draws_the_clipping_warning() {
    let folder = Folder::new();
    fs::copy(data("hdr/sunrise.hdr"), folder.path("sunrise.hdr")).unwrap();
    let sunrise = Sky::new(&Image::open(folder.path("sunrise.hdr")).unwrap());
    let percent = clipped(&folder, "env sunrise.hdr -o a.ktx2 --levels 1");
    // That is the channel which loses the most, and the warning is for all three.
    let lost = Sky::new(&folder.chain("a.ktx2").stacked().unwrap()).light_change(&sunrise);
    assert!((50.0 * lost..101.0 * lost).contains(&percent), "{percent} for {lost}");
}

#[test]
fn bc6h_is_signed_only_for_negative_values() {
    let folder = with_sky();
    let format =
        |input| json(&folder, &format!("env {input} -o a.dds --format bc6h"))["format"].clone();
    Shape(64, 32).draw(|direction| direction).save(folder.path("signed.exr")).unwrap();
    assert_eq!([format("sky.exr"), format("signed.exr")], ["bc6h", "bc6h-signed"]);
    assert_eq!(clipped(&folder, "env signed.exr -o a.dds --format bc6h --clamp"), 50.0);
    assert_eq!(folder.chain("a.dds").info().format(), Format::Bc6h);
}

#[test]
fn alpha_is_dropped_with_a_warning() {
    let folder = Folder::new();
    pixels::patchy(16, 8, Format::Rgba8, 1).save(folder.path("holes.png")).unwrap();
    assert!(folder.warn("env holes.png -o a.ktx2").contains("holes.png: its alpha is ignored"));
}

#[test]
fn mistakes_in_the_flags_are_refused_before_the_input_is_read() {
    let folder = Folder::new();
    for (arguments, cause) in [
        ("-o a.ktx2", "env needs `IN`"),
        ("gone.hdr", "--output"),
        ("gone.hdr gone.hdr -o a.ktx2", "one file or six faces"),
        ("gone.hdr -o faces", "faces: cannot write an environment there"),
        ("gone.hdr -o a.ktx2 --size 0", "at least 1"),
        ("gone.hdr -o a.ktx2 --levels 0", "at least 1"),
        ("gone.hdr -o a.ktx2 --rotate inf", "finite angle"),
        ("gone.hdr -o a.ktx2 --prefilter phong", "expected one of none, ggx, charlie, lambert"),
        ("gone.hdr -o a.ktx2 --size 30 --format bc6h", "4x4 blocks"),
        ("gone.hdr -o a.ktx2 --zstd=23", "from 1 to 22"),
        ("gone.hdr -o a.dds --zstd", "`zstd` is for KTX2"),
        ("gone.hdr -o a.exr --dds-header legacy", "`dds-header` is for DDS"),
        ("gone.hdr -o a.dds --dds-header legacy --format bc6h", "legacy DDS header cannot hold"),
        ("gone.hdr -o a.exr --format bc6h", "a.exr: only a mip chain can be bc6h"),
        ("gone.hdr -o a.exr --prefilter ggx", "needs a cube"),
        ("gone.hdr -o a.exr --levels 2", "only one level"),
        ("gone.hdr -o a.ktx2 --sh ./a.ktx2", "both the result and the harmonics"),
        ("gone.hdr --sh a.json --format bc6h", "--output"),
        ("gone.hdr --brdf -o a.ktx2", "cannot be used with"),
        ("--brdf -o a.ktx2 --prefilter ggx", "cannot be used with"),
        ("--brdf -o a.ktx2 --size 0", "from 1 to 4096"),
    ] {
        folder.refuse(&format!("env {arguments}"), 2, cause);
    }
    folder.refuse("env gone.hdr -o a.ktx2", 1, "gone.hdr: No such file");
    folder.refuse("env gone.hdr -o in.png/a.ktx2", 1, "in.png is not a folder");
}

#[test]
fn a_size_past_the_pixel_limit_is_refused() {
    let folder = with_sky();
    folder.succeed("env sky.png -o faces/ --size 8");
    for (arguments, size) in [
        ("gone.hdr --size 100000", "100000x600000"),
        ("gone.hdr --size 4294967295", "4294967295x4294967295"),
        ("gone.hdr --size 8 --max-pixels 383", "8x48"),
        ("sky.exr --size 8 --max-pixels 2047", "sky.exr: 64x32"),
        ("sky.exr --prefilter ggx --max-pixels 2048", "256x1536"),
        ("faces --size 1 --max-pixels 383", "layer_0_level_0.png: 8x8"),
        ("--brdf --max-pixels 100", "128x128"),
    ] {
        let command = format!("env {arguments} -o a.ktx2");
        folder.refuse(&command, 1, &format!("{size} is over the limit"));
        folder.refuse(&command, 1, "(--max-pixels raises it)");
    }
}

#[test]
fn no_output_may_overwrite_an_input() {
    let folder = with_sky();
    folder.succeed("env sky.exr -o faces/ --size 4");
    let before = [folder.read("sky.exr"), folder.read("faces/layer_0_level_0.exr")];
    for arguments in [
        "sky.exr -o ./sky.exr",
        "sky.exr -o a.ktx2 --sh sky.exr",
        "faces -o faces/",
        "faces -o faces/layer_0_level_0.exr",
    ] {
        folder.refuse(&format!("env {arguments}"), 2, "it is an input, and would be overwritten");
    }
    assert!(before == [folder.read("sky.exr"), folder.read("faces/layer_0_level_0.exr")]);
}

#[test]
fn a_task_writes_the_bytes_of_the_command() {
    let folder = with_sky();
    let legacy = SaveOptions::new().dds_header(DdsHeader::Legacy);
    for (name, flags, save, layers) in [
        ("a.hdr", "", SaveOptions::new(), Layers::Single),
        ("a.dds", " --dds-header legacy", legacy, Layers::Cube),
    ] {
        folder.succeed(&format!("env sky.png -o {name}{flags}"));
        let task = EnvTask::new([folder.path("sky.png")], EnvOptions::new());
        let report = task.output(folder.path(&format!("task/{name}")), save).run(&Device::cpu());
        assert_eq!(report.unwrap().chain.layers(), layers);
        assert_eq!(folder.read(name), folder.read(&format!("task/{name}")));
    }
    let table = || EnvTask::brdf_table(EnvOptions::new());
    for (task, cause) in [(table(), "no output"), (table().harmonics("a.json"), "no spherical")] {
        assert!(task.run(&Device::cpu()).unwrap_err().to_string().contains(cause));
    }
}
