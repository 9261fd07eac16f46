//! Makes an environment map from files, as `oxel env` does.

mod input;
mod output;
mod storage;

use std::path::{PathBuf, absolute};

use self::output::Output;
use self::storage::Input;
#[cfg(feature = "python")]
pub(super) use self::storage::with_zstd;
use super::paths::{protect_inputs, require_creatable};
use super::reader::Reader;
use super::report::{Log, TaskReport};
use super::role::Target;
use crate::base::written::WrittenFile;
use crate::base::{Error, Result, require};
use crate::device::Device;
use crate::io::container::SaveOptions;
use crate::ops::clipping::Clipping;
use crate::ops::env::EnvOptions;
use crate::types::{Chain, ChainInfo, Color, FACES, Format, Image, Prefilter};

/// The most texels in level 0 of a chain that is made as floats and then converted: faces of 2048².
const MAX_FLOAT_TEXELS: u64 = 6 << 22;

/// The work of one `oxel env` command. It writes the same bytes as the command.
///
/// ```
/// use oxel::batch::EnvTask;
/// use oxel::{Device, EnvOptions, Format, Image, ImageInfo, Layers, SaveOptions};
///
/// # let folder = tempfile::tempdir()?;
/// # let [sky, cube, sh] = ["a.png", "a.ktx2", "a.json"].map(|name| folder.path().join(name));
/// # Image::new(ImageInfo::new(8, 4, Format::R8)?, vec![9; 32])?.save(&sky)?;
/// let task = EnvTask::new([sky], EnvOptions::new().size(4));
/// let report = task.output(cube, SaveOptions::new()).harmonics(sh).run(&Device::auto())?;
/// assert_eq!(report.chain.layers(), Layers::Cube);
/// # Ok::<(), oxel::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct EnvTask {
    /// `None` for the BRDF table, which has no input.
    inputs: Option<Vec<PathBuf>>,
    options: EnvOptions,
    output: Option<(PathBuf, SaveOptions)>,
    harmonics: Option<PathBuf>,
    target: Option<Target>,
}

impl EnvTask {
    /// Creates a task that reads `inputs`. They are the six faces of a cube, or one of these: an
    /// image that [`Device::env`] accepts, a KTX2 or DDS cube, or a folder of faces.
    ///
    /// [`EnvOptions::max_pixels`] limits the input too.
    pub fn new(inputs: impl IntoIterator<Item: Into<PathBuf>>, options: EnvOptions) -> Self {
        let inputs = inputs.into_iter().map(Into::into).collect();
        Self { inputs: Some(inputs), ..Self::brdf_table(options) }
    }

    /// Creates a task that makes [the split-sum table](Device::brdf_table).
    pub fn brdf_table(options: EnvOptions) -> Self {
        Self { inputs: None, options, output: None, harmonics: None, target: None }
    }

    /// Sets where the result is saved: a KTX2 or DDS file, a folder if `path` ends in `/`, or an
    /// image file, which makes the result a [panorama](EnvOptions::panorama).
    ///
    /// Folders and image files get `Rgba32F` in place of the default `Rgba16F`. The legacy DDS
    /// header gets `Bgra8` in place of the default `Rgba8`.
    pub fn output(self, path: impl Into<PathBuf>, save: SaveOptions) -> Self {
        Self { output: Some((path.into(), save)), ..self }
    }

    /// Saves the input's [spherical harmonics](Device::env_harmonics) at `path`. If the task has no
    /// other output, its report describes the input.
    pub fn harmonics(self, path: impl Into<PathBuf>) -> Self {
        Self { harmonics: Some(path.into()), ..self }
    }

    /// Chooses the format and the supercompression for a platform, unless they are set.
    ///
    /// An 8-bit skybox is stored like any [colour](super::Role::Color) texture, and every other
    /// environment like an [HDR](super::Role::Hdr) one. The BRDF table stays `Rgba16F`.
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Rejects options that do not suit the output, and an output that would overwrite an input. It
    /// reads no image. Running the task checks this too.
    pub fn check(&self) -> Result<()> {
        self.prepare().map(drop)
    }

