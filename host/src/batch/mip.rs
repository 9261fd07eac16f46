//! Runs a task that makes a mip chain, from its input files to a container.

use std::path::Path;
use std::thread;

use super::action::MipAction;
use super::paths::stale_levels;
use super::report::{Choice, Log, TaskContext, TaskReport, Warning};
use super::setting::Setting;
use super::{layers, names};
use crate::base::{Error, Result, threads};
use crate::io::OnHeader;
use crate::io::container::{Container, SaveOptions};
use crate::ops::compress::has_transparency;
use crate::ops::material::sample::TexelSample;
use crate::texture::options::MipOptions;
use crate::types::{Alpha, Chain, ChainInfo, Color, Format, Image, Layers, Prefilter};

/// Returns what the target of `action` would choose. It decodes the input.
pub fn choice(context: &TaskContext, action: &MipAction, layers: Layers) -> Result<Option<Choice>> {
    let Input { image, .. } = read(context, action, layers, &|_, _| (), &mut Log::start())?;
    Ok(action.for_image(&context.inputs[0], &image, context.output)?.1)
}

pub fn run(context: &TaskContext, action: &MipAction, layers: Layers) -> Result<TaskReport> {
    let output = context.output;
    let mut log = Log::start();
    let (chain, save) = make(context, action, layers, &mut log)?;
    chain.save_with(output, save)?;
    log.wrote(output);
    if action.container == Container::Folder
        && let Some(warning) = stale_levels(output, chain.levels().len())
    {
        log.warn(warning);
    }
    Ok(log.into_report(chain.info, chain.made_on()))
}

/// Reads the inputs and makes the chain. Also returns how to save it, which a target may choose.
pub fn make(
    context: &TaskContext,
    action: &MipAction,
    layers: Layers,
    log: &mut Log,
) -> Result<(Chain, SaveOptions)> {
    let TaskContext { inputs, output, device, .. } = *context;
    let MipAction { container, save, .. } = *action;
    let input = &inputs[0];
    let opened = thread::scope(|scope| {
        let on_header = |header, decode_seconds| {
            if layers == Layers::Single
                && let Ok(options) =
                    action.options.clone().adapted_to_header(header, container, save)
                && let Some(warm_up) = device.mip_warm_up(header, options, decode_seconds)
            {
                // Without the thread, the job loads its own kernels.
                let _ = threads::start(scope, warm_up);
            }
        };
        read(context, action, layers, &on_header, log)
    });
    let Input { image, files, has_alpha } = opened?;
    let (MipAction { options, save, normal_map, .. }, choice) =
        action.for_image(input, &image, output)?;
    let is_chosen = choice.map(|choice| log.chose(choice)).is_some();
    // Nothing is lost with an alpha channel that is opaque.
    let may_lose_alpha = has_alpha
        && options.pixels.format.is_some_and(|format| !format.has_alpha())
        && has_transparency(&image, options.overall_swizzle());
    let mut options = options.layers(layers);
    if let Some(path) = &normal_map {
        options = options.roughness_from(&open_normal_map(path, context, log)?);
    }
    let mut remaking = options.clone();
    for (file, &info) in inputs.iter().zip(&files) {
        if let Some(loss) = dropped_swizzle(info, &options) {
            log.warn(format!("{} {loss}", file.display()));
        }
        if layers == Layers::Single {
            remaking = remaking.remaking(info);
        }
    }
    device.open()?;
    let adapted = remaking.adapted_to(&image, container, save);
    log.ended("read");
    let is_srgb = image.info().color == Color::Srgb;
    // Only floats can be clipped.
    let floats = image.info().format.is_float().then(|| image.clone());
    let chain = adapted.and_then(|options| device.mip_owned(image, &options));
    let chain = chain.map_err(|error| error.in_file(input))?;
    log.warn_about(output, floats.and_then(|floats| chain.clipping(&floats)));
    log.ended("mip");

    let format = chain.info.format;
    let is_data = options.implies_data()
        || (options.pixels.color, options.pixels.alpha)
            == (Some(Color::Linear), Some(Alpha::Independent));
    // ETC1S has one slice only if the alpha is opaque.
    if may_lose_alpha
        && !is_data
        && options.output_swizzle.is_none()
        && !format.has_alpha()
        && !format.is_etc1s()
    {
        log.warn(format!("{format} cannot hold the alpha of {}", input.display()));
    }
    if is_srgb
        && !is_chosen
        && options.stated_color().is_none()
        && let Some((content, setting)) = names::non_color_content(input)
    {
        log.warnings.push(Warning {
            message: format!(
                "{} is named like {content}, and was taken as colour",
                input.display()
            ),
            // A folder may come from `pyramid`, which has no setting for normals.
            suggestion: Some(if container == Container::Folder { Setting::Data } else { setting }),
        });
    }
    Ok((chain, save))
}

