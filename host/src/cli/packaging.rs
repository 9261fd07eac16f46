//! `oxel completions` and `oxel man`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Command;
use clap_complete::Shell;

use crate::base::pending::create_folder;
use crate::cli::common::ignore_broken_pipe;

/// Print a shell completion script for oxel
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(oxel completions bash)")]
pub struct CompletionsArgs {
    /// The shell to write the script for
    #[arg(ignore_case = true)]
    shell: Shell,
}

/// Write a man page for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  oxel man -o ~/.local/share/man/man1")]
pub struct ManArgs {
    /// The folder to write the pages to
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl CompletionsArgs {
    pub fn run(self, mut oxel: Command) -> Result<()> {
        // Generate into a buffer, because `clap_complete` panics if the pipe is closed.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut oxel, "oxel", &mut script);
        ignore_broken_pipe(io::stdout().write_all(&script)).context("stdout")
    }
}

impl ManArgs {
    pub fn run(self, oxel: Command) -> Result<()> {
        create_folder(&self.output)
            .and_then(|()| clap_mangen::generate_to(oxel, &self.output))
            .with_context(|| self.output.display().to_string())
    }
}
