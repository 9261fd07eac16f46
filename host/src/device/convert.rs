//! The methods of [`Device`] that store a finished chain in another format.

use std::borrow::Cow;

use oxel_shared::bake::arrange::SwizzleSource;
use oxel_shared::bake::normal::reconstruct_z;
use rayon::prelude::*;

use super::cost::Cost;
use super::dispatch::Device;
use crate::base::Result;
use crate::ops::compress::{self, CompressOptions, has_transparency, signed_if_needed};
use crate::types::{Chain, Format, Image, ImageInfo, Level};

impl Device {
    /// Compresses every level and layer of `chain`, with no filtering or resizing.
    ///
    /// The chain may have any format, and is decoded first if it is compressed. Its stored values
    /// are encoded as they are, and keep their transfer function. But in a normal map, and in a
    /// format of one or two channels, they are linear data, and BC6H decodes them to linear colour.
    /// Except for data, the file's colour profile is applied first.
    ///
    /// ```
    /// use oxel::{CompressOptions, Device, Format, Image, ImageInfo, MipOptions};
    ///
    /// let device = Device::cpu();
    /// let grey = Image::new(ImageInfo::new(8, 8, Format::Rgba8)?, vec![200; 256])?;
    /// let levels = device.mip(&grey, &MipOptions::new())?;
    /// let bc7 = device.compress(&levels, &CompressOptions::new(Format::Bc7))?;
    /// assert_eq!(bc7, device.mip(&grey, &MipOptions::new().format(Format::Bc7))?);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn compress(&self, chain: &Chain, options: &CompressOptions) -> Result<Chain> {
        options.check()?;
        self.store(plain(chain, options)?, options)
    }

    /// Stores every level and layer of `chain` in the format of `options`, which need not be a
    /// compressed one. A chain that already has the format keeps its bytes.
    ///
    /// It differs from [`Self::compress`] in what it takes from the pixels, as the `oxel convert`
    /// command does:
    /// - Colour is decoded to linear values for an uncompressed format with no sRGB form, except
    ///   for `R8` and `Rg8`, which hold data.
    /// - A [normal map](CompressOptions::normal) with two channels gets its z.
    /// - `Bc6h` becomes `Bc6hSigned` if level 0 has a negative colour, unless clamping is on, and
    ///   `Etc1s` becomes `Etc1sAlpha` if level 0 has alpha or two channels of data.
    ///
    /// ```
    /// use oxel::{Chain, CompressOptions, Device, Format, Image, ImageInfo};
    ///
    /// let red = Image::new(ImageInfo::new(1, 1, Format::Rgba8)?, vec![255, 0, 0, 255])?;
    /// let bgra = Device::cpu().convert(&Chain::from(&red), &CompressOptions::new(Format::Bgra8))?;
    /// assert_eq!(bgra.levels().next().unwrap().bytes, [0, 0, 255, 255]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn convert(&self, chain: &Chain, options: &CompressOptions) -> Result<Chain> {
        self.convert_inspecting(chain, options, |_, _| ())
    }

    /// Works like [`Self::convert`]. If the format changes, it first calls `inspect` with the
    /// decoded level 0 and the new format.
    pub(crate) fn convert_inspecting(
        &self,
        chain: &Chain,
        options: &CompressOptions,
        inspect: impl FnOnce(&Image, Format),
    ) -> Result<Chain> {
        if options.format.covers(chain.info.format) {
            return Ok(chain.clone());
        }
        let mut chain = plain(chain, options)?;
        let channels = options.format.row().channels;
        if options.is_normal && chain.info.channels() == 2 && channels > 2 {
            chain = Cow::Owned(chain.map_levels(with_z)?);
        }
        let base = chain.base_image()?;
        let format = match options.format {
            Format::Etc1s
                if chain.info.channels() == 2 || has_transparency(&base, SwizzleSource::RGBA) =>
            {
                Format::Etc1sAlpha
            }
            other => signed_if_needed(other, options.clamps, &base, SwizzleSource::RGBA),
        };
        inspect(&base, format);
        self.store(chain, &CompressOptions { format, ..options.clone() })
    }

    /// Stores `chain`, which has a plain format, as `options` say.
    fn store(&self, chain: Cow<Chain>, options: &CompressOptions) -> Result<Chain> {
        let is_in_range = |level: Level| {
            compress::is_in_unit_range(chain.info.format, level.bytes.par_chunks(level.pitch))
        };
        let clamps = !options.checks_range() || chain.levels().all(is_in_range);
        let options = options.clone().clamp(clamps);
        let recipe = compress::Recipe::new(chain.info, &options)?;
        let cost = Cost {
            latency_seconds: recipe.pipeline.gpu_latency_seconds(),
            ..Cost::new(recipe.pipeline.cpu_seconds(), recipe.transfer_bytes())
        };
        self.try_pooled(cost, |gpu| compress::make_on_gpu(gpu, &chain, &recipe))
            .unwrap_or_else(|| recipe.pipeline.run_on_cpu(chain, &self.progress))
    }
}

/// Returns `chain` in a plain format, with its colour profile applied if it holds colour.
fn plain<'a>(chain: &'a Chain, options: &CompressOptions) -> Result<Cow<'a, Chain>> {
    let chain = if options.holds_color() { chain.converted()? } else { Cow::Borrowed(chain) };
    if chain.info.format == chain.info.format.working() {
        return Ok(chain);
    }
    chain.map_levels(|level| Ok(level.clone())).map(Cow::Owned)
}

fn with_z(normals: &Image<'static>) -> Result<Image<'static>> {
    let info = ImageInfo { format: normals.info().format.with_four_channels(), ..normals.info() };
    normals.map_rows(info, |_, texels| {
        texels.iter_mut().for_each(|texel| texel.rgb = reconstruct_z(texel.rgb));
    })
}
