//! Detects data races: two accesses to one byte, of which one writes and one is not atomic, where
//! neither happens before the other.
//!
//! Each access is checked against all the earlier ones that could matter. A race is therefore found
//! whichever of its two accesses runs first.

mod history;
mod order;

use oxel_std::machine::{self, Space};

pub use self::history::{Access, AccessKind};
use self::history::{CELL_BYTES, History};
pub use self::order::{Location, Order};
use crate::RESIDENT_BLOCKS;
use crate::memory::{Located, name_of};
use crate::position::ThreadId;

/// Histories are allocated in pages of this many cells, when one of them is first accessed.
const PAGE_CELLS: usize = 64;

/// The histories of one address space, by allocation and then by page.
#[derive(Default)]
struct Histories(Vec<Vec<Option<Box<[History; PAGE_CELLS]>>>>);

impl Histories {
    #[inline]
    fn cell(&mut self, allocation: usize, cell: usize) -> &mut History {
        let page = grown(grown(&mut self.0, allocation), cell / PAGE_CELLS);
        let new_page = || Box::new(std::array::from_fn(|_| History::default()));
        &mut page.get_or_insert_with(new_page)[cell % PAGE_CELLS]
    }
}

#[inline]
fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if index >= items.len() {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}

pub struct RaceDetector {
    pub order: Order,
    global: Histories,
    shared: [Histories; RESIDENT_BLOCKS as usize],
    /// For each resident block, the global cells to settle when it exits.
    crowded: [Vec<(usize, usize)>; RESIDENT_BLOCKS as usize],
    /// Whether the launch has read uninitialised memory. The values that it computes are then
    /// meaningless, so only a race that explains such a read is reported.
    has_read_uninitialised: bool,
}

/// An access that races with an earlier one.
pub struct Race {
    space: Space,
    offset: usize,
    new: Access,
    pub old: Access,
}

impl RaceDetector {
    pub fn new(grid_counter: Option<u64>) -> Self {
        Self {
            order: Order::new(grid_counter),
            global: Histories::default(),
            shared: Default::default(),
            crowded: Default::default(),
            has_read_uninitialised: false,
        }
    }

    /// Checks and records an access by `thread`.
    #[inline]
    pub fn access(
        &mut self,
        thread: ThreadId,
        (space, located): (Space, &Located),
        kind: AccessKind,
        is_uninitialised: bool,
    ) -> Result<(), Box<Race>> {
        let Located { allocation, ref bytes } = *located;
        let Self { order, has_read_uninitialised, .. } = self;
        *has_read_uninitialised |= is_uninitialised;
        let (stamp, site) = (order.stamp(thread), machine::site());
        let mut start = bytes.start;
        while start < bytes.end {
            let cell = start / CELL_BYTES;
            let end = bytes.end.min((cell + 1) * CELL_BYTES);
            let bytes = u16::MAX >> (CELL_BYTES - (end - start)) << (start % CELL_BYTES);
            let new = Access { stamp, site, kind, bytes, is_uninitialised };
            let history = match space {
                Space::Global => self.global.cell(allocation, cell),
                Space::Shared => self.shared[thread.slot].cell(allocation, cell),
            };
            // Only this block can reach its shared memory, so a barrier orders all that came
            // before.
            if space == Space::Shared && history.time < order.barrier(thread.slot) {
                history.clear();
            }
            let is_harmless = |old: &Access| {
                let is_orderable = old.kind != AccessKind::ReadOnly && kind != AccessKind::ReadOnly;
                is_orderable && order.is_before(old.stamp, thread)
                    || *has_read_uninitialised && !old.is_uninitialised
            };
            if let Some(old) = history.find_race(&new, is_harmless) {
                let offset = cell * CELL_BYTES + (old.bytes & bytes).trailing_zeros() as usize;
                return Err(Box::new(Race { space, offset, new, old }));
            }
            if history.add(new) && space == Space::Global {
                self.crowded[thread.slot].push((allocation, cell));
            }
            start = end;
        }
        Ok(())
    }

    pub fn end_block(&mut self, slot: usize, block: u32) {
        let crowded = &mut self.crowded[slot];
        if !self.order.has_released(slot) {
            for &(allocation, cell) in &*crowded {
                self.global.cell(allocation, cell).settle(block);
            }
        }
        crowded.clear();
    }
}

impl Race {
    /// Describes both accesses. `other` names the thread that made the earlier one.
    pub fn describe(&self, other: &str) -> String {
        let Self { space, offset, new, old } = self;
        let memory = format!("{} memory at offset {offset}", name_of(*space));
        let kinds = [new.kind, old.kind];
        let (fault, advice) = if kinds.contains(&AccessKind::ReadOnly) {
            ("`load_read_only` of written", "use `load`, after a barrier")
        } else if kinds.iter().all(|&kind| kind >= AccessKind::AtomicRead) {
            ("data race on", "a block-scoped atomic is not atomic for another block")
        } else {
            ("data race on", "no barrier or release-acquire pair orders them")
        };
        let [new, old] = [new, old].map(|access| {
            let atomic = if access.kind >= AccessKind::AtomicRead { "an atomic" } else { "a" };
            let verb = if access.kind.writes() { "write" } else { "read" };
            format!("{atomic} {verb} at {}", access.site)
        });
        format!("{fault} {memory}: {new}, and {old} by {other}; {advice}")
    }
}
