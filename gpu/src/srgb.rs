//! The sRGB tables in shared memory.

use oxel_shared::srgb::{Lookup, SEGMENTS, Tables};
use oxel_std::int::dp4a;
use oxel_std::thread::{sync_threads, thread_idx_x};
use oxel_std::warp::{WARP_SIZE, lane_id};
use oxel_std::{Global, Shared};

/// An entry is stored once for each lane, each copy in that lane's own bank, so that no lookups
/// conflict, whatever the picture.
const ENTRY_BYTES: u32 = 4 * WARP_SIZE;
/// The shared memory of the decoding table, which comes first.
pub const DECODING_BYTES: u32 = 256 * ENTRY_BYTES;
/// The shared memory of both tables: 48 KiB, all that a block gets without asking.
pub const TABLE_BYTES: u32 = DECODING_BYTES + SEGMENTS as u32 * ENTRY_BYTES;

/// This lane's copy of the tables.
#[derive(Clone, Copy)]
pub struct LaneTables(Shared<u32>);

impl LaneTables {
    /// The tables that `memory` holds once [`LaneTables::fill`] has run.
    ///
    /// # Safety
    /// No lookup may be made before that, nor in a table that has been overwritten since.
    #[inline]
    pub unsafe fn new(memory: Shared<u8>) -> Self {
        Self(memory.cast().offset(lane_id()))
    }

    /// Copies `tables` into `memory`.
    ///
    /// # Safety
    /// The whole block of `THREADS` threads calls it, with [`TABLE_BYTES`] of `memory`.
    #[inline]
    pub unsafe fn fill<const THREADS: u32>(memory: Shared<u8>, tables: Global<Tables>) {
        const ROUNDS: usize = 6;
        const { assert!(TABLE_BYTES == 16 * ROUNDS as u32 * THREADS) };
        let chunk = |round: usize| thread_idx_x() + round as u32 * THREADS;
        let mut entries = [0; ROUNDS];
        for (round, entry) in entries.iter_mut().enumerate() {
            *entry = tables.cast::<u32>().offset(chunk(round) * 16 / ENTRY_BYTES).load();
        }
        for (round, entry) in entries.into_iter().enumerate() {
            memory.cast().offset(chunk(round)).store([entry; 4]);
        }
        sync_threads();
    }
}

impl Lookup for LaneTables {
    #[inline]
    fn light(self, texel: u32, channel: u32) -> f32 {
        let address = dp4a(texel, ENTRY_BYTES << (8 * channel), self.0.address());
        // SAFETY: A byte picks one of 256 entries, and `new`'s caller keeps them filled.
        unsafe { Shared::at(address).load() }
    }

    #[inline]
    fn segment(self, number: u32) -> u32 {
        let address = dp4a(number, ENTRY_BYTES, self.0.address());
        // SAFETY: A byte picks one of the last 256 entries, and `new`'s caller keeps them filled.
        unsafe { Shared::at(address + TABLE_BYTES - 256 * ENTRY_BYTES).load() }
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
