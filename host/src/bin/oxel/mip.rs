//! `oxel mip`.

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use oxel::{Alpha, Chain, Color, Container, Error, Image, MipOptions, Round};
use serde_json::json;

use crate::common::{Common, Usage};

/// Make an image's mip chain
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel mip leaves.png -o leaves.ktx2\n  \
    oxel mip mask.png -o mask.dds --data\n  oxel mip photo.jpg -o levels/ --levels 4")]
pub struct Args {
    /// A PNG, JPEG, TGA, BMP, TIFF, WebP, HDR or EXR file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// A .ktx2 or .dds file, or a folder for level_0.png, level_1.png, ... if it ends in /
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The filter
    #[arg(long, default_value = "box")]
    filter: Filter,
    /// Stop after at most this many levels, level 0 included [default: down to 1x1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    levels: Option<u32>,
    /// How an odd side is halved; only a folder can hold `up`
    #[arg(long, default_value = "down")]
    round: RoundFlag,
    /// What the colour values stand for [default: srgb, but linear for 16-bit grey and floats]
    #[arg(long)]
    color: Option<ColorFlag>,
    /// What alpha means [default: weighted, but premultiplied for EXR]
    #[arg(long, value_name = "MODE")]
    alpha: Option<AlphaFlag>,
    /// The channels are data, such as a mask: --color linear --alpha independent
    #[arg(long, conflicts_with_all = ["color", "alpha"])]
    data: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Filter {
    /// The exact average of the area that a texel covers
    Box,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum RoundFlag {
    Down,
    Up,
}

#[derive(Clone, Copy, ValueEnum)]
enum ColorFlag {
    Srgb,
    Linear,
}

#[derive(Clone, Copy, ValueEnum)]
enum AlphaFlag {
    /// Straight in and out; colour is weighted by alpha
    Weighted,
    /// Straight in, premultiplied out
    Premultiply,
    /// Premultiplied in and out
    Premultiplied,
    /// A fourth channel of data
    Independent,
}

impl Args {
    fn options(&self) -> MipOptions {
        let Filter::Box = self.filter;
        let round = if self.round == RoundFlag::Up { Round::Up } else { Round::Down };
        let options = MipOptions::new().round(round).levels(self.levels.unwrap_or(u32::MAX));
        let options = match self.color {
            Some(ColorFlag::Srgb) => options.color(Color::Srgb),
            Some(ColorFlag::Linear) => options.color(Color::Linear),
            None => options,
        };
        match self.alpha {
            Some(AlphaFlag::Weighted) => options.alpha(Alpha::Weighted),
            Some(AlphaFlag::Premultiply) => options.alpha(Alpha::Premultiply),
            Some(AlphaFlag::Premultiplied) => options.alpha(Alpha::Premultiplied),
            Some(AlphaFlag::Independent) => options.alpha(Alpha::Independent),
            None if self.data => options.data(),
            None => options,
        }
    }
}

pub fn run(args: &Args, common: &Common) -> Result<()> {
    let (input, output) = (args.input.display(), args.output.display());
    let container = Container::of(&args.output).map_err(|error| Usage(error.to_string()))?;
    if args.round == RoundFlag::Up && container != Container::Folder {
        Err(Usage(format!(
            "{output}: KTX2 and DDS round sizes down, so --round up needs a folder"
        )))?;
    }

    let started = Instant::now();
    // A card takes about as long to open as a large file to decode.
    let (device, image) = thread::scope(|scope| {
        let device = scope.spawn(|| common.device.open());
        let image = Image::open_with_limit(&args.input, common.max_pixels);
        (device.join().expect("opening a device does not panic"), image)
    });
    let (device, image) = (device?, image.map_err(name_the_flag)?);
    let read = started.elapsed();

    let mut options = args.options();
    if container == Container::Folder {
        options = options.format(image.info().format()); // A picture holds what a texture cannot.
    }
    let chain = device.mip(&image, &options).with_context(|| input.to_string())?;
    let made = started.elapsed();
    chain.save(&args.output)?;

    if container == Container::Folder {
        warn_of_stale_levels(&args.output, &chain, common);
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

fn name_the_flag(error: Error) -> anyhow::Error {
    match &error {
        Error::File { cause, .. } if matches!(**cause, Error::TooLarge { .. }) => {
            anyhow!("{error} (--max-pixels raises it)")
        }
        _ => error.into(),
    }
}

fn warn_of_stale_levels(folder: &Path, chain: &Chain, common: &Common) {
    let level = |name: &str| name.strip_prefix("level_")?.split_once('.')?.0.parse::<usize>().ok();
    let names = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let mut stale: Vec<_> =
        names.filter(|name| level(name) >= Some(chain.levels().len())).collect();
    stale.sort_by_key(|name| level(name));
    if !stale.is_empty() {
        common.note(&format!(
            "warning: {} still has deeper levels from an earlier run: {}",
            folder.display(),
            stale.join(", ")
        ));
    }
}
