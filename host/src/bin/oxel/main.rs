//! The `oxel` command.

mod common;
mod devices;
mod mip;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::common::{Common, Usage};

/// GPU imaging with every kernel written in Rust, and the same bytes on the CPU.
#[derive(Parser)]
#[command(name = "oxel", version, after_help = "Example:\n  oxel mip leaves.png -o leaves.ktx2")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    Mip(mip::Args),
    /// List the NVIDIA GPUs, or say why there is none
    #[command(after_help = "Example:\n  oxel devices --json")]
    Devices,
}

fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    let outcome = common.start_threads().and_then(|()| match command {
        Command::Mip(args) => mip::run(&args, &common),
        Command::Devices => devices::run(&common),
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "oxel: {}", common::one_line(&format!("{error:#}")));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
