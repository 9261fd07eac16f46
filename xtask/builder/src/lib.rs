//! Compiles a crate of Rust kernels to PTX, through rustc's own `nvptx64-nvidia-cuda` back end.
//!
//! It needs the standard library's source, but no CUDA toolkit, separate LLVM, linker or nightly
//! compiler.
//!
//! ```no_run
//! // In `build.rs`:
//! let ptx = std::path::Path::new(&std::env::var_os("OUT_DIR").unwrap()).join("kernels.ptx");
//! oxel_builder::PtxBuilder::new("kernels").copy_to(ptx).build()?;
//! # Ok::<(), oxel_builder::Error>(())
//! ```

mod inputs;
mod ptx;
mod rust_src;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt, fs, io};

/// Flags that disable the passes that duplicate a call into the arms of a branch. rustc does not
/// mark any function as convergent (rust-lang/rust#137086), so these passes would also duplicate a
/// call that contains a barrier or a shuffle. Threads that took different arms would then no longer
/// reach the same instruction.
const KEEP_CONVERGENCE: [&str; 3] = [
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-simplifycfg-max-small-block-size=0",
    "-Cllvm-args=-opt-disable=callsite-splitting",
];

/// The reason why the PTX could not be built.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or a program could not be started.
    #[error("{}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    /// The crate did not compile. The compiler has printed its errors to stderr.
    #[error("{} did not compile for the GPU: see the compiler's errors above", .0.display())]
    Compile(PathBuf),
    /// The kernels call a function that is not defined in Rust, such as one from a C library.
    #[error("the kernels call `{0}`, which is not available on a GPU: implement it in Rust")]
    Undefined(String),
    /// The standard library's source is missing, and could not be fetched.
    #[error(
        "compiling kernels needs the standard library's source: run \
         `rustup component add rust-src`, or install micromamba so that the source can be fetched \
         from conda-forge"
    )]
    NoRustSrc,
}

/// Shows the plain message, because `unwrap` and a failing `main` print errors with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn io_error_at(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::Io(path.as_ref().into(), error)
}

/// The settings for compiling one crate to one PTX module.
#[derive(Clone, Debug)]
pub struct PtxBuilder {
    crate_dir: PathBuf,
    arch: String,
    feature: Option<String>,
    target_dir: Option<PathBuf>,
    copy_to: Option<PathBuf>,
}

impl PtxBuilder {
    /// Creates a builder for the crate in `crate_dir`, the folder that holds its `Cargo.toml`.
    pub fn new(crate_dir: impl Into<PathBuf>) -> Self {
        let crate_dir = crate_dir.into();
        let arch = "sm_75".into();
        Self { crate_dir, arch, feature: None, target_dir: None, copy_to: None }
    }

    /// Sets the oldest architecture that the PTX runs on. The default is `sm_75`.
    pub fn arch(self, arch: impl Into<String>) -> Self {
        Self { arch: arch.into(), ..self }
    }