    /// Returns the input files, the output, and the options for that output.
    fn prepare(&self) -> Result<(Vec<PathBuf>, Option<Output<'_>>, EnvOptions)> {
        let output = self.output.as_ref();
        let output = output
            .map(|(path, save)| Output::new(path, *save, &self.options, self.inputs.is_none()))
            .transpose()?;
        if let Some(output) = output.filter(|_| self.target.is_some()) {
            output.require_suits_target()?;
        }
        let mut options = self.options.clone();
        options.is_panorama |= output.is_some_and(|output| output.is_image());
        let files = match self.inputs.as_deref() {
            None => {
                require!(self.harmonics.is_none(), "the BRDF table has no spherical harmonics");
                options.brdf_size()?;
                Vec::new()
            }
            Some(inputs) => {
                let count = inputs.len();
                require!(
                    count == 1 || count == FACES as usize,
                    "an environment is one file or six faces, +X -X +Y -Y +Z -Z, and {count} were \
                     given"
                );
                options.check()?;
                input::files(inputs)?
            }
        };
        let paths = [output.map(|output| output.path), self.harmonics.as_deref()];
        require!(paths != [None; 2], "the task has no output");
        if let [Some(output), Some(harmonics)] = paths
            && absolute(output)? == absolute(harmonics)?
        {
            let reason = "it cannot hold both the result and the harmonics";
            return Err(Error::Invalid(reason.into()).in_file(output));
        }
        for path in paths.into_iter().flatten() {
            protect_inputs(&files, path)?;
            require_creatable(path)?;
        }
        Ok((files, output, options))
    }

    /// Reads the input, does the work on `device`, and writes the outputs. Each file appears only
    /// when it is complete.
    pub fn run(&self, device: &Device) -> Result<TaskReport> {
        let (files, output, mut options) = self.prepare()?;
        let mut log = Log::start();
        let image = self.read(&files, Reader::default(), &mut options, &mut log)?;
        let input = self.named(&image);
        let choose = |output| storage::choose(input, self.target, &mut options, output, &mut log);
        let output = output.map(choose).transpose()?;
        if input.is_some() {
            device.open()?;
            log.ended("read");
        }
        let chain = output.map(|output| make(device, input, &options, output, &mut log));
        let chain = chain.transpose()?;
        // The harmonics file replaces the old one only after the texture is saved, so a failure
        // does not leave new harmonics beside an old texture.
        let mut harmonics_file = None;
        if let Some(((image, name), path)) = input.zip(self.harmonics.as_ref()) {
            let harmonics = device.env_harmonics(image, &options);
            harmonics_file = Some(harmonics.map_err(|error| error.in_file(name))?.write(path)?);
            log.ended("harmonics");
        }
        let (info, made_on) = match output.zip(chain.as_ref()) {
            Some((output, chain)) => {
                let saved = output.save(chain, &mut log)?;
                log.wrote(output.path);
                (saved, chain.made_on())
            }
            None => (ChainInfo::of(&image.expect("harmonics need one").info()), Some("cpu")),
        };
        harmonics_file.map_or(Ok(()), WrittenFile::commit)?;
        Ok(log.into_report(info, made_on))
    }

    /// Checks the task and its files, and writes nothing. With a target, it reads the input and
    /// returns the target's choice.
    #[cfg(feature = "cli")]
    pub(crate) fn dry_run(&self) -> Result<Option<super::report::Choice>> {
        let (files, output, mut options) = self.prepare()?;
        files.iter().try_for_each(|file| super::paths::require_exists(file))?;
        let Some(output) = output.filter(|_| self.target.is_some()) else { return Ok(None) };
        let mut log = Log::start();
        let image = self.read(&files, Reader::default(), &mut options, &mut log)?;
        storage::choose(self.named(&image), self.target, &mut options, output, &mut log)?;
        Ok(log.choices.pop())
    }

