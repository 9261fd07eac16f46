//! Opens the GPU and times work on it.

use anyhow::{Result, ensure};
use oxel::gpu::{self, Gpu};
use oxel_cuda::cust::prelude::*;
use oxel_cuda::cust::{CudaApiVersion, device, sys};

use crate::timing::median;

/// Timed calls rotate through buffers that total at least this size, several times any L2 cache.
const ROTATION_BYTES: usize = 512 << 20;
const CALLS_PER_BATCH: usize = 20;
/// A call that takes at least this long is timed alone, as a batch of one.
const LONG_CALL_MICROSECONDS: f64 = 1e4;
const BATCHES: usize = 15;

/// The fastest GPU, with one stream that oxel and its peers share.
pub struct GpuBench {
    pub title: String,
    pub info: gpu::Card,
    pub gpu: Gpu,
    pub stream: Stream,
    _context: Context,
}

impl GpuBench {
    pub fn open() -> Result<Self> {
        let info = gpu::Card::fastest()?;
        let _context = Context::new(device::Device::get_device(info.index)?)?;
        let stream = Stream::new(StreamFlags::DEFAULT, None)?;
        // SAFETY: The stream belongs to the device's primary context. It outlives `gpu`, because
        // the struct's fields are dropped in order.
        let gpu = unsafe { Gpu::open(info.index)?.with_raw_stream(stream.as_inner().cast())? };
        let cuda = CudaApiVersion::get()?;
        let title = format!("{}, CUDA {}.{}", info.name, cuda.major(), cuda.minor());
        Ok(Self { title, info, gpu, stream, _context })
    }

    /// Returns the median time of `call` in microseconds.
    ///
    /// `make` allocates one set of buffers, whose size is `bytes`. The calls rotate through enough
    /// sets to defeat the L2 cache.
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
        let calls = if batch(1)? < LONG_CALL_MICROSECONDS { CALLS_PER_BATCH } else { 1 };
        batch(calls)?;
        (0..BATCHES).map(|_| batch(calls)).collect::<Result<_>>().map(median)
    }

    /// Returns the GPU's FP32 operations per second at its maximum clock. An FMA counts as two.
    pub fn peak_flops(&self) -> f64 {
        2.0 * self.info.clock as f64 * f64::from(self.info.lanes)
    }

    /// Returns the time in microseconds of a device-to-device copy whose reads and writes total
    /// `bytes`. The data that it copies is the start of `pixels`.
    pub fn copy_floor(&self, bytes: usize, pixels: &[u8]) -> Result<f64> {
        let half = (bytes / 2).next_multiple_of(16);
        let pixels = DeviceBuffer::from_slice(&pixels[..half])?;
        let pair = || Ok((duplicate(&pixels, half)?, duplicate(&pixels, half)?));
        self.time(bytes, pair, |(from, to)| {
            let (from, to) = (from.as_device_ptr().as_raw(), to.as_device_ptr().as_raw());
            // SAFETY: Both buffers were allocated with `half` bytes.
            succeeded(unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, half, self.stream.as_inner()) })
        })
    }
}

/// Allocates a buffer of `bytes` that starts with a copy of `pixels`.
pub fn duplicate(pixels: &DeviceBuffer<u8>, bytes: usize) -> Result<DeviceBuffer<u8>> {
    let buffer = DeviceBuffer::zeroed(bytes)?;
    buffer.index(..pixels.len()).copy_from(pixels)?;
    Ok(buffer)
}

pub fn succeeded(status: sys::CUresult) -> Result<()> {
    ensure!(status == sys::CUresult::CUDA_SUCCESS, "the CUDA driver returned {status:?}");
    Ok(())
}
