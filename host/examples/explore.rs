//! A window on the Mandelbrot set: `cargo run --release --example explore [cpu|cuda]`.
//!
//! Drag to move, and turn the wheel to zoom. When you let go, the picture refines.
//!
//! | Key | Does |
//! |---|---|
//! | J | Goes to the Julia set of the point under the pointer, and back |
//! | P | Takes the next palette |
//! | Up, Down | Doubles or halves the iterations |
//! | R | Starts again |
//! | Escape | Ends |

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

    /// Moves so that `point` is under `pointer`.
    fn pin(&mut self, point: [f64; 2], pointer: (f32, f32)) {
        let from_middle = Self { center: [0.0; 2], ..*self }.point(pointer);
        self.center = [point[0] - from_middle[0], point[1] - from_middle[1]];
    }

    /// What the user has made of it since the last frame. `grip` is where the pointer was then, if
    /// its button was down.
    fn steered(mut self, window: &Window, grip: &mut Option<(f32, f32)>) -> Self {
        self.size = window.get_size();
        let pointer = window.get_unscaled_mouse_pos(MouseMode::Pass).unwrap_or_default();
        let wheel = window.get_scroll_wheel().map_or(0.0, |(_, turn)| f64::from(turn));
        let held = grip.unwrap_or(pointer);
        *grip = window.get_mouse_down(MouseButton::Left).then_some(pointer);
        if wheel != 0.0 || held != pointer {
            let point = self.point(held);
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

struct Picture {
    view: View,
    pass: u32,
    image: Image<'static>,
}

/// Refines the newest view until there is a newer one. It has its own thread, so that a slow pass
/// does not hold up the window.
fn draw(
    device: &Device,
    views: &Receiver<View>,
    pictures: &SyncSender<Picture>,
) -> oxel::Result<()> {
    let mut next = None;
    while let Some(view) = next.take().or_else(|| views.recv().ok()) {
        for (pass, image) in (1..).zip(device.fractal_passes(&view.options())?) {
            if pictures.send(Picture { view, pass, image: image? }).is_err() {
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

fn show(window: &mut Window, Picture { view, pass, image }: Picture) -> Result<(), Box<dyn Error>> {
    let (View { center: [x, y], width, iterations, size, .. }, bytes) = (view, image.packed());
    let set = view.c.map_or("mandelbrot".into(), |[x, y]| format!("julia --c {x},{y}"));
    let (precision, device) =
        (view.options().precision_used()?, image.made_on().unwrap_or_default());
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

    let ((ask, views), (give, pictures)) = (mpsc::channel(), mpsc::sync_channel(0));
    let painter = thread::spawn(move || draw(&device, &views, &give));
    let (mut view, mut grip) = (HOME, None);
    ask.send(view)?;
    while window.is_open() && !window.is_key_down(Key::Escape) && !painter.is_finished() {
        match pictures.try_recv() {
            Ok(picture) => show(&mut window, picture)?,
            Err(_) => window.update(),
        }
        // What oxel would refuse, such as a zoom past f64, is not taken.
        let wanted = view.steered(&window, &mut grip);
        if wanted != view && wanted.options().check().is_ok() {
            view = wanted;
            ask.send(view)?;
        }
    }
    drop((ask, pictures));
    Ok(painter.join().expect("drawing does not panic")?)
}
