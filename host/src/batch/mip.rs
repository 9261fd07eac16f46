//! Runs a task that makes a mip chain, from its input files to a container.

use std::thread;

use super::paths::stale_levels;
use super::report::{Log, TaskContext, TaskReport, Warning};
use super::setting::Setting;
use super::{layers, names};
use crate::base::{Result, threads};
use crate::io::OnHeader;
use crate::io::container::{Container, SaveOptions};
use crate::texture::options::MipOptions;
use crate::types::{Alpha, Chain, Color, Format, Image, Layers, Prefilter};

pub fn run(
    context: &TaskContext,
    options: &MipOptions,
    container: Container,
    save: SaveOptions,
) -> Result<TaskReport> {
    let TaskContext { inputs, output, .. } = *context;
    let input = &inputs[0];
    let mut log = Log::start();
    let device = context.device;
    let source = thread::scope(|scope| {
        let on_header = |header, decode_seconds| {
            if options.layers == Layers::Single
                && let Ok(options) = options.clone().adapted_to_header(header, container, save)
                && let Some(warm_up) = device.mip_warm_up(header, options, decode_seconds)
            {
                // Without the thread, the job loads its own kernels.
                let _ = threads::start(scope, warm_up);
            }
        };
        read(context, options, &on_header, &mut log)
    });
    let Source { image, options: remaking, has_alpha } = source?;
    device.open()?;
    let adapted = remaking.adapted_to(&image, container, save);
    log.ended("read");
    let chain = adapted.and_then(|options| device.mip(&image, &options));
    let chain = chain.map_err(|error| error.in_file(input))?;
    log.warn_about(output, chain.clipping(&image));
    let is_srgb = image.info().color == Color::Srgb;
    drop(image);
    log.ended("mip");
    chain.save_with(output, save)?;
    log.wrote(output);

    let format = chain.info.format;
    let is_data = options.implies_data()
        || (options.pixels.color, options.pixels.alpha)
            == (Some(Color::Linear), Some(Alpha::Independent));
    // ETC1S has one slice only if the alpha is opaque.
    if has_alpha && !is_data && !format.has_alpha() && !format.is_etc1s() {
        log.warn(format!("{format} cannot hold the alpha of {}", input.display()));
    }
    if is_srgb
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
    if container == Container::Folder
        && let Some(warning) = stale_levels(output, chain.levels().len())
    {
        log.warn(warning);
    }
    Ok(log.into_report(chain.info, chain.made_on()))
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

struct Source {
    /// The layers, stacked vertically.
    image: Image<'static>,
    /// The options, including those inherited from an input that is itself a texture.
    options: MipOptions,
    /// Whether any input file has an alpha channel.
    has_alpha: bool,
}

fn read(
    context: &TaskContext,
    options: &MipOptions,
    on_header: OnHeader,
    log: &mut Log,
) -> Result<Source> {
    let inputs = context.inputs;
    let is_stack = options.layers != Layers::Single;
    let chains = layers::open(inputs, context.max_pixels, on_header);
    let mut options = options.clone();
    let mut images = Vec::new();
    let mut has_alpha = false;
    for (input, chain) in inputs.iter().zip(chains) {
        let chain = chain?;
        let image = chain.stacked().map_err(|error| error.in_file(input))?;
        log.warn_about(input, chain.warnings());
        if let Some(loss) = lost_levels(&chain) {
            log.warn(format!("{} {loss}", input.display()));
        }
        let format = options.pixels.format;
        let drops_swizzle = chain.info.has_green_in_alpha && options.normal.is_none();
        if drops_swizzle && format == Some(Format::Uastc) {
            log.warn(format!(
                "{} holds two channels, and the output's blue is 0: if it is a normal map, set \
                 `normal` to store z",
                input.display()
            ));
        } else if drops_swizzle && format.is_some_and(Format::is_astc) {
            log.warn(format!(
                "{} stores y in alpha, and the output stores it in green: set `normal` to keep it \
                 in alpha",
                input.display()
            ));
        }
        if is_stack {
            layers::require_single(&chain, input)?;
        } else {
            options = options.remaking(chain.info);
        }
        has_alpha |= image.info().has_alpha() && chain.info.format.has_alpha();
        images.push(image);
    }
    Ok(Source { image: layers::stack(inputs, images)?, options, has_alpha })
}
