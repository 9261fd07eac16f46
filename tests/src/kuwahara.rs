//! The Kuwahara filter.

mod cases;
mod cli;
mod properties;
mod real_images;
mod resident;
mod video;

use oxel::{Alpha, Color, Device, Format, Image, KuwaharaOptions};
use oxel_reference::pixels::{self, layout};
use oxel_reference::reference::kuwahara::{Parameters, Plane};

/// Returns a function that reads an image's stored value by x, y and channel.
fn value_reader<'a>(image: &'a Image) -> impl Fn(u32, u32, usize) -> f64 + Sync + 'a {
    let bytes = image.packed();
    let (channel_type, channels) = layout(image.info().format());
    move |x, y, channel| {
        channel_type.get(&bytes, (y * image.info().width() + x) as usize * channels + channel)
    }
}

/// Builds an image of `size` whose pixel at `x`, `y` is `image`'s pixel at `source_position(x, y)`.
fn remap(
    image: &Image,
    size: [u32; 2],
    source_position: impl Fn(u32, u32) -> [u32; 2] + Sync,
) -> Image<'static> {
    let value = value_reader(image);
    pixels::image(size[0], size[1], image.info().format(), |x, y, channel| {
        let [x, y] = source_position(x, y);
        value(x, y, channel)
    })
}

/// Generates curved bands with some noise. Unless `opaque` is set, some bands are transparent or
/// translucent.
fn scene([width, height]: [u32; 2], format: Format, opaque: bool, seed: u64) -> Image<'static> {
    let one = layout(format).0.one();
    pixels::image(width, height, format, |x, y, channel| {
        let u = f64::from(x) + seed as f64 % 50.0;
        let v = f64::from(y);
        let band = ((u + 0.6 * v + 7.0 * (0.13 * v).sin() + 7.0) / 11.0) as u32;
        let shade = pixels::hash(seed, band, 0, channel);
        one * match channel {
            3 if opaque => 1.0,
            3 => (3.0 * shade - 0.7).clamp(0.0, 1.0),
            _ => 0.9 * shade + 0.1 * pixels::hash(seed, x, y + 1, channel),
        }
    })
}

fn on_cpu(image: &Image, options: &KuwaharaOptions) -> Image<'static> {
    Device::cpu().kuwahara(image, options).unwrap()
}

/// Returns the PSNR between the colours of two opaque 8-bit images.
fn psnr(a: &Image, b: &Image) -> f64 {
    Plane::<f64, 4>::srgb(a).psnr(&Plane::srgb(b), 3, 1.0)
}

/// Returns the PSNR of `result` against the reference filter's output for `source`, which is
/// interpreted with `color` and `alpha`.
fn psnr_against_reference(
    result: &Image,
    source: &Image,
    (color, alpha): (Color, Alpha),
    parameters: &Parameters,
) -> f64 {
    let (channel_type, channels) = layout(result.info().format());
    let compared = if result.info().has_alpha() { 4 } else { channels.min(3) };
    let peak =
        if channel_type.one() == 1.0 && alpha != Alpha::Weighted { f64::INFINITY } else { 1.0 };
    let exact = Plane::<f64, 4>::new(source, color, alpha).paint(parameters);
    Plane::<f64, 4>::new(result, color, alpha).psnr(&exact, compared, peak)
}
