//! Makes an environment map from files, as `oxel env` does.

mod input;
mod output;

use std::path::{PathBuf, absolute};

use oxel_shared::bake::arrange::SwizzleSource;

use self::output::Output;
use super::paths::{protect_inputs, require_creatable};
use super::reader::Reader;
use super::report::{Log, TaskReport};
use crate::base::written::WrittenFile;
use crate::base::{Error, Result, require};
use crate::device::Device;
use crate::io::container::SaveOptions;
use crate::ops::clipping::Clipping;
use crate::ops::compress::signed_if_needed;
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
    clamps: bool,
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
        Self { inputs: None, options, output: None, harmonics: None, clamps: false }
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

    /// Keeps [`Format::Bc6h`] unsigned. Otherwise it becomes [`Format::Bc6hSigned`] if the input has
    /// a negative value.
    pub fn clamp(self, clamps: bool) -> Self {
        Self { clamps, ..self }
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
        // The harmonics appear last, so that a failed write does not pair them with an old texture.
        let mut harmonics_file = None;
        let chain = if let Some([input, ..]) = self.inputs.as_deref() {
            let image = input::read(&files, Reader::default(), &mut options, &mut log)?;
            device.open()?;
            log.ended("read");
            let make = |output| self.make(device, &image, options.clone(), output, &mut log);
            let chain = output.map(make).transpose().map_err(|error| error.in_file(input))?;
            if let Some(path) = &self.harmonics {
                let harmonics = device.env_harmonics(&image, &options);
                harmonics_file =
                    Some(harmonics.map_err(|error| error.in_file(input))?.write(path)?);
                log.ended("harmonics");
            }
            match chain {
                Some(chain) => chain,
                None => {
                    harmonics_file.map_or(Ok(()), WrittenFile::commit)?;
                    return Ok(log.into_report(ChainInfo::of(&image.info()), Some("cpu")));
                }
            }
        } else {
            let table = device.brdf_table(&options)?;
            log.ended("table");
            table
        };
        if let Some(output) = output {
            output.save(&chain, &mut log)?;
            log.wrote(output.path);
        }
        harmonics_file.map_or(Ok(()), WrittenFile::commit)?;
        Ok(log.into_report(chain.info, chain.made_on()))
    }

    /// Returns the chain that [`Self::run`] would save. The task must have an output.
    #[cfg(feature = "python")]
    pub(super) fn make_in_memory(
        &self,
        reader: Reader,
        device: &Device,
        log: &mut Log,
    ) -> Result<Chain> {
        let (files, output, mut options) = self.prepare()?;
        if files.is_empty() {
            return device.brdf_table(&options);
        }
        let image = input::read(&files, reader, &mut options, log)?;
        self.make(device, &image, options, output.expect("the caller has set one"), log)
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

    /// Makes the chain for `output`, and warns if it loses light there.
    fn make(
        &self,
        device: &Device,
        image: &Image,
        mut options: EnvOptions,
        output: Output,
        log: &mut Log,
    ) -> Result<Chain> {
        let format = match options.pixels.format {
            None => output.default_format(options.chain_info(image.info())?.format),
            Some(format) => signed_if_needed(format, self.clamps, image, SwizzleSource::RGBA),
        };
        options = options.format(format);
        let info = options.chain_info(image.info())?;
        let source = options.pixels.source(image.info());
        let is_encoded_float = source.format.is_float() && source.color != Color::Linear;
        let chain = if is_encoded_float || !Clipping::is_within(image, output.range(info)) {
            make_and_measure(device, image, &options, info, output, log)?
        } else {
            device.env(image, &options)?
        };
        log.ended("env");
        Ok(chain)
    }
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
        return device.store_env(measure(options.clone())?, info, options.quality);
    }
    // A float chain this large takes gigabytes. So measure only level 0, and free it before making
    // the real chain.
    let prefilter =
        if info.prefilter == Prefilter::Lambert { info.prefilter } else { Prefilter::None };
    measure(options.clone().prefilter(prefilter).levels(1))?;
    device.env(image, options)
}
