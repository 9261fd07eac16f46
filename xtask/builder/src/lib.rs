//! Compiles a crate of Rust kernels to PTX, through rustc's own `nvptx64-nvidia-cuda` back end.
//!
//! It needs the standard library's source, and no CUDA toolkit, LLVM, linker or nightly compiler.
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

/// Turns off the passes that copy a call into the arms of a branch. rustc marks no function as
/// convergent (rust-lang/rust#137086), so they would copy one that contains a barrier or a shuffle,
/// and threads that took different arms would no longer meet.
const KEEP_CONVERGENCE: [&str; 3] = [
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-simplifycfg-max-small-block-size=0",
    "-Cllvm-args=-opt-disable=callsite-splitting",
];

/// Why there is no PTX.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be used, or a program not be started.
    #[error("{}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    /// The crate did not compile. The compiler has said why on stderr.
    #[error("{} did not compile for the GPU", .0.display())]
    Compile(PathBuf),
    /// The kernels call a function that is not in Rust, such as one of a C library.
    #[error("the kernels call `{0}`, which a GPU does not have")]
    Undefined(String),
    /// The standard library's source is missing, and could not be fetched.
    #[error(
        "compiling kernels needs the standard library's source: run `rustup component add rust-src`, \
         or install micromamba so that it can come from conda-forge"
    )]
    NoRustSrc,
}

/// `unwrap` and `main` print this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn at(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Error {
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
    /// Starts from the folder that holds the kernels' `Cargo.toml`.
    pub fn new(crate_dir: impl Into<PathBuf>) -> Self {
        let (crate_dir, arch) = (crate_dir.into(), "sm_75".into());
        Self { crate_dir, arch, feature: None, target_dir: None, copy_to: None }
    }

    /// Sets the oldest architecture that the PTX runs on. The default is `sm_75`.
    pub fn arch(self, arch: impl Into<String>) -> Self {
        Self { arch: arch.into(), ..self }
    }

    /// Compiles with this one cargo feature in place of the default ones.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        Self { feature: Some(feature.into()), ..self }
    }

    /// Sets the folder for intermediate files. The default is `ptx` in the target folder of the
    /// build script that calls this, or else `target/ptx` in the kernels' crate.
    pub fn target_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { target_dir: Some(folder.into()), ..self }
    }

    /// Also puts the PTX in this file, which is left alone if it has it already.
    pub fn copy_to(self, file: impl Into<PathBuf>) -> Self {
        Self { copy_to: Some(file.into()), ..self }
    }

    /// Compiles what has changed, and returns the PTX file's path. The compiler's messages go to
    /// stderr as they are.
    ///
    /// In a build script, it tells cargo to run that again when a file that went into the PTX
    /// changes.
    pub fn build(self) -> Result<PathBuf, Error> {
        let out_dir = env::var_os("OUT_DIR").map(PathBuf::from);
        let target_dir = match (&self.target_dir, &out_dir) {
            (Some(folder), _) => folder.clone(),
            (None, Some(out_dir)) => target_of(out_dir).join("ptx"),
            (None, None) => self.crate_dir.join("target/ptx"),
        };
        let manifest = self.crate_dir.join("Cargo.toml");
        let manifest = manifest.canonicalize().map_err(at(&manifest))?;
        let target_dir = std::path::absolute(&target_dir).map_err(at(&target_dir))?;
        fs::create_dir_all(&target_dir).map_err(at(&target_dir))?;
        let mut name = DefaultHasher::new();
        (&manifest, &self.feature, &self.arch).hash(&mut name);
        let assembly = target_dir.join(format!("{:016x}.s", name.finish()));

        let mut cargo = self.cargo(&manifest, &target_dir, &assembly);
        if let Some(library) = rust_src::provide(&target_dir)? {
            cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
        }
        let output = cargo.stderr(Stdio::inherit()).output().map_err(at("cargo"))?;
        if !output.status.success() {
            return Err(Error::Compile(self.crate_dir));
        }
        // Cargo sets both for a build script, and only the first for the programs of its package.
        if out_dir.is_some() && env::var_os("OPT_LEVEL").is_some() {
            for file in inputs::list(&manifest, &output.stdout)? {
                println!("cargo::rerun-if-changed={}", file.display());
            }
        }

        let module = ptx::finish(&fs::read_to_string(&assembly).map_err(at(&assembly))?);
        if let Some(function) = ptx::undefined(&module) {
            return Err(Error::Undefined(function.into()));
        }
        let file = assembly.with_extension("ptx");
        for path in [&file].into_iter().chain(&self.copy_to) {
            if !fs::read_to_string(path).is_ok_and(|old| old == module) {
                fs::write(path, &module).map_err(at(path))?;
            }
        }
        Ok(file)
    }

    /// A static library with fat LTO is one LLVM module, whose assembly is the PTX.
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
        // Under `cargo clippy` it would be clippy, and every switch between the two would rebuild.
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo
    }
}

/// The target folder, which cargo tags. All profiles then share one build of `core`.
fn target_of(out_dir: &Path) -> &Path {
    let is_tagged = |folder: &&Path| folder.join("CACHEDIR.TAG").exists();
    // OUT_DIR is TARGET/[TRIPLE/]PROFILE/build/PACKAGE/out.
    out_dir.ancestors().take(6).find(is_tagged).unwrap_or(out_dir)
}
