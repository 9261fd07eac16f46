//! Emulated memory, which checks bounds and tracks which bytes are initialised.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use oxel_std::machine::Space;

use crate::allocation::Allocation;

/// The number of low bits of a global address that hold the offset. The rest identify the
/// allocation.
const GLOBAL_OFFSET_BITS: u32 = 38;
const SHARED_OFFSET_BITS: u32 = 24;

/// An address space. The high bits of an address identify its allocation, so a stray address cannot
/// land in another one. Global IDs are unique in the process, until they wrap around after 2²⁶.
pub struct CheckedMemory {
    space: Space,
    /// The live allocations, sorted by ID.
    allocations: Vec<(u64, Allocation)>,
    freed: HashSet<u64>,
}

/// A range of bytes that lies inside an allocation.
#[derive(Clone)]
pub struct Located {
    /// The allocation's position among the live ones, which does not change during a launch.
    pub allocation: usize,
    pub bytes: Range<usize>,
}

static GLOBAL_ALLOCATIONS: AtomicU64 = AtomicU64::new(0);

pub fn name_of(space: Space) -> &'static str {
    match space {
        Space::Global => "global",
        Space::Shared => "shared",
    }
}

impl CheckedMemory {
    pub fn new(space: Space) -> Self {
        Self { space, allocations: Vec::new(), freed: HashSet::new() }
    }

    fn offset_bits(&self) -> u32 {
        match self.space {
            Space::Global => GLOBAL_OFFSET_BITS,
            Space::Shared => SHARED_OFFSET_BITS,
        }
    }

    /// Returns the offset bits of an allocation's first byte. It is in the middle of the address
    /// range, so that an access just before it is reported as a negative offset.
    fn middle(&self) -> u64 {
        1 << (self.offset_bits() - 1)
    }

    fn find(&self, id: u64) -> Result<usize, usize> {
        self.allocations.binary_search_by_key(&id, |(id, _)| *id)
    }

    /// Allocates `bytes` bytes and returns their address.
    pub fn alloc(&mut self, bytes: usize) -> Result<u64, String> {
        let allocation = ((bytes as u64) < self.middle()).then(|| Allocation::new(bytes)).flatten();
        let allocation =
            allocation.ok_or_else(|| format!("cannot allocate {bytes} bytes in the emulator"))?;
        loop {
            let id = 1 + match self.space {
                Space::Global => {
                    let count = GLOBAL_ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
                    count % (u64::MAX >> GLOBAL_OFFSET_BITS)
                }
                Space::Shared => self.allocations.len() as u64,
            };
            if let Err(index) = self.find(id) {
                self.allocations.insert(index, (id, allocation));
                return Ok(id << self.offset_bits() | self.middle());
            }
        }
    }

    pub fn free(&mut self, address: u64) {
        if let Ok(index) = self.find(address >> self.offset_bits()) {
            self.freed.insert(self.allocations.remove(index).0);
        }
    }

    pub fn allocation(&mut self, located: &Located) -> &mut Allocation {
        &mut self.allocations[located.allocation].1
    }

    pub fn allocations(&mut self) -> impl Iterator<Item = &mut Allocation> {
        self.allocations.iter_mut().map(|(_, allocation)| allocation)
    }

    /// Finds the bytes that one instruction accesses, which must be aligned to their size.
    #[inline]
    pub fn locate_aligned(&self, address: u64, size: usize) -> Result<Located, String> {
        if address & (size as u64 - 1) == 0 {
            return self.locate(address, size);
        }
        let (name, offset) = (name_of(self.space), self.offset(address));
        Err(format!("misaligned {name} access of {size} bytes at offset {offset}"))
    }

    #[inline]
    pub fn locate(&self, address: u64, size: usize) -> Result<Located, String> {
        let start = self.offset(address) as usize;
        match (self.find(address >> self.offset_bits()), start.checked_add(size)) {
            (Ok(allocation), Some(end)) if end <= self.allocations[allocation].1.len() => {
                Ok(Located { allocation, bytes: start..end })
            }
            _ => Err(self.describe_miss(address, size)),
        }
    }

    /// Returns the address of the byte at a host pointer, if it is in or next to an allocation.
    pub fn address_of(&self, pointer: *mut u8) -> Option<u64> {
        self.allocations.iter().find_map(|(id, allocation)| {
            let start = id << self.offset_bits() | self.middle();
            Some(start.wrapping_add_signed(allocation.offset_of(pointer)? as i64))
        })
    }

    fn offset(&self, address: u64) -> i64 {
        (address & ((1 << self.offset_bits()) - 1)) as i64 - self.middle() as i64
    }

    #[cold]
    fn describe_miss(&self, address: u64, size: usize) -> String {
        let access = format!("{} access of {size} bytes", name_of(self.space));
        let offset = self.offset(address);
        let id = address >> self.offset_bits();
        let was_allocated = (1..=GLOBAL_ALLOCATIONS.load(Ordering::Relaxed)).contains(&id);
        match self.find(id) {
            Ok(index) => {
                let length = self.allocations[index].1.len();
                format!("out-of-bounds {access} at offset {offset} of a {length}-byte allocation")
            }
            Err(_) if self.freed.contains(&id) => {
                format!("use after free: {access} at offset {offset} of a freed allocation")
            }
            Err(_) if self.space == Space::Global && was_allocated => {
                format!("{access} at offset {offset} of a buffer that belongs to another emulator")
            }
            Err(_) => format!(
                "out-of-bounds {access} at address {address:#x}, which is outside every allocation"
            ),
        }
    }
}
