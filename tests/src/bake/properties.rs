//! Properties of baking that hold for any image.

use oxel::{Alpha, Chain, Device, Filter, Format, Image, Layers, MipOptions, Normal, Round, Wrap};
use oxel_reference::pixels::{self, ChannelType, FORMATS, layout};
use oxel_reference::reference::bake::{coverage, extremes, mean_normals, rgb9e5, values};
use proptest::prelude::*;
use proptest::sample::select;

use super::{defaults, on_cpu};
use crate::support::{for_cases, texture};

on_every_back_end!(
    each_array_layer_matches_the_chain_of_that_image_alone,
    min_and_max_cover_every_overlapped_texel
);

const WITH_ALPHA: [Format; 4] = [Format::Rgba8, Format::Rgba16, Format::Rgba16F, Format::Rgba32F];

/// Generates arbitrary sizes, and multiples of 8, for which the kernels use wide loads.
fn sizes() -> impl Strategy<Value = (u32, u32)> {
    prop_oneof![(1..70_u32, 1..50_u32), (1..12_u32, 1..7_u32).prop_map(|(x, y)| (8 * x, 8 * y))]
}

fn rounds() -> impl Strategy<Value = Round> {
    select(&[Round::Down, Round::Down, Round::Up][..])
}

/// Returns sets of options that each take a different path through the baking steps.
fn option_sets() -> Vec<MipOptions> {
    vec![
        defaults(),
        defaults().filter(Filter::Kaiser).wrap(Wrap::Repeat, Wrap::Mirror),
        defaults().filter(Filter::Min),
        defaults().filter(Filter::Max).format(Format::R16),
        defaults().coverage(0.5),
        defaults().coverage(0.9).wrap(Wrap::Repeat, Wrap::Repeat).levels(3),
        defaults().coverage(0.1).format(Format::Bgra8).filter(Filter::Mitchell),
        defaults().bleed(true).wrap(Wrap::Clamp, Wrap::Repeat).levels(1),
        defaults().normal(Normal::Xyz),
        defaults().normal(Normal::Xyz).format(Format::Rg8).flip_green(true),
        defaults().normal(Normal::Xy).max_size(13).coverage(0.3),
        defaults().swizzle("-a1gr".parse().unwrap()).flip_y(true).tint_levels(true),
        defaults().format(Format::Rgb9E5).max_size(30),
    ]
}

/// Runs `test` with every option set, on `cases` random stacks of layers each.
pub fn for_each_option_set(cases: u32, test: impl Fn(&MipOptions, Vec<Image<'static>>)) {
    for (seed, options) in (0..).zip(option_sets()) {
        let formats = prop_oneof![3 => Just(Format::Rgba8), 2 => select(&WITH_ALPHA[1..]), 1 => Just(Format::Rg16)];
        for_cases(
            cases,
            (sizes(), formats, 1..5_u64, rounds()),
            |((width, height), format, layers, round)| {
                let layers = (0..layers)
                    .map(|layer| pixels::patchy(width, height, format, 7 * seed + layer));
                test(&options.clone().round(round), layers.collect());
            },
        );
    }
}

pub fn mip_as_array(device: &Device, layers: &[Image], options: &MipOptions) -> Chain {
    device
        .mip(
            &Image::stack(layers).unwrap(),
            &options.clone().layers(Layers::Array(layers.len() as u32)),
        )
        .unwrap()
}

fn assert_layers_match_single_images(device: &Device, layers: &[Image], options: &MipOptions) {
    let chain = mip_as_array(device, layers, options);
    for (layer, image) in layers.iter().enumerate() {
        for (all, alone) in chain.levels().zip(on_cpu(image, options).levels()) {
            assert!(
                all.bytes.chunks(alone.bytes.len()).nth(layer) == Some(alone.bytes),
                "{image:?} {options:?}"
            );
        }
    }
}

fn each_array_layer_matches_the_chain_of_that_image_alone(device: &Device) {
    for_each_option_set(3, |options, layers| {
        assert_layers_match_single_images(device, &layers, options)
    });
    // These have more layers than thread blocks, or a second stage large enough to run as strips.
    for (width, height, count) in [(16, 16, 300), (3, 1, 200), (200, 136, 24), (203, 131, 8)] {
        assert_layers_match_single_images(
            device,
            &Vec::from_iter((0..count).map(|seed| texture(width, height, seed))),
            &defaults(),
        );
    }
}

fn min_and_max_cover_every_overlapped_texel(device: &Device) {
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
            let chain = device.mip(&image, &defaults().filter(filter).round(round)).unwrap();
            assert!(chain.levels().next().unwrap().bytes == &*image.packed());
            assert!(values(&chain) == extremes(&chain, pick), "{image:?}");
        },
    );
}

