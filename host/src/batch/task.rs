//! A task: one output file, and everything needed to make it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::action::Action;
use super::operation::Operation;
use super::paths::{protect_inputs, require_creatable};
use super::report::{TaskContext, TaskReport};
use super::setting::Setting;
use super::{filter, mip};
use crate::base::{Error, Result, require};
use crate::device::Device;
use crate::types::{DEFAULT_MAX_PIXELS, Layers};

/// An operation with checked settings. The tasks of a batch share one where they can.
#[derive(Debug, PartialEq)]
pub struct TaskSettings {
    operation: Operation,
    /// The settings that differ from their defaults, in a fixed order.
    settings: Vec<Setting>,
    action: Action,
}

impl TaskSettings {
    pub fn new(operation: Operation, settings: &[Setting], output: &Path) -> Result<Arc<Self>> {
        let action = Action::new(operation, settings, output)?;
        let settings = action.essential(operation, settings, output);
        Ok(Arc::new(Self { operation, settings, action }))
    }
}

/// The work that makes one output file. On any machine, it writes the same bytes as the `oxel`
/// command with the same flags.
///
/// ```
/// use oxel::batch::{Operation, Setting, Task};
/// use oxel::{Device, Format, Image, ImageInfo};
///
/// # let folder = tempfile::tempdir()?;
/// # let [input, output] = ["mask.png", "mask.dds"].map(|name| folder.path().join(name));
/// # Image::new(ImageInfo::new(8, 8, Format::R8)?, vec![9; 64])?.save(&input)?;
/// let task = Task::new(Operation::Mip, &[Setting::Format(Format::Bc4)], input, output)?;
/// assert_eq!(task.run(&Device::auto())?.chain.levels().len(), 4);
/// # Ok::<(), oxel::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    settings: Arc<TaskSettings>,
    inputs: Vec<PathBuf>,
    layers: Layers,
    output: PathBuf,
    pub(super) max_pixels: u64,
    /// Where the Kuwahara filter saves images of its levels.
    dump: Option<PathBuf>,
}

/// A task in the form that is sent to another process.
#[derive(Serialize, Deserialize)]
struct TaskJson {
    version: String,
    operation: String,
    settings: Vec<String>,
    inputs: Vec<PathBuf>,
    array: bool,
    cube: bool,
    output: PathBuf,
    max_pixels: u64,
    dump: Option<PathBuf>,
}

impl Task {
    /// Creates a task, and checks `settings` against the file format of `output`. A path that ends
    /// in `/` is a folder of levels. If a setting is repeated, the last one wins. No file is read
    /// yet.
    pub fn new(
        operation: Operation,
        settings: &[Setting],
        input: impl Into<PathBuf>,
        output: impl Into<PathBuf>,
    ) -> Result<Self> {
        let output = output.into();
        Ok(Self::sharing(TaskSettings::new(operation, settings, &output)?, input.into(), output))
    }

    pub(super) fn sharing(settings: Arc<TaskSettings>, input: PathBuf, output: PathBuf) -> Self {
        Self {
            settings,
            inputs: vec![input],
            layers: Layers::Single,
            output,
            max_pixels: DEFAULT_MAX_PIXELS,
            dump: None,
        }
    }

    /// Replaces the input of a mip task with `inputs`, which are the layers of an array, the faces
    /// of a cube, or, with both flags, the faces of several cubes.
    pub fn layered(self, inputs: Vec<PathBuf>, is_array: bool, is_cube: bool) -> Result<Self> {
        let count = u32::try_from(inputs.len()).unwrap_or(u32::MAX);
        let elements = if is_cube { count / Layers::Cube.count() } else { count };
        let layers = Layers::new(is_array.then_some(elements), is_cube);
        require!(
            !is_cube || layers.count() == count,
            "a cube has six faces, +X -X +Y -Y +Z -Z, and {count} were given"
        );
        require!(layers.count() == count, "{count} inputs need an array or a cube");
        match &self.settings.action {
            Action::Mip(options, container, save) => {
                options.clone().layers(layers).check_for(*container, *save)?;
            }
            Action::Resample(_) | Action::Kuwahara(_) => {
                require!(layers == Layers::Single, "only a mip chain has layers");
            }
        }
        Ok(Self { inputs, layers, ..self })
    }

    /// Makes a Kuwahara task also save each level's colour, flow field and anisotropy in `folder`.
    pub fn dumping_levels(self, folder: impl Into<PathBuf>) -> Result<Self> {
        require!(self.operation() == Operation::Kuwahara, "only the Kuwahara filter dumps levels");
        Ok(Self { dump: Some(folder.into()), ..self })
    }

