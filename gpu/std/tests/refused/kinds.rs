use oxel_std::launch::{Cooperative, Plain, Result, Stream};
use oxel_std::{Grid, kernel};

#[kernel(cooperative)]
unsafe fn together(_grid: Grid) {}

#[kernel]
unsafe fn apart() {}

fn cooperative_as_plain(gpu: &impl Stream) {
    let _ = Plain::<together, _>::new(gpu, "");
}

fn plain_as_cooperative(gpu: &impl Stream) {
    let _ = Cooperative::<apart, _>::new(gpu, "");
}

unsafe fn a_grid_of_any_size(gpu: &impl Stream) -> Result<()> {
    unsafe { together::load(gpu, "")?.launch_over(1 << 20, ()) }
}

fn main() {}
