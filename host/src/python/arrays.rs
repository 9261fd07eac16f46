//! Arrays in host memory, as images and back. An array stands for an image file with its samples.

use std::slice;

use oxel_shared::float::Float;
use oxel_shared::storage::Sample;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;

use crate::base::buffer::zeroed;
use crate::base::{Error, Result, require_pixel_limit, simd};
use crate::io::describe_samples;
use crate::types::{Image, ImageInfo};

pub const DTYPES: &str = "uint8, uint16, float16 or float32";

/// Describes the image that an array stands for, and also returns the array's channels.
pub fn describe(shape: &[usize], sample: Sample) -> Result<(ImageInfo, usize)> {
    let side = |length: usize| u32::try_from(length).unwrap_or(u32::MAX);
    let (height, width, channels) = match *shape {
        [height, width] => (height, width, 1),
        [height, width, channels @ 1..=4] => (height, width, channels),
        _ => {
            let advice = match shape {
                [1..=4, _, _] => "; if the channels come first, move that axis to the end",
                _ => "",
            };
            Err(Error::Invalid(format!(
                "an image has the shape (height, width) or (height, width, 1 to 4 channels), not \
                 {shape:?}{advice}"
            )))?
        }
    };
    Ok((describe_samples([side(width), side(height)], channels, sample)?, channels))
}

/// Returns the channels that an array of this image has: those that its file or array had.
pub fn channels_of(info: ImageInfo) -> usize {
    match info.format.storage().channels {
        4 if !info.has_alpha() && info.is_grey() => 1,
        4 if !info.has_alpha() => 3,
        all => all as usize,
    }
}

/// An array that Python lends, with any strides.
pub struct Array {
    buffer: PyUntypedBuffer,
    info: ImageInfo,
    channels: usize,
}

impl FromPyObject<'_, '_> for Array {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let refuse = || match object.getattr("dtype") {
            Ok(dtype) => {
                Error::Invalid(format!("an image's dtype is {DTYPES}, not {dtype}")).into()
            }
            Err(error) => error,
        };
        let buffer = PyUntypedBuffer::get(&object).map_err(|_| refuse())?;
        let sample = match buffer.format().to_bytes() {
            [.., b'>' | b'!', _] => return Err(refuse()),
            [b'B'] | [_, b'B'] => Sample::U8,
            [b'H'] | [_, b'H'] => Sample::U16,
            [b'e'] | [_, b'e'] => Sample::F16,
            [b'f'] | [b'@' | b'=' | b'<', b'f'] => Sample::F32,
            _ => return Err(refuse()),
        };
        if buffer.item_size() != sample.bytes() as usize || buffer.suboffsets().is_some() {
            return Err(refuse());
        }
        let (info, channels) = describe(buffer.shape(), sample)?;
        Ok(Self { buffer, info, channels })
    }
}

impl Array {
    /// Returns the image. It borrows the array if that has the image's layout, with any row pitch.
    pub fn image(&self, max_pixels: u64) -> Result<Image<'_>> {
        let Self { info, channels, .. } = *self;
        require_pixel_limit(info.width, info.height, max_pixels)?;
        let [row, pixel, channel] = self.strides();
        let sample = info.format.storage().sample;
        let has_whole_pixels = channels == info.format.storage().channels as usize
            && pixel == info.format.bytes_per_pixel() as isize
            && channel == sample.bytes() as isize;
        if has_whole_pixels && row >= info.row_bytes() as isize {
            let span = info.span(row as usize)?;
            // SAFETY: The buffer's rows span these bytes of one allocation, which stays alive while
            // `self` holds the buffer. As with NumPy's own functions, Python code must not write
            // to an array during a call that reads it.
            let bytes = unsafe { slice::from_raw_parts(self.buffer.buf_ptr().cast(), span) };
            return Image::borrowed(info, bytes, row as usize);
        }
        let mut pixels = zeroed(info.bytes())?;
        match sample {
            Sample::U8 => self.gather([u8::MAX], &mut pixels),
            Sample::U16 => self.gather(u16::MAX.to_le_bytes(), &mut pixels),
            Sample::F16 => self.gather(1_f32.to_f16_bits().to_le_bytes(), &mut pixels),
            Sample::F32 => self.gather(1_f32.to_le_bytes(), &mut pixels),
        }
        Image::new(info, pixels)
    }

    /// Returns the distances in bytes between rows, pixels and channels.
    fn strides(&self) -> [isize; 3] {
        let strides = self.buffer.strides();
        let channel = if self.channels > 1 { strides[2] } else { self.buffer.item_size() as isize };
        [strides[0], strides[1], channel]
    }

    fn gather<const N: usize>(&self, opaque: [u8; N], pixels: &mut [u8]) {
        match (self.channels, self.info.format.storage().channels) {
            (1, 1) => self.gather_with(pixels, |one: [[u8; N]; 1]| one),
            (1, _) => self.gather_with(pixels, |[grey]| [grey, grey, grey, opaque]),
            (2, _) => self.gather_with(pixels, |two: [[u8; N]; 2]| two),
            (3, _) => self.gather_with(pixels, |[red, green, blue]| [red, green, blue, opaque]),
            _ => self.gather_with(pixels, |four: [[u8; N]; 4]| four),
        }
    }

    /// Fills `pixels` with what `widen` makes of each of the array's pixels, which have `IN`
    /// channels of `N` bytes.
    fn gather_with<const N: usize, const IN: usize, const OUT: usize>(
        &self,
        pixels: &mut [u8],
        widen: impl Fn([[u8; N]; IN]) -> [[u8; N]; OUT] + Sync,
    ) {
        let [row, pixel, channel] = self.strides();
        pixels.par_chunks_mut(self.info.row_bytes()).enumerate().for_each(|(y, target)| {
            let start = self.buffer.buf_ptr().cast::<u8>().wrapping_offset(y as isize * row);
            let target = target.as_chunks_mut().0.as_chunks_mut().0;
            if [pixel, channel] == [(N * IN) as isize, N as isize] {
                // SAFETY: With these strides, the row is this many pixels of the buffer, one after
                // another. Bytes need no alignment.
                let source = unsafe { slice::from_raw_parts(start.cast(), target.len()) };
                return simd::arch().dispatch(|| map_pixels(source, target, &widen));
            }
            for (x, target) in (0..).zip(target) {
                *target = widen(std::array::from_fn(|index| {
                    let sample = start.wrapping_offset(x * pixel + index as isize * channel);
                    // SAFETY: The row, the column and the channel are within the buffer's shape,
                    // and its items have `N` bytes.
                    unsafe { sample.cast::<[u8; N]>().read() }
                }));
            }
        });
    }
}

