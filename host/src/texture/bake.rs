//! The stages from an image to a stored chain. This is the only place that lists them.
//!
//! | Stage | Needed for |
//! |---|---|
//! | Prepare | Swizzles, flips, padding, and the z of a two-channel normal |
//! | Resize | A maximum size, or a size in whole blocks |
//! | Levels | Every chain |
//! | Cut-out | Bleeding and coverage |
//! | Roughen | Roughness from a normal map |
//! | Finish | Tints, output swizzles, normals filtered as floats, and unfilterable formats |
//! | Compress | Compressed formats |

use std::borrow::Cow;

use glam::{UVec2, Vec3};
use oxel_shared::bake::arrange::{RowOrder, SwizzlePass, SwizzleSource};
use oxel_shared::storage::Sample;

use super::implied::chain_format;
use super::roughness::roughness_stage;
use super::sizing::Sizing;
use crate::base::{Progress, Result, require};
use crate::ops::arrange::{ArrangeImage, ArrangeLevels};
use crate::ops::cutout::Cutout;
use crate::ops::stage::{ChainStage, ImageStage, Pipeline};
use crate::ops::{compress, mip};
use crate::texture::options::{MipOptions, Normal};
use crate::types::{
    Alpha, Chain, ChainInfo, Channels, Filter, Format, Image, ImageInfo, Prefilter, Swizzle,
};

/// The tint colours, which the levels cycle through. Their red components all differ, so that the
/// levels can be told apart in a one-channel format too.
const TINTS: [[f32; 3]; 6] = [
    [1.0, 0.0, 0.0],
    [0.0, 0.8, 0.0],
    [0.2, 0.2, 1.0],
    [0.8, 0.8, 0.0],
    [0.6, 0.0, 1.0],
    [0.4, 1.0, 1.0],
];

/// The stages that [`MipOptions`] call for on one image.
pub struct Bake {
    pub source: ImageInfo,
    /// The stages before the levels are filtered.
    pub before: Vec<Box<dyn ImageStage>>,
    pub levels: mip::Recipe,
    /// The stages after the levels are filtered.
    pub after: Pipeline,
    pub chain: ChainInfo,
}

impl MipOptions {
    /// Returns the format and layout of the chain that these options make from `image`.
    pub fn chain_info(&self, image: ImageInfo) -> Result<ChainInfo> {
        Ok(Bake::new(image, self)?.chain)
    }
}

impl Bake {
    pub fn new(source: ImageInfo, options: &MipOptions) -> Result<Self> {
        options.check()?;
        source.format.require_filterable()?;
        let ImageInfo { width, height, .. } = source;
        let layers = options.layers.count();
        require!(
            height.is_multiple_of(layers),
            "{height} rows cannot be {layers} layers of equal height"
        );
        options.layers.require_size(width, height / layers)?;

        let pixels = options.pixels_for(source.format);
        let swizzled = swizzled(pixels.source(source), options.effective_swizzle());
        require!(
            options.normal.is_none() || !swizzled.is_grey(),
            "the image is greyscale, so it cannot be a normal map"
        );
        let filter = options.filter_for(&swizzled);
        let stored = options.output_swizzle.map_or(swizzled, |swizzle| moved(swizzled, swizzle));
        let (format, color) = chain_format(&stored, &pixels, filter);
        let sizing = Sizing::new(UVec2::new(width, height / layers), options)?;
        require!(
            options.roughness_from.is_none() || !matches!(sizing, Sizing::Padded(_)),
            "padding would move the roughness away from its normals: use another fit"
        );
        let resizes = matches!(sizing, Sizing::Resized(_));
        let normals = options.normal.map(|_| normals_format(&swizzled, format, resizes, filter));

        let mut before = Vec::<Box<dyn ImageStage>>::new();
        let mut image = swizzled;
        let prepared = ImageInfo { format: normals.unwrap_or(swizzled.format), ..swizzled };
        let prepared = sizing.padded(prepared, layers)?;
        if let Some(stage) = prepare_stage(source, swizzled.format, prepared, format, options) {
            image = prepared;
            before.push(Box::new(stage));
        }
        if let Some(stage) = sizing.resize_stage(image, filter, options)? {
            image = stage.target();
            before.push(stage);
        }

        let chain = ChainInfo {
            pyramid: options.pyramid_of(UVec2::new(image.width, image.height / layers)),
            layers: options.layers,
            format,
            color,
            alpha: stored.alpha.applied().for_format(format),
            is_bottom_up: options.flips_y,
            prefilter: Prefilter::None,
            has_green_in_alpha: false,
            file: stored.file.map(|file| Channels { grey: file.grey && !options.tints, ..file }),
        };
        let uncompressed =
            ChainInfo { format: uncompressed_format(&image, &chain, normals), ..chain };
        let working = normals.unwrap_or(filtered_format(uncompressed.format, options));
        let filtered = ChainInfo { format: working, ..chain };
        let has_two_channels = swizzled.format.storage().channels == 2
            || options.effective_swizzle()[2..] == [SwizzleSource::ZERO, SwizzleSource::ONE];
        let chain = match options.output_swizzle {
            Some(_) => chain,
            None => chain.for_content(options.normal.is_some(), has_two_channels),
        };
        let is_normals = normals == Some(Format::Rgba8);
        let levels = mip::Recipe::new(image, filtered, filter, pixels.wrap, is_normals);

        let mut after = Vec::<Box<dyn ChainStage>>::new();
        if swizzled.has_alpha() && (options.bleeds || options.coverage.is_some()) {
            require!(
                !chain.has_green_in_alpha,
                "bleeding and coverage need alpha, which a normal map in {format} lacks"
            );
            after.push(Box::new(Cutout::new(filtered, format, pixels.wrap, options.coverage)?));
        }
        if let Some(stage) = roughness_stage(options, &swizzled, filtered, format)? {
            after.push(Box::new(stage));
        }
        let first_renormalised = (normals == Some(Format::Rgba32F)).then_some((!resizes).into());
        let edits =
            options.tints || options.output_swizzle.is_some() || first_renormalised.is_some();
        if working != uncompressed.format || edits {
            after.push(Box::new(finish_stage(working, uncompressed, options, first_renormalised)));
        }
        if let Some(compression) = options.compression() {
            after.push(compress::encoder(&stored, chain, &compression)?);
        }
        Ok(Self { source, before, levels, after: Pipeline(after), chain })
    }

