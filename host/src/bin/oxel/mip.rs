//! `oxel mip` and `oxel pyramid`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;
use oxel::{Color, Container, MipOptions, Round};
use serde_json::json;

use crate::common::{Common, Usage, warn_of_stale_levels};
use crate::pixels::{FilterFlag, PixelFlags, with_pixel_flags};

/// Make an image's mip chain
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel mip leaves.png -o leaves.ktx2\n  \
    oxel mip mask.png -o mask.dds --data\n  \
    oxel mip rock.jpg -o rock.ktx2 --filter kaiser --wrap repeat")]
pub struct MipArgs {
    /// A PNG, JPEG, TGA, BMP, TIFF, WebP, HDR or EXR file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// A .ktx2 or .dds file, or a folder for level_0.png, level_1.png, ... if it ends in /
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The filter
    #[arg(long, default_value = "box")]
    filter: FilterFlag,
    /// Stop after at most this many levels, level 0 included [default: down to 1x1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    levels: Option<u32>,
    /// How an odd side is halved; only a folder can hold `up`
    #[arg(long, default_value = "down")]
    round: RoundFlag,
    #[command(flatten)]
    pixels: PixelFlags,
}

/// Halve an image again and again, into a folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  oxel pyramid photo.jpg -o levels --levels 4")]
pub struct PyramidArgs {
    /// A PNG, JPEG, TGA, BMP, TIFF, WebP, HDR or EXR file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The folder for level_0.png, level_1.png, ..., which are .exr for floats
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The filter
    #[arg(long, default_value = "lanczos3")]
    filter: FilterFlag,
    /// Stop after at most this many levels, level 0 included
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    levels: u32,
    /// How an odd side is halved
    #[arg(long, default_value = "down")]
    round: RoundFlag,
    #[command(flatten)]
    pixels: PixelFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum RoundFlag {
    Down,
    Up,
}

impl PyramidArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self { input, output, filter, levels, round, pixels } = self;
        if matches!(Container::of(&output), Ok(Container::Ktx2 | Container::Dds)) {
            let output = output.display();
            Err(Usage(format!(
                "{output}: a pyramid is a folder; `oxel mip --filter` makes textures"
            )))?;
        }
        let (output, levels) = (output.join(""), Some(levels));
        run(&MipArgs { input, output, filter, levels, round, pixels }, common)
    }
}

impl MipArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        run(&self, common)
    }

    fn options(&self) -> MipOptions {
        let round = if self.round == RoundFlag::Up { Round::Up } else { Round::Down };
        let options = MipOptions::new().filter(self.filter.into()).round(round);
        with_pixel_flags!(options.levels(self.levels.unwrap_or(u32::MAX)), self.pixels)
    }
}

fn run(args: &MipArgs, common: &Common) -> Result<()> {
    let (input, output) = (args.input.display(), args.output.display());
    let container = Container::of(&args.output).map_err(Usage::from)?;
    if container != Container::Folder {
        if args.round == RoundFlag::Up {
            Err(Usage(format!(
                "{output}: KTX2 and DDS round sizes down, so --round up needs a folder"
            )))?;
        }
        if let Some(gamma @ Color::Gamma(_)) = args.pixels.output_color {
            Err(Usage(format!(
                "{output}: KTX2 and DDS cannot say {gamma}, so that needs a folder"
            )))?;
        }
    }

    let mut options = args.options();
    options.check().map_err(Usage::from)?;

    let started = Instant::now();
    let (device, image) = common.open(&args.input)?;
    let read = started.elapsed();

    if container == Container::Folder {
        options = options.format(image.info().format()); // A picture holds what a texture cannot.
    }
    let chain = device.mip(&image, &options).with_context(|| input.to_string())?;
    let made = started.elapsed();
    chain.save(&args.output)?;

    if container == Container::Folder {
        warn_of_stale_levels(&args.output, chain.levels().len(), common);
    }
    if common.verbose {
        let (mip, write) = (made - read, started.elapsed() - made);
        common.note(&format!("read {read:.1?}, mip {mip:.1?}, write {write:.1?}"));
    }
    let (width, height) = (image.info().width(), image.info().height());
    let (info, levels, made_on) =
        (chain.info(), chain.levels().len(), chain.made_on().unwrap_or_default());
    let (format, color, alpha) = (info.format(), info.color(), info.alpha());
    let count = if levels == 1 { "1 level".into() } else { format!("{levels} levels") };
    let line = format!(
        "{output}: {width}x{height}, {count}, {format} {color}, alpha {alpha}, on {made_on}"
    );
    let json = json!({
        "input": input.to_string(),
        "output": output.to_string(),
        "width": width,
        "height": height,
        "levels": levels,
        "format": format.to_string(),
        "color": color.to_string(),
        "alpha": alpha.to_string(),
        "device": made_on,
    });
    common.report(&[line], &json)
}
