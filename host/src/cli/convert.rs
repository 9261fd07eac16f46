//! `oxel convert`.

use super::files::Files;
use super::flags;
use crate::batch::Operation;

/// Change a texture's container, format or supercompression, and keep its levels
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel convert rock.dds -o rock.ktx2 --zstd\n  \
    oxel convert sky.ktx2 -o sky_bc6h.ktx2 --format bc6h\n  \
    oxel convert old -o new --container ktx2")]
#[command(args = flags::of(Operation::Convert))]
#[command(mut_arg("inputs", |arg| arg.help("KTX2, DDS or ASTC files, or folders of them")))]
pub struct ConvertArgs {
    #[command(flatten)]
    pub files: Files,
}
