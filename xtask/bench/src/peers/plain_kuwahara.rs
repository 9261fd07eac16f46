//! The launches of `plain_kuwahara.cu`.

use anyhow::{Result, ensure};
use oxel::Image;
use oxel_cuda::cust::launch;
use oxel_cuda::cust::prelude::*;
use oxel_tests::reference::kuwahara::Plane;

use super::nvcc;
use crate::card::Card;

/// The microseconds for `image` at the defaults but for `levels`. It must come close to `expected`.
pub fn time(card: &Card, image: &Image, levels: usize, expected: &Image) -> Result<f64> {
    let module = nvcc::compile_text(card, include_str!("plain_kuwahara.cu"))?;
    let (width, height) = (image.info().width(), image.info().height());
    let size = |k: usize| [width >> k, height >> k];
    let picture = |k| DeviceBuffer::<f32>::zeroed(4 * size(k)[0] as usize * size(k)[1] as usize);
    let pyramid = || (0..levels).map(picture).collect::<Result<Vec<_>, _>>();
    let (colors, paints, tensors, between) = (pyramid()?, pyramid()?, pyramid()?, picture(0)?);
    let at = |pyramid: &[DeviceBuffer<f32>], k: usize| {
        pyramid.get(k).map_or(0, |picture| picture.as_device_ptr().as_raw())
    };
    let (stream, between) = (&card.stream, between.as_device_ptr());

    macro_rules! run {
        ($kernel:ident($size:expr, $($argument:expr),*)) => {{
            let (kernel, [x, y]) = (module.get_function(stringify!($kernel))?, $size);
            // SAFETY: Each kernel takes a size and then these arguments, whose pictures are that
            // large.
            unsafe {
                launch!(kernel<<<(x.div_ceil(16), y.div_ceil(16)), (16, 16), 0, stream>>>([x, y], $($argument),*))
            }?
        }};
    }
    let run = |(source, target): &(DeviceBuffer<u8>, DeviceBuffer<u8>)| {
        run!(decode(size(0), source.as_device_ptr(), at(&colors, 0)));
        for k in 1..levels {
            let half = [size(k)[0], size(k - 1)[1]];
            run!(reduce(half, at(&colors, k - 1), between, size(k - 1), 0));
            run!(reduce(size(k), between, at(&colors, k), half, 1));
        }
        for k in (0..levels).rev() {
            let (color, own, coarse) = (at(&colors, k), at(&tensors, k), at(&tensors, k + 1));
            if k + 1 < levels {
                let gain = 0.5 * 1.25_f32.powi(k as i32);
                run!(blend(size(k), color, at(&paints, k + 1), coarse, gain));
            }
            run!(tensor(size(k), color, own));
            run!(smooth(size(k), own, between, 0));
            run!(smooth(size(k), between, own, 1));
            run!(paint(size(k), color, own, coarse, at(&paints, k)));
        }
        run!(encode(size(0), at(&paints, 0), target.as_device_ptr()));
        Ok(())
    };

    let pixels = image.packed();
    let ends = || Ok((DeviceBuffer::from_slice(&pixels)?, DeviceBuffer::zeroed(pixels.len())?));
    let tried = ends()?;
    run(&tried)?;
    let made = Image::new(image.info(), tried.1.as_host_vec()?)?;
    let psnr = Plane::<f64, 4>::srgb(&made).psnr(&Plane::srgb(expected), 3, 1.0);
    ensure!(psnr >= 45.0, "it is only within {psnr:.1} dB of oxel");
    card.time(2 * pixels.len(), ends, run)
}
