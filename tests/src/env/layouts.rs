//! The layouts that an environment is read from: panoramas, crosses, strips, faces and cube files.

mod peers;

use std::fs;

use oxel::{Chain, Device, EnvOptions, Format, Image, Layers, MipOptions};
use oxel_reference::pixels;
use oxel_reference::reference::env::{Shape, Sky, Triple};

use crate::command::Folder;

const SIDE: u32 = 16;
const CUBE: Shape = Shape(SIDE, 6 * SIDE);
const NAMES: [&str; 6] = ["px", "nx", "py", "ny", "pz", "nz"];

/// Each face's number at its cell.
const HORIZONTAL_CROSS: [&str; 3] = [".2..", "1405", ".3.."];
const VERTICAL_CROSS: [&str; 4] = [".2.", "140", ".3.", ".5."];

/// A sky in which every direction has a colour of its own.
fn labelled(direction: Triple) -> Triple {
    direction.map(|component| 2.0 + component)
}

/// Draws the labelled sky on a grid of `cells`, with `background(x, y)` where there is no face.
fn net(cells: &[&str], turns_last: bool, background: fn(u32, u32) -> f64) -> Image<'static> {
    let [columns, rows] = [cells[0].len(), cells.len()].map(|count| count as u32);
    pixels::image(columns * SIDE, rows * SIDE, Format::Rgba32F, |x, y, channel| {
        let cell = cells[(y / SIDE) as usize].as_bytes()[(x / SIDE) as usize];
        match char::from(cell).to_digit(10) {
            _ if channel == 3 => 1.0,
            None => background(x, y),
            Some(face) => {
                let is_turned = turns_last && face == 5;
                let [x, y] =
                    [x, y].map(|at| if is_turned { SIDE - 1 - at % SIDE } else { at % SIDE });
                labelled(CUBE.centre(x, face * SIDE + y))[channel]
            }
        }
    })
}

fn face(number: usize) -> Image<'static> {
    net(&[&number.to_string()], false, |_, _| 0.0)
}

fn env(image: &Image) -> oxel::Result<Chain> {
    Device::cpu().env(image, &EnvOptions::new().format(Format::Rgba32F))
}

/// Returns the largest difference between level 0 of a cube and `sky`.
fn error(chain: &Chain, sky: impl Fn(Triple) -> Triple) -> f64 {
    let side = chain.levels().next().unwrap().width;
    let found = Sky::new(&chain.stacked().unwrap());
    let texel = |index: u32| {
        let [x, y] = [index % side, index / side];
        let pairs = found.at(x, y).into_iter().zip(sky(Shape(side, 6 * side).centre(x, y)));
        pairs.map(|(found, exact)| (found - exact).abs())
    };
    (0..6 * side * side).flat_map(texel).fold(0.0, f64::max)
}

#[test]
fn crosses_and_strips_give_the_cube_of_their_faces() {
    let expected = env(&CUBE.draw(labelled)).unwrap();
    assert!(error(&expected, labelled) < 1e-5);
    let backgrounds: [fn(u32, u32) -> f64; 4] = [
        |_, _| 0.0,
        |_, _| 1.0,
        |_, _| f64::NAN,
        // A caption in one corner.
        |x, y| if x < SIDE && y < SIDE { pixels::hash(1, x, y, 0) } else { 0.5 },
    ];
    for background in backgrounds {
        for image in [
            net(&HORIZONTAL_CROSS, false, background),
            net(&VERTICAL_CROSS, true, background),
            net(&["012345"], false, background),
            net(&["0", "1", "2", "3", "4", "5"], false, background),
        ] {
            assert_eq!(env(&image).unwrap(), expected, "{image:?}");
        }
    }
}

