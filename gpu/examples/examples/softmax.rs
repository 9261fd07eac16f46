//! Turns scores into probabilities: `cargo run --example softmax`.

use oxel::gpu::Gpu;

fn main() -> oxel_std::launch::Result<()> {
    let gpu = Gpu::fastest().unwrap_or_else(|_| Gpu::emulator(0));
    let scores = [1.0, 2.0, 3.0];
    println!(
        "softmax({scores:?}) = {:.3?}, on {gpu}",
        oxel_examples::softmax::run(&gpu, &scores, 3)?
    );
    Ok(())
}
