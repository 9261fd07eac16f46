//! Draws a command line, and generates its inputs. Flags that conflict are made rare, not avoided.

use std::fs;
use std::sync::LazyLock;

use oxel::Format;
use oxel_reference::pixels;
use serde_json::json;

use super::case::Case;
use crate::command::Folder;

const FILTER: &str = "filter auto nearest box triangle mitchell catmull-rom lanczos3 kaiser";
const WRAP: &str = "wrap clamp repeat mirror mirror101 repeat,clamp mirror,mirror101";
const COLOR: &str = "color srgb linear gamma=2.2";
const ZSTD: &str = "zstd 0 1 9";
const RDO: &str = "rdo 0 0.25 1 4 10";
const QUALITY: &str = "quality fast fast normal best";
const TARGET: &str = "target desktop mobile web";
const SWIZZLES: &str = "bgra rrr1 1g1r r-g0a aaaa -rgb-a";
const IMAGE_FILES: &str = "png png png jpg tga bmp webp tif hdr exr ktx2 dds";

/// The commands in the order in which they are drawn. Those with the most flags come most often.
const COMMANDS: [fn(&mut Case) -> String; 20] = [
    mip, env, gltf, mip, pack, normal, mip, convert, resize, mip, pyramid, blur, mip, convolve,
    kuwahara, convert, fractal, tessellate, mip, batch,
];

pub fn draw(case: &mut Case, seed: u64) -> String {
    COMMANDS[seed as usize % COMMANDS.len()](case)
}

/// Every format that the help lists, so that a new one is tested too.
static FORMATS: LazyLock<String> = LazyLock::new(|| {
    let help = Folder::new().succeed("mip --help");
    let list = help.split(['[', ']']).find(|part| part.starts_with("possible values: r8,"));
    list.unwrap()
        .replace("possible values: ", "")
        .split(',')
        .map(str::trim)
        .collect::<Vec<_>>()
        .join(" ")
});

/// Returns a format. The encoders come more often, except ASTC's, which has 14 formats.
fn any_format(case: &mut Case) -> &'static str {
    loop {
        let format = case.pick(&FORMATS);
        if ["bc", "et", "ea", "ua"].contains(&&format[..2]) || case.chance(0.3) {
            return format;
        }
    }
}

/// Returns a texture file to write, and the flags for its format and its container.
fn texture_output(case: &mut Case, name: &str) -> String {
    let format = any_format(case);
    let extension = case.pick(match &format[..2] {
        "as" => "ktx2 ktx2 ktx2 astc",
        "et" | "ea" | "ua" => "ktx2",
        _ => "ktx2 ktx2 dds",
    });
    let container = match extension {
        "ktx2" if !format.starts_with("etc1s") => case.flags(0.3, &[ZSTD]),
        "dds" => case.flags(0.2, &["dds-header dx10 legacy"]),
        _ => case.flags(0.05, &[ZSTD]),
    };
    let format = case.flags(0.9, &[format!("format {format}")]);
    format!("-o ./{name}.{extension}{format}{container}{}", case.flags(0.7, &[QUALITY]))
}

/// Returns an output, and the flags that `mip`, `pack` and `normal` share.
fn baked_output(case: &mut Case) -> String {
    let output = match case.random.u32(..10) {
        0 => format!("-o ./out/a.ktx2{}", case.flags(1.0, &[TARGET])),
        _ => texture_output(case, "out/a") + &case.flags(0.95, &["fit resize pad keep"]),
    };
    let swizzle = format!("output-swizzle {SWIZZLES}");
    let flags = [FILTER, WRAP, RDO, "levels 1 2 3 40", "max-size 1 4 7 12 16 17"];
    output + &case.flags(0.25, &flags) + &case.flags(0.08, &[&swizzle, "flip-y"])
}

fn pixel_flags(case: &mut Case) -> String {
    let alpha = "alpha weighted premultiply premultiplied independent";
    match case.chance(0.1) {
        true => " --data".into(),
        false => case.flags(0.15, &[COLOR, &format!("output-{COLOR}"), alpha]),
    }
}

