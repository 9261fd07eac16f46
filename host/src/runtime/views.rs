//! Lends images and the levels of a chain to the caller's own kernels.

use bytemuck::Pod;
use oxel_std::Region;
use oxel_std::launch::{Rows, RowsMut};

use super::gpu::Gpu;
use super::memory::{DeviceRows, GpuChain, GpuImage};
use crate::base::{Result, require};

/// Describes `size` pixels or blocks, after checking that a `T` is one of them.
fn region<T: Pod>(rows: DeviceRows, size: [usize; 2]) -> Result<Region<T>> {
    let DeviceRows { start, pitch, texel_bytes } = rows;
    require!(
        size_of::<T>() as u64 == texel_bytes,
        "cannot view pixels or blocks of {texel_bytes} bytes as `{}`, which has {}",
        std::any::type_name::<T>(),
        size_of::<T>()
    );
    Ok(Region::new(start.cast(), size, (pitch / texel_bytes) as usize))
}

impl GpuImage {
    /// Returns the pixels, for a kernel of your own to take as a `View<T>`. `T` must have the size
    /// of a pixel, such as `[u8; 4]` for RGBA8. Work on other streams must not write them
    /// meanwhile.
    pub fn view<T: Pod>(&self) -> Result<Rows<'_, T, Gpu>> {
        let info = self.info();
        info.format.require_filterable()?;
        let region = region(self.into(), [info.width as usize, info.height as usize])?;
        // SAFETY: The rows are the image's own, whose address and pitch are multiples of the pixel
        // size. Dropping the memory waits for the GPU, and the caller synchronises other streams.
        Ok(unsafe { Rows::new(self.memory.gpu(), region) })
    }

    /// Returns the pixels like [`GpuImage::view`], for a kernel to write as a `Tile<T>`.
    pub fn view_mut<T: Pod>(&self) -> Result<RowsMut<'_, T, Gpu>> {
        // SAFETY: The region comes from `Rows` of the same memory.
        Ok(unsafe { RowsMut::new(self.memory.gpu(), self.view()?.region()) })
    }
}

impl GpuChain {
    /// Returns a level, for a kernel of your own to take as a `View<T>`. `T` must have the size of
    /// a pixel or, in a compressed format, of a block. Layers are stacked vertically. Work on other
    /// streams must not write the level meanwhile.
    pub fn view<T: Pod>(&self, level: u32) -> Result<Rows<'_, T, Gpu>> {
        let count = self.info.pyramid.levels;
        require!(level < count, "there is no level {level}: the chain has {count} levels");
        let layout = self.info.level(level);
        let bytes = self.info.format.row().block_bytes;
        let size = [layout.pitch / bytes as usize, layout.rows as usize * layout.layers as usize];
        let region = region(DeviceRows { texel_bytes: bytes.into(), ..self.rows(level) }, size)?;
        // SAFETY: The rows are the level's own, and it is aligned to 16 bytes, the size of the
        // largest block. Dropping the memory waits for the GPU, and the caller synchronises other
        // streams.
        Ok(unsafe { Rows::new(self.memory.gpu(), region) })
    }

    /// Returns a level like [`GpuChain::view`], for a kernel to write as a `Tile<T>`. One launch
    /// can read some levels and write others.
    pub fn view_mut<T: Pod>(&self, level: u32) -> Result<RowsMut<'_, T, Gpu>> {
        // SAFETY: The region comes from `Rows` of the same memory.
        Ok(unsafe { RowsMut::new(self.memory.gpu(), self.view(level)?.region()) })
    }
}
