//! Kernels for environment maps.
//!
//! # Safety
//! All kernels here have the same requirements. Each image and table must be as large as the other
//! arguments describe, whatever is read must already be written, and nothing that is written may
//! overlap anything else.

pub mod prefilter;
pub mod project;

use bytemuck::NoUninit;
use glam::{UVec2, Vec3};
use oxel_shared::env::brdf::{self, LatticePoint};
use oxel_shared::env::coding::{Decoder, Encoder};
use oxel_shared::texel::Texel;
use oxel_std::thread::index_2d;
use oxel_std::{Global, kernel};

use crate::surface::Surface;

/// The size of a block in the kernels that have a thread for each texel.
pub const BLOCK: UVec2 = UVec2::new(16, 8);

/// The input panorama or stack of faces.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Input {
    /// The first row.
    pub start: Global<u8>,
    /// The distance between rows, in bytes.
    pub pitch: u64,
}

impl Input {
    #[inline]
    unsafe fn radiance(self, decoder: Decoder, x: u32, y: u32) -> Texel {
        let surface = Surface::new(self.start, self.pitch, decoder.storage.bytes());
        decoder.radiance(decoder.storage.unpack(surface.at(x, y).load_read_only()))
    }
}

/// Writes `radiance` to texel `at` of a packed `level` that is `width` texels wide.
#[inline]
unsafe fn store(encoder: &Encoder, level: Global<u8>, width: u32, at: UVec2, radiance: Texel) {
    let surface = Surface::packed(level, width, encoder.pass.target_bytes());
    surface.at(at.x, at.y).store(encoder.encode(radiance));
}

/// Makes the split-sum table of `size`², from `first_row` on.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::env`].
#[kernel(threads = [BLOCK.x, BLOCK.y])]
pub unsafe fn env_brdf(size: u32, first_row: u32, encoder: Encoder, table: Global<u8>) {
    let at = index_2d() + UVec2::new(0, first_row);
    if at.x < size && at.y < size {
        let [cosine, roughness] = [brdf::coordinate(at.x, size), brdf::coordinate(at.y, size)];
        let mut sum = Vec3::ZERO;
        for index in 0..brdf::SAMPLES {
            sum += LatticePoint::new(index).reflectance(cosine, roughness);
        }
        store(&encoder, table, size, at, brdf::texel(sum));
    }
}