#[test]
fn a_vertical_cross_is_turned_unless_its_last_face_joins_only_when_upright() {
    let folder = Folder::new();
    net(&VERTICAL_CROSS, true, |_, _| 0.0).save(folder.path("turned.exr")).unwrap();
    net(&VERTICAL_CROSS, false, |_, _| 0.0).save(folder.path("upright.exr")).unwrap();
    folder.succeed("env turned.exr -o a.ktx2");
    assert!(folder.warn("env upright.exr -o b.ktx2").contains("upright.exr: its -Z face"));
    assert_eq!(folder.read("a.ktx2"), folder.read("b.ktx2"));

    // Faces of noise join neither way.
    let is_face = |x, y| x / 4 == 1 || y / 4 == 1;
    let value = |x, y| (255.0 * pixels::hash(2, x, y, 0)).round() * f64::from(is_face(x, y));
    let cross = pixels::image(12, 16, Format::R8, |x, y, _| value(x, y));
    let cube = Device::cpu().env(&cross, &EnvOptions::new().format(Format::R8)).unwrap();
    let turned = pixels::image(4, 4, Format::R8, |x, y, _| value(7 - x, 15 - y));
    assert_eq!(cube.image(0, 5).unwrap().packed(), turned.packed());
}

#[test]
fn a_cross_may_be_a_jpeg_or_have_any_colour_under_a_transparent_background() {
    let folder = Folder::new();
    let is_face = |x, y| x / 40 == 1 || y / 40 == 1;
    let noise = |x, y, channel| 255.0 * pixels::hash(3, x, y, channel);
    let cut_out = pixels::image(160, 120, Format::Rgba8, |x, y, channel| match channel {
        3 => 255.0 * f64::from(is_face(x, y)),
        _ => noise(x, y, channel),
    });
    for name in ["cross.png", "cross.jpg"] {
        cut_out.save(folder.path(name)).unwrap();
        assert!(folder.succeed(&format!("env {name} -o a.ktx2")).contains("40x40, a cube"));
    }
}

#[test]
fn a_photograph_is_not_a_cross() {
    let clear_sky = |_, y, _| if y < 12 { 200.0 } else { f64::from(5 * y) };
    for photo in [
        pixels::noise(40, 30, Format::Rgba8, 1),
        pixels::noise(30, 40, Format::Rgba16F, 1),
        pixels::image(40, 30, Format::R8, clear_sky),
        pixels::image(40, 30, Format::R32F, |x, _, _| 1e-4 * f64::from(x)),
    ] {
        let message = env(&photo).unwrap_err().to_string();
        assert!(message.contains("not empty or of one colour: use a panorama"), "{message}");
    }
}

#[test]
fn a_panorama_may_have_an_odd_width() {
    for (width, height) in [(128, 64), (127, 64), (129, 64)] {
        let cube = env(&Shape(width, height).draw(labelled)).unwrap();
        assert!(error(&cube, labelled) < 0.03, "{width}x{height}");
    }
}

#[test]
fn any_other_shape_gets_the_list_of_layouts() {
    for (width, height) in [(1, 1), (8, 8), (18, 8), (8, 16), (41, 30), (24, 16), (4, 25)] {
        let message = env(&pixels::noise(width, height, Format::Rgba8, 1)).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{width}x{height} is not the shape")), "{message}");
        for layout in ["panorama (2:1)", "(4:3)", "(3:4)", "(6:1)", "(1:6)", "six faces"] {
            assert!(message.contains(layout), "{message}");
        }
    }
}

/// Returns a folder with the labelled sky as `faces/px.exr` and so on, and those files' names.
fn with_faces() -> (Folder, String) {
    let folder = Folder::new();
    let names = NAMES.map(|name| format!("faces/{name}.exr"));
    for (number, name) in names.iter().enumerate() {
        face(number).save(folder.path(name)).unwrap();
    }
    (folder, names.join(" "))
}

