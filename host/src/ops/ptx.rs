//! The PTX module that several operations share. Every other module is included by the one
//! operation that uses it.

/// The kernels that rearrange texels, bleed colour, preserve coverage, and filter normals and
/// min/max pyramids.
pub const BAKE: &str = include_str!("../../ptx/bake.ptx");
