//! The methods of [`Device`] that resize, blur and convolve.

use super::cost::Cost;
use super::dispatch::Device;
use crate::base::Result;
use crate::ops::resample::{self, ResampleOptions};
use crate::types::Image;

impl Device {
    /// Resizes, blurs or convolves `image`.
    ///
    /// ```
    /// use oxel::{Device, Filter, Format, Image, ImageInfo, ResampleOptions, Size};
    ///
    /// let stripes = Image::new(ImageInfo::new(4, 1, Format::R8)?, vec![0, 200, 0, 100])?;
    /// let options = ResampleOptions::resize(Size::Width(2), Filter::Box);
    /// assert_eq!(*Device::cpu().resample(&stripes, &options)?.packed(), [100, 50]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn resample(&self, image: &Image, options: &ResampleOptions) -> Result<Image<'static>> {
        let mut options = options.clone();
        let image = &*image.converted_for(&mut options.pixels)?;
        let recipe = resample::Recipe::new(image.info(), &options)?;
        let cost = Cost::new(resample::cpu::make_seconds(image, &recipe), recipe.transfer_bytes());
        let mut output = self
            .try_pooled(cost, |gpu| resample::gpu::make(gpu, image, &recipe))
            .unwrap_or_else(|| resample::cpu::make(image, &recipe, &self.progress))?;
        output.made_for = recipe.file;
        Ok(output)
    }
}
