//! An interactive Mandelbrot viewer: `cargo run --release --example explore [cpu|cuda]`.
//!
//! Drag to pan, and scroll to zoom. When the view stops moving, further passes refine the image.
//!
//! | Key | Action |
//! |---|---|
//! | J | Switches to the Julia set of the point under the pointer, or back |
//! | P | Selects the next palette |
//! | Up, Down | Doubles or halves the iterations |
//! | R | Resets the view |
//! | Escape | Quits |

#![allow(clippy::disallowed_methods, reason = "the last bit does not matter here")]

use std::error::Error;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{env, thread};

use minifb::{Key, KeyRepeat, MouseButton, MouseMode, Window, WindowOptions};
use oxel::{Device, FractalOptions, Image, Palette};

const PASSES: u32 = 16;
const PALETTES: [Palette; 6] = {
    use Palette::*;
    [Ocean, Fire, Forest, Dusk, Grey, Classic([3, 5, 7])]
};

#[derive(Clone, Copy, PartialEq)]
struct View {
    c: Option<[f64; 2]>,
    center: [f64; 2],
    width: f64,
    size: (usize, usize),
    iterations: u32,
    palette: usize,
}

const HOME: View = View {
    c: None,
    center: [-0.5, 0.0],
    width: 4.0,
    size: (1024, 640),
    iterations: 1000,
    palette: 0,
};

impl View {
    fn options(&self) -> FractalOptions {
        let set =
            self.c.map_or_else(FractalOptions::mandelbrot, |[x, y]| FractalOptions::julia(x, y));
        set.size(self.size.0 as u32, self.size.1 as u32)
            .center(self.center[0], self.center[1])
            .width(self.width)
            .iterations(self.iterations)
            .palette(PALETTES[self.palette])
            .passes(PASSES)
    }

    fn point(&self, (x, y): (f32, f32)) -> [f64; 2] {
        let (width, height) = (self.size.0 as f64, self.size.1 as f64);
        let [x, y] = [f64::from(x) - width / 2.0, height / 2.0 - f64::from(y)];
        [self.center[0] + x * self.width / width, self.center[1] + y * self.width / width]
    }

    /// Pans so that `point` is under `pointer`.
    fn pin(&mut self, point: [f64; 2], pointer: (f32, f32)) {
        let from_center = Self { center: [0.0; 2], ..*self }.point(pointer);
        self.center = [point[0] - from_center[0], point[1] - from_center[1]];
    }

    /// Returns the view after applying the user's input since the last frame. `drag_from` is the
    /// pointer's position in that frame, if the button was down.
    fn after_input(mut self, window: &Window, drag_from: &mut Option<(f32, f32)>) -> Self {
        self.size = window.get_size();
        let pointer = window.get_unscaled_mouse_pos(MouseMode::Pass).unwrap_or_default();
        let wheel = window.get_scroll_wheel().map_or(0.0, |(_, turn)| f64::from(turn));
        let previous = drag_from.unwrap_or(pointer);
        *drag_from = window.get_mouse_down(MouseButton::Left).then_some(pointer);
        if wheel != 0.0 || previous != pointer {
            let point = self.point(previous);
            self.width *= 0.7_f64.powf(wheel.clamp(-1.0, 1.0));
            self.pin(point, pointer);
        }
        for key in window.get_keys_pressed(KeyRepeat::No) {
            let home = Self { size: self.size, palette: self.palette, ..HOME };
            self = match (key, self.c) {
                (Key::J, None) => Self { c: Some(self.point(pointer)), center: [0.0; 2], ..home },
                (Key::J, Some(center)) => Self { center, ..home },
                (Key::P, _) => Self { palette: (self.palette + 1) % PALETTES.len(), ..self },
                (Key::Up, _) => Self { iterations: self.iterations * 2, ..self },
                (Key::Down, _) => Self { iterations: self.iterations / 2, ..self },
                (Key::R, _) => home,
                _ => self,
            };
        }
        self
    }
}

struct Frame {
    view: View,
    pass: u32,
    image: Image<'static>,
}

/// Refines the newest view until another arrives. This runs on its own thread, so that a slow pass
/// does not block the window.
fn draw(device: &Device, views: &Receiver<View>, frames: &SyncSender<Frame>) -> oxel::Result<()> {
    let mut next = None;
    while let Some(view) = next.take().or_else(|| views.recv().ok()) {
        for (pass, image) in (1..).zip(device.fractal_passes(&view.options())?) {
            if frames.send(Frame { view, pass, image: image? }).is_err() {
                return Ok(());
            }
            next = views.try_iter().last();
            if next.is_some() {
                break;
            }
        }
    }
    Ok(())
}

fn show(window: &mut Window, Frame { view, pass, image }: Frame) -> Result<(), Box<dyn Error>> {
    let View { center: [x, y], width, iterations, size, .. } = view;
    let bytes = image.packed();
    let set = view.c.map_or("mandelbrot".into(), |[x, y]| format!("julia --c {x},{y}"));
    let precision = view.options().precision_used()?;
    let device = image.made_on().unwrap_or_default();
    window.set_title(&format!(
        "{set} --center {x},{y} --width {width:.3e} --iterations {iterations} \
         ({precision} on {device}, pass {pass} of {PASSES})"
    ));
    let pixels = bytes.as_chunks().0.iter().map(|&pixel| u32::from_be_bytes(pixel) >> 8);
    Ok(window.update_with_buffer(&Vec::from_iter(pixels), size.0, size.1)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = match env::args().nth(1).as_deref() {
        None => Device::cuda().unwrap_or_else(|_| Device::cpu()),
        Some("cpu") => Device::cpu(),
        Some("cuda") => Device::cuda()?,
        Some(_) => Err("usage: explore [cpu|cuda]")?,
    };
    let resizable = WindowOptions { resize: true, ..WindowOptions::default() };
    let mut window = Window::new("oxel", HOME.size.0, HOME.size.1, resizable)?;
    window.set_target_fps(60);

    let (view_sender, views) = mpsc::channel();
    let (frame_sender, frames) = mpsc::sync_channel(0);
    let render_thread = thread::spawn(move || draw(&device, &views, &frame_sender));
    let mut view = HOME;
    let mut drag_from = None;
    view_sender.send(view)?;
    while window.is_open() && !window.is_key_down(Key::Escape) && !render_thread.is_finished() {
        match frames.try_recv() {
            Ok(frame) => show(&mut window, frame)?,
            Err(_) => window.update(),
        }
        // Ignore a view that oxel would reject, such as a zoom beyond the precision of f64.
        let wanted = view.after_input(&window, &mut drag_from);
        if wanted != view && wanted.options().check().is_ok() {
            view = wanted;
            view_sender.send(view)?;
        }
    }
    drop((view_sender, frames));
    Ok(render_thread.join().expect("drawing does not panic")?)
}
