//! Kernels that test the `fast` module, with one for each function so that its instructions can be
//! counted. `xtask/src/instructions.cu` has the same kernels in CUDA C.

use oxel_std::prelude::*;
use oxel_std::{bf16x2, f16x2};

macro_rules! probes {
    ($($name:ident = $function:expr;)*) => {$(
        /// Applies one function to each thread's pair of values.
        #[kernel]
        pub unsafe fn $name(out: Global<f32>, pairs: Global<[f32; 2]>) {
            let [x, y] = pairs.offset(thread::index_1d()).load();
            let function: fn(f32, f32) -> f32 = $function;
            out.offset(thread::index_1d()).store(function(x, y));
        }
    )*};
}

probes! {
    fast_exp2 = |x, _| fast::exp2(x);
    fast_exp = |x, _| fast::exp(x);
    fast_exp10 = |x, _| fast::exp10(x);
    fast_log2 = |x, _| fast::log2(x);
    fast_ln = |x, _| fast::ln(x);
    fast_log10 = |x, _| fast::log10(x);
    fast_powf = fast::powf;
    fast_sin = |x, _| fast::sin(x);
    fast_cos = |x, _| fast::cos(x);
    fast_tan = |x, _| fast::tan(x);
    fast_tanh = |x, _| fast::tanh(x);
    fast_sqrt = |x, _| fast::sqrt(x);
    fast_rsqrt = |x, _| fast::rsqrt(x);
    fast_recip = |x, _| fast::recip(x);
    fast_div = fast::div;
}

macro_rules! axpys {
    ($($name:ident: $type:ty;)*) => {$(
        /// Adds `a * x` to `y`.
        #[kernel]
        pub unsafe fn $name(y: Global<$type>, x: Global<$type>, a: $type) {
            let i = thread::index_1d();
            y.offset(i).store(a.mul_add(x.offset(i).load(), y.offset(i).load()));
        }
    )*};
}

axpys! {
    axpy_f16: f16;
    axpy_f16x2: f16x2;
    axpy_bf16x2: bf16x2;
}