/// Returns the flags that say what a texture of that `size` holds.
fn content_flags(case: &mut Case, size: (u32, u32)) -> String {
    let content = match case.random.u32(..10) {
        0 | 1 => case.flags(0.7, &["coverage 0.1 0.5 1", "bleed"]) + &pixel_flags(case),
        2 => case.flags(1.0, &["normal xyz xy"]) + &case.flags(0.3, &["flip-green"]),
        3 => {
            let size = if case.chance(0.7) { size } else { case.size() };
            let normals = case.image_as("normals", size, ("png", Format::Rgba8));
            let channel = case.flags(0.4, &["roughness-channel r g -g a"]);
            format!(" --roughness-from {normals}{channel}")
        }
        _ => pixel_flags(case),
    };
    let swizzle = format!("swizzle {SWIZZLES}");
    content + &case.flags(0.1, &[&swizzle, "tint-levels"]) + &case.flags(0.5, &["clamp"])
}

/// Saves that many images of one size and type, and returns their paths.
fn layers(case: &mut Case, count: u32, size: (u32, u32)) -> String {
    let image_type = case.image_type();
    Vec::from_iter((0..count).map(|layer| case.image_as(&format!("in{layer}"), size, image_type)))
        .join(" ")
}

/// Returns the inputs of an image, an array or a cube, and their size.
fn mip_inputs(case: &mut Case) -> (String, (u32, u32)) {
    let side = case.side(10);
    let (count, size, flags) = match case.random.u32(..16) {
        0 | 1 => (case.random.u32(1..4), case.size(), "--array"),
        2 => (6, (side, side), "--cube"),
        3 => (12, (side.min(5), side.min(5)), "--cube --array"),
        _ => (1, case.size(), ""),
    };
    (format!("{} {flags}", layers(case, count, size)), size)
}

fn mip(case: &mut Case) -> String {
    let (inputs, size) = mip_inputs(case);
    let output = match case.random.u32(..12) {
        0 => {
            format!("-o ./out/{}", case.flags(0.5, &["round up down", "filter box kaiser min max"]))
        }
        1 => {
            let role = "role color cutout normal mask height hdr";
            let choices = case.flags(0.4, &[role, "omit coverage rdo coverage,rdo", WRAP]);
            return format!("mip {inputs} -o ./out/a.ktx2{}{choices}", case.flags(1.0, &[TARGET]));
        }
        _ => baked_output(case),
    };
    format!("mip {inputs} {output}{}", content_flags(case, size))
}

fn batch(case: &mut Case) -> String {
    for stem in ["art/rock", "art/deep/rock_normal", "art/rock_roughness"] {
        let size = case.size();
        case.image_as(stem, size, ("png", Format::Rgba8));
    }
    let flags = case.flags(1.0, &[TARGET]) + &case.flags(0.5, &[FILTER, WRAP, "quality fast"]);
    format!("mip ./art -o ./out{flags}")
}

fn pack(case: &mut Case) -> String {
    let size = case.size();
    let is_resized = case.chance(0.3);
    let mut command = String::from("pack");
    for channel in ["r", "g", "b", "a"] {
        match case.random.u32(..4) {
            0 if channel != "g" => {}
            1 if channel != "g" => command += &format!(" --{channel} {}", case.pick("0 0.3 1")),
            _ => {
                let size = if is_resized { case.size() } else { size };
                let file = case.image(channel, size);
                command += &format!(" --{channel} {file}:{}", case.pick("r r r r -r -r g b -a"));
            }
        }
    }
    if is_resized {
        command += &format!(" --size {}x{}", size.0, size.1);
    }
    match case.chance(0.3) {
        true => format!("{command} -o ./out/a.{}", case.pick(IMAGE_FILES)),
        false => format!("{command} {}{}", baked_output(case), content_flags(case, size)),
    }
}

fn any_image(case: &mut Case) -> String {
    let size = case.size();
    case.image("in", size)
}

fn normal(case: &mut Case) -> String {
    let input = any_image(case) + &case.flags(0.4, &["strength 0 0.5 -3 1000", "flip-green"]);
    match case.chance(0.3) {
        true => format!("normal {input} -o ./out/a.{}", case.pick(IMAGE_FILES)),
        false => format!("normal {input} {}", baked_output(case)),
    }
}

fn convert(case: &mut Case) -> String {
    let input = loop {
        let (inputs, size) = mip_inputs(case);
        let output = texture_output(case, "old");
        let flags = content_flags(case, size) + &case.flags(0.2, &["flip-y", "levels 1 2"]);
        if case.run(&format!("mip {inputs} {output} --fit keep{flags}"), "cpu").is_ok() {
            break output.split(' ').nth(1).unwrap().to_string();
        }
    };
    let output = match case.chance(0.2) {
        true => format!("-o ./out/a.{}", case.pick("ktx2 ktx2 dds")),
        false => texture_output(case, "out/a"),
    };
    let content = case.random.choice(["normal xyz xy", "color srgb linear", "data"]).unwrap();
    let rare = case.flags(0.1, &[RDO, "coverage 0.5 1"]) + &case.flags(0.25, &[content]);
    let clamp = case.flags(if output.contains("--format") { 0.7 } else { 0.05 }, &["clamp"]);
    format!("convert {input} {output}{rare}{clamp}{}", case.flags(0.7, &["drop-tags"]))
}

