//! `oxel resize`, `oxel blur` and `oxel convolve`.

use super::files::Files;
use super::flags;
use crate::batch::Operation;

/// Make an image larger or smaller
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel resize photo.jpg -o small.png --width 800\n  \
        oxel resize sprite.png -o big.png --scale 4 --filter nearest")]
#[command(args = flags::of(Operation::Resize), group = flags::sizes())]
pub struct ResizeArgs {
    #[command(flatten)]
    pub files: Files,
}

/// Blur an image with a Gaussian
#[derive(clap::Args)]
#[command(after_help = "Example:\n  oxel blur photo.jpg -o soft.png --sigma 3")]
#[command(args = flags::of(Operation::Blur))]
pub struct BlurArgs {
    #[command(flatten)]
    pub files: Files,
}

/// Convolve an image with your own separable kernel
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  oxel convolve in.png -o sharp.png --kernel -0.25,1.5,-0.25\n  \
    oxel convolve in.png -o half.png --kernel 0.125,0.375,0.375,0.125 --decimate\n  \
    oxel convolve height.png -o slope.exr --data --kernel -1,0,1 --kernel-y 1,2,1"
)]
#[command(args = flags::of(Operation::Convolve))]
pub struct ConvolveArgs {
    #[command(flatten)]
    pub files: Files,
}
