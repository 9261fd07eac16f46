//! The GPU, and timing on it.

use anyhow::{Result, ensure};
use oxel::gpu::{self, Gpu};
use oxel_cuda::cust::prelude::*;
use oxel_cuda::cust::{CudaApiVersion, device, sys};

use crate::timing::median;

/// A rotation of buffers holds at least this much, several times any L2 cache.
const ROTATION_BYTES: usize = 512 << 20;
const CALLS: usize = 20;
/// A call of so many microseconds is a batch by itself.
const LONG_CALL: f64 = 1e4;
const BATCHES: usize = 15;

/// The fastest card, with one stream for oxel and its peers alike.
pub struct Card {
    pub title: String,
    pub info: gpu::Card,
    pub gpu: Gpu,
    pub stream: Stream,
    _context: Context,
}

impl Card {
    pub fn open() -> Result<Self> {
        let info = gpu::Card::fastest()?;
        let _context = Context::new(device::Device::get_device(info.index)?)?;
        let stream = Stream::new(StreamFlags::DEFAULT, None)?;
        // SAFETY: The stream is the primary context's, and is dropped after `gpu`.
        let gpu = unsafe { Gpu::open(info.index)?.with_raw_stream(stream.as_inner().cast())? };
        let cuda = CudaApiVersion::get()?;
        let title = format!("{}, CUDA {}.{}", info.name, cuda.major(), cuda.minor());
        Ok(Self { title, info, gpu, stream, _context })
    }

    /// The median microseconds of a call, on a rotation of `make`'s sets of `bytes` each.
    pub fn time<T>(
        &self,
        bytes: usize,
        make: impl FnMut() -> Result<T>,
        call: impl Fn(&T) -> Result<()>,
    ) -> Result<f64> {
        let sets = std::iter::repeat_with(make).take(ROTATION_BYTES.div_ceil(bytes).max(2));
        let sets = sets.collect::<Result<Vec<_>>>()?;
        let mut sets = sets.iter().cycle();
        let (start, stop) = (Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?);
        let mut batch = |calls| {
            start.record(&self.stream)?;
            sets.by_ref().take(calls).try_for_each(&call)?;
            stop.record(&self.stream)?;
            stop.synchronize()?;
            Ok(f64::from(stop.elapsed_time_f32(&start)?) * 1e3 / calls as f64)
        };
        batch(1)?;
        let calls = if batch(1)? < LONG_CALL { CALLS } else { 1 };
        batch(calls)?;
        (0..BATCHES).map(|_| batch(calls)).collect::<Result<_>>().map(median)
    }

    /// Its FP32 operations a second at its highest clock, where an FMA is two.
    pub fn peak_flops(&self) -> Result<f64> {
        let device = device::Device::get_device(self.info.index)?;
        let kilohertz = device.get_attribute(device::DeviceAttribute::ClockRate)?;
        let lanes = if self.info.capability <= (8, 0) { 64 } else { 128 };
        Ok(2e3 * f64::from(kilohertz) * f64::from(lanes * self.info.multiprocessors))
    }

    /// The time of a copy that reads and writes `bytes` in all. It copies the start of `pixels`.
    pub fn copy_floor(&self, bytes: usize, pixels: &[u8]) -> Result<f64> {
        let half = (bytes / 2).next_multiple_of(16);
        let pixels = DeviceBuffer::from_slice(&pixels[..half])?;
        let pair = || Ok((duplicate(&pixels, half)?, duplicate(&pixels, half)?));
        self.time(bytes, pair, |(from, to)| {
            let (from, to) = (from.as_device_ptr().as_raw(), to.as_device_ptr().as_raw());
            // SAFETY: Both buffers have that size.
            succeeded(unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, half, self.stream.as_inner()) })
        })
    }
}

/// A buffer of `bytes` that starts with a copy of `pixels`.
pub fn duplicate(pixels: &DeviceBuffer<u8>, bytes: usize) -> Result<DeviceBuffer<u8>> {
    let buffer = DeviceBuffer::zeroed(bytes)?;
    buffer.index(..pixels.len()).copy_from(pixels)?;
    Ok(buffer)
}

pub fn succeeded(code: sys::CUresult) -> Result<()> {
    ensure!(code == sys::CUresult::CUDA_SUCCESS, "{code:?}");
    Ok(())
}
