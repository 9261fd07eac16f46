//! `oxel gltf`.

use super::files::Files;
use super::flags;
use crate::batch::Operation;

/// Bake the textures of a glTF model to KTX2, and keep the rest as it is
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel gltf chair.gltf -o web/chair.glb\n  \
    oxel gltf chair.glb -o small.glb --max-size 1024 --rdo=2\n  \
    oxel gltf models -o web --container glb --rules slots.toml")]
#[command(args = flags::of(Operation::Gltf))]
#[command(mut_arg("inputs", |arg| arg.help(".gltf or .glb files, or folders of them")))]
pub struct GltfArgs {
    #[command(flatten)]
    pub files: Files,
}
