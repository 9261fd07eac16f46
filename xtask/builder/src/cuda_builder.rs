//! rust-cuda's `CudaBuilder`, so that its build scripts work unchanged.

use std::path::{Path, PathBuf};

use crate::features::Features;
use crate::{Error, PtxBuilder, warn};

/// The error of [`CudaBuilder::build`].
pub type CudaBuilderError = Error;

/// The debug information in the PTX.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DebugInfo {
    /// No debug information.
    None,
    /// The source line of each instruction.
    LineTables,
}

/// A form of LLVM's intermediate representation, to write beside the PTX.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EmitOption {
    /// Text, in a `.ll` file.
    LlvmIr,
    /// Bitcode, in a `.bc` file.
    Bitcode,
}

macro_rules! architectures {
    ($($name:ident)*) => {
        /// A GPU architecture: `Compute80` is `sm_80`. Some of `oxel-std` needs `Compute75` or
        /// later.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum NvvmArch {
            #[default]
            Compute75,
            $($name),*
        }
    };
}

architectures! {
    Compute50 Compute52 Compute53 Compute60 Compute61 Compute62 Compute70 Compute72 Compute80
    Compute86 Compute87 Compute88 Compute89 Compute90 Compute90a Compute100 Compute100f Compute100a
    Compute101 Compute101f Compute101a Compute103 Compute103f Compute103a Compute110 Compute110f
    Compute110a Compute120 Compute120f Compute120a Compute121 Compute121f Compute121a
}

/// The `compute_NN` target features that rust-cuda sets for every architecture from NN on.
const COMPUTE_FEATURES: [u32; 18] =
    [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 110, 120, 121];

/// Compiles a crate that was written for rust-cuda. New code should use [`PtxBuilder`].
///
/// A setting that has no meaning here prints a cargo warning when it is turned on.
#[derive(Clone, Debug)]
pub struct CudaBuilder {
    builder: PtxBuilder,
    arch: NvvmArch,
    release: bool,
    generate_line_info: bool,
    debug: DebugInfo,
    fast_sqrt: bool,
    fast_div: bool,
    fma_contraction: bool,
    optix: bool,
    emit: Option<EmitOption>,
    final_module_path: Option<PathBuf>,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(self, $name: $type) -> Self {
            Self { $name, ..self }
        }
    )*};
}

macro_rules! without_effect {
    ($($name:ident($warns_at:literal): $reason:literal;)*) => {$(
        #[doc = concat!("Has no effect: ", $reason, ".")]
        pub fn $name(self, value: bool) -> Self {
            if value == $warns_at {
                warn(concat!("`", stringify!($name), "` has no effect in oxel-builder: ", $reason));
            }
            self
        }
    )*};
}

impl CudaBuilder {
    /// Creates a builder for the crate in this folder, with its default features.
    pub fn new(crate_dir: impl AsRef<Path>) -> Self {
        Self {
            builder: PtxBuilder {
                features: Some(Features::Default),
                has_heap: true,
                ..PtxBuilder::new(crate_dir.as_ref())
            },
            arch: NvvmArch::default(),
            release: true,
            generate_line_info: true,
            debug: DebugInfo::None,
            fast_sqrt: false,
            fast_div: false,
            fma_contraction: false,
            optix: false,
            emit: None,
            final_module_path: None,
        }
    }

    setters! {
        /// Sets the oldest architecture that the PTX runs on.
        arch: NvvmArch;
        /// With `false`, checks overflow and `debug_assert!`. The code is optimised either way.
        release: bool;
        /// Sets whether a build with `release(false)` records source lines. The default is `true`.
        generate_line_info: bool;
        /// Sets the debug information, whatever `release` is.
        debug: DebugInfo;
        /// Makes `f32` square roots approximate.
        fast_sqrt: bool;
        /// Makes `f32` division approximate.
        fast_div: bool;
        /// Fuses `a * b + c` into an FMA. Unlike in rust-cuda, the default is `false`, so that a
        /// GPU and the emulator give the same bytes.
        fma_contraction: bool;
        /// OptiX is not supported, so `true` makes the build fail.
        optix: bool;
    }

