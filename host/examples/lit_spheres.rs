//! Lights a row of spheres with what `oxel env` makes, as a shader would. `docs/light-a-scene.md` has the
//! commands. Run it in the folder that holds their four files.

use glam::Vec3;
use oxel::{Chain, Format, Image, ImageInfo, Result};

const WIDTH: u32 = 1000;
const HEIGHT: u32 = 420;
/// The number of pixels across the square that holds one sphere.
const CELL: f32 = 200.0;
const EXPOSURE: f32 = 1.0;

/// A texture's levels, each with its side and its texels.
struct Texture(Vec<(usize, Vec<Vec3>)>);

impl Texture {
    fn open(path: &str) -> Result<Self> {
        let chain = Chain::open(path)?;
        let to_floats = oxel::ResampleOptions::blur(0.0).format(Format::Rgba32F);
        let mut levels = Vec::new();
        for (number, level) in (0..).zip(chain.levels()) {
            let mut texels = Vec::new();
            for layer in 0..level.layers {
                let image =
                    oxel::Device::cpu().resample(&chain.image(number, layer)?, &to_floats)?;
                let floats: Vec<[f32; 4]> = bytemuck::pod_collect_to_vec(&image.packed());
                texels.extend(floats.iter().map(|texel| Vec3::from_slice(texel)));
            }
            levels.push((level.width as usize, texels));
        }
        Ok(Self(levels))
    }

    /// Returns the texel of a layer at `u` and `v`, which go from 0 to 1.
    fn texel(&self, level: usize, layer: usize, u: f32, v: f32) -> Vec3 {
        let (side, texels) = &self.0[level];
        let index = |position: f32| ((position * *side as f32) as usize).min(side - 1);
        texels[(layer * side + index(v)) * side + index(u)]
    }

    /// Interpolates a level of a cube. A tap beyond a face's edge comes from the next face.
    fn cube(&self, level: usize, direction: Vec3) -> Vec3 {
        let side = self.0[level].0 as f32;
        let (face, u, v) = on_face(direction);
        let [x, y] = [u, v].map(|position| position * side - 0.5);
        let tap = |column: f32, row: f32| {
            let [right, down, forward] = FACES[face];
            let [s, t] = [column, row].map(|position| (2.0 * position + 1.0) / side - 1.0);
            let (face, u, v) = on_face(forward + s * right + t * down);
            (1.0 - (x - column).abs()) * (1.0 - (y - row).abs()) * self.texel(level, face, u, v)
        };
        let [left, top] = [x.floor(), y.floor()];
        tap(left, top) + tap(left + 1.0, top) + tap(left, top + 1.0) + tap(left + 1.0, top + 1.0)
    }
}

/// The right, down and forward axes of each face, as in Vulkan.
const FACES: [[Vec3; 3]; 6] = [
    [Vec3::NEG_Z, Vec3::NEG_Y, Vec3::X],
    [Vec3::Z, Vec3::NEG_Y, Vec3::NEG_X],
    [Vec3::X, Vec3::Z, Vec3::Y],
    [Vec3::X, Vec3::NEG_Z, Vec3::NEG_Y],
    [Vec3::X, Vec3::NEG_Y, Vec3::Z],
    [Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z],
];

fn dot(a: Vec3, b: Vec3) -> f32 {
    (a * b).element_sum()
}

/// Returns the face that `direction` points at, and the position on it.
fn on_face(direction: Vec3) -> (usize, f32, f32) {
    let axis = direction.abs().max_position();
    let face = 2 * axis + usize::from(direction[axis] < 0.0);
    let [s, t, depth] = FACES[face].map(|axis| dot(axis, direction));
    (face, 0.5 + 0.5 * s / depth, 0.5 + 0.5 * t / depth)
}

fn main() -> Result<()> {
    let [skybox, specular, diffuse, brdf] =
        ["skybox.ktx2", "specular.ktx2", "diffuse.ktx2", "brdf.ktx2"].map(Texture::open);
    let (skybox, specular, diffuse, brdf) = (skybox?, specular?, diffuse?, brdf?);

    // The camera looks along −Z, so the view vector is +Z.
    let shade = |normal: Vec3, roughness: f32, f0: Vec3, albedo: Vec3| {
        let reflected = 2.0 * normal.z * normal - Vec3::Z;
        let level = roughness * (specular.0.len() - 1) as f32;
        let [sharper, rougher] =
            [level.floor(), level.ceil()].map(|level| specular.cube(level as usize, reflected));
        let table = brdf.texel(0, 0, normal.z, roughness);
        let reflectance = f0 * table.x + table.y;
        reflectance * sharper.lerp(rougher, level.fract())
            + (1.0 - reflectance) * albedo * diffuse.cube(0, normal)
    };
    let radiance = |x: f32, y: f32| {
        let top = 0.5 * HEIGHT as f32 - CELL;
        let [column, row] = [x / CELL, ((y - top) / CELL).clamp(0.0, 1.999)];
        let [right, down] = [column, row].map(|position| 2.3 * (position.fract() - 0.5));
        let depth_squared = 1.0 - right * right - down * down;
        if depth_squared <= 0.0 {
            let ray =
                Vec3::new(x - 0.5 * WIDTH as f32, 0.5 * HEIGHT as f32 - y, -0.4 * WIDTH as f32);
            return skybox.cube(0, ray);
        }
        let normal = Vec3::new(right, -down, depth_squared.sqrt());
        let roughness = column.floor() / 4.0;
        if row < 1.0 {
            shade(normal, roughness, Vec3::new(1.0, 0.78, 0.34), Vec3::ZERO)
        } else {
            shade(normal, roughness, Vec3::splat(0.04), Vec3::new(0.1, 0.25, 0.6))
        }
    };
    let pixels = (0..WIDTH * HEIGHT).flat_map(|index| {
        let samples =
            [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]].map(|[x, y]| {
                let exposed =
                    EXPOSURE * radiance((index % WIDTH) as f32 + x, (index / WIDTH) as f32 + y);
                exposed / (1.0 + exposed)
            });
        let [red, green, blue] = (0.25 * samples.iter().sum::<Vec3>()).to_array();
        [red, green, blue, 1.0].map(f32::to_le_bytes).into_iter().flatten()
    });
    let info = ImageInfo::new(WIDTH, HEIGHT, Format::Rgba32F)?;
    Image::new(info, pixels.collect())?.save("spheres.jpg")
}
