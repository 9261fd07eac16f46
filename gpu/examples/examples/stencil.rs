//! Detects the edges in an image: `cargo run --example stencil -- docs/leaves.png edges.png`.

use std::error::Error;

use oxel::gpu::Gpu;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, output] = &std::env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: stencil IN OUT".into());
    };
    let gpu = Gpu::fastest().unwrap_or_else(|_| Gpu::emulator(0));
    let pixels = image::open(input)?.into_rgba8();
    let (width, height) = pixels.dimensions();
    let edges = oxel_examples::stencil::run(&gpu, pixels.as_chunks().0, [width, height].into())?;
    image::save_buffer(output, &edges, width, height, image::ColorType::L8)?;
    println!("{}: {width}x{height}, on {gpu}", output.display());
    Ok(())
}
