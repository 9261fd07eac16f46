//! Checks that `GpuFloat` is close to `std`, and bit-identical on the host and on every device.

use oxel::gpu::Gpu;
use oxel_probes::every_function;
use oxel_probes::float::*;
use oxel_std::GpuFloat;
use oxel_std::launch::Buffer;

use super::probe;

on_both_gpus!(singles_have_the_same_bits, doubles_have_the_same_bits, casts_saturate_as_in_rust);

const PAIRS: u32 = 1024;

/// Returns the test inputs: every pair of rounding ties, range boundaries and special values,
/// followed by random numbers of varied magnitude.
fn pairs() -> Vec<[f64; 2]> {
    let ties =
        [0.5, -0.5, 2.5, -3.5, 0.499_999_970_197_677_6, 0.499_999_999_999_999_94, 8_388_607.5];
    let others = [0.0, -0.0, 1.0, -1.0, 1e-40, 1e-310, 1e30, f64::INFINITY, f64::NAN];
    let special = [&ties[..], &others].concat();
    let mut pairs: Vec<_> =
        special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y])).collect();
    let mut random = fastrand::Rng::with_seed(4);
    pairs.resize_with(PAIRS as usize, || {
        [0; 2].map(|_| (random.f64() - 0.3) * 2_f64.powi(random.i32(-8..12)))
    });
    pairs
}

macro_rules! same_bits {
    ($name:ident, $float:ident, $kernel:ident) => {
        fn $name(gpu: &Gpu) {
            let pairs: Vec<_> =
                pairs().iter().map(|pair| pair.map(|number| number as $float)).collect();
            let buffer = Buffer::from_slice(gpu, &pairs).unwrap();
            let same =
                |a: $float, b: $float| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
            for (found, [x, y]) in
                probe!(gpu, $kernel, PAIRS / 64, 64, buffer.global()).iter().zip(pairs)
            {
                let host_results = every_function!(GpuFloat, x, y);
                let std_results = every_function!($float, x, y);
                for (function, ((&found, host), std)) in
                    found.iter().zip(host_results).zip(std_results).enumerate()
                {
                    let near = (found - std).abs() <= 8.0 * $float::EPSILON * std.abs();
                    let is_correct = same(found, std) || (function >= EXACT && near);
                    assert!(
                        is_correct && same(found, host),
                        "function {function} of {x:e}, {y:e}: {found:e}, {host:e}, {std:e}"
                    );
                }
            }
        }
    };
}

same_bits!(singles_have_the_same_bits, f32, singles);
same_bits!(doubles_have_the_same_bits, f64, doubles);

/// The floats are the 8 around each of the limits, around infinity, among the NaNs and around zero.
fn casts_saturate_as_in_rust(gpu: &Gpu) {
    let limits = [2_f32.powi(31), 2_f32.powi(32), f32::INFINITY, f32::NAN, 1.0, 255.5, 1e-44, 1e30];
    let around = |limit: f32| (0..8).map(move |step| f32::from_bits(limit.to_bits() + step - 4));
    let floats = Vec::from_iter(limits.into_iter().flat_map(around).flat_map(|x| [x, -x]));
    let buffer = Buffer::from_slice(gpu, &floats).unwrap();
    let expected = Vec::from_iter(floats.iter().map(|&x| [x as i32 as u32, x as u32]));
    assert_eq!(probe!(gpu, casts, 1, floats.len() as u32, buffer.global()), expected);
}
