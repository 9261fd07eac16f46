//! Times `glGenerateMipmap` on sRGB textures, in a context with no window.

use anyhow::{Result, anyhow, ensure};
use oxel_reference::gl;
use oxel_reference::opengl::{GL_RGBA, GL_TEXTURE_2D, GL_UNSIGNED_BYTE, Headless};
use oxel_reference::reference::{light_to_srgb, srgb_to_light};
use oxel_report::Missing;

use super::{BASE_BYTES, SIDE, check_level_1, plain_mean};
use crate::timing::host_seconds;

const GL_SRGB8_ALPHA8: u32 = 0x8c43;

const TEXTURES: usize = 6;
const CALLS: usize = 18;

/// Returns the microseconds per call. They are measured on the host's clock up to `glFinish`,
/// because CUDA events do not see OpenGL's work.
pub fn time(pixels: &[u8]) -> Result<f64> {
    let context = Headless::open().map_err(|what| anyhow!(Missing(what)))?;
    let side = SIDE as i32;
    let mut level = vec![0; BASE_BYTES / 4];
    // SAFETY: Each call has the types that OpenGL's specification gives it, and each
    // pointer points to as much memory as that call reads or writes.
    let seconds = unsafe {
        let mut textures = [0; TEXTURES];
        gl!(context, glCreateTextures(GL_TEXTURE_2D => u32, TEXTURES as i32 => i32,
            textures.as_mut_ptr() => *mut u32));
        for texture in textures {
            gl!(context, glTextureStorage2D(texture => u32, SIDE.ilog2() + 1 => u32,
                GL_SRGB8_ALPHA8 => u32, side => i32, side => i32));
            gl!(context, glTextureSubImage2D(texture => u32, 0 => i32, 0 => i32, 0 => i32,
                side => i32, side => i32, GL_RGBA => u32, GL_UNSIGNED_BYTE => u32,
                pixels.as_ptr() => *const u8));
        }
        let seconds = host_seconds(9, || {
            for &texture in textures.iter().cycle().take(CALLS) {
                gl!(context, glGenerateTextureMipmap(texture => u32));
            }
            gl!(context, glFinish());
            Ok(())
        })?;
        gl!(context, glGetTextureImage(textures[0] => u32, 1 => i32, GL_RGBA => u32,
            GL_UNSIGNED_BYTE => u32, level.len() as i32 => i32, level.as_mut_ptr() => *mut u8));
        ensure!(gl!(context, glGetError() -> u32) == 0, "OpenGL reports an error");
        gl!(context, glDeleteTextures(TEXTURES as i32 => i32, textures.as_ptr() => *const u32));
        seconds
    };
    let linear_mean = |values: [f64; 4]| {
        255.0 * light_to_srgb(plain_mean(values.map(|value| srgb_to_light(value / 255.0))))
    };
    check_level_1(pixels, &level, 2.0, linear_mean)?;
    Ok(seconds * 1e6 / CALLS as f64)
}
