//! The multi-scale anisotropic Kuwahara filter, computed one pixel and one neighbour at a time.
//!
//! In f64 it is the reference. In f32 it is the benchmark's plain scalar version.

use std::array::from_fn;
use std::f64::consts::PI;

use num_traits::Float;
use oxel::{Alpha, Color, Filter, Image, KuwaharaOptions, Wrap};
use rayon::prelude::*;

use super::resample::{Taps, scaled, wrapped};
use super::{light_to_srgb, texels};

/// The filter's parameters, named after the symbols in the paper.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Parameters {
    pub levels: u32,
    pub r: f64,
    pub alpha: f64,
    pub n: usize,
    pub q: f64,
    pub rho: f64,
    pub tau_w: f64,
    pub p_s: f64,
    pub p_d: f64,
    pub tau_v: f64,
    pub wrap: [Wrap; 2],
}

/// The parameters of the HIP pyramid implementation, with ρ = 2.
pub const DEFAULTS: Parameters = Parameters {
    levels: 5,
    r: 5.0,
    alpha: 1.0,
    n: 8,
    q: 8.0,
    rho: 2.0,
    tau_w: 0.02,
    p_s: 0.5,
    p_d: 1.25,
    tau_v: 0.1,
    wrap: [Wrap::Clamp; 2],
};

impl Parameters {
    /// Returns the equivalent oxel options.
    pub fn options(&self) -> KuwaharaOptions {
        KuwaharaOptions::new()
            .levels(self.levels)
            .radius(self.r)
            .eccentricity(1.0 / self.alpha)
            .sectors(self.n as u32)
            .sharpness(self.q)
            .smoothing(self.rho)
            .noise(self.tau_w)
            .detail(self.p_s)
            .detail_growth(self.p_d)
            .detail_threshold(self.tau_v)
            .wrap(self.wrap[0], self.wrap[1])
    }
}

/// A float type that the filter can run in: f32 or f64.
pub trait Number: Float + Send + Sync {}
impl<F: Float + Send + Sync> Number for F {}

fn cast<F: Number>(number: f64) -> F {
    F::from(number).unwrap()
}

/// An image with `N` values per pixel.
#[derive(Clone)]
pub struct Plane<F, const N: usize> {
    size: [i64; 2],
    wrap: [Wrap; 2],
    pixels: Vec<[F; N]>,
}

impl<F: Number, const N: usize> Plane<F, N> {
    fn get(&self, x: i64, y: i64) -> [F; N] {
        let [width, height] = self.size;
        let [wrap_x, wrap_y] = self.wrap;
        self.pixels[wrapped(y, height, wrap_y) * width as usize + wrapped(x, width, wrap_x)]
    }

    fn generate<const M: usize>(
        &self,
        size: [i64; 2],
        pixel: impl Fn(i64, i64) -> [F; M] + Sync,
    ) -> Plane<F, M> {
        let pixels =
            (0..size[0] * size[1]).into_par_iter().map(|i| pixel(i % size[0], i / size[0]));
        Plane { size, wrap: self.wrap, pixels: pixels.collect() }
    }

    /// Applies a horizontal pass and then a vertical pass. `taps` returns the taps for an axis,
    /// where 0 is x and 1 is y.
    fn filter(&self, taps: impl Fn(usize) -> Taps) -> Self {
        let sum = |taps: &[(i64, f64)], read: &dyn Fn(i64) -> [F; N]| {
            taps.iter().fold([F::zero(); N], |sum, &(at, weight)| {
                let value = read(at);
                from_fn(|c| sum[c] + cast::<F>(weight) * value[c])
            })
        };
        let taps_x = taps(0);
        let taps_y = taps(1);
        let size = [taps_x.len() as i64, taps_y.len() as i64];
        let rows = self.generate([size[0], self.size[1]], |x, y| {
            sum(&taps_x[x as usize], &|x| self.get(x, y))
        });
        rows.generate(size, |x, y| sum(&taps_y[y as usize], &|y| rows.get(x, y)))
    }

    fn enlarged(&self, to: [i64; 2]) -> Self {
        self.filter(|axis| {
            let taps = |output: i64| {
                let at = (output as f64 + 0.5) * self.size[axis] as f64 / to[axis] as f64 - 0.5;
                vec![
                    (at.floor() as i64, 1.0 - (at - at.floor())),
                    (at.floor() as i64 + 1, at - at.floor()),
                ]
            };
            (0..to[axis]).map(taps).collect()
        })
    }
}

impl Plane<f64, 4> {
    /// Runs the whole filter in `f64`. This is not generic, so it is compiled here, with
    /// optimisation, and not in the tests.
    pub fn paint(self, parameters: &Parameters) -> Self {
        self.run_filter(parameters)
    }
}

impl Plane<f32, 4> {
    /// Runs the whole filter in `f32`. Only the benchmark calls it, so it is compiled there.
    #[inline]
    pub fn paint(self, parameters: &Parameters) -> Self {
        self.run_filter(parameters)
    }
}

