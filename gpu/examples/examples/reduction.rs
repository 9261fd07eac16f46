//! Sums a million numbers in one launch: `cargo run --example reduction`.

use oxel::gpu::Gpu;

fn main() -> oxel_std::launch::Result<()> {
    let gpu = Gpu::fastest().unwrap_or_else(|_| Gpu::emulator(0));
    let values: Vec<u32> = (1..=1_000_000).collect();
    println!("1 + 2 + ... + 1000000 = {}, on {gpu}", oxel_examples::reduction::run(&gpu, &values)?);
    Ok(())
}
