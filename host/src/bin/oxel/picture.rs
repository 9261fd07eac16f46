//! What the commands that make one picture from another share.

use std::path::Path;

use anyhow::{Context, Result};
use oxel::{Device, FileFormat, Image};
use serde_json::{Value, json};

use crate::task::{Job, Made};

/// Reads the input, and writes what `make` makes of it.
pub fn filter(
    job: &mut Job,
    make: impl FnOnce(Device, &Image) -> oxel::Result<Image<'static>>,
) -> Result<Made> {
    let (input, output) = (&job.inputs[0], job.output);
    let source = Image::open_with_limit(input, job.max_pixels)?;
    job.warn_of_input(input, source.warnings());
    let device = (job.device)()?;
    job.ended("read");
    let image = make(device, &source).with_context(|| output.display().to_string())?;
    job.ended("filter");
    image.save(output)?;
    job.ended("write");
    if source.info().has_alpha() && !FileFormat::of(output)?.has_alpha() {
        job.warnings.push(format!(
            "{} cannot hold the alpha of {}",
            output.display(),
            input.display()
        ));
    }
    job.warn_of_clipping(image.clipping(&source));
    let (summary, json) = describe_both(input, output, &image);
    Ok(Made { summary, json })
}

/// As [`describe`], and with the input.
pub fn describe_both(input: &Path, output: &Path, image: &Image) -> (String, Value) {
    let (summary, mut json) = describe(output, image);
    json["input"] = json!(input.display().to_string());
    (summary, json)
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
