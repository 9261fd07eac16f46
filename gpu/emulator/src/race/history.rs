//! The accesses to 16 bytes of memory that a later access could race with.

use oxel_std::machine::Site;

use super::order::{Stamp, Time};

pub const CELL_BYTES: usize = 16;
/// A history of this many records is searched for redundant ones before it grows.
const CROWDED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessKind {
    Write,
    Read,
    /// `load_read_only`, which conflicts with every write in the launch, however it is ordered.
    ReadOnly,
    /// `load_racing`, which conflicts with nothing and is never recorded.
    Racing,
    AtomicRead,
    AtomicWrite,
    BlockAtomicRead,
    BlockAtomicWrite,
}

use AccessKind::*;

impl AccessKind {
    const fn bit(self) -> u8 {
        1 << self as u8
    }

    /// Returns the bits of the kinds that must be ordered with this one. A block-scoped atomic
    /// counts as non-atomic for another block.
    #[inline]
    const fn conflicts(self, is_same_block: bool) -> u8 {
        let writes = Write.bit() | AtomicWrite.bit() | BlockAtomicWrite.bit();
        let device_atomics = AtomicRead.bit() | AtomicWrite.bit();
        let atomics = device_atomics | BlockAtomicRead.bit() | BlockAtomicWrite.bit();
        let compatible = if is_same_block { atomics } else { device_atomics };
        let with_writes = if self.bit() & writes != 0 { u8::MAX } else { writes };
        if self.bit() & compatible != 0 { with_writes & !compatible } else { with_writes }
    }

    pub fn writes(self) -> bool {
        matches!(self, Write | AtomicWrite | BlockAtomicWrite)
    }
}

#[derive(Clone, Copy)]
pub struct Access {
    pub stamp: Stamp,
    pub site: Site,
    pub kind: AccessKind,
    /// One bit for each byte of the cell that was accessed.
    pub bytes: u16,
    /// Whether the access found memory that nothing had written, or whose copy had not finished.
    pub is_uninitialised: bool,
}

impl Access {
    fn key(&self) -> (u32, u16, AccessKind, bool) {
        (self.stamp.block, self.stamp.rank, self.kind, self.is_uninitialised)
    }
}

#[derive(Default)]
pub struct History {
    /// The latest plain write of each byte, and then the other accesses since, oldest first.
    accesses: Vec<Access>,
    /// The time of the latest access.
    pub time: Time,
    /// The block of every access, if they are all from one.
    only_block: Option<u32>,
    /// The number of plain writes in `accesses`.
    writes: u8,
    /// The bits of the kinds that follow the plain writes.
    other_kinds: u8,
    /// The bytes with a read that every later write races with. Further reads need no record.
    settled_reads: u16,
    /// Likewise for atomic writes, and every later access that is not atomic.
    settled_atomics: u16,
}

impl History {
    pub fn clear(&mut self) {
        self.accesses.clear();
        *self = Self { accesses: std::mem::take(&mut self.accesses), ..Self::default() };
    }

    /// Returns an earlier access that races with `new`. `is_before` tells whether an access happens
    /// before `new`.
    #[inline]
    pub fn find_race(
        &self,
        new: &Access,
        mut is_before: impl FnMut(&Access) -> bool,
    ) -> Option<Access> {
        let block = new.stamp.block;
        let may_conflict = self.other_kinds & new.kind.conflicts(self.only_block == Some(block));
        let count = if may_conflict == 0 { self.writes.into() } else { self.accesses.len() };
        self.accesses[..count].iter().copied().find(|old| {
            old.bytes & new.bytes != 0
                && old.kind.bit() & new.kind.conflicts(old.stamp.block == block) != 0
                && !is_before(old)
        })
    }

    /// Records an access. Returns whether the history has grown enough to be worth settling.
    #[inline]
    pub fn add(&mut self, new: Access) -> bool {
        self.time = new.stamp.time;
        let block = Some(new.stamp.block);
        self.only_block = block.filter(|_| self.accesses.is_empty() || self.only_block == block);
        let settled = match new.kind {
            Write => {
                self.overwrite(new);
                return false;
            }
            Read | ReadOnly => self.settled_reads,
            AtomicWrite => self.settled_atomics,
            Racing | AtomicRead | BlockAtomicRead | BlockAtomicWrite => 0,
        };
        if new.bytes & !settled == 0 {
            return false;
        }
        if new.kind == ReadOnly {
            self.settled_reads |= new.bytes;
        }
        if let Some(last) = self.accesses.last_mut().filter(|last| last.key() == new.key()) {
            if last.bytes & !new.bytes == 0 {
                *last = new;
                return false;
            }
            if last.stamp.time == new.stamp.time && std::ptr::eq(last.site, new.site) {
                last.bytes |= new.bytes;
                return false;
            }
        }
        let length = self.accesses.len();
        let is_full = length == self.accesses.capacity();
        if is_full && length >= CROWDED {
            self.keep_latest_of_each_thread();
        }
        self.other_kinds |= new.kind.bit();
        self.push(new);
        is_full && length > 0
    }

    /// Appends an access. At first there is room only for the accesses that would fill the cell.
    #[inline]
    fn push(&mut self, new: Access) {
        if self.accesses.capacity() == 0 {
            self.accesses.reserve_exact((CELL_BYTES / new.bytes.count_ones() as usize).min(4));
        }
        self.accesses.push(new);
    }

    /// Replaces the accesses to the bytes of a plain write. They all happen before it, so whatever
    /// races with one of them races with the write too.
    fn overwrite(&mut self, new: Access) {
        let (mut writes, mut other_kinds) = (0, 0);
        self.accesses.retain_mut(|old| {
            old.bytes &= !new.bytes;
            if old.bytes != 0 && old.kind == Write {
                writes += 1;
            } else if old.bytes != 0 {
                other_kinds |= old.kind.bit();
            }
            old.bytes != 0
        });
        self.push(new);
        self.accesses[usize::from(writes)..].rotate_right(1);
        (self.writes, self.other_kinds) = (writes + 1, other_kinds);
    }

    #[cold]
    fn keep_latest_of_each_thread(&mut self) {
        let mut others = self.accesses.split_off(self.writes.into());
        others.reverse();
        others.sort_by_key(Access::key);
        others.dedup_by(|earlier, later| {
            earlier.key() == later.key() && earlier.bytes & !later.bytes == 0
        });
        // Leave room for as many again, so that the sort's cost is spread over them.
        self.accesses.reserve(2 * others.len());
        self.accesses.extend(others.into_iter().rev());
    }

    /// Drops the records that those of `block` make redundant. That block must have exited without
    /// releasing anything, so that no later access is ordered after any of its own.
    pub fn settle(&mut self, block: u32) {
        let (mut reads, mut atomics) = (0, 0);
        self.accesses.retain(|access| {
            let settled = match access.kind {
                Read if access.stamp.block == block && !access.is_uninitialised => &mut reads,
                AtomicWrite if access.stamp.block == block => &mut atomics,
                _ => return true,
            };
            let is_new = access.bytes & !*settled != 0;
            *settled |= access.bytes;
            is_new
        });
        self.accesses.shrink_to_fit();
        self.settled_reads |= reads;
        self.settled_atomics |= atomics;
    }
}
