//! Helpers shared by the tests.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use oxel::gpu::Gpu;
use oxel::{Alpha, Chain, Color, Format, Image, Wrap};
use oxel_reference::pixels::{self, layout};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

pub const WRAPS: [Wrap; 4] = [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror, Wrap::Mirror101];
pub const COLORS: [Color; 6] =
    [Color::Srgb, Color::Srgb, Color::Linear, Color::Linear, Color::Gamma(2.2), Color::Gamma(0.5)];
pub const ALPHAS: [Alpha; 4] =
    [Alpha::Weighted, Alpha::Premultiply, Alpha::Premultiplied, Alpha::Independent];

/// Declares a CPU test, an emulator test and a CUDA test for each named `fn(&Device)`.
macro_rules! on_every_back_end {
    ($($test:ident),* $(,)?) => {
        mod cpu {
            $(#[test] fn $test() { super::$test(&oxel::Device::cpu()) })*
        }
        on_both_gpus!($($test),*);
    };
}

/// Declares an emulator test and a CUDA test for each named `fn(&Gpu)` or `fn(&Device)`.
macro_rules! on_both_gpus {
    ($($test:ident),* $(,)?) => {
        #[allow(clippy::useless_conversion)]
        mod emulator {
            $(#[test] fn $test() { super::$test(&oxel::gpu::Gpu::emulator(1).into()) })*
        }
        #[allow(clippy::useless_conversion)]
        mod cuda {
            $(
                #[test]
                #[ignore = "needs a GPU"]
                fn $test() { super::$test(&crate::support::cuda_gpu().into()) }
            )*
        }
    };
}

/// Returns a new stream on the fastest GPU.
pub fn cuda_gpu() -> Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::fastest().unwrap());
    GPU.with_new_stream().unwrap()
}

/// Runs `test` on `count` values drawn from `cases`. The seed is fixed, so every run gets the same
/// values.
pub fn for_cases<S: Strategy>(count: u32, cases: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases: count,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&cases, |case| {
        test(case);
        Ok(())
    });
    outcome.unwrap();
}

/// Generates an RGBA8 cut-out texture.
pub fn texture(width: u32, height: u32, seed: u64) -> Image<'static> {
    pixels::patchy(width, height, Format::Rgba8, seed)
}

/// Returns the path of a file in the test data.
pub fn data(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("OXEL_TEST_DATA").unwrap_or(env!("OXEL_TEST_DATA_DEFAULT").into()))
        .join(name)
}

/// Builds two images from the same stored values: a single row and a single column.
pub fn row_and_column(
    format: Format,
    values: &[impl Into<f64> + Copy + Sync],
) -> [Image<'static>; 2] {
    let channels = layout(format).1;
    let length = (values.len() / channels) as u32;
    [(length, 1), (1, length)].map(|(width, height)| {
        pixels::image(width, height, format, |x, y, channel| {
            values[(x + y) as usize * channels + channel].into()
        })
    })
}

/// Returns the stored channel values of each level, without normalising them.
pub fn stored_values(chain: &Chain) -> Vec<Vec<f64>> {
    let channel_type = layout(chain.info().format()).0;
    let level = |bytes: &[u8]| {
        (0..bytes.len() / channel_type.bytes())
            .map(|index| channel_type.get(bytes, index))
            .collect()
    };
    chain.levels().map(|each| level(each.bytes)).collect()
}