#[test]
fn six_files_a_folder_and_a_cube_file_are_the_same_input() {
    let (folder, faces) = with_faces();
    let expected = env(&CUBE.draw(labelled)).unwrap();
    for (number, name) in ["PosX", "NegX", "PosY", "NegY", "PosZ", "NegZ"].iter().enumerate() {
        face(number).save(folder.path(&format!("long/sky-{name}.tif"))).unwrap();
    }
    fs::write(folder.path("long/px.txt"), "not an image").unwrap();
    folder.succeed("env faces -o written/");
    for container in ["ktx2", "dds"] {
        expected.save(folder.path(&format!("cube.{container}"))).unwrap();
    }
    for input in [&faces, "faces", "long/", "written", "cube.ktx2", "cube.dds"] {
        folder.succeed(&format!("env {input} -o a.ktx2 --format rgba32f"));
        assert_eq!(folder.chain("a.ktx2"), expected, "{input}");
    }
    folder.succeed("env faces -o flat/ --panorama --size 128");
    folder.succeed("env flat -o a.ktx2 --size 16");
    assert!(error(&folder.chain("a.ktx2"), labelled) < 0.05);
}

#[test]
fn a_cube_file_may_have_any_format() {
    let (folder, _) = with_faces();
    for format in ["rgb9e5", "r11g11b10", "bc6h", "bc6h-signed"] {
        folder.succeed(&format!("env faces -o a.dds --format {format}"));
        folder.succeed("env a.dds -o b.ktx2");
        assert!(error(&folder.chain("b.ktx2"), labelled) < 0.3, "{format}");
    }
    for format in ["bgra8", "bc1", "bc7"] {
        folder.warn(&format!("env faces -o a.dds --format {format} --clamp"));
        assert!(folder.succeed("env a.dds -o b.ktx2").contains("rgba8 srgb"), "{format}");
    }
}

#[test]
fn faces_that_are_sorted_by_name_draw_a_warning() {
    let (folder, _) = with_faces();
    let sorted = folder.names("faces").join(" faces/");
    let warning = folder.warn(&format!("env faces/{sorted} -o a.ktx2"));
    assert!(warning.contains("nx.exr is named like face -X, and was taken as +X"), "{warning}");
}

#[test]
fn an_error_names_the_file_that_does_not_fit() {
    let (folder, faces) = with_faces();
    pixels::noise(8, 8, Format::Rgba32F, 1).save(folder.path("small.exr")).unwrap();
    let stack = pixels::noise(4, 48, Format::Rgba8, 1);
    for (name, layers) in [("array.dds", Layers::Array(12)), ("cubes.ktx2", Layers::CubeArray(2))] {
        let chain = Device::cpu().mip(&stack, &MipOptions::new().layers(layers)).unwrap();
        chain.save(folder.path(name)).unwrap();
    }
    folder.succeed("extract cubes.ktx2 -o twelve");
    fs::create_dir(folder.path("empty")).unwrap();
    let with = |name| faces.replace("faces/ny.exr", name);
    for (input, cause) in [
        (&*with("small.exr"), "small.exr: it is 8x8"),
        (&with("in.png"), "in.png: a cube's faces must be square, not 37x20"),
        (&with("array.dds"), "array.dds: the file is an array of 12"),
        (&with("gone.exr"), "gone.exr: No such file"),
        ("in.png", "in.png: 37x20 is not the shape of an environment: use a panorama"),
        (
            "array.dds",
            "array.dds: it is an array of 12, but an environment is one image or one cube",
        ),
        ("cubes.ktx2", "cubes.ktx2: it is a cube array of 2"),
        ("twelve", "twelve: it holds more than six layers"),
        ("empty", "empty: it has no image for face +X"),
    ] {
        folder.refuse(&format!("env {input} -o a.ktx2"), 1, cause);
    }
    fs::rename(folder.path("faces/py.exr"), folder.path("faces/old_nz.exr")).unwrap();
    folder.refuse("env faces -o a.ktx2", 1, "old_nz.exr are named like face -Z");
    fs::remove_file(folder.path("faces/old_nz.exr")).unwrap();
    folder.refuse("env faces -o a.ktx2", 1, "it has no image for face +Y");
}
