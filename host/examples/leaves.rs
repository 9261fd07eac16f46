//! Draws the sample texture: `cargo run --example leaves -- docs/leaves.png`.
//!
//! The leaves are an alpha cut-out whose transparent texels are magenta. A mip filter that ignores
//! alpha lets the magenta leak into the edges.

#![allow(clippy::disallowed_methods, reason = "the last bit does not matter here")]

use std::f32::consts::TAU;

use oxel::{Format, Image, ImageInfo};

const SIDE: u32 = 512;
const LEAVES: u32 = 34;

fn main() -> oxel::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("leaves.png".into());
    let pixel = |x: u32, y: u32| {
        let centred = |at: u32| (at as f32 + 0.5) * 2.0 / SIDE as f32 - 1.0;
        let top = (0..LEAVES).rev().find_map(|number| leaf(number, centred(x), centred(y)));
        top.unwrap_or([255, 0, 255, 0])
    };
    let pixels = (0..SIDE * SIDE).flat_map(|index| pixel(index % SIDE, index / SIDE)).collect();
    Image::new(ImageInfo::new(SIDE, SIDE, Format::Rgba8)?, pixels)?.save(path)
}

/// Returns the colour of leaf `number` at (x, y), or `None` outside it. Leaves grow from the
/// centre, each rotated by the golden angle from the previous one and a little shorter.
fn leaf(number: u32, x: f32, y: f32) -> Option<[u8; 4]> {
    let age = number as f32 / LEAVES as f32;
    let (sin, cos) = (number as f32 * TAU * 0.381_966).sin_cos();
    let length = 0.97 - 0.7 * age;
    let along = (x * cos + y * sin) / length;
    let across = ((y * cos - x * sin) / length - 0.25 * along * (1.0 - along)).abs();
    let teeth = 1.0 - 0.15 * (along * 22.0).fract();
    let width = 0.75 * along * along * (1.0 - along) * teeth;
    if along <= 0.0 || across >= width {
        return None;
    }
    let vein = across < 0.005 || ((along - 1.5 * across) * 14.0).fract() < 0.1;
    let brightness = (0.45 + 0.55 * along) * if vein { 1.3 } else { 1.0 };
    let shade = |old: f32, young: f32| (brightness * (old + (young - old) * age)) as u8;
    Some([shade(40.0, 170.0), shade(130.0, 195.0), shade(50.0, 60.0), 255])
}
