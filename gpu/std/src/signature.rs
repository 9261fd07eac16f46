//! Describes a kernel's arguments as text, so that the host can check that the PTX agrees with it.

use core::marker::PhantomData;

use crate::{Global, Region, Span};

/// `ElementSize::<T>::BYTES` is the size of the elements that `T` points to, if it is a handle. For
/// any other `T` there is no inherent constant, so the name resolves to that of [`OwnSize`].
pub struct ElementSize<T>(PhantomData<T>);

/// The fallback for [`ElementSize`].
pub trait OwnSize {
    /// The size of the type itself.
    const BYTES: usize;
}

impl<T> OwnSize for ElementSize<T> {
    const BYTES: usize = size_of::<T>();
}

macro_rules! handles {
    ($($handle:ident),*) => {$(
        impl<T> ElementSize<$handle<T>> {
            /// The size of an element.
            pub const BYTES: usize = size_of::<T>();
        }
    )*};
}

handles!(Global, Span, Region);

/// The text of a signature, padded with zeros. `oxel-builder` turns it into a comment in the PTX.
///
/// The same code builds it for the GPU, at compile time, and on the host.
#[repr(C)]
pub struct Signature {
    text: [u8; 4096],
    length: usize,
}

impl Signature {
    /// Describes a kernel by the name of each argument's type, and the size of that type or of the
    /// elements that it points to. For example: `fn(&[f32]: 4 B, u64: 8 B)`.
    pub const fn new(is_safe: bool, mut arguments: &[(&str, usize)]) -> Self {
        let mut signature = Self { text: [0; _], length: 0 };
        signature.push_text(if is_safe { "fn(" } else { "unsafe fn(" });
        while let [(name, size), rest @ ..] = arguments {
            signature.push_type(name);
            signature.push_text(": ");
            signature.push_number(*size);
            signature.push_text(if rest.is_empty() { " B" } else { " B, " });
            arguments = rest;
        }
        signature.push(b')');
        signature
    }

    /// Returns the text with its padding.
    pub const fn padded(self) -> [u8; 4096] {
        self.text
    }

    /// Returns the text.
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.text[..self.length]).into_owned()
    }

    const fn push(&mut self, byte: u8) {
        assert!(self.length < self.text.len(), "a kernel's argument types have too long names");
        // PTX allows only ASCII, even in comments.
        self.text[self.length] = if byte.is_ascii() { byte } else { b'?' };
        self.length += 1;
    }

    const fn push_text(&mut self, text: &str) {
        let mut bytes = text.as_bytes();
        while let [byte, rest @ ..] = bytes {
            self.push(*byte);
            bytes = rest;
        }
    }

    /// Appends a type's name without module paths, which can depend on the target, as glam's do.
    /// Lifetimes are left out too, because only some versions of rustc print them.
    const fn push_type(&mut self, name: &str) {
        let mut bytes = name.as_bytes();
        let mut word_start = self.length;
        while let [byte, rest @ ..] = bytes {
            if let [b'\'', b'_', b',', b' ', rest @ ..] | [b'<', b'\'', b'_', b'>', rest @ ..] =
                bytes
            {
                bytes = rest;
                continue;
            }
            bytes = rest;
            if *byte == b':' {
                while self.length > word_start {
                    self.length -= 1;
                    self.text[self.length] = 0;
                }
                continue;
            }
            self.push(*byte);
            if byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_' {
                word_start = self.length;
            }
        }
    }

    const fn push_number(&mut self, number: usize) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push(b'0' + (number % 10) as u8);
    }
}

#[test]
fn a_signature_has_no_module_paths_or_lifetimes() {
    let arguments = [("&[glam::f32::sse2::Vec4]", 16), ("a::Pair<'_, b::c::Größe<'_>, u8>", 120)];
    assert_eq!(
        Signature::new(true, &arguments).text(),
        "fn(&[Vec4]: 16 B, Pair<Gr????e, u8>: 120 B)"
    );
    assert_eq!(Signature::new(false, &[]).text(), "unsafe fn()");
}
