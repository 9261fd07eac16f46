//! Any bytes as the codebooks, tables and slices of an ETC1S file whose header is sound. What is
//! read must come back whole when it is written again.
//!
//! The first 8 bytes are the width and height, the two codebooks' counts, and the lengths of the
//! three sections and of the colour slice. The alpha slice is what remains, if anything does.

#![no_main]

use oxel::{Chain, SaveOptions};

const MAX_PIXELS: u64 = 1 << 16;

fn words(words: &[usize]) -> Vec<u8> {
    words.iter().flat_map(|&word| (word as u32).to_le_bytes()).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((numbers, rest)) = bytes.split_first_chunk::<8>() else { return };
    let [width, height, endpoints, selectors, lengths @ .., color] = numbers.map(usize::from);
    let Some((sections, level)) = rest.split_at_checked(lengths.iter().sum()) else { return };
    let alpha = level.len().saturating_sub(color);
    let samples = if alpha > 0 { 2 } else { 1 };
    let global = 40 + sections.len();

    let mut file = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
    file.extend(words(&[0, 1, width, height, 0, 0, 1, 1, 1, 104, 60, 0, 0, 168, 0, global, 0]));
    file.extend(words(&[168 + global, 0, level.len(), 0, 0, 0]));
    file.extend(words(&[60, 0, 2 | (24 + 16 * samples) << 16, 163 | 0x0201 << 8, 0x303, 8, 0]));
    file.extend(words(&[63 << 16, 0, 0, !0, 64 | 63 << 16 | 15 << 24, 0, 0, !0, 0]));
    file.extend(words(&[endpoints | selectors << 16, lengths[0], lengths[1], lengths[2], 0]));
    file.extend(words(&[0, 0, color, color, alpha]));
    file.extend(rest);

    let Ok(chain) = Chain::read(&file[..], MAX_PIXELS) else { return };
    chain.image(0, 0).unwrap();
    file.clear();
    chain.write_ktx2(&mut file, SaveOptions::new()).unwrap();
    assert!(Chain::read(&file[..], MAX_PIXELS).unwrap() == chain);
});
