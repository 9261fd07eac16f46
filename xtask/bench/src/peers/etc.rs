//! The encoders of ETC1, ETC2 and EAC. Each runs on one thread.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use image::ColorType;
use oxel::Format;

use super::{intel, run};
use crate::timing::host_seconds;

#[derive(Clone, Copy)]
pub enum EtcPeer<'a> {
    /// The path of one of etcpak's Python extension modules.
    Etcpak(&'a Path),
    /// Intel's encoder, which has only ETC1.
    Intel,
    /// The path of etc2comp's `EtcTool`, and its effort from 0 to 100.
    Etc2comp(&'a Path, u32),
}

/// The blocks of an image, and the time that encoding them took.
pub struct Encoded {
    pub blocks: Vec<u8>,
    pub seconds: f64,
}

impl EtcPeer<'_> {
    /// Returns the peer's own name for `format`, or `None` if it is not measured on that format.
    pub fn name_of(self, format: Format) -> Option<&'static str> {
        let [etcpak, intel, etc2comp] = match format {
            Format::Etc2Rgb => [Some("compress_etc2_rgb"), Some("ETC1"), Some("RGB8")],
            Format::Etc2Rgba1 => [None, None, Some("RGB8A1")],
            Format::Etc2Rgba => [Some("compress_etc2_rgba"), None, Some("RGBA8")],
            Format::EacR => [Some("compress_eac_r"), None, Some("R11")],
            _ => [None; 3],
        };
        match self {
            Self::Etcpak(_) => etcpak,
            Self::Intel => intel,
            Self::Etc2comp(..) => etc2comp,
        }
    }

    /// Compresses a square of RGBA8, whose side is a multiple of four.
    pub fn compress(self, format: Format, texels: &[u8], side: u32) -> Result<Encoded> {
        let name = self.name_of(format).with_context(|| format!("the peer lacks {format}"))?;
        let bytes = side.pow(2) as usize / if format == Format::Etc2Rgba { 1 } else { 2 };
        let folder = tempfile::tempdir()?;
        let [input, output] = ["in.png", "out.ktx"].map(|name| folder.path().join(name));
        match self {
            Self::Etcpak(module) => {
                fs::write(&input, texels)?;
                let mut python = Command::new("python3");
                python.args(["-c", include_str!("etcpak.py")]).arg(std::path::absolute(module)?);
                let printed = run(python.args([name, &side.to_string()]).args([&input, &output]))?;
                // For `eac-r` it returns twice as many bytes as it fills.
                let blocks = fs::read(output)?.get(..bytes).context("too few blocks")?.to_vec();
                Ok(Encoded { blocks, seconds: printed.trim().parse()? })
            }
            Self::Intel => {
                let mut blocks = Vec::new();
                let seconds = host_seconds(1, || {
                    blocks = intel::etc1(texels, side);
                    Ok(())
                })?;
                Ok(Encoded { blocks, seconds })
            }
            Self::Etc2comp(tool, effort) => {
                image::save_buffer(&input, texels, side, side, ColorType::Rgba8)?;
                // `rgba` weights colour by alpha, and the others are plain squared error.
                let metric = match format {
                    Format::Etc2Rgb => "rgbx",
                    Format::EacR => "numeric",
                    _ => "rgba",
                };
                let mut tool = Command::new(std::path::absolute(tool)?);
                tool.arg(&input).args(["-v", "-format", name, "-errormetric", metric, "-effort"]);
                let printed = run(tool.arg(effort.to_string()).arg("-output").arg(&output))?;
                let time = printed
                    .split_once("encode time = ")
                    .and_then(|(_, rest)| rest.split_once("ms"));
                let milliseconds: f64 = time.context("EtcTool printed no time")?.0.parse()?;
                // The blocks are the end of the KTX file.
                let file = fs::read(output)?;
                let blocks = file.rchunks_exact(bytes).next().context("too few blocks")?.to_vec();
                Ok(Encoded { blocks, seconds: 1e-3 * milliseconds })
            }
        }
    }
}
