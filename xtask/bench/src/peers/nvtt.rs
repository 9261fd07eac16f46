//! Calls NVIDIA Texture Tools 3 on CUDA, through the low-level part of its C interface.

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::NoUninit;
use libloading::Library;
use oxel::Format;
use oxel_cuda::cust::memory::DeviceBuffer;
use oxel_report::Missing;

/// `NvttRefImage`.
#[repr(C)]
struct RefImage {
    address: u64,
    size: [u32; 3],
    channels: u32,
    swizzle: [u32; 4],
    is_interleaved: u32,
}

/// `NvttEncodeSettings`.
#[repr(C)]
struct EncodeSettings {
    version: u32,
    format: u32,
    quality: u32,
    pixel_type: u32,
    timing: *mut c_void,
    flags: u32,
}

const UINT8: u32 = 0;
const FLOAT32: u32 = 2;
const USE_GPU: u32 = 1;
const OPAQUE: u32 = 4;
/// The names of the first values of `NvttQuality`.
const QUALITIES: [&str; 2] = ["Fastest", "Normal"];

/// The signature of `nvttCreateGPUInputBuffer`. The arguments are the images, their value type and
/// count, a tile's width and height, four channel weights, and two optional outputs.
type CreateInput = unsafe extern "C" fn(
    *const RefImage,
    u32,
    i32,
    i32,
    i32,
    f32,
    f32,
    f32,
    f32,
    *mut c_void,
    *mut u32,
) -> *mut c_void;

/// The loaded library.
#[derive(Clone, Copy)]
pub struct Nvtt {
    create_input: CreateInput,
    destroy_input: unsafe extern "C" fn(*mut c_void),
    encode: unsafe extern "C" fn(*const c_void, *mut u8, *const EncodeSettings) -> u32,
}

impl Nvtt {
    /// Loads the library, which then uses this thread's current GPU.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let path = std::path::absolute(path.context(Missing("--nvtt"))?)?;
        // SAFETY: Loading runs the library's initialisers, which are designed for that. The types
        // are the signatures in `nvtt_wrapper.h`, and the library is never unloaded.
        unsafe {
            let library = Library::new(&path);
            let library = library.with_context(|| format!("cannot load {}", path.display()))?;
            let library = Box::leak(Box::new(library));
            library.get::<extern "C" fn()>("nvttUseCurrentDevice")?();
            let has_cuda = library.get::<extern "C" fn() -> u32>("nvttIsCudaSupported")?() != 0;
            ensure!(has_cuda, "NVTT found no CUDA device");
            Ok(Self {
                create_input: *library.get("nvttCreateGPUInputBuffer")?,
                destroy_input: *library.get("nvttDestroyGPUInputBuffer")?,
                encode: *library.get("nvttEncodeGPU")?,
            })
        }
    }

    /// Returns the names of the qualities that differ for `format`. On CUDA, the others give the
    /// same blocks as `Normal`, or take longer to gain a hundredth of a decibel.
    pub fn profiles(format: Format) -> &'static [&'static str] {
        if matches!(format, Format::Bc1 | Format::Bc3) { &QUALITIES } else { &QUALITIES[1..] }
    }

    /// Copies RGBA texels of `u8` or `f32` to the GPU, where NVTT rearranges them into 4×4 blocks.
    pub fn upload<T: NoUninit>(self, texels: &[[T; 4]], width: u32) -> Result<NvttInput> {
        self.upload_in_blocks(texels, width, [4, 4])
    }

    /// Works like [`Self::upload`], for blocks of any size.
    pub fn upload_in_blocks<T: NoUninit>(
        self,
        texels: &[[T; 4]],
        width: u32,
        [block_width, block_height]: [u32; 2],
    ) -> Result<NvttInput> {
        let pixels = DeviceBuffer::from_slice(bytemuck::cast_slice(texels.as_flattened()))?;
        let height = texels.len() as u32 / width;
        let image = RefImage {
            address: pixels.as_device_ptr().as_raw(),
            size: [width, height, 1],
            channels: 4,
            swizzle: [0, 1, 2, 3],
            is_interleaved: 1,
        };
        let value_type = if size_of::<T>() == 1 { UINT8 } else { FLOAT32 };
        // SAFETY: `image` and `value_type` describe `pixels`, which the result keeps alive.
        let buffer = unsafe {
            (self.create_input)(
                &image,
                value_type,
                1,
                block_width as i32,
                block_height as i32,
                1.0,
                1.0,
                1.0,
                1.0,
                null_mut(),
                null_mut(),
            )
        };
        ensure!(!buffer.is_null(), "NVTT could not make its input buffer");
        let blocks = width.div_ceil(block_width) as usize * height.div_ceil(block_height) as usize;
        Ok(NvttInput { nvtt: self, buffer, blocks, _pixels: pixels })
    }
}

/// An image in GPU memory, ready for NVTT to compress.
pub struct NvttInput {
    nvtt: Nvtt,
    buffer: *mut c_void,
    blocks: usize,
    _pixels: DeviceBuffer<u8>,
}

impl NvttInput {
    /// Compresses the image into host memory. `output` is resized to fit.
    pub fn compress(
        &self,
        format: Format,
        profile: &str,
        has_alpha: bool,
        output: &mut Vec<u8>,
    ) -> Result<()> {
        let (code, block_bytes) = match format {
            Format::Bc1 => (1, 8),
            Format::Bc3 => (4, 16),
            Format::Bc4 => (6, 8),
            Format::Bc5 => (9, 16),
            Format::Bc6h => (13, 16),
            Format::Bc7 => (15, 16),
            Format::Astc4x4 => (17, 16),
            Format::Astc6x6 => (21, 16),
            Format::Astc8x8 => (24, 16),
            _ => bail!("the benchmark does not run NVTT for {format}"),
        };
        let quality = QUALITIES.iter().position(|name| *name == profile);
        let settings = EncodeSettings {
            version: 1,
            format: code,
            quality: quality.with_context(|| format!("NVTT has no quality {profile}"))? as u32,
            pixel_type: 0,
            timing: null_mut(),
            flags: if has_alpha { USE_GPU } else { USE_GPU | OPAQUE },
        };
        output.resize(self.blocks * block_bytes, 0);
        // SAFETY: The buffer lives as long as `self`, and `output` has room for all its blocks.
        let status = unsafe { (self.nvtt.encode)(self.buffer, output.as_mut_ptr(), &settings) };
        ensure!(status != 0, "NVTT could not compress to {format} at {profile}");
        Ok(())
    }
}

impl Drop for NvttInput {
    fn drop(&mut self) {
        // SAFETY: `upload` created the buffer, and nothing else destroys it.
        unsafe { (self.nvtt.destroy_input)(self.buffer) };
    }
}
