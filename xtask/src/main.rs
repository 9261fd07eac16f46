//! `cargo xtask`: builds, checks and bundles oxel.

mod bundle;
mod dist;
mod instructions;
mod ptx;
mod scaffold;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// Builds, checks and bundles oxel
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compile any changed kernels to PTX, then build the `oxel` binary
    Build,
    /// Compile the kernels to PTX, without building the binary
    Ptx {
        /// The PTX modules to compile, such as `mip` [default: all]
        modules: Vec<String>,
    },
    /// Add a working kernel to this workspace, with its launch code and a test
    NewKernel {
        /// The kernel's name, in snake_case
        name: String,
    },
    /// Create a separate project with a working kernel, its launch code and a test
    NewProject {
        /// The folder to create. Its name becomes the package's name
        folder: PathBuf,
        /// The git repository to get oxel from [default: this checkout's last commit]
        #[arg(long, value_name = "URL")]
        git: Option<String>,
    },
    /// Fail if the committed PTX is stale, or if ptxas finds a stack frame or a spill in it
    CheckPtx,
    /// Count the instructions of the fast functions and the 16-bit floats, against nvcc's
    Instructions,
    /// Run the benchmark; `-- --help` lists its flags
    Bench {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        flags: Vec<OsString>,
    },
    /// Regenerate the performance page's tables and charts from the saved benchmark results
    Tables {
        /// The Markdown page. The results are read from the `benchmarks` folder beside it, and the
        /// charts are written beside it [default: docs/performance.md]
        file: Option<PathBuf>,
        /// Write nothing, and fail if the page or a chart is stale
        #[arg(long)]
        check: bool,
    },
    /// Build the tests, the benchmark and `oxel` into `bundle/`, to run on a GPU machine without
    /// Rust
    Bundle,
    /// Build a release archive in `target/dist`: the binary, completions, man pages and licences
    Dist {
        /// The target to build for. Cargo must be able to run its programs, with a runner such as
        /// Wine if need be. For Windows the archive is a .zip [default: this machine]
        #[arg(long, value_name = "TRIPLE")]
        target: Option<String>,
    },
}

fn main() -> ExitCode {
    let Err(error) = run_task(Task::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run_task(task: Task) -> Result<()> {
    match task {
        Task::Build => {
            ptx::build(&[])?;
            run(&mut cargo(&["build", "--release", "--package=oxel"]))
        }
        Task::Ptx { modules } => ptx::build(&modules),
        Task::NewKernel { name } => scaffold::kernel(&name),
        Task::NewProject { folder, git } => scaffold::project(&folder, git.as_deref()),
        Task::CheckPtx => ptx::check(),
        Task::Instructions => instructions::compare(),
        Task::Bench { flags } => {
            ptx::build(&[])?;
            run(&mut cargo(&["build", "--release", "--package=oxel", "--package=oxel-bench"]))?;
            run(Command::new(target_dir().join("release/oxel-bench")).args(flags))
        }
        Task::Tables { file, check } => {
            let page = file.unwrap_or_else(|| root().join("docs/performance.md"));
            if check { oxel_report::check_page(&page) } else { oxel_report::update_page(&page) }
        }
        Task::Bundle => ptx::build(&[]).and_then(|()| bundle::make()),
        Task::Dist { target } => dist::make(target.as_deref()),
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments).current_dir(root());
    cargo
}

fn run(command: &mut Command) -> Result<()> {
    let status =
        command.status().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(status.success(), "{:?} failed ({status})", command.get_program());
    Ok(())
}