#[inline(always)]
fn map_pixels<A: Copy, B>(source: &[A], target: &mut [B], map: impl Fn(A) -> B) {
    target.iter_mut().zip(source).for_each(|(target, &pixel)| *target = map(pixel));
}

/// Memory that NumPy can take as an array with no copy.
#[pyclass(module = "oxel._native")]
pub struct Samples {
    bytes: Vec<u8>,
    shape: Vec<usize>,
    /// The dtype, in the notation of the array interface.
    dtype: &'static str,
}

impl Samples {
    pub fn new(bytes: Vec<u8>, shape: Vec<usize>, dtype: &'static str) -> Self {
        Self { bytes, shape, dtype }
    }

    /// Returns the [channels](channels_of) of `image`. It takes the pixels if nothing shares them.
    pub fn of(image: Image) -> Result<Self> {
        let info = image.info();
        let storage = info.format.storage();
        let channels = channels_of(info);
        let bytes = match (channels == storage.channels as usize, storage.sample.bytes()) {
            (true, _) => {
                let pixels = image.shared_pixels();
                drop(image);
                std::sync::Arc::unwrap_or_clone(pixels)
            }
            (false, 1) => first_channels::<1>(&image, channels)?,
            (false, 2) => first_channels::<2>(&image, channels)?,
            (false, _) => first_channels::<4>(&image, channels)?,
        };
        let dtype = match storage.sample {
            Sample::U8 => "|u1",
            Sample::U16 => "<u2",
            Sample::F16 => "<f2",
            Sample::F32 => "<f4",
        };
        Ok(Self { bytes, shape: vec![info.height as usize, info.width as usize, channels], dtype })
    }
}

/// Returns one or three channels of an RGBA image whose samples have `N` bytes.
fn first_channels<const N: usize>(image: &Image, channels: usize) -> Result<Vec<u8>> {
    fn narrow<const N: usize, const KEPT: usize>(source: &[u8], target: &mut [u8]) {
        let pixels = source.as_chunks::<N>().0.as_chunks::<4>().0;
        let targets = target.as_chunks_mut::<N>().0.as_chunks_mut::<KEPT>().0;
        let keep = |pixel: [[u8; N]; 4]| std::array::from_fn(|channel| pixel[channel]);
        simd::arch().dispatch(|| map_pixels(pixels, targets, keep));
    }
    let info = image.info();
    let mut bytes = zeroed(info.bytes() / 4 * channels as u64)?;
    let narrow = if channels == 1 { narrow::<N, 1> } else { narrow::<N, 3> };
    let rows = bytes.par_chunks_mut(info.row_bytes() / 4 * channels).enumerate();
    rows.for_each(|(y, target)| narrow(image.row(y as u32), target));
    Ok(bytes)
}

#[pymethods]
impl Samples {
    /// NumPy keeps this object alive as the array's base. Nothing in Rust uses the bytes again.
    #[getter]
    fn __array_interface__<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("shape", pyo3::types::PyTuple::new(py, &self.shape)?)?;
        interface.set_item("typestr", self.dtype)?;
        interface.set_item("data", (self.bytes.as_mut_ptr() as usize, false))?;
        Ok(interface)
    }
}
