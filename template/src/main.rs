use oxel_cuda::CudaStream;
use oxel_emulator::Emulator;
use oxel_std::launch::{Buffer, Result, Stream};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

fn add(gpu: &impl Stream, a: &[f32], b: &[f32]) -> Result<Vec<f32>> {
    let a = Buffer::from_slice(gpu, a)?;
    let b = Buffer::from_slice(gpu, b)?;
    let mut sum = Buffer::new(gpu, a.len())?;
    kernels::add::load(gpu, PTX)?.launch((&a, &b, &mut sum))?;
    sum.to_vec()
}

fn main() -> Result<()> {
    let a = [1.0, 2.0, 3.0];
    let b = [10.0, 20.0, 30.0];
    match CudaStream::fastest() {
        Ok(gpu) => println!("{:?} on {}", add(&gpu, &a, &b)?, gpu.card().name),
        Err(why) => println!("{:?} on the emulator: {why}", add(&Emulator::new(0), &a, &b)?),
    }
    Ok(())
}

#[test]
fn it_adds() {
    for seed in 0..4 {
        let sum = add(&Emulator::new(seed), &[1.0, 2.0, 3.0], &[10.0, 20.0, 30.0]).unwrap();
        assert_eq!(sum, [11.0, 22.0, 33.0]);
    }
}
