//! Raises faults in emulated threads, and formats their messages.

use std::any::Any;
use std::panic;

use oxel_std::glam::UVec3;
use oxel_std::machine::{self, Position};

/// Unwinds the running thread like a panic, but without printing anything.
pub fn raise<T>(fault: String) -> T {
    panic::resume_unwind(Box::new(fault))
}

/// Appends the running thread's source location to `fault`.
#[cold]
pub fn here(fault: String) -> String {
    format!("{fault}, at {}", machine::site())
}

/// Returns the message of a fault or a panic.
pub fn payload_message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("the thread panicked")
}

/// Prefixes `fault` with the block and the thread in which it occurred.
pub fn describe(position: Position, fault: &str) -> String {
    format!("{}: {fault}", name_thread(position))
}

pub fn name_thread(position: Position) -> String {
    format!(
        "block {}, thread {}",
        format_index(position.block, position.blocks),
        format_index(position.thread, position.threads)
    )
}

/// Formats an index into a block or a grid, omitting trailing axes whose size is 1.
pub fn format_index(UVec3 { x, y, z }: UVec3, size: UVec3) -> String {
    match (size.y, size.z) {
        (1, 1) => format!("{x}"),
        (_, 1) => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    }
}
