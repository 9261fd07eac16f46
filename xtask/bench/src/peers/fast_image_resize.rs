//! Times the `fast_image_resize` crate on one thread, reusing its buffers from run to run.

use anyhow::{Result, ensure};
use fast_image_resize::images::{Image as Buffer, ImageRef};
use fast_image_resize::{PixelType, Resizer, create_srgb_mapper};
use oxel::{Color, Image};

use super::SIDE;
use crate::timing::host_seconds;

/// Returns the seconds taken by the resize that gave oxel's result `ours`: Lanczos3, weighted by
/// alpha. sRGB is converted to 16-bit linear values and back.
pub fn seconds(image: &Image, ours: &Image) -> Result<f64> {
    let pixels = image.packed();
    let (width, height) = (ours.info().width(), ours.info().height());
    let source = ImageRef::new(SIDE, SIDE, &pixels, PixelType::U8x4)?;
    let mut target = Buffer::new(width, height, PixelType::U8x4);
    let [mut linear_source, mut linear_target] =
        [(SIDE, SIDE), (width, height)].map(|(x, y)| Buffer::new(x, y, PixelType::U16x4));
    let mut resizer = Resizer::new();
    let mapper = create_srgb_mapper();
    let seconds = host_seconds(7, || {
        if ours.info().color() == Color::Linear {
            return Ok(resizer.resize(&source, &mut target, None)?);
        }
        mapper.forward_map(&source, &mut linear_source)?;
        resizer.resize(&linear_source, &mut linear_target, None)?;
        Ok(mapper.backward_map(&linear_target, &mut target)?)
    })?;
    let ours = ours.packed();
    let total_error: u64 =
        ours.iter().zip(target.buffer()).map(|(a, &b)| u64::from(a.abs_diff(b))).sum();
    ensure!(
        total_error < ours.len() as u64,
        "fast_image_resize differs from oxel by 1/255 or more on average"
    );
    Ok(seconds)
}
