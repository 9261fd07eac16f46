//! The encoders and the transcoder of KTX-Software's `ktx` program.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use oxel::{Chain, Color};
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

    /// Runs `ktx create` with `flags`, which are separated by spaces.
    pub fn create(self, flags: &str, input: &Path, output: &Path) -> Result<()> {
        run(Command::new(self.0).arg("create").args(flags.split(' ')).args([input, output]))
            .map(drop)
    }

    /// Compresses `texture` as data on one thread, at a `level` from 0 to 4. A `lambda` of 0 turns
    /// rate-distortion optimisation off.
    pub fn uastc(self, texture: &Texture, level: u32, lambda: f32) -> Result<Chain> {
        let folder = tempfile::tempdir()?;
        let [input, output] = ["in.png", "out.ktx2"].map(|name| folder.path().join(name));
        texture.save_png(&input)?;
        let format = if texture.has_alpha { "R8G8B8A8_UNORM" } else { "R8G8B8_UNORM" };
        let mut flags = format!(
            "--format {format} --assign-tf linear --threads 1 --encode uastc \
             --uastc-quality {level}"
        );
        if lambda > 0.0 {
            flags += &format!(" --uastc-rdo --uastc-rdo-m --uastc-rdo-l {lambda}");
        }
        self.create(&flags, &input, &output)?;
        Ok(Chain::open(output)?)
    }

    /// Returns the command that encodes an opaque image as ETC1S at the default effort. The caller
    /// adds the files.
    pub fn etc1s_command(self, color: Color, threads: usize) -> Command {
        let format = if color == Color::Srgb { "SRGB" } else { "UNORM" };
        let flags = format!(
            "create --format R8G8B8_{format} --assign-tf {color} --threads {threads} --encode basis-lz"
        );
        let mut command = Command::new(self.0);
        command.args(flags.split(' '));
        command
    }

    /// Compresses `texture` to ETC1S on one thread, at a `level` of `--qlevel`. Returns the chain
    /// with the bytes of its file.
    pub fn etc1s(self, texture: &Texture, color: Color, level: u8) -> Result<(Chain, u64)> {
        let folder = tempfile::tempdir()?;
        let [input, output] = ["in.png", "out.ktx2"].map(|name| folder.path().join(name));
        texture.save_png(&input)?;
        let mut command = self.etc1s_command(color, 1);
        run(command.args(["--qlevel", &level.to_string()]).args([&input, &output]))?;
        Ok((Chain::open(&output)?, output.metadata()?.len()))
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
