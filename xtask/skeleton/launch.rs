//! Launches the `skeleton` kernel.

use oxel_std::launch::Buffer;

use crate::base::{Result, require};
use crate::runtime::Gpu;

const PTX: &str = include_str!("../../ptx/skeleton.ptx");

impl Gpu {
    /// Multiplies each of `values` by `factor`.
    pub fn skeleton(&self, values: &[f32], factor: f32) -> Result<Vec<f32>> {
        require!(values.len() <= u32::MAX as usize, "{} values are too many", values.len());
        let buffer = Buffer::from_slice(self, values)?;
        let count = values.len() as u32;
        let kernel = oxel_gpu::skeleton::skeleton::load(self, PTX)?;
        // SAFETY: The buffer has `count` elements.
        unsafe { kernel.launch_over(count, (buffer.global(), count, factor))? };
        Ok(buffer.to_vec()?)
    }
}
