//! Kernels that test the 16-bit floats.

use oxel_std::prelude::*;
use oxel_std::{bf16, bf16x2, f16x2};

macro_rules! probes {
    ($($name:ident: $scalar:ident, $pair:ident;)*) => {$(
        /// Returns the bits of a + b, a - b, a * b, a / b, a * b + c and the rounding of `single`:
        /// first from scalars, and then from the second halves of pairs.
        #[kernel]
        pub fn $name(operands: &[[u16; 3]], singles: &[f32], mut out: Element<[[u16; 6]; 2]>) {
            let [a, b, c] = operands[out.index()].map($scalar::from_bits);
            let single = singles[out.index()];
            let scalars = [a + b, a - b, a * b, a / b, a.mul_add(b, c), $scalar::from_f32(single)];
            let [a, b, c] = [$pair::new(c, a), $pair::new(a, b), $pair::new(b, c)];
            let pairs = [a + b, a - b, a * b, a / b, a.mul_add(b, c), $pair::from_f32(1.0, single)];
            *out = [scalars.map($scalar::to_bits), pairs.map(|pair| pair.to_array()[1].to_bits())];
        }
    )*};
}

probes! {
    f16_operations: f16, f16x2;
    bf16_operations: bf16, bf16x2;
}

/// Widens the element's index, taken as an `f16` and as a `bf16`.
#[kernel]
pub fn widen(mut out: Element<[f32; 2]>) {
    let bits = out.index() as u16;
    *out = [f16::from_bits(bits).to_f32(), bf16::from_bits(bits).to_f32()];
}
