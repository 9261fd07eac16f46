//! Mip chains of small inputs whose expected values can be worked out by hand, on every back end.

use oxel::{Alpha, Color, Device, Format, MipOptions, Round};
use oxel_reference::pixels::{self, ChannelType, FORMATS, layout};

use crate::support::{row_and_column, stored_values};

on_every_back_end!(
    grey_is_averaged_as_linear_values,
    a_transparent_texel_does_not_tint_its_neighbour,
    fully_transparent_texels_give_the_unweighted_mean,
    one_visible_texel_colours_every_texel_that_covers_it,
    a_visible_texel_with_a_tiny_weight_still_overrides_transparent_ones,
    nan_and_infinity_in_transparent_texels_have_no_effect,
    premultiplying_converts_level_0_too,
    an_odd_side_includes_its_last_texel,
    rounding_up_averages_areas_too,
    a_long_row_reduces_to_one_texel,
    each_level_is_computed_from_the_unrounded_previous_level,
    a_chain_stops_at_the_requested_level_count,
    half_floats_saturate,
    extreme_floats_are_preserved,
    a_constant_image_stays_constant,
    srgb_input_changes_format_if_its_own_has_no_srgb_variant,
);

fn linear() -> MipOptions {
    MipOptions::new().color(Color::Linear)
}

/// Makes mips of `pixels` as a row and as a column, checks that they agree, and returns each
/// level's stored values.
fn mips(
    device: &Device,
    format: Format,
    pixels: &[impl Into<f64> + Copy + Sync],
    options: MipOptions,
) -> Vec<Vec<f64>> {
    let [row, column] =
        row_and_column(format, pixels).map(|image| device.mip(&image, &options).unwrap());
    assert!(row.levels().map(|level| level.bytes).eq(column.levels().map(|level| level.bytes)));
    stored_values(&row)
}

fn grey_is_averaged_as_linear_values(device: &Device) {
    let srgb = MipOptions::new().color(Color::Srgb).format(Format::R8);
    assert_eq!(mips(device, Format::R8, &[20, 220], srgb)[1], [162.0]);
    assert_eq!(mips(device, Format::R8, &[20, 220], linear())[1], [120.0]);
    let rgba = [20, 20, 20, 255, 220, 220, 220, 255];
    assert_eq!(
        mips(device, Format::Rgba8, &rgba, MipOptions::new())[1],
        [162.0, 162.0, 162.0, 255.0]
    );
    assert_eq!(mips(device, Format::Rgba8, &rgba, linear())[1], [120.0, 120.0, 120.0, 255.0]);
}

fn a_transparent_texel_does_not_tint_its_neighbour(device: &Device) {
    for options in [linear(), MipOptions::new()] {
        let texel = &mips(device, Format::Rgba8, &[255, 0, 0, 255, 0, 255, 0, 0], options)[1];
        assert_eq!(texel[..3], [255.0, 0.0, 0.0]);
        assert!([127.0, 128.0].contains(&texel[3]));
    }
}

fn fully_transparent_texels_give_the_unweighted_mean(device: &Device) {
    for format in [Format::Rgba8, Format::Rgba16, Format::Rgba16F, Format::Rgba32F] {
        for alpha in [Alpha::Independent, Alpha::Weighted] {
            let levels =
                mips(device, format, &[200, 100, 50, 0, 100, 200, 150, 0], linear().alpha(alpha));
            assert_eq!(levels[1], [150.0, 150.0, 100.0, 0.0]);
        }
    }
}

