//! What the commands that make one picture from another share.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use oxel::{Device, FileFormat, Image};
use serde_json::{Value, json};

use crate::common::{Common, Usage, name_the_flag};

#[derive(clap::Args)]
pub struct Files {
    /// A PNG, JPEG, TGA, BMP, TIFF, WebP, HDR or EXR file
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// A .png, .jpg, .tga, .bmp, .tif, .webp, .hdr, .exr, .ktx2 or .dds file
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
}

impl Files {
    /// The kind of file that is written.
    pub fn format(&self) -> Result<FileFormat, Usage> {
        Ok(FileFormat::of(&self.output)?)
    }

    /// Reads the input, writes what `make` makes of it, and reports.
    pub fn filter(
        &self,
        common: &Common,
        make: impl FnOnce(Device, &Image) -> oxel::Result<Image<'static>>,
    ) -> Result<()> {
        let (input, output) = (self.input.display(), self.output.display());
        let started = Instant::now();
        let (device, source) = common.open(&self.input)?;
        let read = started.elapsed();
        let image =
            make(device, &source).map_err(name_the_flag).with_context(|| output.to_string())?;
        let made = started.elapsed();
        image.save(&self.output)?;

        if source.info().has_alpha() && !self.format()?.has_alpha() {
            common.note(&format!("warning: {output} cannot hold the alpha of {input}"));
        }
        if common.verbose {
            let (filter, write) = (made - read, started.elapsed() - made);
            common.note(&format!("read {read:.1?}, filter {filter:.1?}, write {write:.1?}"));
        }
        let (summary, json) = self.describe(&image);
        common.report(&[format!("{output}: {summary}")], &json)
    }

    /// As [`describe`], and with the input.
    pub fn describe(&self, image: &Image) -> (String, Value) {
        let (summary, mut json) = describe(&self.output, image);
        json["input"] = json!(self.input.display().to_string());
        (summary, json)
    }
}

/// What was made, in words and as JSON.
pub fn describe(output: &Path, image: &Image) -> (String, Value) {
    let (info, made_on) = (image.info(), image.made_on().unwrap_or_default());
    let (width, height) = (info.width(), info.height());
    let (format, color, alpha) = (info.format(), info.color(), info.alpha());
    let json = json!({
        "output": output.display().to_string(),
        "width": width,
        "height": height,
        "format": format.to_string(),
        "color": color.to_string(),
        "alpha": alpha.to_string(),
        "device": made_on,
    });
    (format!("{width}x{height}, {format} {color}, alpha {alpha}, on {made_on}"), json)
}
