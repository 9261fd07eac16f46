//! The `fast_image_resize` crate, on one thread, with its buffers kept from run to run.

use anyhow::{Result, ensure};
use fast_image_resize::images::{Image as Buffer, ImageRef};
use fast_image_resize::{PixelType, Resizer, create_srgb_mapper};
use oxel::{Color, Image};

use super::SIDE;
use crate::timing::host_seconds;

/// Makes what oxel made as `ours`: Lanczos3, weighted by alpha, and through 16-bit light for sRGB.
pub fn seconds(image: &Image, ours: &Image) -> Result<f64> {
    let (pixels, width, height) = (image.packed(), ours.info().width(), ours.info().height());
    let source = ImageRef::new(SIDE, SIDE, &pixels, PixelType::U8x4)?;
    let mut target = Buffer::new(width, height, PixelType::U8x4);
    let [mut light, mut small] =
        [(SIDE, SIDE), (width, height)].map(|(x, y)| Buffer::new(x, y, PixelType::U16x4));
    let (mut resizer, mapper) = (Resizer::new(), create_srgb_mapper());
    let seconds = host_seconds(7, || {
        if ours.info().color() == Color::Linear {
            return Ok(resizer.resize(&source, &mut target, None)?);
        }
        mapper.forward_map(&source, &mut light)?;
        resizer.resize(&light, &mut small, None)?;
        Ok(mapper.backward_map(&small, &mut target)?)
    })?;
    let ours = ours.packed();
    let off: u64 = ours.iter().zip(target.buffer()).map(|(a, &b)| u64::from(a.abs_diff(b))).sum();
    ensure!(off < ours.len() as u64, "fast_image_resize is over a code from oxel on average");
    Ok(seconds)
}
