//! Times whole processes that convert one PNG file to KTX2.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use oxel::{Chain, Device, Format, Image, MipOptions};
use oxel_reference::pixels;
use oxel_report::{Results, Table};

use crate::process::{Process, ktx_create, take_turns};

/// The side length at which oxel is compared with `ktx create`.
const PEER_SIDE: u32 = 4096;

pub fn run(ktx: &Path, results: &mut Results) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("in.png"), folder.path().join("out.ktx2"));
    let program = std::env::current_exe()?.with_file_name("oxel");
    let listing = Command::new(&program)
        .arg("devices")
        .output()
        .with_context(|| format!("cannot start {}", program.display()))?;
    let has_gpu = String::from_utf8_lossy(&listing.stdout).contains("cuda:");
    let oxel = |device| {
        let mut oxel = Command::new(&program);
        oxel.arg("mip").arg(&input).arg("-o").arg(&output).args(["--device", device]);
        Process { command: oxel, output: output.clone() }
    };

    let sides: &[u32] = if has_gpu { &[256, 1024, PEER_SIDE, 8192, 16384] } else { &[PEER_SIDE] };
    for &side in sides {
        let case = format!("{side}×{side}");
        let expected = write_png(side, &input)?;
        let devices: &[&str] = if has_gpu { &["cpu", "auto", "cuda"] } else { &["cpu"] };
        let mut processes: Vec<_> = devices.iter().map(|device| oxel(device)).collect();
        for process in &mut processes {
            ensure!(
                process.chain()? == expected,
                "{case}: the output differs from the library's chain"
            );
        }
        let chain_bytes = expected.info().bytes();
        if side == PEER_SIDE {
            let mut create =
                Process { command: ktx_create(ktx, &input, &output), output: output.clone() };
            match create.chain() {
                Ok(chain) => {
                    let same_work = chain.levels().len() == expected.levels().len();
                    ensure!(
                        same_work && chain.levels().next() == expected.levels().next(),
                        "`ktx create` wrote a different level 0 or level count"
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
        for (device, cost) in devices.iter().zip(&costs).filter(|_| has_gpu) {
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
            results.add(
                Table::FileMegabytes,
                &case,
                "the mip chain's own size",
                chain_bytes as f64 / 1e6,
            );
        }
    }
    Ok(())
}

/// Generates an image of waves with grain, which compresses about as well as a photograph.
pub fn waves(side: u32, seed: u64) -> Image<'static> {
    pixels::image(side, side, Format::Rgba8, |x, y, channel| {
        let wave = ((x as f32 * 0.011 + channel as f32).sin() * (y as f32 * 0.007).cos()).into();
        let grain = if channel == 3 { 0.0 } else { 12.0 * pixels::hash(seed, x, y, channel) };
        f64::mul_add(wave, 110.0, 120.0 + grain)
    })
}

/// Writes [`waves`] as a PNG file, and returns the mip chain expected from it.
fn write_png(side: u32, path: &Path) -> Result<Chain> {
    let image = waves(side, 1);
    // zlib's default level takes minutes on the largest image.
    let level = if side <= PEER_SIDE { CompressionType::Default } else { CompressionType::Fast };
    let encoder = PngEncoder::new_with_quality(
        BufWriter::new(File::create(path)?),
        level,
        FilterType::Adaptive,
    );
    encoder.write_image(&image.packed(), side, side, ExtendedColorType::Rgba8)?;
    Ok(Device::cpu().mip(&image, &MipOptions::new())?)
}
