use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::{Global, kernel};

#[kernel]
unsafe fn fill(_values: Global<f32>, _count: u32) {}

unsafe fn launch<S: Stream>(gpu: &S, floats: Buffer<f32, S>, words: Buffer<u32, S>) -> Result<()> {
    let kernel = fill::load(gpu, "")?;
    unsafe {
        kernel.launch(1, (floats.global(), 4))?;
        kernel.launch(1, (floats.global(),))?;
        kernel.launch(1, (floats.global(), 4, 4))?;
        kernel.launch(1, (floats.global(), 4_usize))?;
        kernel.launch(1, (words.global(), 4))
    }
}

fn main() {}
