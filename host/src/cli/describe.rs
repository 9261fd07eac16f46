//! Describes textures, images and the results of tasks, as text and as JSON.

use std::path::Path;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::common::{Common, counted, print_error};
use super::errors::advice;
use crate::batch::value::Value as _;
use crate::batch::{Choice, Event, Operation, Setting, Task, TaskReport, Warning};
use crate::io::container::Container;
use crate::io::info::FileInfo;
use crate::types::{Alpha, ChainInfo, Color, Image, ImageInfo, Layers, Prefilter, Swizzle};

pub struct Description {
    pub size: (u32, u32, Option<u32>),
    pub levels: usize,
    pub layers: Layers,
    pub format: String,
    pub color: Color,
    pub alpha: Alpha,
    pub is_bottom_up: bool,
    pub prefilter: Prefilter,
    pub swizzle: Swizzle,
}

pub fn size_text((width, height, depth): (u32, u32, Option<u32>)) -> String {
    format!("{width}x{height}{}", depth.map(|depth| format!("x{depth}")).unwrap_or_default())
}

impl Description {
    pub fn of(file: &FileInfo) -> Self {
        let FileInfo { layers, color, alpha, is_bottom_up, prefilter, swizzle, .. } = *file;
        let base = file.levels[0];
        let read_as = file.format.map(|format| format.to_string());
        Self {
            size: (base.width, base.height, base.depth),
            levels: file.levels.len(),
            layers,
            format: file.stored_format.clone().or(read_as).unwrap_or_default(),
            color,
            alpha,
            is_bottom_up,
            prefilter,
            swizzle,
        }
    }

    pub fn text_and_json(self) -> (String, Value) {
        let Self { size, levels, layers, format, color, alpha, is_bottom_up, prefilter, swizzle } =
            self;
        let parts = [
            Some(size_text(size)),
            (layers != Layers::Single).then(|| layers.to_string()),
            Some(format!("{}, {format} {color}, alpha {alpha}", counted(levels, "level"))),
            is_bottom_up.then(|| "bottom row first".into()),
            (prefilter != Prefilter::None).then(|| format!("prefiltered with {prefilter}")),
            (swizzle != Swizzle::default()).then(|| format!("swizzle {swizzle}")),
        ];
        let json = json!({
            "width": size.0,
            "height": size.1,
            "levels": levels,
            "layers": layers.count(),
            "array": matches!(layers, Layers::Array(_) | Layers::CubeArray(_)),
            "cube": matches!(layers, Layers::Cube | Layers::CubeArray(_)),
            "format": format,
            "color": color.to_string(),
            "alpha": alpha.to_string(),
            "bottom_up": is_bottom_up,
            "prefilter": prefilter.to_string(),
            "swizzle": swizzle.to_string(),
        });
        (Vec::from_iter(parts.into_iter().flatten()).join(", "), json)
    }
}

pub fn chain(info: ChainInfo) -> (String, Value) {
    let base_level = info.levels().next().expect("a chain has a level");
    let description = Description {
        size: (base_level.width, base_level.height, None),
        levels: info.levels().len(),
        layers: info.layers(),
        format: info.format().to_string(),
        color: info.color(),
        alpha: info.alpha(),
        is_bottom_up: info.is_bottom_up(),
        prefilter: info.prefilter(),
        swizzle: info.swizzle(),
    };
    description.text_and_json()
}

fn image_info(info: ImageInfo) -> (String, Value) {
    let ImageInfo { width, height, format, color, alpha, .. } = info;
    let json = json!({
        "width": width,
        "height": height,
        "format": format.to_string(),
        "color": color.to_string(),
        "alpha": alpha.to_string(),
    });
    (format!("{width}x{height}, {format} {color}, alpha {alpha}"), json)
}

/// Describes the chain that a task wrote, with the file's size.
pub fn written_chain(report: &TaskReport) -> (String, Value) {
    let (mut text, mut json) = chain(report.chain);
    if let Some((bytes, bits)) = report.bytes.zip(report.bits_per_texel()) {
        text += &format!(", {bytes} bytes ({bits:.2} bits per texel)");
    }
    json["bytes"] = json!(report.bytes);
    json["bits_per_texel"] = json!(report.bits_per_texel());
    (text, json)
}

/// Adds the output's path and the back end to a description.
pub fn with_origin(
    (text, mut json): (String, Value),
    output: &Path,
    made_on: &str,
) -> (String, Value) {
    json["output"] = path(output);
    json["device"] = json!(made_on);
    (format!("{text}, on {made_on}"), json)
}

/// Describes an image that was written to `output`.
pub fn image(output: &Path, image: &Image) -> (String, Value) {
    with_origin(image_info(image.info()), output, image.made_on().unwrap_or_default())
}

pub fn path(path: &Path) -> Value {
    json!(path.display().to_string())
}

