//! Describes textures, images and the results of tasks, as text and as JSON. The command prints
//! these descriptions, and the Python module returns the JSON.

mod comparison;
mod devices;

use std::path::Path;

use serde_json::{Value, json};

pub use self::comparison::comparison;
pub use self::devices::devices;
use super::operation::Operation;
use super::report::{Choice, Contents, TaskReport, bits_per_texel, file_bytes};
use super::setting::Setting;
use super::task::Task;
use super::value::Value as _;
use crate::io::container::Container;
use crate::io::info::FileInfo;
use crate::types::{Alpha, ChainInfo, Color, Image, ImageInfo, Layers, Prefilter, Swizzle};

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

struct Description {
    size: (u32, u32, Option<u32>),
    levels: usize,
    layers: Layers,
    format: String,
    color: Color,
    alpha: Alpha,
    is_bottom_up: bool,
    prefilter: Prefilter,
    swizzle: Swizzle,
}

pub fn size_text((width, height, depth): (u32, u32, Option<u32>)) -> String {
    format!("{width}x{height}{}", depth.map(|depth| format!("x{depth}")).unwrap_or_default())
}

impl Description {
    fn of(file: &FileInfo) -> Self {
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

    fn text_and_json(self) -> (String, Value) {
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

pub fn image_info(info: ImageInfo) -> (String, Value) {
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
    let (mut text, mut json) = match &report.contents {
        Contents::Converted(file) => Description::of(file).text_and_json(),
        Contents::Chain | Contents::Model => chain(report.chain),
    };
    if let Some((bytes, bits)) = report.bytes.zip(report.bits_per_texel()) {
        text += &format!(", {bytes} bytes ({bits:.2} bits per texel)");
    }
    json["bytes"] = json!(report.bytes);
    json["bits_per_texel"] = json!(report.bits_per_texel());
    (text, json)
}

/// Completes the description of an output with what every command reports about one.
pub fn with_origin(
    (text, mut json): (String, Value),
    input: Option<&Path>,
    output: Option<&Path>,
    made_on: &str,
) -> (String, Value) {
    json["status"] = json!("written");
    json["input"] = json!(input.map(path));
    json["output"] = json!(output.map(path));
    json["device"] = json!(made_on);
    if json.get("bytes").is_none() {
        json["bytes"] = json!(output.and_then(file_bytes));
    }
    (format!("{text}, on {made_on}"), json)
}

/// Describes an image that was written to `output`.
pub fn image(input: Option<&Path>, output: &Path, image: &Image) -> (String, Value) {
    with_origin(image_info(image.info()), input, Some(output), image.made_on().unwrap_or_default())
}

pub fn path(path: &Path) -> Value {
    json!(path.display().to_string())
}

pub fn as_flag(setting: &Setting) -> String {
    let key = setting.key();
    if key.alone().as_ref() == Some(setting) {
        format!("--{}", key.name())
    } else {
        format!("--{setting}")
    }
}

/// Returns the summary and the JSON of `oxel info` for the file `name`.
pub fn file(info: &FileInfo, name: &Path) -> (String, Value) {
    let depth = info.levels[0].depth;
    let (summary, mut json) = Description::of(info).text_and_json();
    json["input"] = path(name);
    json["container"] = json!(info.container);
    json["depth"] = json!(depth);
    json["bytes"] = json!(info.bytes);
    json["bits_per_texel"] = json!(bits_per_texel(info));
    json["level_bytes"] = Value::from_iter(info.levels.iter().map(|level| level.bytes));
    json["read_as"] = json!(info.format.filter(|_| depth.is_none()).map(|read| read.to_string()));
    json["profile"] = json!(info.profile);
    (summary, json)
}

/// Describes what `task` wrote. Each line after the first is a choice of a target or a model.
pub fn written(task: &Task, report: &TaskReport) -> (Vec<String>, Value) {
    let is_texture = Container::of(task.output()).is_ok();
    let bytes = report.bytes.unwrap_or_default();
    let description = match task.operation() {
        Operation::Mip | Operation::Pyramid | Operation::Convert => written_chain(report),
        Operation::Pack | Operation::Normal if is_texture => written_chain(report),
        Operation::Gltf => (
            format!("{}, {bytes} bytes", counted(report.choices.len(), "texture")),
            json!({"bytes": bytes}),
        ),
        _ => image_info(report.chain.image(0)),
    };
    let (text, mut json) =
        with_origin(description, input_of(task), Some(task.output()), &report.made_on);
    let mut lines = vec![format!("{}: {text}", task.output().display())];
    lines.extend(choices(task, &report.choices, &mut json));
    (lines, json)
}

/// Returns the file that `task` is reported under. A task that packs only constants has none.
fn input_of(task: &Task) -> Option<&Path> {
    task.named_files().next().map(|_| task.input())
}

/// Adds what a target or a model has chosen to `json`, and returns a line for each choice.
fn choices(task: &Task, choices: &[Choice], json: &mut Value) -> Vec<String> {
    if task.operation() == Operation::Gltf {
        json["textures"] = json!([]);
    }
    chosen(choices, json)
}

/// Adds `choices` to `json`, or to its `textures` if it has those, and returns a line for each.
pub fn chosen(choices: &[Choice], json: &mut Value) -> Vec<String> {
    let is_model = json.get("textures").is_some();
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

fn with_status(input: &Path, output: Option<&Path>, status: &str) -> Value {
    json!({"input": path(input), "output": output.map(path), "status": status})
}

pub fn up_to_date(task: &Task) -> Value {
    with_status(task.input(), Some(task.output()), "up to date")
}

/// Describes an input that a rule skips.
pub fn skipped(input: &Path, output: &Path) -> Value {
    with_status(input, Some(output), "skipped")
}

/// Describes a [previewed](Task::previewed) task.
pub fn to_write(task: &Task) -> (Vec<String>, Value) {
    let flags = Vec::from_iter(task.settings().iter().map(as_flag));
    let (line, mut json) = planned(input_of(task), Some(task.output()), &flags);
    ([Vec::from_iter(line), choices(task, task.choices(), &mut json)].concat(), json)
}

/// Describes what a dry run would write with those `flags`. It has a line if there is an output.
pub fn planned(
    input: Option<&Path>,
    output: Option<&Path>,
    flags: &[String],
) -> (Option<String>, Value) {
    let from = input.map(|input| format!(" from {}", input.display())).unwrap_or_default();
    let with = if flags.is_empty() { "" } else { " with " };
    let line =
        |output: &Path| format!("{}: to write{from}{with}{}", output.display(), flags.join(" "));
    let json = json!({
        "input": input.map(path),
        "output": output.map(path),
        "status": "to write",
        "flags": flags,
    });
    (output.map(line), json)
}

pub fn failed(input: &Path, output: Option<&Path>, error: &str) -> Value {
    let mut json = with_status(input, output, "failed");
    json["error"] = json!(error);
    json
}
