//! Chooses how an environment map is stored, once its input is known.

use std::path::Path;

use oxel_shared::bake::arrange::SwizzleSource;

use super::output::Output;
use crate::base::Result;
use crate::batch::action::{ignored_rdo, ignored_zstd, save_options, zstd_level};
use crate::batch::evidence::Traits;
use crate::batch::report::{Choice, Log};
use crate::batch::role::{Role, Target};
use crate::batch::setting::{Key, Setting, find};
use crate::batch::target::Targeted;
use crate::io::container::SaveOptions;
use crate::ops::compress::signed_if_needed;
use crate::ops::env::EnvOptions;
use crate::ops::env::brdf::TABLE_FORMAT;
use crate::types::{Format, Image};

/// The environment's pixels, and the file that stands for them in messages.
pub type Input<'a> = (&'a Image<'a>, &'a Path);

/// Gives `options` the format for `input`, which the BRDF table lacks, and returns the output as it
/// is to be saved. What `target` chooses gives way to what is already set.
pub fn choose<'a>(
    input: Option<Input>,
    target: Option<Target>,
    options: &mut EnvOptions,
    Output { path, mut save, .. }: Output<'a>,
    log: &mut Log,
) -> Result<Output<'a>> {
    if let Some(format) = options.pixels.format.filter(|format| format.is_compressed()) {
        log.warn_about(path, ignored_rdo(format).filter(|_| options.has_own_rdo()));
        log.warn_about(path, ignored_zstd(format).filter(|_| save.zstd > Some(0)));
    }
    if let Some(target) = target {
        let choice = targeted(target, input, options, save.zstd, path);
        options.pixels.format = find!(&choice.settings, Format);
        options.rdo = find!(&choice.settings, Rdo);
        save.zstd = find!(&choice.settings, Zstd);
        log.chose(choice);
    }
    let output = Output::new(path, with_zstd(save, options), options, input.is_none())?;
    if let Some((image, name)) = input {
        let usual = options.chain_info(image.info()).map_err(|error| error.in_file(name))?.format;
        options.pixels.format = Some(match options.pixels.format {
            None => output.default_format(usual),
            Some(format) => signed_if_needed(format, options.clamps, image, SwizzleSource::RGBA),
        });
        options.require_range(image).map_err(|error| error.in_file(name))?;
    }
    Ok(output)
}

/// Returns `save`, with Zstandard on if the RDO of `options` calls for it.
pub fn with_zstd(save: SaveOptions, options: &EnvOptions) -> SaveOptions {
    save.zstd(zstd_level(options.pixels.format, options.has_own_rdo(), save))
}

/// Returns the format, Zstandard level and RDO strength that `oxel mip` would give such a texture.
fn targeted(
    target: Target,
    input: Option<Input>,
    options: &EnvOptions,
    zstd: Option<u8>,
    output: &Path,
) -> Choice {
    let format = options.pixels.format;
    let (role, format) = match input {
        // The table is small, and a mask's 8 bits would show as bands in every reflection.
        None => (Role::Mask, format.or(Some(TABLE_FORMAT))),
        Some((image, _)) => match options.default_format(image.info()) {
            Format::Rgba8 => (Role::Color, format),
            _ => (Role::Hdr, format),
        },
    };
    let own = [format.map(Setting::Format), zstd.map(Setting::Zstd), options.rdo.map(Setting::Rdo)];
    let is_storage =
        |setting: &Setting| [Key::Format, Key::Zstd, Key::Rdo].contains(&setting.key());
    let is_valid = |settings: &[Setting]| {
        settings.iter().all(is_storage) && save_options(settings, output).is_ok()
    };
    let targeted = Targeted::new(target, &Vec::from_iter(own.into_iter().flatten()));
    let settings = targeted.settings(role, Traits::OPAQUE, &[], is_valid);
    let subject = input.map_or(output, |(_, name)| name).display().to_string();
    Choice { subject, role, settings, warning: None, stored: None }
}
