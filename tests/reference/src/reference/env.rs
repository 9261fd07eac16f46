//! Environment maps by brute force: every integral is a sum over the whole input.

use std::f64::consts::{PI, TAU};

use oxel::{Chain, Color, Image, Prefilter};
use rayon::prelude::*;

use super::srgb_to_light;
use crate::pixels::{self, layout};

/// A direction, or a colour.
pub type Triple = [f64; 3];

/// Returns the dot product.
pub fn dot(a: Triple, b: Triple) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Returns `vector` with unit length.
pub fn unit(vector: Triple) -> Triple {
    vector.map(|component| component / dot(vector, vector).sqrt())
}

/// The size of a panorama, or of six faces stacked vertically.
#[derive(Clone, Copy, Debug)]
pub struct Shape(pub u32, pub u32);

impl Shape {
    fn is_cube(self) -> bool {
        self.1 > self.0
    }

    /// Returns the direction at (`x`, `y`) from the top-left corner of the texel in `column` and
    /// `row`. A cube follows the table of face selection in the Vulkan specification.
    pub fn direction(self, column: u32, row: u32, [x, y]: [f64; 2]) -> Triple {
        let Self(width, height) = self;
        let u = (f64::from(column) + x) / f64::from(width);
        if !self.is_cube() {
            let polar = PI * (f64::from(row) + y) / f64::from(height);
            let azimuth = TAU * (u - 0.5);
            return [polar.sin() * azimuth.cos(), polar.cos(), polar.sin() * azimuth.sin()];
        }
        let s = 2.0 * u - 1.0;
        let t = 2.0 * (f64::from(row % width) + y) / f64::from(width) - 1.0;
        let faces = [
            [1.0, -t, -s],
            [-1.0, -t, s],
            [s, 1.0, t],
            [s, -1.0, -t],
            [s, -t, 1.0],
            [-s, -t, -1.0],
        ];
        unit(faces[(row / width) as usize])
    }

    /// Returns the direction of a texel's centre.
    pub fn centre(self, column: u32, row: u32) -> Triple {
        self.direction(column, row, [0.5; 2])
    }

    /// Returns a texel's exact solid angle.
    pub fn solid_angle(self, column: u32, row: u32) -> f64 {
        let Self(width, height) = self;
        if !self.is_cube() {
            let level = |row: u32| (PI * f64::from(row) / f64::from(height)).cos();
            return TAU / f64::from(width) * (level(row) - level(row + 1));
        }
        let corner = |column: u32, row: u32| {
            let [s, t] = [column, row].map(|at| 2.0 * f64::from(at) / f64::from(width) - 1.0);
            (s * t).atan2((1.0 + s * s + t * t).sqrt())
        };
        let row = row % width;
        corner(column + 1, row + 1) - corner(column, row + 1) - corner(column + 1, row)
            + corner(column, row)
    }

    /// Draws `radiance` at each texel's centre, as `Rgba32F`.
    pub fn draw(self, radiance: impl Fn(Triple) -> Triple + Sync) -> Image<'static> {
        pixels::image(self.0, self.1, oxel::Format::Rgba32F, |x, y, channel| {
            if channel == 3 { 1.0 } else { radiance(self.centre(x, y))[channel] }
        })
    }

    /// Returns about `count` texels that are spread evenly, or every texel if there are no more.
    pub fn some_texels(self, count: u32) -> Vec<[u32; 2]> {
        let total = self.0 * self.1;
        let stride = (total / count).max(1);
        let pick =
            |run: u32| run * stride + (pixels::hash(1, run, 0, 0) * f64::from(stride)) as u32;
        (0..total / stride).map(pick).map(|index| [index % self.0, index / self.0]).collect()
    }

    /// Returns the directions and solid angles of a texel's `parts`² parts.
    fn parts(self, [column, row]: [u32; 2], parts: u32) -> impl Iterator<Item = (Triple, f64)> {
        let fine = Self(self.0 * parts, self.1 * parts);
        (0..parts * parts).map(move |part| {
            let (x, y) = (column * parts + part % parts, row * parts + part / parts);
            (fine.centre(x, y), fine.solid_angle(x, y))
        })
    }

    /// Returns the mean of `radiance` over a texel, from `parts`² samples.
    pub fn mean(self, texel: [u32; 2], parts: u32, radiance: impl Fn(Triple) -> Triple) -> Triple {
        weighted_mean(self.parts(texel, parts).map(|(to, weight)| (radiance(to), weight)))
    }
}

