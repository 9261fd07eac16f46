//! Times whole processes that bake a glTF model's textures, beside glTF Transform.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use oxel::Chain;
use oxel_report::{GLTF_TRANSFORM, MODEL_SETTINGS, Results, Table};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::measures::decibels;
use super::textures::Texture;
use crate::process::{Process, has_gpu, take_turns};

const SIDE: u32 = 2048;
const ROUNDS: usize = 3;
/// Each kind of texture, its slot, and how many of them the model has.
const KINDS: [(&str, &str, usize); 3] = [
    ("colour", "baseColorTexture", 4),
    ("normals", "normalTexture", 3),
    ("masks", "metallicRoughnessTexture", 3),
];
/// The rules with which each kind has at least the PSNR of the peer's defaults.
const EQUAL_QUALITY: &str = r#"
rule = [
    { slot = "baseColorTexture", rdo = 2.5 },
    { slot = "normalTexture", rdo = 0.55 },
    { slot = "metallicRoughnessTexture", rdo = 0.8 },
]
"#;

#[derive(clap::Args)]
pub struct ModelArgs {
    /// Path to glTF Transform's command, which runs the `ktx` beside --ktx
    #[arg(long, default_value = "gltf-transform")]
    gltf_transform: PathBuf,
    /// Four colour maps, three normal maps and three masks, in that order, for the glTF model
    #[arg(long, num_args = 10)]
    model_maps: Vec<PathBuf>,
}

/// Fills a square with tiles of `source`. Each is shifted by other fractions of a block, so that no
/// block repeats, as none would in a real texture of that size.
fn tiled(source: &Texture) -> Texture {
    let Texture { width, height, .. } = *source;
    let texel = |index: u32| {
        let (x, y) = (index % SIDE, index / SIDE);
        let (x, y) = ((x + x / width) % width, (y + y / height) % height);
        source.texels[(y * width + x) as usize]
    };
    let texels = (0..SIDE * SIDE).map(texel).collect();
    Texture { name: source.name.clone(), texels, width: SIDE, height: SIDE, has_alpha: false }
}

/// Returns the index in [`KINDS`] of each texture.
fn kinds() -> impl Iterator<Item = usize> {
    KINDS.iter().enumerate().flat_map(|(kind, &(.., count))| std::iter::repeat_n(kind, count))
}

/// Writes a model with one material for each texture, and no geometry.
fn write_model(textures: &[Texture], path: &Path) -> Result<()> {
    let name = |index: usize| format!("{index}.png");
    let save =
        |(index, texture): (_, &Texture)| texture.save_png(&path.with_file_name(name(index)));
    textures.par_iter().enumerate().try_for_each(save)?;
    let material = |(index, kind): (usize, usize)| match KINDS[kind].1 {
        slot @ "normalTexture" => json!({slot: {"index": index}}),
        slot => json!({"pbrMetallicRoughness": {slot: {"index": index}}}),
    };
    let each = |item: &dyn Fn(usize) -> Value| Value::from_iter((0..textures.len()).map(item));
    let model = json!({
        "asset": {"version": "2.0"},
        "images": each(&|index| json!({"uri": name(index)})),
        "textures": each(&|index| json!({"source": index})),
        "materials": Value::from_iter(kinds().enumerate().map(material)),
    });
    Ok(fs::write(path, model.to_string())?)
}

/// Records the size and the quality of the KTX2 files in `folder`, and returns each kind's PSNR.
fn rate(
    folder: &Path,
    textures: &[Texture],
    case: &str,
    results: &mut Results,
) -> Result<[f64; 3]> {
    let (mut means, mut bytes) = ([0.0; 3], 0);
    for ((index, kind), texture) in kinds().enumerate().zip(textures) {
        let path = folder.join(format!("{index}.ktx2"));
        let chain = Chain::open(&path)?;
        ensure!(chain.levels().len() as u32 == SIDE.ilog2() + 1, "{case}: a texture lacks levels");
        means[kind] += decibels(&chain, texture)? / KINDS[kind].2 as f64;
        bytes += fs::metadata(path)?.len();
    }
    results.add(Table::ModelFiles, case, "MB", bytes as f64 / 1e6);
    for ((kind, ..), mean) in KINDS.iter().zip(means) {
        results.add(Table::ModelFiles, case, &format!("{kind}, dB"), mean);
    }
    Ok(means)
}

