//! Sets the transcoding hints against other values of the same bits, through the transcoder.

use basisu::uastc::unpack::unpack_to_block;
use oxel::{Format, Quality};
use oxel_reference::pixels::{assorted, scenery};

use super::{Block, blocks, hard, options, transcoded, unpacked};
use crate::compress::astc::solids;
use crate::compress::on_cpu;

const SOLID: usize = 8;
/// The length of each mode's code, from the specification.
const CODE_BITS: [u32; 19] = [4, 6, 5, 5, 5, 5, 5, 5, 5, 5, 3, 2, 3, 5, 5, 7, 6, 6, 4];

fn mode(block: &Block) -> usize {
    unpack_to_block(block, false, true).unwrap().mode as usize
}

/// Returns the number of BC1's hint bits, and of ETC1's bits of bias.
fn optional_bits(block: &Block) -> [u32; 2] {
    if matches!(mode(block), 10..=12) { [1, 0] } else { [2, 5] }
}

/// Returns blocks of many kinds, none of them solid.
fn samples() -> Vec<Block> {
    let images = [hard(32, 1), assorted(48, 48, 1), scenery(48, 48, 1)];
    let options = options(Quality::Normal).data().levels(1);
    let all = images.iter().flat_map(|image| blocks(&on_cpu(image, &options)));
    all.filter(|block| mode(block) != SOLID).collect()
}

/// Replaces `count` bits, which start `offset` bits after the mode's code.
fn with_bits(block: &Block, offset: u32, count: u32, value: u32) -> Block {
    let offset = CODE_BITS[mode(block)] + offset;
    let cleared = u128::from_le_bytes(*block) & !(((1 << count) - 1) << offset);
    (cleared | u128::from(value) << offset).to_le_bytes()
}

/// Returns the squared error in each channel that transcoding adds.
fn errors(block: &Block, format: Format) -> [u32; 4] {
    let pairs = Vec::from_iter(unpacked(block).into_iter().zip(transcoded(block, format)));
    [0, 1, 2, 3].map(|c| pairs.iter().map(|(a, b)| u32::from(a[c].abs_diff(b[c])).pow(2)).sum())
}

fn color_error(block: &Block, format: Format) -> u32 {
    errors(block, format)[..3].iter().sum()
}

/// Returns the error by which ETC1's hints are chosen, which adds luma to the channels.
fn etc1_error(block: &Block) -> f64 {
    let pairs = unpacked(block).into_iter().zip(transcoded(block, Format::Etc2Rgba));
    let texel_error = |(a, b): ([u8; 4], [u8; 4])| {
        let [red, green, blue] = [0, 1, 2].map(|c| f64::from(a[c]) - f64::from(b[c]));
        let luma = 2.5 * (54.0 * red + 183.0 * green + 19.0 * blue) / 256.0;
        red * red + green * green + blue * blue + luma * luma
    };
    pairs.map(texel_error).sum()
}

#[test]
fn etc1s_tables_are_nearly_the_best() {
    let (mut ours, mut best) = (0.0, 0.0);
    for block in samples().iter().step_by(3) {
        let offset = optional_bits(block)[0] + 2;
        let others = (0..64).map(|tables| with_bits(block, offset, 6, tables));
        ours += etc1_error(block);
        best += others.map(|other| etc1_error(&other)).fold(f64::MAX, f64::min);
    }
    assert!(ours < 1.05 * best, "{ours} against {best}");
}

#[test]
fn etc1s_flip_precision_and_bias_change_only_for_a_gain() {
    let mut changed = 0;
    for block in samples().iter().filter(|block| optional_bits(block)[1] > 0) {
        // Unflipped and differential, with the bias that adds nothing.
        let usual = with_bits(&with_bits(block, 2, 2, 0b10), 10, 5, 13);
        if usual != *block {
            let [ours, usual] = [block, &usual].map(etc1_error);
            assert!(ours < usual, "{block:?}: {ours} against {usual}");
            changed += 1;
        }
    }
    assert!(changed >= 10, "{changed}");
}

#[test]
fn eacs_hints_are_nearly_the_best_and_fixed_for_uniform_alpha() {
    let (mut ours, mut best, mut uniform) = (0, 0, 0);
    for block in samples().iter().filter(|block| matches!(mode(block), 9..=17)) {
        let offset = optional_bits(block).iter().sum::<u32>() + 8;
        let texels = unpacked(block);
        if texels.iter().all(|texel| texel[3] == texels[0][3]) {
            assert_eq!(*block, with_bits(block, offset, 8, 13 | 1 << 4));
            uniform += 1;
            continue;
        }
        assert_ne!(*block, with_bits(block, offset + 4, 4, 0), "the multiplier must not be 0");
        let others = (16..256).map(|hints| with_bits(block, offset, 8, hints));
        ours += errors(block, Format::Etc2Rgba)[3];
        best += others.map(|other| errors(&other, Format::Etc2Rgba)[3]).min().unwrap();
    }
    assert!(uniform > 0 && f64::from(ours) < 1.05 * f64::from(best), "{ours} against {best}");
}

#[test]
fn bc1s_hints_are_often_set_and_lose_next_to_nothing() {
    let samples = samples();
    let (mut ours, mut unhinted, mut counts) = (0, 0, [0; 2]);
    for block in &samples {
        let hints = unpack_to_block(block, false, true).unwrap();
        counts[0] += usize::from(hints.bc1_hint0);
        counts[1] += usize::from(hints.bc1_hint0 || hints.bc1_hint1);
        ours += color_error(block, Format::Bc1);
        unhinted += color_error(&with_bits(block, 0, optional_bits(block)[0], 0), Format::Bc1);
    }
    assert!(10 * counts[0] > samples.len() && 2 * counts[1] > samples.len(), "{counts:?}");
    assert!(f64::from(ours) < 1.03 * f64::from(unhinted), "{ours} against {unhinted}");
}

#[test]
fn a_solid_block_has_the_best_etc1_colour() {
    let chain = on_cpu(&solids(Format::Uastc), &options(Quality::Fast).data().levels(1));
    for block in blocks(&chain).iter().step_by(15) {
        // With the precision, table and paint fixed, the channels are independent.
        let best = (0..64).map(|fields| {
            let by_code = (0..32).filter(|code| fields % 2 == 1 || *code < 16).map(|code| {
                errors(&with_bits(block, 32, 21, fields | (code * 0x421) << 6), Format::Etc2Rgba)
            });
            let by_code = Vec::from_iter(by_code);
            (0..3).map(|c| by_code.iter().map(|errors| errors[c]).min().unwrap()).sum::<u32>()
        });
        assert_eq!(color_error(block, Format::Etc2Rgba), best.min().unwrap(), "{block:?}");
        assert_eq!(errors(block, Format::Etc2Rgba)[3], 0);
    }
}
