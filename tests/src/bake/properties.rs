//! What holds for any image.

use oxel::{Alpha, Chain, Device, Filter, Format, Image, Layers, MipOptions, Normal, Round, Wrap};
use oxel_tests::pixels::{self, FORMATS, Kind, layout};
use oxel_tests::reference::bake::{coverage, extremes, mean_normals, rgb9e5, values};
use proptest::prelude::*;
use proptest::sample::select;

use super::{new, on_cpu};
use crate::support::{for_cases, texture};

on_every_back_end!(
    each_layer_is_the_chain_of_its_picture_alone,
    extremes_are_those_of_every_texel_touched
);

const WITH_ALPHA: [Format; 4] = [Format::Rgba8, Format::Rgba16, Format::Rgba16F, Format::Rgba32F];

/// Any, and those that take the kernels' wide loads.
fn sizes() -> impl Strategy<Value = (u32, u32)> {
    prop_oneof![(1..70_u32, 1..50_u32), (1..12_u32, 1..7_u32).prop_map(|(x, y)| (8 * x, 8 * y))]
}

fn rounds() -> impl Strategy<Value = Round> {
    select(&[Round::Down, Round::Down, Round::Up][..])
}

/// Each takes another way through the steps.
fn kinds() -> Vec<MipOptions> {
    vec![
        new(),
        new().filter(Filter::Kaiser).wrap(Wrap::Repeat, Wrap::Mirror),
        new().filter(Filter::Min),
        new().filter(Filter::Max).format(Format::R16),
        new().coverage(0.5),
        new().coverage(0.9).wrap(Wrap::Repeat, Wrap::Repeat).levels(3),
        new().coverage(0.1).format(Format::Bgra8).filter(Filter::Mitchell),
        new().bleed(true).wrap(Wrap::Clamp, Wrap::Repeat).levels(1),
        new().normal(Normal::Xyz),
        new().normal(Normal::Xyz).format(Format::Rg8).flip_green(true),
        new().normal(Normal::Xy).max_size(13).coverage(0.3),
        new().swizzle("-a1gr".parse().unwrap()).flip_y(true).tint_levels(true),
        new().format(Format::Rgb9E5).max_size(30),
    ]
}

