//! The methods of [`Device`] that turn curves into polylines.

use oxel_shared::tessellate::Curve;

use super::cost::Cost;
use super::dispatch::Device;
use crate::base::Result;
use crate::ops::tessellate::{self, TessellateOptions};
use crate::types::Polylines;

impl Device {
    /// Turns each of `curves` into a polyline.
    ///
    /// ```
    /// use oxel::{Curve, Device, TessellateOptions, Vec2};
    ///
    /// let arch = Curve::quadratic(Vec2::ZERO, Vec2::new(8.0, 4.0), Vec2::new(16.0, 0.0));
    /// let lines = Device::cpu().tessellate(&[arch], &TessellateOptions::new().tolerance(1.0))?;
    /// assert_eq!(lines.vertices(), [Vec2::ZERO, Vec2::new(8.0, 2.0), Vec2::new(16.0, 0.0)]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn tessellate(&self, curves: &[Curve], options: &TessellateOptions) -> Result<Polylines> {
        let recipe = tessellate::Recipe::new(curves.len(), options)?;
        let cost = Cost::new(tessellate::cpu::seconds(&recipe), recipe.transfer_bytes());
        self.try_gpu(cost, |gpu| tessellate::gpu::make(gpu, curves, options))
            .unwrap_or_else(|| tessellate::cpu::make(curves, &recipe))
    }
}
