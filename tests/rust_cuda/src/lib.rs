//! Test kernels that are written as they would be for rust-cuda. The crate has no attributes, and
//! knows the device library only as `cuda_std`. `tests/src/kit/rust_cuda.rs` launches them.

extern crate alloc;

mod saxpy;
mod spaces;
mod values;

pub use crate::saxpy::saxpy;
pub use crate::spaces::{block_sums, either_space, polynomial, rotate_blocks};
pub use crate::values::{Padded, accumulate, padded, sorted, wide_division};
