//! NPP's Lanczos resize, and its row filter followed by its column filter.

use anyhow::{Result, ensure};
use oxel::{Device, Filter, Format, Image, ResampleOptions, Size};
use oxel_cuda::cust::prelude::DeviceBuffer;
use oxel_tests::pixels::{self, layout};

use super::{Numbers, Picture, StreamContext, context, function, resizer, succeeded};
use crate::card::{Card, duplicate};
use crate::peers::SIDE;
use crate::resample::Work;

const NPPI_INTER_LANCZOS: i32 = 16;
const NPP_BORDER_REPLICATE: i32 = 2;

/// The source's address, pitch, size and offset; the target's address, pitch and size; the weights,
/// their count and their anchor; for integers, a divisor; the border and the context.
macro_rules! line_filter {
    ($($divisor:ty)?) => {
        unsafe extern "C" fn(u64, i32, Numbers<2>, Numbers<2>, u64, i32, Numbers<2>, u64, i32, i32, $($divisor,)? i32, StreamContext) -> i32
    };
}

/// The source, the picture between two passes, and the target.
type Buffers = [DeviceBuffer<u8>; 3];
type Run<'a> = Box<dyn Fn(&Buffers) -> Result<()> + 'a>;
type Pass = Box<dyn Fn(Picture, Picture) -> Result<()>>;

pub fn time(card: &Card, image: &Image, work: Work) -> Result<f64> {
    let format = image.info().format();
    let (kind, texel_bytes) = if format == Format::Rgba8 { ("8u", 4) } else { ("32f", 16) };
    let (to, options) = match work {
        Work::Lanczos3(x, y) => {
            ([x, y], ResampleOptions::resize(Size::Exact(x, y), Filter::Lanczos3))
        }
        _ => ([SIDE; 2], ResampleOptions::convolve(&work.kernel(), &work.kernel())),
    };
    let picture = |buffer: &DeviceBuffer<u8>, size: [u32; 2]| Picture {
        address: buffer.as_device_ptr().as_raw(),
        size: size.map(|side| side as i32),
        texel_bytes,
    };
    let run: Run = if let Work::Taps(taps) = work {
        let (row, column) = (line(card, kind, "Row", taps)?, line(card, kind, "Column", taps)?);
        Box::new(move |buffers| {
            let [source, between, target] = buffers.each_ref().map(|buffer| picture(buffer, to));
            row(source, between).and_then(|()| column(between, target))
        })
    } else {
        let resize = resizer(card, kind, NPPI_INTER_LANCZOS)?;
        Box::new(move |[source, _, target]| resize(picture(source, [SIDE; 2]), picture(target, to)))
    };
    let (read, written) = (image.packed().len(), (to[0] * to[1]) as usize * texel_bytes as usize);
    let buffers = |source: &DeviceBuffer<u8>| -> Result<Buffers> {
        Ok([duplicate(source, read)?, DeviceBuffer::zeroed(read)?, DeviceBuffer::zeroed(written)?])
    };

    // Its resize lets fine detail alias, so only smooth waves can show that it does its job.
    let (kind, wave) = (layout(format).0, |at: u32| (f64::from(at) / 70.0).sin());
    let waves =
        pixels::image(SIDE, SIDE, format, |x, y, _| kind.one() * (0.5 + 0.5 * wave(x) * wave(y)));
    let tried = buffers(&DeviceBuffer::from_slice(&waves.packed())?)?;
    run(&tried)?;
    let (found, expected) =
        (tried[2].as_host_vec()?, Device::cpu().resample(&waves, &options.data())?);
    let expected = expected.packed();
    let error = |index| (kind.get(&found, index) - kind.get(&expected, index)).abs() / kind.one();
    let worst = (0..written / kind.bytes()).map(error).fold(0.0, f64::max);
    ensure!(worst < 0.02, "it is {worst} off");

    let source = DeviceBuffer::from_slice(&image.packed())?;
    card.time(read + written, || buffers(&source), run)
}

/// What takes the mean of `taps` texels along `axis`, which is `Row` or `Column`.
fn line(card: &Card, kind: &str, axis: &str, taps: usize) -> Result<Pass> {
    let (name, context) = (format!("nppiFilter{axis}Border_{kind}_C4R_Ctx"), context(card)?);
    let count = taps as i32;
    macro_rules! with {
        ($weight:expr $(, $divisor:expr => $type:ty)?) => {{
            let weights = DeviceBuffer::from_slice(&vec![$weight; taps])?;
            // SAFETY: That is its signature in `nppi_filtering_functions.h`.
            let filter = unsafe { function::<line_filter!($($type)?)>("nppif", &name)? };
            Ok(Box::new(move |from: Picture, to: Picture| {
                let weights = weights.as_device_ptr().as_raw();
                // SAFETY: A picture describes its memory, and there are that many weights.
                succeeded(unsafe {
                    filter(from.address, from.pitch(), Numbers(from.size), Numbers([0, 0]),
                        to.address, to.pitch(), Numbers(to.size), weights, count, count / 2,
                        $($divisor,)? NPP_BORDER_REPLICATE, context)
                })
            }))
        }};
    }
    if kind == "8u" { with!(1_i32, count => i32) } else { with!(1.0 / taps as f32) }
}
