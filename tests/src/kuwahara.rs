//! The Kuwahara filter.

mod cases;
mod cli;
mod pictures;
mod properties;
mod resident;
mod video;

use oxel::{Alpha, Color, Device, Format, Image, KuwaharaOptions};
use oxel_tests::pixels::{self, layout};
use oxel_tests::reference::kuwahara::{Parameters, Plane};

/// The stored numbers of an image, by x, y and channel.
fn numbers<'a>(image: &'a Image) -> impl Fn(u32, u32, usize) -> f64 + Sync + 'a {
    let (bytes, (kind, channels)) = (image.packed(), layout(image.info().format()));
    move |x, y, channel| {
        kind.get(&bytes, (y * image.info().width() + x) as usize * channels + channel)
    }
}

/// An image of `size` whose pixels are `image`'s at `place` of theirs.
fn moved(
    image: &Image,
    size: [u32; 2],
    place: impl Fn(u32, u32) -> [u32; 2] + Sync,
) -> Image<'static> {
    let number = numbers(image);
    pixels::image(size[0], size[1], image.info().format(), |x, y, channel| {
        let [x, y] = place(x, y);
        number(x, y, channel)
    })
}

/// Bands that bend, with grain, and unless `opaque` with clear and translucent parts.
fn scene([width, height]: [u32; 2], format: Format, opaque: bool, seed: u64) -> Image<'static> {
    let one = layout(format).0.one();
    pixels::image(width, height, format, |x, y, channel| {
        let (across, down) = (f64::from(x) + seed as f64 % 50.0, f64::from(y));
        let band = ((across + 0.6 * down + 7.0 * (0.13 * down).sin() + 7.0) / 11.0) as u32;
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

/// How close the colours of two opaque 8-bit images are.
fn psnr(a: &Image, b: &Image) -> f64 {
    Plane::<f64, 4>::srgb(a).psnr(&Plane::srgb(b), 3, 1.0)
}

/// How close `made` is to the reference's painting of `source`, taken as `color` and `alpha`.
fn against_reference(
    made: &Image,
    source: &Image,
    (color, alpha): (Color, Alpha),
    parameters: &Parameters,
) -> f64 {
    let (kind, channels) = layout(made.info().format());
    let (compared, peak) = (
        if made.info().has_alpha() { 4 } else { channels.min(3) },
        if kind.one() == 1.0 && alpha != Alpha::Weighted { f64::INFINITY } else { 1.0 },
    );
    let exact = Plane::<f64, 4>::new(source, color, alpha).paint(parameters);
    Plane::<f64, 4>::new(made, color, alpha).psnr(&exact, compared, peak)
}