    /// Returns the chain that [`Self::run`] would save, and how it would save it. The task must
    /// have an output.
    #[cfg(feature = "python")]
    pub(super) fn make_in_memory(
        &self,
        reader: Reader,
        device: &Device,
        log: &mut Log,
    ) -> Result<(Chain, SaveOptions)> {
        let (files, output, mut options) = self.prepare()?;
        let image = self.read(&files, reader, &mut options, log)?;
        let (input, output) = (self.named(&image), output.expect("the caller has set one"));
        let output = storage::choose(input, self.target, &mut options, output, log)?;
        Ok((make(device, input, &options, output, log)?, output.save))
    }

    /// Returns the spherical harmonics that [`Self::run`] would save.
    #[cfg(feature = "python")]
    pub(crate) fn harmonics_in_memory(
        self,
        reader: Reader,
        device: &Device,
    ) -> Result<(crate::ops::env::harmonics::Harmonics, Vec<super::report::Warning>)> {
        let (files, _, mut options) = self.harmonics("<result>.json").prepare()?;
        let mut log = Log::start();
        let image = input::read(&files, reader, &mut options, &mut log)?;
        Ok((device.env_harmonics(&image, &options)?, log.warnings))
    }

    /// Reads the input, unless the task is the BRDF table.
    fn read(
        &self,
        files: &[PathBuf],
        reader: Reader,
        options: &mut EnvOptions,
        log: &mut Log,
    ) -> Result<Option<Image<'static>>> {
        self.inputs.is_some().then(|| input::read(files, reader, options, log)).transpose()
    }

    fn named<'a>(&'a self, image: &'a Option<Image>) -> Option<Input<'a>> {
        Some((image.as_ref()?, self.inputs.as_ref()?.first()?))
    }
}

/// Makes the chain for `output`, and warns if it loses light there. With no input, it makes the
/// BRDF table.
fn make(
    device: &Device,
    input: Option<Input>,
    options: &EnvOptions,
    output: Output,
    log: &mut Log,
) -> Result<Chain> {
    let Some((image, name)) = input else {
        return device.brdf_table(options).inspect(|_| log.ended("table"));
    };
    let info = options.chain_info(image.info()).map_err(|error| error.in_file(name))?;
    let source = options.pixels.source(image.info());
    let is_encoded_float = source.format.is_float() && source.color != Color::Linear;
    let chain = if is_encoded_float || !Clipping::is_within(image, output.range(info)) {
        make_and_measure(device, image, options, info, output, log)
    } else {
        device.env(image, options)
    };
    log.ended("env");
    chain.map_err(|error| error.in_file(name))
}

/// Makes the chain that `info` describes, and warns if `output` cannot hold all of its light.
///
/// Filtering dims a small sun, so an input that is out of range may still fit. The loss is therefore
/// measured on the output's level 0, made as unclipped floats.
fn make_and_measure(
    device: &Device,
    image: &Image,
    options: &EnvOptions,
    info: ChainInfo,
    output: Output,
    log: &mut Log,
) -> Result<Chain> {
    let mut measure = |options: EnvOptions| {
        let floats =
            device.env(image, &options.size(info.pyramid.base.x).format(Format::Rgba32F))?;
        let clipping =
            Clipping::of_environment(&floats.base_image()?, info.format, output.range(info));
        log.warn_about(output.path, clipping);
        Result::Ok(floats)
    };
    if info.pyramid.texels(0) <= MAX_FLOAT_TEXELS {
        return device.store_env(measure(options.clone())?, info, options);
    }
    // A float chain this large takes gigabytes. So measure only level 0, and free it before making
    // the real chain.
    let prefilter =
        if info.prefilter == Prefilter::Lambert { info.prefilter } else { Prefilter::None };
    measure(options.clone().prefilter(prefilter).levels(1))?;
    device.env(image, options)
}
