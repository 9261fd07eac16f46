//! Skies for the tests.

use oxel::{Device, EnvOptions, Format, Image};
use oxel_reference::pixels;
use oxel_reference::reference::env::{Shape, Sky, Triple, dot, unit};

/// Directions that are hard for a projection: a pole, a face's centre, an edge, a corner, the
/// panorama's seam, and one with nothing special about it.
pub const SUNS: [Triple; 6] = [
    [0.0, 1.0, 0.0],
    [0.0, 0.0, 1.0],
    [1.0, 1.0, 0.0],
    [1.0, -1.0, 1.0],
    [-1.0, 0.2, 0.0],
    [0.3, 0.8, -0.5],
];

/// Returns a colour that names its direction: red rises along +X, green along +Y and blue along +Z.
pub fn label(direction: Triple) -> Triple {
    direction.map(|component| 2.0 + component)
}

/// Draws a sky over dark ground, with a sun of `radius` radians that gives most of the light.
pub fn sunny(shape: Shape, sun: Triple, radius: f64) -> Image<'static> {
    shape.draw(|to| match to {
        _ if dot(to, unit(sun)) > radius.cos() => {
            [40.0, 30.0, 15.0].map(|power| power / radius.powi(2))
        }
        [x, y, _] if y > 0.0 => [0.4 + 0.2 * x, 0.6, 1.0 + y],
        _ => [0.06, 0.05, 0.02],
    })
}

/// Draws noise with a wide range of values.
pub fn noisy(Shape(width, height): Shape, format: Format, seed: u64) -> Image<'static> {
    let one = pixels::layout(format).0.one();
    let peak = if one == 1.0 { 300.0 } else { one };
    pixels::image(width, height, format, |x, y, channel| {
        peak * pixels::hash(seed, x, y, channel).powi(4)
    })
}

/// Makes the levels on the CPU, as `f32`.
pub fn levels(image: &Image, options: &EnvOptions) -> Vec<Sky> {
    Sky::levels(&Device::cpu().env(image, &options.clone().format(Format::Rgba32F)).unwrap())
}
