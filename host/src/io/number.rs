//! The numeric types that TIFF, DDS and KTX2 store in a channel.

use oxel_shared::float::Float;

#[derive(Clone, Copy, PartialEq)]
pub enum NumericType {
    /// An unsigned normalised integer, which represents 0 to 1.
    Unsigned,
    /// A signed normalised integer, which represents −1 to 1.
    Signed,
    /// A float of 16, 32 or 64 bits.
    Float,
}

impl NumericType {
    /// Returns the value of the number in the low `bits` bits of `raw`.
    pub fn value(self, raw: u64, bits: u32) -> f32 {
        let unused = 64 - bits;
        match (self, bits) {
            (Self::Unsigned, _) => {
                let max = u64::MAX >> unused;
                ((raw & max) as f64 / max as f64) as f32
            }
            (Self::Signed, _) => signed_fraction(raw, bits) as f32,
            (Self::Float, 16) => f32::from_f16_bits(raw as u16),
            (Self::Float, 32) => f32::from_bits(raw as u32),
            (Self::Float, _) => f64::from_bits(raw) as f32,
        }
    }
}

/// Returns the signed integer in the low `bits` bits of `raw`, divided by its maximum.
pub fn signed_fraction(raw: u64, bits: u32) -> f64 {
    let unused = 64 - bits;
    ((raw << unused) as i64 >> unused) as f64 / (i64::MAX >> unused) as f64
}
