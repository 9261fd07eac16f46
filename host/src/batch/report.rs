//! The context that a task runs in, and the report that it returns.

use std::fmt;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::reader::Reader;
use super::role::Role;
use super::setting::Setting;
use crate::base::Result;
use crate::device::Device;
use crate::io::info::FileInfo;
use crate::types::{ChainInfo, Format, Image, ImageInfo};

/// The files, pixel limit and device for one run of a task.
pub struct TaskContext<'a> {
    /// One file, or the layers of a texture.
    pub inputs: &'a [PathBuf],
    pub output: &'a Path,
    pub max_pixels: u64,
    pub reader: Reader<'a>,
    /// Its GPU may still be opening.
    pub device: &'a Device,
}

impl<'a> TaskContext<'a> {
    /// Reads the only input, and logs its warnings.
    pub fn read_image(&self, log: &mut Log) -> Result<Image<'a>> {
        let image = self.reader.image(&self.inputs[0], self.max_pixels)?;
        log.warn_about(&self.inputs[0], image.warnings());
        Ok(image)
    }
}

/// The result of a [`Task`](super::Task) that succeeded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskReport {
    /// The output's size and format. An image counts as a chain of one level. A model, and a copy
    /// of a texture that oxel cannot decode, have no chain and report one `R8` texel.
    pub chain: ChainInfo,
    /// The back end that made it: `cpu`, `cuda:N` or `emulator`.
    pub made_on: String,
    /// Warnings about results that may not be what the user intended.
    pub warnings: Vec<Warning>,
    /// The name and duration of each step: reading, the operation, and writing.
    pub steps: Vec<(&'static str, Duration)>,
    /// The size of the output file in bytes, with a model's external files. It is `None` for a
    /// folder of levels.
    pub bytes: Option<u64>,
    /// What a target chose for the texture, or what was chosen for each of a model's textures.
    pub choices: Vec<Choice>,
    pub(super) contents: Contents,
}

/// What describes a task's output.
#[derive(Clone, Debug)]
pub(super) enum Contents {
    /// [`TaskReport::chain`].
    Chain,
    /// The header of a converted texture, which oxel may be unable to decode.
    Converted(FileInfo),
    Model,
}

/// Returns the size of `file` in bits, divided by the texels of all its levels and layers.
pub fn bits_per_texel(file: &FileInfo) -> f64 {
    let texels = file.levels.iter().map(|level| {
        f64::from(level.width) * f64::from(level.height) * f64::from(level.depth.unwrap_or(1))
    });
    8.0 * file.bytes as f64 / (texels.sum::<f64>() * f64::from(file.layers.count()))
}

/// Returns the size of the file at `path`, if it is a regular file.
pub fn file_bytes(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(Metadata::is_file).map(|file| file.len())
}

/// Returns the [`TaskReport::chain`] of an output that has none.
pub fn no_chain() -> ChainInfo {
    ChainInfo::of(&ImageInfo::new(1, 1, Format::R8).expect("that size is valid"))
}

/// How a target or a model has one texture baked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Choice {
    /// The input file, or a model's image with its slots.
    pub subject: String,
    /// What the texture holds.
    pub role: Role,
    /// The chosen settings, together with the caller's own.
    pub settings: Vec<Setting>,
    /// A reason to doubt the choice, such as a name that disagrees with the pixels.
    pub warning: Option<String>,
    /// For a model's texture that has been baked, its chain and its size in bytes.
    pub stored: Option<(ChainInfo, u64)>,
}

impl TaskReport {
    /// Returns the output file's size in bits, divided by the texels of all its levels and layers.
    /// A folder of levels and a model have no such figure.
    pub fn bits_per_texel(&self) -> Option<f64> {
        match &self.contents {
            Contents::Chain => {
                let pyramid = self.chain.pyramid;
                let texels: u64 = (0..pyramid.levels).map(|level| pyramid.texels(level)).sum();
                self.bytes.map(|bytes| 8.0 * bytes as f64 / texels as f64)
            }
            Contents::Converted(file) => Some(bits_per_texel(file)),
            Contents::Model => None,
        }
    }
}

/// A problem that did not stop the task. Its `Display` form is the message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Warning {
    /// A sentence that names the file.
    pub message: String,
    /// The setting to use, if the input's name suggests that it is not colour.
    pub suggestion: Option<Setting>,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.message)
    }
}

/// Collects the warnings and the timings while a task runs.
pub struct Log {
    pub warnings: Vec<Warning>,
    steps: Vec<(&'static str, Duration)>,
    step_start: Instant,
    bytes: Option<u64>,
    pub choices: Vec<Choice>,
}

impl Log {
    pub fn start() -> Self {
        Self {
            warnings: Vec::new(),
            steps: Vec::new(),
            step_start: Instant::now(),
            bytes: None,
            choices: Vec::new(),
        }
    }

    /// Records the duration of the step that has just ended.
    pub fn ended(&mut self, step: &'static str) {
        self.steps.push((step, self.step_start.elapsed()));
        self.step_start = Instant::now();
    }

    /// Ends the step that wrote `output`, and records the file's size.
    pub fn wrote(&mut self, output: &Path) {
        self.ended("write");
        self.bytes = file_bytes(output);
    }

    pub fn warn(&mut self, message: String) {
        self.warnings.push(Warning { message, suggestion: None });
    }

    pub fn chose(&mut self, choice: Choice) {
        choice.warning.clone().into_iter().for_each(|warning| self.warn(warning));
        self.choices.push(choice);
    }

    /// Adds each of `warnings`, with the name of the file that it is about.
    pub fn warn_about(&mut self, path: &Path, warnings: impl IntoIterator<Item: fmt::Display>) {
        for warning in warnings {
            self.warn(format!("{}: {warning}", path.display()));
        }
    }

    pub fn into_report(self, chain: ChainInfo, made_on: Option<&str>) -> TaskReport {
        let Self { warnings, steps, bytes, choices, .. } = self;
        TaskReport {
            chain,
            made_on: made_on.unwrap_or_default().into(),
            warnings,
            steps,
            bytes,
            choices,
            contents: Contents::Chain,
        }
    }
}