impl<F: Number> Plane<F, 4> {
    /// Converts `image` to the values that the filter works on. `color` and `alpha` say how to
    /// interpret it.
    pub fn new(image: &Image, color: Color, alpha: Alpha) -> Self {
        let info = image.info();
        let stored = texels(image, Color::Linear);
        let pixel = |index| {
            let [r, g, b, a, ..] = stored(index);
            let encode = |value| if color == Color::Linear { light_to_srgb(value) } else { value };
            let weight =
                if matches!(alpha, Alpha::Weighted | Alpha::Premultiply) { a } else { 1.0 };
            [encode(r) * weight, encode(g) * weight, encode(b) * weight, a].map(cast)
        };
        let size = [info.width(), info.height()].map(i64::from);
        let pixels = (0..(size[0] * size[1]) as usize).into_par_iter().map(pixel).collect();
        Self { size, wrap: DEFAULTS.wrap, pixels }
    }

    /// Converts an sRGB image with straight alpha, which is what most files hold.
    pub fn srgb(image: &Image) -> Self {
        Self::new(image, Color::Srgb, Alpha::Weighted)
    }

    /// Runs the whole filter, from the coarsest pyramid level to the finest.
    fn run_filter(self, p: &Parameters) -> Self {
        let mut pyramid = vec![Self { wrap: p.wrap, ..self }];
        while let Some(last) = pyramid.last().filter(|last| !last.size.contains(&1)) {
            if pyramid.len() == p.levels as usize {
                break;
            }
            let halve = |side: i64| scaled(Filter::Lanczos3, side as u32, side as u32 / 2);
            pyramid.push(last.filter(|axis| halve(last.size[axis])));
        }
        let coarsest = pyramid.pop().unwrap();
        let mut tensors = coarsest.tensors(p);
        let mut painted = coarsest.paint_level(&tensors, p);
        for (k, f) in pyramid.iter().enumerate().rev() {
            let coarse = painted.enlarged(f.size);
            let coarse_tensors = tensors.enlarged(f.size);
            let c = f.generate(f.size, |x, y| {
                let own = f.get(x, y);
                let g = coarse.get(x, y);
                let beta = cast::<F>(p.p_s * p.p_d.powi(k as i32)) * g[4] - cast(p.tau_v);
                let beta = beta.max(F::zero()).min(F::one());
                from_fn(|c| beta * own[c] + (F::one() - beta) * g[c])
            });
            let own = c.tensors(p);
            tensors = f.generate(f.size, |x, y| {
                let (j1, j2) = (own.get(x, y), coarse_tensors.get(x, y));
                let (a1, a2) = (orientation(j1).0, orientation(j2).0);
                let (a1, a2) = if a1 + a2 < cast(1e-6) { (F::one(), F::one()) } else { (a1, a2) };
                from_fn(|c| (a1 * j1[c] + a2 * j2[c]) / (a1 + a2))
            });
            painted = c.paint_level(&tensors, p);
        }
        painted.generate(painted.size, |x, y| from_fn(|c| painted.get(x, y)[c]))
    }

    fn tensors(&self, p: &Parameters) -> Plane<F, 3> {
        let raw = self.generate(self.size, |x, y| {
            let (mut cx, mut cy) = ([F::zero(); 4], [F::zero(); 4]);
            for (j, h) in [(-1, 0.183), (0, 0.634), (1, 0.183)] {
                let (right, left) = (self.get(x + 1, y + j), self.get(x - 1, y + j));
                let (below, above) = (self.get(x + j, y + 1), self.get(x + j, y - 1));
                cx = from_fn(|c| cx[c] + cast::<F>(h / 2.0) * (right[c] - left[c]));
                cy = from_fn(|c| cy[c] + cast::<F>(h / 2.0) * (below[c] - above[c]));
            }
            let dot = |a: [F; 4], b: [F; 4]| (0..4).fold(F::zero(), |sum, c| sum + a[c] * b[c]);
            [dot(cx, cx), dot(cx, cy), dot(cy, cy)]
        });
        let half = (2.0 * p.rho).ceil() as i64;
        let gaussian = |d: i64| (-((d * d) as f64) / (2.0 * p.rho * p.rho).max(1e-300)).exp();
        let total: f64 = (-half..=half).map(gaussian).sum();
        let taps = |at: i64| (-half..=half).map(|d| (at + d, gaussian(d) / total)).collect();
        raw.filter(|axis| (0..self.size[axis]).map(taps).collect())
    }

    /// Filters one level. Each output pixel holds its four channels and then the sum of its
    /// sectors' standard deviations.
    fn paint_level(&self, tensors: &Plane<F, 3>, p: &Parameters) -> Plane<F, 5> {
        if p.n == 8 {
            self.with_sectors::<8>(tensors, p)
        } else {
            self.with_sectors::<4>(tensors, p)
        }
    }

