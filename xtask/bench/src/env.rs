//! Checks and times environment maps.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use oxel::gpu::GpuChain;
use oxel::{Device, EnvOptions, Format, Image, Prefilter, ResampleOptions, Size};
use oxel_cuda::cust::memory::mem_get_info;
use oxel_reference::reference::env::{Lights, Sky, Triple};
use oxel_report::{Results, Table};

use crate::gpu::GpuBench;
use crate::peers::cmgen::{self, Cmgen};
use crate::process::{Process, take_turns};

/// The number of texels of each level that are compared with the brute-force integral.
const CHECKED_TEXELS: u32 = 1000;

/// Enlarges a panorama. The time of every step is the same for any pixels.
fn enlarged(panorama: &Path, width: u32) -> Result<Image<'static>> {
    let options = ResampleOptions::resize(Size::Width(width), oxel::Filter::Triangle);
    Ok(Device::cpu().resample(&Image::open(panorama)?, &options)?)
}

/// A panorama, for rating the levels that are made from it.
struct Original {
    sky: Sky,
    lights: Lights,
}

impl Original {
    /// Returns a level's RMS relative error and its change in total light, both in percent.
    /// `turn` converts the level's directions to the panorama's.
    fn rate(
        &self,
        level: &Sky,
        lobe: Prefilter,
        roughness: f64,
        turn: fn(Triple) -> Triple,
    ) -> [f64; 2] {
        let errors = level.errors(CHECKED_TEXELS, |texel @ [x, y]| {
            if roughness == 0.0 {
                level.shape.mean(texel, 16, |to| self.sky.interpolate(turn(to)))
            } else {
                self.lights.prefiltered(turn(level.shape.centre(x, y)), lobe, roughness)
            }
        });
        [100.0 * errors.rms, 100.0 * level.light_change(&self.sky)]
    }
}

fn rate(path: &Path, folder: &Path, results: &mut Results) -> Result<()> {
    let image = Image::open(path)?;
    let name = path.file_stem().context("the panorama has no name")?.to_string_lossy();
    let sky = Sky::new(&image);
    let original = Original { lights: sky.lights(1), sky };
    let mut add = |case: &str, ratings: &[[f64; 2]]| {
        let case = format!("{name}, {case}");
        // Lambert's one level goes in the column of the roughest.
        for (level, [error, _]) in (cmgen::LEVELS - ratings.len()..).zip(ratings) {
            results.add(Table::EnvPercent, &case, &format!("level {level}"), *error);
        }
        let change = ratings.iter().map(|[_, change]| *change).fold(0.0, f64::max);
        results.add(Table::EnvPercent, &case, "change in total light, at worst", change);
    };
    for lobe in [Prefilter::Ggx, Prefilter::Charlie, Prefilter::Lambert] {
        let options = EnvOptions::new().prefilter(lobe).format(Format::Rgba32F);
        let levels = Sky::levels(&Device::cpu().env(&image, &options)?);
        let last = levels.len() - 1;
        let ratings = levels.iter().enumerate().map(|(number, level)| {
            let roughness = if last == 0 { 1.0 } else { number as f64 / last as f64 };
            original.rate(level, lobe, roughness, |to| to)
        });
        add(lobe.to_string().as_str(), &Vec::from_iter(ratings));
    }
    match Cmgen::new(path, folder) {
        Ok(mut peer) => {
            peer.process.run()?;
            let ratings = (0..cmgen::LEVELS).map(|level| {
                let roughness = cmgen::roughness(level);
                Ok(original.rate(&peer.level(level)?, Prefilter::Ggx, roughness, cmgen::direction))
            });
            add("cmgen", &ratings.collect::<Result<Vec<_>>>()?);
        }
        Err(reason) => results.skip(&format!("{name}, cmgen"), &reason),
    }
    Ok(())
}

