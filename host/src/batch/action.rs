//! Converts settings to the options of an operation.

mod common;
mod convert;
mod gltf;
mod mip;

use std::path::Path;

use self::common::pixel_options;
pub use self::common::{ignored_rdo, ignored_zstd, save_options, zstd_level};
pub use self::convert::ConvertAction;
pub use self::gltf::{GltfAction, SlotSettings};
pub use self::mip::{Conflict, MipAction};
use super::operation::{Operation, RESIZE_FILTER};
use super::role::Role;
use super::setting::{Key, Setting, find, normalized};
use super::source::Source;
use crate::base::{Error, Result, require};
use crate::io::container::Container;
use crate::ops::kuwahara::KuwaharaOptions;
use crate::ops::resample::{ResampleOptions, Size};
use crate::texture::options::{MipOptions, Normal};
use crate::types::{Alpha, Color, FileFormat};

/// An operation with its options. Together with the inputs, it determines the output's bytes.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Mip(Box<MipAction>),
    /// Saves what `pack` or `normal` makes as an image.
    Image(Source),
    Resample(ResampleOptions),
    Kuwahara(KuwaharaOptions),
    Convert(ConvertAction),
    Gltf(GltfAction),
}

impl Action {
    /// Builds and checks the action for `settings`. The path `output` determines the file format.
    pub fn new(operation: Operation, settings: &[Setting], output: &Path) -> Result<Self> {
        operation.check_each(settings)?;
        // A default that is spelled out overrides no target, and suits any output.
        let defaults = operation.defaults();
        let settings =
            &Vec::from_iter(normalized(settings).into_iter().filter(|it| !defaults.contains(it)));
        let mip = |defaults| Ok(Self::Mip(MipAction::new(defaults, settings, output)?.into()));
        match operation {
            Operation::Mip => mip(MipOptions::new()),
            Operation::Pack | Operation::Normal => material(operation, settings, output),
            Operation::Convert => ConvertAction::new(settings, output).map(Self::Convert),
            Operation::Gltf => GltfAction::new(settings, output).map(Self::Gltf),
            Operation::Pyramid => {
                if Container::of(output).ok() != Some(Container::Folder) {
                    let advice = "a pyramid is a folder; `oxel mip --filter` makes textures";
                    return Err(Error::Invalid(advice.into()).in_file(output));
                }
                mip(MipOptions::pyramid())
            }
            Operation::Kuwahara => {
                let options = kuwahara_options(settings)?;
                Ok(Self::Kuwahara(options.for_file(FileFormat::of(output)?)))
            }
            Operation::Resize | Operation::Blur | Operation::Convolve => {
                let options = resample_options(operation, settings)?;
                Ok(Self::Resample(options.for_file(FileFormat::of(output)?)))
            }
        }
    }

    /// Returns a warning if a setting will not do what the user may expect.
    pub fn warning(&self) -> Option<String> {
        match self {
            Self::Mip(mip) => mip.warning(),
            Self::Convert(ConvertAction { encoding: Some(options), .. }) if options.rdo > 0.0 => {
                ignored_rdo(options.format)
            }
            _ => None,
        }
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

/// Returns the checked options of a resize, a blur or a convolution, for no file format in
/// particular.
pub fn resample_options(operation: Operation, settings: &[Setting]) -> Result<ResampleOptions> {
    let missing = |what| Error::Invalid(format!("{} needs {what}", operation.name()));
    let mut options = if operation == Operation::Resize {
        let size = size(settings).ok_or_else(|| missing("a size, width, height or scale"))?;
        ResampleOptions::resize(size, find!(settings, Filter).unwrap_or(RESIZE_FILTER))
    } else if operation == Operation::Blur {
        ResampleOptions::blur(find!(settings, Sigma).ok_or_else(|| missing("a sigma"))?)
    } else {
        let x = find!(settings, Kernel).ok_or_else(|| missing("a kernel"))?;
        let y = find!(settings, KernelY).unwrap_or(x.clone());
        match settings.contains(&Setting::Decimate) {
            true => ResampleOptions::decimate(&x, &y),
            false => ResampleOptions::convolve(&x, &y),
        }
    };
    options.pixels = pixel_options(settings);
    options.check()?;
    Ok(options)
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

/// Returns the action of `pack` or `normal`, whose output is an image or a texture.
fn material(operation: Operation, settings: &[Setting], output: &Path) -> Result<Action> {
    use Key::*;
    let file = Container::of(output).is_err().then(|| FileFormat::of(output)).transpose()?;
    let (source, own_keys): (_, &[_]) = match operation {
        Operation::Pack => (Source::packed(settings), &[R, G, B, A, Size]),
        _ => (Source::normals(settings, file)?, &[Strength, FlipGreen]),
    };
    let mut texture = settings.to_vec();
    texture.retain(|setting| !own_keys.contains(&setting.key()));
    if file.is_some() {
        for key in texture.iter().map(Setting::key) {
            let is_used = key == Wrap || key == Filter && operation == Operation::Pack;
            require!(
                is_used,
                "`{}` is for a texture, and {} is an image",
                key.name(),
                output.display()
            );
        }
        return Ok(Action::Image(source));
    }
    let implied = implied_content(operation, settings);
    let mip = MipAction::new(MipOptions::new(), &[implied, texture].concat(), output)?;
    Ok(Action::Mip(MipAction { source: Some(source), ..mip }.into()))
}

/// Returns the settings that say what `pack` or `normal` makes. Packed channels are data, unless
/// `settings` say that they are colour or normals.
fn implied_content(operation: Operation, settings: &[Setting]) -> Vec<Setting> {
    let has_color_role = matches!(find!(settings, Role), Some(Role::Color | Role::Cutout));
    match find!(settings, Color).or(has_color_role.then_some(Color::Srgb)) {
        _ if operation == Operation::Normal => vec![Setting::Normal(Normal::Xyz)],
        // Roughness in alpha must not weight the colour.
        Some(color) if find!(settings, RoughnessFrom).is_some() => vec![Setting::Color(color)],
        Some(color) => vec![Setting::Color(color), Setting::Alpha(Alpha::Weighted)],
        None if find!(settings, Alpha).is_some() || find!(settings, Normal).is_some() => Vec::new(),
        None => vec![Setting::Data],
    }
}

/// The settings that an environment map shares with a mip chain.
#[cfg(feature = "cli")]
pub const ENV_KEYS: [Key; 9] = {
    use Key::*;
    [Levels, Format, Zstd, DdsHeader, Quality, Rdo, Clamp, Target, Color]
};

/// Returns the options of an environment map, from the settings that it shares with a mip chain.
#[cfg(feature = "cli")]
pub fn env_options(settings: &[Setting]) -> Result<crate::ops::env::EnvOptions> {
    Operation::Mip.check_each(settings)?;
    let mut options = crate::ops::env::EnvOptions::new();
    options.pixels = pixel_options(settings);
    options.levels = find!(settings, Levels);
    options.rdo = find!(settings, Rdo);
    options.clamps = settings.contains(&Setting::Clamp);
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
