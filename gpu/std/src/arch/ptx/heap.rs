//! The heap, on the driver's `malloc`. Only `CudaBuilder` compiles the `alloc` crate and this
//! module.

use core::alloc::{GlobalAlloc, Layout};
use core::arch::nvptx;
use core::ptr;

/// The alignment of what `malloc` returns.
const ALIGNMENT: usize = 16;

struct DriverHeap;

#[global_allocator]
static HEAP: DriverHeap = DriverHeap;

// SAFETY: `malloc` returns null or a new block of the given size, and a layout that needs more than
// its alignment is refused.
unsafe impl GlobalAlloc for DriverHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() > ALIGNMENT {
            return ptr::null_mut();
        }
        // SAFETY: Any thread may allocate any size.
        unsafe { nvptx::malloc(layout.size()) }.cast()
    }

    unsafe fn dealloc(&self, pointer: *mut u8, _: Layout) {
        // SAFETY: The caller guarantees that the pointer came from `alloc`, and so from `malloc`.
        unsafe { nvptx::free(pointer.cast()) }
    }
}
