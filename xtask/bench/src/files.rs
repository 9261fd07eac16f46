//! Whole processes, from a PNG to a KTX2 file.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use oxel::{Chain, Device, Format, Image, MipOptions};
use oxel_tests::pixels;

use crate::results::{Results, Table, median};

/// The side at which oxel is set against `ktx create`.
const PEER_SIDE: u32 = 4096;

pub fn run(ktx: &Path, results: &mut Results) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("in.png"), folder.path().join("out.ktx2"));
    let program = std::env::current_exe()?.with_file_name("oxel");
    let cards = Command::new(&program)
        .arg("devices")
        .output()
        .with_context(|| program.display().to_string())?;
    let has_card = String::from_utf8_lossy(&cards.stdout).contains("cuda:");
    let oxel = |device| {
        let mut oxel = Command::new(&program);
        oxel.arg("mip").arg(&input).arg("-o").arg(&output).args(["--device", device]);
        Process { command: oxel, output: output.clone() }
    };

    let sides: &[u32] = if has_card { &[256, 1024, PEER_SIDE, 8192, 16384] } else { &[PEER_SIDE] };
    for &side in sides {
        let case = format!("{side}×{side}");
        let expected = write_png(side, &input)?;
        let devices: &[&str] = if has_card { &["cpu", "auto", "cuda"] } else { &["cpu"] };
        let mut processes: Vec<_> = devices.iter().map(|device| oxel(device)).collect();
        for process in &mut processes {
            ensure!(process.chain()? == expected, "{case}: the file is not the library's chain");
        }
        let chain_bytes = expected.info().bytes();
        if side == PEER_SIDE {
            let mut create = Command::new(ktx);
            create.args([
                "create",
                "--format",
                "R8G8B8A8_SRGB",
                "--assign-tf",
                "srgb",
                "--generate-mipmap",
            ]);
            create.args(["--mipmap-filter", "box"]).arg(&input).arg(&output);
            let mut create = Process { command: create, output: output.clone() };
            match create.chain() {
                Ok(chain) => {
                    let same_work = chain.levels().len() == expected.levels().len();
                    ensure!(
                        same_work && chain.levels().next() == expected.levels().next(),
                        "ktx made another chain"
                    );
                    processes.push(create);
                }
                Err(reason) => results.skip("`ktx create`", &reason),
            }
        }
        drop(expected);

        let costs = take_turns(
            &mut processes,
            if side < PEER_SIDE {
                9
            } else if side == PEER_SIDE {
                5
            } else {
                3
            },
        )?;
        for (device, cost) in devices.iter().zip(&costs).filter(|_| has_card) {
            results.add(Table::DeviceMilliseconds, &case, device, cost.milliseconds);
        }
        if side == PEER_SIDE {
            let case = format!("{case}, a PNG of {} MB", fs::metadata(&input)?.len() / 1_000_000);
            for (subject, cost) in [("oxel", &costs[0])]
                .into_iter()
                .chain(costs.get(devices.len()).map(|cost| ("ktx create", cost)))
            {
                results.add(Table::FileMilliseconds, &case, subject, cost.milliseconds);
                results.add(Table::FileMegabytes, &case, subject, cost.megabytes);
            }
            results.add(Table::FileMegabytes, &case, "the chain", chain_bytes as f64 / 1e6);
        }
    }
    Ok(())
}

/// Writes waves with grain, which compress about as a photograph does, and returns their chain.
fn write_png(side: u32, path: &Path) -> Result<Chain> {
    let image: Image = pixels::image(side, side, Format::Rgba8, |x, y, channel| {
        let wave = ((x as f32 * 0.011 + channel as f32).sin() * (y as f32 * 0.007).cos()).into();
        let grain = if channel == 3 { 0.0 } else { 12.0 * pixels::hash(1, x, y, channel) };
        f64::mul_add(wave, 110.0, 120.0 + grain)
    });
    // zlib's usual level takes minutes on the largest.
    let level = if side <= PEER_SIDE { CompressionType::Default } else { CompressionType::Fast };
    let encoder = PngEncoder::new_with_quality(
        BufWriter::new(File::create(path)?),
        level,
        FilterType::Adaptive,
    );
    encoder.write_image(&image.packed(), side, side, ExtendedColorType::Rgba8)?;
    Ok(Device::cpu().mip(&image, &MipOptions::new())?)
}

struct Process {
    command: Command,
    output: PathBuf,
}

struct Cost {
    milliseconds: f64,
    megabytes: f64,
}

impl Process {
    fn chain(&mut self) -> Result<Chain> {
        self.run()?;
        Ok(Chain::read(File::open(&self.output)?)?)
    }

    fn run(&mut self) -> Result<Cost> {
        let _ = fs::remove_file(&self.output);
        // A child's peak starts from its parent's, which this resets.
        fs::write("/proc/self/clear_refs", "5")?;
        let start = Instant::now();
        let child = self.command.stdout(Stdio::null()).spawn()?;
        let mut status = 0;
        // SAFETY: `rusage` is plain numbers, and the child is ours and not yet waited for.
        let usage = unsafe {
            let mut usage = std::mem::zeroed();
            libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
            usage
        };
        ensure!(status == 0, "{:?} failed", self.command.get_program());
        Ok(Cost {
            milliseconds: start.elapsed().as_secs_f64() * 1e3,
            megabytes: usage.ru_maxrss as f64 * 1024.0 / 1e6,
        })
    }
}

/// Each process's median cost. They take turns, so that a drift in the machine touches all alike.
fn take_turns(processes: &mut [Process], rounds: usize) -> Result<Vec<Cost>> {
    let round = |_| processes.iter_mut().map(Process::run).collect();
    let rounds: Vec<Vec<Cost>> = (0..rounds).map(round).collect::<Result<_>>()?;
    let of = |process: usize, figure: fn(&Cost) -> f64| {
        median(rounds.iter().map(|round| figure(&round[process])).collect())
    };
    let cost = |process| Cost {
        milliseconds: of(process, |cost| cost.milliseconds),
        megabytes: of(process, |cost| cost.megabytes),
    };
    Ok((0..rounds[0].len()).map(cost).collect())
}
