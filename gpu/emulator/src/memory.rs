//! Memory that knows its bounds and what has been written.

use std::ops::Range;

/// What the host reads where nothing was written.
const POISON: u8 = 0xcd;

/// An address space. The high bits of an address number its allocation, and no number is used
/// twice, so a stray address cannot land in another one.
#[derive(Default)]
pub struct Memory {
    name: &'static str,
    offset_bits: u32,
    allocations: Vec<Allocation>,
}

#[derive(Default)]
struct Allocation {
    bytes: Vec<u8>,
    written: Vec<bool>,
}

impl Memory {
    pub fn global() -> Self {
        Self { name: "global", offset_bits: 42, allocations: Vec::new() }
    }

    pub fn shared() -> Self {
        Self { name: "shared", offset_bits: 24, allocations: Vec::new() }
    }

    /// An allocation starts in the middle of its addresses, so that an access before it is told as
    /// one.
    pub fn alloc(&mut self, bytes: usize) -> Result<u64, String> {
        let middle = 1 << (self.offset_bits - 1);
        let allocation = filled(POISON, bytes).zip(filled(false, bytes)).filter(|_| bytes < middle);
        let (bytes, written) =
            allocation.ok_or_else(|| format!("cannot allocate {bytes} bytes in the emulator"))?;
        self.allocations.push(Allocation { bytes, written });
        Ok((self.allocations.len() as u64) << self.offset_bits | middle as u64)
    }

    pub fn free(&mut self, address: u64) {
        self.allocations[(address >> self.offset_bits) as usize - 1] = Allocation::default();
    }

    /// Returns whether all the bytes had been written.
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

    /// A read by one instruction of a kernel.
    pub fn load(&self, address: u64, bytes: &mut [u8]) -> Result<(), String> {
        self.check_alignment(address, bytes.len())?;
        let (name, offset) = (self.name, self.offset(address));
        let unwritten = || format!("read of {name} memory that nothing wrote, {offset} bytes in");
        self.read(address, bytes)?.then_some(()).ok_or_else(unwritten)
    }

    /// A write by one instruction of a kernel. Returns whether it changed anything.
    pub fn store(&mut self, address: u64, bytes: &[u8]) -> Result<bool, String> {
        self.check_alignment(address, bytes.len())?;
        let old = &mut [0; 16][..bytes.len()];
        let same = self.read(address, old)? && old == bytes;
        self.write(address, bytes).map(|()| !same)
    }

    fn check_alignment(&self, address: u64, size: usize) -> Result<(), String> {
        let (name, offset) = (self.name, self.offset(address));
        let misaligned = || format!("misaligned {name} access of {size} bytes at offset {offset}");
        (address & (size as u64 - 1) == 0).then_some(()).ok_or_else(misaligned)
    }

    fn offset(&self, address: u64) -> i64 {
        (address & ((1 << self.offset_bits) - 1)) as i64 - (1 << (self.offset_bits - 1))
    }

    fn locate(&self, address: u64, size: usize) -> Result<(usize, Range<usize>), String> {
        let (name, start) = (self.name, self.offset(address));
        let index = ((address >> self.offset_bits) as usize).wrapping_sub(1);
        let place = match self.allocations.get(index).map(|allocation| allocation.bytes.len()) {
            Some(length) if start >= 0 && start as usize + size <= length => {
                return Ok((index, start as usize..start as usize + size));
            }
            Some(length) => format!("offset {start} of {length}"),
            None => format!("{address:#x}, which is in no allocation"),
        };
        Err(format!("out-of-bounds {name} access of {size} bytes at {place}"))
    }
}

fn filled<T: Clone>(value: T, length: usize) -> Option<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(length).ok()?;
    values.resize(length, value);
    Some(values)
}
