//! A task as JSON, to send to another process.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Task, TaskSettings};
use crate::base::{Error, Result, require};
use crate::batch::operation::Operation;
use crate::batch::setting::Setting;
use crate::batch::state::REVISION;

#[derive(Serialize, Deserialize)]
struct TaskJson {
    version: String,
    /// Tells apart builds that have one version but write different bytes.
    #[serde(default)]
    revision: Option<String>,
    operation: String,
    settings: Vec<String>,
    inputs: Vec<PathBuf>,
    array: bool,
    cube: bool,
    output: PathBuf,
    max_pixels: u64,
    dump: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    slots: BTreeMap<String, Option<Vec<String>>>,
}

impl Task {
    /// Returns the task as one line of JSON, to send to another process or machine that sees the
    /// same paths. It fails if a path is not Unicode.
    pub fn to_json(&self) -> Result<String> {
        let texts = |settings: &[Setting]| Vec::from_iter(settings.iter().map(Setting::to_string));
        for file in self.named_files() {
            require!(file.to_str().is_some(), "the path {} is not Unicode", file.display());
        }
        let json = TaskJson {
            version: env!("CARGO_PKG_VERSION").into(),
            revision: Some(REVISION.clone()),
            operation: self.operation().name().into(),
            settings: texts(self.settings()),
            inputs: self.inputs.clone(),
            array: self.layers.elements().is_some(),
            cube: self.layers.is_cube(),
            output: self.output.clone(),
            max_pixels: self.max_pixels,
            dump: self.dump.clone(),
            slots: self
                .slots()
                .map(|(slot, own)| (slot.clone(), own.as_deref().map(texts)))
                .collect(),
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
        require!(
            json.revision.is_none_or(|revision| revision == *REVISION),
            "the task is from a build of oxel {version} that writes other bytes than this one"
        );
        let operation = Operation::named(&json.operation)?;
        let parse =
            |texts: Vec<String>| texts.iter().map(|text| text.parse()).collect::<Result<Vec<_>>>();
        let slots =
            json.slots.into_iter().map(|(slot, own)| Ok((slot, own.map(parse).transpose()?)));
        let slots = slots.collect::<Result<_>>()?;
        let settings =
            TaskSettings::with_slots(operation, &parse(json.settings)?, slots, &json.output)?;
        let task = Self::sharing(settings, PathBuf::new(), json.output)
            .layered(json.inputs, json.array, json.cube)?
            .max_pixels(json.max_pixels);
        match json.dump {
            Some(folder) => task.dumping_levels(folder),
            None => Ok(task),
        }
    }
}
