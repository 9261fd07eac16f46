//! The name of a device, as the command and the Python module take it.

use std::str::FromStr;

use super::dispatch::Device;
use crate::base::Error;
use crate::base::spelling::Vocabulary;
use crate::runtime::Gpu;

#[derive(Clone, Copy, PartialEq)]
pub enum DeviceName {
    Auto,
    Cpu,
    Cuda(Option<u32>),
    Emulator,
}

impl FromStr for DeviceName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected auto, cpu, cuda, cuda:N or emulator";
        let name = &*name.to_ascii_lowercase();
        match name {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(None)),
            "emulator" => Ok(Self::Emulator),
            _ => match name.strip_prefix("cuda:").map(str::parse) {
                Some(Ok(index)) => Ok(Self::Cuda(Some(index))),
                Some(Err(_)) => Err(EXPECTED.into()),
                None => {
                    let names = ["auto", "cpu", "cuda", "emulator"];
                    Err(Vocabulary::Values.question(name, &names, "").unwrap_or(EXPECTED.into()))
                }
            },
        }
    }
}

impl DeviceName {
    /// Returns the device. A GPU is opened only when it is first needed. If it does not open, the
    /// error starts with `option`, which is how the user asked for it.
    pub fn deferred(self, option: &'static str) -> Result<Device, Error> {
        Ok(match self {
            Self::Auto => Device::auto(),
            Self::Cpu => Device::cpu(),
            Self::Cuda(index) => Device::deferred(move || {
                let opened = index.map_or_else(Gpu::fastest, Gpu::open);
                opened.map_err(|error| Error::Gpu(format!("{option}: {error}")))
            }),
            #[cfg(feature = "emulator")]
            Self::Emulator => Gpu::emulator(0).into(),
            #[cfg(not(feature = "emulator"))]
            Self::Emulator => {
                let reason = "this oxel has no emulator: build it with `--features emulator`";
                return Err(Error::Gpu(reason.into()));
            }
        })
    }
}
