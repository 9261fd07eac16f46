//! The `oxel` command, which parses flags and prints results. It is not part of the library's API.

mod common;
mod convert;
mod describe;
mod env;
mod errors;
mod files;
mod flags;
mod fractal;
mod gltf;
mod info;
mod inspect;
mod kuwahara;
mod material;
mod memory;
mod mip;
mod movie;
mod packaging;
mod progress;
mod resample;
mod stdio;
mod tessellate;
mod usage;
mod video;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::common::Common;
use self::errors::Usage;
pub use self::memory::Allocator;
use self::progress::StatusLine;
use crate::batch::Operation;

/// GPU imaging with every kernel written in Rust, and bit-identical results on the CPU.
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
    Gltf(gltf::GltfArgs),
    Pack(material::PackArgs),
    Normal(material::NormalArgs),
    Convert(convert::ConvertArgs),
    Env(env::EnvArgs),
    Resize(resample::ResizeArgs),
    Pyramid(mip::PyramidArgs),
    Blur(resample::BlurArgs),
    Convolve(resample::ConvolveArgs),
    Kuwahara(kuwahara::KuwaharaArgs),
    Fractal(fractal::FractalArgs),
    Tessellate(tessellate::TessellateArgs),
    Info(info::InfoArgs),
    Extract(inspect::ExtractArgs),
    Compare(inspect::CompareArgs),
    /// List the NVIDIA GPUs, or say why there is none
    #[command(after_help = "Example:\n  oxel devices --json")]
    Devices,
    Completions(packaging::CompletionsArgs),
    Man(packaging::ManArgs),
}

/// The driver's setting for its number of hardware queues. It takes about 10 ms to create and
/// destroy each one, and the default is 8.
const QUEUES_VARIABLE: &str = "CUDA_DEVICE_MAX_CONNECTIONS";

/// Runs the process's command line.
///
/// # Safety
/// The process must have no other thread, because this sets an environment variable.
pub unsafe fn main() -> ExitCode {
    memory::exit_when_a_thread_lacks_memory();
    // SAFETY: The caller guarantees that there is no other thread.
    unsafe { exit_status(std::env::args_os()) }.into()
}

/// Runs a command line like [`run`], prints any error, and returns the exit status.
///
/// # Safety
/// The process must have no other thread, because this sets an environment variable.
pub unsafe fn exit_status(words: impl IntoIterator<Item = OsString>) -> u8 {
    let run = |matches: ArgMatches| {
        let bakes = matches!(
            matches.subcommand_name(),
            Some("mip" | "gltf" | "pack" | "normal" | "convert")
        );
        if bakes && std::env::var_os(QUEUES_VARIABLE).is_none() {
            // SAFETY: The caller guarantees that no other thread can be reading the environment.
            unsafe { std::env::set_var(QUEUES_VARIABLE, "2") };
        }
        run_parsed(&matches)
    };
    let Err(error) = parse(words).and_then(run) else { return 0 };
    if let Some(error) = error.downcast_ref::<clap::Error>() {
        error.exit();
    }
    common::print_error(&error);
    if error.is::<Usage>() { 2 } else { 1 }
}

/// Runs a command line, whose first word is the program's name.
pub fn run(words: impl IntoIterator<Item = OsString>) -> anyhow::Result<()> {
    run_parsed(&parse(words)?)
}

fn parse(words: impl IntoIterator<Item = OsString>) -> anyhow::Result<ArgMatches> {
    let words = Vec::from_iter(words);
    // A negative number is then refused as a value, and not as an unknown flag.
    let mut oxel = Cli::command().mut_subcommands(|command| command.allow_negative_numbers(true));
    usage::require_attached_values(&oxel, &words)?;
    oxel.try_get_matches_from_mut(&words).map_err(|error| usage::reworded(error, &oxel, &words))
}

fn run_parsed(matches: &ArgMatches) -> anyhow::Result<()> {
    let Cli { command, mut common } = Cli::from_arg_matches(matches)?;
    let (_, flags) = matches.subcommand().expect("clap requires a command");
    common.start_threads()?;
    common.status = StatusLine::new(!common.quiet);
    common.status.during(|| run_command(command, flags, &common))
}

fn run_command(command: Command, flags: &ArgMatches, common: &Common) -> anyhow::Result<()> {
    match command {
        Command::Mip(args) => args.run(flags, common),
        Command::Gltf(args) => args.files.request(Operation::Gltf, flags, common).run(),
        Command::Pack(args) => args.run(flags, common),
        Command::Normal(args) => args.files.request(Operation::Normal, flags, common).run(),
        Command::Convert(args) => args.files.request(Operation::Convert, flags, common).run(),
        Command::Env(args) => args.run(flags, common),
        Command::Resize(args) => args.files.request(Operation::Resize, flags, common).run(),
        Command::Pyramid(args) => args.files.request(Operation::Pyramid, flags, common).run(),
        Command::Blur(args) => args.files.request(Operation::Blur, flags, common).run(),
        Command::Convolve(args) => args.files.request(Operation::Convolve, flags, common).run(),
        Command::Kuwahara(args) => args.run(flags, common),
        Command::Fractal(args) => args.run(common),
        Command::Tessellate(args) => args.run(common),
        Command::Info(args) => args.run(common),
        Command::Extract(args) => args.run(common),
        Command::Compare(args) => args.run(common),
        Command::Devices => {
            let (lines, json) = describe::devices();
            common.report(&lines, &json)
        }
        Command::Completions(args) => args.run(Cli::command()),
        Command::Man(args) => args.run(Cli::command()),
    }
}
