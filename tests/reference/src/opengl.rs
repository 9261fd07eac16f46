//! A headless OpenGL context, created through EGL.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{NonNull, null, null_mut};

use libloading::Library;

const EGL_PLATFORM_DEVICE_EXT: u32 = 0x313f;
const EGL_OPENGL_API: u32 = 0x30a2;
const GL_VENDOR: u32 = 0x1f00;
/// The target for 2D textures.
pub const GL_TEXTURE_2D: u32 = 0x0de1;
/// The pixel format with red, green, blue and alpha, in that order.
pub const GL_RGBA: u32 = 0x1908;
/// The pixel type with one unsigned byte per channel.
pub const GL_UNSIGNED_BYTE: u32 = 0x1401;

type Handle = *mut c_void;
type GetProcAddress = unsafe extern "C" fn(*const c_char) -> Option<NonNull<c_void>>;

/// Calls an EGL or OpenGL function, as in `gl!(context, glFinish())`. Each argument is written
/// `value => type`, and the caller must give the function's true types.
#[macro_export]
macro_rules! gl {
    ($context:expr, $name:ident($($value:expr => $type:ty),*) $(-> $result:ty)?) => {
        std::mem::transmute::<std::ptr::NonNull<std::ffi::c_void>, unsafe extern "C" fn($($type),*) $(-> $result)?>(
            $context.function(stringify!($name)),
        )($($value),*)
    };
}

/// An OpenGL context with no window. It is current on the thread that opened it until it is
/// dropped.
pub struct Headless {
    get_proc_address: GetProcAddress,
    display: Handle,
    context: Handle,
}

impl Headless {
    /// Opens a context on the first GPU. On failure, the error names what is missing.
    pub fn open() -> Result<Self, &'static str> {
        // SAFETY: libEGL is designed to be loaded at run time. It is leaked, because graphics
        // drivers do not survive being unloaded, so its function pointers stay valid. Each call
        // uses the types in the EGL or OpenGL specification, and each output pointer is null or
        // points to one value. `glGetString` returns null or a NUL-terminated string.
        unsafe {
            let egl = Box::leak(Box::new(Library::new("libEGL.so.1").map_err(|_| "EGL")?));
            let get_proc_address =
                *egl.get::<GetProcAddress>("eglGetProcAddress").map_err(|_| "EGL")?;
            let mut this = Self { get_proc_address, display: null_mut(), context: null_mut() };
            let mut device = null_mut();
            let mut count = 0;
            gl!(this, eglQueryDevicesEXT(1 => i32, &mut device => *mut Handle, &mut count => *mut i32) -> u32);
            this.display = gl!(this, eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT => u32, device => Handle, null() => *const i32) -> Handle);
            gl!(this, eglInitialize(this.display => Handle, null_mut() => *mut i32, null_mut() => *mut i32) -> u32);
            gl!(this, eglBindAPI(EGL_OPENGL_API => u32) -> u32);
            this.context = gl!(this, eglCreateContext(this.display => Handle, null_mut() => Handle, null_mut() => Handle, null() => *const i32) -> Handle);
            this.make_current(this.context);
            let vendor = gl!(this, glGetString(GL_VENDOR => u32) -> *const c_char);
            let nvidia =
                !vendor.is_null() && CStr::from_ptr(vendor).to_bytes().starts_with(b"NVIDIA");
            nvidia.then_some(this).ok_or("OpenGL context on an NVIDIA GPU")
        }
    }

    /// Returns the address of the EGL or OpenGL function `name`.
    pub fn function(&self, name: &str) -> NonNull<c_void> {
        let text = CString::new(name).expect("a function name must not contain NUL");
        // SAFETY: `text` is NUL-terminated and outlives the call, and libEGL is never unloaded.
        unsafe { (self.get_proc_address)(text.as_ptr()) }
            .unwrap_or_else(|| panic!("EGL has no {name}"))
    }

    unsafe fn make_current(&self, context: Handle) {
        // SAFETY: The types are those of `eglMakeCurrent`, and EGL validates the handles.
        unsafe {
            gl!(self, eglMakeCurrent(self.display => Handle, null_mut() => Handle, null_mut() => Handle, context => Handle) -> u32);
        }
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        // SAFETY: The types are those of `eglDestroyContext`. EGL validates the handles, and
        // accepts a null context in order to release the current one.
        unsafe {
            self.make_current(null_mut());
            gl!(self, eglDestroyContext(self.display => Handle, self.context => Handle) -> u32);
        }
    }
}
