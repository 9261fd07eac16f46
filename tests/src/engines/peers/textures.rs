//! What three.js draws of a texture is compared with oxel's own decoding.

use oxel::{Chain, Color, Format};
use oxel_reference::pixels::{self, scenery};
use oxel_reference::reference::compress::psnr;
use serde_json::json;

use crate::command::Folder;

const SIDE: u32 = 64;

/// How near the drawn texels must be to the decoded ones.
#[derive(Clone, Copy, Debug)]
enum Bound {
    /// The largest difference on any level.
    Codes(u8),
    /// The least PSNR of level 0, where a transcoder encodes the texels again.
    Decibels(f64),
}

/// Each GPU format that the loader may be limited to, the name of the format that three.js then
/// uses for an opaque texture and for one with alpha, and the bound.
const TARGETS: [(&str, [&str; 2], Bound); 5] = [
    ("astc", ["RGBA_ASTC_4x4_Format"; 2], Bound::Codes(1)),
    ("none", ["RGBAFormat"; 2], Bound::Codes(1)),
    ("bptc", ["RGBA_BPTC_Format"; 2], Bound::Decibels(50.0)),
    ("etc2", ["RGB_ETC2_Format", "RGBA_ETC2_EAC_Format"], Bound::Decibels(37.5)),
    ("dxt", ["RGBA_S3TC_DXT1_Format", "RGBA_S3TC_DXT5_Format"], Bound::Decibels(39.5)),
];

/// The same for ETC1S.
const ETC1S_TARGETS: [(&str, [&str; 2], Bound); 4] = [
    ("none", ["RGBAFormat"; 2], Bound::Codes(1)),
    ("bptc", ["RGBA_BPTC_Format"; 2], Bound::Decibels(42.0)),
    ("etc2", ["RGB_ETC2_Format", "RGBA_ETC2_EAC_Format"], Bound::Decibels(45.0)),
    ("dxt", ["RGBA_S3TC_DXT1_Format", "RGBA_S3TC_DXT5_Format"], Bound::Decibels(38.0)),
];

struct Drawing {
    file: String,
    target: &'static str,
    format: &'static str,
    bound: Bound,
}

fn save_inputs(folder: &Folder) {
    let colours = scenery(SIDE, SIDE, 1);
    colours.save(folder.path("colour.png")).unwrap();
    let value = |x: u32, y: u32, channel: usize| {
        f64::from(colours.packed()[4 * (SIDE * y + x) as usize + channel])
    };
    let alpha = pixels::image(SIDE, SIDE, Format::Rgba8, |x, y, channel| match channel {
        3 => (4.0 * value(y, x, 0) - 380.0).clamp(0.0, 255.0),
        _ => value(x, y, channel),
    });
    alpha.save(folder.path("alpha.png")).unwrap();
    // Blue is 0, so oxel reconstructs z.
    let normals = pixels::image(SIDE, SIDE, Format::Rgba8, |x, y, channel| {
        let [along_x, along_y] = [x, y].map(|position| 0.3 * (0.1 * f64::from(position)).sin());
        127.5 + 127.5 * [along_x, along_y, -1.0, 1.0][channel]
    });
    normals.save(folder.path("normals.png")).unwrap();
    let grey = image::GrayImage::from_fn(SIDE, SIDE, |x, y| [value(x, y, 1) as u8].into());
    grey.save(folder.path("grey.png")).unwrap();
}

/// Bakes the files, and returns each way in which one is drawn.
fn bake(folder: &Folder) -> Vec<Drawing> {
    let mut count = 0;
    let mut file = |arguments: String| {
        count += 1;
        let name = format!("{count}{}.ktx2", arguments.replace(' ', ""));
        folder.succeed(&format!("mip {arguments} -o {name}"));
        name
    };
    let mut drawings = Vec::new();
    for input in ["colour.png", "alpha.png --bleed", "normals.png --normal", "grey.png --data"] {
        for rdo in ["--rdo=0", "--rdo"] {
            let file = file(format!("{input} --format uastc {rdo}"));
            drawings.extend(TARGETS.map(|(target, formats, bound)| {
                let format = formats[usize::from(input.starts_with("alpha"))];
                Drawing { file: file.clone(), target, format, bound }
            }));
        }
    }
    for input in ["colour.png", "colour.png --rdo=0", "alpha.png --bleed", "grey.png --data"] {
        let file = file(format!("{input} --format etc1s"));
        drawings.extend(ETC1S_TARGETS.map(|(target, formats, bound)| {
            let format = formats[usize::from(input.starts_with("alpha"))];
            Drawing { file: file.clone(), target, format, bound }
        }));
    }
    for input in ["colour.png", "alpha.png"] {
        // The specification lets each decoder round BC1's palette in its own way.
        for (name, format, codes) in
            [("bc7", "RGBA_BPTC_Format", 1), ("bc1", "RGBA_S3TC_DXT1_Format", 2)]
        {
            let file = file(format!("{input} --format {name} --rdo"));
            drawings.push(Drawing { file, target: "none", format, bound: Bound::Codes(codes) });
        }
    }
    drawings
}

fn all_texels(chain: &Chain) -> Vec<u8> {
    let level = |level| chain.image(level, 0).unwrap().packed().to_vec();
    (0..chain.levels().len() as u32).flat_map(level).collect()
}

#[test]
#[ignore = "needs Node.js, Chromium, and three and playwright-core in `OXEL_NODE_MODULES`"]
fn three_js_draws_uastc_etc1s_and_rdo_in_chromium() {
    let folder = Folder::new();
    save_inputs(&folder);
    let drawings = bake(&folder);
    let jobs = drawings.iter().map(|Drawing { file, target, .. }| {
        let is_srgb = folder.chain(file).info().color() == Color::Srgb;
        json!({"file": file, "target": target, "isSrgb": is_srgb})
    });
    let results = super::draw(&folder, include_str!("../textures.mjs"), jobs.collect());
    let mut failures = Vec::new();
    for (Drawing { file, target, format, bound }, result) in drawings.into_iter().zip(results) {
        assert_eq!(result["format"], format, "{file} through {target}");
        let drawn: Vec<u8> = serde_json::from_value(result["texels"].clone()).unwrap();
        let decoded = all_texels(&folder.chain(&file));
        assert_eq!(drawn.len(), decoded.len(), "{file} through {target}");
        let largest = drawn.iter().zip(&decoded).map(|(a, &b)| a.abs_diff(b)).max().unwrap();
        let [drawn, decoded] =
            [&drawn, &decoded].map(|bytes| &bytes.as_chunks().0[..SIDE.pow(2) as usize]);
        let decibels = psnr(drawn, decoded, 4);
        let line = format!("{file} as {format}: {decibels:.1} dB, and at most {largest} codes off");
        println!("{line}");
        match bound {
            Bound::Codes(max) if largest <= max => {}
            Bound::Decibels(min) if decibels >= min => {}
            _ => failures.push(line),
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
