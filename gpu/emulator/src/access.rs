//! The running thread's memory accesses, with all of their checks.

use std::cell::RefMut;
use std::sync::atomic::Ordering;

use oxel_std::machine::{self, Atomic, AtomicAddress, Exposure, Scope, Space};

use crate::allocation::ByteState;
use crate::block_state::PendingCopy;
use crate::fault;
use crate::machine::EmulatedGpu;
use crate::memory::{CheckedMemory, Located, name_of};
use crate::race::{AccessKind, Location};

/// A failed check: its message, which includes the source location.
pub type Checked<T> = Result<T, String>;

impl EmulatedGpu {
    fn memory(&self, space: Space) -> RefMut<'_, CheckedMemory> {
        match space {
            Space::Global => self.global.borrow_mut(),
            Space::Shared => RefMut::map(self.block(), |block| &mut block.memory),
        }
    }

    /// Checks an access to bytes that were in `state` before it.
    #[inline]
    fn check(&self, at: (Space, &Located), kind: AccessKind, state: ByteState) -> Checked<()> {
        let is_uninitialised = state != ByteState::Written;
        if let Some(races) = self.races.as_ref().filter(|_| kind != AccessKind::Racing) {
            let found = races.borrow_mut().access(self.thread(), at, kind, is_uninitialised);
            found.map_err(|race| {
                // The race explains any read of uninitialised memory, so it is the one to report.
                self.deferred_fault.take();
                race.describe(&self.name_thread(race.old.stamp.block, race.old.stamp.rank.into()))
            })?;
        }
        if is_uninitialised { self.report_state(at, state) } else { Ok(()) }
    }

    #[cold]
    fn report_state(&self, (space, at): (Space, &Located), state: ByteState) -> Checked<()> {
        let memory = format!("{} memory at offset {}", name_of(space), at.bytes.start);
        let fault = fault::here(match state {
            ByteState::InFlight => {
                format!("access to {memory} before `async_copy::wait` has finished the copy to it")
            }
            _ => format!("read of uninitialised {memory}"),
        });
        if self.races.is_none() {
            return Err(fault);
        }
        // The write may belong to a thread that has not run yet. Carry on, so that the race is
        // reported on this seed as it is on those where the write comes first.
        let position = self.running.get().position;
        self.deferred_fault.borrow_mut().get_or_insert_with(|| fault::describe(position, &fault));
        Ok(())
    }

    #[inline]
    pub fn read(&self, space: Space, at: u64, bytes: &mut [u8], kind: AccessKind) -> Checked<()> {
        let mut memory = self.memory(space);
        let located = memory.locate_aligned(at, bytes.len()).map_err(fault::here)?;
        let state = memory.allocation(&located).read(located.bytes.start, bytes);
        if state != ByteState::Written {
            // The kernel keeps running after this fault. Return zeros, because a poison value used
            // as a loop count could keep it running for hours.
            bytes.fill(0);
        }
        self.check((space, &located), kind, state)
    }

    /// Returns whether the write changed the memory.
    #[inline]
    pub fn write(&self, space: Space, at: u64, bytes: &[u8], kind: AccessKind) -> Checked<bool> {
        let mut memory = self.memory(space);
        let located = memory.locate_aligned(at, bytes.len()).map_err(fault::here)?;
        let old = &mut [0; 16][..bytes.len()];
        let state = memory.allocation(&located).read(located.bytes.start, old);
        self.check_write(&mut memory, (space, &located), kind, state)?;
        memory.allocation(&located).write(located.bytes.start, bytes);
        Ok(state != ByteState::Written || old != bytes)
    }

    #[inline]
    fn check_write(
        &self,
        memory: &mut CheckedMemory,
        at @ (_, located): (Space, &Located),
        kind: AccessKind,
        state: ByteState,
    ) -> Checked<()> {
        if memory.allocation(located).is_in_slice(&located.bytes) {
            let offset = located.bytes.start;
            return Err(fault::here(format!(
                "write to global memory at offset {offset}, which the kernel also takes as a slice"
            )));
        }
        self.check(at, kind, if state == ByteState::InFlight { state } else { ByteState::Written })
    }

    /// Returns the old value's bits, and whether the operation changed the memory.
    ///
    /// # Safety
    /// A pointer must be valid for the access.
    pub unsafe fn update(
        &self,
        Atomic { address, bytes, scope, order, reads, .. }: Atomic,
        update: &dyn Fn(u64, Space) -> Option<u64>,
    ) -> Checked<(u64, bool)> {
        let thread = self.thread();
        let address = self.resolve(address);
        let (space, location): (_, Location) = match address {
            AtomicAddress::Handle(Space::Global, at) => (Space::Global, (at, None)),
            AtomicAddress::Handle(Space::Shared, at) => (Space::Shared, (at, Some(thread.slot))),
            AtomicAddress::Pointer(pointer) if crate::statics::is_shared(pointer) => {
                (Space::Shared, (pointer.addr() as u64, Some(thread.slot)))
            }
            AtomicAddress::Pointer(pointer) => (Space::Global, (pointer.addr() as u64, None)),
        };
        let scope = if space == Space::Shared { Scope::Block } else { scope };
        let [read_kind, write_kind] = match scope {
            Scope::Block => [AccessKind::BlockAtomicRead, AccessKind::BlockAtomicWrite],
            _ => [AccessKind::AtomicRead, AccessKind::AtomicWrite],
        };
        self.synchronise(|happens_before| {
            // A GPU runs a fence first, whose scope is at least the device.
            if order == Ordering::SeqCst {
                happens_before.fence(thread, Scope::Device);
            }
            if reads {
                happens_before.read_atomic(thread, location, scope, order);
            }
        });

        let mut old = [0; 8];
        let new;
        let has_changed;
        match address {
            AtomicAddress::Handle(space, at) => {
                let mut memory = self.memory(space);
                let located = memory.locate_aligned(at, bytes).map_err(fault::here)?;
                let start = located.bytes.start;
                let state = memory.allocation(&located).read(start, &mut old[..bytes]);
                new = update(u64::from_le_bytes(old), space).map(u64::to_le_bytes);
                if new.is_none() || reads && state != ByteState::Written {
                    self.check((space, &located), read_kind, state)?;
                }
                if let Some(new) = new {
                    self.check_write(&mut memory, (space, &located), write_kind, state)?;
                    memory.allocation(&located).write(start, &new[..bytes]);
                }
                has_changed = new.is_some_and(|new| new != old || state != ByteState::Written);
            }
            // SAFETY: The caller guarantees that the pointer is valid, and no other kernel is
            // running.
            AtomicAddress::Pointer(pointer) => unsafe {
                pointer.copy_to(old.as_mut_ptr(), if reads { bytes } else { 0 });
                new = update(u64::from_le_bytes(old), space).map(u64::to_le_bytes);
                new.inspect(|new| pointer.copy_from(new.as_ptr(), bytes));
                has_changed = new.is_some_and(|new| new != old);
            },
        }
        if new.is_some() {
            self.synchronise(|each| each.write_atomic(thread, location, (scope, order), reads));
        }
        Ok((u64::from_le_bytes(old), has_changed))
    }

    /// Turns a pointer into a handle's address, unless it points to a static or a local variable.
    fn resolve(&self, address: AtomicAddress) -> AtomicAddress {
        let AtomicAddress::Pointer(pointer) = address else { return address };
        let handle =
            |space| Some(AtomicAddress::Handle(space, self.memory(space).address_of(pointer)?));
        handle(Space::Global).or_else(|| handle(Space::Shared)).unwrap_or(address)
    }

    pub fn pointer(
        &self,
        space: Space,
        at: u64,
        bytes: usize,
        usage: Exposure,
    ) -> Checked<*mut u8> {
        let mut memory = self.memory(space);
        let located = memory.locate(at, bytes).map_err(fault::here)?;
        let range = located.bytes.clone();
        let allocation = memory.allocation(&located);
        let pointer = allocation.pointer(range.start);
        match usage {
            Exposure::Read => {
                self.check((space, &located), AccessKind::Read, allocation.state(range))?
            }
            Exposure::Write => {
                allocation.set_state(range, ByteState::Written);
                self.check_write(
                    &mut memory,
                    (space, &located),
                    AccessKind::Write,
                    ByteState::Written,
                )?;
            }
            Exposure::Slice => {
                if let Some(offset) = allocation.lend_slice(range) {
                    return Err(fault::here(format!(
                        "a slice argument has uninitialised global memory at offset {offset}"
                    )));
                }
            }
            Exposure::ConstPointer => {}
            _ => allocation.expose(),
        }
        Ok(pointer)
    }

    pub fn start_copy(&self, destination: u32, source: u64, bytes: usize) -> Checked<PendingCopy> {
        let mut value = [0; 16];
        self.read(Space::Global, source, &mut value[..bytes], AccessKind::Read)?;
        self.write(Space::Shared, destination.into(), &value[..bytes], AccessKind::Write)?;
        self.set_shared_state(destination, bytes, ByteState::InFlight)?;
        Ok(PendingCopy { destination, value, bytes, site: machine::site() })
    }

    /// Writes the copy again, so that other threads must be ordered after the wait.
    pub fn finish_copy(&self, copy: &PendingCopy) -> Checked<()> {
        let PendingCopy { destination, ref value, bytes, site } = *copy;
        machine::set_site(site);
        self.set_shared_state(destination, bytes, ByteState::Written)?;
        self.write(Space::Shared, destination.into(), &value[..bytes], AccessKind::Write).map(drop)
    }

    fn set_shared_state(&self, address: u32, bytes: usize, state: ByteState) -> Checked<()> {
        let mut memory = self.memory(Space::Shared);
        let located = memory.locate(address.into(), bytes)?;
        memory.allocation(&located).set_state(located.bytes.clone(), state);
        Ok(())
    }
}
