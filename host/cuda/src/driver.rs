//! Loads the CUDA driver library, and translates its error codes.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use cust::sys::CUresult;
use libloading::Library;
use oxel_std::launch::{Error, Result};

pub const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

// SAFETY: The driver library is designed to be loaded dynamically, and is never unloaded.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new(NAME) }.ok());

thread_local! {
    /// The code of the last driver call that failed on this thread. It is kept here because cust
    /// maps codes that it does not know to `UnknownError`.
    static LAST_FAILURE: Cell<i32> = const { Cell::new(0) };
}

pub fn is_installed() -> bool {
    LIBRARY.is_some()
}

/// Looks up a driver function by name.
///
/// # Safety
/// `F` must be the function's pointer type.
pub unsafe fn symbol<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: The caller guarantees that `F` is the symbol's type. The library is never unloaded,
    // so the pointer stays valid.
    unsafe { LIBRARY.as_ref()?.get::<F>(name) }.ok().map(|symbol| *symbol)
}

/// Converts a driver function's return `code` into the `CUresult` that cust expects. `None` means
/// that the function could not be found.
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
            // SAFETY: Every code in these ranges is a variant of `CUresult`. Newer drivers return
            // other codes too, which take the arm below.
            unsafe { std::mem::transmute::<i32, CUresult>(code) }
        }
        _ => CUresult::CUDA_ERROR_UNKNOWN,
    }
}

/// Converts the result of the driver call that was just made into an error with the driver's own
/// error name and description.
pub trait CheckDriver<T> {
    /// Returns an error of the form "cannot `action`: ..." if the call failed.
    fn check(self, action: impl std::fmt::Display) -> Result<T>;
}

impl<T> CheckDriver<T> for cust::error::CudaResult<T> {
    fn check(self, action: impl std::fmt::Display) -> Result<T> {
        self.map_err(|_| failure(action))
    }
}

impl CheckDriver<()> for CUresult {
    fn check(self, action: impl std::fmt::Display) -> Result<()> {
        if self == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(action)) }
    }
}

fn failure(action: impl std::fmt::Display) -> Error {
    let code = LAST_FAILURE.get();
    let name = describe("cuGetErrorName", code).unwrap_or_else(|| format!("CUDA error {code}"));
    let description = if code == CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION as i32 {
        "the NVIDIA driver is too old for this PTX; update it".into()
    } else {
        describe("cuGetErrorString", code).unwrap_or_else(|| "the driver failed".into())
    };
    Error(format!("cannot {action}: {description} ({name})"))
}

fn describe(function: &str, code: i32) -> Option<String> {
    let mut text = std::ptr::null();
    // SAFETY: `function` is `cuGetErrorName` or `cuGetErrorString`. Both have this signature and,
    // on success, point `text` at a static NUL-terminated string.
    unsafe {
        let function: unsafe extern "C" fn(i32, *mut *const c_char) -> i32 = symbol(function)?;
        (function(code, &mut text) == 0)
            .then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    }
}
