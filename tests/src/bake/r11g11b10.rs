//! Writing and reading R11G11B10.

use oxel::{Chain, DEFAULT_MAX_PIXELS, Device, Format, MipOptions};
use oxel_reference::pixels;
use oxel_reference::reference::hdr::{colors, small_float};

use crate::command::Folder;
use crate::containers::foreign::dds;

const MANTISSA_BITS: [u32; 3] = [6, 6, 5];

/// Returns the code of each channel of each texel of level 0.
fn codes(chain: &Chain) -> Vec<[u32; 3]> {
    let words = chain.levels().next().unwrap().bytes.as_chunks().0.iter();
    let split = |word: u32| [word & 0x7ff, word >> 11 & 0x7ff, word >> 22];
    words.map(|&word| split(u32::from_le_bytes(word))).collect()
}

fn options() -> MipOptions {
    MipOptions::new().format(Format::R11G11B10).data().levels(1)
}

/// The rows hold each code's value, and then the floats below, at and above the tie with the next.
fn values_round_to_the_nearest_code_with_ties_to_even(device: &Device) {
    let lower_code = |x: u32, channel: usize| x % ((31 << MANTISSA_BITS[channel]) - 1);
    let image = pixels::image(2000, 4, Format::Rgba32F, |x, y, channel| {
        let channel = channel % 3;
        let [low, high] = [0, 1].map(|next| lower_code(x, channel) + next);
        let [low, high] = [low, high].map(|code| small_float(code, MANTISSA_BITS[channel]) as f32);
        let tie = low.midpoint(high);
        [low, tie.next_down(), tie, tie.next_up()][y as usize].into()
    });
    for (texel, found) in (0..).zip(codes(&device.mip(&image, &options()).unwrap())) {
        let expected = [0, 1, 2].map(|channel| {
            let code = lower_code(texel % 2000, channel);
            [code, code, code.next_multiple_of(2), code + 1][texel as usize / 2000]
        });
        assert_eq!(found, expected, "texel {texel}");
    }
}

fn values_out_of_range_saturate_and_nan_stays_nan(device: &Device) {
    let values = [-1.0, -0.0, f64::NEG_INFINITY, 65535.0, 1e30, f64::INFINITY, f64::NAN];
    let image = pixels::image(7, 1, Format::Rgba32F, |x, _, _| values[x as usize]);
    let zero = [0; 3];
    let max = [0x7bf, 0x7bf, 0x3df];
    let found = codes(&device.mip(&image, &options()).unwrap());
    assert_eq!(found, [zero, zero, zero, max, max, max, [0x7e0, 0x7e0, 0x3f0]]);
}

on_every_back_end!(
    values_round_to_the_nearest_code_with_ties_to_even,
    values_out_of_range_saturate_and_nan_stays_nan,
);

#[test]
fn every_code_is_read_as_its_value() {
    let word = |code: u32| (code % 2048) | (2047 - code % 2048) << 11 | (code % 1024) << 22;
    let bytes = Vec::from_iter((0..4096).flat_map(|code| word(code).to_le_bytes()));
    let chain = Chain::read(&dds(64, &[26], &bytes)[..], DEFAULT_MAX_PIXELS).unwrap();
    assert_eq!(chain.info().format(), Format::R11G11B10);
    for (color, codes) in colors(&chain.image(0, 0).unwrap()).into_iter().zip(codes(&chain)) {
        for channel in 0..3 {
            let expected = small_float(codes[channel], MANTISSA_BITS[channel]) as f32;
            let found = color[channel];
            assert!(found == expected || found.is_nan() && expected.is_nan(), "{codes:?}");
        }
    }
}

#[test]
fn the_command_warns_of_clipping_and_keeps_the_format_where_it_can() {
    let folder = Folder::new();
    let value = |x, _, channel| if x == 0 && channel < 3 { 1e5 } else { 1.0 };
    pixels::image(4, 4, Format::Rgba32F, value).save(folder.path("sun.hdr")).unwrap();
    let warning = folder.warn("mip sun.hdr -o a.dds --format r11g11b10 --levels 1");
    assert!(warning.contains("clipped") && warning.contains("0.0 to 65024.0"), "{warning}");
    for (flags, format) in [("", Format::R11G11B10), (" --dds-header legacy", Format::Rgba16F)] {
        folder.succeed(&format!("mip a.dds -o b.dds{flags}"));
        assert_eq!(folder.chain("b.dds").info().format(), format);
    }
}
