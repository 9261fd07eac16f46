//! The UASTC encoder and the transcoder of KTX-Software's `ktx` program, on one thread.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use oxel::Chain;
use oxel_report::Missing;

use super::run;
use crate::compress::textures::Texture;

#[derive(Clone, Copy)]
pub struct Ktx<'a>(&'a Path);

impl<'a> Ktx<'a> {
    pub fn new(program: &'a Path) -> Result<Self> {
        run(Command::new(program).arg("--version")).context(Missing("`ktx`"))?;
        Ok(Self(program))
    }

    /// Compresses `texture` as data, at a `level` from 0 to 4. A `lambda` of 0 turns
    /// rate-distortion optimisation off.
    pub fn uastc(self, texture: &Texture, level: u32, lambda: f32) -> Result<Chain> {
        let folder = tempfile::tempdir()?;
        let [input, output] = ["in.png", "out.ktx2"].map(|name| folder.path().join(name));
        texture.save_png(&input)?;
        let format = if texture.has_alpha { "R8G8B8A8_UNORM" } else { "R8G8B8_UNORM" };
        let mut flags = format!(
            "create --format {format} --assign-tf linear --threads 1 --encode uastc \
             --uastc-quality {level}"
        );
        if lambda > 0.0 {
            flags += &format!(" --uastc-rdo --uastc-rdo-m --uastc-rdo-l {lambda}");
        }
        run(Command::new(self.0).args(flags.split(' ')).args([&input, &output]))?;
        Ok(Chain::open(output)?)
    }

    /// Transcodes a UASTC chain to `target`, which is a value of `ktx transcode --target`.
    pub fn transcode(self, chain: &Chain, target: &str) -> Result<Chain> {
        let folder = tempfile::tempdir()?;
        let [input, output] = ["in.ktx2", "out.ktx2"].map(|name| folder.path().join(name));
        chain.save(&input)?;
        run(Command::new(self.0).args(["transcode", "--target", target]).args([&input, &output]))?;
        Ok(Chain::open(output)?)
    }
}
