//! Polylines in host memory.

use std::fmt;

use glam::Vec2;

use crate::base::{Result, require};

/// The maximum total number of vertices. Offsets are `u32`, and need room to step past the last
/// vertex.
pub const MAX_TOTAL_VERTICES: u32 = 1 << 31;

pub(crate) fn require_curves(count: usize) -> Result<()> {
    require!(count <= MAX_TOTAL_VERTICES as usize / 2, "{count} curves are over the limit of 2^30");
    Ok(())
}

/// Polylines stored consecutively in one buffer. Each includes both endpoints, so it has at least
/// two vertices.
///
/// Two sets are equal if their polylines have the same vertices, whichever back end made them.
#[derive(Clone)]
pub struct Polylines {
    pub(crate) vertices: Vec<Vec2>,
    pub(crate) offsets: Vec<u32>,
    pub(crate) made_on: String,
}

impl Polylines {
    /// Returns the vertices of all the polylines.
    pub fn vertices(&self) -> &[Vec2] {
        &self.vertices
    }

    /// Returns the index of each polyline's first vertex, followed by the total number of vertices.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// Iterates over the polylines, giving the vertices of each.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Vec2]> + DoubleEndedIterator + Clone {
        self.offsets.windows(2).map(|range| &self.vertices[range[0] as usize..range[1] as usize])
    }

    /// Returns the number of polylines.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Returns whether there are no polylines.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the back end that made the polylines: `cpu`, `cuda:N` or `emulator`.
    pub fn made_on(&self) -> &str {
        &self.made_on
    }
}

impl PartialEq for Polylines {
    fn eq(&self, other: &Self) -> bool {
        self.offsets == other.offsets && self.vertices == other.vertices
    }
}

impl fmt::Debug for Polylines {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Polylines({} with {} vertices)", self.len(), self.vertices.len())
    }
}
