//! Exits with a one-line error when memory runs out, where Rust would otherwise abort.
//!
//! oxel's own large buffers fail with an error that names the file. This allocator covers every
//! other allocation, such as those inside a decoder.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::{fmt, panic, process};

use crate::base::buffer::allocation_is_fallible;

/// Wraps the system allocator, and exits with a message when memory runs out.
pub struct Allocator;

fn exit_if_null(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() && !allocation_is_fallible() {
        exit(format_args!("cannot allocate {bytes} bytes"));
    }
    memory
}

/// Exits in the same way if a new thread finds no memory for its signal stack. The standard library
/// maps that without the allocator, and panics.
pub fn exit_when_a_thread_lacks_memory() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic.payload_as_str().is_some_and(|message| message.contains("alternative stack")) {
            exit(format_args!("cannot start a thread"));
        }
        report(panic);
    }));
}

fn exit(cause: fmt::Arguments) -> ! {
    // Hold the lock until the process exits, so that no other thread prints another line.
    let mut stderr = io::stderr().lock();
    let _ = writeln!(stderr, "oxel: out of memory: {cause}");
    process::exit(1)
}

// SAFETY: Each method returns what the system's allocator gives for the same arguments, or does not
// return. Writing to stderr allocates nothing.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller guarantees that `layout` has a non-zero size.
        exit_if_null(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller guarantees that `layout` has a non-zero size.
        exit_if_null(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: The caller guarantees that this allocator returned `memory` for `layout`, and
        // all of this allocator's memory comes from `System`.
        exit_if_null(unsafe { System.realloc(memory, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: The caller guarantees that this allocator returned `memory` for `layout`, and
        // all of this allocator's memory comes from `System`.
        unsafe { System.dealloc(memory, layout) }
    }
}
