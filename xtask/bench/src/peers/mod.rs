//! Other people's programs, each on pixels in its device's memory.

pub mod cinelerra;
pub mod cuda_samples;
pub mod curast;
pub mod fast_image_resize;
pub mod hip_pyramid;
pub mod intel;
pub mod npp;
pub mod nvcc;
pub mod opengl;
pub mod plain_kuwahara;
pub mod pytorch;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use oxel_report::Missing;

pub const SIDE: u32 = 4096;
const BASE_BYTES: usize = 4 * (SIDE * SIDE) as usize;
const CHAIN_BYTES: usize = BASE_BYTES + BASE_BYTES / 3;

/// Loads a library for good.
fn load(path: &str, name: &'static str) -> Result<&'static Library> {
    // SAFETY: These are libraries made to be loaded.
    Ok(Box::leak(Box::new(unsafe { Library::new(path) }.context(Missing(name))?)))
}

/// Checks the colour of a peer's level 1 against `mean` of the four codes above each texel.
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
            "level 1 has {found} for {expected} at {x},{y}"
        );
    }
    Ok(())
}

fn plain_mean(codes: [f64; 4]) -> f64 {
    codes.iter().sum::<f64>() / 4.0
}
