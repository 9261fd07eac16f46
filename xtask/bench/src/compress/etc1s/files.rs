//! Times whole processes that turn a PNG into an ETC1S file with all its levels.

use std::fs;
use std::io::sink;
use std::path::Path;

use anyhow::{Result, ensure};
use oxel::{Chain, Color, SaveOptions};
use oxel_report::{CURVE_COLUMNS, KTX_CREATE, RDO_SIDES, Results, Table};

use super::{peer, tile};
use crate::compress::measures::decibels;
use crate::compress::textures::{Texture, repeated};
use crate::compress::{GPU_SIDE, RatedImages};
use crate::process::{Cost, Process, has_gpu, take_turns};
use crate::timing::host_seconds;

const ROUNDS: usize = 3;

/// Times oxel on each of `devices`, and checks that they all write the same file.
fn time_devices(input: &Path, devices: &[&str]) -> Result<Vec<Cost>> {
    let process = |device| {
        let output = input.with_file_name(format!("{device}.ktx2"));
        Process::mip(input, &output, &["--format=etc1s", "-q", "--device", device])
    };
    let mut processes = devices.iter().copied().map(process).collect::<Result<Vec<_>>>()?;
    let costs = take_turns(&mut processes, ROUNDS)?;
    for (process, device) in processes.iter().zip(devices) {
        let is_same = fs::read(&process.output)? == fs::read(&processes[0].output)?;
        ensure!(is_same, "ETC1S: the file of {device} differs from that of {}", devices[0]);
    }
    Ok(costs)
}

/// `ktx` is the path of KTX-Software's program.
pub fn time_files(ktx: &Path, images: &RatedImages, results: &mut Results) -> Result<()> {
    let Some(ktx) = peer(ktx, images, results) else { return Ok(()) };
    let folder = tempfile::tempdir()?;
    let [input, ours, theirs] =
        ["in.png", "cpu.ktx2", "ktx.ktx2"].map(|name| folder.path().join(name));
    let devices: &[&str] = if has_gpu()? { &["cpu", "cuda", "auto"] } else { &["cpu"] };

    let textures = Texture::open_all(&[&*images.crops, &images.held_out].concat())?;
    let texture = Texture::mosaic(&textures, GPU_SIDE)?;
    texture.save_png(&input)?;
    let case = &format!("{GPU_SIDE}²");
    for (device, cost) in devices.iter().zip(time_devices(&input, devices)?) {
        results.add(Table::Etc1sMilliseconds, case, device, cost.milliseconds);
    }
    let mut command = ktx.etc1s_command(Color::Srgb, rayon::current_num_threads());
    command.args(["--generate-mipmap", "--mipmap-filter", "box"]).args([&input, &theirs]);
    // The peer takes so long that it runs only twice, and its faster run counts.
    let mut process = Process { command, output: theirs.clone() };
    let milliseconds = process.run()?.milliseconds.min(process.run()?.milliseconds);
    results.add(Table::Etc1sMilliseconds, case, KTX_CREATE, milliseconds);
    for (encoder, path) in [("oxel", &ours), (KTX_CREATE, &theirs)] {
        let bits = 8.0 * fs::metadata(path)?.len() as f64 / texture.texels.len() as f64;
        results.add(Table::Etc1sFiles, encoder, CURVE_COLUMNS[0], bits);
        results.add(
            Table::Etc1sFiles,
            encoder,
            CURVE_COLUMNS[1],
            decibels(&Chain::open(path)?, &texture)?,
        );
    }
    drop((textures, texture));

    let tile = tile(images)?;
    let devices = &devices[..devices.len().min(2)];
    for side in RDO_SIDES {
        Texture::of(&repeated(&tile, side)?, false).save_png(&input)?;
        let column = &format!("{side}²");
        for (device, cost) in devices.iter().zip(time_devices(&input, devices)?) {
            let case = &format!("The process, `{device}`");
            results.add(Table::Etc1sGrowthMilliseconds, case, column, cost.milliseconds);
            results.add(Table::Etc1sGrowthMegabytes, case, column, cost.megabytes);
        }
        let chain = Chain::open(&ours)?;
        let seconds = host_seconds(ROUNDS, || Ok(chain.write_ktx2(sink(), SaveOptions::new())?))?;
        results.add(Table::Etc1sGrowthMilliseconds, "Writing BasisLZ", column, 1e3 * seconds);
    }
    Ok(())
}
