//! Converts settings to the options of an operation.

use std::path::Path;

use super::operation::{Operation, RESIZE_FILTER};
use super::setting::{Setting, normalized};
use crate::base::{Error, Result, require};
use crate::io::container::{Container, DEFAULT_ZSTD, SaveOptions};
use crate::ops::compress::default_rdo;
use crate::ops::kuwahara::KuwaharaOptions;
use crate::ops::resample::{ResampleOptions, Size};
use crate::texture::options::MipOptions;
use crate::types::{Alpha, Color, FileFormat, PixelOptions};

/// An operation with its options. Together with the input, it determines the output's bytes.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Mip(MipOptions, Container, SaveOptions),
    Resample(ResampleOptions),
    Kuwahara(KuwaharaOptions),
}

/// Returns the value of the last `Setting::$variant` in `$settings`.
macro_rules! find {
    ($settings:expr, $variant:ident) => {
        $settings.iter().rev().find_map(|setting| match setting {
            Setting::$variant(value) => Some(value.clone()),
            _ => None,
        })
    };
}

impl Action {
    /// Builds and checks the action for `settings`. The path `output` determines the file format.
    pub fn new(operation: Operation, settings: &[Setting], output: &Path) -> Result<Self> {
        operation.check_each(settings)?;
        let missing = |what| Error::Invalid(format!("{} needs {what}", operation.name()));
        let mut options = match operation {
            Operation::Mip => return mip(MipOptions::new(), settings, output),
            Operation::Pyramid => {
                if Container::of(output).ok() != Some(Container::Folder) {
                    let advice = "a pyramid is a folder; `oxel mip --filter` makes textures";
                    return Err(Error::Invalid(advice.into()).in_file(output));
                }
                return mip(MipOptions::pyramid(), settings, output);
            }
            Operation::Kuwahara => {
                let options = kuwahara_options(settings)?;
                return Ok(Self::Kuwahara(options.for_file(FileFormat::of(output)?)));
            }
            Operation::Resize => {
                let size =
                    size(settings).ok_or_else(|| missing("a size, width, height or scale"))?;
                ResampleOptions::resize(size, find!(settings, Filter).unwrap_or(RESIZE_FILTER))
            }
            Operation::Blur => {
                ResampleOptions::blur(find!(settings, Sigma).ok_or_else(|| missing("a sigma"))?)
            }
            Operation::Convolve => {
                let x = find!(settings, Kernel).ok_or_else(|| missing("a kernel"))?;
                let y = find!(settings, KernelY).unwrap_or(x.clone());
                match settings.contains(&Setting::Decimate) {
                    true => ResampleOptions::decimate(&x, &y),
                    false => ResampleOptions::convolve(&x, &y),
                }
            }
        }
        .for_file(FileFormat::of(output)?);
        options.pixels = pixel_options(settings);
        options.check()?;
        Ok(Self::Resample(options))
    }

    /// Returns a warning if a setting will not do what the user may expect.
    pub fn warning(&self) -> Option<String> {
        let Self::Mip(options, _, save) = self else { return None };
        let format = options.compressed_format()?;
        let warnings = [
            (options.rdo.is_some() && !format.supports_rdo()).then(|| {
                format!("`rdo` is ignored for {format}: it is for bc1, bc3, bc4, bc5, bc7, uastc and etc1s")
            }),
            (format.is_etc1s() && options.normal.is_some()).then(|| {
                format!("{format} has one hue for each block, so uastc suits normal maps better")
            }),
            (format.is_etc1s() && save.zstd != Some(0)).then(|| {
                format!("`zstd` is ignored for {format}, which is compressed with BasisLZ")
            }),
        ];
        warnings.into_iter().flatten().reduce(|all, next| format!("{all}; {next}"))
    }

    /// Returns a minimal subset of `settings` that still gives this action, in a fixed order. This
    /// keeps a batch's cache key the same when settings are reordered or a default is spelled out.
    pub fn essential(
        &self,
        operation: Operation,
        settings: &[Setting],
        output: &Path,
    ) -> Vec<Setting> {
        let mut kept = normalized(settings);
        for index in (0..kept.len()).rev() {
            let setting = kept.remove(index);
            if Self::new(operation, &kept, output).ok().as_ref() != Some(self) {
                kept.insert(index, setting);
            }
        }
        kept
    }
}

