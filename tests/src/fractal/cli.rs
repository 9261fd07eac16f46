//! `oxel fractal` with a single image as output.

use oxel::{FractalOptions, Image, Palette, Precision};
use oxel_reference::reference::fractal::{View, WHOLE_SET};

use super::on_cpu;
use crate::command::Folder;

#[test]
fn each_flag_matches_its_library_option() {
    let folder = Folder::new();
    let new = || FractalOptions::mandelbrot().size(60, 40);
    let julia = |x, y| FractalOptions::julia(x, y).size(60, 40);
    let deep = || new().center(0.0, 1.0).width(1e-7);
    let mut seen = Vec::new();
    for (flags, options) in [
        ("mandelbrot", new()),
        ("julia", julia(-0.8, 0.156)),
        ("julia --c -0.4,-0.6", julia(-0.4, -0.6)),
        ("julia --c=−0.4,0.59 --center -.5,-1e-1", julia(-0.4, 0.59).center(-0.5, -0.1)),
        ("mandelbrot --center -0.75,-0.1 --width 0.5", new().center(-0.75, -0.1).width(0.5)),
        ("mandelbrot --iterations 20", new().iterations(20)),
        ("mandelbrot --center 0,1 --width 1e-7", deep().precision(Precision::F64)),
        ("mandelbrot --center 0,1 --width 1e-7 --precision f32", deep().precision(Precision::F32)),
        ("mandelbrot --palette fire", new().palette(Palette::Fire)),
        ("mandelbrot --palette forest", new().palette(Palette::Forest)),
        ("mandelbrot --palette dusk", new().palette(Palette::Dusk)),
        ("mandelbrot --palette gray", new().palette(Palette::Grey)),
        ("mandelbrot --palette classic", new().palette(Palette::Classic([3, 5, 7]))),
        (
            "mandelbrot --palette classic --colors 9,1,200",
            new().palette(Palette::Classic([9, 1, 200])),
        ),
        (
            "mandelbrot --colors 1,2,3 --offset -7",
            new().palette(Palette::Classic([1, 2, 3])).offset(249.0),
        ),
        ("mandelbrot --passes 3", new().passes(3)),
        ("mandelbrot --passes 3 --tolerance 60", new().passes(3).tolerance(60)),
    ] {
        folder.succeed(&format!("fractal {flags} -o out.png --size 60x40"));
        let result = Image::open(folder.path("out.png")).unwrap();
        assert!(result == on_cpu(&options), "{flags}");
        assert!(!result.info().has_alpha() && !seen.contains(&result), "{flags}");
        seen.push(result);
    }
}

#[test]
fn the_report_names_the_precision() {
    let folder = Folder::new();
    let report = folder.succeed("fractal julia -o out.jpg --size 9x7");
    assert_eq!(report, "out.jpg: 9x7, rgba8 srgb, alpha weighted, on cpu, in f32\n");
    let report = folder.succeed("fractal mandelbrot -o out.ktx2 --size 9x7 --width 1e-9 --json");
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!((&report["precision"], &report["width"]), (&"f64".into(), &9.into()));
}

#[test]
fn exr_holds_the_raw_counts() {
    let folder = Folder::new();
    let read = || image::open(folder.path("out.exr")).unwrap().into_rgb32f().into_raw();
    folder.succeed("fractal mandelbrot -o out.exr --size 1x2 --center 0,1.000000015 --width 1e-8");
    assert_eq!(read(), [23.0, 23.0, 23.0, 24.0, 24.0, 24.0]);
    folder.succeed("fractal mandelbrot -o out.ktx2 --size 1x1 --center 1,0 --palette counts");
    assert_eq!(folder.chain("out.ktx2").levels().next().unwrap().bytes, 3_f32.to_le_bytes());

    let run =
        folder.run("fractal mandelbrot -o out.exr --size 40x30 --iterations 70001 --passes 4");
    assert!(
        run.code == 0 && run.stderr.contains("warning: .exr holds the counts"),
        "{}",
        run.stderr
    );
    let counts = View { iterations: 70_001, ..WHOLE_SET.sized(40, 30) }.counts();
    assert_eq!(read(), Vec::from_iter(counts.into_iter().flat_map(|count| [count as f32; 3])));
}

#[test]
fn invalid_flags_are_rejected_and_nothing_is_written() {
    let folder = Folder::new();
    for (arguments, code, text) in [
        ("mandelbrot -o a.png --c 0,1", 2, "only a Julia set has a c"),
        ("mandelbrot -o a.png --frames 2 --c-turns 1", 2, "only a Julia set has a c"),
        ("julia -o a.png --c 1", 2, "expected X,Y"),
        ("julia -o a.png --center 0,5,0,1", 2, "expected X,Y"),
        ("julia -o a.png --center nan,0", 2, "center must be two finite numbers"),
        ("julia -o a.png --width -1", 2, "width must be a finite number above 0"),
        ("julia -o a.png --width -1e-3", 2, "width must be a finite number above 0"),
        ("mandelbrot -o a.png --width 1e-15", 2, "the minimum width is 8.6e-13"),
        ("julia -o a.png --colors 1,2,256", 2, "from 0 to 255"),
        ("julia -o a.png --colors 1,2,3 --palette fire", 2, "`colors` is for the classic palette"),
        ("julia -o a.png --palette counts", 2, "the counts are floats"),
        ("julia -o a.png --passes 0", 2, "passes must be from 1 to 4096"),
        ("julia -o a.gif", 2, "a.gif: cannot write an image there"),
        ("julia -o a.webp --size 20000x9", 2, "WebP allows at most 16384"),
        ("julia -o a.png --size 99999x99999", 1, "--max-pixels"),
        ("julia -o in.png/a.png --size 4x4", 1, "in.png/a.png: "),
        ("julia -o a.png --zoom 2", 2, "--frames"),
        ("julia -o a.png --frames 5", 2, "`frames` needs"),
        ("julia -o a.png --frames 0 --zoom 2", 2, "1 to 100000 frames"),
        ("julia -o a.png --frames 5 --zoom -2", 2, "the zoom must be a finite number above 0"),
        ("julia -o a.png --frames 5 --cycle inf", 2, "finite numbers"),
        ("julia -o a.jpg --frames 5 --zoom 2", 2, "a.jpg: frames go to"),
        ("julia -o a%d.gif --frames 5 --zoom 2", 2, "cannot write an image there"),
        ("mandelbrot -o a/ --frames 5 --zoom 1e20", 2, "too small for f64 to resolve"),
        ("julia -o a/ --frames 5 --c-to 0,17", 2, "each part of c"),
        ("julia -o in.png/a.png --size 4x4 --frames 2 --zoom 2", 1, "in.png/a.png: "),
        ("julia -o in.png/%d.png --size 4x4 --frames 2 --zoom 2", 1, "in.png is not a folder"),
    ] {
        let run = folder.run(&format!("fractal {arguments}"));
        assert!(run.code == code && run.stderr.contains(text), "{arguments}: {}", run.stderr);
    }
    assert_eq!(folder.names(""), ["in.png"]);
}
