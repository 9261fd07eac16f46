//! The methods of [`Device`] for the Kuwahara filter.

use super::cost::Cost;
use super::dispatch::Device;
use crate::base::Result;
use crate::ops::kuwahara::{self, KuwaharaLevel, KuwaharaOptions};
use crate::types::{Alpha, Image, ImageInfo, PixelOptions};

/// The assumed length of a video, for deciding whether a GPU is worth opening.
const ASSUMED_VIDEO_FRAMES: usize = 100;

impl Device {
    /// Applies the anisotropic Kuwahara filter, which turns `image` into a painting whose strokes
    /// follow its edges.
    ///
    /// ```
    /// use oxel::{Device, Format, Image, ImageInfo, KuwaharaOptions};
    ///
    /// let speck = Image::new(ImageInfo::new(5, 1, Format::R8)?, vec![90, 90, 96, 90, 90])?;
    /// let painted = Device::cpu().kuwahara(&speck, &KuwaharaOptions::new())?;
    /// assert!(painted.packed().iter().all(|value| (90..=92).contains(value)));
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn kuwahara(&self, image: &Image, options: &KuwaharaOptions) -> Result<Image<'static>> {
        Ok(self.run_kuwahara(image, options, false)?.0)
    }

    /// Runs [`Self::kuwahara`], and also returns images of each pyramid level, finest first.
    ///
    /// ```
    /// use oxel::{Device, Format, Image, ImageInfo, KuwaharaOptions};
    ///
    /// let flat = Image::new(ImageInfo::new(8, 8, Format::R8)?, vec![90; 64])?;
    /// let (_, levels) = Device::cpu().kuwahara_levels(&flat, &KuwaharaOptions::new().levels(2))?;
    /// assert_eq!(levels.len(), 2);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn kuwahara_levels(
        &self,
        image: &Image,
        options: &KuwaharaOptions,
    ) -> Result<(Image<'static>, Vec<KuwaharaLevel>)> {
        self.run_kuwahara(image, options, true)
    }

    /// Runs [`Self::kuwahara`] on each of `frames`, which must all match `info`. The frames reuse
    /// one pyramid.
    ///
    /// Reading, uploading, filtering and downloading each have their own thread, so they overlap.
    /// They run a few frames ahead of the caller. CPU work runs in rayon's global pool. If there is
    /// an error, the iterator yields the earlier frames, then the error, and then ends.
    ///
    /// ```
    /// use oxel::{Device, Format, Image, ImageInfo, KuwaharaOptions};
    ///
    /// let info = ImageInfo::new(2, 2, Format::R8)?;
    /// let frames = [10, 20].into_iter().map(move |grey| Image::new(info, vec![grey; 4]));
    /// let mut painted = Device::cpu().kuwahara_frames(info, frames, &KuwaharaOptions::new())?;
    /// assert_eq!(*painted.nth(1).unwrap()?.packed(), [20; 4]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn kuwahara_frames<F>(
        &self,
        info: ImageInfo,
        frames: F,
        options: &KuwaharaOptions,
    ) -> Result<impl Iterator<Item = Result<Image<'static>>> + Send + use<F>>
    where
        F: Iterator<Item = Result<Image<'static>>> + Send + 'static,
    {
        let recipe = kuwahara::Recipe::new(info, options)?;
        // The recipe already handles the alpha mode of `info`, so convert only the colour profile.
        let mut pixels = PixelOptions { alpha: Some(Alpha::Independent), ..options.pixels };
        let frames = frames.map(move |frame| Ok(frame?.converted_for(&mut pixels)?.into_owned()));
        let seconds = ASSUMED_VIDEO_FRAMES as f64 * kuwahara::cpu::seconds(&recipe);
        let bytes = recipe.transfer_bytes().saturating_mul(ASSUMED_VIDEO_FRAMES);
        let kernel_seconds =
            |speed: &_| ASSUMED_VIDEO_FRAMES as f64 * kuwahara::gpu::seconds(&recipe, speed);
        let cost = Cost { kernel_seconds: Box::new(kernel_seconds), ..Cost::new(seconds, bytes) };
        match self.try_gpu(cost, |gpu| kuwahara::frames::GpuFramePipeline::new(gpu, &recipe)) {
            Some(ready) => ready?.run(recipe, frames, self.fallback()),
            None => kuwahara::frames::on_cpu(recipe, frames),
        }
    }

    fn run_kuwahara(
        &self,
        image: &Image,
        options: &KuwaharaOptions,
        with_levels: bool,
    ) -> Result<(Image<'static>, Vec<KuwaharaLevel>)> {
        let mut options = options.clone();
        let image = &*image.converted_for(&mut options.pixels)?;
        let recipe =
            kuwahara::Recipe { with_levels, ..kuwahara::Recipe::new(image.info(), &options)? };
        let file = recipe.file;
        let pixels = recipe.pixels();
        let meter = || self.progress.meter(pixels);
        let cost = Cost {
            kernel_seconds: Box::new(|speed| kuwahara::gpu::seconds(&recipe, speed)),
            ..Cost::new(kuwahara::cpu::seconds(&recipe), recipe.transfer_bytes())
        };
        let (mut output, levels) = self
            .try_gpu(cost, |gpu| kuwahara::gpu::make(gpu, image, &recipe, &meter()))
            .unwrap_or_else(|| kuwahara::cpu::make(image, recipe, &meter()))?;
        output.made_for = file;
        Ok((output, levels))
    }
}