#[test]
fn a_normal_has_the_direction_of_the_mean_of_the_normals_it_covers() {
    let formats =
        select(&[Format::Rgba8, Format::Rg8, Format::Rgba16, Format::Rg16, Format::Rgba32F][..]);
    for_cases(150, (sizes(), formats, rounds()), |((width, height), format, round)| {
        let (channel_type, channels) = layout(format);
        let image = pixels::image(width, height, format, |x, y, channel| {
            let value = pixels::hash(1, x, y, channel);
            channel_type.one() * if channel == 2 { 0.7 + 0.3 * value } else { 0.2 + 0.6 * value }
        });
        let chain = on_cpu(&image, &defaults().normal(Normal::Xyz).round(round));
        assert!(chain.levels().next().unwrap().bytes == &*image.packed());
        // For RG8, the reconstructed z is rounded to 8 bits too, which adds error.
        let max_lsbs = if format == Format::Rg8 { 0.75 } else { 0.52 };
        let tolerance =
            if channel_type == ChannelType::F32 { 1e-6 } else { max_lsbs / channel_type.one() };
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
fn bleeding_changes_only_transparent_texels_and_copies_their_most_opaque_neighbour() {
    for_cases(
        80,
        (sizes(), select(&WITH_ALPHA[..]), 0..23_u64),
        |((width, height), format, seed)| {
            let image = pixels::patchy(width, height, format, seed);
            let plain = on_cpu(&image, &defaults());
            let bled = on_cpu(&image, &defaults().bleed(true));
            for ((level_info, before), after) in
                plain.levels().zip(values(&plain)).zip(values(&bled))
            {
                let (width, height) = (level_info.width as usize, level_info.height as usize);
                for (index, (old, new)) in before.iter().zip(&after).enumerate() {
                    let span = |at: usize, side: usize| at.saturating_sub(1)..side.min(at + 2);
                    let neighbours = span(index / width, height)
                        .flat_map(|y| span(index % width, width).map(move |x| y * width + x));
                    let neighbours = Vec::from_iter(neighbours.map(|index| &before[index]));
                    let max_alpha = neighbours.iter().map(|texel| texel[3]).fold(0.0, f64::max);
                    assert!(new[3] == old[3] && (old[3] == 0.0 || new == old));
                    assert!(
                        old[3] > 0.0
                            || max_alpha == 0.0
                            || neighbours
                                .iter()
                                .any(|texel| texel[3] == max_alpha && texel[..3] == new[..3])
                    );
                }
            }
        },
    );
}

#[test]
fn no_other_alpha_scale_preserves_coverage_better() {
    for_cases(
        80,
        (sizes(), select(&WITH_ALPHA[..]), 0.05..1.0_f32, 0..23_u64),
        |((width, height), format, threshold, seed)| {
            let image = pixels::patchy(width, height, format, seed);
            let plain = on_cpu(&image, &defaults().bleed(true));
            let kept = on_cpu(&image, &defaults().coverage(threshold));
            let fractions = coverage(&kept, threshold.into());
            for ((before, after), fraction) in
                values(&plain).iter().zip(values(&kept)).zip(&fractions).skip(1)
            {
                let count = before.len() as f64;
                let wanted = fractions[0] * before.len() as f64;
                let passing = |min_alpha: f64| {
                    before.iter().filter(|texel| texel[3] > 0.0 && texel[3] >= min_alpha).count()
                        as f64
                };
                // For formats deeper than 8 bits, the candidate cutoffs are steps of 1/255 from the
                // threshold.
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
                    (fraction * count - wanted).abs() <= best + slack,
                    "{image:?} at {threshold}: {fractions:?}"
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
fn rgb9e5_matches_the_vulkan_specification() {
    let special = [0.0, -1.0, f64::NAN, f64::INFINITY, 511.5, 511.49, 1023.0, 65408.0, 3e-8, 1e-40];
    let image = pixels::image(300, 200, Format::Rgba32F, |x, y, channel| {
        match pixels::hash(1, x, y, channel) {
            random if random < 0.1 => special[(random * 100.0) as usize],
            random => random * (f64::from(x) / 6.0 - 30.0).exp2(),
        }
    });
    let floats = on_cpu(&image, &defaults().alpha(Alpha::Independent));
    let shared = on_cpu(&image, &defaults().alpha(Alpha::Independent).format(Format::Rgb9E5));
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
