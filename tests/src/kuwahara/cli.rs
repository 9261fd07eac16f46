//! `oxel kuwahara` on still images.

use oxel::{Format, Image, KuwaharaOptions, Wrap};

use super::{on_cpu, scene};
use crate::command::Folder;

fn open(folder: &Folder, name: &str) -> Image<'static> {
    Image::open(folder.path(name)).unwrap()
}

#[test]
fn each_flag_matches_its_library_option() {
    let folder = Folder::new();
    let new = KuwaharaOptions::new;
    scene([60, 40], Format::Rgba8, false, 1).save(folder.path("in.png")).unwrap();
    let mut seen = Vec::new();
    for (flags, options) in [
        ("--device cpu", new()),
        ("--radius 2.5", new().radius(2.5)),
        ("--levels 2", new().levels(2)),
        ("--sharpness 3", new().sharpness(3.0)),
        ("--eccentricity 0", new().eccentricity(0.0)),
        ("--sectors 4", new().sectors(4)),
        ("--smoothing 0", new().smoothing(0.0)),
        ("--noise 0.5", new().noise(0.5)),
        ("--detail 0.1", new().detail(0.1)),
        ("--detail-growth 0.2", new().detail_growth(0.2)),
        ("--detail-threshold 1", new().detail_threshold(1.0)),
        ("--wrap repeat", new().wrap(Wrap::Repeat, Wrap::Repeat)),
        ("--data", new().data()),
    ] {
        folder.succeed(&format!("kuwahara in.png -o out.png {flags}"));
        let result = open(&folder, "out.png").packed().into_owned();
        assert!(result == *on_cpu(&open(&folder, "in.png"), &options).packed(), "{flags}");
        assert!(!seen.contains(&result), "{flags} changes nothing");
        seen.push(result);
    }
}

#[test]
fn an_out_of_range_value_is_rejected_with_its_valid_range() {
    let folder = Folder::new();
    let help = Folder::new().succeed("kuwahara --help");
    for (flag, symbol, values, range) in [
        ("radius", "(r)", "0.9 65 -1 nan", "from 1 to 64"),
        ("levels", "levels)", "0 17", "from 1 to 16"),
        ("sharpness", "(q)", "-1 33 inf", "from 0 to 32"),
        ("eccentricity", "(1/α)", "-0.5 4.1", "from 0 to 4"),
        ("sectors", "(N)", "6 0", "4 or 8"),
        ("smoothing", "(ρ)", "-1 33", "from 0 to 32"),
        ("noise", "(τw)", "0 2", "from 0.0001 to 1"),
        ("detail", "(ps)", "-1 101", "from 0 to 100"),
        ("detail-growth", "(pd)", "0 11", "from 0.1 to 10"),
        ("detail-threshold", "(τv)", "-1 11", "from 0 to 10"),
    ] {
        assert!(help.contains(symbol), "{symbol}");
        for value in values.split(' ') {
            let run = folder.run(&format!("kuwahara missing.png -o out.png --{flag} {value}"));
            assert_eq!(run.code, 2, "{flag} {value}");
            assert!(run.stderr.contains(&format!("{flag} must be {range}")), "{}", run.stderr);
        }
    }
    for flag in ["--levels -1", "--levels 2.5", "--sectors -8"] {
        folder.refuse(&format!("kuwahara missing.png -o out.png {flag}"), 2, "a whole number");
    }
    assert_eq!(folder.names(""), ["in.png"]);
}

#[test]
fn the_output_keeps_the_inputs_bit_depth() {
    let folder = Folder::new();
    for (format, name) in
        [(Format::Rgba16, "a.png"), (Format::R16, "b.png"), (Format::Rgba32F, "c.exr")]
    {
        scene([30, 20], format, true, 1).save(folder.path(name)).unwrap();
        folder.succeed(&format!("kuwahara {name} -o out-{name}"));
        let result = open(&folder, &format!("out-{name}"));
        assert_eq!(result.info().format(), format);
        assert_eq!(result.packed(), on_cpu(&open(&folder, name), &KuwaharaOptions::new()).packed());
    }
}

#[test]
fn dump_writes_three_images_per_level() {
    let folder = Folder::new();
    let report = folder.succeed("kuwahara in.png -o out.png --levels 2 --dump a/b --device cpu");
    assert_eq!(report, "out.png: 37x20, rgba8 srgb, alpha weighted, on cpu\n");
    let names = ["0", "1"].map(|level| {
        ["anisotropy", "color", "flow"].map(|what| format!("level_{level}_{what}.png"))
    });
    assert_eq!(folder.names("a/b"), names.as_flattened());
    assert_eq!(open(&folder, "a/b/level_1_flow.png").info().width(), 18);

    let fewer = folder.run("kuwahara in.png -o out.png --levels 1 --dump a/b");
    assert!(fewer.code == 0 && fewer.stderr.contains("level_1_color.png"), "{}", fewer.stderr);
    let blocked = folder.run("kuwahara in.png -o new.png --dump out.png");
    assert!(blocked.code == 1 && blocked.stderr.contains("out.png: "), "{}", blocked.stderr);
}
