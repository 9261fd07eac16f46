//! The methods of [`Device`] for the maps of a material.

use super::cost::Cost;
use super::dispatch::Device;
use crate::base::Result;
use crate::ops::material::heights::{NormalMapOptions, Recipe};
use crate::types::Image;

impl Device {
    /// Makes a tangent-space normal map from `heights`. The heights are the stored values of red,
    /// with no transfer function or colour profile applied.
    ///
    /// ```
    /// use oxel::{Device, Format, Image, ImageInfo, NormalMapOptions};
    ///
    /// // It rises by three texels in four, so its normal is (−0.6, 0, 0.8).
    /// let ramp = Image::new(ImageInfo::new(2, 1, Format::R8)?, vec![0, 255])?;
    /// let normals = Device::cpu().normal_map(&ramp, &NormalMapOptions::new().strength(0.75))?;
    /// assert_eq!(normals.packed()[..2], [51, 128]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn normal_map(
        &self,
        heights: &Image,
        options: &NormalMapOptions,
    ) -> Result<Image<'static>> {
        let recipe = Recipe::new(heights.info(), options)?;
        let cost = Cost::new(recipe.cpu_seconds(), recipe.transfer_bytes());
        let mut normals = self
            .try_pooled(cost, |gpu| recipe.make_on_gpu(gpu, heights))
            .unwrap_or_else(|| recipe.make_on_cpu(heights))?;
        normals.made_for = recipe.file;
        Ok(normals)
    }
}
