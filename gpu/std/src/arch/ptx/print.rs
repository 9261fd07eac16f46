//! Rust formats the text, and the driver's `printf` carries it to the host.

use core::arch::nvptx;
use core::fmt::{self, Write};

/// Text on its way out, with room for the zero that ends it.
struct Pending {
    bytes: [u8; 256],
    length: usize,
}

/// Prints from a kernel.
pub fn print(text: fmt::Arguments) {
    let mut pending = Pending { bytes: [0; _], length: 0 };
    let _ = pending.write_fmt(text);
    pending.flush();
}

impl Pending {
    fn flush(&mut self) {
        self.bytes[self.length] = 0;
        self.length = 0;
        let arguments = [self.bytes.as_ptr()];
        // SAFETY: The format has one string, which ends in a zero, and the call copies it.
        unsafe { nvptx::vprintf(c"%s".as_ptr().cast(), arguments.as_ptr().cast()) };
    }
}

impl Write for Pending {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // A zero would cut off what follows it.
        for byte in text.bytes().filter(|&byte| byte != 0) {
            if self.length == self.bytes.len() - 1 {
                self.flush();
            }
            self.bytes[self.length] = byte;
            self.length += 1;
        }
        Ok(())
    }
}
