//! Identifies emulated threads.

use oxel_std::glam::UVec3;
use oxel_std::machine::Position;

#[derive(Clone, Copy, Default)]
pub struct ThreadContext {
    pub position: Position,
    pub id: ThreadId,
}

#[derive(Clone, Copy, Default)]
pub struct ThreadId {
    /// The index of the thread's block among the resident blocks.
    pub slot: usize,
    /// The block's linear index in the grid.
    pub block: u32,
    /// The thread's linear index in the block.
    pub rank: u32,
}

/// Returns the index along x, y and z that has this linear index.
pub fn unflatten(linear_index: u32, size: UVec3) -> UVec3 {
    UVec3::new(
        linear_index % size.x,
        linear_index / size.x % size.y,
        linear_index / size.x / size.y,
    )
}
