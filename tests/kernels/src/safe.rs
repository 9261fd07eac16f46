//! Safe kernels.

#![forbid(unsafe_code)]

use core::ops::Mul;

use bytemuck::{Pod, Zeroable};
use oxel_std::prelude::*;

/// The terms of `scale * x + offset`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Line {
    /// The factor.
    pub scale: i32,
    /// The constant term.
    pub offset: i32,
}

/// Applies `line` to the value that `indices` selects, and adds that value to `total`.
#[kernel]
pub fn gather(
    values: &[i32],
    indices: &[u32],
    line: Line,
    mut out: Element<i32>,
    mut total: Element<i64>,
) {
    let value = values[indices[out.index()] as usize];
    *out = line.scale * value + line.offset;
    *total += i64::from(value);
}

/// Multiplies runs of `N` values by `factor`, in place.
#[kernel(instances(scale_bytes = <u8, 3>, scale_doubles = <f64, 1>))]
pub fn scale<T: Pod + Mul<Output = T>, const N: usize>(mut values: Tile<T, N>, factor: T) {
    for x in values.columns() {
        values[x] = values[x] * factor;
    }
}

/// Transposes an image.
#[kernel]
pub fn transpose(image: View<u16>, mut out: Tile<u16, 3, 2>) {
    for y in out.rows() {
        for x in out.columns() {
            out[[x, y]] = image[[y, x]];
        }
    }
}

/// Takes the top-left pixel of each 2 × 2 square.
#[kernel(threads = [8, 4])]
pub fn decimate(image: View<[u8; 4]>, mut out: Tile<[u8; 4]>) {
    let [x, y] = out.corner();
    out[[x, y]] = image.get([2 * x, 2 * y]).unwrap_or_default();
}

/// Writes the element after its own tile.
#[kernel]
pub fn trespass(mut out: Tile<u32, 2>) {
    let end = out.columns().end;
    out[end] = 1;
}

/// Has blocks in which two threads would get each element.
#[kernel(threads = [4, 2])]
pub fn two_dimensional(mut out: Element<u32>) {
    *out = 1;
}