fn as_flag(setting: &Setting) -> String {
    let key = setting.key();
    if key.alone().as_ref() == Some(setting) {
        format!("--{}", key.name())
    } else {
        format!("--{setting}")
    }
}

/// Prints a task's warnings, and with `--verbose` the time of each step.
pub fn print_notes(report: &TaskReport, common: &Common) {
    for Warning { message, suggestion } in &report.warnings {
        let advice = |setting| format!(": pass {}, or --color srgb if it is", as_flag(setting));
        common.note(&format!(
            "warning: {message}{}",
            suggestion.as_ref().map(advice).unwrap_or_default()
        ));
    }
    if common.verbose {
        let steps = report.steps.iter().map(|(step, time)| format!("{step} {time:.1?}"));
        common.note(&Vec::from_iter(steps).join(", "));
    }
}

/// Prints the result of a task. In a batch, its JSON has a `status`.
pub fn print_report(
    task: &Task,
    report: &TaskReport,
    status: Option<&str>,
    common: &Common,
) -> Result<()> {
    print_notes(report, common);
    let is_texture = Container::of(task.output()).is_ok();
    let bytes = report.bytes.unwrap_or_default();
    let description = match task.operation() {
        Operation::Mip | Operation::Pyramid => written_chain(report),
        Operation::Pack | Operation::Normal if is_texture => written_chain(report),
        Operation::Convert => {
            let (text, mut json) = Description::of(&FileInfo::open(task.output())?).text_and_json();
            json["bytes"] = json!(bytes);
            (format!("{text}, {bytes} bytes"), json)
        }
        Operation::Gltf => (
            format!("{}, {bytes} bytes", counted(report.choices.len(), "texture")),
            json!({"bytes": bytes}),
        ),
        _ => image_info(report.chain.image(0)),
    };
    let (text, mut json) = with_origin(description, task.output(), &report.made_on);
    let mut lines = vec![format!("{}: {text}", task.output().display())];
    let choices = choices(task, &report.choices, &mut json);
    lines.extend(choices.into_iter().filter(|_| common.verbose));
    json["input"] = path(task.input());
    if let Some(status) = status {
        json["status"] = json!(status);
    }
    common.report(&lines, &json)
}

/// Adds what a target or a model has chosen to `json`, and returns a line for each choice.
fn choices(task: &Task, choices: &[Choice], json: &mut Value) -> Vec<String> {
    let is_model = task.operation() == Operation::Gltf;
    if is_model {
        json["textures"] = json!([]);
    }
    let describe = |Choice { subject, role, settings, stored, .. }: &Choice| {
        let flags = Vec::from_iter(settings.iter().map(as_flag));
        let mut texture = stored.map_or(json!({}), |(info, _)| chain(info).1);
        let own = if is_model { &mut texture } else { &mut *json };
        own["role"] = json!(role.text());
        own["chosen_flags"] = json!(flags);
        let mut line = format!("{}: {}", role.text(), flags.join(" "));
        if let Some(textures) = json.get_mut("textures").and_then(Value::as_array_mut) {
            texture["image"] = json!(subject);
            texture["bytes"] = json!(stored.map(|(_, bytes)| bytes));
            textures.push(texture);
            line = format!("{subject}, as {line}");
        }
        format!("  {line}")
    };
    choices.iter().map(describe).collect()
}

/// Prints how a task of a batch has ended.
pub fn print_event(event: Event, common: &Common) -> Result<()> {
    let json = |task: &Task, status| {
        let [input, output] = [task.input(), task.output()].map(path);
        json!({"input": input, "output": output, "status": status})
    };
    match event {
        Event::Started(_) => Ok(()),
        Event::Written(task, report) => print_report(task, report, Some("written"), common),
        Event::UpToDate(task) => {
            let line = common.verbose.then(|| format!("{}: up to date", task.output().display()));
            common.report(line.as_slice(), &json(task, "up to date"))
        }
        Event::WouldWrite(task) => {
            let flags = Vec::from_iter(task.settings().iter().map(as_flag));
            let [input, output] = [task.input(), task.output()].map(Path::display);
            let with = if flags.is_empty() { "" } else { " with " };
            let line = format!("{output}: to write from {input}{with}{}", flags.join(" "));
            let mut json = json(task, "to write");
            json["flags"] = json!(flags);
            for warning in task.choices().iter().filter_map(|choice| choice.warning.as_ref()) {
                common.note(&format!("warning: {warning}"));
            }
            let lines = [vec![line], choices(task, task.choices(), &mut json)].concat();
            common.report(&lines, &json)
        }
        Event::Failed { input, output, error } => {
            let error = format!("{error}{}", advice(error).unwrap_or_default());
            print_error(&anyhow!("{error}"));
            let output = output.map(path);
            let json =
                json!({"input": path(input), "output": output, "status": "failed", "error": error});
            common.report(&[], &json)
        }
    }
}
