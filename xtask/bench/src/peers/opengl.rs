//! `glGenerateMipmap` on sRGB textures, in a context with no window.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::transmute;
use std::ptr::{NonNull, null, null_mut};

use anyhow::{Context, Result, ensure};
use oxel_tests::reference::{light_to_srgb, srgb_to_light};

use super::{BASE_BYTES, Missing, SIDE, check_level_1, load, plain_mean};
use crate::results::host_seconds;

const EGL_PLATFORM_DEVICE_EXT: u32 = 0x313f;
const EGL_OPENGL_API: u32 = 0x30a2;
const GL_VENDOR: u32 = 0x1f00;
const GL_TEXTURE_2D: u32 = 0x0de1;
const GL_SRGB8_ALPHA8: u32 = 0x8c43;
const GL_RGBA: u32 = 0x1908;
const GL_UNSIGNED_BYTE: u32 = 0x1401;

const TEXTURES: usize = 6;
const CALLS: usize = 18;

type Handle = *mut c_void;

/// Timed on the host's clock up to `glFinish`, as CUDA's events do not see OpenGL's work.
pub fn time(pixels: &[u8]) -> Result<f64> {
    type Find = unsafe extern "C" fn(*const c_char) -> Option<NonNull<c_void>>;
    // SAFETY: That is its signature.
    let find = unsafe { load("libEGL.so.1", "EGL")?.get::<Find>("eglGetProcAddress")? };
    macro_rules! call {
        ($name:ident($($value:expr => $type:ty),*) $(-> $result:ty)?) => {{
            let function = find(CString::new(stringify!($name))?.as_ptr()).context(Missing(stringify!($name)))?;
            transmute::<NonNull<c_void>, unsafe extern "C" fn($($type),*) $(-> $result)?>(function)($($value),*)
        }};
    }

    let (side, mut level) = (SIDE as i32, vec![0; BASE_BYTES / 4]);
    // SAFETY: Each call has the types that the EGL and OpenGL specifications give it, and each
    // pointer leads to as much memory as that call reads or writes.
    let seconds = unsafe {
        let (mut device, mut count) = (null_mut(), 0);
        call!(eglQueryDevicesEXT(1 => i32, &mut device => *mut Handle, &mut count => *mut i32) -> u32);
        let display = call!(eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT => u32, device => Handle, null() => *const i32) -> Handle);
        call!(eglInitialize(display => Handle, null_mut() => *mut i32, null_mut() => *mut i32) -> u32);
        call!(eglBindAPI(EGL_OPENGL_API => u32) -> u32);
        let context = call!(eglCreateContext(display => Handle, null_mut() => Handle, null_mut() => Handle, null() => *const i32) -> Handle);
        call!(eglMakeCurrent(display => Handle, null_mut() => Handle, null_mut() => Handle, context => Handle) -> u32);
        let vendor = call!(glGetString(GL_VENDOR => u32) -> *const c_char);
        let nvidia = !vendor.is_null() && CStr::from_ptr(vendor).to_bytes().starts_with(b"NVIDIA");
        nvidia.then_some(()).context(Missing("OpenGL context on an NVIDIA card"))?;

        let mut textures = [0; TEXTURES];
        call!(glCreateTextures(GL_TEXTURE_2D => u32, TEXTURES as i32 => i32, textures.as_mut_ptr() => *mut u32));
        for texture in textures {
            call!(glTextureStorage2D(texture => u32, SIDE.ilog2() + 1 => u32, GL_SRGB8_ALPHA8 => u32, side => i32, side => i32));
            call!(glTextureSubImage2D(texture => u32, 0 => i32, 0 => i32, 0 => i32, side => i32, side => i32,
                GL_RGBA => u32, GL_UNSIGNED_BYTE => u32, pixels.as_ptr() => *const u8));
        }
        let seconds = host_seconds(9, || {
            for &texture in textures.iter().cycle().take(CALLS) {
                call!(glGenerateTextureMipmap(texture => u32));
            }
            call!(glFinish());
            Ok(())
        })?;
        call!(glGetTextureImage(textures[0] => u32, 1 => i32, GL_RGBA => u32, GL_UNSIGNED_BYTE => u32,
            level.len() as i32 => i32, level.as_mut_ptr() => *mut u8));
        ensure!(call!(glGetError() -> u32) == 0, "OpenGL reports an error");
        call!(glDeleteTextures(TEXTURES as i32 => i32, textures.as_ptr() => *const u32));
        seconds
    };
    let in_light = |codes: [f64; 4]| {
        255.0 * light_to_srgb(plain_mean(codes.map(|code| srgb_to_light(code / 255.0))))
    };
    check_level_1(pixels, &level, 2.0, in_light)?;
    Ok(seconds * 1e6 / CALLS as f64)
}
