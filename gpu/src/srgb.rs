//! Access to the sRGB tables in shared or global memory.

use oxel_shared::srgb::{INTERCEPT_BASE, Lookup, SEGMENTS, Tables};
use oxel_std::int::dp4a;
use oxel_std::thread::thread_idx_x;
use oxel_std::warp::lane_id;
use oxel_std::{Global, Shared};

/// The size in bytes of one copy of the decoding table, which comes first in shared memory.
pub const DECODING_BYTES: u32 = 4 * 256;
/// The size in bytes of one copy of both tables. 32 copies take 48 KiB, which is all the shared
/// memory that a block gets without opting in to more.
pub const TABLE_BYTES: u32 = DECODING_BYTES + 4 * SEGMENTS as u32;

/// This lane's copy of the tables in shared memory.
///
/// The copies of each entry are adjacent. With 32 copies each lane has its own bank, so lookups
/// never cause bank conflicts, whatever the image contains.
#[derive(Clone, Copy)]
pub struct LaneTables {
    first: Shared<u32>,
    copies: u32,
    intercept_base: u32,
}

impl LaneTables {
    /// Returns this lane's view of the tables that [`LaneTables::fill`] writes to `memory`.
    /// `copies` is 8, 16 or 32.
    ///
    /// # Safety
    /// The caller must make no lookup before `fill` has finished, and none in a table that has been
    /// overwritten since.
    #[inline]
    pub unsafe fn new(memory: Shared<u8>, copies: u32) -> Self {
        let first = memory.cast().offset(lane_id() & copies.wrapping_sub(1));
        // The assembler would load a constant again for each lookup. A value that differs between
        // lanes, in its unused half, stays in a register.
        Self { first, copies, intercept_base: INTERCEPT_BASE + lane_id() * copies }
    }

    /// Returns the encoding table alone.
    #[inline]
    pub fn segments(self) -> LaneSegments {
        let before = self.copies * (TABLE_BYTES - DECODING_BYTES) / 4;
        LaneSegments(Self { first: self.first.offset(before), ..self })
    }

    /// Writes `copies` interleaved copies of `tables` to `memory`.
    ///
    /// # Safety
    /// All `THREADS` threads of the block must call this, and then meet at a barrier. `memory` must
    /// have room for `copies` times [`TABLE_BYTES`].
    #[inline]
    pub unsafe fn fill<const THREADS: u32>(
        memory: Shared<u8>,
        copies: u32,
        tables: Global<Tables>,
    ) {
        const LOADS_IN_FLIGHT: usize = 6;
        let chunks = copies * TABLE_BYTES / 16;
        let mut first = 0;
        while first < chunks {
            let chunk = |round: usize| first + round as u32 * THREADS + thread_idx_x();
            let mut entries = [0; LOADS_IN_FLIGHT];
            for (round, entry) in entries.iter_mut().enumerate() {
                let number = (4 * chunk(round).min(chunks - 1)) >> copies.trailing_zeros();
                *entry = tables.cast::<u32>().offset(number).load();
            }
            for (round, entry) in entries.into_iter().enumerate() {
                if chunk(round) < chunks {
                    memory.cast().offset(chunk(round)).store([entry; 4]);
                }
            }
            first += LOADS_IN_FLIGHT as u32 * THREADS;
        }
    }
}

impl Lookup for LaneTables {
    #[inline]
    fn linear(self, texel: u32, channel: u32) -> f32 {
        let address = dp4a(texel, (4 * self.copies) << (8 * channel), self.first.address());
        // SAFETY: The index is one byte, so it selects one of the decoding table's 256 entries. The
        // caller of `new` guarantees that they are filled.
        unsafe { Shared::at(address).load() }
    }

    #[inline]
    fn segment(self, number: u32) -> u32 {
        let address = dp4a(number, 4 * self.copies, self.first.address());
        // SAFETY: The index is one byte, so it selects one of the last 256 entries of the two
        // tables. The caller of `new` guarantees that they are filled.
        unsafe { Shared::at(address + self.copies * (TABLE_BYTES - DECODING_BYTES)).load() }
    }

    #[inline]
    fn intercept_base(self) -> u32 {
        self.intercept_base
    }
}

/// The last 256 entries of [`LaneTables`], which end with the encoding table.
#[derive(Clone, Copy)]
pub struct LaneSegments(LaneTables);

impl LaneSegments {
    /// Does what [`Lookup::segment`] does.
    #[inline]
    pub fn segment(self, number: u32) -> u32 {
        self.0.linear(number, 0).to_bits()
    }
}

/// The tables in global memory, for a kernel that makes too few lookups to justify copying them to
/// shared memory.
#[derive(Clone, Copy)]
pub struct GlobalTables(Global<u32>);

impl GlobalTables {
    /// # Safety
    /// `tables` must be filled, and nothing may write to it while the result is in use.
    #[inline]
    pub unsafe fn new(tables: Global<Tables>) -> Self {
        Self(tables.cast())
    }
}

impl Lookup for GlobalTables {
    #[inline]
    fn linear(self, texel: u32, channel: u32) -> f32 {
        // SAFETY: The index is masked to the decoding table's 256 entries. The caller of `new`
        // guarantees that they are filled and that nothing writes them.
        unsafe { self.0.cast().offset(texel >> (8 * channel) & 0xff).load_read_only() }
    }

    #[inline]
    fn segment(self, number: u32) -> u32 {
        // SAFETY: The remainder keeps the index within the segments. The caller of `new` guarantees
        // that they are filled and that nothing writes them.
        unsafe { self.0.offset(DECODING_BYTES / 4 + number % SEGMENTS as u32).load_read_only() }
    }
}

/// A placeholder for kernels that do not handle sRGB, and so make no lookups.
#[derive(Clone, Copy)]
pub struct NoTables;

impl Lookup for NoTables {
    fn linear(self, _: u32, _: u32) -> f32 {
        unreachable!("a converter for linear values never reads the sRGB tables")
    }

    fn segment(self, _: u32) -> u32 {
        unreachable!("a converter for linear values never reads the sRGB tables")
    }
}
