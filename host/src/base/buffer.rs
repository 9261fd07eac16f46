//! Large buffers in the host's memory.

use std::cell::Cell;
use std::io;

use crate::base::error::Result;

thread_local! {
    static IS_FALLIBLE: Cell<bool> = const { Cell::new(false) };
}

/// Whether the allocation that this thread is making becomes an error if it fails. Any other
/// aborts the process, unless the allocator ends it more politely, as the command's does.
#[doc(hidden)]
pub fn allocation_is_fallible() -> bool {
    IS_FALLIBLE.get()
}

/// `count` zeroed values, or an error where `vec!` would abort.
pub fn zeroed<T: bytemuck::Zeroable>(count: u64) -> Result<Vec<T>> {
    IS_FALLIBLE.set(true);
    let values = usize::try_from(count).ok().and_then(|count| bytemuck::try_zeroed_vec(count).ok());
    IS_FALLIBLE.set(false);
    values.ok_or_else(|| {
        let message =
            format!("cannot allocate {} bytes", u128::from(count) * size_of::<T>() as u128);
        io::Error::new(io::ErrorKind::OutOfMemory, message).into()
    })
}

/// Splits the first `count` values off `rest`.
pub fn take<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    rest.split_off_mut(..count).expect("the parts add up to the whole")
}

/// A zeroed buffer that `fill` has written, on this thread.
///
/// Meanwhile another thread has its pages mapped, which is a tenth of the time that a PNG takes.
pub fn filled(bytes: u64, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Vec<u8>> {
    let mut buffer = zeroed(bytes)?;
    rayon::in_place_scope(|scope| {
        let (start, length) = (buffer.as_ptr() as usize, buffer.len());
        if rayon::current_num_threads() > 1 {
            scope.spawn(move |_| map_pages(start, length));
        }
        fill(&mut buffer)
    })?;
    Ok(buffer)
}

/// It goes a piece at a time, as the kernel holds up the process's other mappings meanwhile.
#[cfg(target_os = "linux")]
fn map_pages(start: usize, length: usize) {
    const PIECE: usize = 1 << 20;
    for piece in start.div_ceil(PIECE)..(start + length) / PIECE {
        // SAFETY: This advice changes no contents, and one that fails costs only the time saved.
        unsafe { libc::madvise((piece * PIECE) as *mut _, PIECE, libc::MADV_POPULATE_WRITE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn map_pages(_start: usize, _length: usize) {}
