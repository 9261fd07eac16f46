//! Stand-ins for the approximate `f32` instructions. They are more accurate than a GPU's, but flush
//! subnormals as it does.

pub use libm::tanhf as tanh;

fn flush(x: f32) -> f32 {
    if x.is_subnormal() { 0_f32.copysign(x) } else { x }
}

macro_rules! flushed {
    ($($name:ident = $function:expr;)*) => {$(
        pub fn $name(x: f32) -> f32 {
            flush($function(flush(x)))
        }
    )*};
}

flushed! {
    exp2 = libm::exp2f;
    log2 = libm::log2f;
    sin = libm::sinf;
    cos = libm::cosf;
    sqrt = f32::sqrt;
    rsqrt = |x: f32| x.sqrt().recip();
    recip = f32::recip;
}

pub fn div(x: f32, y: f32) -> f32 {
    flush(flush(x) * recip(y))
}
