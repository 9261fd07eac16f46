//! An operation whose result stays in memory, on the host or on a GPU.

use std::path::{Path, PathBuf};

use super::action::{Action, kuwahara_options, resample_options, save_options};
use super::env::{EnvTask, with_zstd};
use super::mip;
use super::operation::Operation;
use super::reader::Reader;
use super::report::{Log, TaskContext, Warning};
use super::role::Target;
use super::setting::{Key, Setting, find};
use super::source::Source;
use crate::base::{Error, Result, require, require_pixel_limit};
use crate::device::Device;
use crate::io::container::SaveOptions;
use crate::ops::env::EnvOptions;
use crate::ops::env::gpu::EnvPlan;
use crate::ops::kuwahara::gpu::KuwaharaPlan;
use crate::ops::resample::gpu::ResamplePlan;
use crate::runtime::{Gpu, GpuChain, GpuImage};
use crate::texture::options::Round;
use crate::texture::plan::MipPlan;
use crate::types::{Chain, ChainInfo, Color, Image, ImageInfo, Layers};

/// What a [`MemoryTask`] makes.
pub enum Product {
    Image(Image<'static>),
    /// A chain, and how the settings say to save it.
    Chain(Chain, SaveOptions),
}

/// Works like a [`Task`](super::Task), but writes nothing. An image keeps its input's format. A
/// chain is the one that the settings would put in a texture file.
pub struct MemoryTask {
    work: Work,
    /// The name of the result in messages. Its extension selects the container.
    output: &'static Path,
    pub max_pixels: u64,
}

enum Work {
    Action(Action),
    Env { options: EnvOptions, save: SaveOptions, target: Option<Target> },
}

/// Returns the name of a result in the container that `settings` need.
fn result_name(settings: &[Setting]) -> &'static Path {
    let needs_folder = settings.contains(&Setting::Round(Round::Up))
        || matches!(find!(settings, OutputColor), Some(Color::Gamma(_)));
    Path::new(match find!(settings, DdsHeader) {
        Some(_) => "<result>.dds",
        None if needs_folder => FOLDER,
        None => "<result>.ktx2",
    })
}

const FOLDER: &str = "<result>/";

impl MemoryTask {
    /// Returns the settings that `operation` takes in memory. There, `pack` and `normal` make only
    /// images.
    pub fn keys(operation: Operation) -> Vec<Key> {
        use Key::*;
        match operation {
            Operation::Pack => vec![R, G, B, A, Size, Filter, Wrap],
            Operation::Normal => vec![Strength, FlipGreen, Wrap],
            _ => operation.keys(),
        }
    }

    pub fn new(operation: Operation, settings: &[Setting], max_pixels: u64) -> Result<Self> {
        use Operation::*;
        operation.check_each(settings)?;
        let output = if operation == Pyramid { FOLDER.as_ref() } else { result_name(settings) };
        let action = match operation {
            Mip | Pyramid => Action::new(operation, settings, output)?,
            Resize | Blur | Convolve => {
                Action::Resample(resample_options(operation, settings)?.max_pixels(max_pixels))
            }
            Kuwahara => Action::Kuwahara(kuwahara_options(settings)?),
            Pack => Action::Image(Source::packed(settings)),
            Normal => Action::Image(Source::normals(settings, None)?),
            Convert | Gltf => Err(Error::Invalid(format!("{} needs files", operation.name())))?,
        };
        Ok(Self { work: Work::Action(action), output, max_pixels })
    }

    /// Creates a task that makes an environment map or, if it is run with no input, the BRDF table.
    /// `settings` are those that `options` were made from.
    pub fn env(options: EnvOptions, settings: &[Setting]) -> Result<Self> {
        let output = result_name(settings);
        let save = save_options(settings, output)?;
        let max_pixels = options.max_pixels;
        let work = Work::Env { options, save, target: find!(settings, Target) };
        Ok(Self { work, output, max_pixels })
    }

    /// Returns the warning of [`Task::warning`](super::Task::warning).
    pub fn warning(&self) -> Option<String> {
        if let Work::Action(action) = &self.work { action.warning() } else { None }
    }

