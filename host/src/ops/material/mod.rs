//! The maps of a material: packing channels, normals from heights, and roughness from normals.

pub mod heights;
pub mod pack;
pub mod roughness;
pub mod sample;

use glam::UVec2;
use oxel_gpu::material::THREADS;
use oxel_std::warp::WARP_SIZE;

const PTX: &str = include_str!("../../../ptx/material.ptx");

/// Returns the number of blocks to launch for an image of `size`, of which `resident` run at once.
fn blocks(size: UVec2, resident: u32) -> u32 {
    (size.x.div_ceil(WARP_SIZE) * size.y).div_ceil(THREADS / WARP_SIZE).min(8 * resident)
}
