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

mod casts;
mod cuda_builder;
mod error;
mod features;
mod inputs;
mod limits;
mod module;
mod ptx;
mod rust_src;
mod spaces;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

pub use crate::cuda_builder::{CudaBuilder, CudaBuilderError, DebugInfo, EmitOption, NvvmArch};
pub use crate::error::Error;
use crate::error::io_error_at;
use crate::features::Features;

/// Flags that disable the passes that duplicate a call into the arms of a branch. rustc does not
/// mark any function as convergent (rust-lang/rust#137086), so these passes would also duplicate a
/// call that contains a barrier or a shuffle. Threads that took different arms would then no longer
/// reach the same instruction.
const KEEP_CONVERGENCE: [&str; 3] = [
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-simplifycfg-max-small-block-size=0",
    "-Cllvm-args=-opt-disable=callsite-splitting",
];

/// Flags that make every crate `no_std`, whether or not it says so itself.
const NO_STD: [&str; 2] = ["-Zcrate-attr=no_std", "-Aunused_attributes"];

/// The settings for compiling one crate to one PTX module.
#[derive(Clone, Debug)]
pub struct PtxBuilder {
    crate_dir: PathBuf,
    arch: String,
    /// With `None`, a build script uses the features that its package enables on the kernel crate.
    features: Option<Features>,
    ptx_version: Option<[u32; 2]>,
    line_info: bool,
    unrolls: bool,
    /// Whether to compile the `alloc` crate, and the allocator in `oxel-std`.
    has_heap: bool,
    rustc_flags: Vec<String>,
    /// Flags for the kernel crate alone, which do not make cargo rebuild `core`.
    crate_flags: Vec<String>,
    cargo_flags: Vec<String>,
    target_dir: Option<PathBuf>,
    copy_to: Option<PathBuf>,
}

impl PtxBuilder {
    /// Creates a builder for the crate in `crate_dir`, the folder that holds its `Cargo.toml`.
    pub fn new(crate_dir: impl Into<PathBuf>) -> Self {
        Self {
            crate_dir: crate_dir.into(),
            arch: "sm_75".into(),
            features: None,
            ptx_version: None,
            line_info: false,
            unrolls: true,
            has_heap: false,
            rustc_flags: Vec::new(),
            crate_flags: Vec::new(),
            cargo_flags: Vec::new(),
            target_dir: None,
            copy_to: None,
        }
    }

    /// Sets the oldest architecture that the PTX runs on. The default is `sm_75`.
    pub fn arch(self, arch: impl Into<String>) -> Self {
        Self { arch: arch.into(), ..self }
    }

    /// Enables this single cargo feature instead of the default features.
    pub fn feature(self, feature: impl Into<String>) -> Self {
        self.features([feature])
    }

