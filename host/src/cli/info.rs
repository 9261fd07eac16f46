//! `oxel info`.

use std::path::Path;

use crate::cli::common::{Common, counted};
use crate::cli::describe::{self, size_text};
use crate::cli::files::input;
use crate::cli::stdio::or_stdin;
use crate::io::info::{FileInfo, StoredLevel};
use anyhow::{Result, ensure};
use clap::ValueHint;

/// Describe textures or images, from their headers
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel info leaves.ktx2 --json\n  oxel info baked/*.dds")]
pub struct InfoArgs {
    /// KTX2, DDS or ASTC files, or images
    #[arg(value_name = "IN", required = true)]
    #[arg(value_parser = input::several(), value_hint = ValueHint::AnyPath)]
    files: Vec<input::Paths>,
}

impl InfoArgs {
    /// Describes each file. If one of several fails, its error is printed and the rest continue.
    pub fn run(self, common: &Common) -> Result<()> {
        let files = self.files.concat();
        if let [file] = &files[..] {
            return report(file, common);
        }
        let failed = files.iter().filter(|file| {
            report(file, common).inspect_err(|error| common.print_error(error)).is_err()
        });
        let failed = failed.count();
        ensure!(failed == 0, "{failed} of {} failed", counted(files.len(), "file"));
        Ok(())
    }
}

fn report(path: &Path, common: &Common) -> Result<()> {
    let info = FileInfo::open(or_stdin(path))?;
    let name = path.display().to_string();
    let FileInfo { bytes, container, .. } = info;
    let size = |level: &StoredLevel| (level.width, level.height, level.depth);
    let (summary, json) = describe::file(&info, path);

    let mut lines = vec![format!("{name}: {}, {summary}", container.unwrap_or("an image"))];
    for (number, level) in info.levels.iter().enumerate().filter(|_| container.is_some()) {
        let bytes = level.bytes.map(|bytes| format!(", {bytes} bytes")).unwrap_or_default();
        lines.push(format!("  level {number}: {}{bytes}", size_text(size(level))));
    }
    lines.push(format!("  file: {bytes} bytes"));
    lines.extend(match json["read_as"].as_str() {
        None => Some("  oxel cannot read its texels".into()),
        Some(format) => info.stored_format.as_ref().map(|_| format!("  oxel reads it as {format}")),
    });
    lines.extend(
        info.profile.iter().map(|profile| format!("  its colour is converted from {profile}")),
    );

    common.report(&lines, &json)
}
