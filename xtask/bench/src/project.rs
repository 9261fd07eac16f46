//! Times a whole project's textures for each `--target`, beside the tools that oxel replaces.

mod peer;
mod quality;

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use oxel::Chain;
use oxel_reference::astcenc::Astcenc;
use oxel_report::{PROJECT_COLUMNS, Results, Table};
use rayon::prelude::*;

use self::peer::Tools;
use self::quality::Sample;
use crate::folders::{SIDES, write_tiled};
use crate::peers::ktx::Ktx;
use crate::process::{Process, has_gpu, take_turns};

/// One texture in this many is 4096².
const LARGE_STEP: usize = 125;
const GPU_ROUNDS: usize = 3;

#[derive(clap::Args)]
pub struct ProjectArgs {
    /// 8-bit maps of every role, whose names and pixels the project's textures take
    #[arg(long, num_args = 1..)]
    project_maps: Vec<PathBuf>,
    /// The number of textures in the project
    #[arg(long, default_value_t = 500)]
    project_size: usize,
    /// The targets to bake the project for. The peers take minutes for each.
    #[arg(long, value_delimiter = ',', default_value = "desktop,mobile,web")]
    project_targets: Vec<String>,
}

/// One texture of the project.
struct File {
    input: PathBuf,
    /// The index of the map that it is cut from.
    map: usize,
    side: u32,
}

impl File {
    fn output(&self, folder: &Path) -> PathBuf {
        folder.join(self.input.file_name().unwrap_or_default()).with_extension("ktx2")
    }
}

/// Returns a name that ends like the map's, so that oxel finds the same role.
fn name(number: usize, map: &Path) -> String {
    format!("{number}_{}.png", map.file_stem().unwrap_or_default().display())
}

/// Writes the project's textures, and returns them largest first.
fn write(args: &ProjectArgs, maps: &[image::DynamicImage], folder: &Path) -> Result<Vec<File>> {
    fs::create_dir(folder)?;
    let file = |number: usize| {
        let map = number % maps.len();
        let is_large = number % LARGE_STEP == LARGE_STEP - 1;
        let side = if is_large { 4096 } else { SIDES[(number / maps.len() + map) % SIDES.len()] };
        File { input: folder.join(name(number, &args.project_maps[map])), map, side }
    };
    let mut files = Vec::from_iter((0..args.project_size).map(file));
    files.sort_by_key(|file| Reverse(file.side));
    let numbered = files.iter().enumerate().par_bridge();
    numbered
        .try_for_each(|(seed, file)| write_tiled(&maps[file.map], file.side, seed, &file.input))?;
    Ok(files)
}

pub fn run(
    args: &ProjectArgs,
    astcenc: Option<&Path>,
    ktx: &Path,
    results: &mut Results,
) -> Result<()> {
    let (Some(astcenc), Ok(ktx), [_, ..]) = (astcenc, Ktx::new(ktx), &args.project_maps[..]) else {
        results.skip("the project", &anyhow!("no --project-maps, --astcenc or `ktx`"));
        return Ok(());
    };
    let tools = Tools { astcenc: Astcenc::load(astcenc)?, ktx };
    let open = |path: &PathBuf| image::open(path).with_context(|| format!("cannot read {path:?}"));
    let maps = args.project_maps.par_iter().map(open).collect::<Result<Vec<_>>>()?;
    let folder = tempfile::tempdir()?;
    let art = folder.path().join("art");
    let files = write(args, &maps, &art)?;
    let names = args.project_maps.iter().enumerate().map(|(number, map)| name(number, map));
    let sample = Sample::new(names.zip(&maps))?;
    let pixels: f64 = files.iter().map(|file| f64::from(file.side).powi(2)).sum();
    let has_gpu = has_gpu()?;

    for target in &args.project_targets {
        let case = format!("{} PNGs, {:.0} Mpx, `--target {target}`", files.len(), pixels / 1e6);
        let outputs = tempfile::tempdir()?;
        let [auto, cpu, theirs] = ["auto", "cpu", "peers"].map(|name| outputs.path().join(name));
        let seconds = |device: &str, output: &Path, rounds| {
            let flags = ["--quiet", "--target", target, "--device", device];
            let cost = take_turns(&mut [Process::mip(&art, output, &flags)?], rounds)?;
            anyhow::Ok(cost[0].milliseconds / 1e3)
        };
        let [with_gpu, without_gpu, peers] = PROJECT_COLUMNS;
        if has_gpu {
            results.add(
                Table::ProjectSeconds,
                &case,
                with_gpu,
                seconds("auto", &auto, GPU_ROUNDS)?,
            );
        }
        results.add(Table::ProjectSeconds, &case, without_gpu, seconds("cpu", &cpu, 1)?);

        let choices = sample.equal_peers(target, tools, results)?;
        files.par_iter().try_for_each(|file| {
            let (name, ours) = (file.input.display(), file.output(&cpu));
            let is_same = !has_gpu || fs::read(file.output(&auto))? == fs::read(&ours)?;
            ensure!(is_same, "{name}: the GPU's texture differs from the CPU's");
            let (found, rated) = (Chain::open(ours)?.info().format(), choices[file.map].format);
            ensure!(found == rated, "{name} is stored as {found}, but was rated as {rated}");
            Ok(())
        })?;

        fs::create_dir(&theirs)?;
        let start = Instant::now();
        files.iter().par_bridge().try_for_each(|file| {
            choices[file.map].peer.bake(tools, &file.input, file.side, &file.output(&theirs))
        })?;
        results.add(Table::ProjectSeconds, &case, peers, start.elapsed().as_secs_f64());
    }
    Ok(())
}
