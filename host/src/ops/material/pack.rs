//! Packing the channels of several images into one. It only moves data, so it always runs on the
//! CPU: a copy to a GPU and back would take longer.

use oxel_shared::storage::{Sample, Storage};
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::base::buffer::zeroed;
use crate::base::{Result, require, simd};
use crate::types::{Alpha, Channel, Channels, Color, Format, Image, ImageInfo};

/// Where one channel of [`Image::from_channels`] comes from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum ChannelSource<'a> {
    /// One value from 0 to 1, for every texel.
    Constant(f32),
    /// The stored values of an image's channel. A grey image has them in red, green and blue.
    Image(&'a Image<'a>, Channel),
}

pub fn require_constant(value: f32) -> Result<()> {
    require!((0.0..=1.0).contains(&value), "a channel's constant must be from 0 to 1, not {value}");
    Ok(())
}

impl Image<'static> {
    /// Makes an image of data from a source each for red, green, blue and alpha. Every source image
    /// must have that size.
    ///
    /// No transfer function, colour profile or alpha is applied. The result has the smallest sample
    /// type that holds every source's values.
    ///
    /// ```
    /// use oxel::{Channel, ChannelSource, Format, Image, ImageInfo};
    ///
    /// let gloss = Image::new(ImageInfo::new(1, 1, Format::R8)?, vec![55])?;
    /// let roughness = ChannelSource::Image(&gloss, Channel::RED.inverted());
    /// let [zero, one] = [0.0, 1.0].map(ChannelSource::Constant);
    /// let packed = Image::from_channels(1, 1, [one, roughness, zero, one])?;
    /// assert_eq!(*packed.packed(), [255, 200, 0, 255]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn from_channels(width: u32, height: u32, sources: [ChannelSource; 4]) -> Result<Self> {
        let mut sample = None;
        for (source, name) in sources.iter().zip(["red", "green", "blue", "alpha"]) {
            match *source {
                ChannelSource::Constant(value) => require_constant(value)?,
                ChannelSource::Image(image, _) => {
                    let info = image.info();
                    require!(
                        (info.width, info.height) == (width, height),
                        "the image for {name} is {}x{}, not {width}x{height}",
                        info.width,
                        info.height
                    );
                    let own = info.format.storage().sample;
                    sample = Some(sample.map_or(own, |other| common_sample(own, other)));
                }
            }
        }
        let storage = Storage { sample: sample.unwrap_or(Sample::U8), channels: 4 };
        let opaque = matches!(sources[3], ChannelSource::Constant(1.0));
        let info = ImageInfo {
            color: Color::Linear,
            alpha: Alpha::Independent,
            // Counting it as a texture keeps a bake from lowering its precision.
            file: Some(Channels { grey: false, opaque, is_texture: true }),
            ..ImageInfo::new(width, height, Format::stored_as(storage))?
        };
        let mut pixels = zeroed(info.bytes())?;
        let scratch = || [(); 2].map(|()| vec![Texel::ZERO; width as usize]);
        let rows = pixels.par_chunks_mut(info.row_bytes()).enumerate();
        rows.for_each_init(scratch, |[read, texels], (y, stored)| {
            for (index, source) in sources.iter().enumerate() {
                let values = bytemuck::cast_slice_mut::<_, [f32; 4]>(texels).iter_mut();
                match *source {
                    ChannelSource::Constant(value) => values.for_each(|texel| texel[index] = value),
                    ChannelSource::Image(image, channel) => {
                        simd::unpack(image.info().format.storage(), image.row(y as u32), read);
                        values
                            .zip(&*read)
                            .for_each(|(texel, &read)| texel[index] = channel.of(read));
                    }
                }
            }
            simd::pack(storage, texels, stored);
        });
        Ok(Image::new(info, pixels)?.made_by("cpu"))
    }
}

/// Returns the smallest sample type that holds every value of both.
fn common_sample(a: Sample, b: Sample) -> Sample {
    match a == b {
        true => a,
        false if a.is_float() || b.is_float() => Sample::F32,
        false => Sample::U16,
    }
}