    /// Returns whether filtering the levels is the only stage.
    pub fn is_plain(&self) -> bool {
        self.before.is_empty() && self.after.0.is_empty()
    }

    /// Returns whether level 0 is the source image, bit for bit.
    pub fn keeps_base(&self) -> bool {
        self.is_plain() && self.levels.conversion.is_identity()
    }

    /// Returns the bytes that are copied to a GPU and back.
    pub fn transfer_bytes(&self) -> usize {
        self.source.bytes() as usize
            + if self.keeps_base() { self.chain.lower_bytes() } else { self.chain.bytes() }
    }

    /// Estimates the time of [`Self::run_on_cpu`] in the current thread pool.
    pub fn cpu_seconds(&self) -> f64 {
        let before: f64 = self.before.iter().map(|stage| stage.cpu_seconds()).sum();
        before + mip::cpu::seconds(&self.levels) + self.after.cpu_seconds()
    }

    /// Takes the image, so that its memory is freed once a stage has replaced it.
    pub fn run_on_cpu(&self, mut image: Image, progress: &Progress) -> Result<Chain> {
        for stage in &self.before {
            image = stage.run_on_cpu(&image, progress)?;
        }
        let levels = mip::cpu::make(&image, &self.levels, progress)?;
        drop(image);
        self.after.run_on_cpu(Cow::Owned(levels), progress)
    }
}

/// Returns the stage that turns `source` into `target`, or `None` if the filter can read `source`
/// directly.
///
/// `swizzled` is the format after the swizzle, and `format` is the chain's format. Normal maps are
/// never stored as `swizzled`: they are converted directly to the format that they are filtered in.
fn prepare_stage(
    source: ImageInfo,
    swizzled: Format,
    target: ImageInfo,
    format: Format,
    options: &MipOptions,
) -> Option<ArrangeImage> {
    let swizzle = options.effective_swizzle();
    let has_two_channels = [swizzled, format].iter().any(|format| format.storage().channels == 2);
    let lacks_z =
        has_two_channels || [SwizzleSource::ZERO, SwizzleSource::ONE].contains(&swizzle[2]);
    let reconstructs_z = options.normal.is_some_and(|normal| normal == Normal::Xy || lacks_z);
    let conversion = SwizzlePass::between(source.format.storage(), target.format.storage());
    let [source_height, target_height] =
        [source, target].map(|image| image.height / options.layers.count());
    let pads = (source.width, source_height) != (target.width, target_height);
    (swizzle != SwizzleSource::RGBA || options.flips_y || reconstructs_z || pads).then(|| {
        ArrangeImage {
            swizzle_pass: SwizzlePass {
                swizzle,
                reconstructs_z: reconstructs_z.into(),
                ..conversion
            },
            rows: RowOrder { source_height, target_height, flips: options.flips_y.into() },
            target,
        }
    })
}

