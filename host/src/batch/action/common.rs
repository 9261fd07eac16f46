//! The options that several actions take from their settings.

use std::path::Path;

use crate::base::{Result, require};
use crate::batch::setting::{Setting, find};
use crate::io::container::{Container, DEFAULT_ZSTD, SaveOptions};
use crate::types::{Alpha, Color, Format, PixelOptions};

pub fn pixel_options(settings: &[Setting]) -> PixelOptions {
    let is_data = settings.contains(&Setting::Data);
    PixelOptions {
        color: find!(settings, Color).map(Color::simplified).or(is_data.then_some(Color::Linear)),
        output_color: find!(settings, OutputColor).map(Color::simplified),
        alpha: find!(settings, Alpha).or(is_data.then_some(Alpha::Independent)),
        format: find!(settings, Format),
        wrap: find!(settings, Wrap).unwrap_or_default(),
    }
}

/// Returns the Zstandard level of a KTX2 file, or 0 for none. Rate-distortion optimisation turns
/// Zstandard on, because it would otherwise lose quality and save nothing.
pub fn zstd_level(format: Option<Format>, has_rdo: bool, save: SaveOptions) -> u8 {
    let is_optimised =
        has_rdo && format.is_some_and(|format| format.supports_rdo() && !format.is_etc1s());
    let level = save.zstd.or(is_optimised.then_some(DEFAULT_ZSTD));
    level.or(format.and_then(|format| save.zstd_for(format))).unwrap_or(0)
}

/// Returns the options for saving to `output`, and rejects a setting for another container.
pub fn save_options(settings: &[Setting], output: &Path) -> Result<SaveOptions> {
    let container = Container::of(output).ok();
    let zstd = find!(settings, Zstd);
    let header = find!(settings, DdsHeader);
    let suit_container = || {
        let is_off = matches!(zstd, None | Some(0));
        require!(is_off || container == Some(Container::Ktx2), "`zstd` is for KTX2");
        require!(header.is_none() || container == Some(Container::Dds), "`dds-header` is for DDS");
        Ok(SaveOptions { zstd, dds_header: header.unwrap_or_default() })
    };
    suit_container().map_err(|error| error.in_file(output))
}

/// Returns the warning for an `rdo` setting, if `format` ignores it.
pub fn ignored_rdo(format: Format) -> Option<String> {
    (!format.supports_rdo()).then(|| {
        format!("`rdo` is ignored for {format}: it is for bc1, bc3, bc4, bc5, bc7, uastc and etc1s")
    })
}

/// Returns the warning for a `zstd` setting, if `format` ignores it.
pub fn ignored_zstd(format: Format) -> Option<String> {
    format
        .is_etc1s()
        .then(|| format!("`zstd` is ignored for {format}, which is compressed with BasisLZ"))
}
