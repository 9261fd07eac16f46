//! Resizing cube maps on the CPU.

use glam::UVec2;
use oxel_shared::cube::BorderFilter;
use oxel_shared::srgb::TABLES;
use oxel_shared::storage::{Raw, Storage};
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::CubeResampler;
use crate::base::buffer::take;
use crate::base::simd::{to_raw, vectorised};
use crate::base::{Progress, Result};
use crate::ops::resample::{self, floor};

/// An image's bytes and the distance between its rows.
type Rows<'a> = (&'a [u8], usize);

impl CubeResampler {
    /// Estimates the running time of [`Self::run_on_cpu`] on the current thread pool.
    pub fn cpu_seconds(&self) -> f64 {
        let outputs = f64::from(self.layers) * f64::from(self.border.texels());
        let side = f64::from(self.supports[0].count);
        let taps = outputs * side * side;
        self.stack.as_ref().map_or(0.0, resample::cpu::seconds)
            + 8e-9 * taps / rayon::current_num_threads() as f64
    }

    /// Resizes `source` into `target`. `stored` is the stored form of `source`, which differs if
    /// that is a carry. Unless `carry` is empty, it receives the result as unrounded floats.
    pub fn run_on_cpu(
        &self,
        [source, stored]: [Rows; 2],
        target: &mut [u8],
        mut carry: &mut [Texel],
        progress: &Progress,
    ) -> Result<()> {
        if let Some(stack) = &self.stack {
            resample::cpu::run(stack, source, target, carry, progress)?;
        }
        if let Some(floor) = &self.stack_floor {
            floor::on_cpu(floor, stored, target);
        }
        let side = self.side() as usize;
        let carried = side.min(carry.len());
        let rows = target.chunks_mut(side * self.border.encoder.storage.bytes() as usize);
        let rows = Vec::from_iter(rows.map(|row| (row, take(&mut carry, carried))));
        rows.into_par_iter().enumerate().try_for_each(|(y, (target, carry))| {
            filter_row(self, source, stored, y as u32, target, carry);
            progress.check()
        })
    }
}

#[inline(always)]
fn load((bytes, pitch): Rows, storage: Storage, at: UVec2) -> Raw {
    let texel = &bytes[at.y as usize * pitch + at.x as usize * storage.bytes() as usize..];
    let raw = match storage.bytes() {
        1 => texel.first_chunk::<1>().map(to_raw),
        2 => texel.first_chunk::<2>().map(to_raw),
        4 => texel.first_chunk::<4>().map(to_raw),
        8 => texel.first_chunk::<8>().map(to_raw),
        _ => texel.first_chunk::<16>().map(to_raw),
    };
    raw.expect("the texel lies inside the image")
}

vectorised! {
    /// Writes the texels of row `y` of the stack that are in a border.
    fn filter_row(
        resampler: &CubeResampler,
        source: Rows,
        stored: Rows,
        y: u32,
        target: &mut [u8],
        carry: &mut [Texel],
    ) {
        let CubeResampler { border, supports, weights, .. } = resampler;
        let tables = &*TABLES;
        let layer = y / border.to;
        let y = y % border.to;
        let is_all_border = y.min(border.to - 1 - y) < border.width;
        let texel_bytes = border.encoder.storage.bytes() as usize;
        for index in 0..if is_all_border { border.to } else { 2 * border.width } {
            let x = if is_all_border { index } else { border.line(index) };
            let supports = [supports[x as usize], supports[y as usize]];
            let sums = BorderFilter::total(supports[0], #[inline(always)] |part| {
                border.partial_sum(
                    tables,
                    layer,
                    supports,
                    part,
                    |index| weights[index as usize],
                    #[inline(always)] |at| load(source, border.decoder.storage, at),
                )
            });
            if let Some(carried) = carry.get_mut(x as usize) {
                *carried = sums;
            }
            let raw = border.encode(tables, UVec2::new(x, y), sums, |x, y| {
                load(stored, border.floor.source, UVec2::new(x, layer * border.from + y))
            });
            target[x as usize * texel_bytes..][..texel_bytes]
                .copy_from_slice(&bytemuck::bytes_of(&raw)[..texel_bytes]);
        }
    }
}
