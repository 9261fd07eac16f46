//! One image to another, with every table built. The back ends need nothing else.

use glam::UVec2;
use oxel_shared::resample::{Decoder, Encoder};
use oxel_shared::storage::Storage;
use oxel_shared::transfer::Transfer;

use super::floor::Floor;
use super::shape::Shape;
use super::taps::Taps;
use crate::base::Result;
use crate::types::Wrap;

pub struct Step {
    pub from: UVec2,
    pub across: Taps,
    pub down: Taps,
    /// The order of the passes, which shows in the last bit, and so is the same on every back end.
    pub across_first: bool,
    pub decoder: Decoder,
    pub encoder: Encoder,
    /// A last pass over the result.
    pub floor: Option<Floor>,
}

impl Step {
    pub fn new(
        [from, to]: [UVec2; 2],
        shapes: [&Shape; 2],
        wrap: [Wrap; 2],
        (decoder, encoder): (Decoder, Encoder),
    ) -> Result<Self> {
        let taps = |axis: usize| Taps::new(shapes[axis], wrap[axis], from[axis], to[axis]);
        let (across, down) = rayon::join(|| taps(0), || taps(1));
        let (across, down) = (across?, down?);
        let area = |x: u32, y: u32| u64::from(x) * u64::from(y);
        // Short filters that go down first store nothing between the passes, which is worth some
        // work.
        let limit = if across.long || down.long {
            area(to.x, from.y)
        } else {
            2 * area(from.x, from.y).max(area(to.x, to.y))
        };
        let across_first = area(from.x, to.y) > limit;
        Ok(Self { from, across, down, across_first, decoder, encoder, floor: None })
    }

    pub fn to(&self) -> UVec2 {
        UVec2::new(self.across.outputs, self.down.outputs)
    }

    /// The two filters in the order of their passes, and how many lines the first has.
    pub fn passes(&self) -> (&Taps, &Taps, u32) {
        if self.across_first {
            (&self.across, &self.down, self.from.y)
        } else {
            (&self.down, &self.across, self.from.x)
        }
    }

    /// Whether either end needs the sRGB tables.
    pub fn looks_up(&self) -> bool {
        let Self { decoder, encoder, .. } = self;
        let ends = [(decoder.storage, decoder.transfer), (encoder.storage, encoder.transfer)];
        ends.contains(&(Storage::RGBA8, Transfer::SRGB))
    }

    /// Whether both passes can be made on tiles that are `positions` wide, with little overlap.
    pub fn fits_tiles(&self, positions: u32) -> bool {
        let short = !self.across.long && !self.down.long;
        short && !self.across_first && 8 * self.across.widest <= 5 * positions
    }
}
