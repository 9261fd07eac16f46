//! Multiplies two matrices, in `f32` and on the tensor cores: `cargo run --example gemm`.

use oxel::gpu::Gpu;
use oxel_examples::{PTX, tensor_gemm, tiled_gemm};
use oxel_std::f16;

fn main() -> oxel_std::launch::Result<()> {
    let gpu = Gpu::fastest().unwrap_or_else(|_| Gpu::emulator(0));
    let sizes = [128, 128, 64];
    let [a, b] = [2.0, 3.0].map(|value| vec![value; 128 * 64]);
    let singles = tiled_gemm::run(&gpu, &a, &b, sizes)?;
    let [a, b] = [a, b].map(|matrix| Vec::from_iter(matrix.into_iter().map(f16::from_f32)));
    let halves = tensor_gemm::run(&gpu, PTX, [&a, &b], sizes)?;
    println!("64 × 2 × 3 = {} in f32 and {} in f16, on {gpu}", singles[0], halves[0]);
    Ok(())
}
