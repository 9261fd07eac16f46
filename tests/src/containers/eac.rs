//! Reading EAC blocks that oxel's encoder does not write.

use oxel::Format;

use super::foreign::{Ktx2, read};
use crate::support::stored_values;

/// Returns a block whose indices count from 0 to 7 down its first two columns, and are then 0.
fn block(base: u8, multiplier: u8, table: u8) -> [u8; 8] {
    let indices = 0o0123_4567_0000_0000_u64;
    (u64::from(base) << 56 | u64::from(multiplier << 4 | table) << 48 | indices).to_be_bytes()
}

/// Returns the first eight texels of a one-channel block, in the order of their indices.
fn by_index(texels: impl Iterator<Item = f64>) -> [f64; 8] {
    let texels = Vec::from_iter(texels);
    [0, 4, 8, 12, 1, 5, 9, 13].map(|index| texels[index])
}

#[test]
fn signed_eac_is_mapped_to_0_to_1_with_a_warning() {
    // Table 13 is -1, -2, -3, -10, 0, 1, 2 and 9. A base of -128 acts as -127.
    for (base, multiplier, codes) in [
        (60_i8, 2, [464, 448, 432, 320, 480, 496, 512, 624]),
        (0, 0, [-1, -2, -3, -10, 0, 1, 2, 9]),
        (-128, 0, [-1017, -1018, -1019, -1023, -1016, -1015, -1014, -1007]),
        (127, 1, [1008, 1000, 992, 936, 1016, 1023, 1023, 1023]),
    ] {
        let blocks = [block(0, 0, 0), block(base as u8, multiplier, 13)];
        let expected = codes.map(|code| (65535.0 * (f64::from(code) / 1023.0 + 1.0) / 2.0).round());
        for (vulkan, format, channels) in [(154, Format::R16, 1), (156, Format::Rg16, 2)] {
            let ktx2 = Ktx2 { size: [4, 4, 0], ..Ktx2::new(vulkan) };
            let chain = read(&ktx2.file(blocks[2 - channels..].as_flattened()));
            let last_channel = stored_values(&chain).remove(0).into_iter().skip(channels - 1);
            assert_eq!(by_index(last_channel.step_by(channels)), expected, "{base}");
            assert_eq!(chain.info().format(), format);
            assert!(chain.warnings()[0].contains("SNORM_BLOCK is read as 0 to 1"));
        }
    }
}
