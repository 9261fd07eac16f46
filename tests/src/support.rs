//! What the tests share.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use oxel::gpu::Gpu;
use oxel::{Alpha, Chain, Color, Format, Image, Wrap};
use oxel_tests::pixels::{self, layout};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

pub const WRAPS: [Wrap; 4] = [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror, Wrap::Mirror101];
pub const COLORS: [Color; 6] =
    [Color::Srgb, Color::Srgb, Color::Linear, Color::Linear, Color::Gamma(2.2), Color::Gamma(0.5)];
pub const ALPHAS: [Alpha; 4] =
    [Alpha::Weighted, Alpha::Premultiply, Alpha::Premultiplied, Alpha::Independent];

/// Makes a test on each back end of each `fn(&Device)` that is named.
macro_rules! on_every_back_end {
    ($($test:ident),* $(,)?) => {
        mod cpu {
            $(#[test] fn $test() { super::$test(&oxel::Device::cpu()) })*
        }
        on_both_gpus!($($test),*);
    };
}

/// Makes a test on the emulator and on a card of each `fn(&Gpu)` or `fn(&Device)` that is named.
macro_rules! on_both_gpus {
    ($($test:ident),* $(,)?) => {
        #[allow(clippy::useless_conversion)]
        mod emulator {
            $(#[test] fn $test() { super::$test(&oxel::gpu::Gpu::emulator(1).into()) })*
        }
        #[allow(clippy::useless_conversion)]
        mod cuda {
            $(#[test] #[ignore = "needs a GPU"] fn $test() { super::$test(&crate::support::card().into()) })*
        }
    };
}

/// A new stream on the fastest card.
pub fn card() -> Gpu {
    static CARD: LazyLock<Gpu> = LazyLock::new(|| Gpu::fastest().unwrap());
    CARD.with_new_stream().unwrap()
}

/// Runs `test` on `count` of `cases`, the same ones each time.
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

/// A cut-out texture in RGBA8.
pub fn texture(width: u32, height: u32, seed: u64) -> Image<'static> {
    pixels::patchy(width, height, Format::Rgba8, seed)
}

/// A file of the test data.
pub fn data(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("OXEL_TEST_DATA").unwrap_or(env!("OXEL_TEST_DATA_DEFAULT").into()))
        .join(name)
}

/// Stored numbers as an image of one row, and as one of one column.
pub fn both_ways(format: Format, numbers: &[impl Into<f64> + Copy + Sync]) -> [Image<'static>; 2] {
    let channels = layout(format).1;
    let length = (numbers.len() / channels) as u32;
    [(length, 1), (1, length)].map(|(width, height)| {
        pixels::image(width, height, format, |x, y, channel| {
            numbers[(x + y) as usize * channels + channel].into()
        })
    })
}

/// The stored numbers of each level.
pub fn numbers(chain: &Chain) -> Vec<Vec<f64>> {
    let kind = layout(chain.info().format()).0;
    let level = |bytes: &[u8]| {
        (0..bytes.len() / kind.bytes()).map(|index| kind.get(bytes, index)).collect()
    };
    chain.levels().map(|each| level(each.bytes)).collect()
}
