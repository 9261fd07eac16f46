//! Drawing into an OpenGL pixel buffer object.

use oxel::gpu::Gpu;
use oxel::{Format, ImageInfo};
use oxel_tests::gl;
use oxel_tests::opengl::{GL_RGBA, GL_TEXTURE_2D, GL_UNSIGNED_BYTE, Headless};
use oxel_tests::reference::fractal::SEAHORSES;

use super::on_cpu;
use crate::support::card;

const GL_PIXEL_UNPACK_BUFFER: u32 = 0x88ec;
const GL_STREAM_DRAW: u32 = 0x88e0;
const GL_RGBA8: u32 = 0x8058;

const WIDTH: i32 = 1283;
const HEIGHT: i32 = 721;
const BYTES: usize = 4 * (WIDTH * HEIGHT) as usize;
/// The buffer has a tail of this byte, which must stay.
const TAIL: [u8; 64] = [0xa5; 64];

/// Nothing here waits for CUDA, so OpenGL sees each pass only if unmapping orders the two.
#[test]
#[ignore = "needs a GPU and EGL"]
fn on_cuda_opengl_reads_each_pass_from_its_pixel_buffer() {
    let (context, gpu) = (Headless::open().unwrap(), card());
    let options = SEAHORSES.sized(WIDTH as u32, HEIGHT as u32).options().flip_y(true);
    let plan = gpu.plan_fractal(&options.clone().passes(3)).unwrap();
    let (mut name, mut texture, mut bytes) = (0, 0, vec![TAIL[0]; BYTES + TAIL.len()]);
    // SAFETY: Each call has the types that OpenGL's specification gives it, and each pointer leads
    // to as much memory as that call reads or writes. The context and the buffer outlive what is
    // registered.
    unsafe {
        gl!(context, glCreateBuffers(1 => i32, &mut name => *mut u32));
        gl!(context, glNamedBufferData(name => u32, bytes.len() => usize, bytes.as_ptr() => *const u8, GL_STREAM_DRAW => u32));
        gl!(context, glCreateTextures(GL_TEXTURE_2D => u32, 1 => i32, &mut texture => *mut u32));
        gl!(context, glTextureStorage2D(texture => u32, 1 => i32, GL_RGBA8 => u32, WIDTH => i32, HEIGHT => i32));
        gl!(context, glBindBuffer(GL_PIXEL_UNPACK_BUFFER => u32, name => u32));

        let mut buffer = gpu.register_gl_buffer(name).unwrap();
        let taller = ImageInfo::new(WIDTH as u32, HEIGHT as u32 + 1, Format::Rgba8).unwrap();
        let refusal = buffer.map(taller).unwrap_err().to_string();
        assert!(refusal.ends_with(&format!("has {}", bytes.len())), "{refusal}");

        for passes in 1..=3 {
            let (expected, mut shown) = (on_cpu(&options.clone().passes(passes)), vec![0; BYTES]);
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
            assert!(bytes == [&shown, &TAIL[..]].concat(), "the buffer of pass {passes}");
        }

        // What OpenGL writes arrives too, once the buffer has been let go and registered again.
        drop(buffer);
        bytes.reverse();
        gl!(context, glNamedBufferSubData(name => u32, 0 => usize, BYTES => usize, bytes.as_ptr() => *const u8));
        let mut buffer = gpu.register_gl_buffer(name).unwrap();
        assert!(
            *buffer.map(plan.image_info()).unwrap().download().unwrap().packed() == bytes[..BYTES]
        );
        assert_eq!(gl!(context, glGetError() -> u32), 0);

        let refusal = gpu.register_gl_buffer(name + 99).unwrap_err().to_string();
        assert!(refusal.starts_with("cannot register the OpenGL buffer"), "{refusal}");
    }
}

#[test]
fn the_emulator_takes_no_opengl_buffer() {
    // SAFETY: Nothing is registered.
    let refusal = unsafe { Gpu::emulator(0).register_gl_buffer(1) }.unwrap_err();
    assert_eq!(refusal.to_string(), "the emulator takes no OpenGL buffer");
}
