//! Drawing into an OpenGL pixel buffer object.

use oxel::gpu::Gpu;
use oxel::{Format, ImageInfo};
use oxel_reference::gl;
use oxel_reference::opengl::{GL_RGBA, GL_TEXTURE_2D, GL_UNSIGNED_BYTE, Headless};
use oxel_reference::reference::fractal::SEAHORSES;

use super::on_cpu;
use crate::support::cuda_gpu;

const GL_PIXEL_UNPACK_BUFFER: u32 = 0x88ec;
const GL_STREAM_DRAW: u32 = 0x88e0;
const GL_RGBA8: u32 = 0x8058;

const WIDTH: i32 = 1283;
const HEIGHT: i32 = 721;
const BYTES: usize = 4 * (WIDTH * HEIGHT) as usize;
/// Guard bytes at the end of the buffer, which must not be overwritten.
const GUARD: [u8; 64] = [0xa5; 64];

/// Nothing here waits for CUDA, so OpenGL sees each pass only if unmapping the buffer synchronises
/// the two.
#[test]
#[ignore = "needs a GPU and EGL"]
fn on_cuda_opengl_reads_each_pass_from_its_pixel_buffer() {
    let context = Headless::open().unwrap_or_else(|missing| panic!("found no {missing}"));
    let gpu = cuda_gpu();
    let options = SEAHORSES.sized(WIDTH as u32, HEIGHT as u32).options().flip_y(true);
    let plan = gpu.plan_fractal(&options.clone().passes(3)).unwrap();
    let mut name = 0;
    let mut texture = 0;
    let mut bytes = vec![GUARD[0]; BYTES + GUARD.len()];
    // SAFETY: Each call uses the types in the OpenGL specification, and each pointer covers all the
    // memory that the call reads or writes. The context stays current on this thread, and the
    // OpenGL buffer keeps its storage, for as long as the buffer is registered.
    unsafe {
        gl!(context, glCreateBuffers(1 => i32, &mut name => *mut u32));
        gl!(context, glNamedBufferData(name => u32, bytes.len() => usize, bytes.as_ptr() => *const u8, GL_STREAM_DRAW => u32));
        gl!(context, glCreateTextures(GL_TEXTURE_2D => u32, 1 => i32, &mut texture => *mut u32));
        gl!(context, glTextureStorage2D(texture => u32, 1 => i32, GL_RGBA8 => u32, WIDTH => i32, HEIGHT => i32));
        gl!(context, glBindBuffer(GL_PIXEL_UNPACK_BUFFER => u32, name => u32));

        let mut buffer = gpu.register_gl_buffer(name).unwrap();
        let taller = ImageInfo::new(WIDTH as u32, HEIGHT as u32 + 1, Format::Rgba8).unwrap();
        let error = buffer.map(taller).unwrap_err().to_string();
        assert!(error.ends_with(&format!("has {}", bytes.len())), "{error}");

        for passes in 1..=3 {
            let expected = on_cpu(&options.clone().passes(passes));
            let mut shown = vec![0; BYTES];
            let mapped = buffer.map(plan.image_info()).unwrap();
            match passes {
                1 => plan.start(&options.clone().passes(3), &mapped).unwrap(),
                _ => assert!(plan.refine(&mapped).unwrap()),
            }
            drop(mapped);
            gl!(context, glTextureSubImage2D(texture => u32, 0 => i32, 0 => i32, 0 => i32, WIDTH => i32, HEIGHT => i32,
                GL_RGBA => u32, GL_UNSIGNED_BYTE => u32, 0 => usize));
            gl!(context, glGetTextureImage(texture => u32, 0 => i32, GL_RGBA => u32, GL_UNSIGNED_BYTE => u32,
                BYTES as i32 => i32, shown.as_mut_ptr() => *mut u8));
            gl!(context, glGetNamedBufferSubData(name => u32, 0 => usize, bytes.len() => usize, bytes.as_mut_ptr() => *mut u8));
            assert!(shown == *expected.packed(), "the texture of pass {passes}");
            assert!(bytes == [&shown, &GUARD[..]].concat(), "the buffer of pass {passes}");
        }

        // Data written by OpenGL reaches CUDA too, after the buffer is unregistered and registered
        // again.
        drop(buffer);
        bytes.reverse();
        gl!(context, glNamedBufferSubData(name => u32, 0 => usize, BYTES => usize, bytes.as_ptr() => *const u8));
        let mut buffer = gpu.register_gl_buffer(name).unwrap();
        assert!(
            *buffer.map(plan.image_info()).unwrap().download().unwrap().packed() == bytes[..BYTES]
        );
        assert_eq!(gl!(context, glGetError() -> u32), 0);

        let error = gpu.register_gl_buffer(name + 99).unwrap_err().to_string();
        assert!(error.starts_with("cannot register the OpenGL buffer"), "{error}");
    }
}

#[test]
fn the_emulator_rejects_opengl_buffers() {
    // SAFETY: The emulator returns an error without registering anything, so no OpenGL context or
    // buffer is used.
    let error = unsafe { Gpu::emulator(0).register_gl_buffer(1) }.unwrap_err();
    assert_eq!(error.to_string(), "the emulator supports no OpenGL buffer");
}
