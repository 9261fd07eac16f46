//! Ends the command with one line of error when memory runs out, where Rust would abort.
//!
//! oxel's own large buffers fail with an error that names the file. This is for all the others,
//! such as those within a decoder.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::process;

use crate::base::buffer::allocation_is_fallible;

/// The system allocator, but it exits with a message when memory runs out.
pub struct Allocator;

fn checked(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() && !allocation_is_fallible() {
        // The lock is held to the end, so that no other thread adds a line.
        let mut stderr = io::stderr().lock();
        let _ = writeln!(stderr, "oxel: out of memory: cannot allocate {bytes} bytes");
        process::exit(1);
    }
    memory
}

// SAFETY: Each method returns what the system's allocator gives for the same arguments, or does not
// return. Writing to stderr allocates nothing.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller passes a layout that is not empty.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller passes a layout that is not empty.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: The caller passes memory from this allocator, and so from the system's.
        checked(unsafe { System.realloc(memory, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: The caller passes memory from this allocator, and so from the system's.
        unsafe { System.dealloc(memory, layout) }
    }
}