/// Returns the format that normals are filtered in. The common 8-bit case has its own pixel
/// converter. All other cases are filtered as floats and renormalised afterwards.
fn normals_format(image: &ImageInfo, format: Format, resizes: bool, filter: Filter) -> Format {
    let has_bytes = |format: Format| format.storage().sample == Sample::U8;
    let is_8_bit = has_bytes(image.format) && (has_bytes(format) || format == Format::EacRg);
    let is_plain = filter == Filter::Box && !resizes && image.alpha == Alpha::Independent;
    if is_8_bit && is_plain { Format::Rgba8 } else { Format::Rgba32F }
}

/// Returns the format of `chain` before any compression. 8-bit data stays 8-bit for `EacRg`,
/// because 16-bit levels would take far more memory than a bake to any other compressed format.
fn uncompressed_format(image: &ImageInfo, chain: &ChainInfo, normals: Option<Format>) -> Format {
    let has_same_bytes = image.format.storage().sample == Sample::U8 && image.color == chain.color;
    match normals {
        Some(Format::Rgba8) if chain.format == Format::EacRg => Format::Rgba8,
        None if chain.format == Format::EacRg && has_same_bytes => Format::Rg8,
        _ => chain.format.decoded(),
    }
}

/// Returns the format that anything but normals is filtered in, on the way to `uncompressed`.
fn filtered_format(uncompressed: Format, options: &MipOptions) -> Format {
    let mut format = uncompressed.working();
    // The swizzle may read any channel.
    if options.output_swizzle.is_some() {
        format = format.with_four_channels();
    }
    // Roughness would otherwise be rounded to 8 bits twice.
    if options.roughness_from.is_some() && format.storage().sample == Sample::U8 {
        format = format.with_sample(Sample::U16);
    }
    format
}

/// Returns the stage that makes `target` from levels that were filtered in the format `working`.
fn finish_stage(
    working: Format,
    target: ChainInfo,
    options: &MipOptions,
    first_renormalised: Option<u32>,
) -> ArrangeLevels {
    let conversion = target.format.swizzle_from(working);
    let output_swizzle = options.output_swizzle.unwrap_or_default().0;
    let pass = |level: u32| SwizzlePass {
        renormalises: first_renormalised.is_some_and(|first| level >= first).into(),
        tints: options.tints.into(),
        tint: Vec3::from(TINTS[level as usize % TINTS.len()]),
        is_premultiplied: (target.alpha == Alpha::Premultiplied).into(),
        swizzle: conversion.swizzle.map(|source| source.after(output_swizzle)),
        ..conversion
    };
    ArrangeLevels { swizzle_passes: (0..target.pyramid.levels).map(pass).collect(), target }
}

/// Describes `image` after an output swizzle. Any channel that moves into alpha is data.
fn moved(image: ImageInfo, swizzle: Swizzle) -> ImageInfo {
    let is_alpha = swizzle.keeps_alpha() || swizzle.0[3] == SwizzleSource::ONE;
    let alpha = if is_alpha { image.alpha } else { Alpha::Independent };
    ImageInfo { alpha, ..swizzled(image, swizzle.0) }
}

/// Describes `image` after `swizzle`. The format widens to four channels only if the result needs
/// them.
fn swizzled(image: ImageInfo, swizzle: [SwizzleSource; 4]) -> ImageInfo {
    let [red, green, blue, alpha] = SwizzleSource::RGBA;
    let channels = image.format.storage().channels;
    let [green, blue] = if image.is_grey() {
        [red; 2]
    } else {
        [green, if channels == 2 { SwizzleSource::ZERO } else { blue }]
    };
    let source_channels =
        [red, green, blue, if image.has_alpha() { alpha } else { SwizzleSource::ONE }];
    let [red, green, blue, alpha] = swizzle.map(|source| source.after(source_channels));
    let grey = red == green && green == blue;
    let opaque = alpha == SwizzleSource::ONE;
    let fits = opaque && if channels == 1 { grey } else { blue == SwizzleSource::ZERO };
    ImageInfo {
        format: if fits { image.format } else { image.format.with_four_channels() },
        file: image.file.map(|file| Channels { grey, opaque, ..file }),
        ..image
    }
}
