//! Small inputs whose right values can be worked out by hand, on every back end.

use oxel::{Alpha, Color, Device, Format, MipOptions, Round};
use oxel_tests::pixels::{self, FORMATS, Kind, layout};

use crate::support::{both_ways, numbers};

on_every_back_end!(
    grey_is_averaged_in_linear_light,
    hidden_colour_does_not_tint_its_neighbour,
    clear_texels_give_the_plain_mean,
    one_visible_texel_colours_all_that_it_reaches,
    the_faintest_share_of_a_visible_texel_still_hides_the_rest,
    hidden_nan_and_infinity_do_not_show,
    premultiplying_converts_level_0_too,
    an_odd_side_keeps_its_last_texel,
    rounding_up_averages_areas_too,
    a_long_row_goes_down_to_one_texel,
    levels_come_from_unrounded_levels,
    a_chain_stops_at_the_levels_asked_for,
    half_floats_saturate,
    extreme_floats_stay_what_they_are,
    a_constant_image_stays_constant,
    srgb_leaves_formats_that_cannot_say_so,
);

fn linear() -> MipOptions {
    MipOptions::new().color(Color::Linear)
}

/// The chain of a row of pixels, which must also be that of the same pixels as a column.
fn mips(
    device: &Device,
    format: Format,
    pixels: &[impl Into<f64> + Copy + Sync],
    options: MipOptions,
) -> Vec<Vec<f64>> {
    let [row, column] =
        both_ways(format, pixels).map(|image| device.mip(&image, &options).unwrap());
    assert!(row.levels().map(|level| level.bytes).eq(column.levels().map(|level| level.bytes)));
    numbers(&row)
}

fn grey_is_averaged_in_linear_light(device: &Device) {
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

fn hidden_colour_does_not_tint_its_neighbour(device: &Device) {
    for options in [linear(), MipOptions::new()] {
        let texel = &mips(device, Format::Rgba8, &[255, 0, 0, 255, 0, 255, 0, 0], options)[1];
        assert_eq!(texel[..3], [255.0, 0.0, 0.0]);
        assert!([127.0, 128.0].contains(&texel[3]));
    }
}

fn clear_texels_give_the_plain_mean(device: &Device) {
    for format in [Format::Rgba8, Format::Rgba16, Format::Rgba16F, Format::Rgba32F] {
        for alpha in [Alpha::Independent, Alpha::Weighted] {
            let levels =
                mips(device, format, &[200, 100, 50, 0, 100, 200, 150, 0], linear().alpha(alpha));
            assert_eq!(levels[1], [150.0, 150.0, 100.0, 0.0]);
        }
    }
}

/// The chain of clear green with one red texel of `alpha`, in which each texel is red or green.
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
    numbers(&device.mip(&image, &MipOptions::new()).unwrap()).into_iter().map(count).collect()
}

fn one_visible_texel_colours_all_that_it_reaches(device: &Device) {
    for (format, opaque) in
        [(Format::Rgba8, 255.0), (Format::Rgba16, 65535.0), (Format::Rgba32F, 1.0)]
    {
        assert_eq!(red_counts(device, format, 512, (301, 77), opaque), [1; 10]);
    }
}

/// Texel 30 of 511 is the far tap of 14, which is that of 6, of 2 and of 0: its share there is
/// 2⁻⁴³.
fn the_faintest_share_of_a_visible_texel_still_hides_the_rest(device: &Device) {
    for format in [Format::Rgba8, Format::Rgba16] {
        assert_eq!(red_counts(device, format, 511, (30, 30), 1.0), [1, 4, 4, 4, 4, 1, 1, 1, 1]);
    }
}

