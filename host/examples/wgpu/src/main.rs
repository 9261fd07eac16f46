//! Draws the levels of KTX2 textures with wgpu, without a window.
//!
//! ```sh
//! cargo run -- leaves.ktx2 leaves.png
//! ```
//!
//! More pairs of files may follow. An output that ends in `.f32` gets the sampled values as they
//! are, in four 32-bit floats for each pixel.

mod sheet;
mod texture;

use std::process::ExitCode;
use std::{env, fs};

use wgpu::TextureFormat;

use crate::texture::Result;

fn main() -> Result<ExitCode> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let (pairs @ [_, ..], []) = arguments.as_chunks() else {
        return Err("usage: draw-ktx2 IN.ktx2 OUT.png".into());
    };

    let instance = wgpu::Instance::default();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: adapter.features() & texture::FEATURES,
        required_limits: adapter.limits(),
        ..Default::default()
    }))?;
    let info = adapter.get_info();
    println!("{}, {}", info.name, info.driver_info);

    let mut status = ExitCode::SUCCESS;
    for [input, output] in pairs {
        if let Err(error) = draw(&device, &queue, input, output) {
            eprintln!("{input}: {error}");
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

fn draw(device: &wgpu::Device, queue: &wgpu::Queue, input: &str, output: &str) -> Result<()> {
    let texture = texture::load(device, queue, &fs::read(input)?)?;
    if output.ends_with(".f32") {
        let sheet = sheet::draw(device, queue, &texture, TextureFormat::Rgba32Float);
        return Ok(fs::write(output, sheet::read(device, queue, &sheet)?)?);
    }

    // A sampler returns linear values, and a target in sRGB encodes them for a display.
    let sheet = sheet::draw(device, queue, &texture, TextureFormat::Rgba8UnormSrgb);
    let mut encoder = png::Encoder::new(fs::File::create(output)?, sheet.width(), sheet.height());
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&sheet::read(device, queue, &sheet)?)?;
    Ok(writer.finish()?)
}
