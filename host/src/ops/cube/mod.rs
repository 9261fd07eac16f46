//! Resizes the faces of cube maps, with taps that pass an edge reading the neighbouring face.
//!
//! The resampler first filters all the stacked faces as one tall image. That is right except in each
//! face's border, which [`BorderFilter`] then writes again.

mod cpu;
pub mod gpu;
pub mod stage;

use glam::UVec2;
use oxel_shared::cube::{BorderFilter, Support};

use super::resample::floor::Floor;
use super::resample::{Resampler, Shape};
use crate::types::Filter;

/// Everything that a back end needs to resize a stack of cubes.
pub struct CubeResampler {
    /// The resampler for the whole stack, or `None` if the faces are all border. It has no floor of
    /// its own, because in a chain the floor is not taken from the image that is filtered.
    stack: Option<Resampler>,
    stack_floor: Option<Floor>,
    border: BorderFilter,
    layers: u32,
    supports: Vec<Support>,
    weights: Vec<f64>,
}

impl CubeResampler {
    /// `stack` must resize the stacked faces with `filter`.
    pub fn new(mut stack: Resampler, filter: Filter) -> Self {
        let Resampler { decoder, encoder, .. } = stack;
        let [from, to] = [stack.from.x, stack.to().x];
        let shape = Shape::Scaled(filter);
        let mut weights = Vec::new();
        let supports = Vec::from_iter((0..to.into()).map(|output| {
            let positions = shape.support(from.into(), to.into(), output);
            let first = *positions.start() as i32;
            let start = weights.len();
            weights.extend(positions.map(|at| shape.weight(from.into(), to.into(), output, at)));
            let own = &mut weights[start..];
            let sum: f64 = own.iter().sum();
            own.iter_mut().for_each(|weight| *weight /= sum);
            Support { first, count: own.len() as u32, weights: start as u64 }
        }));
        // The filter is symmetric, so as many outputs pass the last edge as the first.
        let passing = supports.iter().take_while(|support| support.first < 0).count() as u32;
        let stack_floor = stack.floor.take();
        let unused = Floor {
            from: UVec2::ZERO,
            to: UVec2::ZERO,
            source: decoder.storage,
            target: encoder.storage,
            gain: 1.0,
        };
        let border = BorderFilter {
            from,
            to,
            width: passing.clamp(1, to.div_ceil(2)),
            decoder,
            encoder,
            has_floor: stack_floor.is_some().into(),
            floor: stack_floor.map_or(unused, |floor| Floor {
                from: UVec2::splat(from),
                to: UVec2::splat(to),
                ..floor
            }),
        };
        let layers = stack.from.y / from;
        let has_inside = border.inner_side() > 0;
        let stack_floor = stack_floor.filter(|_| has_inside);
        Self { stack: has_inside.then_some(stack), stack_floor, border, layers, supports, weights }
    }

    /// Returns the side of a resized face.
    pub fn side(&self) -> u32 {
        self.border.to
    }

    /// Returns the number of texels in the result.
    pub fn outputs(&self) -> u64 {
        u64::from(self.layers) * u64::from(self.side()).pow(2)
    }

    /// Returns whether the result is stored as its unrounded sums, so that it needs no carry.
    pub fn stores_sums(&self) -> bool {
        self.border.encoder.stores_sums() && self.border.has_floor == 0
    }
}
