//! The images that the engines draw, and the files that are baked from them.

use std::fs;

use image::{GrayImage, ImageBuffer, Luma};
use oxel::Format;
use oxel_reference::pixels::{self, scenery};
use oxel_reference::reference::env::{Shape, dot, unit};

use crate::command::Folder;

pub const SIDE: u32 = 64;
pub const TARGETS: [&str; 3] = ["desktop", "mobile", "web"];

/// Every format, after the input that suits it. One with an sRGB form is also baked as data.
const FORMATS: [(&str, &str); 8] = [
    ("height.png", "r8 bc4"),
    ("terrain.png", "r16 r16f r32f eac-r"),
    ("normal.png --normal", "rg8 rg16 rg16f rg32f bc5 eac-rg"),
    ("smoke.png", "rgba16"),
    ("sky.exr", "rgba16f rgba32f rgb9e5 r11g11b10 bc6h"),
    ("signed.exr", "bc6h-signed"),
    ("albedo.png", "bc1rgb etc2-rgb etc1s"),
    (
        "smoke.png",
        "rgba8 bgra8 bc1 bc3 bc7 etc2-rgba1 etc2-rgba uastc etc1s-alpha astc4x4 astc5x4 astc5x5 \
         astc6x5 astc6x6 astc8x5 astc8x6 astc8x8 astc10x5 astc10x6 astc10x8 astc10x10 astc12x10 \
         astc12x12",
    ),
];

/// An HDR sky with no symmetry: a red, a green and a blue glow, each from its own direction.
fn radiance(direction: [f64; 3]) -> [f64; 3] {
    [[1.0, 0.3, 0.4], [-0.2, 1.0, 0.1], [0.4, -0.4, -1.0]]
        .map(|glow| 0.05 + 6.0 * (8.0 * (dot(unit(glow), direction) - 1.0)).exp())
}

/// Saves an image for each row of the table of targets in `name`, a new subfolder of `folder`.
fn save_roles(folder: &Folder, name: &str, width: u32, height: u32) {
    fs::create_dir_all(folder.path(name)).unwrap();
    let path = |file: &str| folder.path(name).join(file);
    let colours = scenery(width, height, 1);
    let bytes = colours.packed();
    let value = |x: u32, y: u32, channel| bytes[4 * (width * y + x) as usize + channel];
    let with_alpha = |contrast: f64| {
        pixels::image(width, height, Format::Rgba8, |x, y, channel| match channel {
            3 => {
                let wave = (0.2 * f64::from(x)).sin() + (0.15 * f64::from(y) + 1.0).sin();
                (127.0 + contrast * wave).clamp(0.0, 255.0)
            }
            _ => value(x, y, channel).into(),
        })
    };
    colours.save(path("albedo.png")).unwrap();
    colours.save(path("orm.png")).unwrap();
    with_alpha(60.0).save(path("smoke.png")).unwrap();
    with_alpha(2000.0).save(path("leaves.png")).unwrap();
    let grey = GrayImage::from_fn(width, height, |x, y| [value(x, y, 1)].into());
    grey.save(path("roughness.png")).unwrap();
    grey.save(path("height.png")).unwrap();
    let deep = |x, y| Luma([u16::from_be_bytes([value(x, y, 1), value(x, y, 0)])]);
    ImageBuffer::from_fn(width, height, deep).save(path("terrain.png")).unwrap();
    let normals = pixels::image(width, height, Format::Rgba8, |x, y, channel| {
        let [along_x, along_y] = [x, y].map(|at| 0.6 * (0.1 * f64::from(at)).sin());
        unit([along_x, along_y, 1.0]).get(channel).map_or(255.0, |part| 127.5 + 127.5 * part)
    });
    normals.save(path("normal.png")).unwrap();
    Shape(2 * height + width % 2, height).draw(radiance).save(path("sky.exr")).unwrap();
    let glow = pixels::image(width, height, Format::Rgba32F, |x, y, channel| match channel {
        3 => f64::from(x) / f64::from(width),
        _ => f64::from(value(x, y, channel)) / 32.0,
    });
    glow.save(path("glow.exr")).unwrap();
}

/// Returns a folder with an image for each role. `odd` has the same, in no format's whole blocks.
pub fn folder() -> Folder {
    let folder = Folder::new();
    save_roles(&folder, "", SIDE, SIDE);
    save_roles(&folder, "odd", 37, 21);
    let signed = Shape(64, 32).draw(|direction| radiance(direction).map(|value| value - 1.0));
    signed.save(folder.path("signed.exr")).unwrap();
    folder
}

/// Runs `command`, whose output is named after it, and returns that name.
pub fn bake(folder: &Folder, command: &str, extension: &str) -> String {
    let words = command.split([' ', '/', '.', '=']).map(|word| word.trim_start_matches('-'));
    let name = format!("{}.{extension}", Vec::from_iter(words).join("_"));
    folder.succeed(&format!("{command} -o {name} --quiet"));
    name
}

/// Bakes a KTX2 file in every format. Those of data have Zstandard.
pub fn every_format(folder: &Folder) -> Vec<String> {
    let mut files = Vec::new();
    for (input, formats) in FORMATS {
        for format in formats.split(' ') {
            let command = format!("mip {input} --format {format} --fit resize");
            let file = bake(folder, &command, "ktx2");
            if folder.chain(&file).info().color() == oxel::Color::Srgb {
                files.push(bake(folder, &format!("{command} --data --zstd"), "ktx2"));
            }
            files.push(file);
        }
    }
    files
}

/// Bakes each role for `target`, in a power of two and in an odd size.
pub fn every_role(folder: &Folder, target: &str) -> Vec<String> {
    let names = folder.names("odd");
    let inputs = names.iter().flat_map(|name| [name.clone(), format!("odd/{name}")]);
    inputs.map(|input| bake(folder, &format!("mip {input} --target {target}"), "ktx2")).collect()
}

/// Copies a file with no supercompression, with one block in its level 2 inverted.
pub fn damaged(folder: &Folder, file: &str) -> String {
    let mut bytes = folder.read(file);
    let reader = ktx2::Reader::new(&bytes).unwrap();
    let start = reader.levels().nth(2).unwrap().data.as_ptr().addr() - bytes.as_ptr().addr();
    bytes[start..][..16].iter_mut().for_each(|byte| *byte = !*byte);
    let name = format!("damaged_{file}");
    fs::write(folder.path(&name), bytes).unwrap();
    name
}
