//! The flags of `oxel mip` and `oxel pyramid`.

use std::ffi::OsStr;
use std::path::Path;

use clap::{ValueEnum, value_parser};
use oxel::{
    Color, Container, DdsHeader, Filter, Fit, Format, MipOptions, Normal, Quality, Round,
    SaveOptions, Swizzle,
};

use super::task::MipTask;
use crate::errors::Usage;
use crate::pixels::{AlphaFlag, FilterFlag, PixelFlags, values, with_pixel_flags};
use crate::task::{Clash, Flags};

#[derive(clap::Args)]
#[command(next_help_heading = "Levels")]
pub struct MipFlags {
    /// The filter
    #[arg(long, default_value = "box")]
    filter: FilterFlag,
    /// Stop after at most this many levels, level 0 included [default: down to 1x1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    levels: Option<u32>,
    /// How an odd side is halved; only a folder can hold `up`
    #[arg(long, default_value = "down")]
    round: RoundFlag,
    /// First resize an image that has a longer side than this
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_size: Option<u32>,
    /// Give each level a colour of its own, to see which one is sampled
    #[arg(long)]
    tint_levels: bool,
    #[command(flatten)]
    kind: Kind,
    #[command(flatten)]
    stored: Stored,
    #[command(flatten)]
    blocks: Blocks,
    #[command(flatten)]
    pixels: PixelFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cut-outs and normal maps")]
struct Kind {
    /// Keep the share of texels whose alpha is at least T, over 0 and up to 1, on every level;
    /// implies --bleed
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    coverage: Option<f32>,
    /// Give transparent texels the colour of visible ones nearby
    #[arg(long)]
    bleed: bool,
    /// Filter vectors, and give each a length of 1; implies --data
    #[arg(long, value_name = "KIND", conflicts_with = "color")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "xyz")]
    normal: Option<NormalFlag>,
    /// Invert green, between OpenGL's normals and Direct3D's
    #[arg(long)]
    flip_green: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Storage")]
struct Stored {
    /// The texture's format; r8, rg8, bc4 and bc5 imply --data [default: one that engines sample
    /// correctly]
    #[arg(long, value_name = "FMT", ignore_case = true)]
    format: Option<FormatFlag>,
    /// What the input's channels become: four of r, g, b, a, 0 and 1, where - inverts the next
    #[arg(long, value_name = "RGBA", allow_hyphen_values = true)]
    swizzle: Option<Swizzle>,
    /// Store the bottom row first; green stays as it is
    #[arg(long)]
    flip_y: bool,
    /// Compress KTX2 with Zstandard, at a level from 1 to 22 [default: 9]
    #[arg(long, value_name = "LEVEL", value_parser = value_parser!(u8).range(1..=22))]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "9")]
    zstd: Option<u8>,
    /// The header of DDS [default: dx10]
    #[arg(long, value_name = "HEADER")]
    dds_header: Option<HeaderFlag>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Compressed formats (the others ignore these)")]
struct Blocks {
    /// How hard the encoder tries
    #[arg(long, default_value = "normal")]
    quality: QualityFlag,
    /// What to do with sides that are not multiples of 4 [default: refuse them]
    #[arg(long)]
    fit: Option<FitFlag>,
    /// Clamp HDR to what the format holds, instead of refusing it
    #[arg(long)]
    clamp: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Levels")]
pub struct PyramidFlags {
    /// The filter
    #[arg(long, default_value = "auto")]
    filter: FilterFlag,
    /// Stop after at most this many levels, level 0 included
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    levels: u32,
    /// How an odd side is halved
    #[arg(long, default_value = "down")]
    round: RoundFlag,
    #[command(flatten)]
    pixels: PixelFlags,
}

values!(RoundFlag for Round { Down, Up, });

values!(QualityFlag for Quality { Fast, Normal, Best, });

values!(FitFlag for Fit {
    /// Resize to the nearest multiples
    Resize,
    /// Repeat the last column and row
    Pad,
    /// Keep the size, which wgpu and Unity reject
    Keep,
});

values!(NormalFlag for Normal {
    /// Three channels, unless blue is zero all over or the format has two
    Xyz,
    /// Two channels: blue is ignored
    Xy,
});

values!(HeaderFlag for DdsHeader {
    /// Direct3D 10's
    Dx10,
    /// For old readers and three.js: no arrays, and no sRGB tag
    Legacy,
});

values!(FormatFlag for Format {
    R8, Rg8, Rgba8, Bgra8, R16, Rg16, Rgba16,
    #[value(name = "r16f")] R16F,
    #[value(name = "rg16f")] Rg16F,
    #[value(name = "rgba16f")] Rgba16F,
    #[value(name = "r32f")] R32F,
    #[value(name = "rg32f")] Rg32F,
    #[value(name = "rgba32f")] Rgba32F,
    #[value(name = "rgb9e5")] Rgb9E5,
    Bc1, Bc3, Bc4, Bc5, Bc7,
});

impl MipFlags {
    /// The given flag whose value `word` would be, had `=` joined them.
    pub fn optional_value_of(&self, word: &str) -> Option<&'static str> {
        let is_level = self.stored.zstd.is_some() && word.parse::<u8>().is_ok();
        let is_kind = self.kind.normal.is_some() && NormalFlag::from_str(word, false).is_ok();
        is_level.then_some("--zstd").or(is_kind.then_some("--normal"))
    }
}

impl Flags for MipFlags {
    type Task = MipTask;