/// Says what is lost when only level 0 of `chain` is used, if anything is.
fn lost_levels(chain: &Chain) -> Option<String> {
    match (chain.levels().len(), chain.info.prefilter) {
        (1, Prefilter::None) => None,
        (count, Prefilter::None) => {
            Some(format!("has {count} levels: all but level 0 are replaced"))
        }
        (_, prefilter) => Some(format!(
            "is prefiltered with {prefilter}: its levels are replaced with plain mips of level 0"
        )),
    }
}

/// Says what happens to the two channels of a texture that stores the second in alpha, if `options`
/// do not keep them so.
fn dropped_swizzle(source: ChainInfo, options: &MipOptions) -> Option<&'static str> {
    match options.pixels.format.filter(|_| source.has_green_in_alpha && options.normal.is_none())? {
        Format::Uastc => Some(
            "holds two channels, and the output's blue is 0: if it is a normal map, set `normal` to \
             store z",
        ),
        format => format.is_astc().then_some(
            "stores y in alpha, and the output stores it in green: set `normal` to keep it in alpha",
        ),
    }
}

fn open_normal_map<'a>(path: &Path, context: &TaskContext<'a>, log: &mut Log) -> Result<Image<'a>> {
    let image = context.reader.image(path, context.max_pixels)?;
    let sample = TexelSample::of(&image);
    if sample.is_grey() {
        return Err(
            Error::Invalid("it is greyscale, so it cannot be a normal map".into()).in_file(path)
        );
    }
    log.warn_about(path, image.warnings());
    log.warn_about(
        path,
        (!sample.may_hold_normals()).then_some("its pixels do not look like normals"),
    );
    Ok(image)
}

struct Input {
    /// The layers, stacked vertically.
    image: Image<'static>,
    /// What each input file holds. There are none if the action makes the image.
    files: Vec<ChainInfo>,
    /// Whether any input has an alpha channel.
    has_alpha: bool,
}

fn read(
    context: &TaskContext,
    action: &MipAction,
    layers: Layers,
    on_header: OnHeader,
    log: &mut Log,
) -> Result<Input> {
    if let Some(source) = &action.source {
        let image = source.make(context, log)?;
        return Ok(Input { has_alpha: image.info().has_alpha(), image, files: Vec::new() });
    }
    let inputs = context.inputs;
    let chains = layers::open(inputs, context.reader, context.max_pixels, on_header);
    let (mut images, mut files) = (Vec::new(), Vec::new());
    let mut has_alpha = false;
    for (input, chain) in inputs.iter().zip(chains) {
        let chain = chain?;
        let image = chain.stacked().map_err(|error| error.in_file(input))?;
        log.warn_about(input, chain.warnings());
        if let Some(loss) = lost_levels(&chain) {
            log.warn(format!("{} {loss}", input.display()));
        }
        if layers != Layers::Single {
            layers::require_single(&chain, input)?;
        }
        has_alpha |= image.info().has_alpha() && chain.info.format.has_alpha();
        images.push(image);
        files.push(chain.info);
    }
    Ok(Input { image: layers::stack(inputs, images)?, files, has_alpha })
}