/// Saves a horizontal or a vertical cross, and returns its path.
fn cross(case: &mut Case, side: u32) -> String {
    let (columns, rows) = case.random.choice([(4, 3), (3, 4)]).unwrap();
    let seed = case.random.u64(..);
    let cross = pixels::image(columns * side, rows * side, Format::Rgba32F, |x, y, channel| {
        f64::from(x / side == 1 || y / side == 1) * pixels::hash(seed, x, y, channel)
    });
    cross.save(case.path("in.exr")).unwrap();
    "./in.exr".into()
}

fn env(case: &mut Case) -> String {
    let side = case.side(8);
    let input = match case.random.u32(..10) {
        0 => return format!("env --brdf --size {side} {}", texture_output(case, "out/a")),
        1 | 2 => layers(case, 6, (side, side)),
        3 => cross(case, side),
        _ => {
            let shapes = [(2, 1), (4, 2), (6, 3), (6, 1), (1, 6)];
            let (columns, rows) = case.random.choice(shapes).unwrap();
            case.image("in", (columns * side, rows * side))
        }
    };
    let output = match case.random.u32(..8) {
        0 => "-o ./out/faces/".into(),
        1 => format!("-o ./out/a.{}", case.pick("exr hdr png")),
        2 => format!("-o ./out/a.ktx2{}", case.flags(1.0, &[TARGET])),
        _ => {
            texture_output(case, "out/a")
                + &case.flags(0.15, &["panorama", "levels 1 2 9", RDO])
                + &case.flags(0.7, &["clamp"])
        }
    };
    let harmonics = if case.chance(0.3) { " --sh ./out/sh.json" } else { "" };
    let size = case.pick("1 2 3 4 4 6 8 8 12");
    let prefilter = case.flags(0.6, &["prefilter none ggx ggx charlie lambert"]);
    let flags = case.flags(0.25, &["rotate 90 -33.3 720", COLOR]);
    format!("env {input} {output}{harmonics} --size {size}{prefilter}{flags}")
}

fn gltf(case: &mut Case) -> String {
    let images = ["a", "b"].map(|stem| {
        let size = case.size();
        let formats = [Format::Rgba8, Format::Rgba8, Format::R8, Format::Rgba16];
        let image_type = (case.pick("png png jpg"), case.random.choice(formats).unwrap());
        json!({"uri": case.image_as(stem, size, image_type)[2..]})
    });
    let mut material = json!({"alphaMode": case.pick("OPAQUE MASK BLEND")});
    material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    for slot in ["normalTexture", "occlusionTexture", "emissiveTexture"] {
        if case.chance(0.3) {
            material[slot] = json!({"index": case.random.u32(..2)});
        }
    }
    if case.chance(0.3) {
        material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = json!({"index": 1});
    }
    let model = json!({
        "asset": {"version": "2.0"},
        "images": images,
        "samplers": [{"wrapS": case.random.choice([10497, 33071, 33648])}],
        "textures": [{"source": 0, "sampler": 0}, {"source": 1}],
        "materials": [material],
    });
    fs::write(case.path("in.gltf"), model.to_string()).unwrap();
    let flags = [FILTER, ZSTD, RDO, "format etc1s uastc", "max-size 1 7 16", "keep-originals"];
    let flags = case.flags(0.25, &flags) + &case.flags(0.7, &[QUALITY]);
    let omitted = case.flags(0.1, &["omit coverage rdo"]);
    format!("gltf ./in.gltf -o ./out/a.{}{flags}{omitted}", case.pick("gltf glb"))
}

/// Returns the input, the output and the pixel options of a command from one image to another.
fn image_to_image(case: &mut Case) -> String {
    let flags = pixel_flags(case) + &case.flags(0.5, &[WRAP]);
    format!("{} -o ./out/a.{}{flags}", any_image(case), case.pick(IMAGE_FILES))
}

fn resize(case: &mut Case) -> String {
    let sizes = ["size 1x1 3x50 33x17 200x2", "width 1 7 40", "height 2 9", "scale 0.01 0.5 1 2.3"];
    let size = case.random.choice(sizes).unwrap();
    let flags = case.flags(1.0, &[size]) + &case.flags(0.7, &[FILTER]);
    format!("resize {}{flags}", image_to_image(case))
}

