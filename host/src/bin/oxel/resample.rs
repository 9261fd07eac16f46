//! `oxel resize`, `oxel blur` and `oxel convolve`.

use std::path::Path;

use anyhow::Result;
use oxel::{FileFormat, ResampleOptions, Size};

use crate::batch::Files;
use crate::common::width_by_height;
use crate::errors::Usage;
use crate::picture;
use crate::pixels::{FilterFlag, PixelFlags, with_pixel_flags};
use crate::task::{Flags, Job, Made, Task};

/// Make an image larger or smaller
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  oxel resize photo.jpg -o small.png --width 800\n  \
        oxel resize sprite.png -o big.png --scale 4 --filter nearest",
    allow_negative_numbers = true
)]
pub struct ResizeArgs {
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub flags: ResizeFlags,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("to").required(true).multiple(true))]
pub struct ResizeFlags {
    /// The new size
    #[arg(long, value_name = "WxH", group = "to", value_parser = width_by_height, conflicts_with_all = ["width", "height", "scale"])]
    size: Option<(u32, u32)>,
    /// The new width; alone, it keeps the aspect
    #[arg(long, value_name = "W", group = "to")]
    width: Option<u32>,
    /// The new height; alone, it keeps the aspect
    #[arg(long, value_name = "H", group = "to")]
    height: Option<u32>,
    /// What to multiply both sides by
    #[arg(long, value_name = "S", group = "to", conflicts_with_all = ["width", "height"])]
    scale: Option<f64>,
    /// The filter
    #[arg(long, default_value = "auto")]
    filter: FilterFlag,
    #[command(flatten)]
    pixels: PixelFlags,
}

/// Blur an image with a Gaussian
#[derive(clap::Args)]
#[command(after_help = "Example:\n  oxel blur photo.jpg -o soft.png --sigma 3")]
pub struct BlurArgs {
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub flags: BlurFlags,
}

#[derive(clap::Args)]
pub struct BlurFlags {
    /// The standard deviation, in pixels: 0 to 100000
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    sigma: f64,
    #[command(flatten)]
    pixels: PixelFlags,
}

/// Filter an image with your own kernel along each axis
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  oxel convolve in.png -o sharp.png --kernel -0.25,1.5,-0.25\n  \
    oxel convolve in.png -o half.png --kernel 0.125,0.375,0.375,0.125 --decimate\n  \
    oxel convolve height.png -o slope.exr --data --kernel -1,0,1 --kernel-y 1,2,1"
)]
pub struct ConvolveArgs {
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub flags: ConvolveFlags,
}

#[derive(clap::Args)]
pub struct ConvolveFlags {
    /// The weights, from left to right; they are not normalised
    #[arg(long, value_name = "A,B,C", allow_hyphen_values = true, value_parser = kernel)]
    kernel: Kernel,
    /// The weights from top to bottom [default: the same]
    #[arg(long, value_name = "A,B,C", allow_hyphen_values = true, value_parser = kernel)]
    kernel_y: Option<Kernel>,
    /// Keep every second texel along each axis
    #[arg(long)]
    decimate: bool,
    #[command(flatten)]
    pixels: PixelFlags,
}

#[derive(Clone)]
struct Kernel(Vec<f64>);

fn kernel(text: &str) -> Result<Kernel, String> {
    let weight = |text: &str| text.trim().parse().map_err(|_| format!("`{text}` is not a number"));
    text.trim().split_terminator(',').map(weight).collect::<Result<_, _>>().map(Kernel)
}

impl Flags for ResizeFlags {
    type Task = ResampleOptions;

    fn task(&self, output: &Path) -> Result<ResampleOptions, Usage> {
        let (width, height) = self.size.unzip();
        let size = match (width.or(self.width), height.or(self.height)) {
            (Some(width), Some(height)) => Size::Exact(width, height),
            (Some(width), None) => Size::Width(width),
            (None, Some(height)) => Size::Height(height),
            (None, None) => Size::Scale(self.scale.expect("clap requires one")),
        };
        task(ResampleOptions::resize(size, self.filter.into()), &self.pixels, output)
    }
}

impl Flags for BlurFlags {
    type Task = ResampleOptions;

    fn task(&self, output: &Path) -> Result<ResampleOptions, Usage> {
        task(ResampleOptions::blur(self.sigma), &self.pixels, output)
    }
}

impl Flags for ConvolveFlags {
    type Task = ResampleOptions;

    fn task(&self, output: &Path) -> Result<ResampleOptions, Usage> {
        let (Kernel(x), Kernel(y)) = (&self.kernel, self.kernel_y.as_ref().unwrap_or(&self.kernel));
        let options =
            if self.decimate { ResampleOptions::decimate } else { ResampleOptions::convolve };
        task(options(x, y), &self.pixels, output)
    }
}

fn task(
    options: ResampleOptions,
    pixels: &PixelFlags,
    output: &Path,
) -> Result<ResampleOptions, Usage> {
    let options = with_pixel_flags!(options, *pixels).for_file(FileFormat::of(output)?);
    options.check()?;
    Ok(options)
}

impl Task for ResampleOptions {
    fn run(&self, job: &mut Job) -> Result<Made> {
        let options = self.clone().max_pixels(job.max_pixels);
        picture::filter(job, |device, source| device.resample(source, &options))
    }
}
