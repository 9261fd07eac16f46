//! How a thread's fault is raised and told.

use std::any::Any;
use std::panic;

use oxel_std::glam::UVec3;
use oxel_std::machine::{self, Position};

/// Ends the running thread, as a panic does but without printing.
pub fn raise<T>(fault: String) -> T {
    panic::resume_unwind(Box::new(format!("{fault}, at {}", machine::site())))
}

/// The text of a fault or a panic.
pub fn text(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("it panicked")
}

/// `fault`, after the block and the thread that it befell.
pub fn blame(at: Position, fault: &str) -> String {
    format!(
        "block {}, thread {}: {fault}",
        index(at.block, at.blocks),
        index(at.thread, at.threads)
    )
}

/// A place in a block or a grid, along only the axes that it has.
pub fn index(UVec3 { x, y, z }: UVec3, size: UVec3) -> String {
    match (size.y, size.z) {
        (1, 1) => format!("{x}"),
        (_, 1) => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    }
}
