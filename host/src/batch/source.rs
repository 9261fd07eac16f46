//! The images that `pack` and `normal` make, before they are saved or baked.

use std::path::Path;

use rayon::prelude::*;

use super::channel_input::ChannelInput;
use super::report::{Log, TaskContext};
use super::setting::{Setting, find};
use crate::base::{Error, Result, require, require_pixel_limit};
use crate::ops::material::heights::NormalMapOptions;
use crate::ops::material::pack::ChannelSource;
use crate::ops::material::sample::TexelSample;
use crate::ops::resample::{ResampleOptions, Size};
use crate::types::{Channel, FileFormat, Filter, Image, Wrap};

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Packed(Packing),
    Normals(NormalMapOptions),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Packing {
    channels: [ChannelInput; 4],
    size: Option<[u32; 2]>,
    filter: Filter,
    wrap: [Wrap; 2],
}

impl Source {
    pub fn packed(settings: &[Setting]) -> Self {
        let [zero, one] = [0.0, 1.0].map(ChannelInput::Constant);
        let [r, g, b] = [find!(settings, R), find!(settings, G), find!(settings, B)]
            .map(|input| input.unwrap_or(zero.clone()));
        Self::Packed(Packing {
            channels: [r, g, b, find!(settings, A).unwrap_or(one)],
            size: find!(settings, Size),
            filter: find!(settings, Filter).unwrap_or(Filter::Auto),
            wrap: find!(settings, Wrap).unwrap_or_default(),
        })
    }

    /// `file` is the format of the image file that the normals go to, if they go to one.
    pub fn normals(settings: &[Setting], file: Option<FileFormat>) -> Result<Self> {
        let [x, y] = find!(settings, Wrap).unwrap_or_default();
        let mut options =
            NormalMapOptions::new().wrap(x, y).flip_green(settings.contains(&Setting::FlipGreen));
        options.strength = find!(settings, Strength).unwrap_or(options.strength);
        options.check()?;
        Ok(Self::Normals(file.into_iter().fold(options, NormalMapOptions::for_file)))
    }

    pub fn make(&self, context: &TaskContext, log: &mut Log) -> Result<Image<'static>> {
        let options = match self {
            Self::Packed(packing) => return packing.make(context, log),
            Self::Normals(options) => options,
        };
        let input = &context.inputs[0];
        let heights = context.read_image(log)?;
        if !TexelSample::of(&heights).is_grey() {
            log.warn(format!(
                "{} is not grey, and its red is taken as the height",
                input.display()
            ));
        }
        context.device.open()?;
        context.device.normal_map(&heights, options).map_err(|error| error.in_file(input))
    }
}

impl Packing {
    fn make(&self, context: &TaskContext, log: &mut Log) -> Result<Image<'static>> {
        let mut files = Vec::new();
        for file in self.channels.iter().filter_map(ChannelInput::file) {
            files.extend((!files.contains(&file)).then_some(file));
        }
        let opened = files.par_iter().map(|file| context.reader.image(file, context.max_pixels));
        let mut images = Vec::from_par_iter(opened).into_iter().collect::<Result<Vec<_>>>()?;
        let [width, height] = self.size.map_or_else(|| common_size(&files, &images), Ok)?;
        require_pixel_limit(width, height, context.max_pixels)?;
        context.device.open()?;
        for (&file, image) in files.iter().zip(&mut images) {
            log.warn_about(file, image.warnings());
            if self.channels.contains(&ChannelInput::File(file.into(), None)) {
                require_one_channel(file, image)?;
            }
            if size(image) != [width, height] {
                let resize = ResampleOptions::resize(Size::Exact(width, height), self.filter);
                let resize = resize.data().wrap(self.wrap[0], self.wrap[1]).max_pixels(u64::MAX);
                *image =
                    context.device.resample(image, &resize).map_err(|error| error.in_file(file))?;
            }
        }
        let sources = self.channels.each_ref().map(|input| match input {
            ChannelInput::Constant(value) => ChannelSource::Constant(*value),
            ChannelInput::File(path, channel) => {
                let index =
                    files.iter().position(|file| file == path).expect("each file was opened");
                ChannelSource::Image(&images[index], channel.unwrap_or(Channel::RED))
            }
        });
        Image::from_channels(width, height, sources)
    }
}

fn size(image: &Image) -> [u32; 2] {
    [image.info().width, image.info().height]
}

fn common_size(files: &[&Path], images: &[Image]) -> Result<[u32; 2]> {
    let first =
        images.first().ok_or(Error::Invalid("every channel is a constant: set `size`".into()))?;
    let describe = |(file, image): (&&Path, &Image)| {
        format!("{} is {}x{}", file.display(), image.info().width, image.info().height)
    };
    require!(
        images.iter().all(|image| size(image) == size(first)),
        "the inputs differ in size ({}): set `size` to resize them",
        Vec::from_iter(files.iter().zip(images).map(describe)).join(", ")
    );
    Ok(size(first))
}

fn require_one_channel(file: &Path, image: &Image) -> Result<()> {
    let sample = TexelSample::of(image);
    let example = if sample.is_grey() { Channel::ALPHA } else { Channel::GREEN };
    require!(
        sample.is_grey() && sample.is_opaque(),
        "{0} has channels that differ: name one, as in {0}:{example}",
        file.display()
    );
    Ok(())
}
