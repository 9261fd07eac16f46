//! The methods of [`Device`] that draw fractals.

use super::cost::Cost;
use super::dispatch::Device;
use crate::base::prefetch::prefetch;
use crate::base::{ProgressCounter, Result, require};
use crate::ops::fractal::renderer::Renderer;
use crate::ops::fractal::{self, FractalOptions};
use crate::types::Image;

impl Device {
    /// Draws a Mandelbrot or a Julia set.
    ///
    /// ```
    /// use oxel::{Device, FractalOptions, Palette};
    ///
    /// // From c = 1, z goes 0, 1, 2, 5.
    /// let point = FractalOptions::mandelbrot().size(1, 1).center(1.0, 0.0);
    /// let count = Device::cpu().fractal(&point.palette(Palette::Counts))?;
    /// assert_eq!(*count.packed(), 3_f32.to_le_bytes());
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn fractal(&self, options: &FractalOptions) -> Result<Image<'static>> {
        let recipe = fractal::Recipe::new(options)?;
        let meter = || self.progress.meter(recipe.pixels() * u64::from(recipe.passes));
        self.renderer(&recipe, 1, 1)?.image(&recipe, meter)
    }

    /// Runs [`Self::fractal`], and yields the image after each pass. A pass is computed only when
    /// the iterator is advanced.
    ///
    /// ```
    /// use oxel::{Device, FractalOptions};
    ///
    /// let device = Device::cpu();
    /// let view = FractalOptions::mandelbrot().size(32, 18).passes(4);
    /// assert_eq!(device.fractal_passes(&view)?.last().unwrap()?, device.fractal(&view)?);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn fractal_passes(
        &self,
        options: &FractalOptions,
    ) -> Result<impl Iterator<Item = Result<Image<'static>>> + Send + use<>> {
        let recipe = fractal::Recipe::new(options)?;
        Ok(self.renderer(&recipe, 1, recipe.passes as usize)?.passes(recipe))
    }

    /// Runs [`Self::fractal`] for each of `frames`, which must all have the same size. Every
    /// frame's options are checked before any is drawn.
    ///
    /// Another thread draws the next frame while the caller uses the current one. CPU work runs in
    /// rayon's global pool. The iterator ends after an error.
    ///
    /// ```
    /// use oxel::{Device, FractalOptions};
    ///
    /// let zoom = [1.0, 2.0].map(|zoom| FractalOptions::mandelbrot().size(32, 18).zoom(zoom));
    /// let frames = Device::cpu().fractal_frames(&zoom)?.collect::<Result<Vec<_>, _>>()?;
    /// assert_ne!(frames[0], frames[1]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn fractal_frames(
        &self,
        frames: &[FractalOptions],
    ) -> Result<impl Iterator<Item = Result<Image<'static>>> + Send + use<>> {
        let recipes = frames.iter().map(fractal::Recipe::new).collect::<Result<Vec<_>>>()?;
        require!(!recipes.is_empty(), "there are no frames");
        let mut typical = recipes[recipes.len() / 2];
        for recipe in &recipes {
            recipes[0].info.require_shape(&recipe.info)?;
            typical.passes = typical.passes.max(recipe.passes);
        }
        let mut renderer = self.renderer(&typical, recipes.len(), recipes.len())?;
        prefetch(
            recipes
                .into_iter()
                .map(move |recipe| renderer.image(&recipe, ProgressCounter::default)),
        )
    }

    /// Chooses the renderer for `frames` frames like `recipe`. `downloads` is the total number of
    /// images that will be copied to the host.
    fn renderer(
        &self,
        recipe: &fractal::Recipe,
        frames: usize,
        downloads: usize,
    ) -> Result<Renderer> {
        let bytes = (recipe.info.bytes() as usize).saturating_mul(downloads);
        let mut cost = Cost::new(0.0, bytes);
        if self.is_auto() {
            let estimate = fractal::Estimate::new(recipe);
            cost.cpu_seconds = frames as f64 * estimate.cpu_seconds();
            cost.kernel_seconds =
                Box::new(move |speed| frames as f64 * estimate.gpu_seconds(speed));
        }
        self.try_gpu(cost, |gpu| Renderer::on_gpu(gpu, recipe, self.fallback()))
            .unwrap_or(Ok(Renderer::Cpu))
    }
}
