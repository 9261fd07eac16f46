//! `oxel pack` and `oxel normal`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ArgMatches;

use super::common::Common;
use super::errors::Usage;
use super::files::{Files, run_task};
use super::flags;
use crate::batch::{Operation, Task};

/// Pack channels from several images into one image or texture, as exact data
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    oxel pack --r ao.png --g rough.jpg --b metal.png:r -o orm.png\n  \
    oxel pack --r 1 --g gloss.png:-r --b 0 -o orm.ktx2 --target web --roughness-from normal.png")]
#[command(args = flags::of(Operation::Pack))]
pub struct PackArgs {
    /// An image such as .png, or a .ktx2, .dds or .astc texture, which takes the flags of
    /// `oxel mip`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Show the options that the output would be written with, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl PackArgs {
    pub fn run(self, flags: &ArgMatches, common: &Common) -> Result<()> {
        let task = Task::pack(&flags::settings(Operation::Pack, flags), self.output);
        run_task(task.map_err(Usage::from)?, self.dry_run, common)
    }
}

/// Make a normal map from a height map, as an image or a texture
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  oxel normal height.png -o normal.png --strength 20 --wrap repeat\n  \
    oxel normal height.exr -o normal.dds --format bc5 --flip-green"
)]
#[command(args = flags::of(Operation::Normal))]
pub struct NormalArgs {
    #[command(flatten)]
    pub files: Files,
}
