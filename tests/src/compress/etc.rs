//! ETC2 and EAC. The tests of alpha in `alpha` cover these formats too.

mod chains;
mod channels;
mod colors;
mod real_images;

use oxel::{Chain, CompressOptions, Device, Format, Image, Quality};
use oxel_reference::pixels;
use oxel_reference::reference::compress::decode;
use oxel_reference::reference::etc::decode_samples;

const COLOR_FORMATS: [Format; 3] = [Format::Etc2Rgb, Format::Etc2Rgba1, Format::Etc2Rgba];
const FORMATS: [Format; 5] =
    [Format::Etc2Rgb, Format::Etc2Rgba1, Format::Etc2Rgba, Format::EacR, Format::EacRg];

/// Builds an RGBA8 image.
fn rgba(width: u32, height: u32, texel: impl Fn(u32, u32) -> [u8; 4] + Sync) -> Image<'static> {
    pixels::image(width, height, Format::Rgba8, |x, y, channel| texel(x, y)[channel].into())
}

/// Returns the blocks of `image` alone.
fn blocks(image: &Image, format: Format, quality: Quality) -> Vec<u8> {
    let options = CompressOptions::new(format).quality(quality);
    let chain = Device::cpu().compress(&Chain::from(image), &options).unwrap();
    chain.levels().next().unwrap().bytes.to_vec()
}

/// Returns the texels of `image` after compression to a colour format.
fn round_trip(image: &Image, format: Format, quality: Quality) -> Vec<[u8; 4]> {
    decode(format, &blocks(image, format, quality), image.info().width(), image.info().height())
}

/// Returns the samples of `image` after compression to an 11-bit format.
fn round_trip_samples(image: &Image, format: Format, quality: Quality) -> Vec<u16> {
    let info = image.info();
    decode_samples(format, &blocks(image, format, quality), info.width(), info.height())
}

/// Returns the samples of a 16-bit image.
fn samples(image: &Image) -> Vec<u16> {
    image.packed().as_chunks().0.iter().copied().map(u16::from_le_bytes).collect()
}

fn random_bytes(count: u32, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.u8(..)).collect()
}
