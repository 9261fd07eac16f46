//! Test images and reference implementations, which the tests and the benchmark check results
//! against. This library shares no code with the product.

pub mod astcenc;
pub mod opengl;
pub mod pixels;
pub mod reference;
