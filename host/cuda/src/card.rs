//! Which GPUs there are, and whether they can be used.

use cust::device::{Device, DeviceAttribute};
use cust::{CudaApiVersion, CudaFlags};
use oxel_std::launch::{Error, Result};

use crate::driver::{self, Check};

/// The PTX is compiled for sm_75.
const OLDEST_CAPABILITY: (u32, u32) = (7, 5);
/// cust calls functions that came with CUDA 11.0.
const OLDEST_CUDA: i32 = 11;

/// An NVIDIA GPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Card {
    /// The driver's number for it.
    pub index: u32,
    /// Its product name.
    pub name: String,
    /// Its compute capability, major and minor.
    pub capability: (u32, u32),
    /// How many multiprocessors it has.
    pub multiprocessors: u32,
    /// Its memory, in bytes.
    pub memory: u64,
    /// The peak of that memory, in bytes a second. Imaging is bound by it, so it ranks the cards.
    pub bandwidth: u64,
    /// How many times as long it takes for `f64` as for `f32`.
    pub f64_slowdown: u32,
    /// Why it cannot be used, if so.
    pub problem: Option<String>,
}

/// Lists the cards, or says why there is none.
pub fn cards() -> Result<Vec<Card>> {
    if !driver::is_installed() {
        return Err(Error(format!(
            "no NVIDIA driver is installed ({} did not load)",
            driver::NAME
        )));
    }
    let cuda = CudaApiVersion::get().check("read the driver's version")?;
    if cuda.major() < OLDEST_CUDA {
        let (major, minor) = (cuda.major(), cuda.minor());
        return Err(Error(format!(
            "the NVIDIA driver is too old: it has CUDA {major}.{minor}, and {OLDEST_CUDA}.0 is needed"
        )));
    }
    cust::init(CudaFlags::empty()).check("start CUDA")?;
    match Device::num_devices().check("count the GPUs")? {
        0 => Err(Error("the NVIDIA driver finds no GPU".into())),
        count => (0..count).map(|index| describe(index).check("describe a GPU")).collect(),
    }
}

fn describe(index: u32) -> cust::error::CudaResult<Card> {
    use DeviceAttribute::*;
    let device = Device::get_device(index)?;
    let number = |attribute| device.get_attribute(attribute).map(|value| value as u32);
    let capability @ (major, minor) =
        (number(ComputeCapabilityMajor)?, number(ComputeCapabilityMinor)?);
    let (kilohertz, bits) = (number(MemoryClockRate)?, number(GlobalMemoryBusWidth)?);
    let (oldest_major, oldest_minor) = OLDEST_CAPABILITY;
    Ok(Card {
        index,
        name: device.name()?,
        capability,
        multiprocessors: number(MultiprocessorCount)?,
        memory: device.total_memory()? as u64,
        bandwidth: 2 * 1000 * u64::from(kilohertz) * u64::from(bits) / 8,
        f64_slowdown: number(SingleToDoublePrecisionPerfRatio)?,
        problem: (capability < OLDEST_CAPABILITY).then(|| {
            format!("too old: it is sm_{major}{minor}, and sm_{oldest_major}{oldest_minor} or newer is needed")
        }),
    })
}

impl Card {
    /// The usable card with the most bandwidth, and the first among equals. If none is usable, the
    /// first, so that opening it says why.
    pub fn fastest() -> Result<Self> {
        let rank = |card: &Self| card.problem.is_none().then_some(card.bandwidth);
        Ok(cards()?.into_iter().rev().max_by_key(rank).expect("there is a card"))
    }

    /// The card with the driver's number `index`.
    pub fn numbered(index: u32) -> Result<Self> {
        let cards = cards()?;
        let last = cards.len() - 1;
        let missing = || Error(format!("there is no cuda:{index}: the last GPU is cuda:{last}"));
        cards.into_iter().nth(index as usize).ok_or_else(missing)
    }
}