/// Rates each of `panoramas`, and times the first, enlarged, from file to file.
pub fn on_cpu(panoramas: &[PathBuf], results: &mut Results) -> Result<()> {
    let Some(first) = panoramas.first() else {
        results.skip("environment maps", &anyhow!("no --panoramas"));
        return Ok(());
    };
    let folder = tempfile::tempdir()?;
    let [input, output] = ["sky.hdr", "sky.ktx2"].map(|name| folder.path().join(name));
    let env = |flags: &[&str]| Process::oxel("env", &input, &output, flags);

    enlarged(first, 4096)?.save(&input)?;
    let case = "4096×2048 to a 256² GGX cube";
    let mut processes =
        vec![env(&["--prefilter", "ggx", "--device", "cpu", "--threads", "1", "-q"])?];
    match Cmgen::new(&input, folder.path()) {
        Ok(peer) => processes.push(peer.process),
        Err(reason) => results.skip(&format!("{case}, cmgen"), &reason),
    }
    for (cost, subject) in take_turns(&mut processes, 3)?.iter().zip(["oxel", "cmgen"]) {
        results.add(Table::EnvMilliseconds, case, subject, cost.milliseconds);
    }

    enlarged(first, 16384)?.save(&input)?;
    for (case, flags) in HUGE_CASES.map(|(case, flags, _)| (case, flags)) {
        let cost = env(&[flags, &["--device", "cpu", "-q"]].concat())?.run()?;
        results.add(Table::EnvMegabytes, case, "host", cost.megabytes);
    }
    panoramas.iter().try_for_each(|path| rate(path, folder.path(), results))
}

/// A row's label, with its flags and the same as options.
type HugeCase = (&'static str, &'static [&'static str], fn(EnvOptions) -> EnvOptions);

const HUGE_CASES: [HugeCase; 3] = [
    ("To a 4096² skybox", &[], |options| options),
    ("To BC6H", &["--format", "bc6h", "--quality", "fast"], |options| {
        options.format(Format::Bc6h).quality(oxel::Quality::Fast)
    }),
    ("To a 256² GGX cube", &["--prefilter", "ggx"], |options| options.prefilter(Prefilter::Ggx)),
];

pub fn on_gpu(bench: &GpuBench, panorama: &Path, results: &mut Results) -> Result<()> {
    let large = enlarged(panorama, 4096)?;
    let probe = Device::cpu().env(&large, &EnvOptions::new().size(128).levels(1))?.stacked()?;
    let lobe = |prefilter| EnvOptions::new().prefilter(prefilter);
    for (case, image, options) in [
        ("4096×2048 to 256² GGX, 5 levels", &large, lobe(Prefilter::Ggx)),
        ("4096×2048 to 256² GGX, 9 levels", &large, lobe(Prefilter::Ggx).levels(9)),
        ("4096×2048 to 256² Charlie, 5 levels", &large, lobe(Prefilter::Charlie)),
        ("4096×2048 to 32² Lambert", &large, lobe(Prefilter::Lambert)),
        ("4096×2048 to a 1024² skybox", &large, EnvOptions::new()),
        ("A 128² cube to GGX, 4 levels", &probe, lobe(Prefilter::Ggx).size(128)),
        ("A 128² cube to GGX, 8 levels", &probe, lobe(Prefilter::Ggx).size(128).levels(8)),
    ] {
        let plan = bench.gpu.plan_env(image.info(), &options)?;
        let make_buffers = || Ok((bench.gpu.upload(image)?, plan.alloc_chain()?));
        let (source, chain) = make_buffers()?;
        plan.run(&source, &chain)?;
        require_same(case, &chain, image, &options)?;
        let bytes = image.packed().len() + plan.chain_info().bytes();
        let time =
            bench.time(bytes, make_buffers, |(source, chain)| Ok(plan.run(source, chain)?))?;
        results.add(Table::EnvMicroseconds, case, "oxel", time);
    }

    let huge = enlarged(panorama, 16384)?;
    for (case, _, options) in HUGE_CASES {
        let options = options(EnvOptions::new());
        let (free_before, _) = mem_get_info()?;
        let plan = bench.gpu.plan_env(huge.info(), &options)?;
        let (source, chain) = (bench.gpu.upload(&huge)?, plan.alloc_chain()?);
        plan.run(&source, &chain)?;
        require_same(case, &chain, &huge, &options)?;
        let bytes = free_before - mem_get_info()?.0;
        results.add(Table::EnvMegabytes, case, "GPU", bytes as f64 / 1e6);
    }
    Ok(())
}

fn require_same(case: &str, chain: &GpuChain, image: &Image, options: &EnvOptions) -> Result<()> {
    let is_same = chain.download()? == Device::cpu().env(image, options)?;
    ensure!(is_same, "{case}: the GPU's output differs from the CPU's");
    Ok(())
}
