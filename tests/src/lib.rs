//! What the tests and the benchmark judge results by. It shares no code with the product.

pub mod opengl;
pub mod pixels;
pub mod reference;
