//! The action that makes a mip chain.

use std::path::{Path, PathBuf};

use super::common::{ignored_rdo, ignored_zstd, pixel_options, save_options, zstd_level};
use crate::base::{Result, require};
use crate::batch::evidence::Traits;
use crate::batch::report::Choice;
use crate::batch::role::Role;
use crate::batch::setting::{Key, Setting, find};
use crate::batch::source::Source;
use crate::batch::target::Targeted;
use crate::io::container::{Container, SaveOptions};
use crate::ops::compress::default_rdo;
use crate::texture::options::MipOptions;
use crate::types::{Alpha, Image};

#[derive(Clone, Debug, PartialEq)]
pub struct MipAction {
    /// What makes the image, if it is not read from the input.
    pub source: Option<Source>,
    /// With a target, these are only what an opaque image of the likeliest role would get.
    pub options: MipOptions,
    pub container: Container,
    pub save: SaveOptions,
    /// The normal map that the roughness is raised by.
    pub normal_map: Option<PathBuf>,
    pub targeted: Option<Targeted>,
}

/// A conflict between settings that are valid together but defeat each other's purpose.
#[derive(Clone, Copy, PartialEq)]
pub enum Conflict {
    None,
    /// The later setting replaces the earlier.
    Mutual,
    /// A later setting replaces bleeding or coverage, but they never replace an earlier setting.
    CutOutYields,
}

impl MipAction {
    pub fn new(defaults: MipOptions, settings: &[Setting], output: &Path) -> Result<Self> {
        if let Some(target) = find!(settings, Target) {
            let targeted = Targeted::new(target, settings);
            let role = targeted.stated_role().unwrap_or(Role::Color);
            let (likeliest, _) = Self::targeting(&targeted, role, Traits::OPAQUE, &[], output)?;
            return Ok(Self { targeted: Some(targeted), ..likeliest });
        }
        for key in [Key::Role, Key::Omit] {
            let is_absent = settings.iter().all(|setting| setting.key() != key);
            require!(is_absent, "`{}` needs a `target`", key.name());
        }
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
            roughness_channel: find!(settings, RoughnessChannel),
            ..defaults
        }
        .output_swizzle(find!(settings, OutputSwizzle).unwrap_or_default());
        let container = Container::of(output)?;
        options.check()?;
        let normal_map = find!(settings, RoughnessFrom);
        match normal_map {
            Some(_) => options.check_for_roughness()?,
            None => require!(
                options.roughness_channel.is_none(),
                "`roughness-channel` needs `roughness-from`"
            ),
        }
        let mut save = save_options(settings, output)?;
        let zstd = zstd_level(options.pixels.format, options.rdo.is_some(), save);
        save.zstd = Some(if container == Container::Ktx2 { zstd } else { 0 });
        options.check_for(container, save).map_err(|error| error.in_file(output))?;
        Ok(Self { source: None, options, container, save, normal_map, targeted: None })
    }

    /// Returns the action for a texture of that role, and its settings.
    pub fn targeting(
        targeted: &Targeted,
        role: Role,
        traits: Traits,
        from_model: &[Setting],
        output: &Path,
    ) -> Result<(Self, Vec<Setting>)> {
        let action = |settings: &[Setting]| Self::new(MipOptions::new(), settings, output);
        let is_valid = |settings: &[Setting]| {
            let adds_cut_out = settings.last().is_some_and(|last| last.key().is_cut_out());
            action(settings)
                .is_ok_and(|action| !adds_cut_out || action.conflict() == Conflict::None)
        };
        let settings = targeted.settings(role, traits, from_model, is_valid);
        Ok((action(&settings)?, settings))
    }

    /// Returns the action for `image`, which is called `name`, and any choice that a target made.
    pub fn for_image(
        &self,
        name: &Path,
        image: &Image,
        output: &Path,
    ) -> Result<(Self, Option<Choice>)> {
        let Some(targeted) = &self.targeted else { return Ok((self.clone(), None)) };
        let (role, traits, warning) = targeted.classify(name, image);
        let (action, settings) = Self::targeting(targeted, role, traits, &[], output)?;
        let subject = name.display().to_string();
        Ok((action, Some(Choice { subject, role, settings, warning, stored: None })))
    }

    pub fn conflict(&self) -> Conflict {
        let options = &self.options;
        let is_premultiplied =
            matches!(options.pixels.alpha, Some(Alpha::Premultiply | Alpha::Premultiplied));
        // ETC1S gets a slice for alpha if the image has any.
        let lacks_alpha =
            options.pixels.format.is_some_and(|format| !format.has_alpha() && !format.is_etc1s());
        match options.bleeds || options.coverage.is_some() {
            true if is_premultiplied => Conflict::Mutual,
            true if lacks_alpha || options.normal.is_some() => Conflict::CutOutYields,
            _ => Conflict::None,
        }
    }

    /// Returns a warning if a setting will not do what the user may expect.
    pub fn warning(&self) -> Option<String> {
        let Self { options, save, .. } = self;
        let format = options.compressed_format()?;
        let warnings = [
            options.rdo.and_then(|_| ignored_rdo(format)),
            (format.is_etc1s() && options.normal.is_some()).then(|| {
                format!("{format} has one hue for each block, so uastc suits normal maps better")
            }),
            ignored_zstd(format).filter(|_| save.zstd != Some(0) && self.targeted.is_none()),
        ];
        warnings.into_iter().flatten().reduce(|all, next| format!("{all}; {next}"))
    }
}