/// Makes mips of transparent green with one red texel of `alpha`, and returns the number of red
/// texels in each level. Panics if a texel is neither pure red nor pure green.
fn red_counts(
    device: &Device,
    format: Format,
    side: u32,
    at: (u32, u32),
    alpha: f64,
) -> Vec<usize> {
    let one = layout(format).0.one();
    let image = pixels::image(side, side, format, |x, y, channel| {
        if (x, y) == at { [one, 0.0, 0.0, alpha][channel] } else { [0.0, one, 0.0, 0.0][channel] }
    });
    let count = |level: Vec<f64>| {
        let count = |color: [f64; 3]| level.chunks(4).filter(|texel| texel[..3] == color).count();
        assert_eq!(count([one, 0.0, 0.0]) + count([0.0, one, 0.0]), level.len() / 4, "{format}");
        count([one, 0.0, 0.0])
    };
    stored_values(&device.mip(&image, &MipOptions::new()).unwrap()).into_iter().map(count).collect()
}

fn one_visible_texel_colours_every_texel_that_covers_it(device: &Device) {
    for (format, opaque) in
        [(Format::Rgba8, 255.0), (Format::Rgba16, 65535.0), (Format::Rgba32F, 1.0)]
    {
        assert_eq!(red_counts(device, format, 512, (301, 77), opaque), [1; 10]);
    }
}

/// Texel 30 of 511 is the far tap of texel 14 in level 1, which in turn is the far tap of texels 6,
/// 2 and 0 in the next levels. By then its weight is 2⁻⁴³.
fn a_visible_texel_with_a_tiny_weight_still_overrides_transparent_ones(device: &Device) {
    for format in [Format::Rgba8, Format::Rgba16] {
        assert_eq!(red_counts(device, format, 511, (30, 30), 1.0), [1, 4, 4, 4, 4, 1, 1, 1, 1]);
    }
}

fn nan_and_infinity_in_transparent_texels_have_no_effect(device: &Device) {
    let pixels = [f32::NAN, f32::INFINITY, 1e30, 0.0, 0.5, 0.0, 2.0, 1.0];
    assert_eq!(mips(device, Format::Rgba32F, &pixels, linear())[1], [0.5, 0.0, 2.0, 0.5]);
    let premultiplied = mips(device, Format::Rgba32F, &pixels, linear().alpha(Alpha::Premultiply));
    assert_eq!(premultiplied[1], [0.25, 0.0, 1.0, 0.5]);
}

fn premultiplying_converts_level_0_too(device: &Device) {
    let options = MipOptions::new().alpha(Alpha::Premultiply);
    for level in mips(device, Format::Rgba8, &[200, 100, 50, 128].repeat(2), options) {
        assert_eq!([level[0], level[2], level[3]], [147.0, 34.0, 128.0]);
        assert!((level[1] - 72.0).abs() <= 1.0);
    }
}

fn an_odd_side_includes_its_last_texel(device: &Device) {
    assert_eq!(
        mips(device, Format::R8, &[0, 0, 0, 0, 250], linear())[1..],
        [vec![0.0, 100.0], vec![50.0]]
    );
    let rgba = [0, 0, 0, 0, 250].map(|grey| [grey, grey, grey, 255]).concat();
    assert_eq!(mips(device, Format::Rgba8, &rgba, linear())[2], [50.0, 50.0, 50.0, 255.0]);
}

fn rounding_up_averages_areas_too(device: &Device) {
    let levels = mips(device, Format::R8, &[0, 0, 0, 0, 250], linear().round(Round::Up));
    assert_eq!(levels[1..], [vec![0.0, 0.0, 150.0], vec![0.0, 100.0], vec![50.0]]);
}

fn a_long_row_reduces_to_one_texel(device: &Device) {
    let levels = mips(device, Format::R8, &[[0; 4096], [200; 4096]].concat(), linear());
    assert_eq!(levels.len(), 14);
    assert_eq!(levels[12..], [vec![0.0, 200.0], vec![100.0]]);
}

/// Level 1 is mostly ties. If they were rounded to even there, the means 0.625 and 2.625 would end
/// up as 0 and 2.
fn each_level_is_computed_from_the_unrounded_previous_level(device: &Device) {
    let levels =
        mips(device, Format::R8, &[1, 0, 1, 0, 1, 0, 1, 1, 3, 2, 3, 2, 3, 2, 3, 3], linear());
    assert_eq!(levels[3], [1.0, 3.0]);
}

