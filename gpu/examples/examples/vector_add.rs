//! Adds two vectors: `cargo run --example vector_add`.

use oxel::gpu::Gpu;

fn main() -> oxel_std::launch::Result<()> {
    let gpu = Gpu::fastest().unwrap_or_else(|_| Gpu::emulator(0));
    let a = [1.0, 2.0, 3.0];
    let b = [10.0, 20.0, 30.0];
    println!("{a:?} + {b:?} = {:?}, on {gpu}", oxel_examples::vector_add::run(&gpu, &a, &b)?);
    Ok(())
}
