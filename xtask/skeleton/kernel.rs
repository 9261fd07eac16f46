//! The `skeleton` kernel.

use oxel_std::prelude::*;

/// Multiplies each `value` by `factor`.
#[kernel(threads = 256)]
pub fn skeleton(mut value: Element<f32>, factor: f32) {
    *value *= factor;
}
