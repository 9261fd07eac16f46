//! `oxel info`, and the description of a texture that other commands print too.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use oxel::{Alpha, Chain, Color, FileInfo, Layers, StoredLevel};
use serde_json::{Value, json};

use crate::common::{Common, counted, print_error};
use crate::inputs::or_stdin;

/// Describe textures or images, from their headers
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel info leaves.ktx2 --json\n  oxel info baked/*.dds")]
pub struct InfoArgs {
    /// KTX2 or DDS files, or images
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

struct Description {
    size: (u32, u32, Option<u32>),
    levels: usize,
    layers: Layers,
    format: String,
    color: Color,
    alpha: Alpha,
    is_bottom_up: bool,
}

fn sides((width, height, depth): (u32, u32, Option<u32>)) -> String {
    format!("{width}x{height}{}", depth.map(|depth| format!("x{depth}")).unwrap_or_default())
}

impl Description {
    fn words_and_json(self) -> (String, Value) {
        let Self { size, levels, layers, format, color, alpha, is_bottom_up } = self;
        let parts = [
            Some(sides(size)),
            (layers != Layers::Single).then(|| layers.to_string()),
            Some(format!("{}, {format} {color}, alpha {alpha}", counted(levels, "level"))),
            is_bottom_up.then(|| "bottom row first".into()),
        ];
        let json = json!({
            "width": size.0,
            "height": size.1,
            "levels": levels,
            "layers": layers.count(),
            "array": matches!(layers, Layers::Array(_) | Layers::CubeArray(_)),
            "cube": matches!(layers, Layers::Cube | Layers::CubeArray(_)),
            "format": format,
            "color": color.to_string(),
            "alpha": alpha.to_string(),
            "bottom_up": is_bottom_up,
        });
        (Vec::from_iter(parts.into_iter().flatten()).join(", "), json)
    }
}

/// A chain, in words and as JSON.
pub fn describe(chain: &Chain) -> (String, Value) {
    let (info, top) = (chain.info(), chain.levels().next().expect("a chain has a level"));
    let description = Description {
        size: (top.width, top.height, None),
        levels: info.levels().len(),
        layers: info.layers(),
        format: info.format().to_string(),
        color: info.color(),
        alpha: info.alpha(),
        is_bottom_up: info.is_bottom_up(),
    };
    description.words_and_json()
}

impl InfoArgs {
    /// Among several files, one that fails is reported and the rest go on.
    pub fn run(self, common: &Common) -> Result<()> {
        if let [file] = &self.files[..] {
            return report(file, common);
        }
        let failed =
            self.files.iter().filter(|file| report(file, common).inspect_err(print_error).is_err());
        let failed = failed.count();
        ensure!(failed == 0, "{failed} of {} failed", counted(self.files.len(), "file"));
        Ok(())
    }
}

fn report(path: &Path, common: &Common) -> Result<()> {
    let (info, name) = (FileInfo::open(or_stdin(path))?, path.display().to_string());
    let FileInfo { bytes, container, layers, color, alpha, is_bottom_up, .. } = info;
    let size = |level: &StoredLevel| (level.width, level.height, level.depth);
    let read_as = info.format.map(|format| format.to_string());
    let format = info.stored_format.clone().or(read_as.clone()).unwrap_or_default();
    let (top, levels) = (size(&info.levels[0]), info.levels.len());
    let (summary, mut json) =
        Description { size: top, levels, layers, format, color, alpha, is_bottom_up }
            .words_and_json();

    let mut lines = vec![format!("{name}: {}, {summary}", container.unwrap_or("a picture"))];
    for (number, level) in info.levels.iter().enumerate().filter(|_| container.is_some()) {
        let bytes = level.bytes.map(|bytes| format!(", {bytes} bytes")).unwrap_or_default();
        lines.push(format!("  level {number}: {}{bytes}", sides(size(level))));
    }
    lines.push(format!("  file: {bytes} bytes"));
    let read_as = read_as.filter(|_| top.2.is_none());
    lines.extend(match &read_as {
        None => Some("  oxel cannot read its texels".into()),
        Some(format) => info.stored_format.as_ref().map(|_| format!("  oxel reads it as {format}")),
    });
    lines.extend(
        info.profile.iter().map(|profile| format!("  its colour is converted from {profile}")),
    );

    let level_bytes = Vec::from_iter(info.levels.iter().map(|level| level.bytes));
    (json["input"], json["container"]) = (json!(name), json!(container));
    (json["depth"], json["bytes"], json["level_bytes"]) =
        (json!(top.2), json!(bytes), json!(level_bytes));
    (json["read_as"], json["profile"]) = (json!(read_as), json!(info.profile));
    common.report(&lines, &json)
}
