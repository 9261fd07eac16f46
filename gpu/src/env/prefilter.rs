//! The kernels that turn an environment into lights, and sum them under each texel's lobe.

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::env::coding::{Decoder, Encoder, accumulate};
use oxel_shared::env::lights::{Light, LobeTile, Rectangle, TILE_SAMPLES};
use oxel_shared::env::sphere::{Rotation, SphereGrid};
use oxel_shared::texel::Texel;
use oxel_std::grid::Stride;
use oxel_std::thread::{block_idx_x, index_1d, sync_threads, thread_idx_x};
use oxel_std::{Global, kernel, shared_array};

use super::{Input, store};

/// The number of threads per block, in the kernels that make the lights.
pub const THREADS: u32 = 64;

/// The tables and the scratch memory for prefiltering.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct LightBuffers {
    /// The rectangles that the input is divided into.
    pub rectangles: Global<Rectangle>,
    /// The integrals over each rectangle.
    pub parts: Global<Light>,
    /// Each light's first rectangle, and its number of rectangles.
    pub spans: Global<UVec2>,
    /// The finished lights.
    pub lights: Global<Light>,
    /// The tiles' lists of lights, one after another.
    pub lists: Global<u32>,
}

/// Integrates each of `count` rectangles. They lie on `grid`, which divides each side of an input
/// texel into 2 to the power `division_bits`.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::env`].
#[kernel(threads = THREADS)]
pub unsafe fn env_integrate(
    input: Input,
    decoder: Decoder,
    grid: SphereGrid,
    division_bits: u32,
    buffers: LightBuffers,
    count: u32,
) {
    let index = index_1d();
    if index < count {
        let rectangle = buffers.rectangles.offset(index).load_read_only();
        let mut light = Light::ZERO;
        for y in rectangle.corner.y..rectangle.corner.y + rectangle.size.y {
            let row = (rectangle.face * grid.height + y) >> division_bits;
            light.add_row(&grid, &rectangle, y, |x| {
                input.radiance(decoder, x >> division_bits, row)
            });
        }
        buffers.parts.offset(index).store(light);
    }
}

/// Makes each of `count` lights from its rectangles.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::env`].
#[kernel(threads = THREADS)]
pub unsafe fn env_lights(buffers: LightBuffers, count: u32) {
    let index = index_1d();
    if index < count {
        let span = buffers.spans.offset(index).load_read_only();
        let part = |part| buffers.parts.offset(span.x + part).load_read_only();
        buffers.lights.offset(index).store(Light::finished(span.y, part));
    }
}

/// Prefilters one of `tiles` in each block, with a thread for each sample.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::env`].
#[kernel(threads = TILE_SAMPLES)]
pub unsafe fn env_prefilter(
    tiles: Global<LobeTile>,
    buffers: LightBuffers,
    rotation: Rotation,
    encoder: Encoder,
    chain: Global<u8>,
) {
    let lights = shared_array![Light; TILE_SAMPLES];
    let contributions = shared_array![Texel; TILE_SAMPLES];
    let tile = tiles.offset(block_idx_x()).load_read_only();
    let sample = thread_idx_x();
    let (normal, solid_angle) = tile.normal(sample, rotation);

    // A light past the end of the list has no power, so adding it changes nothing.
    let fetch = |position: u32| {
        if position >= tile.lights {
            return Light::ZERO;
        }
        let index = buffers.lists.offset(tile.first_light + position).load_read_only();
        buffers.lights.offset(index).load_read_only()
    };
    let mut sum = Texel::ZERO;
    let mut next = fetch(sample);
    for start in Stride::new(0, tile.lights, TILE_SAMPLES) {
        lights.offset(sample).store(next);
        sync_threads();
        // This load's latency passes while the lights before it are summed.
        next = fetch(start + TILE_SAMPLES + sample);
        if tile.lobe.is_charlie == 0 {
            for index in 0..TILE_SAMPLES {
                let light = lights.offset(index).load();
                sum = accumulate(sum, tile.lobe.weight::<false>(normal, &light), light.power);
            }
        } else {
            for index in 0..TILE_SAMPLES {
                let light = lights.offset(index).load();
                sum = accumulate(sum, tile.lobe.weight::<true>(normal, &light), light.power);
            }
        }
        sync_threads();
    }

    contributions.offset(sample).store(LobeTile::contribution(sum, solid_angle));
    sync_threads();
    if let Some(at) = tile.texel_at(sample) {
        let texel = tile.texel(sample, |sample| contributions.offset(sample).load());
        let width = tile.grid.width >> tile.sample_bits;
        store(&encoder, chain.offset(tile.level_offset), width, at, texel);
    }
}