fn weighted_mean(samples: impl Iterator<Item = (Triple, f64)>) -> Triple {
    let mut sum = [0.0; 4];
    for ([red, green, blue], weight) in samples {
        sum = [
            sum[0] + weight * red,
            sum[1] + weight * green,
            sum[2] + weight * blue,
            sum[3] + weight,
        ];
    }
    [sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3]]
}

/// The radiance of each texel of a panorama or a cube.
pub struct Sky {
    /// The size of the image.
    pub shape: Shape,
    /// The texels, in row order.
    pub texels: Vec<Triple>,
}

/// How far a level is from its reference.
#[derive(Clone, Copy, Debug)]
pub struct Errors {
    /// The root mean square of the relative error, over texels and channels.
    pub rms: f64,
    /// The largest relative error.
    pub worst: f64,
}

impl Sky {
    /// Reads an image with four channels.
    pub fn new(image: &Image) -> Self {
        let info = image.info();
        let (channel_type, _) = layout(info.format());
        let bytes = image.packed();
        let value = |index| {
            let stored = channel_type.get(&bytes, index) / channel_type.one();
            if info.color() == Color::Srgb { srgb_to_light(stored) } else { stored }
        };
        let texels = 0..(info.width() * info.height()) as usize;
        let texels = texels.map(|texel| [0, 1, 2].map(|channel| value(4 * texel + channel)));
        Self { shape: Shape(info.width(), info.height()), texels: texels.collect() }
    }

    /// Reads each level of `chain`.
    pub fn levels(chain: &Chain) -> Vec<Self> {
        let level = |(number, level): (u32, oxel::Level)| {
            let layers =
                (0..level.layers).map(|layer| Self::new(&chain.image(number, layer).unwrap()));
            let texels = layers.flat_map(|layer| layer.texels).collect();
            Self { shape: Shape(level.width, level.height * level.layers), texels }
        };
        (0..).zip(chain.levels()).map(level).collect()
    }

    /// Returns one texel.
    pub fn at(&self, column: u32, row: u32) -> Triple {
        self.texels[(row * self.shape.0 + column) as usize]
    }

    /// Divides each texel into `parts`² point lights.
    pub fn lights(&self, parts: u32) -> Lights {
        let Shape(width, height) = self.shape;
        let lights = (0..width * height).into_par_iter().flat_map_iter(|index| {
            let parts = self.shape.parts([index % width, index / width], parts);
            parts.map(move |(to, solid_angle)| (to, solid_angle, self.texels[index as usize]))
        });
        Lights(lights.collect())
    }

    /// Returns the largest relative difference, over the channels, between this sky's total light
    /// and that of `original`.
    pub fn light_change(&self, original: &Self) -> f64 {
        let [now, before] = [self, original].map(|sky| sky.lights(1).integral(|_| 1.0));
        (0..3).map(|channel| (now[channel] / before[channel] - 1.0).abs()).fold(0.0, f64::max)
    }

    /// Interpolates a panorama bilinearly.
    pub fn interpolate(&self, [x, y, z]: Triple) -> Triple {
        let Shape(width, height) = self.shape;
        let column = (z.atan2(x) / TAU + 0.5) * f64::from(width) - 0.5;
        let row = y.clamp(-1.0, 1.0).acos() / PI * f64::from(height) - 0.5;
        let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].into_iter();
        weighted_mean(corners.map(|[right, down]| {
            let (x, y) = (column.floor() + right, row.floor() + down);
            let texel = self.at(x.rem_euclid(width.into()) as u32, (y as u32).min(height - 1));
            (texel, (1.0 - (column - x).abs()) * (1.0 - (row - y).abs()))
        }))
    }

    /// Compares about `count` texels with what `exact` gives for their column and row.
    pub fn errors(&self, count: u32, exact: impl Fn([u32; 2]) -> Triple + Sync) -> Errors {
        let errors = self.shape.some_texels(count).into_par_iter().flat_map_iter(|texel| {
            let (made, exact) = (self.at(texel[0], texel[1]), exact(texel));
            (0..3).map(move |channel| (made[channel] / exact[channel] - 1.0).abs())
        });
        let errors = Vec::from_par_iter(errors);
        let squares: f64 = errors.iter().map(|error| error * error).sum();
        let worst = errors.iter().copied().max_by(f64::total_cmp).unwrap();
        Errors { rms: (squares / errors.len() as f64).sqrt(), worst }
    }
}

