//! Memory on the emulator, from which the package's tests make tensors on a machine with no GPU.
//! Such a tensor has DLPack's device type for extensions.

use std::sync::LazyLock;

use pyo3::prelude::*;

use crate::base::Result;
use crate::runtime::{Gpu, GpuImage};
use crate::types::{Format, Image, ImageInfo};

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::emulator(0));

#[pyclass(frozen, module = "oxel._native")]
pub struct EmulatedMemory(GpuImage);

#[pymethods]
impl EmulatedMemory {
    #[new]
    fn new(bytes: u32) -> Result<Self> {
        GpuImage::alloc(&GPU, ImageInfo::new(bytes, 1, Format::R8)?).map(Self)
    }

    fn address(&self) -> u64 {
        self.0.address()
    }

    fn write(&self, bytes: Vec<u8>) -> Result<()> {
        self.0.write(&Image::new(self.0.info(), bytes)?)
    }

    fn read(&self) -> Result<Vec<u8>> {
        Ok(self.0.download()?.packed().into_owned())
    }
}
