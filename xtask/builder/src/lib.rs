//! Compiles a crate of Rust kernels to PTX, through rustc's own `nvptx64-nvidia-cuda` back end.
//!
//! It needs the standard library's source, and no CUDA toolkit, LLVM, linker or nightly compiler.
//!
//! ```no_run
//! oxel_builder::PtxBuilder::new("kernels").copy_to("kernels.ptx").build()?;
//! # Ok::<(), oxel_builder::Error>(())
//! ```

mod ptx;
mod rust_src;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Why there is no PTX.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be used, or a program not be started.
    #[error("{}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    /// The crate did not compile. The compiler has said why on stderr.
    #[error("{} did not compile for the GPU", .0.display())]
    Compile(PathBuf),
    /// The standard library's source is missing, and could not be fetched.
    #[error(
        "compiling kernels needs the standard library's source: run `rustup component add rust-src`, \
         or install micromamba so that it can come from conda-forge"
    )]
    NoRustSrc,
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

    /// Sets the folder for intermediate files. The default is `target/ptx` in the kernels' crate.
    pub fn target_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { target_dir: Some(folder.into()), ..self }
    }

    /// Also puts the PTX in this file, which is left alone if it has it already.
    pub fn copy_to(self, file: impl Into<PathBuf>) -> Self {
        Self { copy_to: Some(file.into()), ..self }
    }

    /// Compiles what has changed, and returns the PTX file's path.
    pub fn build(self) -> Result<PathBuf, Error> {
        let target_dir =
            self.target_dir.clone().unwrap_or_else(|| self.crate_dir.join("target/ptx"));
        let target_dir = std::path::absolute(&target_dir).map_err(at(&target_dir))?;
        fs::create_dir_all(&target_dir).map_err(at(&target_dir))?;
        let crate_dir = self.crate_dir.canonicalize().map_err(at(&self.crate_dir))?;
        let name = crate_dir.file_name().unwrap_or_default().display();
        let feature = self.feature.as_deref().unwrap_or("default");
        let assembly = target_dir.join(format!("{name}-{feature}-{}.s", self.arch));

        let mut cargo = self.cargo(&target_dir, &assembly);
        if let Some(library) = rust_src::provide(&target_dir)? {
            cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
        }
        if !cargo.status().map_err(at("cargo"))?.success() {
            return Err(Error::Compile(self.crate_dir));
        }

        let module = ptx::finish(&fs::read_to_string(&assembly).map_err(at(&assembly))?);
        let file = assembly.with_extension("ptx");
        for path in [&file].into_iter().chain(&self.copy_to) {
            if !fs::read_to_string(path).is_ok_and(|old| old == module) {
                fs::write(path, &module).map_err(at(path))?;
            }
        }
        Ok(file)
    }

    /// A static library with fat LTO is one LLVM module, whose assembly is the PTX.
    fn cargo(&self, target_dir: &Path, assembly: &Path) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(["rustc", "--quiet", "--lib", "--crate-type=staticlib", "--profile=ptx"]);
        cargo.args(["-Zbuild-std=core", "--target=nvptx64-nvidia-cuda"]);
        cargo.arg("--manifest-path").arg(self.crate_dir.join("Cargo.toml"));
        cargo.arg("--target-dir").arg(target_dir);
        for setting in ["inherits='release'", "lto='fat'", "codegen-units=1", "panic='abort'"] {
            cargo.arg(format!("--config=profile.ptx.{setting}"));
        }
        if let Some(feature) = &self.feature {
            cargo.args(["--no-default-features", "--features", feature]);
        }
        cargo.arg("--").arg(format!("--emit=asm={}", assembly.display()));
        let cpu = format!("-Ctarget-cpu={}", self.arch);
        let flags = [&cpu, "-Zunstable-options", "-Cpanic=immediate-abort"].join("\x1f");
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env("RUSTC_BOOTSTRAP", "1");
        cargo
    }
}
