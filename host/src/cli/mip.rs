//! `oxel mip` and `oxel pyramid`.

use anyhow::Result;
use clap::ArgMatches;

use super::common::Common;
use super::errors::Usage;
use super::files::Files;
use super::flags;
use super::stdio::or_stdin;
use crate::batch::Operation;

/// Make mip chains: a .ktx2, .dds or .astc texture, a folder/ of levels, or a folder of textures
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel mip leaves.png -o leaves.ktx2 --coverage 0.5\n  \
    oxel mip rock.jpg -o rock.dds --format bc7 --filter kaiser --wrap repeat\n  \
    oxel mip rock.jpg -o rock.ktx2 --format astc6x6 --fit keep\n  \
    oxel mip rock.jpg -o rock.ktx2 --format uastc --rdo\n  \
    oxel mip px.png nx.png py.png ny.png pz.png nz.png -o sky.ktx2 --cube\n  \
    oxel mip art -o baked --target mobile\n  \
    oxel mip art -o baked --rules textures.toml")]
#[command(args = flags::of(Operation::Mip))]
pub struct MipArgs {
    #[command(flatten)]
    files: Files,
    /// Combine the inputs as the layers of one array texture
    #[arg(long, help_heading = "Layers")]
    array: bool,
    /// Combine the inputs as the faces of a cube map: +X, -X, +Y, -Y, +Z, -Z; with --array, as the
    /// faces of several cubes
    #[arg(long, help_heading = "Layers")]
    cube: bool,
}

/// Halve an image repeatedly, into a folder of level_0.png, level_1.png, ...
#[derive(clap::Args)]
#[command(after_help = "Example:\n  oxel pyramid photo.jpg -o levels --levels 4")]
#[command(args = flags::of(Operation::Pyramid))]
pub struct PyramidArgs {
    #[command(flatten)]
    pub files: Files,
}

impl MipArgs {
    pub fn run(self, flags: &ArgMatches, common: &Common) -> Result<()> {
        let files = &self.files;
        let request = files.request(Operation::Mip, flags, common);
        if !self.array && !self.cube {
            return request.run();
        }
        let Some(task) = request.task(&files.output)? else { return Ok(()) };
        let inputs = files.inputs().map(|input| or_stdin(input)).collect();
        request.run_task(task.layered(inputs, self.array, self.cube).map_err(Usage::from)?)
    }
}
