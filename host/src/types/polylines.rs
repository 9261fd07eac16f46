//! Polylines in the host's memory.

use std::fmt;

use glam::Vec2;

use crate::base::{Result, require};

/// Offsets are `u32`, with room to step past the last.
pub const MOST_VERTICES_IN_ALL: u32 = 1 << 31;

pub(crate) fn require_curves(count: usize) -> Result<()> {
    require!(
        count <= MOST_VERTICES_IN_ALL as usize / 2,
        "{count} curves are over the limit of 2^30"
    );
    Ok(())
}

/// Polylines, one after the other in one buffer. Each has both of its ends, and so two vertices or
/// more.
///
/// Two are equal if their vertices are, wherever they were made.
#[derive(Clone)]
pub struct Polylines {
    pub(crate) vertices: Vec<Vec2>,
    pub(crate) offsets: Vec<u32>,
    pub(crate) made_on: String,
}

impl Polylines {
    /// The vertices of them all.
    pub fn vertices(&self) -> &[Vec2] {
        &self.vertices
    }

    /// Where each one starts among the vertices, and then where the last one ends.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// Each one's vertices.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Vec2]> + DoubleEndedIterator + Clone {
        self.offsets.windows(2).map(|ends| &self.vertices[ends[0] as usize..ends[1] as usize])
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The back end that made them: `cpu`, `cuda:N` or `emulator`.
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
