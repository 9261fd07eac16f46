//! Runs a task that writes one image.

use std::path::Path;

use rayon::prelude::*;

use super::paths::stale_levels;
use super::report::{Log, TaskContext, TaskReport, Warning};
use super::source::Source;
use crate::base::pending::create_folder;
use crate::base::{Error, Result};
use crate::device::Device;
use crate::ops::compress::has_transparency;
use crate::ops::kuwahara::KuwaharaOptions;
use crate::types::{ChainInfo, FileFormat, Image, Swizzle};

/// Reads the input, and writes the image that `filter` makes from it.
pub fn run(
    context: &TaskContext,
    filter: impl FnOnce(&Device, &Image) -> Result<Image<'static>>,
) -> Result<TaskReport> {
    let TaskContext { inputs, output, .. } = *context;
    let input = &inputs[0];
    let mut log = Log::start();
    let source = context.read_image(&mut log)?;
    context.device.open()?;
    log.ended("read");
    let image = filter(context.device, &source).map_err(|error| error.in_file(output))?;
    log.ended("filter");
    let saved = image.save_and_describe(output)?;
    log.wrote(output);
    if !FileFormat::of(output)?.has_alpha() && has_transparency(&source, Swizzle::default().0) {
        log.warn(format!("{} cannot hold the alpha of {}", output.display(), input.display()));
    }
    log.warn_about(output, image.clipping(&source));
    Ok(log.into_report(ChainInfo::of(&saved), image.made_on()))
}

/// Writes the image that `source` makes.
pub fn save(context: &TaskContext, source: &Source) -> Result<TaskReport> {
    let output = context.output;
    let mut log = Log::start();
    let image = source.make(context, &mut log)?;
    log.ended("make");
    let saved = image.save_and_describe(output)?;
    log.wrote(output);
    let file = FileFormat::of(output)?;
    if image.info().has_alpha() && !file.has_alpha() {
        log.warn(format!("{} cannot hold alpha", output.display()));
    }
    if file == FileFormat::Jpeg || !file.holds(image.info().format) {
        log.warn(format!("{} cannot hold the values exactly", output.display()));
    }
    Ok(log.into_report(ChainInfo::of(&saved), image.made_on()))
}

/// Runs the Kuwahara filter, and also saves three images of each level in `folder`.
pub fn dump_kuwahara(
    context: &TaskContext,
    options: &KuwaharaOptions,
    folder: &Path,
) -> Result<TaskReport> {
    let mut level_count = 0;
    let mut report = run(context, |device, source| {
        create_folder(folder).map_err(|error| Error::Io(error).in_file(folder))?;
        let (image, levels) = device.kuwahara_levels(source, options)?;
        level_count = levels.len();
        levels.par_iter().enumerate().try_for_each(|(number, level)| {
            [("color", &level.color), ("flow", &level.flow), ("anisotropy", &level.anisotropy)]
                .into_par_iter()
                .try_for_each(|(name, image)| {
                    image.save(folder.join(format!("level_{number}_{name}.png")))
                })
        })?;
        Ok(image)
    })?;
    let stale = stale_levels(folder, level_count);
    report.warnings.extend(stale.map(|message| Warning { message, suggestion: None }));
    Ok(report)
}
