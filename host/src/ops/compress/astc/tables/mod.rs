//! Computes the tables that the ASTC encoder reads, whose layout `oxel_shared` defines.

mod grids;
mod modes;
mod patterns;
mod ranges;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::{NoUninit, Pod, cast_slice, pod_read_unaligned};
use glam::UVec2;
use oxel_shared::compress::astc::tables::{Directory, Table};

use self::modes::ModeList;

/// The tables for one block size.
pub struct Tables {
    pub bytes: Vec<u8>,
    pub directory: Directory,
    /// The number of words of working memory that any fit needs, with three channels and with four.
    pub fit_words: [u32; 2],
}

impl Tables {
    /// Returns the tables for modes with up to `max_partitions` partitions. They take milliseconds
    /// to compute, so they are kept for the other textures of a batch.
    pub fn shared(block: UVec2, max_partitions: u32) -> Arc<Self> {
        static KEPT: Mutex<BTreeMap<[u32; 3], Arc<Tables>>> = Mutex::new(BTreeMap::new());
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = kept.entry([block.x, block.y, max_partitions]);
        entry.or_insert_with(|| Arc::new(Self::new(block, max_partitions))).clone()
    }

    fn new(block: UVec2, max_partitions: u32) -> Self {
        let mut buffer = Buffer(ranges::tables());
        let sizes = modes::grid_sizes(block);
        let grids = Vec::from_iter(sizes.iter().map(|&size| grids::grid(block, size, &mut buffer)));
        let lists = [3, 4].map(|channels| ModeList::new(block, &sizes, channels, max_partitions));
        let patterns = [2, 3].map(|partitions| {
            patterns::patterns(block, partitions, partitions <= max_partitions, &mut buffer)
        });
        let directory = Directory {
            width: block.x,
            height: block.y,
            grids: buffer.append(&grids),
            grid_count: grids.len() as u32,
            bases: block.to_array().map(|side| buffer.append(&grids::bases(side))),
            opaque_modes: lists[0].append_to(&mut buffer),
            alpha_modes: lists[1].append_to(&mut buffer),
            patterns: buffer.append(&patterns),
            finest_mode: lists[1].finest(),
        };
        let fit_words = [lists[0].fit_words(&directory, 3), lists[1].fit_words(&directory, 4)];
        // The padding lets the compiler drop the bounds checks of 16-bit offsets.
        buffer.0.resize(buffer.0.len().max(1 << 16), 0);
        Self { bytes: buffer.0, directory, fit_words }
    }

    #[inline(always)]
    pub fn reader(&self) -> Reader<'_> {
        assert!(self.bytes.len() >= 1 << 16);
        Reader(&self.bytes)
    }
}

/// Reads the tables in host memory.
#[derive(Clone, Copy)]
pub struct Reader<'a>(&'a [u8]);

impl Table for Reader<'_> {
    #[inline(always)]
    fn read<T: Pod>(self, offset: u32) -> T {
        pod_read_unaligned(&self.0[offset as usize..offset as usize + size_of::<T>()])
    }
}

struct Buffer(Vec<u8>);

impl Buffer {
    /// Appends `items` at a multiple of 16 bytes, and returns their offset.
    fn append<T: NoUninit>(&mut self, items: &[T]) -> u32 {
        let offset = self.0.len().next_multiple_of(16);
        self.0.resize(offset, 0);
        self.0.extend_from_slice(cast_slice(items));
        offset as u32
    }
}
