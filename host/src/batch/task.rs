//! A task: one output file, and everything needed to make it.

mod json;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::action::{Action, SlotSettings};
use super::names::Named;
use super::operation::Operation;
use super::paths::{protect_inputs, require_creatable};
use super::reader::Reader;
use super::report::{Choice, TaskContext, TaskReport};
use super::setting::{Key, Setting};
use super::{convert, filter, gltf, layers, mip};
use crate::base::{Result, require};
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
        Self::with_slots(operation, settings, SlotSettings::new(), output)
    }

    /// Works like [`Self::new`], but gives some of a model's slots settings of their own.
    pub fn with_slots(
        operation: Operation,
        settings: &[Setting],
        mut slots: SlotSettings,
        output: &Path,
    ) -> Result<Arc<Self>> {
        let checked = |settings: &[Setting]| {
            let action = Action::new(operation, settings, output)?;
            Result::Ok((action.essential(operation, settings, output), action))
        };
        for settings in slots.values_mut().flatten() {
            *settings = checked(settings)?.0;
        }
        let (settings, mut action) = checked(settings)?;
        if let Action::Gltf(action) = &mut action {
            action.slots = slots;
        }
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
    choices: Vec<Choice>,
}

impl Task {
    /// Creates a task, and checks `settings` against the file format of `output`. A path that ends
    /// in `/` is a folder of levels, and a pyramid's needs no `/`. If a setting is repeated, the last
    /// one wins. No file is read yet.
    pub fn new(
        operation: Operation,
        settings: &[Setting],
        input: impl Into<PathBuf>,
        output: impl Into<PathBuf>,
    ) -> Result<Self> {
        let output = operation.output(output.into());
        Ok(Self::sharing(TaskSettings::new(operation, settings, &output)?, input.into(), output))
    }