fn pyramid(case: &mut Case) -> String {
    let flags = case.flags(0.5, &[FILTER, WRAP, "levels 1 3 40", "round up down"]);
    format!("pyramid {} -o ./out{flags}{}", any_image(case), pixel_flags(case))
}

fn blur(case: &mut Case) -> String {
    format!("blur {} --sigma {}", image_to_image(case), case.pick("0 0.1 1 2.5 9 40 3000"))
}

fn convolve(case: &mut Case) -> String {
    let kernels = "1 0 -1,0,1 0.25,0.5,0.25 -0.25,1.5,-0.25 1,3,3,1 1e6,1,-1e6 1,1,1,1,1,1,1,1,1";
    let flags = case.flags(0.4, &[&format!("kernel-y {kernels}"), "decimate"]);
    format!("convolve {} --kernel={}{flags}", image_to_image(case), case.pick(kernels))
}

fn kuwahara(case: &mut Case) -> String {
    let strokes = [
        "levels 1 2 16",
        "sharpness 0 1.5 32",
        "eccentricity 0 0.5 4",
        "sectors 4 8",
        "smoothing 0 0.7 32",
        "noise 0.0001 1",
        "detail 0 100",
        "detail-growth 0.1 10",
        "detail-threshold 0 10",
    ];
    let flags = case.flags(0.3, &strokes) + &case.flags(1.0, &["radius 1 1.5 2 4"]);
    if case.chance(0.15) {
        fs::write(case.path("in.rgba"), crate::support::texture(7, 10, 1).packed()).unwrap();
        return format!("kuwahara ./in.rgba -o ./out/a.rgba --raw 7x5{flags}");
    }
    let dump = if case.chance(0.15) { " --dump ./out/dump" } else { "" };
    format!("kuwahara {}{flags}{dump}", image_to_image(case))
}

fn fractal(case: &mut Case) -> String {
    let (width, height) = case.size();
    let set = match case.chance(0.5) {
        true => format!("julia{}", case.flags(0.5, &["c -0.4,0.6 0,0 2,2"])),
        false => "mandelbrot".into(),
    };
    let view = [
        "center -0.743643887,0.131825904 0,1 5,5",
        "width 1e-9 0.001 4 1000",
        "precision auto f32 f64",
        "palette ocean fire forest dusk grey classic",
        "offset 0 100 300",
        "passes 1 2 5",
        "tolerance 0 10 255",
    ];
    let flags = case.flags(0.3, &view) + &case.flags(1.0, &["iterations 1 30 300"]);
    let output = match case.chance(0.3) {
        true => {
            let motion = case.pick("--zoom=0.5 --zoom=1e6 --cycle=1.5 --c-turns=0.3 --c-to=0,1");
            format!("{} --frames 3 {motion}", case.pick("a.png frames/ %02d.png a.rgba"))
        }
        false => format!("a.{}", case.pick("png png jpg exr")),
    };
    format!("fractal {set} --size {width}x{height} -o ./out/{output}{flags}")
}

fn tessellate(case: &mut Case) -> String {
    let mut path = String::from("M1 1");
    for _ in 0..case.random.u32(1..12) {
        let commands =
            [("L", 2), ("M", 2), ("Q", 4), ("c", 6), ("C", 6), ("Z", 0), ("A9 4 30 1 0", 2)];
        let (command, numbers) = case.random.choice(commands).unwrap();
        path += command;
        path.extend((0..numbers).map(|_| format!(" {}", case.pick("0 1 1 2.5 -7 30 400"))));
    }
    let svg = "<svg xmlns='http://www.w3.org/2000/svg' width='31' height='17'>";
    fs::write(case.path("in.svg"), format!("{svg}<path d='{path}'/></svg>")).unwrap();
    let input = match case.chance(0.3) {
        true => format!("--random {} --scale 40", case.pick("1 33 300")),
        false => format!("./in.svg{}", case.flags(0.4, &["scale 0.1 3"])),
    };
    let output = case.pick("svg json obj png");
    let marks = case.flags(if output == "png" { 0.5 } else { 0.05 }, &["show-vertices"]);
    let rule = case.pick("--tolerance=0.01 --tolerance=5 --rule=tolerance --rule=curvature");
    format!("tessellate {input} -o ./out/a.{output} {rule}{marks}")
}
