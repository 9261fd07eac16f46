//! Baking real textures from the test data.

use oxel::{Chain, Filter, Image, Normal};
use oxel_reference::reference::bake::{coverage, values};

use super::{defaults, on_cpu};
use crate::support::data;

fn open(name: &str) -> Image<'static> {
    Image::open(data("textures").join(name)).unwrap()
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_foliage_keeps_its_coverage() {
    let leaves = open("foliage_leaves.png");
    let drift = |chain: Chain, threshold: f32| {
        let fractions = coverage(&chain, threshold.into());
        let large =
            chain.levels().zip(&fractions).filter(|(level, _)| level.width * level.height >= 1024);
        large.map(|(_, fraction)| (fraction - fractions[0]).abs()).fold(0.0, f64::max)
    };
    for (threshold, filter) in
        [0.25, 0.5, 0.75].into_iter().flat_map(|at| [(at, Filter::Box), (at, Filter::Kaiser)])
    {
        let drift =
            drift(on_cpu(&leaves, &defaults().filter(filter).coverage(threshold)), threshold);
        assert!(drift <= 0.01, "{drift} at {threshold} by {filter:?}");
    }
    assert!(drift(on_cpu(&leaves, &defaults()), 0.75) > 0.03);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_every_filtered_normal_has_unit_length() {
    let chair = open("normal_chair_gl.jpg");
    let worst = |chain: Chain, first: usize| {
        let length = |texel: &Vec<f64>| {
            texel[..3].iter().map(|value| (2.0 * value - 1.0).powi(2)).sum::<f64>().sqrt()
        };
        values(&chain)[first..]
            .iter()
            .flatten()
            .map(|texel| (length(texel) - 1.0).abs())
            .fold(0.0, f64::max)
    };
    let normal = || defaults().normal(Normal::Xyz);
    for (options, first) in
        [(normal(), 1), (normal().filter(Filter::Kaiser), 1), (normal().max_size(300), 0)]
    {
        assert!(worst(on_cpu(&chair, &options), first) <= 0.01, "{options:?}");
    }
    assert!(worst(on_cpu(&chair, &defaults().data()), 1) > 0.05);
}

/// Imitates a bilinear sample midway between four texels, which is their unweighted mean.
#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_a_bled_white_sprite_samples_as_white_wherever_it_is_visible() {
    let wrench = open("sprite_wrench.png");
    let darkest = |chain: Chain| {
        let mut darkest = 1.0_f64;
        for (level_info, level) in chain.levels().zip(values(&chain)) {
            let width = level_info.width as usize;
            for index in
                (0..level.len().saturating_sub(width)).filter(|index| index % width + 1 < width)
            {
                let mean = |channel: usize| {
                    [0, 1, width, width + 1]
                        .map(|step| level[index + step][channel])
                        .iter()
                        .sum::<f64>()
                        / 4.0
                };
                darkest = darkest.min(if mean(3) > 0.0 { mean(0) } else { 1.0 });
            }
        }
        darkest
    };
    assert!(darkest(on_cpu(&wrench, &defaults())) <= 0.5);
    let bled = on_cpu(&wrench, &defaults().bleed(true));
    assert!(values(&bled).iter().flatten().all(|texel| texel[0] > 0.98), "between levels too");
    assert!(darkest(bled) > 0.98);
}