/// Returns the peer's two commands, which leave their result in `output`. Both keep their defaults,
/// but use oxel's filter, whose levels are smaller than those of their own.
fn peer(args: &ModelArgs, ktx: &Path, input: &Path, output: &Path) -> Result<[Process; 2]> {
    let own_path = std::env::var_os("PATH").unwrap_or_default();
    let ktx_folder = std::path::absolute(ktx)?.with_file_name("");
    let path =
        std::env::join_paths([ktx_folder].into_iter().chain(std::env::split_paths(&own_path)))?;
    let between = input.with_file_name("between");
    let step = |format: &str, slots: &str, input: &Path, folder: &Path| {
        let mut command = Command::new(&args.gltf_transform);
        command.env("PATH", &path).arg(format).arg(input).arg(folder.join("model.gltf"));
        command.args(["--slots", slots, "--filter", "box"]);
        fs::create_dir_all(folder).map(|()| Process { command, output: folder.join("model.gltf") })
    };
    Ok([
        step("uastc", "{normalTexture,metallicRoughnessTexture}", input, &between)?,
        step("etc1s", "baseColorTexture", &between.join("model.gltf"), output)?,
    ])
}

/// `ktx` is the path of KTX-Software's program.
pub fn run(args: &ModelArgs, ktx: &Path, results: &mut Results) -> Result<()> {
    let has_peer = Command::new(&args.gltf_transform).arg("--version").output().is_ok();
    if args.model_maps.is_empty() || !has_peer {
        results.skip("glTF", &anyhow!("no --model-maps, or no `gltf-transform`"));
        return Ok(());
    }
    let textures = Vec::from_iter(Texture::open_all(&args.model_maps)?.iter().map(tiled));
    let folder = tempfile::tempdir()?;
    let [input, rules, theirs] =
        ["model.gltf", "rules.toml", "peer"].map(|name| folder.path().join(name));
    write_model(&textures, &input)?;
    fs::write(&rules, EQUAL_QUALITY)?;

    // The peer takes so long that it runs only twice, and its faster run counts.
    let mut steps = peer(args, ktx, &input, &theirs)?;
    let mut both =
        || steps.iter_mut().map(|step| Ok(step.run()?.milliseconds)).sum::<Result<f64>>();
    let peer_milliseconds = both()?.min(both()?);
    let peer_decibels = rate(&theirs, &textures, GLTF_TRANSFORM, results)?;

    let devices: &[&str] = if has_gpu()? { &["cpu", "cuda", "auto"] } else { &["cpu"] };
    let rules = format!("--rules={}", rules.display());
    for (case, flags) in MODEL_SETTINGS.into_iter().zip([&[&*rules][..], &[]]) {
        let output = |device: &str| folder.path().join(device);
        let process = |&device: &&str| {
            let flags = [&["-q", "--device", device][..], flags].concat();
            Process::oxel("gltf", &input, &output(device).join("model.gltf"), &flags)
        };
        let mut processes = devices.iter().map(process).collect::<Result<Vec<_>>>()?;
        for (device, cost) in devices.iter().zip(take_turns(&mut processes, ROUNDS)?) {
            results.add(Table::ModelMilliseconds, case, device, cost.milliseconds);
            for index in 0..textures.len() {
                let read =
                    |device| fs::read(output(device).join(format!("model_files/{index}.ktx2")));
                ensure!(
                    read(device)? == read("cpu")?,
                    "glTF: a texture of {device} differs from the CPU's"
                );
            }
        }
        let ours = rate(&output("cpu").join("model_files"), &textures, case, results)?;
        if !flags.is_empty() {
            let is_equal = ours.iter().zip(peer_decibels).all(|(&ours, theirs)| ours >= theirs);
            ensure!(is_equal, "glTF: the PSNR is {ours:?}, and the peer's is {peer_decibels:?}");
            results.add(Table::ModelMilliseconds, case, GLTF_TRANSFORM, peer_milliseconds);
        }
    }
    Ok(())
}
