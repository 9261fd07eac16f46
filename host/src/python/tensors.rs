//! Runs a task on a tensor in GPU memory, through DLPack.
//!
//! The work is queued on the stream that the tensor's library is using, and that library allocates
//! the result. So neither side waits for the other, and the library's allocator reuses both tensors
//! in the stream's order.

use std::sync::Arc;

use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType};
use dlpark::python::{ImportedDlpack, from_dlpack};
use oxel_shared::storage::Sample;
use pyo3::intern;
use pyo3::prelude::*;

use super::arrays::{self, DTYPES};
use super::plans::{Key, Queue, plan_for};
use super::results::Layout;
use super::runner::device_name;
use crate::base::{Error, Result, require};
use crate::batch::memory::{MemoryTask, ProductInfo};
use crate::device::name::DeviceName;
use crate::types::{ImageInfo, Layers};

/// The handle of CUDA's per-thread default stream, which means another stream on each thread.
const PER_THREAD_STREAM: usize = 2;

/// A tensor that is kept alive.
struct Tensor {
    _owner: ImportedDlpack,
    device: DLDevice,
    address: u64,
    dtype: DLDataType,
    shape: Vec<usize>,
    /// In elements.
    strides: Vec<i64>,
}

impl Tensor {
    fn import(library: &Bound<PyAny>, object: &Bound<PyAny>) -> PyResult<Self> {
        let capsule = library.call_method1(intern!(library.py(), "capsule"), (object,))?;
        let owner = from_dlpack(capsule.as_borrowed(), None, None)?;
        let invalid = |error| Error::Invalid(format!("the tensor is not valid: {error}"));
        let tensor = owner.validate().map_err(invalid)?;
        Ok(Self {
            device: tensor.device(),
            address: (tensor.data_ptr() as u64).wrapping_add(tensor.byte_offset()),
            dtype: tensor.dtype(),
            shape: tensor.shape().iter().map(|&length| length as usize).collect(),
            strides: tensor.strides_or_compact().map_err(invalid)?.into_owned(),
            _owner: owner,
        })
    }

    fn sample(&self) -> Option<Sample> {
        let DLDataType { code, bits, lanes } = self.dtype;
        match (code, bits, lanes) {
            (DLDataTypeCode::UINT, 8, 1) => Some(Sample::U8),
            (DLDataTypeCode::UINT, 16, 1) => Some(Sample::U16),
            (DLDataTypeCode::FLOAT, 16, 1) => Some(Sample::F16),
            (DLDataTypeCode::FLOAT, 32, 1) => Some(Sample::F32),
            _ => None,
        }
    }

    /// Returns the row pitch in bytes, if the kernels can read the tensor as `image` where it is.
    fn pitch(&self, image: ImageInfo) -> Option<usize> {
        let storage = image.format.storage();
        let channels = storage.channels as usize;
        let pixel = image.format.bytes_per_pixel();
        let has_shape = self.shape[..2] == [image.height as usize, image.width as usize]
            && self.shape.get(2).is_none_or(|&length| length == channels)
            && (self.shape.len() == 3 || channels == 1);
        // The stride of an axis of length 1 is arbitrary.
        let steps = |axis: usize, step| {
            self.shape.get(axis).is_none_or(|&length| length == 1 || self.strides[axis] == step)
        };
        let pitch = match image.height {
            1 => image.row_bytes(),
            _ => usize::try_from(self.strides[0]).ok()?.checked_mul(pixel / channels)?,
        };
        let is_aligned = self.address.is_multiple_of(pixel as u64) && pitch.is_multiple_of(pixel);
        let has_whole_pixels = steps(1, channels as i64) && steps(2, 1);
        (has_shape && has_whole_pixels && is_aligned && pitch >= image.row_bytes()).then_some(pitch)
    }

    /// Returns whether the tensor is on `device`, is contiguous, and is exactly `bytes` long.
    fn is_dense(&self, bytes: usize, device: DLDevice) -> bool {
        let mut elements = 1;
        let is_packed = self.shape.iter().zip(&self.strides).rev().all(|(&length, &stride)| {
            let is_next = length == 1 || stride == elements as i64;
            elements *= length;
            is_next
        });
        is_packed && self.device == device && elements * usize::from(self.dtype.bits / 8) == bytes
    }
}

