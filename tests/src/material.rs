//! The maps of a material: packing, normals from heights, roughness from normals, and targets.

mod heights;
mod output_swizzle;
mod pack;
mod roughness;
mod rules;
mod target;

use image::{GrayImage, RgbImage};
use oxel::{Chain, Format, Image};
use oxel_reference::pixels;
use oxel_reference::reference::bake::values;
use oxel_reference::reference::material::unit;

use crate::command::Folder;

/// Returns an image's values by texel and channel, with integers normalised to 0..=1.
fn texels(image: &Image) -> Vec<Vec<f64>> {
    values(&Chain::from(image)).remove(0)
}

/// Generates a normal map whose slopes have a normal distribution, with that deviation along each
/// axis.
pub fn bumps(width: u32, height: u32, format: Format, deviation: f64) -> Image<'static> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut slope = || deviation * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
    let normals = Vec::from_iter((0..width * height).map(|_| unit([slope(), slope(), 1.0])));
    let one = pixels::layout(format).0.one();
    pixels::image(width, height, format, |x, y, channel| {
        one * normals[(y * width + x) as usize].get(channel).map_or(1.0, |value| 0.5 + 0.5 * value)
    })
}

/// Saves an RGBA8 image without its alpha.
pub fn save_rgb(folder: &Folder, name: &str, image: &Image) {
    let info = image.info();
    let bytes = image.packed().chunks(4).flat_map(|texel| &texel[..3]).copied().collect();
    std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    RgbImage::from_raw(info.width(), info.height(), bytes)
        .unwrap()
        .save(folder.path(name))
        .unwrap();
}

/// Saves a 16×16 grey gradient that starts at `first`.
fn save_grey(folder: &Folder, name: &str, first: u8) {
    std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    GrayImage::from_fn(16, 16, |x, y| [first + (x + 2 * y) as u8].into())
        .save(folder.path(name))
        .unwrap();
}
