//! Normals from heights, the variance of normals, and GGX shading.

use std::f64::consts::PI;

/// A vector's x, y and z.
pub type Vector = [f64; 3];

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Returns `vector` with a length of 1.
pub fn unit(vector: Vector) -> Vector {
    vector.map(|component| component / dot(vector, vector).sqrt())
}

/// Returns the mean of `normals`, which is not normalised.
pub fn mean(normals: &[Vector]) -> Vector {
    [0, 1, 2]
        .map(|axis| normals.iter().map(|normal| normal[axis]).sum::<f64>() / normals.len() as f64)
}

/// Returns the normal, with y up, of the surface `strength` × `height` around (0, 0). `height`
/// takes a column and a row, and the differences reach over `spans` texels.
pub fn normal_of_heights(
    height: impl Fn(i64, i64) -> f64,
    spans: [f64; 2],
    strength: f64,
) -> Vector {
    let weights = [(-1, 0.25), (0, 0.5), (1, 0.25)];
    let rightwards: f64 =
        weights.iter().map(|&(y, weight)| weight * (height(1, y) - height(-1, y))).sum();
    let upwards: f64 =
        weights.iter().map(|&(x, weight)| weight * (height(x, -1) - height(x, 1))).sum();
    unit([-strength * rightwards / spans[0], -strength * upwards / spans[1], 1.0])
}

/// Returns the perceptual roughness whose lobe is that of `roughness`, spread over unit normals
/// with that `mean`.
pub fn widened(roughness: f64, mean: Vector) -> f64 {
    let length = dot(mean, mean).sqrt().min(1.0);
    let concentration = length * (3.0 - length * length) / (1.0 - length * length);
    (roughness.powi(4) + 2.0 / concentration).min(1.0).powf(0.25)
}

/// Returns GGX's specular reflectance times the cosine of the light, for a mirror's Fresnel term.
pub fn specular(normal: Vector, roughness: f64, light: Vector, view: Vector) -> f64 {
    let alpha_squared = roughness.powi(4);
    let half = unit([0, 1, 2].map(|axis| light[axis] + view[axis]));
    let [to_half, to_light, to_view] = [half, light, view].map(|direction| dot(normal, direction));
    if to_light <= 0.0 || to_view <= 0.0 {
        return 0.0;
    }
    let distribution =
        alpha_squared / (PI * (to_half * to_half * (alpha_squared - 1.0) + 1.0).powi(2));
    let smith = |cosine: f64| (cosine * cosine * (1.0 - alpha_squared) + alpha_squared).sqrt();
    distribution * 0.5 / (to_light * smith(to_view) + to_view * smith(to_light)) * to_light
}

/// Returns `count` directions that cover the upper hemisphere evenly.
pub fn hemisphere(count: u32) -> Vec<Vector> {
    let direction = |index: u32| {
        let z = 1.0 - (f64::from(index) + 0.5) / f64::from(count);
        let (sine, cosine) = (f64::from(index) * PI * (3.0 - 5_f64.sqrt())).sin_cos();
        let radius = (1.0 - z * z).sqrt();
        [radius * cosine, radius * sine, z]
    };
    (0..count).map(direction).collect()
}