    fn task(&self, output: &Path) -> Result<MipTask, Usage> {
        let (Self { kind, stored, pixels, .. }, container) = (self, Container::of(output)?);
        let (format, header) =
            (stored.format.map(Format::from), stored.dds_header.map(DdsHeader::from));
        let (is_texture, color) = (container != Container::Folder, pixels.output_color);
        let cause = match (color, format) {
            _ if is_texture && Round::from(self.round) == Round::Up => {
                "KTX2 and DDS round sizes down, so --round up needs a folder".into()
            }
            (Some(gamma @ Color::Gamma(_)), _) if is_texture => {
                format!("KTX2 and DDS cannot say {gamma}, so that needs a folder")
            }
            (Some(color), Some(format)) if is_texture && format.dxgi(color).is_none() => {
                format!("engines have no {format} that is {color}")
            }
            _ if stored.zstd.is_some() && container != Container::Ktx2 => {
                "--zstd is for KTX2".into()
            }
            _ if header.is_some() && container != Container::Dds => {
                "--dds-header is for DDS".into()
            }
            (_, Some(Format::Bc7)) if header == Some(DdsHeader::Legacy) => {
                "the legacy DDS header cannot hold bc7".into()
            }
            _ => String::new(),
        };
        if !cause.is_empty() {
            return Err(Usage(format!("{}: {cause}", output.display())));
        }

        let mut options = with_pixel_flags!(MipOptions::new(), *pixels)
            .filter(self.filter.into())
            .round(self.round.into())
            .levels(self.levels.unwrap_or(u32::MAX))
            .swizzle(stored.swizzle.unwrap_or_default())
            .flip_green(kind.flip_green)
            .flip_y(stored.flip_y)
            .bleed(kind.bleed)
            .tint_levels(self.tint_levels)
            .quality(self.blocks.quality.into())
            .clamp(self.blocks.clamp);
        let mut save = SaveOptions::new().dds_header(header.unwrap_or_default());
        if let Some(side) = self.max_size {
            options = options.max_size(side);
        }
        if let Some(threshold) = kind.coverage {
            options = options.coverage(threshold);
        }
        if let Some(normal) = kind.normal {
            options = options.normal(normal.into());
        }
        if let Some(format) = format {
            options = options.format(format);
        }
        if let Some(fit) = self.blocks.fit {
            options = options.fit(fit.into());
        }
        if let Some(level) = stored.zstd {
            save = save.zstd(level);
        }
        options.check()?;
        let implies_data = kind.normal.is_some()
            || matches!(self.filter.into(), Filter::Min | Filter::Max)
            || matches!(format, Some(Format::R8 | Format::Rg8 | Format::Bc4 | Format::Bc5));
        Ok(MipTask {
            save,
            is_legacy: header == Some(DdsHeader::Legacy),
            format,
            is_normal: kind.normal.is_some(),
            is_swizzled: stored.swizzle.is_some(),
            ..MipTask::new(options, container, pixels, implies_data)
        })
    }

    fn clash(&self) -> Clash {
        let is_premultiplied =
            matches!(self.pixels.alpha, Some(AlphaFlag::Premultiply | AlphaFlag::Premultiplied));
        let lacks_alpha =
            self.stored.format.is_some_and(|format| !Format::from(format).has_alpha());
        match self.kind.bleed || self.kind.coverage.is_some() {
            true if is_premultiplied => Clash::Mutual,
            true if lacks_alpha || self.kind.normal.is_some() => Clash::CutOutYields,
            _ => Clash::None,
        }
    }

    fn extension(_input: &Path) -> Option<&OsStr> {
        Some("ktx2".as_ref())
    }
}

impl Flags for PyramidFlags {
    type Task = MipTask;

    fn task(&self, output: &Path) -> Result<MipTask, Usage> {
        if Container::of(output).ok() != Some(Container::Folder) {
            return Err(no_texture(output));
        }
        let options = MipOptions::new()
            .filter(self.filter.into())
            .levels(self.levels)
            .round(self.round.into());
        let options = with_pixel_flags!(options, self.pixels);
        options.check()?;
        Ok(MipTask::new(
            options,
            Container::Folder,
            &self.pixels,
            matches!(self.filter.into(), Filter::Min | Filter::Max),
        ))
    }

    fn extension(_input: &Path) -> Option<&OsStr> {
        None
    }
}

pub fn no_texture(output: &Path) -> Usage {
    Usage(format!(
        "{}: a pyramid is a folder; `oxel mip --filter` makes textures",
        output.display()
    ))
}