    without_effect! {
        ftz(true): "rustc cannot flush subnormals; the functions in `oxel_std::fast` do";
        nvvm_opts(false): "there is no libNVVM, and kernels are always optimised";
        override_libm(true): "there is no libdevice; `oxel_std::fast` has the GPU's fast functions";
        use_constant_memory_space(true): "give each static `#[address_space(constant)]`";
    }

    /// Turns on `fast_sqrt`, `fast_div`, `fma_contraction` and `ftz`.
    pub fn fast_math(self) -> Self {
        self.fast_sqrt(true).fast_div(true).fma_contraction(true).ftz(true)
    }

    /// Adds arguments for cargo, such as `--features`.
    pub fn build_args(mut self, arguments: &[impl AsRef<str>]) -> Self {
        self.builder.cargo_flags.extend(arguments.iter().map(|argument| argument.as_ref().into()));
        self
    }

    /// Also writes the LLVM IR as text, in the `deps` folder of the build.
    pub fn emit_llvm_ir(self, emit: bool) -> Self {
        Self { emit: emit.then_some(EmitOption::LlvmIr), ..self }
    }

    /// Also writes the LLVM bitcode, in the `deps` folder of the build.
    pub fn emit_llvm_bitcode(self, emit: bool) -> Self {
        Self { emit: emit.then_some(EmitOption::Bitcode), ..self }
    }

    /// Also writes the LLVM IR of the whole module to this file, as text.
    pub fn final_module_path(self, file: impl AsRef<Path>) -> Self {
        Self { final_module_path: Some(file.as_ref().into()), ..self }
    }

    /// Sets the folder for intermediate files, as [`PtxBuilder::target_dir`] does.
    pub fn target_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { builder: self.builder.target_dir(folder), ..self }
    }

    /// Also copies the PTX to this file.
    pub fn copy_to(self, file: impl AsRef<Path>) -> Self {
        Self { builder: self.builder.copy_to(file.as_ref()), ..self }
    }

    /// Compiles the crate, and returns the path of the PTX: that of the copy, if there is one.
    pub fn build(self) -> Result<PathBuf, CudaBuilderError> {
        let builder = self.configured()?;
        let copy = builder.copy_to.clone();
        builder.build().map(|file| copy.unwrap_or(file))
    }

    fn configured(self) -> Result<PtxBuilder, Error> {
        if self.optix {
            return Err(Error::Unsupported("oxel-builder does not support OptiX".into()));
        }
        let arch = format!("{:?}", self.arch).replace("Compute", "");
        let has_lines =
            self.debug == DebugInfo::LineTables || !self.release && self.generate_line_info;
        let mut builder = self.builder.arch(format!("sm_{arch}")).line_info(has_lines);

        // LLVM generates all of the code while rustc compiles the kernel crate.
        let flags = [
            (!self.release, "-Cdebug-assertions"),
            (self.fast_sqrt, "-Cllvm-args=-nvptx-prec-sqrtf32=0"),
            (self.fast_div, "-Cllvm-args=-nvptx-prec-divf32=0"),
            (self.fma_contraction, "-Cllvm-args=-nvptx-fma-level=2"),
            (self.emit == Some(EmitOption::LlvmIr), "--emit=llvm-ir"),
            (self.emit == Some(EmitOption::Bitcode), "--emit=llvm-bc"),
            (true, "-Aexplicit_builtin_cfgs_in_flags"),
        ];
        builder.crate_flags.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1.into()));
        let number: u32 = arch.trim_end_matches(['a', 'f']).parse().expect("the name has a number");
        let implied = COMPUTE_FEATURES.into_iter().filter(|&feature| feature < number);
        for feature in implied.chain([number]).map(|number| number.to_string()).chain([arch]) {
            builder.crate_flags.push(format!("--cfg=target_feature=\"compute_{feature}\""));
        }
        if let Some(file) = self.final_module_path {
            let file = std::path::absolute(&file).map_err(crate::io_error_at(&file))?;
            builder.crate_flags.push(format!("--emit=llvm-ir={}", file.display()));
        }
        Ok(builder)
    }
}
