//! Access to rows of stored texels in global memory.
//!
//! LLVM inlines these short functions by itself. `#[inline(always)]` would inline them before they
//! are simplified, which doubles the time that compiling to PTX takes.

use oxel_shared::storage::Raw;
use oxel_std::Global;

/// A pointer to a texel in an image. If the texel size is a constant, each access is one
/// instruction.
///
/// Single texels use streaming loads and stores, which leaves the L2 cache free for the large carry
/// of the mip kernel's strips.
#[derive(Clone, Copy)]
pub struct Surface {
    start: Global<u8>,
    pitch: u64,
    texel_bytes: u32,
}

/// The bytes of four consecutive texels. They stay packed, so that nothing waits for their load
/// until they are used.
#[derive(Clone, Copy, Default)]
pub struct FourTexels([Raw; 4]);

impl FourTexels {
    /// Returns the texels, each of which has `texel_bytes` bytes.
    #[inline]
    pub fn split(self, texel_bytes: u32) -> [Raw; 4] {
        let [[a, b, c, d], [e, f, g, h], ..] = self.0;
        let narrow = |[a, b, c, d]: Raw| [[a, 0, 0, 0], [b, 0, 0, 0], [c, 0, 0, 0], [d, 0, 0, 0]];
        match texel_bytes {
            1 => narrow([a, a >> 8, a >> 16, a >> 24]),
            2 => narrow([a, a >> 16, b, b >> 16]),
            4 => narrow([a, b, c, d]),
            8 => [[a, b, 0, 0], [c, d, 0, 0], [e, f, 0, 0], [g, h, 0, 0]],
            _ => self.0,
        }
    }
}

macro_rules! load_texel {
    ($surface:ident, $load:ident) => {
        match $surface.texel_bytes {
            1 => [$surface.start.$load().into(), 0, 0, 0],
            2 => [$surface.start.cast::<u16>().$load().into(), 0, 0, 0],
            4 => [$surface.start.cast().$load(), 0, 0, 0],
            8 => {
                let [a, b]: [u32; 2] = $surface.start.cast().$load();
                [a, b, 0, 0]
            }
            _ => $surface.start.cast().$load(),
        }
    };
}

impl Surface {
    /// Points to the first texel of an image whose rows are `pitch` bytes apart.
    #[inline]
    pub fn new(start: Global<u8>, pitch: u64, texel_bytes: u32) -> Self {
        Self { start, pitch, texel_bytes }
    }

    /// Points to the first texel of an image with tightly packed rows of `width` texels.
    #[inline]
    pub fn packed(start: Global<u8>, width: u32, texel_bytes: u32) -> Self {
        Self::new(start, u64::from(width) * u64::from(texel_bytes), texel_bytes)
    }

    /// Returns the texel that is `x` columns to the right of this one and `y` rows below it.
    #[inline]
    pub fn at(self, x: u32, y: u32) -> Self {
        let offset = u64::from(y) * self.pitch + u64::from(x) * u64::from(self.texel_bytes);
        Self { start: self.start.offset(offset), ..self }
    }

    /// Does the same as [`Self::at`], for offsets that may be negative.
    #[inline]
    pub fn moved(self, x: i32, y: i32) -> Self {
        let offset = i64::from(y) * self.pitch as i64 + i64::from(x) * i64::from(self.texel_bytes);
        Self { start: self.start.offset(offset), ..self }
    }

    /// Reads the texel.
    ///
    /// # Safety
    /// The texel must be in bounds, aligned and initialised. A barrier must separate this read from
    /// any other thread's write to it.
    #[inline]
    pub unsafe fn load(self) -> Raw {
        load_texel!(self, load_streaming)
    }

    /// Reads the texel like [`Self::load`], but keeps it in the caches.
    ///
    /// # Safety
    /// The conditions of [`Self::load`] apply.
    #[inline]
    pub unsafe fn load_cached(self) -> Raw {
        load_texel!(self, load)
    }

    /// Reads a texel that other threads will read too.
    ///
    /// # Safety
    /// The texel must be in bounds, aligned and initialised, and no thread of the launch may write
    /// it.
    #[inline]
    pub unsafe fn load_read_only(self) -> Raw {
        load_texel!(self, load_read_only)
    }

    /// Reads a texel that another thread may be writing.
    ///
    /// # Safety
    /// The texel must be in bounds, aligned and initialised.
    #[inline]
    pub unsafe fn load_racing(self) -> Raw {
        load_texel!(self, load_racing)
    }

