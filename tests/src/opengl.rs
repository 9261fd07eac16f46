//! An OpenGL context with no window, through EGL.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{NonNull, null, null_mut};

use libloading::Library;

const EGL_PLATFORM_DEVICE_EXT: u32 = 0x313f;
const EGL_OPENGL_API: u32 = 0x30a2;
const GL_VENDOR: u32 = 0x1f00;
/// The kind of texture.
pub const GL_TEXTURE_2D: u32 = 0x0de1;
/// The order of a pixel's channels.
pub const GL_RGBA: u32 = 0x1908;
/// The type of each.
pub const GL_UNSIGNED_BYTE: u32 = 0x1401;

type Handle = *mut c_void;
type Find = unsafe extern "C" fn(*const c_char) -> Option<NonNull<c_void>>;

/// Calls a function of EGL or OpenGL with the types that are given: `gl!(context, glFinish())`.
#[macro_export]
macro_rules! gl {
    ($context:expr, $name:ident($($value:expr => $type:ty),*) $(-> $result:ty)?) => {
        std::mem::transmute::<std::ptr::NonNull<std::ffi::c_void>, unsafe extern "C" fn($($type),*) $(-> $result)?>(
            $context.function(stringify!($name)),
        )($($value),*)
    };
}

/// It is current on the thread that opened it, until it is dropped.
pub struct Headless {
    find: Find,
    display: Handle,
    context: Handle,
}

impl Headless {
    /// On the first card. The error is what is missing.
    pub fn open() -> Result<Self, &'static str> {
        // SAFETY: The library is made to be loaded, and stays so, as graphics drivers do not
        // survive being unloaded. Each call has the types that EGL's specification gives it, and
        // each pointer leads to one value.
        unsafe {
            let egl = Box::leak(Box::new(Library::new("libEGL.so.1").map_err(|_| "EGL")?));
            let find = *egl.get::<Find>("eglGetProcAddress").map_err(|_| "EGL")?;
            let mut this = Self { find, display: null_mut(), context: null_mut() };
            let (mut device, mut count) = (null_mut(), 0);
            gl!(this, eglQueryDevicesEXT(1 => i32, &mut device => *mut Handle, &mut count => *mut i32) -> u32);
            this.display = gl!(this, eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT => u32, device => Handle, null() => *const i32) -> Handle);
            gl!(this, eglInitialize(this.display => Handle, null_mut() => *mut i32, null_mut() => *mut i32) -> u32);
            gl!(this, eglBindAPI(EGL_OPENGL_API => u32) -> u32);
            this.context = gl!(this, eglCreateContext(this.display => Handle, null_mut() => Handle, null_mut() => Handle, null() => *const i32) -> Handle);
            this.make_current(this.context);
            let vendor = gl!(this, glGetString(GL_VENDOR => u32) -> *const c_char);
            let nvidia =
                !vendor.is_null() && CStr::from_ptr(vendor).to_bytes().starts_with(b"NVIDIA");
            nvidia.then_some(this).ok_or("OpenGL context on an NVIDIA card")
        }
    }

    /// The address of the function `name`.
    pub fn function(&self, name: &str) -> NonNull<c_void> {
        let text = CString::new(name).expect("a name has no zero");
        // SAFETY: The text ends in a zero.
        unsafe { (self.find)(text.as_ptr()) }.unwrap_or_else(|| panic!("EGL has no {name}"))
    }

    unsafe fn make_current(&self, context: Handle) {
        // SAFETY: Those are its types, and EGL checks its handles.
        unsafe {
            gl!(self, eglMakeCurrent(self.display => Handle, null_mut() => Handle, null_mut() => Handle, context => Handle) -> u32);
        }
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        // SAFETY: Those are its types, and EGL checks its handles.
        unsafe {
            self.make_current(null_mut());
            gl!(self, eglDestroyContext(self.display => Handle, self.context => Handle) -> u32);
        }
    }
}