fn a_chain_stops_at_the_requested_level_count(device: &Device) {
    for (width, height) in [(208, 144), (75, 301)] {
        let image = pixels::patchy(width, height, Format::Rgba8, 5);
        let full = stored_values(&Device::cpu().mip(&image, &MipOptions::new()).unwrap());
        for count in 1..=full.len() + 1 {
            let chain = device.mip(&image, &MipOptions::new().levels(count as u32)).unwrap();
            assert!(stored_values(&chain) == full[..count.min(full.len())], "{count} levels");
        }
        assert!(device.mip(&image, &MipOptions::new().levels(0)).is_err());
    }
}

fn half_floats_saturate(device: &Device) {
    let image =
        pixels::image(2, 2, Format::R32F, |x, y, _| if x + y == 0 { 100_000.0 } else { 0.0 });
    let chain = device.mip(&image, &MipOptions::new().format(Format::R16F)).unwrap();
    assert_eq!(stored_values(&chain), [vec![65504.0, 0.0, 0.0, 0.0], vec![24992.0]]);
}

fn extreme_floats_are_preserved(device: &Device) {
    assert_eq!(mips(device, Format::R32F, &[f32::MAX; 2], linear())[1], [f64::from(f32::MAX)]);
    let tiny = f32::from_bits(8);
    assert_eq!(mips(device, Format::R32F, &[tiny, 0.0], linear())[1], [f64::from(tiny) / 2.0]);
    let sun =
        mips(device, Format::R32F, &[f32::INFINITY, 1.0, 1.0, 1.0, 1.0], linear().round(Round::Up));
    assert_eq!(sun[1], [f64::INFINITY, 1.0, 1.0]);
    for image in row_and_column(Format::R32F, &[f32::INFINITY, f32::NEG_INFINITY, -f32::NAN, 1.0]) {
        let chain = device.mip(&image, &linear()).unwrap();
        assert_eq!(chain.levels().nth(1).unwrap().bytes, [0, 0, 0xc0, 0x7f].repeat(2), "one NaN");
    }
}

/// For float formats this is guaranteed only for powers of two, which keeps opaque alpha opaque.
fn a_constant_image_stays_constant(device: &Device) {
    for format in FORMATS {
        let (channel_type, channels) = layout(format);
        let texel = match channel_type {
            ChannelType::U8 => [254.0, 1.0, 93.0, 7.0],
            ChannelType::U16 => [65534.0, 1.0, 40001.0, 7.0],
            _ => [1.0, 0.25, 8.0, 1.0],
        };
        let image = pixels::image(127, 61, format, |_, _, channel| texel[channel]);
        let other = if texel[3] == 1.0 { Color::Linear } else { Color::Srgb };
        for (color, round) in [(Color::Linear, Round::Down), (other, Round::Up)] {
            let chain = device
                .mip(&image, &MipOptions::new().format(format).color(color).round(round))
                .unwrap();
            assert!(
                stored_values(&chain)
                    .concat()
                    .chunks(channels)
                    .all(|each| each == &texel[..channels]),
                "{format}"
            );
        }
    }
}

fn srgb_input_changes_format_if_its_own_has_no_srgb_variant(device: &Device) {
    let srgb = || MipOptions::new().color(Color::Srgb);
    assert_eq!(mips(device, Format::R8, &[20, 220], srgb())[1], [162.0, 162.0, 162.0, 255.0]);
    // sRGB ½ is 0.21404 as a linear value, and the nearest half float is 1753 / 8192.
    let levels = mips(device, Format::Rgba16, &[32768, 0, 65535, 65535], srgb());
    assert_eq!(levels, [[1753.0 / 8192.0, 0.0, 1.0, 1.0]]);
}
