//! Printing from a kernel.

/// Prints from a kernel, with full Rust formatting. See [`println!`](crate::println).
#[macro_export]
macro_rules! print {
    ($($format:tt)*) => {
        $crate::__private::print(::core::format_args!($($format)*))
    };
}

/// Prints a line from a kernel, with full Rust formatting.
///
/// Use it only for debugging: the formatting code makes a kernel slow to load and to run, and
/// reserves 8 KiB of stack for every thread that can be resident on the GPU. Text printed on a GPU
/// reaches standard output when the host next synchronises with it. Output from different threads
/// appears in any order, but a call that prints less than 256 bytes is never split.
#[macro_export]
macro_rules! println {
    () => {
        $crate::print!("\n")
    };
    ($($format:tt)*) => {
        $crate::print!("{}\n", ::core::format_args!($($format)*))
    };
}
