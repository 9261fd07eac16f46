//! Emulated memory, which checks bounds and tracks which bytes are initialised.

use std::ops::Range;

/// The value that the host reads from uninitialised bytes.
const POISON: u8 = 0xcd;

/// An address space. The high bits of an address identify its allocation. IDs are never reused, so
/// a stray address cannot land in another allocation.
#[derive(Default)]
pub struct CheckedMemory {
    name: &'static str,
    offset_bits: u32,
    allocations: Vec<Allocation>,
}

#[derive(Default)]
struct Allocation {
    bytes: Vec<u8>,
    written: Vec<bool>,
}

impl CheckedMemory {
    pub fn global() -> Self {
        Self { name: "global", offset_bits: 42, allocations: Vec::new() }
    }

    pub fn shared() -> Self {
        Self { name: "shared", offset_bits: 24, allocations: Vec::new() }
    }

    /// Allocates `bytes` bytes and returns their address. An allocation starts in the middle of its
    /// address range, so that an access just before it is reported as a negative offset.
    pub fn alloc(&mut self, bytes: usize) -> Result<u64, String> {
        let middle = 1 << (self.offset_bits - 1);
        let allocation = try_filled_vec(POISON, bytes)
            .zip(try_filled_vec(false, bytes))
            .filter(|_| bytes < middle);
        let (bytes, written) =
            allocation.ok_or_else(|| format!("cannot allocate {bytes} bytes in the emulator"))?;
        self.allocations.push(Allocation { bytes, written });
        Ok((self.allocations.len() as u64) << self.offset_bits | middle as u64)
    }

    pub fn free(&mut self, address: u64) {
        self.allocations[(address >> self.offset_bits) as usize - 1] = Allocation::default();
    }

    /// Fills `bytes` from `address`, and returns whether all of them were initialised.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<bool, String> {
        let (index, range) = self.locate(address, bytes.len())?;
        bytes.copy_from_slice(&self.allocations[index].bytes[range.clone()]);
        Ok(!self.allocations[index].written[range].contains(&false))
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), String> {
        let (index, range) = self.locate(address, bytes.len())?;
        self.allocations[index].bytes[range.clone()].copy_from_slice(bytes);
        self.allocations[index].written[range].fill(true);
        Ok(())
    }

    /// Performs a kernel's load instruction, which must be aligned and read initialised memory.
    pub fn load(&self, address: u64, bytes: &mut [u8]) -> Result<(), String> {
        self.check_alignment(address, bytes.len())?;
        let name = self.name;
        let offset = self.offset(address);
        let uninitialised = || format!("read of uninitialised {name} memory at offset {offset}");
        self.read(address, bytes)?.then_some(()).ok_or_else(uninitialised)
    }

    /// Performs a kernel's store instruction, and returns whether it changed the memory.
    pub fn store(&mut self, address: u64, bytes: &[u8]) -> Result<bool, String> {
        self.check_alignment(address, bytes.len())?;
        let old = &mut [0; 16][..bytes.len()];
        let unchanged = self.read(address, old)? && old == bytes;
        self.write(address, bytes).map(|()| !unchanged)
    }

    fn check_alignment(&self, address: u64, size: usize) -> Result<(), String> {
        let name = self.name;
        let offset = self.offset(address);
        let misaligned = || format!("misaligned {name} access of {size} bytes at offset {offset}");
        (address & (size as u64 - 1) == 0).then_some(()).ok_or_else(misaligned)
    }

    fn offset(&self, address: u64) -> i64 {
        (address & ((1 << self.offset_bits) - 1)) as i64 - (1 << (self.offset_bits - 1))
    }

    fn locate(&self, address: u64, size: usize) -> Result<(usize, Range<usize>), String> {
        let name = self.name;
        let start = self.offset(address);
        let index = ((address >> self.offset_bits) as usize).wrapping_sub(1);
        let location = match self.allocations.get(index).map(|allocation| allocation.bytes.len()) {
            Some(length) if start >= 0 && start as usize + size <= length => {
                return Ok((index, start as usize..start as usize + size));
            }
            Some(length) => format!("offset {start} of a {length}-byte allocation"),
            None => format!("address {address:#x}, which is outside every allocation"),
        };
        Err(format!("out-of-bounds {name} access of {size} bytes at {location}"))
    }
}

fn try_filled_vec<T: Clone>(value: T, length: usize) -> Option<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(length).ok()?;
    values.resize(length, value);
    Some(values)
}
