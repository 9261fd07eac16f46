use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;

#[kernel]
fn copy(values: &[u32], mut out: Element<u32>) {
    *out = values[out.index()];
}

fn in_place<S: Stream>(gpu: &S, mut values: Buffer<u32, S>) -> Result<()> {
    copy::load(gpu, "")?.launch((&values, &mut values))
}

#[kernel]
fn escaping(_values: &'static [u32], _out: Element<'static, u32>) {}

#[kernel]
fn unchecked(values: Global<u32>, mut out: Element<u32>) {
    *out = values.load();
}

fn main() {}
