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

    pub fn alloc(&mut self, bytes: usize) -> u64 {
        self.allocations
            .push(Allocation { bytes: vec![POISON; bytes], written: vec![false; bytes] });
        (self.allocations.len() as u64) << self.offset_bits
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
        let unwritten =
            || format!("read of {} memory that nothing wrote, at {address:#x}", self.name);
        self.read(address, bytes)?.then_some(()).ok_or_else(unwritten)
    }

    /// A write by one instruction of a kernel.
    pub fn store(&mut self, address: u64, bytes: &[u8]) -> Result<(), String> {
        self.check_alignment(address, bytes.len())?;
        self.write(address, bytes)
    }

    fn check_alignment(&self, address: u64, size: usize) -> Result<(), String> {
        let misaligned =
            || format!("misaligned {} access of {size} bytes at {address:#x}", self.name);
        (address & (size as u64 - 1) == 0).then_some(()).ok_or_else(misaligned)
    }

    fn locate(&self, address: u64, size: usize) -> Result<(usize, Range<usize>), String> {
        let index = ((address >> self.offset_bits) as usize).wrapping_sub(1);
        let start = (address & ((1 << self.offset_bits) - 1)) as usize;
        let length = self.allocations.get(index).map_or(0, |allocation| allocation.bytes.len());
        if start + size > length {
            let name = self.name;
            return Err(format!(
                "out-of-bounds {name} access of {size} bytes at offset {start} of {length}"
            ));
        }
        Ok((index, start..start + size))
    }
}
