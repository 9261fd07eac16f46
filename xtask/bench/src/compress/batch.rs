//! Times whole processes that convert a folder of PNG files to BC7 mip chains.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use oxel::{Chain, Device, Format, Image, Level, MipOptions};
use oxel_report::{INTEL, Results, Table};
use rayon::prelude::*;

use crate::batch::{FILES, largest_first, write_png};
use crate::peers::intel::Intel;
use crate::process::Process;
use crate::timing::median;

const ROUNDS: usize = 3;
/// The number of outputs to check: enough to cover RGBA, RGB and grey in every size.
const CHECKED: usize = 30;

pub fn run(results: &mut Results) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [art, out, cache] = ["art", "out", "cache"].map(|name| folder.path().join(name));
    let input = |number| art.join(format!("{number}.png"));
    let output = |number| out.join(format!("{number}.ktx2"));
    fs::create_dir(&art)?;
    (0..FILES).into_par_iter().try_for_each(|number| write_png(number, &input(number)))?;
    let expected = |number| {
        Device::cpu().mip(&Image::open(input(number))?, &MipOptions::new().format(Format::Bc7))
    };
    let expected = (0..CHECKED).map(expected).collect::<Result<Vec<_>, _>>()?;

    let oxel = std::env::current_exe()?.with_file_name("oxel");
    let has_gpu = Command::new(&oxel)
        .args(["fractal", "julia", "--size=1x1", "--device=cuda", "-o"])
        .arg(folder.path().join("a.png"))
        .output()?
        .status
        .success();
    let cases = [
        ("cuda", ", with no kernel in the driver's cache", 1),
        ("cuda", "", ROUNDS),
        ("auto", "", ROUNDS),
        ("cpu", "", 1),
    ];
    let mut figures = Vec::new();
    for (device, remark, rounds) in cases.into_iter().filter(|case| has_gpu || case.0 == "cpu") {
        let mut command = Command::new(&oxel);
        command.args(["mip", "--format=bc7", "--device", device]).arg(&art).arg("-o").arg(&out);
        command.env("CUDA_CACHE_PATH", &cache);
        let mut process = Process { command, output: out.clone() };
        let round = |_| {
            let _ = fs::remove_dir_all(&out);
            process.run().map(|cost| cost.milliseconds)
        };
        let milliseconds = median((0..rounds).map(round).collect::<Result<_>>()?);
        for (number, expected) in expected.iter().enumerate() {
            ensure!(
                Chain::open(output(number))? == *expected,
                "texture {number} differs from the chain that the library makes"
            );
        }
        figures.push((format!("{FILES} textures, `{device}`{remark}"), milliseconds));
    }

    let start = Instant::now();
    largest_first()
        .par_bridge()
        .try_for_each(|number| with_intel(&input(number), &output(number)))?;
    let theirs = 1e3 * start.elapsed().as_secs_f64();
    for (case, ours) in figures {
        results.add(Table::CompressMilliseconds, &case, "oxel", ours);
        results.add(Table::CompressMilliseconds, &case, INTEL, theirs);
    }
    Ok(())
}

/// Converts one file with `intel_tex_2`, which can neither read images nor make mips, so oxel does
/// those steps. The rows of blocks are compressed in parallel.
fn with_intel(input: &Path, output: &Path) -> Result<()> {
    let image = Image::open(input)?;
    let intel = Intel { format: Format::Bc7, is_slow: false, has_alpha: image.info().has_alpha() };
    let chain = Device::cpu().mip(&image, &MipOptions::new())?;
    let levels = Vec::from_iter(chain.levels().filter(|level| level.width >= 4));
    let blocks = levels.par_iter().flat_map(|&Level { bytes, pitch, width, .. }| {
        bytes.par_chunks(4 * pitch).map(move |rows| intel.compress(rows, width))
    });
    Ok(fs::write(output, Vec::from_par_iter(blocks).concat())?)
}
