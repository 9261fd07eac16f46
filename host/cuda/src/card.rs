//! Enumerates the GPUs, and checks whether each one can be used.

use cust::device::{Device, DeviceAttribute};
use cust::{CudaApiVersion, CudaFlags};
use oxel_std::launch::{Error, Result};

use crate::driver::{self, CheckDriver};

/// The minimum compute capability. The PTX is compiled for sm_75.
const MIN_CAPABILITY: (u32, u32) = (7, 5);
/// The minimum CUDA version. cust calls functions that were added in CUDA 11.0.
const MIN_CUDA_MAJOR: i32 = 11;

/// An NVIDIA GPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Card {
    /// The driver's device index.
    pub index: u32,
    /// The product name.
    pub name: String,
    /// The compute capability, as major and minor version.
    pub capability: (u32, u32),
    /// The number of streaming multiprocessors.
    pub multiprocessors: u32,
    /// The number of `f32` lanes in all the multiprocessors together.
    pub lanes: u32,
    /// The multiprocessors' maximum clock rate, in hertz.
    pub clock: u64,
    /// The total memory, in bytes.
    pub memory: u64,
    /// The peak memory bandwidth, in bytes per second. Image processing is bandwidth-bound, so GPUs
    /// are ranked by this.
    pub bandwidth: u64,
    /// How many times slower `f64` arithmetic is than `f32` arithmetic.
    pub f64_slowdown: u32,
    /// The reason why this GPU cannot be used, or `None` if it can.
    pub problem: Option<String>,
}

/// Lists the GPUs. If there are none, returns an error that says why.
pub fn cards() -> Result<Vec<Card>> {
    if !driver::is_installed() {
        return Err(Error(format!(
            "no NVIDIA driver is installed ({} did not load); install one to use a GPU",
            driver::NAME
        )));
    }
    let cuda = CudaApiVersion::get().check("read the driver's version")?;
    if cuda.major() < MIN_CUDA_MAJOR {
        let (major, minor) = (cuda.major(), cuda.minor());
        return Err(Error(format!(
            "the NVIDIA driver is too old: it has CUDA {major}.{minor}; update it to one with \
             CUDA {MIN_CUDA_MAJOR}.0 or newer"
        )));
    }
    cust::init(CudaFlags::empty()).check("initialise CUDA")?;
    match Device::num_devices().check("count the GPUs")? {
        0 => Err(Error("the NVIDIA driver finds no GPU".into())),
        count => (0..count).map(|index| describe(index).check("query a GPU")).collect(),
    }
}

fn describe(index: u32) -> cust::error::CudaResult<Card> {
    use DeviceAttribute::*;
    let device = Device::get_device(index)?;
    let query = |attribute| device.get_attribute(attribute).map(|value| value as u32);
    let capability @ (major, minor) =
        (query(ComputeCapabilityMajor)?, query(ComputeCapabilityMinor)?);
    let memory_clock_khz = query(MemoryClockRate)?;
    let bus_width_bits = query(GlobalMemoryBusWidth)?;
    let (min_major, min_minor) = MIN_CAPABILITY;
    let multiprocessors = query(MultiprocessorCount)?;
    // The driver does not report this. Turing and the A100 have 64, and all later GPUs 128.
    let lanes_per_multiprocessor = if capability <= (8, 0) { 64 } else { 128 };
    Ok(Card {
        index,
        name: device.name()?,
        capability,
        multiprocessors,
        lanes: multiprocessors * lanes_per_multiprocessor,
        clock: 1000 * u64::from(query(ClockRate)?),
        memory: device.total_memory()? as u64,
        bandwidth: 2 * 1000 * u64::from(memory_clock_khz) * u64::from(bus_width_bits) / 8,
        f64_slowdown: query(SingleToDoublePrecisionPerfRatio)?,
        problem: (capability < MIN_CAPABILITY).then(|| {
            format!(
                "too old: it is sm_{major}{minor}, and sm_{min_major}{min_minor} or newer is needed"
            )
        }),
    })
}

impl Card {
    /// Returns the usable GPU with the highest memory bandwidth. Ties go to the lowest index. If no
    /// GPU is usable, returns the first one, so that opening it reports the reason.
    pub fn fastest() -> Result<Self> {
        let rank = |card: &Self| card.problem.is_none().then_some(card.bandwidth);
        Ok(cards()?.into_iter().rev().max_by_key(rank).expect("`cards` is never empty"))
    }

    /// Returns the GPU whose device index is `index`.
    pub fn numbered(index: u32) -> Result<Self> {
        let cards = cards()?;
        let last = cards.len() - 1;
        let missing = || Error(format!("there is no cuda:{index}: the last GPU is cuda:{last}"));
        cards.into_iter().nth(index as usize).ok_or_else(missing)
    }
}
