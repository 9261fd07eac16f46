//! Reading ETC2 and EAC blocks that oxel's encoder does not write.

use oxel::{Chain, Format};
use oxel_reference::reference::etc::{Block, Mode};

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

/// Returns the channels of one texel of a block, as the reference decodes them.
fn reference_texel(format: Format, bytes: &[u8], x: usize, y: usize) -> Vec<f64> {
    let parts = bytes.chunks(8).map(Block::new);
    if !matches!(format, Format::Etc2Rgb | Format::Etc2Rgba1 | Format::Etc2Rgba) {
        return parts.map(|part| part.sample(x, y).into()).collect();
    }
    let mut texel = Block::new(&bytes[bytes.len() - 8..]).color(format == Format::Etc2Rgba1, x, y);
    if format == Format::Etc2Rgba {
        texel[3] = Block::new(bytes).alpha(x, y);
    }
    texel.map(f64::from).into()
}

/// Most random blocks are in the two modes of ETC1.
#[test]
fn random_blocks_match_the_reference_decoder() {
    const BLOCKS: usize = 4000;
    let mut random = fastrand::Rng::with_seed(8);
    for vulkan in [147, 149, 151, 153, 155] {
        let block_bytes = if [151, 155].contains(&vulkan) { 16 } else { 8 };
        let mut bytes = Vec::from_iter((0..BLOCKS * block_bytes).map(|_| random.u8(..)));
        // The reference refuses a planar block that is not marked as opaque.
        for block in bytes.chunks_mut(8).filter(|_| vulkan == 149) {
            block[3] |= 2 * u8::from(Block::new(block).mode(true) == Mode::Planar);
        }
        let chain =
            read(&Ktx2 { size: [4, 4 * BLOCKS as u32, 0], ..Ktx2::new(vulkan) }.file(&bytes));
        let format = chain.info().format();
        let expected = bytes.chunks(block_bytes).flat_map(|block| {
            (0..16).flat_map(move |texel| reference_texel(format, block, texel % 4, texel / 4))
        });
        let found = stored_values(&Chain::from(&chain.image(0, 0).unwrap())).remove(0);
        assert!(expected.eq(found), "{format}");
    }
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