fn pixel_options(settings: &[Setting]) -> PixelOptions {
    let is_data = settings.contains(&Setting::Data);
    PixelOptions {
        color: find!(settings, Color).map(Color::simplified).or(is_data.then_some(Color::Linear)),
        output_color: find!(settings, OutputColor).map(Color::simplified),
        alpha: find!(settings, Alpha).or(is_data.then_some(Alpha::Independent)),
        format: find!(settings, Format),
        wrap: find!(settings, Wrap).unwrap_or_default(),
    }
}

fn size(settings: &[Setting]) -> Option<Size> {
    let exact = find!(settings, Size);
    let width = exact.map(|[width, _]| width).or(find!(settings, Width));
    let height = exact.map(|[_, height]| height).or(find!(settings, Height));
    match (width, height) {
        (Some(width), Some(height)) => Some(Size::Exact(width, height)),
        (Some(width), None) => Some(Size::Width(width)),
        (None, Some(height)) => Some(Size::Height(height)),
        (None, None) => find!(settings, Scale).map(Size::Scale),
    }
}

fn mip(defaults: MipOptions, settings: &[Setting], output: &Path) -> Result<Action> {
    // A strength that changes nothing is dropped, so that it is not in the cache key.
    let usual_strength = find!(settings, Format).map_or(0.0, default_rdo);
    let options = MipOptions {
        pixels: pixel_options(settings),
        filter: find!(settings, Filter).or(defaults.filter),
        levels: find!(settings, Levels).or(defaults.levels),
        round: find!(settings, Round).unwrap_or(defaults.round),
        swizzle: find!(settings, Swizzle),
        flips_green: settings.contains(&Setting::FlipGreen),
        flips_y: settings.contains(&Setting::FlipY),
        max_size: find!(settings, MaxSize),
        normal: find!(settings, Normal),
        bleeds: settings.contains(&Setting::Bleed),
        coverage: find!(settings, Coverage),
        tints: settings.contains(&Setting::TintLevels),
        quality: find!(settings, Quality).unwrap_or(defaults.quality),
        rdo: find!(settings, Rdo).filter(|&strength| strength != usual_strength),
        fit: find!(settings, Fit),
        clamps: settings.contains(&Setting::Clamp),
        ..defaults
    };
    let container = Container::of(output)?;
    options.check()?;
    let mut save = save_options(settings, output)?;
    save.zstd = Some(if container == Container::Ktx2 { zstd_level(&options, save) } else { 0 });
    options.check_for(container, save).map_err(|error| error.in_file(output))?;
    Ok(Action::Mip(options, container, save))
}

/// Returns the Zstandard level of a KTX2 file, or 0 for none. Rate-distortion optimisation turns
/// Zstandard on, because it would otherwise lose quality and save nothing.
fn zstd_level(options: &MipOptions, save: SaveOptions) -> u8 {
    let format = options.pixels.format;
    let is_optimised = options.rdo.is_some()
        && format.is_some_and(|format| format.supports_rdo() && !format.is_etc1s());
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

/// Returns the options of an environment map, from the settings that it shares with a mip chain.
#[cfg(feature = "cli")]
pub fn env_options(settings: &[Setting]) -> Result<crate::ops::env::EnvOptions> {
    Operation::Mip.check_each(settings)?;
    let mut options = crate::ops::env::EnvOptions::new();
    options.pixels = pixel_options(settings);
    options.levels = find!(settings, Levels);
    Ok(options.quality(find!(settings, Quality).unwrap_or_default()))
}

/// Returns the checked options of the Kuwahara filter, for no file format in particular.
pub fn kuwahara_options(settings: &[Setting]) -> Result<KuwaharaOptions> {
    let mut options = KuwaharaOptions::new();
    options.pixels = pixel_options(settings);
    for setting in settings {
        match *setting {
            Setting::Radius(value) => options.radius = value,
            Setting::Levels(value) => options.levels = value,
            Setting::Sharpness(value) => options.sharpness = value,
            Setting::Eccentricity(value) => options.eccentricity = value,
            Setting::Sectors(value) => options.sectors = value,
            Setting::Smoothing(value) => options.smoothing = value,
            Setting::Noise(value) => options.noise = value,
            Setting::Detail(value) => options.detail = value,
            Setting::DetailGrowth(value) => options.detail_growth = value,
            Setting::DetailThreshold(value) => options.detail_threshold = value,
            _ => {}
        }
    }
    options.check()?;
    Ok(options)
}
