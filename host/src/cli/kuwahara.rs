//! `oxel kuwahara`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ArgMatches;

use super::common::Common;
use super::errors::Usage;
use super::files::Files;
use super::stdio::is_dash;
use super::{flags, video};
use crate::batch::value::Value;
use crate::batch::{Operation, kuwahara_options};

/// Turn a photograph or a video into a painting whose strokes follow its edges
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel kuwahara photo.jpg -o painting.png\n  \
        oxel kuwahara rock.png -o painted.png --levels 1 --radius 8 --wrap repeat\n  \
        ffmpeg -i in.mp4 -f rawvideo -pix_fmt rgba - | oxel kuwahara - -o - --raw 1920x1080 |\n    \
        ffmpeg -f rawvideo -pix_fmt rgba -s 1920x1080 -r 30 -i - out.mp4")]
#[command(args = flags::of(Operation::Kuwahara))]
pub struct KuwaharaArgs {
    #[command(flatten)]
    files: Files,
    /// Treat IN and OUT as raw 8-bit RGBA frames of this size; - means stdin or stdout
    #[arg(long, value_name = "WxH", value_parser = <[u32; 2]>::parse, conflicts_with = "dry_run")]
    raw: Option<[u32; 2]>,
    /// Also write each level's colour, flow field and anisotropy as images in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "raw")]
    dump: Option<PathBuf>,
}

impl KuwaharaArgs {
    pub fn run(self, flags: &ArgMatches, common: &Common) -> Result<()> {
        let Self { files, raw, dump } = self;
        let request = files.request(Operation::Kuwahara, flags, common);
        if let Some(size) = raw {
            let options = kuwahara_options(&request.settings).map_err(Usage::from)?;
            let input = files.only_input("--raw")?;
            return video::run(input, &files.output, size, common, |info, frames| {
                Ok(Box::new(common.device()?.kuwahara_frames(info, frames, &options)?))
            });
        }
        if files.inputs().any(|input| is_dash(input)) || is_dash(&files.output) {
            Err(Usage("- is for raw frames, and needs their size: --raw WxH".into()))?;
        }
        let Some(folder) = dump else { return request.run() };
        files.only_input("--dump")?;
        let Some(task) = request.task(&files.output)? else { return Ok(()) };
        request.run_task(task.dumping_levels(folder)?)
    }
}
