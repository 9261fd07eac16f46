//! The sRGB tables in shared memory, or in global memory.

use oxel_shared::srgb::{Lookup, SEGMENTS, Tables};
use oxel_std::int::dp4a;
use oxel_std::thread::thread_idx_x;
use oxel_std::warp::lane_id;
use oxel_std::{Global, Shared};

/// The shared memory of one copy of the decoding table, which comes first.
pub const DECODING_BYTES: u32 = 4 * 256;
/// That of one copy of both. 32 copies are 48 KiB, all that a block gets without asking.
pub const TABLE_BYTES: u32 = DECODING_BYTES + 4 * SEGMENTS as u32;

/// This lane's copy of the tables.
///
/// The copies of an entry lie side by side. With 32, each lane has a bank to itself, so that no
/// lookups conflict, whatever the picture.
#[derive(Clone, Copy)]
pub struct LaneTables {
    first: Shared<u32>,
    copies: u32,
}

impl LaneTables {
    /// The tables that `memory` holds once [`LaneTables::fill`] has run. `copies` is 8, 16 or 32.
    ///
    /// # Safety
    /// No lookup may be made before that, nor in a table that has been overwritten since.
    #[inline]
    pub unsafe fn new(memory: Shared<u8>, copies: u32) -> Self {
        Self { first: memory.cast().offset(lane_id() & copies.wrapping_sub(1)), copies }
    }

    /// Copies `tables` into `memory`.
    ///
    /// # Safety
    /// The whole block of `THREADS` threads calls it, with `copies` times [`TABLE_BYTES`] of
    /// `memory`, and then meets at a barrier.
    #[inline]
    pub unsafe fn fill<const THREADS: u32>(
        memory: Shared<u8>,
        copies: u32,
        tables: Global<Tables>,
    ) {
        const AT_ONCE: usize = 6;
        let (chunks, mut first) = (copies * TABLE_BYTES / 16, 0);
        while first < chunks {
            let chunk = |round: usize| first + round as u32 * THREADS + thread_idx_x();
            let mut entries = [0; AT_ONCE];
            for (round, entry) in entries.iter_mut().enumerate() {
                let number = (4 * chunk(round).min(chunks - 1)) >> copies.trailing_zeros();
                *entry = tables.cast::<u32>().offset(number).load();
            }
            for (round, entry) in entries.into_iter().enumerate() {
                if chunk(round) < chunks {
                    memory.cast().offset(chunk(round)).store([entry; 4]);
                }
            }
            first += AT_ONCE as u32 * THREADS;
        }
    }
}

impl Lookup for LaneTables {
    #[inline]
    fn light(self, texel: u32, channel: u32) -> f32 {
        let address = dp4a(texel, (4 * self.copies) << (8 * channel), self.first.address());
        // SAFETY: A byte picks one of 256 entries, and `new`'s caller keeps them filled.
        unsafe { Shared::at(address).load() }
    }

    #[inline]
    fn segment(self, number: u32) -> u32 {
        let address = dp4a(number, 4 * self.copies, self.first.address());
        // SAFETY: A byte picks one of the last 256 entries, and `new`'s caller keeps them filled.
        unsafe { Shared::at(address + self.copies * (TABLE_BYTES - DECODING_BYTES)).load() }
    }
}

/// The tables where the host put them, for a kernel that looks up too little to pay for a copy.
#[derive(Clone, Copy)]
pub struct GlobalTables(Global<u32>);

impl GlobalTables {
    /// # Safety
    /// `tables` must stay filled, and unwritten.
    #[inline]
    pub unsafe fn new(tables: Global<Tables>) -> Self {
        Self(tables.cast())
    }
}

impl Lookup for GlobalTables {
    #[inline]
    fn light(self, texel: u32, channel: u32) -> f32 {
        // SAFETY: A byte picks one of 256 entries, and `new`'s caller keeps them filled.
        unsafe { self.0.cast().offset(texel >> (8 * channel) & 0xff).load_read_only() }
    }

    #[inline]
    fn segment(self, number: u32) -> u32 {
        // SAFETY: It is one of the segments, and `new`'s caller keeps them filled.
        unsafe { self.0.offset(DECODING_BYTES / 4 + number % SEGMENTS as u32).load_read_only() }
    }
}

/// The tables of a kernel that is not sRGB.
#[derive(Clone, Copy)]
pub struct NoTables;

impl Lookup for NoTables {
    fn light(self, _: u32, _: u32) -> f32 {
        unreachable!("a linear codec looks nothing up")
    }

    fn segment(self, _: u32) -> u32 {
        unreachable!("a linear codec looks nothing up")
    }
}