fn hidden_nan_and_infinity_do_not_show(device: &Device) {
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

fn an_odd_side_keeps_its_last_texel(device: &Device) {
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

fn a_long_row_goes_down_to_one_texel(device: &Device) {
    let levels = mips(device, Format::R8, &[[0; 4096], [200; 4096]].concat(), linear());
    assert_eq!(levels.len(), 14);
    assert_eq!(levels[12..], [vec![0.0, 200.0], vec![100.0]]);
}

/// Level 1 is mostly ties. Rounded there, to even, the means 0.625 and 2.625 would end as 0 and 2.
fn levels_come_from_unrounded_levels(device: &Device) {
    let levels =
        mips(device, Format::R8, &[1, 0, 1, 0, 1, 0, 1, 1, 3, 2, 3, 2, 3, 2, 3, 3], linear());
    assert_eq!(levels[3], [1.0, 3.0]);
}

fn a_chain_stops_at_the_levels_asked_for(device: &Device) {
    for (width, height) in [(208, 144), (75, 301)] {
        let image = pixels::patchy(width, height, Format::Rgba8, 5);
        let full = numbers(&Device::cpu().mip(&image, &MipOptions::new()).unwrap());
        for count in 1..=full.len() + 1 {
            let chain = device.mip(&image, &MipOptions::new().levels(count as u32)).unwrap();
            assert!(numbers(&chain) == full[..count.min(full.len())], "{count} levels");
        }
        assert!(device.mip(&image, &MipOptions::new().levels(0)).is_err());
    }
}

fn half_floats_saturate(device: &Device) {
    let image =
        pixels::image(2, 2, Format::R32F, |x, y, _| if x + y == 0 { 100_000.0 } else { 0.0 });
    let chain = device.mip(&image, &MipOptions::new().format(Format::R16F)).unwrap();
    assert_eq!(numbers(&chain), [vec![65504.0, 0.0, 0.0, 0.0], vec![24992.0]]);
}

fn extreme_floats_stay_what_they_are(device: &Device) {
    assert_eq!(mips(device, Format::R32F, &[f32::MAX; 2], linear())[1], [f64::from(f32::MAX)]);
    let tiny = f32::from_bits(8);
    assert_eq!(mips(device, Format::R32F, &[tiny, 0.0], linear())[1], [f64::from(tiny) / 2.0]);
    let sun =
        mips(device, Format::R32F, &[f32::INFINITY, 1.0, 1.0, 1.0, 1.0], linear().round(Round::Up));
    assert_eq!(sun[1], [f64::INFINITY, 1.0, 1.0]);
    for image in both_ways(Format::R32F, &[f32::INFINITY, f32::NEG_INFINITY, -f32::NAN, 1.0]) {
        let chain = device.mip(&image, &linear()).unwrap();
        assert_eq!(chain.levels().nth(1).unwrap().bytes, [0, 0, 0xc0, 0x7f].repeat(2), "one NaN");
    }
}

/// In float formats that holds for powers of two, which keeps opaque alpha opaque.
fn a_constant_image_stays_constant(device: &Device) {
    for format in FORMATS {
        let (kind, channels) = layout(format);
        let texel = match kind {
            Kind::U8 => [254.0, 1.0, 93.0, 7.0],
            Kind::U16 => [65534.0, 1.0, 40001.0, 7.0],
            _ => [1.0, 0.25, 8.0, 1.0],
        };
        let image = pixels::image(127, 61, format, |_, _, channel| texel[channel]);
        let other = if texel[3] == 1.0 { Color::Linear } else { Color::Srgb };
        for (color, round) in [(Color::Linear, Round::Down), (other, Round::Up)] {
            let chain = device
                .mip(&image, &MipOptions::new().format(format).color(color).round(round))
                .unwrap();
            assert!(
                numbers(&chain).concat().chunks(channels).all(|each| each == &texel[..channels]),
                "{format}"
            );
        }
    }
}

fn srgb_leaves_formats_that_cannot_say_so(device: &Device) {
    let srgb = || MipOptions::new().color(Color::Srgb);
    assert_eq!(mips(device, Format::R8, &[20, 220], srgb())[1], [162.0, 162.0, 162.0, 255.0]);
    // The sRGB value ½ is 0.21404, and the nearest half float 1753 / 8192.
    let levels = mips(device, Format::Rgba16, &[32768, 0, 65535, 65535], srgb());
    assert_eq!(levels, [[1753.0 / 8192.0, 0.0, 1.0, 1.0]]);
}