    /// Creates a task of [`Operation::Pack`], whose inputs are the files in `settings`.
    ///
    /// ```
    /// use oxel::batch::Task;
    ///
    /// let settings = ["r=ao.png".parse()?, "g=gloss.jpg:-r".parse()?, "b=0".parse()?];
    /// assert_eq!(Task::pack(&settings, "orm.ktx2")?.inputs()?.len(), 2);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn pack(settings: &[Setting], output: impl Into<PathBuf>) -> Result<Self> {
        let output = output.into();
        let has_channel = settings.iter().any(|setting| setting.key().is_channel());
        require!(has_channel, "pack needs a source for at least one of `r`, `g`, `b` and `a`");
        let channels = settings.iter().filter(|setting| setting.key().is_channel());
        let first = channels.filter_map(Setting::file).next().unwrap_or(&output).to_owned();
        Self::new(Operation::Pack, settings, first, output)
    }

    pub(super) fn sharing(settings: Arc<TaskSettings>, input: PathBuf, output: PathBuf) -> Self {
        Self {
            settings,
            inputs: vec![input],
            layers: Layers::Single,
            output,
            max_pixels: DEFAULT_MAX_PIXELS,
            dump: None,
            choices: Vec::new(),
        }
    }

    /// Replaces the input of a mip task with `inputs`, which are the layers of an array, the faces
    /// of a cube, or, with both flags, the faces of several cubes.
    pub fn layered(self, inputs: Vec<PathBuf>, is_array: bool, is_cube: bool) -> Result<Self> {
        let layers = layers::of(inputs.len(), is_array, is_cube)?;
        match &self.settings.action {
            Action::Mip(mip) if mip.source.is_none() => {
                let options = mip.options.clone().layers(layers);
                options.check_for(mip.container, mip.save)?;
                mip.normal_map.iter().try_for_each(|_| options.check_for_roughness())?;
            }
            _ => require!(layers == Layers::Single, "only a mip chain has layers"),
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

    /// Returns the input file, or the first of several layers. A task that packs reads only the
    /// files in its settings, and this is the one that it is reported under.
    pub fn input(&self) -> &Path {
        &self.inputs[0]
    }

    /// Returns every file that the task reads. For a model, it reads the JSON to find them.
    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::from_iter(self.named_files().map(Path::to_owned));
        if let Action::Gltf(action) = &self.settings.action {
            files.extend(gltf::resources(self.input(), action)?);
        }
        Ok(files)
    }

    /// Returns the inputs that are known without reading any.
    pub(super) fn named_files(&self) -> impl Iterator<Item = &Path> {
        let own = self.inputs.iter().filter(|_| self.operation() != Operation::Pack);
        own.map(PathBuf::as_path).chain(self.settings().iter().filter_map(Setting::file))
    }

    /// Returns the task with its [choices](Self::choices) made, as a dry run reports it. It reads a
    /// model, and with a target it decodes the input on the CPU. It writes nothing.
    pub fn previewed(&self) -> Result<Self> {
        let device = Device::cpu();
        let choices = match &self.settings.action {
            Action::Mip(action) if action.targeted.is_some() => {
                Vec::from_iter(mip::choice(&self.context(&device), action, self.layers)?)
            }
            Action::Gltf(action) => gltf::choices(self.input(), action)?,
            _ => Vec::new(),
        };
        Ok(Self { choices, ..self.clone() })
    }

    /// Works like [`Self::previewed`], after making sure that the task has its files.
    #[cfg(feature = "cli")]
    pub(crate) fn dry_run(&self) -> Result<Self> {
        self.check_paths()?;
        self.inputs()?.iter().try_for_each(|input| super::paths::require_exists(input))?;
        self.previewed()
    }

    /// Returns how a target or a model would have each texture baked. There are none until the task
    /// is [previewed](Self::previewed).
    pub fn choices(&self) -> &[Choice] {
        &self.choices
    }

    fn context<'a>(&'a self, device: &'a Device) -> TaskContext<'a> {
        TaskContext {
            inputs: &self.inputs,
            output: &self.output,
            max_pixels: self.max_pixels,
            reader: Reader::default(),
            device,
        }
    }

    fn slots(&self) -> impl Iterator<Item = (&String, &Option<Vec<Setting>>)> {
        let action = &self.settings.action;
        (if let Action::Gltf(action) = action { Some(&action.slots) } else { None })
            .into_iter()
            .flatten()
    }

    /// Returns the output file or folder.
    pub fn output(&self) -> &Path {
        &self.output
    }

    /// Returns text that identifies the options, such as `mip format=bc7 bleed`. Together with the
    /// contents of the [inputs](Self::inputs), the output's extension and oxel's version, it
    /// determines the output's bytes.
    pub fn cache_key(&self) -> String {
        let mut key = self.operation().name().to_owned();
        // A path is left out, so that the key is the same from any folder and on any machine.
        let text = |settings: &[Setting]| {
            let kept = settings.iter().filter(|setting| setting.key() != Key::AllowFolder);
            String::from_iter(kept.map(|setting| format!(" {}", setting.with_file("file".into()))))
        };
        key += &text(self.settings());
        for (slot, settings) in self.slots() {
            key += &format!(" [{slot}{}]", settings.as_deref().map_or(" skip".into(), text));
        }
        if matches!(&self.settings.action, Action::Mip(mip) if mip.targeted.is_some()) {
            key.extend(Named::of(self.input()).map(|named| format!(" named {named:?}")));
        }
        key.extend(self.layers.elements().map(|_| " array"));
        key.extend(self.layers.is_cube().then_some(" cube"));
        key
    }

    /// Refuses an output that would overwrite an input, or whose folder cannot be created. Running
    /// the task checks this too.
    pub fn check_paths(&self) -> Result<()> {
        for output in self.dump.iter().chain([&self.output]) {
            protect_inputs(&Vec::from_iter(self.named_files()), output)?;
        }
        require_creatable(&self.output)
    }

    /// Reads the input, runs the operation on `device`, and writes the output. The output appears
    /// only when it is complete.
    pub fn run(&self, device: &Device) -> Result<TaskReport> {
        self.check_paths()?;
        let context = &self.context(device);
        match (&self.settings.action, &self.dump) {
            (Action::Mip(action), _) => mip::run(context, action, self.layers),
            (Action::Image(source), _) => filter::save(context, source),
            (Action::Convert(action), _) => convert::run(context, action),
            (Action::Gltf(action), _) => gltf::run(context, action),
            (Action::Resample(options), _) => {
                let options = options.clone().max_pixels(self.max_pixels);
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
}