    fn with_sectors<const N: usize>(&self, tensors: &Plane<F, 3>, p: &Parameters) -> Plane<F, 5> {
        let zeta = 2.0 / p.r;
        let gamma = 3.0 * PI / (2 * N) as f64;
        let [zeta, eta, r, zero]: [F; 4] =
            [zeta, (zeta + gamma.cos()) / gamma.sin().powi(2), p.r, 0.0].map(cast);
        let rotations: [(F, F); N] =
            from_fn(|i| cast::<F>(2.0 * PI * i as f64 / N as f64).sin_cos());
        self.generate(self.size, |x, y| {
            let (anisotropy, [tx, ty]) = orientation(tensors.get(x, y));
            let centre = self.get(x, y);
            let stretch = F::one() + anisotropy / cast(p.alpha);
            let (a, b) = (r * stretch, r / stretch);
            // The margin keeps an offset that lies exactly on the ellipse, however it is rounded.
            let rim: F = cast(1.0 + 1e-9);
            let bound = |t: F, n: F| ((a * t).hypot(b * n) * rim).to_i64().unwrap();
            let mut weights = [cast::<F>(1.0 / N as f64); N];
            let mut sums = [[zero; 4]; N];
            let mut squares = [[zero; 4]; N];
            let (reach_x, reach_y) = (bound(tx, ty), bound(ty, tx));
            for dy in 0..=reach_y {
                for dx in if dy == 0 { 1 } else { -reach_x }..=reach_x {
                    let (fx, fy): (F, F) = (cast(dx as f64), cast(dy as f64));
                    let (vx, vy) = ((fx * tx + fy * ty) / a, (tx * fy - ty * fx) / b);
                    if vx * vx + vy * vy > rim {
                        continue;
                    }
                    let z = rotations.map(|(sin, cos)| {
                        let (u, w) = (vx * cos + vy * sin, vy * cos - vx * sin);
                        (u + zeta - eta * w * w).max(zero).powi(2)
                    });
                    let total = z.into_iter().fold(zero, F::add);
                    let scale = (cast::<F>(-3.125) * (vx * vx + vy * vy)).exp() / total;
                    for (color, turn) in
                        [(self.get(x + dx, y + dy), 0), (self.get(x - dx, y - dy), N / 2)]
                    {
                        for i in 0..N {
                            let k = z[(i + turn) % N] * scale;
                            weights[i] = weights[i] + k;
                            for c in 0..4 {
                                let value = color[c] - centre[c];
                                sums[i][c] = sums[i][c] + k * value;
                                squares[i][c] = squares[i][c] + k * value * value;
                            }
                        }
                    }
                }
            }

            let means: [[F; 4]; N] = from_fn(|i| sums[i].map(|sum| sum / weights[i]));
            let sigmas: [F; N] = from_fn(|i| {
                let variance = |c: usize| (squares[i][c] / weights[i] - means[i][c].powi(2)).abs();
                (0..4).map(variance).fold(zero, F::add).sqrt().max(cast(p.tau_w))
            });
            let min_sigma = sigmas.into_iter().fold(F::infinity(), F::min);
            let omegas = sigmas.map(|sigma| (min_sigma / sigma).powf(cast(p.q)));
            let total = omegas.into_iter().fold(zero, F::add);
            from_fn(|c| match c {
                4 => sigmas.into_iter().fold(zero, F::add),
                _ => centre[c] + (0..N).fold(zero, |sum, i| sum + omegas[i] * means[i][c]) / total,
            })
        })
    }

    /// Returns the PSNR against `other` in decibels, over the first `channels` channels. Both
    /// images are clamped to 0..=`peak`, and the signal level is 1.
    pub fn psnr(&self, other: &Plane<f64, 4>, channels: usize, peak: f64) -> f64 {
        assert_eq!(self.size, other.size);
        let errors = self.pixels.iter().zip(&other.pixels).flat_map(|(own, other)| {
            let value = move |c: usize| own[c].to_f64().unwrap();
            (0..channels)
                .map(move |c| (value(c).clamp(0.0, peak) - other[c].clamp(0.0, peak)).powi(2))
        });
        -10.0 * (errors.sum::<f64>() / (channels * self.pixels.len()) as f64).log10()
    }
}

/// Returns the anisotropy and the tangent direction of a structure tensor.
fn orientation<F: Number>([e, f, g]: [F; 3]) -> (F, [F; 2]) {
    let zero = F::zero();
    let one = F::one();
    let d = (e - g) / cast(2.0);
    let r = d.hypot(f);
    if r == zero {
        return (zero, [zero, -one]);
    }
    let (nx, ny) = if d >= zero { (d + r, f) } else { (f, r - d) };
    (((r + r) / (e + g)).min(one), [ny / nx.hypot(ny), -nx / nx.hypot(ny)])
}
