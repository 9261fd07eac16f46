//! Printing from a kernel.

/// Prints from a kernel, with all of Rust's formatting. See [`println!`](crate::println).
#[macro_export]
macro_rules! print {
    ($($format:tt)*) => {
        $crate::__private::print(::core::format_args!($($format)*))
    };
}

/// Prints a line from a kernel, with all of Rust's formatting.
///
/// It is for debugging: the formatter makes a kernel slow to load and to run, and reserves 8 KiB of
/// stack for each thread that the card can hold. A GPU's text reaches the standard output when the
/// host next waits for it. Threads' calls come in any order, each whole if it is under 256 bytes.
#[macro_export]
macro_rules! println {
    () => {
        $crate::print!("\n")
    };
    ($($format:tt)*) => {
        $crate::print!("{}\n", ::core::format_args!($($format)*))
    };
}
