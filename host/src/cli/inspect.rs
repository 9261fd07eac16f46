//! `oxel extract` and `oxel compare`.

use std::path::{Path, PathBuf};

use crate::batch::paths::{protect_inputs, require_creatable, stale_levels};
use crate::cli::common::{Common, counted};
use crate::cli::describe;
use crate::cli::errors::{Usage, with_advice};
use crate::cli::files::input;
use crate::cli::stdio::or_stdin;
use crate::io::container::Container;
use crate::types::{Chain, FileFormat};
use anyhow::{Context, Result};
use serde_json::json;

/// Write a texture's levels and layers as images
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel extract leaves.ktx2 -o levels\n  \
        oxel extract sky.dds -o sheet.png")]
pub struct ExtractArgs {
    /// A KTX2, DDS or ASTC file
    #[arg(value_name = "IN", value_parser = input::one())]
    file: PathBuf,
    /// A folder for level_N.png or layer_L_level_N.png files (.exr for float formats), or an image
    /// file for a contact sheet
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

/// Compare two textures or images, and print each level's PSNR and largest error
#[derive(clap::Args)]
#[command(after_help = "Example:\n  oxel compare ours.ktx2 theirs.dds")]
pub struct CompareArgs {
    /// A KTX2, DDS or ASTC file, or an image
    #[arg(value_parser = input::one())]
    a: PathBuf,
    /// A second texture or image of the same size
    #[arg(value_parser = input::one())]
    b: PathBuf,
}

fn open(path: &Path, common: &Common) -> Result<Chain> {
    let chain = Chain::open_with_limit(or_stdin(path), common.max_pixels).map_err(with_advice)?;
    for warning in chain.warnings() {
        common.note(&format!("warning: {}: {warning}", path.display()));
    }
    Ok(chain)
}

impl ExtractArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        let name = self.output.display().to_string();
        let sheet =
            FileFormat::of(&self.output).ok().filter(|_| !name.ends_with(std::path::is_separator));
        if Container::of(&self.output).is_ok_and(|container| container != Container::Folder) {
            Err(Usage(format!(
                "{name}: the output must be a folder, or an image for a contact sheet"
            )))?;
        }
        protect_inputs(&[&self.file], &self.output).map_err(Usage::from)?;
        require_creatable(&self.output)?;
        let chain = open(&self.file, common)?;
        let image_count = chain.levels().len() * chain.info().layers().count() as usize;
        if sheet.is_some() {
            chain.contact_sheet().context(name.clone())?.save(&self.output)?;
        } else {
            chain.save(self.output.join(""))?;
            stale_levels(&self.output, chain.levels().len())
                .inspect(|stale| common.note(&format!("warning: {stale}")));
        }
        let description = describe::chain(chain.info());
        let (_, mut json) =
            describe::with_origin(description, Some(&self.file), Some(&self.output), "cpu");
        json["pictures"] = json!(image_count);
        let kind = if sheet.is_some() { "a contact sheet of " } else { "" };
        common.report(&[format!("{name}: {kind}{}", counted(image_count, "image"))], &json)
    }
}

impl CompareArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        let (a, b) = (open(&self.a, common)?, open(&self.b, common)?);
        let names = [&self.a, &self.b].map(|path| path.display().to_string());
        let warn = |warning| common.note(&format!("warning: {warning}"));
        let (lines, mut json) = describe::comparison([&a, &b], [&names[0], &names[1]], warn)
            .with_context(|| names.join(" and "))?;
        [json["a"], json["b"]] = names.map(Into::into);
        common.report(&lines, &json)
    }
}
