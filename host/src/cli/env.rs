//! `oxel env`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::TypedValueParser;
use clap::{ArgMatches, ValueHint};
use serde_json::json;

use super::common::Common;
use super::errors::{Usage, from_planning, with_advice};
use super::files::input;
use super::stdio::or_stdin;
use super::{describe, flags};
use crate::batch::setting::{Key, find};
use crate::batch::value::Value;
use crate::batch::{ENV_KEYS, EnvTask, Operation, Setting, env_options, save_options};
use crate::types::Prefilter;

/// Make a skybox or image-based lighting from a panorama or a cube
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  oxel env sky.hdr -o skybox.ktx2 --size 1024 --target desktop\n  \
    oxel env sky.hdr -o specular.ktx2 --size 256 --prefilter ggx\n  \
    oxel env sky.hdr -o diffuse.ktx2 --size 32 --prefilter lambert --sh sky.json\n  \
    oxel env --brdf -o brdf.ktx2\n  \
    oxel env px.png nx.png py.png ny.png pz.png nz.png -o panorama.png"
)]
#[command(args = flags::among(Operation::Mip, &ENV_KEYS).into_iter().map(adapted))]
pub struct EnvArgs {
    /// A panorama (2:1), a cross (4:3 or 3:4), a strip (6:1 or 1:6), a KTX2 or DDS cube, a folder of
    /// faces, or six faces: +X, -X, +Y, -Y, +Z, -Z
    #[arg(value_name = "IN", required_unless_present = "brdf")]
    #[arg(value_parser = input::several(), value_hint = ValueHint::AnyPath)]
    inputs: Vec<input::Paths>,
    /// A .ktx2 or .dds file, a folder/ of faces, or an image such as .exr for a panorama
    #[arg(short, long, value_name = "OUT", required_unless_present = "sh")]
    output: Option<PathBuf>,
    /// The side of a face, or the width of a panorama [default: keeps the input's detail, but 256
    /// for ggx and charlie, 32 for lambert and 128 for --brdf]
    #[arg(long, value_name = "N", value_parser = u32::parse, requires = "output")]
    size: Option<u32>,
    /// The lobe to convolve the environment with
    #[arg(long, value_name = "LOBE", value_parser = prefilter())]
    #[arg(default_value_t, requires = "output")]
    prefilter: Prefilter,
    /// Turn the environment about +Y, anticlockwise when seen from above
    #[arg(long, value_name = "DEGREES", value_parser = f32::parse, default_value_t)]
    rotate: f32,
    /// Write an equirectangular panorama, and not a cube; an image as OUT implies this
    #[arg(long, requires = "output")]
    panorama: bool,
    /// Write nine spherical harmonics for each channel to this JSON file
    #[arg(long, value_name = "FILE")]
    sh: Option<PathBuf>,
    /// Write the split-sum BRDF table, which takes no input
    #[arg(long, conflicts_with_all = ["inputs", "prefilter", "rotate", "panorama", "sh"])]
    #[arg(conflicts_with_all = [Key::Levels.name(), Key::Color.name()])]
    brdf: bool,
    /// Show the options that the output would be written with, and write nothing
    #[arg(long)]
    dry_run: bool,
}

fn prefilter() -> impl TypedValueParser<Value = Prefilter> {
    flags::listed(&[
        ("none", "Plain mip levels, for a skybox"),
        ("ggx", "Specular reflections, from smooth on level 0 to rough on the last"),
        ("charlie", "The sheen of cloth, with the same levels as ggx"),
        ("lambert", "Diffuse lighting"),
    ])
}

/// Adapts a flag of `oxel mip`, whose meaning or default may differ here.
fn adapted(flag: clap::Arg) -> clap::Arg {
    let flag = if flag.get_id() == Key::Color.name() { flag } else { flag.requires("output") };
    match flag.get_id().as_str() {
        "levels" => flag.help_heading(None).help(
            "Maximum number of levels, including level 0 \
            [default: down to 1x1, but to 16x16 for ggx and charlie, and one level for lambert]",
        ),
        "format" => flag.help(
            "The texture's format [default: rgba16f, but rgba8 for an 8-bit input with no prefilter]",
        ),
        "target" => flag.help(
            "Choose the format and supercompression for a platform; other flags override it, and \
            --dry-run shows the choice",
        ),
        _ => flag,
    }
}

impl EnvArgs {
    pub fn run(self, flags: &ArgMatches, common: &Common) -> Result<()> {
        let settings = flags::settings_among(&ENV_KEYS, flags);
        let task = self.task(&settings, common)?;
        task.check().map_err(from_planning)?;
        if self.dry_run {
            return self.print_plan(&task, &settings, common);
        }
        let report = common.on_device(|device| task.run(device))?.map_err(with_advice)?;
        describe::print_notes(&report, common);

        let output = self.output.as_deref();
        let chain = output.map(|_| describe::written_chain(&report)).unwrap_or_default();
        let (text, mut json) = describe::with_origin(chain, self.input(), output, &report.made_on);
        let mut lines =
            Vec::from_iter(output.map(|output| format!("{}: {text}", output.display())));
        let chosen = describe::chosen(&report.choices, &mut json);
        lines.extend(chosen.into_iter().filter(|_| common.verbose));
        lines.extend(self.sh.iter().map(|sh| format!("{}: 9 spherical harmonics", sh.display())));
        json["sh"] = json!(self.sh.as_deref().map(describe::path));
        common.report(&lines, &json)
    }

    fn input(&self) -> Option<&Path> {
        self.inputs.iter().flatten().next().map(PathBuf::as_path)
    }

    /// Prints what `task` would write.
    fn print_plan(&self, task: &EnvTask, settings: &[Setting], common: &Common) -> Result<()> {
        let choice = task.dry_run().map_err(with_advice)?;
        let own = [
            self.brdf.then(|| "--brdf".into()),
            self.panorama.then(|| "--panorama".into()),
            self.size.map(|size| format!("--size={size}")),
            (self.prefilter != Prefilter::None).then(|| format!("--prefilter={}", self.prefilter)),
            (self.rotate != 0.0).then(|| format!("--rotate={}", self.rotate)),
        ];
        let shared = settings.iter().map(describe::as_flag);
        let flags = Vec::from_iter(own.into_iter().flatten().chain(shared));
        let (line, mut json) = describe::planned(self.input(), self.output.as_deref(), &flags);
        let mut lines = Vec::from_iter(line);
        lines.extend(describe::chosen(choice.as_slice(), &mut json));
        lines.extend(describe::planned(self.input(), self.sh.as_deref(), &[]).0);
        json["sh"] = json!(self.sh.as_deref().map(describe::path));
        common.report(&lines, &json)
    }

    fn task(&self, settings: &[Setting], common: &Common) -> Result<EnvTask, Usage> {
        let mut options = env_options(settings)?
            .prefilter(self.prefilter)
            .rotate(self.rotate)
            .panorama(self.panorama)
            .max_pixels(common.max_pixels);
        if let Some(size) = self.size {
            options = options.size(size);
        }
        let mut task = match self.brdf {
            true => EnvTask::brdf_table(options),
            false => {
                EnvTask::new(self.inputs.iter().flatten().map(|input| or_stdin(input)), options)
            }
        };
        if let Some(output) = &self.output {
            task = task.output(output, save_options(settings, output)?);
        }
        if let Some(sh) = &self.sh {
            task = task.harmonics(sh);
        }
        Ok(find!(settings, Target).into_iter().fold(task, EnvTask::target))
    }
}
