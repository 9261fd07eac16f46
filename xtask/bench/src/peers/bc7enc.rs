//! bc7enc_rdo's `bc7enc` program, on one thread.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use oxel::{Chain, Format};

use super::run;
use crate::compress::textures::Texture;

/// Compresses `texture` to BC7 or BC1 at the highest quality. A `lambda` of 0 turns rate-distortion
/// optimisation off.
pub fn compress(program: &Path, texture: &Texture, format: Format, lambda: f32) -> Result<Chain> {
    let folder = tempfile::tempdir()?;
    texture.save_png(&folder.path().join("in.png"))?;
    // The windows are in bytes. `-r` assumes a BC1 decoder that rounds, as the one that rates does.
    let flags: &[&str] =
        if format == Format::Bc1 { &["-1", "-r", "-zc1024"] } else { &["-zc2048"] };
    let mut bc7enc = Command::new(std::path::absolute(program)?);
    bc7enc.current_dir(&folder).env("OMP_NUM_THREADS", "1").args(flags);
    run(bc7enc.arg(format!("-z{lambda}")).args(["-zt", "-g", "-q", "in.png", "out.dds"]))?;
    Ok(Chain::open(folder.path().join("out.dds"))?)
}
