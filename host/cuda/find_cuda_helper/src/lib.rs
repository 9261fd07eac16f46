//! Takes the place of the crate through which cust's build script finds and links CUDA.

/// Links nothing: `oxel-cuda` defines the driver's functions, and loads the driver when it runs.
pub fn include_cuda() {}
