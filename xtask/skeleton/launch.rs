//! Launches the `skeleton` kernel.

use oxel_std::launch::Buffer;

use crate::base::Result;
use crate::runtime::Gpu;

const PTX: &str = include_str!("../../ptx/skeleton.ptx");

impl Gpu {
    /// Multiplies each of `values` by `factor`.
    pub fn skeleton(&self, values: &[f32], factor: f32) -> Result<Vec<f32>> {
        let mut buffer = Buffer::from_slice(self, values)?;
        oxel_gpu::skeleton::skeleton::load(self, PTX)?.launch((&mut buffer, factor))?;
        Ok(buffer.to_vec()?)
    }
}
