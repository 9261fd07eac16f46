//! ASTC's colour endpoint modes.

use glam::{IVec4, Vec4Swizzles};

/// Returns the number of integers that `mode` takes.
pub fn value_count(mode: u32) -> u32 {
    2 + 2 * (mode / 4)
}

pub fn is_hdr(mode: u32) -> bool {
    matches!(mode, 2 | 3 | 7 | 11 | 14 | 15)
}

/// Returns the two colours that `values`, from 0 to 255, hold in `mode`, unless that is HDR.
pub fn decode(mode: u32, values: [i32; 8]) -> Option<[[u8; 4]; 2]> {
    let even = IVec4::new(values[0], values[2], values[4], values[6]);
    let odd = IVec4::new(values[1], values[3], values[5], values[7]);
    // In the offset modes, each odd value is its base's top bit, and then six bits with a sign.
    let base: IVec4 = even >> 1 | odd & 0x80;
    let offset: IVec4 = odd << 25 >> 26;
    let brightness = |color: IVec4| color.xyz().element_sum();
    let mut pair = match mode {
        0 | 4 => [even.xxxy(), odd.xxxy()],
        1 => {
            let low = values[0] >> 2 | values[1] & 0xc0;
            [low, low + (values[1] & 0x3f)].map(IVec4::splat)
        }
        5 => [base.xxxy(), (base + offset).xxxy()],
        6 | 10 => {
            let color = IVec4::new(values[0], values[1], values[2], values[5]);
            [((color * values[3]) >> 8_i32).with_w(values[4]), color]
        }
        8 | 12 if brightness(odd) >= brightness(even) => [even, odd],
        8 | 12 => [odd, even].map(blue_contracted),
        9 | 13 if brightness(offset) >= 0 => [base, base + offset],
        9 | 13 => [base + offset, base].map(blue_contracted),
        _ => return None,
    };
    if matches!(mode, 0 | 1 | 6 | 8 | 9) {
        pair = pair.map(|color| color.with_w(255));
    }
    Some(pair.map(|color| color.to_array().map(|value| value.clamp(0, 255) as u8)))
}

fn blue_contracted(color: IVec4) -> IVec4 {
    (color + color.zzzw()) >> 1
}
