//! Mandelbrot and Julia sets.

mod animation;
mod cli;
mod colors;
mod counts;
mod opengl;
mod passes;
mod resident;
mod views;

use oxel::{Device, FractalOptions, Image, Palette};
use oxel_reference::reference::fractal::{View, WHOLE_SET};

const GRADIENTS: [Palette; 5] =
    [Palette::Ocean, Palette::Fire, Palette::Forest, Palette::Dusk, Palette::Grey];
const DRAGON: View = View { c: Some([-0.8, 0.156]), center: [0.0; 2], ..WHOLE_SET };

fn on_cpu(options: &FractalOptions) -> Image<'static> {
    Device::cpu().fractal(options).unwrap()
}
