//! Computes escape counts with a plain loop that takes no shortcuts.

use num_traits::Float;
use oxel::{FractalOptions, Image, Precision};

use super::{light_to_srgb, srgb_to_light};

/// The set to draw, the region shown, and the precision and iteration limit.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct View {
    /// The constant of a Julia set, or `None` for the Mandelbrot set.
    pub c: Option<[f64; 2]>,
    pub size: [u32; 2],
    pub center: [f64; 2],
    pub width: f64,
    pub iterations: u32,
    pub is_f64: bool,
}

/// The whole Mandelbrot set.
pub const WHOLE_SET: View = View {
    c: None,
    size: [3840, 2160],
    center: [-0.5, 0.0],
    width: 3.2,
    iterations: 512,
    is_f64: false,
};

/// Seahorse valley.
pub const SEAHORSES: View = View {
    center: [-0.743_643_887, 0.131_825_904],
    width: 1e-4,
    iterations: 4096,
    is_f64: true,
    ..WHOLE_SET
};

impl View {
    /// Returns the same view at another size in pixels.
    pub fn sized(self, width: u32, height: u32) -> Self {
        Self { size: [width, height], ..self }
    }

    /// Returns the oxel options that draw this view.
    pub fn options(&self) -> FractalOptions {
        let set =
            self.c.map_or_else(FractalOptions::mandelbrot, |[x, y]| FractalOptions::julia(x, y));
        set.size(self.size[0], self.size[1])
            .center(self.center[0], self.center[1])
            .width(self.width)
            .iterations(self.iterations)
            .precision(if self.is_f64 { Precision::F64 } else { Precision::F32 })
    }

    /// Returns the pixel coordinates in row-major order.
    pub fn pixels(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let [width, height] = self.size;
        (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
    }

    /// Returns the escape count at the centre of each pixel.
    #[inline(always)]
    pub fn counts(&self) -> Vec<u32> {
        let mut counts = Vec::new();
        for pixel in self.pixels() {
            counts.push(self.count(pixel, [0.5; 2]));
        }
        counts
    }

    /// Returns the escape count at `subpixel`, an offset from the pixel's top left corner.
    #[inline(always)]
    pub fn count(&self, pixel: [u32; 2], subpixel: [f64; 2]) -> u32 {
        if self.is_f64 {
            self.count_in::<f64>(pixel, subpixel)
        } else {
            self.count_in::<f32>(pixel, subpixel)
        }
    }

    /// Returns the initial z and the constant c.
    #[inline(always)]
    fn start<F: Float>(&self, pixel: [u32; 2], subpixel: [f64; 2]) -> [[F; 2]; 2] {
        let number = |value: f64| F::from(value).unwrap();
        let pixel_size = self.width / f64::from(self.size[0]);
        let coordinate = |axis: usize, pixel_size| {
            let first = subpixel[axis] - f64::from(self.size[axis]) / 2.0;
            (number(pixel[axis].into()) + number(first))
                .mul_add(number(pixel_size), number(self.center[axis]))
        };
        let point = [coordinate(0, pixel_size), coordinate(1, -pixel_size)];
        self.c.map_or([[F::zero(); 2], point], |c| [point, c.map(number)])
    }

    #[inline(always)]
    fn count_in<F: Float>(&self, pixel: [u32; 2], subpixel: [f64; 2]) -> u32 {
        let [[mut x, mut y], [a, b]] = self.start::<F>(pixel, subpixel);
        let bailout = F::from(self.c.map_or(4.0, |[a, b]| (a * a + b * b).max(4.0))).unwrap();
        let mut count = 0;
        while count < self.iterations && x.mul_add(x, y * y) <= bailout {
            (x, y) = (x.mul_add(x, (-y).mul_add(y, a)), (x + x).mul_add(y, b));
            count += 1;
        }
        count
    }

    /// Returns the smooth count of a pixel that escapes: the limit of n − log₂ log₂ |zₙ|².
    pub fn smooth_count(&self, pixel: [u32; 2]) -> f64 {
        let [[mut x, mut y], [a, b]] = self.start::<f64>(pixel, [0.5; 2]);
        let mut steps = 0.0;
        while x * x + y * y < 1e100 {
            (x, y, steps) = (x * x - y * y + a, 2.0 * x * y + b, steps + 1.0);
        }
        steps - (x * x + y * y).log2().log2()
    }

    /// Returns Cinelerra's colour for `count`, at frame `offset` of its animation.
    pub fn classic(&self, count: u32, multipliers: [u8; 3], offset: u32) -> [u8; 3] {
        let steps = if count < self.iterations { count + 1 + offset } else { 0 };
        multipliers.map(|multiplier| (steps * u32::from(multiplier) % 256) as u8)
    }
}

/// Returns the escape counts stored in an R32F image. Panics if one is not a whole number.
pub fn counts(image: &Image) -> Vec<u32> {
    let number = |bytes: &[u8; 4]| {
        let count = f32::from_le_bytes(*bytes);
        assert_eq!(count.fract(), 0.0);
        count as u32
    };
    image.packed().as_chunks().0.iter().map(number).collect()
}

/// Returns the colours of an RGBA8 image. Panics if a pixel is not opaque.
pub fn colors(image: &Image) -> Vec<[u8; 3]> {
    let color = |&[red, green, blue, alpha]: &[u8; 4]| {
        assert_eq!(alpha, 255);
        [red, green, blue]
    };
    image.packed().as_chunks().0.iter().map(color).collect()
}

/// Averages sRGB `colors` as linear values, and returns the result as unrounded sRGB in 0..=255.
pub fn mean(colors: &[[u8; 3]]) -> [f64; 3] {
    [0, 1, 2].map(|channel| {
        let linear = |color: &[u8; 3]| srgb_to_light(f64::from(color[channel]) / 255.0);
        255.0 * light_to_srgb(colors.iter().map(linear).sum::<f64>() / colors.len() as f64)
    })
}

/// Returns the PSNR of `image`, in dB, against a box-filtered copy of `larger`, which shows the
/// same view at a whole multiple of the size.
pub fn psnr(image: &Image, larger: &Image) -> f64 {
    let width = image.info().width() as usize;
    let factor = larger.info().width() as usize / width;
    let fine = colors(larger);
    let error = |(index, color): (usize, &[u8; 3])| {
        let row =
            |y| &fine[((index / width * factor + y) * width + index % width) * factor..][..factor];
        let expected = mean(&Vec::from_iter((0..factor).map(row)).concat());
        (0..3).map(|channel| (f64::from(color[channel]) - expected[channel]).powi(2)).sum::<f64>()
    };
    let colors = colors(image);
    let squares: f64 = colors.iter().enumerate().map(error).sum();
    10.0 * (255.0 * 255.0 * 3.0 * colors.len() as f64 / squares).log10()
}