    /// Enables exactly these cargo features. List `"default"` to keep the default ones.
    ///
    /// Without this, a build script gets the features that its own package enables on the kernel
    /// crate. If the kernels do not compile with those, it warns and uses the default features.
    pub fn features(self, features: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            features: Some(Features::Only(features.into_iter().map(Into::into).collect())),
            ..self
        }
    }

    /// Sets the PTX version that the module declares, which inline `asm!` may need to be higher. A
    /// newer version needs a newer driver. The default is 7.0, from CUDA 11.0, or the first version
    /// that has the architecture.
    pub fn ptx_version(self, major: u32, minor: u32) -> Self {
        Self { ptx_version: Some([major, minor]), ..self }
    }

    /// Records each instruction's source line, for Nsight Compute and `compute-sanitizer`.
    pub fn line_info(self, line_info: bool) -> Self {
        Self { line_info, ..self }
    }

    /// Sets whether the compilers may unroll loops whose length is known only at run time. Turning
    /// this off gives less code, which the driver compiles sooner on a program's first run.
    pub fn unroll(self, unrolls: bool) -> Self {
        Self { unrolls, ..self }
    }

    /// Adds flags for rustc. They apply to the kernel crate, its dependencies and `core`.
    pub fn rustc_flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.rustc_flags.extend(flags.into_iter().map(Into::into));
        self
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

        let features = match &self.features {
            Some(features) => features.clone(),
            None if is_build_script() => Features::of_host(&manifest)?,
            None => Features::Default,
        };
        let assembly = match (self.compile(&manifest, &target_dir, &features), &features) {
            // A feature can be meant for the host alone, such as one that needs `std`.
            (Err(Error::Compile(_)), Features::Only(list)) if self.features.is_none() => {
                let assembly = self.compile(&manifest, &target_dir, &Features::Default)?;
                warn(&format!(
                    "the kernels do not compile for the GPU with the host's features {list:?}, so \
                     the PTX has the default features; choose with `PtxBuilder::features`"
                ));
                assembly
            }
            (assembly, _) => assembly?,
        };
        let text = fs::read_to_string(&assembly).map_err(io_error_at(&assembly))?;
        let mut module = ptx::finish(&text, self.ptx_version)?;
        if !self.unrolls {
            module = ptx::forbid_unrolling(&module);
        }
        limits::check(&module)?;
        let file = assembly.with_extension("ptx");
        for path in [&file].into_iter().chain(&self.copy_to) {
            if !fs::read_to_string(path).is_ok_and(|old| old == module) {
                fs::write(path, &module).map_err(io_error_at(path))?;
            }
        }
        Ok(file)
    }

    /// Compiles the crate, and returns the path of rustc's assembly.
    fn compile(
        &self,
        manifest: &Path,
        target_dir: &Path,
        features: &Features,
    ) -> Result<PathBuf, Error> {
        let mut hasher = DefaultHasher::new();
        self.unrolls.hash(&mut hasher);
        (manifest, features, &self.arch, self.ptx_version, self.line_info).hash(&mut hasher);
        (self.has_heap, &self.rustc_flags, &self.crate_flags, &self.cargo_flags).hash(&mut hasher);
        let assembly = target_dir.join(format!("{:016x}.s", hasher.finish()));

        let mut cargo = self.cargo(manifest, target_dir, features, &assembly);
        if let Some(library) = rust_src::find_or_fetch(target_dir)? {
            cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
        }
        let output = cargo.stderr(Stdio::inherit()).output().map_err(io_error_at("cargo"))?;
        if !output.status.success() {
            return Err(Error::Compile(self.crate_dir.clone()));
        }
        if is_build_script() {
            for file in inputs::list(manifest, &output.stdout)? {
                println!("cargo::rerun-if-changed={}", file.display());
            }
        }
        Ok(assembly)
    }

    /// Returns the cargo command that compiles the crate. A static library built with fat LTO is a
    /// single LLVM module, so its assembly output is the complete PTX.
    fn cargo(
        &self,
        manifest: &Path,
        target_dir: &Path,
        features: &Features,
        assembly: &Path,
    ) -> Command {
        let mut cargo = cargo();
        cargo.args(["rustc", "--quiet", "--lib", "--crate-type=staticlib", "--profile=ptx"]);
        cargo.arg("--message-format=json-render-diagnostics");
        cargo.arg(if self.has_heap { "-Zbuild-std=core,alloc" } else { "-Zbuild-std=core" });
        cargo.arg("--target=nvptx64-nvidia-cuda");
        cargo.arg("--manifest-path").arg(manifest);
        cargo.arg("--target-dir").arg(target_dir);
        for setting in ["inherits='release'", "lto='fat'", "codegen-units=1", "panic='abort'"] {
            cargo.arg(format!("--config=profile.ptx.{setting}"));
        }
        if self.line_info {
            cargo.arg("--config=profile.ptx.debug='line-directives-only'");
        }
        if let Features::Only(features) = features {
            // Cargo rejects `default` as a feature of a crate that declares none.
            let (default, others): (Vec<_>, Vec<_>) =
                features.iter().map(String::as_str).partition(|&feature| feature == "default");
            cargo.args(default.is_empty().then_some("--no-default-features"));
            cargo.args(["--features", &others.join(",")]);
        }
        cargo.args(&self.cargo_flags).arg("--").args(&self.crate_flags);
        cargo.args((!self.unrolls).then_some("-Cllvm-args=-unroll-runtime=false"));
        cargo.arg(format!("--emit=asm={}", assembly.display()));
        let cpu = format!("-Ctarget-cpu={}", self.arch);
        let flags = [&cpu, "-Zunstable-options", "-Cpanic=immediate-abort"];
        let heap = self.has_heap.then_some("--cfg=oxel_heap");
        let own_flags = Vec::from_iter(self.rustc_flags.iter().map(String::as_str).chain(heap));
        let flags = [&flags[..], &NO_STD, &KEEP_CONVERGENCE, &own_flags].concat().join("\x1f");
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env("RUSTC_BOOTSTRAP", "1");
        // Under `cargo clippy` the wrapper would be clippy, and every switch between clippy and a
        // normal build would recompile the kernels.
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo
    }
}

fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Cargo sets both `OUT_DIR` and `OPT_LEVEL` for a build script, but only `OUT_DIR` when it runs
/// the package's programs.
fn is_build_script() -> bool {
    env::var_os("OUT_DIR").is_some() && env::var_os("OPT_LEVEL").is_some()
}

fn warn(message: &str) {
    if is_build_script() {
        println!("cargo::warning={message}");
    } else {
        eprintln!("warning: {message}");
    }
}

/// Returns the target folder above `out_dir`, which cargo marks with `CACHEDIR.TAG`. Building there
/// lets all profiles share one build of `core`.
fn find_target_dir(out_dir: &Path) -> &Path {
    let is_tagged = |folder: &&Path| folder.join("CACHEDIR.TAG").exists();
    // OUT_DIR is TARGET/[TRIPLE/]PROFILE/build/PACKAGE/out.
    out_dir.ancestors().take(6).find(is_tagged).unwrap_or(out_dir)
}
