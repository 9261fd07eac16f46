//! Times NPP's Lanczos resize, and its row filter followed by its column filter.

use anyhow::{Result, ensure};
use oxel::{Device, Filter, Format, Image, ResampleOptions, Size};
use oxel_cuda::cust::prelude::DeviceBuffer;
use oxel_reference::pixels::{self, layout};

use super::{NppImage, Numbers, StreamContext, context, function, resizer, succeeded};
use crate::gpu::{GpuBench, duplicate};
use crate::peers::SIDE;
use crate::resample::ResampleCase;

const NPPI_INTER_LANCZOS: i32 = 16;
const NPP_BORDER_REPLICATE: i32 = 2;

/// The signature of NPP's row and column filters. The arguments are the source's address, pitch,
/// size and offset; the target's address, pitch and size; the weights, their count and their
/// anchor; a divisor, for integer images only; the border mode; and the context.
macro_rules! line_filter {
    ($($divisor:ty)?) => {
        unsafe extern "C" fn(
            u64, i32, Numbers<2>, Numbers<2>,
            u64, i32, Numbers<2>,
            u64, i32, i32,
            $($divisor,)? i32, StreamContext,
        ) -> i32
    };
}

/// The source, the intermediate image between the two passes, and the target.
type Buffers = [DeviceBuffer<u8>; 3];
type Run<'a> = Box<dyn Fn(&Buffers) -> Result<()> + 'a>;
type Pass = Box<dyn Fn(NppImage, NppImage) -> Result<()>>;

pub fn time(bench: &GpuBench, image: &Image, operation: ResampleCase) -> Result<f64> {
    let format = image.info().format();
    let (data_type, texel_bytes) = if format == Format::Rgba8 { ("8u", 4) } else { ("32f", 16) };
    let (to, options) = match operation {
        ResampleCase::Lanczos3(x, y) => {
            ([x, y], ResampleOptions::resize(Size::Exact(x, y), Filter::Lanczos3))
        }
        _ => ([SIDE; 2], ResampleOptions::convolve(&operation.kernel(), &operation.kernel())),
    };
    let npp_image = |buffer: &DeviceBuffer<u8>, size: [u32; 2]| NppImage {
        address: buffer.as_device_ptr().as_raw(),
        size: size.map(|side| side as i32),
        texel_bytes,
    };
    let run: Run = if let ResampleCase::Taps(taps) = operation {
        let row = mean_filter(bench, data_type, "Row", taps)?;
        let column = mean_filter(bench, data_type, "Column", taps)?;
        Box::new(move |buffers| {
            let [source, between, target] = buffers.each_ref().map(|buffer| npp_image(buffer, to));
            row(source, between).and_then(|()| column(between, target))
        })
    } else {
        let resize = resizer(bench, data_type, NPPI_INTER_LANCZOS)?;
        Box::new(move |[source, _, target]| {
            resize(npp_image(source, [SIDE; 2]), npp_image(target, to))
        })
    };
    let read = image.packed().len();
    let written = (to[0] * to[1]) as usize * texel_bytes as usize;
    let buffers = |source: &DeviceBuffer<u8>| -> Result<Buffers> {
        Ok([duplicate(source, read)?, DeviceBuffer::zeroed(read)?, DeviceBuffer::zeroed(written)?])
    };

    // NPP's resize aliases fine detail, so its result can only be checked on smooth waves.
    let channel_type = layout(format).0;
    let wave = |position: u32| (f64::from(position) / 70.0).sin();
    let waves = pixels::image(SIDE, SIDE, format, |x, y, _| {
        channel_type.one() * (0.5 + 0.5 * wave(x) * wave(y))
    });
    let trial = buffers(&DeviceBuffer::from_slice(&waves.packed())?)?;
    run(&trial)?;
    let found = trial[2].as_host_vec()?;
    let expected = Device::cpu().resample(&waves, &options.data())?;
    let expected = expected.packed();
    let error = |index| {
        (channel_type.get(&found, index) - channel_type.get(&expected, index)).abs()
            / channel_type.one()
    };
    let worst = (0..written / channel_type.bytes()).map(error).fold(0.0, f64::max);
    ensure!(worst < 0.02, "NPP's result differs from oxel's by {worst}, and the limit is 0.02");

    let source = DeviceBuffer::from_slice(&image.packed())?;
    bench.time(read + written, || buffers(&source), run)
}

/// Returns a pass that averages `taps` texels along `axis`, which is `Row` or `Column`.
fn mean_filter(bench: &GpuBench, data_type: &str, axis: &str, taps: usize) -> Result<Pass> {
    let name = format!("nppiFilter{axis}Border_{data_type}_C4R_Ctx");
    let context = context(bench)?;
    let count = taps as i32;
    macro_rules! with {
        ($weight:expr $(, $divisor:expr => $type:ty)?) => {{
            let weights = DeviceBuffer::from_slice(&vec![$weight; taps])?;
            // SAFETY: `line_filter!` is this function's signature in `nppi_filtering_functions.h`.
            let filter = unsafe { function::<line_filter!($($type)?)>("nppif", &name)? };
            Ok(Box::new(move |from: NppImage, to: NppImage| {
                let weights = weights.as_device_ptr().as_raw();
                // SAFETY: Every `NppImage` is built from a live device buffer that holds its size
                // and pitch, and `weights` has `count` elements.
                succeeded(unsafe {
                    filter(from.address, from.pitch(), Numbers(from.size), Numbers([0, 0]),
                        to.address, to.pitch(), Numbers(to.size), weights, count, count / 2,
                        $($divisor,)? NPP_BORDER_REPLICATE, context)
                })
            }))
        }};
    }
    if data_type == "8u" { with!(1_i32, count => i32) } else { with!(1.0 / taps as f32) }
}