/// Every kind, on `each` images.
pub fn for_kinds(each: u32, test: impl Fn(&MipOptions, Vec<Image<'static>>)) {
    for (seed, kind) in (0..).zip(kinds()) {
        let formats = prop_oneof![3 => Just(Format::Rgba8), 2 => select(&WITH_ALPHA[1..]), 1 => Just(Format::Rg16)];
        for_cases(
            each,
            (sizes(), formats, 1..5_u64, rounds()),
            |((width, height), format, layers, round)| {
                let layers = (0..layers)
                    .map(|layer| pixels::patchy(width, height, format, 7 * seed + layer));
                test(&kind.clone().round(round), layers.collect());
            },
        );
    }
}

pub fn stacked(device: &Device, layers: &[Image], options: &MipOptions) -> Chain {
    device
        .mip(
            &Image::stack(layers).unwrap(),
            &options.clone().layers(Layers::Array(layers.len() as u32)),
        )
        .unwrap()
}

fn assert_like_each_alone(device: &Device, layers: &[Image], options: &MipOptions) {
    let chain = stacked(device, layers, options);
    for (layer, image) in layers.iter().enumerate() {
        for (all, alone) in chain.levels().zip(on_cpu(image, options).levels()) {
            assert!(
                all.bytes.chunks(alone.bytes.len()).nth(layer) == Some(alone.bytes),
                "{image:?} {options:?}"
            );
        }
    }
}

fn each_layer_is_the_chain_of_its_picture_alone(device: &Device) {
    for_kinds(3, |options, layers| assert_like_each_alone(device, &layers, options));
    // More layers than blocks, and a carry that is large enough for strips of its own.
    for (width, height, count) in [(16, 16, 300), (3, 1, 200), (200, 136, 24), (203, 131, 8)] {
        assert_like_each_alone(
            device,
            &Vec::from_iter((0..count).map(|seed| texture(width, height, seed))),
            &new(),
        );
    }
}

fn extremes_are_those_of_every_texel_touched(device: &Device) {
    let formats = prop_oneof![Just(Format::R32F), select(&FORMATS[..])];
    for_cases(
        40,
        (sizes(), formats, rounds(), any::<bool>()),
        |((width, height), format, round, is_max)| {
            let (filter, pick) = if is_max {
                (Filter::Max, f64::max as fn(_, _) -> _)
            } else {
                (Filter::Min, f64::min as _)
            };
            let image = pixels::noise(width, height, format, 1);
            let chain = device.mip(&image, &new().filter(filter).round(round)).unwrap();
            assert!(chain.levels().next().unwrap().bytes == &*image.packed());
            assert!(values(&chain) == extremes(&chain, pick), "{image:?}");
        },
    );
}

#[test]
fn a_normal_has_the_direction_of_the_mean_of_those_under_it() {
    let formats =
        select(&[Format::Rgba8, Format::Rg8, Format::Rgba16, Format::Rg16, Format::Rgba32F][..]);
    for_cases(150, (sizes(), formats, rounds()), |((width, height), format, round)| {
        let (kind, channels) = layout(format);
        let image = pixels::image(width, height, format, |x, y, channel| {
            let value = pixels::hash(1, x, y, channel);
            kind.one() * if channel == 2 { 0.7 + 0.3 * value } else { 0.2 + 0.6 * value }
        });
        let chain = on_cpu(&image, &new().normal(Normal::Xyz).round(round));
        assert!(chain.levels().next().unwrap().bytes == &*image.packed());
        // Two channels of 8 bits get a z of 8 bits.
        let codes = if format == Format::Rg8 { 0.75 } else { 0.52 };
        let tolerance = if kind == Kind::F32 { 1e-6 } else { codes / kind.one() };
        for (level, means) in
            values(&chain).iter().zip(mean_normals(&image, &chain, channels == 2)).skip(1)
        {
            for (texel, mean) in level.iter().zip(means) {
                let length = mean.iter().map(|part| part * part).sum::<f64>().sqrt();
                let is_near = |(found, part): (&f64, f64)| {
                    (found - (part / length + 1.0) / 2.0).abs() <= tolerance
                };
                assert!(texel.iter().zip(mean).all(is_near), "{image:?}: {texel:?} for {mean:?}");
            }
        }
    });
}

#[test]
fn bleeding_changes_only_hidden_colour_and_leaves_none_beside_a_visible_texel() {
    for_cases(
        80,
        (sizes(), select(&WITH_ALPHA[..]), 0..23_u64),
        |((width, height), format, seed)| {
            let image = pixels::patchy(width, height, format, seed);
            let (plain, bled) = (on_cpu(&image, &new()), on_cpu(&image, &new().bleed(true)));
            for ((place, before), after) in plain.levels().zip(values(&plain)).zip(values(&bled)) {
                let (width, height) = (place.width as usize, place.height as usize);
                for (index, (old, new)) in before.iter().zip(&after).enumerate() {
                    let span = |at: usize, side: usize| at.saturating_sub(1)..side.min(at + 2);
                    let around = span(index / width, height)
                        .flat_map(|y| span(index % width, width).map(move |x| y * width + x));
                    let around = Vec::from_iter(around.map(|index| &before[index]));
                    let most = around.iter().map(|texel| texel[3]).fold(0.0, f64::max);
                    assert!(new[3] == old[3] && (old[3] == 0.0 || new == old));
                    assert!(
                        old[3] > 0.0
                            || most == 0.0
                            || around
                                .iter()
                                .any(|texel| texel[3] == most && texel[..3] == new[..3])
                    );
                }
            }
        },
    );
}

#[test]
fn no_other_scale_keeps_coverage_better() {
    for_cases(
        80,
        (sizes(), select(&WITH_ALPHA[..]), 0.05..1.0_f32, 0..23_u64),
        |((width, height), format, threshold, seed)| {
            let image = pixels::patchy(width, height, format, seed);
            let (plain, kept) =
                (on_cpu(&image, &new().bleed(true)), on_cpu(&image, &new().coverage(threshold)));
            let shares = coverage(&kept, threshold.into());
            for ((before, after), share) in
                values(&plain).iter().zip(values(&kept)).zip(&shares).skip(1)
            {
                let (count, wanted) = (before.len() as f64, shares[0] * before.len() as f64);
                let passing = |least: f64| {
                    before.iter().filter(|texel| texel[3] > 0.0 && texel[3] >= least).count() as f64
                };
                // Wider formats are cut at steps of 1/255 from the threshold.
                let start = if format == Format::Rgba8 {
                    0.5 / 255.0
                } else {
                    f64::from(threshold) % (1.0 / 255.0)
                };
                let best = (0..256)
                    .map(|step| (passing(start + f64::from(step) / 255.0) - wanted).abs())
                    .fold(f64::MAX, f64::min);
                let slack = if format == Format::Rgba8 { 1.0 } else { 2.0 + 0.004 * count };
                assert!(
                    (share * count - wanted).abs() <= best + slack,
                    "{image:?} at {threshold}: {shares:?}"
                );

                let mut pairs =
                    Vec::from_iter(before.iter().zip(&after).map(|(old, new)| (old[3], new[3])));
                pairs.sort_by(|a, b| a.partial_cmp(b).unwrap());
                assert!(
                    pairs.is_sorted_by(|a, b| a.1 <= b.1)
                        && pairs.iter().all(|&(old, new)| old > 0.0 || new == 0.0)
                );
                assert!(before.iter().zip(&after).all(|(old, new)| old[..3] == new[..3]));
            }
        },
    );
}

#[test]
fn a_shared_exponent_is_vulkans() {
    let special = [0.0, -1.0, f64::NAN, f64::INFINITY, 511.5, 511.49, 1023.0, 65408.0, 3e-8, 1e-40];
    let image = pixels::image(300, 200, Format::Rgba32F, |x, y, channel| {
        match pixels::hash(1, x, y, channel) {
            share if share < 0.1 => special[(share * 100.0) as usize],
            share => share * (f64::from(x) / 6.0 - 30.0).exp2(),
        }
    });
    let floats = on_cpu(&image, &new().alpha(Alpha::Independent));
    let shared = on_cpu(&image, &new().alpha(Alpha::Independent).format(Format::Rgb9E5));
    for (level, texels) in shared.levels().zip(values(&floats)) {
        for (word, texel) in level.bytes.as_chunks().0.iter().zip(texels) {
            assert_eq!(
                u32::from_le_bytes(*word),
                rgb9e5([texel[0], texel[1], texel[2]]),
                "{texel:?}"
            );
        }
    }
}
