//! Images and chains in a GPU's memory.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice_mut};
use oxel_shared::mip::LEVEL_ALIGNMENT;
use oxel_shared::texel::Texel;
use oxel_std::Global;
use oxel_std::launch::{Buffer, Stream};

use crate::base::buffer::zeroed;
use crate::base::error::needing_gpu_memory;
use crate::base::{Result, require};
use crate::runtime::gpu::Gpu;
use crate::types::{Chain, ChainInfo, Image, ImageInfo};

/// Device memory that oxel allocated or that the caller lent. It does not record its size: the
/// struct that holds it knows the size and must keep every access in bounds.
#[derive(Clone)]
pub struct Memory {
    gpu: Gpu,
    address: u64,
    _owned: Option<Arc<Buffer<u8, Gpu>>>,
}

impl Memory {
    pub fn alloc(gpu: &Gpu, bytes: usize) -> Result<Self> {
        let buffer = needing_gpu_memory(bytes as u64, || Ok(Buffer::new(gpu, bytes)?))?;
        Ok(Self {
            gpu: gpu.clone(),
            address: buffer.global().address(),
            _owned: Some(Arc::new(buffer)),
        })
    }

    /// Wraps the caller's device memory without taking ownership.
    ///
    /// # Safety
    /// The memory must be allocated on `gpu`, and be as large as the struct that holds the result
    /// describes.
    pub unsafe fn wrap(gpu: &Gpu, address: u64, alignment: u64) -> Result<Self> {
        require!(
            address != 0 && address.is_multiple_of(alignment),
            "the device address {address:#x} is null or not a multiple of {alignment}"
        );
        Ok(Self { gpu: gpu.clone(), address, _owned: None })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn is_on(&self, gpu: &Gpu) -> bool {
        self.gpu.stream.same_device(&gpu.stream)
    }

    pub fn global(&self) -> Global<u8> {
        Global::at(self.address)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        self.write_at(0, bytes)
    }

    fn write_at(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: The struct that holds this memory knows the allocation's size, and writes only
        // ranges that lie inside it.
        Ok(unsafe { self.gpu.write(self.address + offset as u64, bytes) }?)
    }

    /// Reads `count` values, starting at byte `offset`.
    pub fn read<T: Pod>(&self, offset: usize, count: usize) -> Result<Vec<T>> {
        let mut values = zeroed(count as u64)?;
        self.read_at(offset, cast_slice_mut(&mut values))?;
        Ok(values)
    }

    fn read_at(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: The struct that holds this memory knows the allocation's size, and reads only
        // ranges that lie inside it.
        Ok(unsafe { self.gpu.read(self.address + offset as u64, bytes) }?)
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#x} on {}", self.address, self.gpu)
    }
}

/// Returns whether no two ranges overlap.
pub fn are_disjoint(ranges: &[Range<u64>]) -> bool {
    let disjoint = |a: &Range<u64>, b: &Range<u64>| a.start.max(b.start) >= a.end.min(b.end);
    ranges.iter().enumerate().all(|(index, a)| ranges[..index].iter().all(|b| disjoint(a, b)))
}

impl Gpu {
    /// Copies an image to the GPU, and waits for the copy.
    pub fn upload(&self, image: &Image) -> Result<GpuImage> {
        let uploaded = GpuImage::alloc(self, image.info())?;
        uploaded.write(image)?;
        Ok(uploaded)
    }

    /// Wraps the caller's device memory as an image whose rows start `pitch` bytes apart.
    ///
    /// `address` and `pitch` must be multiples of the pixel size. Multiples of 16 are faster.
    ///
    /// # Safety
    /// The rows must stay allocated on this GPU until the result is dropped and all work queued on
    /// it has finished.
    pub unsafe fn wrap_image(
        &self,
        info: ImageInfo,
        address: u64,
        pitch: usize,
    ) -> Result<GpuImage> {
        let pixel = info.format.bytes_per_pixel();
        info.span(pitch)?;
        require!(
            pitch.is_multiple_of(pixel),
            "a pitch of {pitch} is not a multiple of the pixel size, {pixel} bytes"
        );
        // SAFETY: The caller guarantees that the rows which `info` and `pitch` describe stay
        // allocated on this GPU.
        Ok(GpuImage { info, pitch, memory: unsafe { Memory::wrap(self, address, pixel as u64)? } })
    }

    /// Copies a chain to the GPU, and waits for the copy.
    pub fn upload_chain(&self, chain: &Chain) -> Result<GpuChain> {
        let uploaded = GpuChain::alloc(self, chain.info)?;
        uploaded.memory.write(&chain.base)?;
        uploaded.memory.write_at(chain.info.level(1).offset, &chain.lower)?;
        Ok(uploaded)
    }

    /// Checks that `image` has the size and format that a plan expects, and is on this GPU.
    pub(crate) fn require_image(&self, image: &GpuImage, expected: &ImageInfo) -> Result<()> {
        expected.require_shape(&image.info())?;
        require!(image.memory.is_on(self), "the images and the plan are not all on one GPU");
        Ok(())
    }
}

/// The address, pitch and texel size of an image in device memory.
#[derive(Clone, Copy)]
pub struct DeviceRows {
    pub start: Global<u8>,
    pub pitch: u64,
    pub texel_bytes: u64,
}

impl DeviceRows {
    pub const NONE: Self = Self { start: Global::at(0), pitch: 0, texel_bytes: 0 };

    /// Describes a buffer of unrounded filter sums, with `width` texels in each row.
    pub fn of_sums(sums: Global<Texel>, width: u32) -> Self {
        let texel_bytes = size_of::<Texel>() as u64;
        Self { start: sums.cast(), pitch: u64::from(width) * texel_bytes, texel_bytes }
    }

