//! `oxel tessellate`.

use std::fs;

use oxel::{Drawing, Vec2};
use serde_json::{Value, json};

use super::{by_curvature, on_cpu, with_tolerance};
use crate::command::Folder;

const SHAPES: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="20" height="10">
    <path d="M2.5 1.5H8.5V7.5z M10 9Q14 1 18 9"/></svg>"#;

fn folder() -> Folder {
    let folder = Folder::new();
    fs::write(folder.path("in.svg"), SHAPES).unwrap();
    folder
}

fn json_polylines(bytes: &[u8]) -> Vec<Vec<Vec2>> {
    let mut whole: Value = serde_json::from_slice(bytes).unwrap();
    let polylines: Vec<Vec<[f32; 2]>> = serde_json::from_value(whole["polylines"].take()).unwrap();
    assert_eq!(whole, json!({"polylines": null}));
    polylines.into_iter().map(|points| points.into_iter().map(Vec2::from).collect()).collect()
}

fn expected(drawing: &Drawing, options: &oxel::TessellateOptions) -> Vec<Vec<Vec2>> {
    drawing.join(&on_cpu(drawing.curves(), options)).unwrap().iter().map(<[_]>::to_vec).collect()
}

#[test]
fn obj_json_and_svg_outputs_hold_the_same_polylines() {
    let folder = folder();
    let summary = folder.succeed("tessellate in.svg -o a.obj --tolerance 1.01");
    assert_eq!(summary, "a.obj: 4 curves as 5 segments in 2 polylines, on cpu\n");
    let obj = "v 2.5 1.5 0\nv 8.5 1.5 0\nv 8.5 7.5 0\nl 1 2 3 1\n\
        v 10.0 9.0 0\nv 14.0 5.0 0\nv 18.0 9.0 0\nl 4 5 6\n";
    assert_eq!(String::from_utf8(folder.read("a.obj")).unwrap(), obj);

    let expected = expected(&Drawing::read(SHAPES.as_bytes(), 3.3).unwrap(), &with_tolerance(0.25));
    folder.succeed("tessellate in.svg -o a.JSON --scale 3.3");
    assert_eq!(json_polylines(&folder.read("a.JSON")), expected);
    folder.succeed("tessellate in.svg -o a.svg --scale 3.3");
    assert_eq!(Drawing::open(folder.path("a.svg"), 1.0).unwrap().size(), Vec2::new(66.0, 33.0));
    folder.succeed("tessellate a.svg -o again.json");
    assert_eq!(json_polylines(&folder.read("again.json")), expected);
}

#[test]
fn png_output_shows_the_lines_and_optionally_the_vertices() {
    let folder = folder();
    let draw = |flags: &str| {
        folder.succeed(&format!("tessellate in.svg -o a.png --scale 3{flags}"));
        image::open(folder.path("a.png")).unwrap().into_rgba8()
    };
    let plain = draw("");
    let marked = draw(" --show-vertices");
    assert_eq!(plain.dimensions(), (60, 30));
    let black = [0, 0, 0, 255];
    let white = [255; 4];
    let red = [220, 30, 30, 255];
    for drawn in [&plain, &marked] {
        assert_eq!(
            [(15, 4), (25, 12), (21, 9), (42, 25)].map(|at| drawn[at].0),
            [black, black, white, white]
        );
    }
    assert_eq!([(7, 4), (25, 4), (25, 22)].map(|at| marked[at].0), [red; 3]);
    assert!(plain.pixels().all(|pixel| pixel[0] == pixel[1]));

    let far = r#"<svg width="9" height="9"><path d="M-1e17 4.5H1e17M1e9 0h1M4.5 -3e4V3e4"/></svg>"#;
    fs::write(folder.path("in.svg"), far).unwrap();
    folder.succeed("tessellate in.svg -o far.png --rule curvature --show-vertices");
    let far = image::open(folder.path("far.png")).unwrap().into_rgba8();
    assert_eq!([(1, 4), (4, 1), (1, 1)].map(|at| far[at].0), [black, black, white]);
}

#[test]
fn the_random_chain_is_one_polyline() {
    let folder = folder();
    let report =
        folder.succeed("tessellate --random 256 --rule curvature --scale 1 -o a.json --json");
    let chain = expected(&Drawing::random(256, 1.0).unwrap(), &by_curvature());
    assert_eq!(json_polylines(&folder.read("a.json")), chain);
    let vertices = chain[0].len();
    let summary = json!({"input": null, "output": "a.json", "curves": 256, "polylines": 1,
        "vertices": vertices, "segments": vertices - 1, "left_out": [], "device": "cpu",
        "status": "written", "bytes": folder.read("a.json").len()});
    assert_eq!(serde_json::from_str::<Value>(&report).unwrap(), summary);

    folder.succeed("tessellate --random 300 -o a.json");
    assert_eq!(
        json_polylines(&folder.read("a.json")),
        expected(&Drawing::random(300, 1024.0).unwrap(), &with_tolerance(0.25))
    );
}

#[test]
fn ignored_svg_elements_give_a_warning() {
    let folder = folder();
    fs::write(folder.path("words.svg"), r#"<svg><text>A</text><image href="in.png"/></svg>"#)
        .unwrap();
    let run = folder.run("tessellate words.svg -o a.json");
    let warnings = "oxel: warning: words.svg: left out 1 text element, 1 image\n\
        oxel: warning: words.svg has no visible shapes\n";
    assert_eq!((run.code, &*run.stderr), (0, warnings));
    assert!(json_polylines(&folder.read("a.json")).is_empty());
    assert_eq!(folder.succeed("tessellate words.svg -o a.png -q"), "");
}

#[test]
fn an_error_names_its_cause_and_keeps_the_old_file() {
    let folder = folder();
    fs::write(folder.path("a.json"), "old").unwrap();
    for (flags, code, cause) in [
        ("in.svg -o a.json --tolerance 0", 2, "the tolerance must be a finite number above 0"),
        ("in.svg -o a.json --tolerance -1e-3", 2, "the tolerance must be"),
        ("in.svg -o a.json --tolerance nan", 2, "the tolerance must be"),
        ("in.svg -o a.json --tolerance 1 --rule curvature", 2, "no `tolerance`"),
        ("in.svg -o a.json --scale -2", 2, "`scale` must be"),
        ("in.svg -o a.json --show-vertices", 2, "is for a .png"),
        ("in.svg -o a.json --random 5", 2, "cannot be used with"),
        ("-o a.json", 2, "IN"),
        ("in.svg -o a.dxf", 2, "a.dxf: cannot write polylines there"),
        ("in.svg -o a.json --tolerance 1e-9", 1, "in.svg: curve 0: a tolerance of 1e-9 is under"),
        ("in.svg -o a.json --scale 1e300", 1, "in.svg: curve 0: the line (inf, inf)"),
        ("in.svg -o a.json --max-vertices 9", 1, "over the limit of 9 (--max-vertices raises it)"),
        ("--random 99999999999 -o a.json", 1, "over the limit of 268435456"),
        ("in.svg -o a.png --scale 1e4", 1, "a.png: 200000x100000 is over the limit"),
        ("in.png -o a.json", 1, "in.png: cannot read it as SVG"),
        ("none.svg -o a.json", 1, "none.svg: "),
        ("in.svg -o in.svg/a.json", 1, "in.svg/a.json: "),
    ] {
        folder.refuse(&format!("tessellate {flags}"), code, cause);
    }
    assert_eq!(
        (folder.names(""), folder.read("a.json")),
        (["a.json", "in.png", "in.svg"].map(String::from).into(), b"old".into())
    );
}
