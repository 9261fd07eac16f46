//! Printing from a kernel. Rust formats the text, and the driver's `printf` sends it to the host.

use core::arch::nvptx;
use core::fmt::{self, Write};

/// Text that has not been sent to `printf` yet. One byte is reserved for the terminating NUL.
struct PrintBuffer {
    bytes: [u8; 256],
    length: usize,
}

/// Prints from a kernel.
pub fn print(text: fmt::Arguments) {
    let mut buffer = PrintBuffer { bytes: [0; _], length: 0 };
    let _ = buffer.write_fmt(text);
    buffer.flush();
}

impl PrintBuffer {
    fn flush(&mut self) {
        self.bytes[self.length] = 0;
        self.length = 0;
        let arguments = [self.bytes.as_ptr()];
        // SAFETY: The format takes one string, and `arguments` holds one, which was NUL-terminated
        // above. `vprintf` copies the string before it returns.
        unsafe { nvptx::vprintf(c"%s".as_ptr().cast(), arguments.as_ptr().cast()) };
    }
}

impl Write for PrintBuffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // NUL bytes are dropped, because one would terminate the string early.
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