    /// Returns the part of the image that starts at row `y`.
    pub fn starting_at(self, y: u32) -> Self {
        Self { start: self.start.offset(u64::from(y) * self.pitch), ..self }
    }
}

impl From<&GpuImage> for DeviceRows {
    fn from(image: &GpuImage) -> Self {
        let texel_bytes = image.info().format.bytes_per_pixel() as u64;
        Self { start: image.memory.global(), pitch: image.pitch() as u64, texel_bytes }
    }
}

/// An image in GPU memory. Clones share the memory.
#[derive(Clone, Debug)]
pub struct GpuImage {
    pub(super) info: ImageInfo,
    pub(super) pitch: usize,
    pub(crate) memory: Memory,
}

impl GpuImage {
    pub(crate) fn alloc(gpu: &Gpu, info: ImageInfo) -> Result<Self> {
        let pitch = info.row_bytes();
        Ok(Self { info, pitch, memory: Memory::alloc(gpu, info.span(pitch)?)? })
    }

    /// Returns the image's size and format.
    pub fn info(&self) -> ImageInfo {
        self.info
    }

    /// Returns the device address of the first row.
    pub fn address(&self) -> u64 {
        self.memory.address
    }

    /// Returns the distance between rows, in bytes.
    pub fn pitch(&self) -> usize {
        self.pitch
    }

    /// Overwrites the pixels with `image` once the stream's queued work is done, and waits for the
    /// copy.
    pub fn write(&self, image: &Image) -> Result<()> {
        let info = image.info();
        self.info.require_shape(&info)?;
        if self.pitch == info.row_bytes() {
            return self.memory.write(&image.packed());
        }
        (0..info.height)
            .try_for_each(|y| self.memory.write_at(y as usize * self.pitch, image.row(y)))
    }

    /// Copies the image to the host once the stream's queued work is done.
    pub fn download(&self) -> Result<Image<'static>> {
        self.info.format.require_filterable()?;
        let row = self.info.row_bytes();
        let mut pixels = zeroed(self.info.bytes())?;
        let chunk = if self.pitch == row { pixels.len() } else { row };
        for (y, chunk) in pixels.chunks_mut(chunk).enumerate() {
            self.memory.read_at(y * self.pitch, chunk)?;
        }
        Ok(Image::new(self.info, pixels)?.made_by(&self.memory.gpu))
    }

    /// Returns the address range from the image's first byte to its last.
    pub(crate) fn addresses(&self) -> Range<u64> {
        let bytes = self.pitch * (self.info.height as usize - 1) + self.info.row_bytes();
        self.address()..self.address().saturating_add(bytes as u64)
    }
}

/// A mip chain in GPU memory, with all levels packed in one buffer. Clones share the memory.
#[derive(Clone, Debug)]
pub struct GpuChain {
    pub(crate) info: ChainInfo,
    pub(crate) memory: Memory,
}

impl GpuChain {
    pub(crate) fn alloc(gpu: &Gpu, info: ChainInfo) -> Result<Self> {
        Ok(Self { info, memory: Memory::alloc(gpu, info.bytes())? })
    }

    /// # Safety
    /// [`ChainInfo::bytes`] bytes from `address` must stay allocated on `gpu` for as long as the
    /// result or any work queued on it lives.
    pub(crate) unsafe fn wrap(gpu: &Gpu, info: ChainInfo, address: u64) -> Result<Self> {
        // SAFETY: The caller guarantees that the `info.bytes()` bytes at `address` stay allocated
        // on `gpu`, and a chain accesses no others.
        Ok(Self { info, memory: unsafe { Memory::wrap(gpu, address, LEVEL_ALIGNMENT)? } })
    }

    pub(crate) fn addresses(&self) -> Range<u64> {
        self.address()..self.address().saturating_add(self.info.bytes() as u64)
    }

    /// Checks that this chain has the layout that a plan writes.
    pub(crate) fn require_layout(&self, expected: ChainInfo) -> Result<()> {
        require!(
            self.info == expected,
            "the chain was made for another plan: use this plan's `alloc_chain`"
        );
        Ok(())
    }

    pub(crate) fn rows(&self, level: u32) -> DeviceRows {
        let level = self.info.level(level);
        let texel_bytes = self.info.format.bytes_per_pixel() as u64;
        DeviceRows {
            start: self.memory.global().offset(level.offset),
            pitch: level.pitch as u64,
            texel_bytes,
        }
    }

    /// Returns the chain's format and the layout of its levels.
    pub fn info(&self) -> ChainInfo {
        self.info
    }

    /// Returns the device address of the buffer.
    pub fn address(&self) -> u64 {
        self.memory.address
    }

    /// Returns level 0 as an image, with its layers stacked vertically. Write or render into it,
    /// then generate the other levels from it. If the chain is compressed, `Bgra8`, `Rgb9E5` or
    /// `R11G11B10`, every plan and copy rejects this image.
    pub fn base(&self) -> GpuImage {
        let info = self.info.image(0);
        GpuImage { info, pitch: self.info.level(0).pitch, memory: self.memory.clone() }
    }

    /// Copies the chain to the host once the stream's queued work is done.
    pub fn download(&self) -> Result<Chain> {
        self.download_with_base(Arc::new(self.memory.read(0, self.info.level(0).bytes())?))
    }

    /// Downloads the levels after level 0, and uses `base` as level 0.
    pub(crate) fn download_with_base(&self, base: Arc<Vec<u8>>) -> Result<Chain> {
        let lower = self.memory.read(self.info.level(1).offset, self.info.lower_bytes())?;
        Ok(Chain {
            made_on: Some(self.memory.gpu.to_string()),
            ..Chain::new(self.info, base, lower)
        })
    }
}
