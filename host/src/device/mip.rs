//! The methods of [`Device`] that make a mip chain.

use std::sync::Arc;

use rayon::prelude::*;

use super::cost::Cost;
use super::dispatch::Device;
use crate::base::Result;
use crate::ops::compress;
use crate::texture::bake::Bake;
use crate::texture::options::MipOptions;
use crate::texture::plan;
use crate::types::{Chain, Image};

impl Device {
    /// Makes `image`'s mip chain.
    ///
    /// ```
    /// use oxel::{Device, Format, Image, ImageInfo, MipOptions};
    ///
    /// let row = Image::new(ImageInfo::new(5, 1, Format::R8)?, vec![0, 0, 0, 0, 250])?;
    /// let chain = Device::cpu().mip(&row, &MipOptions::new())?;
    /// let lower = Vec::from_iter(chain.levels().skip(1).map(|level| level.bytes.to_vec()));
    /// assert_eq!(lower, [vec![0, 100], vec![50]]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn mip(&self, image: &Image, options: &MipOptions) -> Result<Chain> {
        self.mip_owned(image.clone(), options)
    }

    /// Works like [`Self::mip`], but can free the image before the chain is finished.
    pub(crate) fn mip_owned(&self, mut image: Image, options: &MipOptions) -> Result<Chain> {
        let mut options = options.clone();
        options.pixels = options.pixels_for(image.info().format);
        image = image.converted_for(&mut options.pixels)?.into_owned();
        if options.compression().is_some_and(|options| options.checks_range()) {
            let rows = (0..image.info().height).into_par_iter().map(|y| image.row(y));
            options.clamps = compress::is_in_unit_range(image.info().format, rows);
        }
        let bake = Arc::new(Bake::new(image.info(), &options)?);
        self.try_pooled(Cost::of_bake(&bake), |gpu| plan::make(gpu, &image, &options, &bake))
            .unwrap_or_else(|| bake.run_on_cpu(image, &self.progress))
    }
}
