//! `oxel mip` and `oxel pyramid`.

mod flags;
mod names;
mod task;

use anyhow::Result;
use oxel::{Container, Layers};

use self::flags::{MipFlags, PyramidFlags};
use crate::batch::Files;
use crate::common::Common;
use crate::errors::Usage;
use crate::task::run_alone;

/// Make mip chains: a .ktx2 or .dds texture, a folder/ of levels, or a folder of textures
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel mip leaves.png -o leaves.ktx2 --coverage 0.5\n  \
    oxel mip rock.jpg -o rock.dds --format bc7 --filter kaiser --wrap repeat\n  \
    oxel mip px.png nx.png py.png ny.png pz.png nz.png -o sky.ktx2 --cube\n  \
    oxel mip art -o baked --rules textures.toml")]
pub struct MipArgs {
    #[command(flatten)]
    files: Files,
    /// The inputs are the layers of one array
    #[arg(long, help_heading = "Layers")]
    array: bool,
    /// The inputs are a cube's faces: +X, -X, +Y, -Y, +Z, -Z; with --array, those of several cubes
    #[arg(long, help_heading = "Layers")]
    cube: bool,
    #[command(flatten)]
    flags: MipFlags,
}

/// Halve an image again and again, into a folder of level_0.png, level_1.png, ...
#[derive(clap::Args)]
#[command(after_help = "Example:\n  oxel pyramid photo.jpg -o levels --levels 4")]
pub struct PyramidArgs {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    flags: PyramidFlags,
}

impl MipArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        let (Self { files, flags, .. }, count) = (&self, self.files.inputs.len() as u32);
        for input in &files.inputs {
            if let Some(word) = input.to_str()
                && let Some(flag) = flags.optional_value_of(word)
                && !input.exists()
            {
                Err(Usage(format!("there is no file `{word}`: write {flag}={word}")))?;
            }
        }
        let layers = match (self.array, self.cube) {
            (false, false) if files.is_batch(true) => return files.run_batch(flags, common),
            (false, false) => return files.run_one(flags, &files.output, common),
            (true, false) => Layers::Array(count),
            (false, true) => Layers::Cube,
            (true, true) => Layers::CubeArray(count / Layers::Cube.count()),
        };
        if layers.count() != count {
            Err(Usage(format!("a cube has six faces, +X -X +Y -Y +Z -Z, and {count} were given")))?;
        }
        let Some(task) = files.task(flags, &files.output, common)? else { return Ok(()) };
        run_alone(&task.with_layers(layers)?, &files.inputs, &files.output, common)
    }
}

impl PyramidArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self { files, flags } = self;
        if matches!(Container::of(&files.output), Ok(Container::Ktx2 | Container::Dds)) {
            Err(flags::no_texture(&files.output))?;
        }
        if files.is_batch(true) {
            files.run_batch(&flags, common)
        } else {
            files.run_one(&flags, &files.output.join(""), common)
        }
    }
}