    /// Reads four consecutive texels, up to 16 bytes at a time.
    ///
    /// # Safety
    /// All four texels must meet the conditions of [`Self::load`]. The first must be aligned to
    /// their total size or to 16 bytes, whichever is smaller.
    #[inline]
    pub unsafe fn load_four(self) -> [Raw; 4] {
        // With a constant size in each arm, a kernel branches on the size only once.
        let load = |texel_bytes| Self { texel_bytes, ..self }.load_four_packed().split(texel_bytes);
        match self.texel_bytes {
            1 => load(1),
            2 => load(2),
            4 => load(4),
            8 => load(8),
            _ => load(16),
        }
    }

    /// Does the same as [`Self::load_four`], but leaves the texels packed.
    ///
    /// # Safety
    /// The conditions of [`Self::load_four`] apply.
    #[inline]
    pub unsafe fn load_four_packed(self) -> FourTexels {
        const NONE: Raw = [0; 4];
        let chunk = |index| self.start.cast::<Raw>().offset(index).load();
        FourTexels(match self.texel_bytes {
            1 => [[self.start.cast().load(), 0, 0, 0], NONE, NONE, NONE],
            2 => {
                let [left, right]: [u32; 2] = self.start.cast().load();
                [[left, right, 0, 0], NONE, NONE, NONE]
            }
            4 => [chunk(0), NONE, NONE, NONE],
            8 => [chunk(0), chunk(1), NONE, NONE],
            _ => [chunk(0), chunk(1), chunk(2), chunk(3)],
        })
    }

    /// Reads four consecutive texels of four bytes each, one at a time.
    ///
    /// # Safety
    /// All four texels must meet the conditions of [`Self::load`].
    #[inline]
    pub unsafe fn load_four_words(self) -> FourTexels {
        let word = |index| self.start.cast::<u32>().offset(index).load();
        FourTexels([[word(0), word(1), word(2), word(3)], [0; 4], [0; 4], [0; 4]])
    }

    /// Writes the texel.
    ///
    /// # Safety
    /// The texel must be in bounds and aligned. A barrier must separate this write from any other
    /// thread's access to it.
    #[inline]
    pub unsafe fn store(self, raw: Raw) {
        self.store_if(true, raw);
    }

    /// Writes the texel if `condition` is true, without a branch.
    ///
    /// # Safety
    /// If `condition` is true, the texel must meet the conditions of [`Self::store`].
    #[inline]
    pub unsafe fn store_if(self, condition: bool, raw: Raw) {
        match self.texel_bytes {
            1 => self.start.store_streaming_if(condition, raw[0] as u8),
            2 => self.start.cast().store_streaming_if(condition, raw[0] as u16),
            4 => self.start.cast().store_streaming_if(condition, raw[0]),
            8 => self.start.cast().store_streaming_if(condition, [raw[0], raw[1]]),
            _ => self.start.cast().store_streaming_if(condition, raw),
        }
    }

    /// Writes four consecutive texels, up to 16 bytes at a time.
    ///
    /// # Safety
    /// All four texels must meet the conditions of [`Self::store`], and be aligned as for
    /// [`Self::load_four`].
    #[inline]
    pub unsafe fn store_four(self, FourTexels(chunks): FourTexels) {
        match self.texel_bytes {
            1 => self.start.cast().store(chunks[0][0]),
            2 => self.start.cast().store([chunks[0][0], chunks[0][1]]),
            4 => self.start.cast().store(chunks[0]),
            8 => self.start.cast().store([chunks[0], chunks[1]]),
            _ => self.start.cast().store(chunks),
        }
    }

    /// Writes two consecutive texels if `condition` is true, in one store if they fit in 16 bytes.
    ///
    /// # Safety
    /// Both texels must meet the conditions of [`Self::store_if`]. The first must be aligned to
    /// their total size or to 16 bytes, whichever is smaller.
    #[inline]
    pub unsafe fn store_two_if(self, condition: bool, [a, b]: [Raw; 2]) {
        let start = self.start;
        match self.texel_bytes {
            1 => start.cast().store_streaming_if(condition, [a[0] as u8, b[0] as u8]),
            2 => start.cast().store_streaming_if(condition, [a[0] as u16, b[0] as u16]),
            4 => start.cast().store_streaming_if(condition, [a[0], b[0]]),
            8 => start.cast().store_streaming_if(condition, [a[0], a[1], b[0], b[1]]),
            _ => start.cast().store_streaming_if(condition, [a, b]),
        }
    }
}
