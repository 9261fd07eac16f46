//! The driver's library and its error codes.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use cust::sys::CUresult;
use libloading::Library;
use oxel_std::launch::{Error, Result};

pub const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

// SAFETY: The driver is made to be loaded this way, and stays loaded.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new(NAME) }.ok());

thread_local! {
    /// cust turns the codes that it does not know into `UnknownError`, so the real one is kept.
    static LAST_FAILURE: Cell<i32> = const { Cell::new(0) };
}

pub fn is_installed() -> bool {
    LIBRARY.is_some()
}

/// # Safety
/// `F` must be the function's pointer type.
pub unsafe fn symbol<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: The caller vouches for the type, and the library is never unloaded.
    unsafe { LIBRARY.as_ref()?.get::<F>(name) }.ok().map(|symbol| *symbol)
}

/// What cust gets for a driver function's `code`, or for a function that is not there.
pub fn result(code: Option<i32>) -> CUresult {
    let missing = || {
        if is_installed() { CUresult::CUDA_ERROR_NOT_FOUND } else { CUresult::CUDA_ERROR_NO_DEVICE }
    };
    let code = code.unwrap_or_else(|| missing() as i32);
    if code != 0 {
        LAST_FAILURE.set(code);
    }
    match code {
        0..=8
        | 34
        | 100..=102
        | 200..=202
        | 205..=224
        | 300..=304
        | 400
        | 401
        | 500
        | 600
        | 700..=705
        | 708..=720
        | 800..=809
        | 900..=910 => {
            // SAFETY: Each of these is one of the enum's values. Newer drivers have more.
            unsafe { std::mem::transmute::<i32, CUresult>(code) }
        }
        _ => CUresult::CUDA_ERROR_UNKNOWN,
    }
}

/// Gives the outcome of the driver call that was just made the driver's own name and words.
pub trait Check<T> {
    /// `action` completes "cannot ...".
    fn check(self, action: impl std::fmt::Display) -> Result<T>;
}

impl<T> Check<T> for cust::error::CudaResult<T> {
    fn check(self, action: impl std::fmt::Display) -> Result<T> {
        self.map_err(|_| failure(action))
    }
}

impl Check<()> for CUresult {
    fn check(self, action: impl std::fmt::Display) -> Result<()> {
        if self == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(action)) }
    }
}

fn failure(action: impl std::fmt::Display) -> Error {
    let code = LAST_FAILURE.get();
    let name = describe("cuGetErrorName", code).unwrap_or_else(|| format!("CUDA error {code}"));
    let words = if code == CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION as i32 {
        "the NVIDIA driver is too old for this PTX; update it".into()
    } else {
        describe("cuGetErrorString", code).unwrap_or_else(|| "the driver failed".into())
    };
    Error(format!("cannot {action}: {words} ({name})"))
}

fn describe(function: &str, code: i32) -> Option<String> {
    let mut text = std::ptr::null();
    // SAFETY: Both functions have this signature, and on success point `text` at a static string.
    unsafe {
        let function: unsafe extern "C" fn(i32, *mut *const c_char) -> i32 = symbol(function)?;
        (function(code, &mut text) == 0)
            .then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    }
}
