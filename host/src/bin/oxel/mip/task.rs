//! From files to a chain in a container.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use oxel::{
    Chain, Color, Container, Error, Format, Image, ImageInfo, Layers, MipOptions, Normal,
    SaveOptions,
};
use rayon::prelude::*;
use serde_json::json;

use super::names;
use crate::errors::Usage;
use crate::folders::stale_levels;
use crate::info::describe;
use crate::pixels::PixelFlags;
use crate::task::{Job, Made, Task};

/// The options, and what is needed to fill in those that follow from the input and the container.
#[derive(Debug)]
pub struct MipTask {
    pub options: MipOptions,
    pub save: SaveOptions,
    pub container: Container,
    pub is_legacy: bool,
    pub format: Option<Format>,
    /// What the input's colour is, if the flags say.
    pub color: Option<Color>,
    pub has_output_color: bool,
    pub is_data: bool,
    pub is_normal: bool,
    pub is_swizzled: bool,
    pub is_stack: bool,
}

impl MipTask {
    pub fn new(
        options: MipOptions,
        container: Container,
        pixels: &PixelFlags,
        implies_data: bool,
    ) -> Self {
        let is_data = pixels.data || implies_data;
        Self {
            options,
            save: SaveOptions::new(),
            container,
            is_legacy: false,
            format: None,
            color: pixels.color.or(is_data.then_some(Color::Linear)),
            has_output_color: pixels.output_color.is_some(),
            is_data,
            is_normal: false,
            is_swizzled: false,
            is_stack: false,
        }
    }

    /// Has it take its inputs as the layers of one texture.
    pub fn with_layers(self, layers: Layers) -> Result<Self, Usage> {
        let options = self.options.layers(layers);
        options.check()?;
        Ok(Self { options, is_stack: true, ..self })
    }

    /// Returns the image, its options, and whether it has alpha of its own.
    fn read(&self, job: &mut Job) -> Result<(Image<'static>, MipOptions, bool)> {
        let (inputs, mut options) = (job.inputs, self.options.clone());
        let each = job.max_pixels / inputs.len() as u64;
        let chains =
            Vec::from_par_iter(inputs.par_iter().map(|input| Chain::open_with_limit(input, each)));
        let (mut images, mut has_alpha) = (Vec::new(), false);
        for (input, chain) in inputs.iter().zip(chains) {
            let (chain, name) = (chain?, input.display());
            let (info, image) = (chain.info(), chain.stacked().with_context(|| name.to_string())?);
            job.warn_of_input(input, chain.warnings());
            if let count @ 2.. = info.levels().len() {
                job.warnings
                    .push(format!("{name} has {count} levels: all but level 0 are replaced"));
            }
            if !self.is_stack {
                options = options.remaking(info);
            } else if info.layers().count() > 1 {
                bail!("{name}: it is {}, and not one picture", info.layers());
            }
            has_alpha |= image.info().has_alpha() && info.format().has_alpha();
            images.push(image);
        }
        let image = if images.len() == 1 { Ok(images.remove(0)) } else { Image::stack(&images) };
        let name = |error| match error {
            Error::Layer { index, reason } => anyhow!("{}: {reason}", inputs[index].display()),
            other => other.into(),
        };
        Ok((image.map_err(name)?, options, has_alpha))
    }

    fn options_for(&self, image: &Image, mut options: MipOptions) -> MipOptions {
        let source = image.info();
        if self.is_normal && !self.is_swizzled && has_no_blue(image) {
            options = options.normal(Normal::Xy);
        }
        let is_light = self.color.unwrap_or(source.color()) != Color::Linear
            || is_float(source) && !self.is_data && self.color.is_none();
        match (self.container, self.format) {
            // A swizzle may need more channels than the input has.
            (Container::Folder, None) if self.is_swizzled && !source.format().has_alpha() => {
                options
            }
            // A picture holds what a texture cannot.
            (Container::Folder, None) => options.format(source.format()),
            (Container::Folder, Some(_)) | (_, None) => options,
            _ if self.has_output_color => options,
            (_, Some(format)) if is_light && format.dxgi(Color::Srgb).is_some() => {
                options.output_color(Color::Srgb)
            }
            _ => options.output_color(Color::Linear),
        }
    }

    fn warnings(
        &self,
        input: &Path,
        source: ImageInfo,
        chain: &Chain,
        output: &Path,
    ) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some((kind, flag)) = names::unlike_color(input)
            .filter(|_| self.color.is_none() && source.color() == Color::Srgb)
        {
            let (input, flag) = (
                input.display(),
                if self.container == Container::Folder { "--data" } else { flag },
            );
            let advice = format!("pass {flag}, or --color srgb if it is");
            warnings
                .push(format!("{input} is named like {kind}, and was taken as colour: {advice}"));
        }
        if self.container == Container::Folder {
            warnings.extend(stale_levels(output, chain.levels().len()));
        }
        warnings
    }
}

impl Task for MipTask {
    fn run(&self, job: &mut Job) -> Result<Made> {
        let (input, output) = (&job.inputs[0], job.output);
        let (image, options, has_alpha) = self.read(job)?;
        let (mut options, device) = (self.options_for(&image, options), (job.device)()?);
        let name = || input.display().to_string();
        // BGRA is the one order that every reader of the legacy header knows.
        if self.is_legacy && self.format.is_none() {
            let usual = options.chain_info(image.info()).with_context(name)?;
            match usual.format() {
                Format::Rgba8 => {
                    options = options.format(Format::Bgra8).output_color(usual.color())
                }
                Format::Rgb9E5 => options = options.format(Format::Rgba32F),
                _ => {}
            }
        }
        job.ended("read");
        let (source, chain) = (image.info(), device.mip(&image, &options).with_context(name)?);
        job.warn_of_clipping(chain.clipping(&image));
        drop(image);
        job.ended("mip");
        chain.save_with(output, self.save)?;
        job.ended("write");

        let format = chain.info().format();
        if has_alpha && !self.is_data && !format.has_alpha() {
            job.warnings.push(format!("{format} cannot hold the alpha of {}", name()));
        }
        job.warnings.extend(self.warnings(input, source, &chain, output));
        let ((summary, mut json), device) = (describe(&chain), chain.made_on().unwrap_or_default());
        (json["input"], json["output"], json["device"]) =
            (json!(name()), json!(output.display().to_string()), json!(device));
        Ok(Made { summary: format!("{summary}, on {device}"), json })
    }
}

fn is_float(image: ImageInfo) -> bool {
    matches!(image.format(), Format::Rgba16F | Format::Rgba32F)
}

fn has_no_blue(image: &Image) -> bool {
    let (format, pixels) = (image.info().format(), image.packed());
    let sample = format.bytes_per_pixel() / 4;
    format.has_alpha()
        && pixels
            .chunks(4 * sample)
            .all(|texel| texel[2 * sample..3 * sample].iter().all(|&byte| byte == 0))
}
