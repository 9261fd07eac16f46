//! What a resident block holds: its shared memory, and what its threads have in flight.

use std::collections::{HashMap, VecDeque};

use oxel_std::machine::{LaneWords, Site, Space};
use oxel_std::warp::WARP_SIZE;

use crate::MAX_SHARED_BYTES;
use crate::memory::CheckedMemory;

/// The maximum total size of a kernel's shared arrays, on any GPU.
const MAX_ARRAY_BYTES: usize = 48 << 10;

/// An asynchronous copy that has read its source, and writes when its thread waits for it.
pub struct PendingCopy {
    pub destination: u32,
    pub value: [u8; 16],
    pub bytes: usize,
    pub site: Site,
}

#[derive(Default)]
struct InFlight {
    /// The words that the thread has offered to a gather.
    offered: LaneWords,
    /// Those that its latest finished gather took.
    taken: LaneWords,
    /// Its asynchronous copies, oldest first. `None` ends a group.
    copies: VecDeque<Option<PendingCopy>>,
}

pub struct BlockState {
    pub memory: CheckedMemory,
    /// The address of the dynamic shared memory.
    pub dynamic: u32,
    /// The address of each shared array, keyed by the ID of its declaration.
    arrays: HashMap<u64, u32>,
    /// The number of bytes still available for more arrays.
    free_bytes: usize,
    /// By rank. It grows when a thread first needs its entry.
    threads: Vec<InFlight>,
}

impl Default for BlockState {
    fn default() -> Self {
        let memory = CheckedMemory::new(Space::Shared);
        Self { memory, dynamic: 0, arrays: HashMap::new(), free_bytes: 0, threads: Vec::new() }
    }
}

impl BlockState {
    /// Creates a block whose shared memory is uninitialised.
    pub fn new(dynamic_bytes: usize) -> Result<Self, String> {
        let free_bytes = MAX_ARRAY_BYTES.min(MAX_SHARED_BYTES - dynamic_bytes);
        let mut block = Self { free_bytes, ..Self::default() };
        block.dynamic = block.memory.alloc(dynamic_bytes)? as u32;
        Ok(block)
    }

    /// Returns the address of a shared array, which the first call allocates.
    pub fn array(&mut self, id: u64, bytes: usize) -> Result<u32, String> {
        if let Some(&address) = self.arrays.get(&id) {
            return Ok(address);
        }
        let free_bytes = self.free_bytes;
        self.free_bytes = free_bytes.checked_sub(bytes.next_multiple_of(16)).ok_or_else(|| {
            format!(
                "a shared array of {bytes} bytes does not fit in the remaining {free_bytes} bytes \
                 of shared memory"
            )
        })?;
        let address = self.memory.alloc(bytes)? as u32;
        self.arrays.insert(id, address);
        Ok(address)
    }

    fn thread(&mut self, rank: u32) -> &mut InFlight {
        self.threads.resize_with(self.threads.len().max(rank as usize + 1), InFlight::default);
        &mut self.threads[rank as usize]
    }

    pub fn offer(&mut self, rank: u32, words: LaneWords) {
        self.thread(rank).offered = words;
    }

    /// Fixes the words of the gather that `lanes` of the warp of `rank` have all reached. A lane
    /// that runs on can then offer new ones before the others have read these.
    pub fn finish_gather(&mut self, rank: u32, lanes: u32) {
        for lane in (0..WARP_SIZE).filter(|lane| lanes >> lane & 1 == 1) {
            let thread = self.thread(rank / WARP_SIZE * WARP_SIZE + lane);
            thread.taken = thread.offered;
        }
    }

    /// Returns the words of the gather that `lanes` of the warp of `rank` have finished.
    pub fn gathered(&self, rank: u32, lanes: u32) -> [Option<LaneWords>; 32] {
        let warp = &self.threads[(rank / WARP_SIZE * WARP_SIZE) as usize..];
        std::array::from_fn(|lane| (lanes >> lane & 1 == 1).then(|| warp[lane].taken))
    }

    pub fn add_copy(&mut self, rank: u32, copy: PendingCopy) {
        self.thread(rank).copies.push_back(Some(copy));
    }

    pub fn commit_copies(&mut self, rank: u32) {
        self.thread(rank).copies.push_back(None);
    }

    /// Removes and returns a thread's committed copies, except for the latest `pending` groups.
    pub fn take_copies(&mut self, rank: u32, pending: usize) -> Vec<PendingCopy> {
        let copies = &mut self.thread(rank).copies;
        let last_end =
            (0..copies.len()).rev().filter(|&index| copies[index].is_none()).nth(pending);
        copies.drain(..last_end.map_or(0, |end| end + 1)).flatten().collect()
    }
}