    /// Sets the maximum number of pixels in an input or an output. The default is
    /// [`DEFAULT_MAX_PIXELS`].
    #[must_use]
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { max_pixels, ..self }
    }

    /// Returns what the task does.
    pub fn operation(&self) -> Operation {
        self.settings.operation
    }

    /// Returns the settings that differ from the defaults, after any rules, in a fixed order.
    pub fn settings(&self) -> &[Setting] {
        &self.settings.settings
    }

    /// Returns a warning about a setting that the task ignores or that suits it badly. It does not
    /// depend on the input, so it is not in the task's report, and a batch gives it once.
    pub fn warning(&self) -> Option<String> {
        self.settings.action.warning()
    }

    /// Returns the input file, or the first of several layers.
    pub fn input(&self) -> &Path {
        &self.inputs[0]
    }

    /// Returns the output file or folder.
    pub fn output(&self) -> &Path {
        &self.output
    }

    /// Returns text that identifies the options, such as `mip format=bc7 bleed`. Together with the
    /// input, the output's extension and oxel's version, it determines the output's bytes.
    pub fn cache_key(&self) -> String {
        let mut key = self.operation().name().to_owned();
        key.extend(self.settings().iter().map(|setting| format!(" {setting}")));
        key.extend(self.layers.elements().map(|_| " array"));
        key.extend(self.layers.is_cube().then_some(" cube"));
        key
    }

    /// Refuses an output that would overwrite an input, or whose folder cannot be created. Running
    /// the task checks this too.
    pub fn check_paths(&self) -> Result<()> {
        for output in self.dump.iter().chain([&self.output]) {
            protect_inputs(&self.inputs, output)?;
        }
        require_creatable(&self.output)
    }

    /// Reads the input, runs the operation on `device`, and writes the output. The output appears
    /// only when it is complete.
    pub fn run(&self, device: &Device) -> Result<TaskReport> {
        self.check_paths()?;
        let Self { inputs, output, max_pixels, .. } = self;
        let context = &TaskContext { inputs, output, max_pixels: *max_pixels, device };
        match (&self.settings.action, &self.dump) {
            (Action::Mip(options, container, save), _) => {
                mip::run(context, &options.clone().layers(self.layers), *container, *save)
            }
            (Action::Resample(options), _) => {
                let options = options.clone().max_pixels(*max_pixels);
                filter::run(context, |device, image| device.resample(image, &options))
            }
            (Action::Kuwahara(options), None) => {
                filter::run(context, |device, image| device.kuwahara(image, options))
            }
            (Action::Kuwahara(options), Some(folder)) => {
                filter::dump_kuwahara(context, options, folder)
            }
        }
    }

    /// Returns the task as one line of JSON, to send to another process or machine that sees the
    /// same paths. It fails if a path is not Unicode.
    pub fn to_json(&self) -> Result<String> {
        let json = TaskJson {
            version: env!("CARGO_PKG_VERSION").into(),
            operation: self.operation().name().into(),
            settings: self.settings().iter().map(Setting::to_string).collect(),
            inputs: self.inputs.clone(),
            array: self.layers.elements().is_some(),
            cube: self.layers.is_cube(),
            output: self.output.clone(),
            max_pixels: self.max_pixels,
            dump: self.dump.clone(),
        };
        serde_json::to_string(&json).map_err(|error| Error::Invalid(error.to_string()))
    }

    /// Parses the output of [`Self::to_json`]. A task from another version of oxel is rejected,
    /// because this version may write different bytes from those that the sender's plan expects.
    pub fn from_json(json: &str) -> Result<Self> {
        let json: TaskJson = serde_json::from_str(json)
            .map_err(|error| Error::Decode(format!("cannot read the task: {error}")))?;
        let version = env!("CARGO_PKG_VERSION");
        require!(
            json.version == version,
            "the task is from oxel {}, and this is {version}",
            json.version
        );
        let operation = Operation::ALL.into_iter().find(|known| known.name() == json.operation);
        let operation = operation
            .ok_or_else(|| Error::Invalid(format!("there is no operation `{}`", json.operation)))?;
        let settings = json.settings.iter().map(|text| text.parse()).collect::<Result<Vec<_>>>()?;
        let task = Self::new(operation, &settings, PathBuf::new(), json.output)?
            .layered(json.inputs, json.array, json.cube)?
            .max_pixels(json.max_pixels);
        match json.dump {
            Some(folder) => task.dumping_levels(folder),
            None => Ok(task),
        }
    }
}
