//! Moving bytes about within words.

/// Four of the eight bytes of `low` and `high`: nibble *n* of `PICK` numbers byte *n* of the
/// result.
///
/// It is one instruction on a GPU, which LLVM does not find from shifts and masks.
#[inline(always)]
pub fn permute<const PICK: u32>(low: u32, high: u32) -> u32 {
    const { assert!(PICK & !0x7777 == 0) };
    #[cfg(target_arch = "nvptx64")]
    {
        unsafe extern "C" {
            #[link_name = "llvm.nvvm.prmt"]
            safe fn prmt(low: u32, high: u32, pick: u32) -> u32;
        }
        prmt(low, high, PICK)
    }
    #[cfg(not(target_arch = "nvptx64"))]
    {
        let byte = |place: u32| {
            let number = PICK >> (4 * place);
            let word = if number & 4 == 0 { low } else { high };
            ((word >> (8 * (number & 3))) & 0xff) << (8 * place)
        };
        byte(0) | byte(1) | byte(2) | byte(3)
    }
}

/// Byte `index` of `word`, as a float.
///
/// It goes in as the low bits of 2²³. A GPU converts narrow integers at an eighth of the rate at
/// which it adds.
#[inline(always)]
pub fn byte_to_float(word: u32, index: u32) -> f32 {
    let base = crate::float::exp2i(23);
    let lifted = match index {
        0 => permute::<0x7650>(word, base.to_bits()),
        1 => permute::<0x7651>(word, base.to_bits()),
        2 => permute::<0x7652>(word, base.to_bits()),
        _ => permute::<0x7653>(word, base.to_bits()),
    };
    f32::from_bits(lifted) - base
}
