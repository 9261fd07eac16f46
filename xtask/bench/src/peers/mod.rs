//! The peers: other programs that oxel is compared with. Each is timed on pixels that are already
//! in its device's memory.

pub mod bc7enc;
pub mod cinelerra;
pub mod cmgen;
pub mod cublas;
pub mod cuda_samples;
pub mod curast;
pub mod etc;
pub mod fast_image_resize;
pub mod hip_pyramid;
pub mod intel;
pub mod ktx;
pub mod npp;
pub mod nvcc;
pub mod nvtt;
pub mod opengl;
pub mod plain_kuwahara;
pub mod pytorch;

use std::process::Command;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use oxel_report::Missing;

pub const SIDE: u32 = 4096;
const BASE_BYTES: usize = 4 * (SIDE * SIDE) as usize;
const CHAIN_BYTES: usize = BASE_BYTES + BASE_BYTES / 3;

/// Loads a shared library, and never unloads it.
fn load(path: &str, name: &'static str) -> Result<&'static Library> {
    // SAFETY: Loading runs the library's initialisers. The callers load only NVIDIA's
    // libraries, which are designed to be loaded at run time.
    Ok(Box::leak(Box::new(unsafe { Library::new(path) }.context(Missing(name))?)))
}

/// Runs `command`, and returns what it printed.
fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {program}"))?;
    ensure!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Checks each RGB value in a peer's level 1 against the `mean` of its four 8-bit source values.
fn check_level_1(
    base: &[u8],
    level: &[u8],
    tolerance: f64,
    mean: impl Fn([f64; 4]) -> f64,
) -> Result<()> {
    let side = SIDE as usize;
    for (index, &found) in
        level[..BASE_BYTES / 4].iter().enumerate().filter(|(index, _)| index % 4 != 3)
    {
        let (x, y, channel) = (index / 4 % (side / 2), index / 4 / (side / 2), index % 4);
        let corner = 4 * (2 * y * side + 2 * x) + channel;
        let expected = mean([0, 4, 4 * side, 4 * side + 4].map(|step| base[corner + step].into()));
        ensure!(
            (f64::from(found) - expected).abs() <= tolerance,
            "level 1 has {found} at {x},{y}, but {expected} was expected"
        );
    }
    Ok(())
}

fn plain_mean(values: [f64; 4]) -> f64 {
    values.iter().sum::<f64>() / 4.0
}
