//! Replaces the crate that cust's build script uses to find and link CUDA.

/// Does nothing: `oxel-cuda` defines the driver's functions itself and loads the driver at run
/// time.
pub fn include_cuda() {}
