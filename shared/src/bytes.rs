//! Byte permutation and extraction within 32-bit words.

/// Selects four of the eight bytes of `low` (0 to 3) and `high` (4 to 7). Nibble *n* of `SELECTOR`
/// is the index of the byte that becomes byte *n* of the result.
///
/// On a GPU this is one `prmt` instruction, which LLVM does not derive from shifts and masks.
#[inline(always)]
pub fn permute<const SELECTOR: u32>(low: u32, high: u32) -> u32 {
    const { assert!(SELECTOR & !0x7777 == 0) };
    #[cfg(target_arch = "nvptx64")]
    {
        // SAFETY: This is the intrinsic's signature. It only computes on its arguments, and is
        // defined for all their values.
        unsafe extern "C" {
            #[link_name = "llvm.nvvm.prmt"]
            safe fn prmt(low: u32, high: u32, selector: u32) -> u32;
        }
        prmt(low, high, SELECTOR)
    }
    #[cfg(not(target_arch = "nvptx64"))]
    {
        let byte = |index: u32| {
            let source = SELECTOR >> (4 * index);
            let word = if source & 4 == 0 { low } else { high };
            ((word >> (8 * (source & 3))) & 0xff) << (8 * index)
        };
        byte(0) | byte(1) | byte(2) | byte(3)
    }
}

/// Converts byte `index` of `word` to a float.
///
/// The byte is placed in the low mantissa bits of 2²³, which is then subtracted. This avoids a
/// conversion instruction: a GPU converts narrow integers eight times more slowly than it adds.
#[inline(always)]
pub fn byte_to_float(word: u32, index: u32) -> f32 {
    let base = crate::float::exp2i(23);
    let biased = match index {
        0 => permute::<0x7650>(word, base.to_bits()),
        1 => permute::<0x7651>(word, base.to_bits()),
        2 => permute::<0x7652>(word, base.to_bits()),
        _ => permute::<0x7653>(word, base.to_bits()),
    };
    f32::from_bits(biased) - base
}
