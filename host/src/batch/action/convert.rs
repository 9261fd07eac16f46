//! The action that stores a texture in another container or format.

use std::path::Path;

use super::common::{pixel_options, save_options};
use crate::base::{Error, Result, require};
use crate::batch::setting::{Key, Setting, find};
use crate::io::container::Container;
use crate::io::require_dds_format;
use crate::io::texture_file::Repacking;
use crate::ops::compress::{CompressOptions, default_rdo};
use crate::types::{Alpha, Color};

#[derive(Clone, Debug, PartialEq)]
pub struct ConvertAction {
    /// The new format, if one was asked for.
    pub encoding: Option<CompressOptions>,
    /// What the input's values are, if it does not say.
    pub color: Option<Color>,
    pub alpha: Option<Alpha>,
    pub repacking: Repacking,
}

impl ConvertAction {
    pub fn new(settings: &[Setting], output: &Path) -> Result<Self> {
        let container =
            Container::of(output).ok().filter(|&container| container != Container::Folder);
        let container = container.ok_or_else(|| {
            let advice = "convert writes a .ktx2, .dds or .astc file; `oxel extract` writes images";
            Error::Invalid(advice.into()).in_file(output)
        })?;
        let save = save_options(settings, output)?;
        let pixels = pixel_options(settings);
        require!(
            !matches!(pixels.color, Some(Color::Gamma(_))),
            "a texture's colour is srgb or linear"
        );
        let encoding = pixels.format.map(|format| CompressOptions {
            quality: find!(settings, Quality).unwrap_or_default(),
            // The levels may have been bled, and nothing in a file says so.
            is_bled: true,
            alpha_test: find!(settings, Coverage),
            clamps: settings.contains(&Setting::Clamp),
            is_normal: find!(settings, Normal).is_some(),
            rdo: find!(settings, Rdo).unwrap_or(default_rdo(format)),
            ..CompressOptions::new(format)
        });
        match &encoding {
            Some(options) => {
                if options.format.is_compressed() {
                    options.check()?;
                }
                if container == Container::Dds {
                    require_dds_format(options.format, save.dds_header)
                        .map_err(|error| error.in_file(output))?;
                }
            }
            None => {
                for key in settings.iter().map(Setting::key) {
                    let encodes = [Key::Rdo, Key::Coverage, Key::Normal, Key::Clamp].contains(&key);
                    require!(
                        !encodes,
                        "`{}` needs a `format`: without one, the blocks are copied",
                        key.name()
                    );
                }
            }
        }
        let repacking = Repacking {
            container,
            zstd: save.zstd,
            dds_header: find!(settings, DdsHeader),
            drops_tags: settings.contains(&Setting::DropTags),
        };
        Ok(Self { encoding, color: pixels.color, alpha: pixels.alpha, repacking })
    }
}