/// Point lights, each with its direction, solid angle and radiance.
pub struct Lights(Vec<(Triple, f64, Triple)>);

impl Lights {
    /// Integrates radiance times `factor` over the sphere.
    pub fn integral(&self, factor: impl Fn(Triple) -> f64) -> Triple {
        self.0.iter().fold([0.0; 3], |sum, &(to, solid_angle, radiance)| {
            [0, 1, 2].map(|channel| sum[channel] + solid_angle * factor(to) * radiance[channel])
        })
    }

    /// Returns the radiance under a lobe, with the view along `normal`. Each light is weighted by
    /// N·L and by the distribution of its half vector.
    pub fn prefiltered(&self, normal: Triple, prefilter: Prefilter, roughness: f64) -> Triple {
        weighted_mean(self.0.iter().filter_map(|&(to, solid_angle, radiance)| {
            let cosine = dot(normal, to).min(1.0);
            (cosine > 0.0).then(|| {
                let density = distribution(prefilter, 0.5 * (1.0 + cosine), roughness);
                (radiance, solid_angle * cosine * density)
            })
        }))
    }
}

/// Returns D, from the square of N·H.
fn distribution(prefilter: Prefilter, cos_squared: f64, roughness: f64) -> f64 {
    let alpha = roughness * roughness;
    match prefilter {
        Prefilter::Ggx => {
            alpha * alpha / (PI * (cos_squared * (alpha * alpha - 1.0) + 1.0).powi(2))
        }
        Prefilter::Charlie => (2.0 + 1.0 / alpha) * (1.0 - cos_squared).powf(0.5 / alpha) / TAU,
        _ => 1.0,
    }
}

/// Returns the split-sum table's GGX scale, GGX bias and Charlie albedo, by integrating over the
/// half vector on a fine grid.
pub fn split_sum(n_dot_v: f64, roughness: f64) -> Triple {
    const STEPS: [u32; 2] = [4000, 300];
    let alpha = roughness * roughness;
    let view = [(1.0 - n_dot_v * n_dot_v).sqrt(), 0.0, n_dot_v];
    let ring = |step: u32| {
        // These steps are finest at the pole, for GGX, and at the horizon, for Charlie.
        let phase = PI * (f64::from(step) + 0.5) / f64::from(STEPS[0]);
        let polar = 0.25 * PI * (1.0 - phase.cos());
        let area =
            polar.sin() * 0.25 * PI * phase.sin() * PI * TAU / f64::from(STEPS[0] * STEPS[1]);
        let [ggx, charlie] = [Prefilter::Ggx, Prefilter::Charlie]
            .map(|prefilter| distribution(prefilter, polar.cos().powi(2), roughness));
        let mut sum = [0.0; 3];
        for step in 0..STEPS[1] {
            let azimuth = PI * (f64::from(step) + 0.5) / f64::from(STEPS[1]);
            let half = [polar.sin() * azimuth.cos(), polar.sin() * azimuth.sin(), polar.cos()];
            let v_dot_h = dot(view, half);
            let n_dot_l = 2.0 * v_dot_h * half[2] - n_dot_v;
            if n_dot_l > 0.0 {
                let weight = n_dot_l * 4.0 * v_dot_h * area;
                let lambda =
                    |cos: f64| 0.5 * ((1.0 + alpha * alpha * (cos.powi(-2) - 1.0)).sqrt() - 1.0);
                let smith = 1.0 / (1.0 + lambda(n_dot_v) + lambda(n_dot_l));
                let specular = weight * ggx * smith / (4.0 * n_dot_v * n_dot_l);
                let fresnel = (1.0 - v_dot_h).powi(5);
                let ashikhmin = (0.25 / (n_dot_l + n_dot_v - n_dot_l * n_dot_v)).min(1.0);
                sum[0] += specular * (1.0 - fresnel);
                sum[1] += specular * fresnel;
                sum[2] += weight * charlie * ashikhmin;
            }
        }
        sum
    };
    (0..STEPS[0]).map(ring).fold([0.0; 3], |sum, ring| [0, 1, 2].map(|at| sum[at] + ring[at]))
}
