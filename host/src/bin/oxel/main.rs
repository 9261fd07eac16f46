//! The `oxel` command.

mod common;
mod devices;
mod fractal;
mod kuwahara;
mod mip;
mod movie;
mod picture;
mod pixels;
mod progress;
mod resample;
mod sink;
mod tessellate;
mod video;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::common::{Common, Usage};

/// GPU imaging with every kernel written in Rust, and the same bytes on the CPU.
#[derive(Parser)]
#[command(
    name = "oxel",
    version,
    after_help = "Examples:\n  oxel mip leaves.png -o leaves.ktx2\n  \
    oxel resize photo.jpg -o small.png --width 800"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    Mip(mip::MipArgs),
    Resize(resample::ResizeArgs),
    Pyramid(mip::PyramidArgs),
    Blur(resample::BlurArgs),
    Convolve(resample::ConvolveArgs),
    Kuwahara(kuwahara::KuwaharaArgs),
    Fractal(fractal::FractalArgs),
    Tessellate(tessellate::TessellateArgs),
    /// List the NVIDIA GPUs, or say why there is none
    #[command(after_help = "Example:\n  oxel devices --json")]
    Devices,
}

fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    let outcome = common.start_threads().and_then(|()| match command {
        Command::Mip(args) => args.run(&common),
        Command::Resize(args) => args.run(&common),
        Command::Pyramid(args) => args.run(&common),
        Command::Blur(args) => args.run(&common),
        Command::Convolve(args) => args.run(&common),
        Command::Kuwahara(args) => args.run(&common),
        Command::Fractal(args) => args.run(&common),
        Command::Tessellate(args) => args.run(&common),
        Command::Devices => devices::run(&common),
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "oxel: {}", common::one_line(&format!("{error:#}")));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
