//! Where an environment map is saved, and what that place can hold.

use std::path::Path;

use crate::base::{Error, Result};
use crate::batch::paths::stale_levels;
use crate::batch::report::Log;
use crate::io::container::{Container, DdsHeader, SaveOptions};
use crate::io::{require_astc_contents, require_dds_format};
use crate::ops::env::EnvOptions;
use crate::types::{Chain, ChainInfo, FileFormat, Format, Layers};

/// A path that suits the options.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub path: &'a Path,
    pub save: SaveOptions,
    kind: OutputKind,
}

#[derive(Clone, Copy, PartialEq)]
enum OutputKind {
    Chain(Container),
    Image(FileFormat),
}

impl<'a> Output<'a> {
    pub fn new(
        path: &'a Path,
        save: SaveOptions,
        options: &EnvOptions,
        is_brdf: bool,
    ) -> Result<Self> {
        let kind = Container::of(path).map(OutputKind::Chain);
        let kind = kind.or_else(|_| FileFormat::of(path).map(OutputKind::Image)).map_err(|_| {
            let advice = "cannot write an environment there: use a .ktx2 or .dds file, a folder \
                ending in /, or an image such as .exr for a panorama";
            Error::Invalid(advice.into()).in_file(path)
        })?;
        let holds_format = match (kind, options.pixels.format) {
            (OutputKind::Image(_), Some(format)) => format.require_filterable(),
            (OutputKind::Chain(Container::Dds), Some(format)) => {
                require_dds_format(format, save.dds_header)
            }
            (OutputKind::Chain(Container::Astc), format) => {
                let layers =
                    if is_brdf || options.is_panorama { Layers::Single } else { Layers::Cube };
                require_astc_contents(format, options.levels.unwrap_or(1), layers)
            }
            _ => Ok(()),
        };
        holds_format.map_err(|error| error.in_file(path))?;
        Ok(Self { path, save, kind })
    }

    pub fn is_image(self) -> bool {
        matches!(self.kind, OutputKind::Image(_))
    }

    /// Rejects an output that is not a file for an engine, which a target's formats need.
    pub fn require_suits_target(self) -> Result<()> {
        if matches!(self.kind, OutputKind::Chain(Container::Ktx2 | Container::Dds)) {
            return Ok(());
        }
        Err(Error::Invalid("`target` is for KTX2 and DDS".into()).in_file(self.path))
    }

    /// Returns the format to use if the options name none. `usual` is that of a KTX2 file.
    pub fn default_format(self, usual: Format) -> Format {
        let is_legacy = self.save.dds_header == DdsHeader::Legacy;
        match (self.kind, usual) {
            (OutputKind::Chain(Container::Dds), Format::Rgba8) if is_legacy => Format::Bgra8,
            (OutputKind::Chain(Container::Ktx2 | Container::Dds), _) => usual,
            (OutputKind::Chain(Container::Folder), Format::Rgba8) => usual,
            (OutputKind::Image(file), Format::Rgba8) if file.holds(usual) => usual,
            // Image files store floats in 32 bits, so half floats would only clip the sun.
            _ => Format::Rgba32F,
        }
    }

    /// Returns the smallest and largest value that survive in the saved `chain`.
    pub fn range(self, chain: ChainInfo) -> [f32; 2] {
        let [low, high] = chain.format.row().range;
        let OutputKind::Image(file) = self.kind else { return [low, high] };
        let [file_low, file_high] =
            file.range(file.nearest_storable(chain.image(0), None, false).format);
        [low.max(file_low), high.min(file_high)]
    }

    /// Saves `chain`, and returns a description of the saved pixels. Their format can differ from
    /// the chain's: a PNG stores floats as 16-bit integers, for example.
    pub fn save(self, chain: &Chain, log: &mut Log) -> Result<ChainInfo> {
        if self.is_image() {
            return Ok(ChainInfo::of(&chain.base_image()?.save_and_describe(self.path)?));
        }
        chain.save_with(self.path, self.save)?;
        if self.kind == OutputKind::Chain(Container::Folder)
            && let Some(warning) = stale_levels(self.path, chain.levels().len())
        {
            log.warn(warning);
        }
        Ok(chain.info)
    }
}