    /// Runs the task on `inputs`, which are the `layers` of a mip chain or the faces of an
    /// environment if there are several.
    pub fn run(
        &self,
        inputs: &[PathBuf],
        layers: Layers,
        reader: Reader,
        device: &Device,
    ) -> Result<(Product, Vec<Warning>)> {
        let Self { output, max_pixels, .. } = *self;
        let context = &TaskContext { inputs, output, max_pixels, reader, device };
        let mut log = Log::start();
        let product = match &self.work {
            Work::Env { options, save, target } => {
                let task = match inputs {
                    [] => EnvTask::brdf_table(options.clone()),
                    _ => EnvTask::new(inputs, options.clone()),
                };
                let task = target.iter().copied().fold(task.output(output, *save), EnvTask::target);
                let (chain, save) = task.make_in_memory(reader, device, &mut log)?;
                Product::Chain(chain, save)
            }
            Work::Action(Action::Mip(action)) => {
                let (chain, save) = mip::make(context, action, layers, &mut log)?;
                Product::Chain(chain, save)
            }
            Work::Action(Action::Image(source)) => Product::Image(source.make(context, &mut log)?),
            Work::Action(Action::Resample(options)) => {
                Product::Image(device.resample(&context.read_image(&mut log)?, options)?)
            }
            Work::Action(Action::Kuwahara(options)) => {
                Product::Image(device.kuwahara(&context.read_image(&mut log)?, options)?)
            }
            Work::Action(Action::Convert(_) | Action::Gltf(_)) => unreachable!("`new` rejects it"),
        };
        Ok((product, log.warnings))
    }

    /// Prepares to run the task on images in the memory of `gpu`. The host never sees their pixels,
    /// so no default depends on those.
    pub fn plan(&self, gpu: &Gpu, image: ImageInfo, layers: Layers) -> Result<GpuPlan> {
        require_pixel_limit(image.width, image.height, self.max_pixels)?;
        let advice = "works only in host memory: copy the image there first";
        Ok(match &self.work {
            Work::Env { options, save, target } => {
                require!(target.is_none(), "`target` {advice}");
                GpuPlan::Env(gpu.plan_env(image, options)?.into(), with_zstd(*save, options))
            }
            Work::Action(Action::Mip(action)) => {
                require!(action.targeted.is_none(), "`target` {advice}");
                require!(action.normal_map.is_none(), "`roughness-from` {advice}");
                let options = action.options.clone().layers(layers);
                let options = options.adapted_to_header(image, action.container, action.save)?;
                let options = options.with_needed_slices(image, None);
                GpuPlan::Mip(gpu.plan_mip(image, &options)?.into(), action.save)
            }
            Work::Action(Action::Resample(options)) => {
                GpuPlan::Resample(gpu.plan_resample(image, options)?)
            }
            Work::Action(Action::Kuwahara(options)) => {
                GpuPlan::Kuwahara(gpu.plan_kuwahara(image, options)?.into())
            }
            Work::Action(_) => Err(Error::Invalid(format!("this operation {advice}")))?,
        })
    }
}

/// A [`MemoryTask`] that is ready for images of one size and format, on one stream.
pub enum GpuPlan {
    Resample(ResamplePlan),
    Kuwahara(Box<KuwaharaPlan>),
    Mip(Box<MipPlan>, SaveOptions),
    Env(Box<EnvPlan>, SaveOptions),
}

/// What a [`GpuPlan`] writes.
#[derive(Clone, Copy)]
pub enum ProductInfo {
    Image(ImageInfo),
    Chain(ChainInfo, SaveOptions),
}

impl GpuPlan {
    pub fn product_info(&self) -> ProductInfo {
        match self {
            Self::Resample(plan) => ProductInfo::Image(plan.image_info()),
            Self::Kuwahara(plan) => ProductInfo::Image(plan.image_info()),
            Self::Mip(plan, save) => ProductInfo::Chain(plan.chain_info(), *save),
            Self::Env(plan, save) => ProductInfo::Chain(plan.chain_info(), *save),
        }
    }

    /// Queues the work, which writes tightly packed rows or levels at `target`.
    ///
    /// # Safety
    /// `target` must have the bytes that [`Self::product_info`] describes, on the GPU of `source`,
    /// until the work has finished.
    pub unsafe fn run(&self, source: &GpuImage, target: u64) -> Result<()> {
        let gpu = source.memory.gpu();
        // SAFETY: The caller guarantees that `target` has room for the plan's image.
        let image = |info: ImageInfo| unsafe { gpu.wrap_image(info, target, info.row_bytes()) };
        // SAFETY: The caller guarantees that `target` has room for the plan's chain.
        let chain = |info| unsafe { GpuChain::wrap(gpu, info, target) };
        match self {
            Self::Resample(plan) => plan.run(source, &image(plan.image_info())?),
            Self::Kuwahara(plan) => plan.run(source, &image(plan.image_info())?),
            Self::Mip(plan, _) => plan.run(source, &chain(plan.chain_info())?),
            Self::Env(plan, _) => plan.run(source, &chain(plan.chain_info())?),
        }
    }
}
