//! Counts the letters of a word: `cargo run --example histogram`.

use oxel::gpu::Gpu;

fn main() -> oxel_std::launch::Result<()> {
    let gpu = Gpu::fastest().unwrap_or_else(|_| Gpu::emulator(0));
    let counts = oxel_examples::histogram::run(&gpu, b"mississippi")?;
    println!("mississippi has {} of the letter s, on {gpu}", counts[usize::from(b's')]);
    Ok(())
}
