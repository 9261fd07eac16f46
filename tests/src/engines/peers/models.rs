//! The sample models, baked by one command each, stay valid and look as they did.

use std::{env, fs};

use image::RgbaImage;
use oxel_reference::reference::compress::psnr;
use serde_json::json;
use walkdir::WalkDir;

use super::{draw, node, pixels};
use crate::command::Folder;
use crate::containers::peers::ktx;
use crate::gltf::Opened;
use crate::support::data;

const SIDE: u32 = 512;
/// Each model, its number of textures, the least PSNR of its drawing, and maps of three.js without
/// which it must be drawn worse than that.
const MODELS: [(&str, usize, f64, &[&str]); 2] = [
    ("chair/plastic_monobloc_chair_01_1k.gltf", 3, 38.0, &["map", "roughnessMap", "normalMap"]),
    (
        "ClearCoatTest.glb",
        6,
        41.0,
        &["normalMap", "clearcoatMap", "clearcoatNormalMap", "emissiveMap"],
    ),
];
const OUTPUTS: [&str; 3] = ["a.glb", "b.gltf", "c.glb --keep-originals"];

/// Returns a folder with the sample models, and for each its name and those of its baked forms.
fn baked() -> (Folder, Vec<Vec<String>>) {
    let folder = Folder::new();
    for entry in WalkDir::new(data("gltf")).min_depth(1).into_iter().map(Result::unwrap) {
        let copy = folder.path("").join(entry.path().strip_prefix(data("gltf")).unwrap());
        match entry.file_type().is_dir() {
            true => fs::create_dir(copy).unwrap(),
            false => fs::write(copy, fs::read(entry.path()).unwrap()).unwrap(),
        }
    }
    let forms = |(number, (model, ..)): (usize, (&str, _, _, _))| {
        let outputs = OUTPUTS.map(|output| {
            folder.succeed(&format!("gltf {model} -o {number}/{output}"));
            format!("{number}/{}", output.split(' ').next().unwrap())
        });
        [&[model.into()], &outputs[..]].concat()
    };
    let names = MODELS.into_iter().enumerate().map(forms).collect();
    (folder, names)
}

#[test]
#[ignore = "needs the test data, `ktx`, Node.js, and gltf-validator in `OXEL_NODE_MODULES`"]
fn the_validators_find_no_new_error() {
    let (folder, models) = baked();
    let validate = |files: &[String]| node(&folder, "validate.mjs", files);
    for files in models {
        let errors = validate(&files);
        assert!(errors.iter().all(|own| *own == errors[0]), "{files:?}: {errors:#?}");
        for image in Opened::new(&folder.path(&files[1])).images {
            fs::write(folder.path("a.ktx2"), image).unwrap();
            assert!(ktx("validate --gltf-basisu --warnings-as-errors", &[&folder.path("a.ktx2")]));
        }
    }
    fs::write(folder.path("0/b_files/plastic_monobloc_chair_01.bin"), "cut").unwrap();
    assert_ne!(validate(&["0/b.gltf".into()]), [json!([])]);
}

#[test]
#[ignore = "needs the test data, Node.js, Chromium, and three and playwright-core in `OXEL_NODE_MODULES`"]
fn three_js_draws_them_like_their_originals() {
    let (folder, models) = baked();
    let mut failures = Vec::new();
    for (number, (files, (_, textures, least, maps))) in models.iter().zip(MODELS).enumerate() {
        let whole = files.iter().map(|file| json!({"file": file, "side": SIDE}));
        let lacking =
            maps.iter().map(|map| json!({"file": files[1], "side": SIDE, "without": map}));
        let jobs = Vec::from_iter(whole.chain(lacking));
        let results = draw(&folder, "models.mjs", &jobs);
        let original = pixels(&results[0]).unwrap();
        for (index, (job, result)) in jobs.iter().zip(&results).enumerate() {
            let drawn = pixels(result).unwrap();
            // The empty background would raise the PSNR.
            let pairs = original.as_chunks::<4>().0.iter().zip(drawn.as_chunks::<4>().0);
            let (before, after): (Vec<_>, Vec<_>) =
                pairs.filter(|(a, b)| a[3] > 0 || b[3] > 0).unzip();
            assert!(before.len() as u32 > SIDE * SIDE / 10, "{job}: {} pixels", before.len());
            let decibels = psnr(&before, &after, 3);
            println!("{job}: {decibels:.1} dB");
            let is_right = match job.get("without") {
                Some(_) => decibels < least,
                None => index == 0 || decibels >= least && result["compressed"] == textures,
            };
            failures
                .extend((!is_right).then(|| {
                    format!("{job}: {decibels:.1} dB, {} textures", result["compressed"])
                }));
            if let Ok(screenshots) = env::var("OXEL_SCREENSHOTS") {
                let image = image::imageops::flip_vertical(
                    &RgbaImage::from_raw(SIDE, SIDE, drawn).unwrap(),
                );
                image.save(format!("{screenshots}/{number}_{index}.png")).unwrap();
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
