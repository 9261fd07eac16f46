//! `oxel kuwahara`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use oxel::{Error, FileFormat, KuwaharaLevel, KuwaharaOptions};
use rayon::prelude::*;

use crate::batch::Files;
use crate::common::{Common, width_by_height};
use crate::errors::Usage;
use crate::folders::{create_folder, stale_levels};
use crate::inputs::spare;
use crate::pixels::{PixelFlags, with_pixel_flags};
use crate::sink::is_dash;
use crate::task::{Flags, Job, Made, Task, run_alone};
use crate::{picture, video};

/// Turn a photograph or a video into a painting whose strokes follow its edges
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  oxel kuwahara photo.jpg -o painting.png\n  \
        oxel kuwahara rock.png -o painted.png --levels 1 --radius 8 --wrap repeat\n  \
        ffmpeg -i in.mp4 -f rawvideo -pix_fmt rgba - | oxel kuwahara - -o - --raw 1920x1080 |\n    \
        ffmpeg -f rawvideo -pix_fmt rgba -s 1920x1080 -r 30 -i - out.mp4",
    allow_negative_numbers = true
)]
pub struct KuwaharaArgs {
    #[command(flatten)]
    files: Files,
    /// IN and OUT are bare 8-bit RGBA frames of this size, and - is stdin or stdout
    #[arg(long, value_name = "WxH", value_parser = width_by_height)]
    raw: Option<(u32, u32)>,
    /// Also write each level's colour, flow field and anisotropy as pictures in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "raw")]
    dump: Option<PathBuf>,
    #[command(flatten)]
    flags: KuwaharaFlags,
}

#[derive(clap::Args)]
struct KuwaharaFlags {
    #[command(flatten)]
    strokes: Strokes,
    #[command(flatten)]
    pixels: PixelFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Strokes, with the symbols of Kyprianidis (2011)")]
struct Strokes {
    /// Their size on each level, in pixels (r): 1 to 64
    #[arg(long, value_name = "R", default_value_t = 5.0)]
    radius: f64,
    /// How many sizes there are, each twice the last (the pyramid's levels): 1 to 16
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = whole)]
    levels: u32,
    /// How crisp their borders are (q): 0, which only blurs, to 32
    #[arg(long, value_name = "Q", default_value_t = 8.0)]
    sharpness: f64,
    /// How far they stretch along edges (1/α): 0, which keeps them round, to 4
    #[arg(long, value_name = "E", default_value_t = 1.0)]
    eccentricity: f64,
    /// The directions in which a pixel looks for even colour (N): 4 or 8
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = whole)]
    sectors: u32,
    /// Over how many pixels their direction is evened out (ρ): 0 to 32
    #[arg(long, value_name = "S", default_value_t = 2.0)]
    smoothing: f64,
    /// How much colour may vary and still count as even (τw): 0.0001 to 1
    #[arg(long, value_name = "T", default_value_t = 0.02)]
    noise: f64,
    /// How readily small ones are painted over large ones (ps): 0 to 100
    #[arg(long, value_name = "D", default_value_t = 0.5)]
    detail: f64,
    /// What that is multiplied by for each larger size (pd): 0.1 to 10
    #[arg(long, value_name = "G", default_value_t = 1.25)]
    detail_growth: f64,
    /// How much detail an area needs before it gets any small ones (τv): 0 to 10
    #[arg(long, value_name = "T", default_value_t = 0.1)]
    detail_threshold: f64,
}

fn whole(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .map_err(|_| "expected a whole number: levels is from 1 to 16, and sectors is 4 or 8")
}

impl KuwaharaArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self { files, raw, dump, flags } = self;
        if let Some(size) = raw {
            let options = flags.options()?;
            return video::run(
                files.only_input("--raw")?,
                &files.output,
                size,
                common,
                |info, frames| {
                    Ok(Box::new(common.device()?.kuwahara_frames(info, frames, &options)?))
                },
            );
        }
        if files.inputs.iter().any(|input| is_dash(input)) || is_dash(&files.output) {
            Err(Usage("- is for raw frames, and needs their size: --raw WxH".into()))?;
        }
        let Some(folder) = dump else { return files.run(&flags, common) };
        spare(&[files.only_input("--dump")?], &folder)?;
        run_alone(&Dump(flags.task(&files.output)?, folder), &files.inputs, &files.output, common)
    }
}

impl KuwaharaFlags {
    fn options(&self) -> Result<KuwaharaOptions, Usage> {
        let options = with_pixel_flags!(self.strokes.options(), self.pixels);
        options.check()?;
        Ok(options)
    }
}

impl Flags for KuwaharaFlags {
    type Task = KuwaharaOptions;

    fn task(&self, output: &Path) -> Result<KuwaharaOptions, Usage> {
        Ok(self.options()?.for_file(FileFormat::of(output)?))
    }
}

impl Task for KuwaharaOptions {
    fn run(&self, job: &mut Job) -> Result<Made> {
        picture::filter(job, |device, source| device.kuwahara(source, self))
    }
}

/// A painting, with its levels' pictures in a folder.
#[derive(Debug)]
struct Dump(KuwaharaOptions, PathBuf);

impl Task for Dump {
    fn run(&self, job: &mut Job) -> Result<Made> {
        let (Self(options, folder), mut stale) = (self, None);
        let made = picture::filter(job, |device, source| {
            create_folder(folder).map_err(|error| Error::File {
                path: folder.clone(),
                cause: Box::new(error.into()),
            })?;
            let (image, levels) = device.kuwahara_levels(source, options)?;
            drop(device);
            save(&levels, folder)?;
            stale = stale_levels(folder, levels.len());
            Ok(image)
        });
        job.warnings.extend(stale);
        made
    }
}

impl Strokes {
    fn options(&self) -> KuwaharaOptions {
        KuwaharaOptions::new()
            .radius(self.radius)
            .levels(self.levels)
            .sharpness(self.sharpness)
            .eccentricity(self.eccentricity)
            .sectors(self.sectors)
            .smoothing(self.smoothing)
            .noise(self.noise)
            .detail(self.detail)
            .detail_growth(self.detail_growth)
            .detail_threshold(self.detail_threshold)
    }
}

fn save(levels: &[KuwaharaLevel], folder: &Path) -> oxel::Result<()> {
    levels.par_iter().enumerate().try_for_each(|(number, level)| {
        [("color", &level.color), ("flow", &level.flow), ("anisotropy", &level.anisotropy)]
            .into_par_iter()
            .try_for_each(|(name, picture)| {
                picture.save(folder.join(format!("level_{number}_{name}.png")))
            })
    })
}
