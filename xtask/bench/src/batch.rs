//! Times whole processes that convert a folder of PNG files to KTX2.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, RgbaImage};
use oxel::{Chain, Device, Image, MipOptions};
use oxel_report::{Missing, Results, Table};
use rayon::prelude::*;

use crate::files::waves;
use crate::process::{Cost, Process, ktx_create};
use crate::timing::median;

pub const FILES: usize = 200;
/// The files cycle through these side lengths and, independently, through RGBA, RGB and grey.
const SIDES: [u32; 10] = [256, 256, 512, 512, 512, 1024, 1024, 1024, 1024, 2048];
const ROUNDS: usize = 3;

pub fn run(ktx: &Path, results: &mut Results) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [art, out] = ["art", "out"].map(|name| folder.path().join(name));
    let [input, output] =
        [(art.join("0"), "png"), (out.join("0"), "ktx2")].map(|(folder, extension)| {
            move |number: usize| folder.join(format!("{number}.{extension}"))
        });
    fs::create_dir_all(art.join("0"))?;
    (0..FILES).into_par_iter().try_for_each(|number| write_png(number, &input(number)))?;

    let mut command = Command::new(std::env::current_exe()?.with_file_name("oxel"));
    command.arg("mip").arg(&art).arg("-o").arg(&out);
    let mut oxel = Process { command, output: out.clone() };
    let mut bake = |case: &str, rounds, results: &mut Results| -> Result<()> {
        // oxel reads a very recently modified file again, in case it changed within one clock tick.
        // Let the inputs age, so that the rerun can skip them.
        sleep(Duration::from_secs(3));
        let round = |_| -> Result<[Cost; 2]> {
            let _ = fs::remove_dir_all(&out);
            Ok([oxel.run()?, oxel.run()?])
        };
        let costs = (0..rounds).map(round).collect::<Result<Vec<_>>>()?;
        let median_of = |figure: fn(&[Cost; 2]) -> f64| median(costs.iter().map(figure).collect());
        results.add(
            Table::BatchMilliseconds,
            case,
            "oxel",
            median_of(|costs| costs[0].milliseconds),
        );
        results.add(
            Table::BatchMilliseconds,
            case,
            "rerun with no file changed",
            median_of(|costs| costs[1].milliseconds),
        );
        results.add(
            Table::BatchMilliseconds,
            case,
            "peak memory, MB",
            median_of(|costs| costs[0].megabytes),
        );
        Ok(())
    };
    let case = format!("{FILES} textures");
    bake(&case, ROUNDS, results)?;
    for copy in 1..10 {
        fs::create_dir(art.join(copy.to_string()))?;
        (0..FILES).try_for_each(|number| {
            fs::hard_link(input(number), art.join(format!("{copy}/{number}.png")))
        })?;
    }
    bake("Ten times as many textures", 1, results)?;

    let check = |number: usize, is_ours: bool| -> Result<()> {
        let expected = Device::cpu().mip(&Image::open(input(number))?, &MipOptions::new())?;
        let found = Chain::open(output(number))?;
        let is_right = if is_ours {
            found == expected
        } else {
            found.info().levels().eq(expected.info().levels())
        };
        ensure!(is_right, "texture {number} differs from the chain that the library makes");
        Ok(())
    };
    (0..FILES).into_par_iter().try_for_each(|number| check(number, true))?;
    let create = |number| -> Result<()> {
        let done =
            ktx_create(ktx, &input(number), &output(number)).output().context(Missing("`ktx`"))?;
        ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        Ok(())
    };
    let round = |_| -> Result<f64> {
        fs::remove_dir_all(&out).and_then(|()| fs::create_dir_all(out.join("0")))?;
        let start = Instant::now();
        largest_first().par_bridge().try_for_each(create)?;
        let milliseconds = 1e3 * start.elapsed().as_secs_f64();
        (0..30).try_for_each(|number| check(number, false)).map(|()| milliseconds)
    };
    let theirs = (0..ROUNDS).map(round).collect::<Result<_>>().map(median);
    results.add_peer(Table::BatchMilliseconds, &case, "ktx create", theirs)?;
    with_many_rules(results)
}

/// Times a batch with one rule per file. The files are tiny, so the time goes into matching the
/// rules and parsing their flags.
fn with_many_rules(results: &mut Results) -> Result<()> {
    for count in [1000, 5000] {
        let folder = tempfile::tempdir()?;
        let [art, out, rules] = ["art", "out", "rules.toml"].map(|name| folder.path().join(name));
        fs::create_dir(&art)?;
        (0..count).try_for_each(|index| {
            RgbaImage::new(4, 4).save(art.join(format!("tile_{index}.png")))
        })?;
        let rule = |index| format!("[[rule]]\nmatch = 'tile_{index}.*'\nlevels = 2\n");
        fs::write(&rules, String::from_iter((0..count).map(rule)))?;
        let mut command = Command::new(std::env::current_exe()?.with_file_name("oxel"));
        command.arg("mip").arg(&art).arg("-o").arg(&out).arg("--rules").arg(&rules);
        let mut oxel = Process { command, output: out.clone() };
        let round = |_| {
            let _ = fs::remove_dir_all(&out);
            oxel.run().map(|cost| cost.milliseconds)
        };
        let milliseconds = median((0..ROUNDS).map(round).collect::<Result<_>>()?);
        let last = Chain::open(out.join(format!("tile_{}.ktx2", count - 1)))?;
        ensure!(last.levels().len() == 2, "the last rule was not applied");
        let case = format!("{count} files of 4×4, with a rule for each");
        results.add(Table::BatchMilliseconds, &case, "oxel", milliseconds);
    }
    Ok(())
}

/// Returns the files' numbers, largest file first, which is the order that oxel uses.
pub fn largest_first() -> impl Iterator<Item = usize> {
    let mut order = Vec::from_iter(0..FILES);
    order.sort_by_key(|number| std::cmp::Reverse(SIDES[number % SIDES.len()]));
    order.into_iter()
}

pub fn write_png(number: usize, path: &Path) -> Result<()> {
    let side = SIDES[number % SIDES.len()];
    let pixels = RgbaImage::from_raw(side, side, waves(side, number as u64).packed().into())
        .context("the generated image is not RGBA8")?;
    let image = match (number % 3, DynamicImage::from(pixels)) {
        (0, image) => image,
        (1, image) => image.to_rgb8().into(),
        (_, image) => image.to_luma8().into(),
    };
    let file = BufWriter::new(File::create(path)?);
    Ok(image.write_with_encoder(PngEncoder::new_with_quality(
        file,
        CompressionType::Default,
        FilterType::Adaptive,
    ))?)
}
