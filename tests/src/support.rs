//! What the tests share.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use oxel::gpu::Gpu;
use oxel::{Chain, Format, Image};
use oxel_tests::pixels::{self, layout};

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