fn queue(device: DLDevice, stream: usize, asked: DeviceName) -> Result<Queue> {
    let index = device.device_id as u32;
    #[cfg(feature = "emulator")]
    if device.device_type == DLDeviceType::EXTDEV {
        return Ok(Queue::Emulator);
    }
    require!(
        [DLDeviceType::CUDA, DLDeviceType::CUDAMANAGED].contains(&device.device_type),
        "a tensor must be on the CPU or on an NVIDIA GPU, not on DLPack's device type {}",
        device.device_type.0
    );
    require!(
        [DeviceName::Auto, DeviceName::Cuda(None), DeviceName::Cuda(Some(index))].contains(&asked),
        "the tensor is on cuda:{index}, so the work runs there: leave `device` out, or move it"
    );
    require!(
        stream != PER_THREAD_STREAM,
        "the per-thread default stream is not supported: make another stream current"
    );
    Ok(Queue::Cuda(index, stream))
}

/// The result's tensor, how many of its channels to return if it is an image, and its layout if it
/// is a chain.
pub type Launched<'py> = (Bound<'py, PyAny>, usize, Option<Layout>);

/// Queues `task` on `stream`, which must be the current one of the tensor's `library`. That is a
/// `GpuLibrary` of `oxel/_arrays.py`.
pub fn launch<'py>(
    task: &Arc<MemoryTask>,
    library: &Bound<'py, PyAny>,
    object: Bound<'py, PyAny>,
    stream: usize,
    device: &str,
    layers: Layers,
) -> PyResult<Launched<'py>> {
    let py = library.py();
    let mut tensor = Tensor::import(library, &object)?;
    let place = tensor.device;
    let queue = queue(place, stream, device_name(device)?)?;
    let Some(sample) = tensor.sample() else {
        let dtype = object.getattr("dtype")?;
        Err(Error::Invalid(format!("an image's dtype is {DTYPES}, not {dtype}")))?
    };
    let (image, _) = arrays::describe(&tensor.shape, sample)?;
    // SAFETY: The stream is the library's current one, which stays alive during this call.
    let kept = unsafe { plan_for(py, task, Key { queue, image, layers }) }?;
    if tensor.pitch(image).is_none() {
        let channels = image.format.storage().channels;
        let packed = library.call_method1(intern!(py, "packed"), (&object, channels))?;
        tensor = Tensor::import(library, &packed)?;
    }
    let unfit =
        || Error::Invalid("the tensor's library returned a tensor with the wrong layout".into());
    let is_fit = tensor.device == place && tensor.sample() == Some(sample);
    let pitch = tensor.pitch(image).filter(|_| is_fit).ok_or_else(unfit)?;

    let (result, bytes, channels, layout) = match kept.plan.product_info() {
        ProductInfo::Image(info) => {
            let shape = (info.height, info.width, info.format.storage().channels);
            let result = library.call_method1(intern!(py, "empty"), (&object, shape))?;
            (result, info.bytes() as usize, arrays::channels_of(info), None)
        }
        ProductInfo::Chain(info, save) => {
            let result =
                library.call_method1(intern!(py, "empty_bytes"), (&object, info.bytes()))?;
            let layout = Layout { info, save, made_on: Some(kept.gpu.to_string()) };
            (result, info.bytes(), 0, Some(layout))
        }
    };
    let target =
        Some(Tensor::import(library, &result)?).filter(|target| target.is_dense(bytes, place));
    let target = target.ok_or_else(unfit)?;
    let [source, target] = [tensor.address, target.address];
    // SAFETY: Both tensors have been checked against the plan, and are on its GPU. Their library
    // reuses their memory only for work that is queued later on the same stream.
    py.detach(|| unsafe { kept.plan.run(&kept.gpu.wrap_image(image, source, pitch)?, target) })?;
    Ok((result, channels, layout))
}
