//! Checks each function of `fast` against `f64`, within the error that its documentation states.

use std::f64::consts::TAU;

use oxel::gpu::Gpu;
use oxel_probes::fast::*;
use oxel_std::launch::{Buffer, Kernel, NoGrid, Plain};
use oxel_std::{Global, f16};

use super::{output, ptx};

on_both_gpus!(each_function_keeps_to_its_error, subnormals_count_as_zero, halves_are_arguments);

trait Probe: Kernel<Grid = NoGrid, Args = (Global<f32>, Global<[f32; 2]>)> {}
impl<K: Kernel<Grid = NoGrid, Args = (Global<f32>, Global<[f32; 2]>)>> Probe for K {}

fn evaluate<K: Probe>(gpu: &Gpu, pairs: &[[f32; 2]]) -> Vec<f32> {
    let count = pairs.len() as u32;
    let pairs = Buffer::from_slice(gpu, pairs).unwrap();
    let kernel = Plain::<K, _>::new(gpu, ptx(gpu)).unwrap().with_threads(count).unwrap();
    // SAFETY: Both buffers have an element for each thread.
    output(gpu, count, |out| unsafe { kernel.launch(1, (out, pairs.global())) })
}

/// Checks `K` on values from `low` to `high`. `limit` maps x and the exact result to the error.
fn check<K: Probe>(
    gpu: &Gpu,
    [low, high]: [f64; 2],
    exact: fn(f64, f64) -> f64,
    limit: impl Fn(f64, f64) -> f64,
) {
    let mut random = fastrand::Rng::with_seed(1);
    let pairs = [(); 1024].map(|()| [(); 2].map(|()| (low + (high - low) * random.f64()) as f32));
    for ([x, y], found) in
        pairs.map(|pair| pair.map(f64::from)).into_iter().zip(evaluate::<K>(gpu, &pairs))
    {
        let exact = exact(x, y);
        let error = (f64::from(found) - exact).abs();
        assert!(error <= limit(x, exact), "{}({x}, {y}) is {found}, not {exact}", K::NAME);
    }
}

fn ulp(value: f64) -> f64 {
    (value.abs().log2().floor() - 23.0).exp2()
}

/// Returns a limit of `count` ulp from the correctly rounded result.
fn ulps(count: f64) -> impl Fn(f64, f64) -> f64 {
    move |_, exact| (count + 0.5) * ulp(exact)
}

fn absolute(exponent: i32) -> impl Fn(f64, f64) -> f64 {
    move |_, _| 2_f64.powi(exponent)
}

fn each_function_keeps_to_its_error(gpu: &Gpu) {
    let (near_one, large) = ([0.5, 2.0], [2.0, 1e4]);
    let growing = |rate: f64| move |x: f64, exact| ulps(2.0 + rate * x.abs())(x, exact);
    check::<fast_exp2>(gpu, [-30.0, 30.0], |x, _| x.exp2(), ulps(2.0));
    check::<fast_exp>(gpu, [-30.0, 30.0], |x, _| x.exp(), growing(1.2));
    check::<fast_exp10>(gpu, [-30.0, 30.0], |x, _| 10_f64.powf(x), growing(3.0));
    check::<fast_log2>(gpu, near_one, |x, _| x.log2(), absolute(-22));
    check::<fast_log2>(gpu, large, |x, _| x.log2(), ulps(2.0));
    check::<fast_ln>(gpu, near_one, |x, _| x.ln(), absolute(-21));
    check::<fast_ln>(gpu, large, |x, _| x.ln(), ulps(3.0));
    check::<fast_log10>(gpu, near_one, |x, _| x.log10(), absolute(-23));
    check::<fast_log10>(gpu, large, |x, _| x.log10(), ulps(3.0));
    check::<fast_powf>(gpu, near_one, f64::powf, ulps(8.0));
    check::<fast_sin>(gpu, [-TAU, TAU], |x, _| x.sin(), absolute(-20));
    check::<fast_cos>(gpu, [-TAU, TAU], |x, _| x.cos(), absolute(-20));
    check::<fast_tan>(gpu, [-1.0, 1.0], |x, _| x.tan(), absolute(-18));
    check::<fast_tanh>(gpu, [-5.0, 5.0], |x, _| x.tanh(), |_, exact| exact.abs() / 2000.0);
    check::<fast_sqrt>(gpu, large, |x, _| x.sqrt(), ulps(2.0));
    check::<fast_rsqrt>(gpu, large, |x, _| 1.0 / x.sqrt(), ulps(2.0));
    check::<fast_recip>(gpu, [-1e4, 1e4], |x, _| 1.0 / x, ulps(1.0));
    check::<fast_div>(gpu, [-1e4, 1e4], |x, y| x / y, ulps(2.0));
}

fn subnormals_count_as_zero(gpu: &Gpu) {
    assert_eq!(evaluate::<fast_exp2>(gpu, &[[-130.0, 0.0]]), [0.0]);
    assert_eq!(evaluate::<fast_log2>(gpu, &[[1e-40, 0.0]]), [f32::NEG_INFINITY]);
    assert_eq!(evaluate::<fast_div>(gpu, &[[1e38, 2e38], [1e-40, 1e-10]]), [0.0; 2]);
}

fn halves_are_arguments(gpu: &Gpu) {
    let [y, x] =
        [[1.0, 2.0], [10.0, 20.0]].map(|v| Buffer::from_slice(gpu, &v.map(f16::from_f32)).unwrap());
    let kernel = axpy_f16::load(gpu, ptx(gpu)).unwrap().with_threads(2).unwrap();
    // SAFETY: Both buffers have an element for each thread.
    unsafe { kernel.launch(1, (y.global(), x.global(), f16::from_f32(0.5))) }.unwrap();
    assert_eq!(y.to_vec().unwrap(), [6.0, 12.0].map(f16::from_f32));
}
