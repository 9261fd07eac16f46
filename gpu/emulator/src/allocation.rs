//! The bytes of one allocation, and the state of each.

use std::ops::Range;
use std::ptr;

/// The value of uninitialised bytes, as the host and raw pointers see them.
pub const POISON: u8 = 0xcd;
/// The size of the margin on each side of an allocation, and its alignment. A stray write through a
/// raw pointer usually lands in a margin, where it does no harm and is found after the launch.
const MARGIN: usize = 256;

/// What a read of a byte would find. A later variant takes precedence in a read of several.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ByteState {
    Written,
    Uninitialised,
    /// The destination of an asynchronous copy that has not been waited for.
    InFlight,
}

pub struct Allocation {
    /// The bytes with their margins. Kernels hold pointers into it, so it is only ever accessed
    /// through raw pointers.
    storage: Vec<u8>,
    start: usize,
    states: Vec<ByteState>,
    /// The ranges that the running launch takes as slices.
    slices: Vec<Range<usize>>,
    /// Whether the running launch has a raw pointer with which to write.
    is_exposed: bool,
}

impl Allocation {
    pub fn new(length: usize) -> Option<Self> {
        let storage = try_filled_vec(POISON, length + 3 * MARGIN)?;
        let start = MARGIN + storage.as_ptr().addr().wrapping_neg() % MARGIN;
        let states = try_filled_vec(ByteState::Uninitialised, length)?;
        Some(Self { storage, start, states, slices: Vec::new(), is_exposed: false })
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn pointer(&mut self, offset: usize) -> *mut u8 {
        self.storage.as_mut_ptr().wrapping_add(self.start + offset)
    }

    /// Returns the offset of a host pointer into the allocation or its margins.
    pub fn offset_of(&self, pointer: *mut u8) -> Option<isize> {
        let index = pointer.addr().wrapping_sub(self.storage.as_ptr().addr());
        (index < self.storage.len()).then(|| index as isize - self.start as isize)
    }

    #[inline]
    pub fn state(&self, range: Range<usize>) -> ByteState {
        self.states[range].iter().fold(ByteState::Written, |worst, state| worst.max(*state))
    }

    #[inline]
    pub fn set_state(&mut self, range: Range<usize>, state: ByteState) {
        self.states[range].fill(state);
    }

    /// Fills `bytes` from `offset`, and returns their state.
    #[inline]
    pub fn read(&mut self, offset: usize, bytes: &mut [u8]) -> ByteState {
        let state = self.state(offset..offset + bytes.len());
        // SAFETY: `state` has checked the bounds, and no kernel runs during the copy.
        unsafe { ptr::copy(self.pointer(offset), bytes.as_mut_ptr(), bytes.len()) };
        state
    }

    #[inline]
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.set_state(offset..offset + bytes.len(), ByteState::Written);
        // SAFETY: `set_state` has checked the bounds, and no kernel runs during the copy.
        unsafe { ptr::copy(bytes.as_ptr(), self.pointer(offset), bytes.len()) };
    }

    /// Records that the launch takes `range` as a slice. Returns the offset of an uninitialised
    /// byte in it, if there is one.
    pub fn lend_slice(&mut self, range: Range<usize>) -> Option<usize> {
        if self.slices.contains(&range) {
            return None;
        }
        self.slices.push(range.clone());
        range.into_iter().find(|&offset| self.states[offset] != ByteState::Written)
    }

    #[inline]
    pub fn is_in_slice(&self, range: &Range<usize>) -> bool {
        self.slices.iter().any(|slice| slice.start < range.end && range.start < slice.end)
    }

    /// Records that the launch can write anywhere without the emulator seeing it. Every byte then
    /// counts as initialised.
    pub fn expose(&mut self) {
        if !self.is_exposed {
            self.is_exposed = true;
            self.set_state(0..self.len(), ByteState::Written);
        }
    }

    /// Forgets the launch's slices and pointers. Returns an error if a margin was written.
    pub fn end_launch(&mut self) -> Result<(), String> {
        self.slices.clear();
        if !std::mem::take(&mut self.is_exposed) {
            return Ok(());
        }
        let length = self.len();
        let mut first_stray = None;
        for index in (0..self.start).chain(self.start + length..self.storage.len()) {
            if std::mem::replace(&mut self.storage[index], POISON) != POISON {
                first_stray.get_or_insert(index as isize - self.start as isize);
            }
        }
        first_stray.map_or(Ok(()), |offset| {
            Err(format!(
                "out-of-bounds write through a raw pointer at offset {offset} of a {length}-byte \
                 allocation"
            ))
        })
    }
}

fn try_filled_vec<T: Clone>(value: T, length: usize) -> Option<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(length).ok()?;
    values.resize(length, value);
    Some(values)
}
