use oxel_std::kernel;

#[kernel]
unsafe fn barrier_in_a_plain_launch(_grid: oxel_std::Grid) {}

#[kernel(cooperative)]
unsafe fn no_grid() {}

#[kernel]
fn safe() {}

#[kernel]
unsafe fn answers() -> u32 {
    42
}

#[kernel]
unsafe fn generic<T>(_value: T) {}

#[kernel(block = 256)]
unsafe fn unknown_option() {}

#[kernel(min_blocks = 2)]
unsafe fn bounds_without_a_size() {}

fn main() {}
