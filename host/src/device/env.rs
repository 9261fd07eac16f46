//! The methods of [`Device`] for environment maps.

use super::cost::Cost;
use super::dispatch::Device;
use crate::base::Result;
use crate::ops::env::brdf::BrdfTable;
use crate::ops::env::harmonics::Harmonics;
use crate::ops::env::{self, EnvOptions};
use crate::types::{Chain, Image};

impl Device {
    /// Makes a cube map or a panorama from an environment, and prefilters it for lighting if the
    /// options say so.
    ///
    /// `image` is an equirectangular panorama, a cross or a strip. [`Chain::stacked`] returns a
    /// cube as a vertical strip, and [`Image::stack`] makes one from six faces.
    ///
    /// ```
    /// use oxel::{Device, EnvOptions, Format, Image, ImageInfo, Prefilter};
    ///
    /// // White above the horizon and black below: a wall gets half of a roof's light.
    /// let sky = Image::new(ImageInfo::new(4, 2, Format::R8)?, vec![200, 200, 200, 200, 0, 0, 0, 0])?;
    /// let options = EnvOptions::new().prefilter(Prefilter::Lambert).size(9).format(Format::R8);
    /// let diffuse = Device::cpu().env(&sky, &options)?;
    /// let centre = |face| diffuse.image(0, face).unwrap().packed()[40];
    /// assert_eq!([0, 2, 3].map(centre), [100, 200, 0]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn env(&self, image: &Image, options: &EnvOptions) -> Result<Chain> {
        with_environment(image, options, |image, options| {
            let recipe = env::Recipe::new(image.info(), options)?;
            options.require_range(image)?;
            let cost = Cost::new(env::cpu::seconds(&recipe), recipe.transfer_bytes());
            self.try_pooled(cost, |gpu| env::gpu::make(gpu, image, &recipe))
                .unwrap_or_else(|| env::cpu::make(image, &recipe, &self.progress))
        })
    }

    /// Converts `floats`, an `Rgba32F` result of [`Self::env`], to the chain that `info` describes.
    /// The bytes are those of asking for that format at once.
    #[cfg(feature = "batch")]
    pub(crate) fn store_env(
        &self,
        floats: Chain,
        info: crate::types::ChainInfo,
        options: &EnvOptions,
    ) -> Result<Chain> {
        let mut chain = env::stored_as(&floats, info.decoded())?;
        if info.format.is_compressed() {
            chain = self.compress(&chain, &options.compression(info.format))?;
        }
        Ok(Chain { made_on: floats.made_on, ..chain })
    }

    /// Returns the first nine spherical harmonics of an input to [`Self::env`]. Of the options,
    /// only the rotation and the input's colour apply. This always runs on the CPU.
    pub fn env_harmonics(&self, image: &Image, options: &EnvOptions) -> Result<Harmonics> {
        with_environment(image, options, Harmonics::of)
    }

    /// Makes the split-sum table that goes with a prefiltered cube. Of the options, only the size,
    /// the format, the quality and RDO apply. The default is 128×128 in `Rgba16F`.
    ///
    /// N·V rises from left to right, and perceptual roughness from the first row to the last. For
    /// GGX, a surface reflects `F0 * red + green`. Blue is the albedo of Charlie sheen.
    pub fn brdf_table(&self, options: &EnvOptions) -> Result<Chain> {
        let table = BrdfTable::new(options)?;
        let cost = Cost::new(table.cpu_seconds(), table.transfer_bytes());
        self.try_pooled(cost, |gpu| table.make_on_gpu(gpu))
            .unwrap_or_else(|| table.make_on_cpu(&self.progress))
    }
}

/// Calls `work` with `image` as a panorama or a stack of faces, with its colour profile applied.
fn with_environment<T>(
    image: &Image,
    options: &EnvOptions,
    work: impl FnOnce(&Image, &EnvOptions) -> Result<T>,
) -> Result<T> {
    options.check()?;
    let mut options = options.clone();
    let image = image.as_environment()?;
    let image = image.converted_for(&mut options.pixels)?;
    work(&image, &options)
}