    /// Enables this single cargo feature instead of the default features.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self { feature: Some(feature.into()), ..self }
    }

    /// Sets the folder for intermediate files. In a build script, the default is `ptx` in that
    /// build's target folder. Elsewhere it is `target/ptx` in the kernel crate.
    pub fn target_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { target_dir: Some(folder.into()), ..self }
    }

    /// Also copies the PTX to `file`. The file is not rewritten if it is already up to date.
    pub fn copy_to(self, file: impl Into<PathBuf>) -> Self {
        Self { copy_to: Some(file.into()), ..self }
    }

    /// Compiles whatever has changed, and returns the path of the PTX file. The compiler's messages
    /// are passed through to stderr.
    ///
    /// When called from a build script, this also tells cargo to rerun the script whenever an input
    /// of the PTX changes.
    pub fn build(self) -> Result<PathBuf, Error> {
        let out_dir = env::var_os("OUT_DIR").map(PathBuf::from);
        let target_dir = match (&self.target_dir, &out_dir) {
            (Some(folder), _) => folder.clone(),
            (None, Some(out_dir)) => find_target_dir(out_dir).join("ptx"),
            (None, None) => self.crate_dir.join("target/ptx"),
        };
        let manifest = self.crate_dir.join("Cargo.toml");
        let manifest = manifest.canonicalize().map_err(io_error_at(&manifest))?;
        let target_dir = std::path::absolute(&target_dir).map_err(io_error_at(&target_dir))?;
        fs::create_dir_all(&target_dir).map_err(io_error_at(&target_dir))?;
        let mut hasher = DefaultHasher::new();
        (&manifest, &self.feature, &self.arch).hash(&mut hasher);
        let assembly = target_dir.join(format!("{:016x}.s", hasher.finish()));

        let mut cargo = self.cargo(&manifest, &target_dir, &assembly);
        if let Some(library) = rust_src::find_or_fetch(&target_dir)? {
            cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
        }
        let output = cargo.stderr(Stdio::inherit()).output().map_err(io_error_at("cargo"))?;
        if !output.status.success() {
            return Err(Error::Compile(self.crate_dir));
        }
        // Detect a build script: cargo sets both `OUT_DIR` and `OPT_LEVEL` for one, but only
        // `OUT_DIR` when it runs the package's programs.
        if out_dir.is_some() && env::var_os("OPT_LEVEL").is_some() {
            for file in inputs::list(&manifest, &output.stdout)? {
                println!("cargo::rerun-if-changed={}", file.display());
            }
        }

        let module = ptx::finish(&fs::read_to_string(&assembly).map_err(io_error_at(&assembly))?);
        if let Some(function) = ptx::undefined_function(&module) {
            return Err(Error::Undefined(function.into()));
        }
        let file = assembly.with_extension("ptx");
        for path in [&file].into_iter().chain(&self.copy_to) {
            if !fs::read_to_string(path).is_ok_and(|old| old == module) {
                fs::write(path, &module).map_err(io_error_at(path))?;
            }
        }
        Ok(file)
    }

    /// Returns the cargo command that compiles the crate. A static library built with fat LTO is a
    /// single LLVM module, so its assembly output is the complete PTX.
    fn cargo(&self, manifest: &Path, target_dir: &Path, assembly: &Path) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(["rustc", "--quiet", "--lib", "--crate-type=staticlib", "--profile=ptx"]);
        cargo.arg("--message-format=json-render-diagnostics");
        cargo.args(["-Zbuild-std=core", "--target=nvptx64-nvidia-cuda"]);
        cargo.arg("--manifest-path").arg(manifest);
        cargo.arg("--target-dir").arg(target_dir);
        for setting in ["inherits='release'", "lto='fat'", "codegen-units=1", "panic='abort'"] {
            cargo.arg(format!("--config=profile.ptx.{setting}"));
        }
        if let Some(feature) = &self.feature {
            cargo.args(["--no-default-features", "--features", feature]);
        }
        cargo.arg("--").arg(format!("--emit=asm={}", assembly.display()));
        let cpu = format!("-Ctarget-cpu={}", self.arch);
        let flags = [&cpu, "-Zunstable-options", "-Cpanic=immediate-abort"];
        let flags = [&flags[..], &KEEP_CONVERGENCE].concat().join("\x1f");
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env("RUSTC_BOOTSTRAP", "1");
        // Under `cargo clippy` the wrapper would be clippy, and every switch between clippy and a
        // normal build would recompile the kernels.
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo
    }
}

/// Returns the target folder above `out_dir`, which cargo marks with `CACHEDIR.TAG`. Building there
/// lets all profiles share one build of `core`.
fn find_target_dir(out_dir: &Path) -> &Path {
    let is_tagged = |folder: &&Path| folder.join("CACHEDIR.TAG").exists();
    // OUT_DIR is TARGET/[TRIPLE/]PROFILE/build/PACKAGE/out.
    out_dir.ancestors().take(6).find(is_tagged).unwrap_or(out_dir)
}
