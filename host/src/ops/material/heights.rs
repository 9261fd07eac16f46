//! Making a normal map from a height map.

use glam::{UVec2, Vec2};
use oxel_gpu::material::normals_from_heights;
use oxel_shared::kuwahara::Side;
use oxel_shared::material::heights::{HeightsToNormals, neighbours};
use oxel_shared::texel::Texel;
use oxel_std::launch::Plain;
use rayon::prelude::*;

use super::{PTX, blocks};
use crate::base::buffer::zeroed;
use crate::base::error::needing_gpu_memory;
use crate::base::simd::{self, vectorised};
use crate::base::{Result, require};
use crate::runtime::{Gpu, GpuImage};
use crate::types::{Alpha, Channels, Color, FileFormat, Image, ImageInfo, Wrap};

/// The time that one core takes for a texel, in seconds.
const TEXEL_SECONDS: f64 = 8e-9;
/// The largest strength. With it, one step of a 16-bit height is already a slope of 86°.
const MAX_STRENGTH: f32 = 1e6;

/// Options for [`Device::normal_map`](crate::Device::normal_map).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct NormalMapOptions {
    pub(crate) strength: f32,
    flips_green: bool,
    wrap: [Wrap; 2],
    file: Option<FileFormat>,
}

impl Default for NormalMapOptions {
    fn default() -> Self {
        Self { strength: 10.0, flips_green: false, wrap: Default::default(), file: None }
    }
}

impl NormalMapOptions {
    /// Returns the defaults: a strength of 10, green pointing up, and clamped edges.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how far a height of 1, or white, is above a height of 0, in texels. A negative strength
    /// reads the map as depths.
    pub fn strength(self, strength: f32) -> Self {
        Self { strength, ..self }
    }

    /// Makes green point down, as Direct3D and Unreal expect. By default it points up, as OpenGL,
    /// glTF, Unity and Godot expect.
    pub fn flip_green(self, flips_green: bool) -> Self {
        Self { flips_green, ..self }
    }

    /// Sets the wrap modes: `x` for the left and right edges, and `y` for the top and bottom.
    pub fn wrap(self, x: Wrap, y: Wrap) -> Self {
        Self { wrap: [x, y], ..self }
    }

    /// Gives the normals the nearest precision that `file` can store. By default they have the
    /// precision of the heights.
    pub fn for_file(self, file: FileFormat) -> Self {
        Self { file: Some(file), ..self }
    }

    /// Rejects options that are invalid for every image.
    pub fn check(&self) -> Result<()> {
        let strength = self.strength;
        require!(
            (-MAX_STRENGTH..=MAX_STRENGTH).contains(&strength),
            "the strength must be from -{MAX_STRENGTH} to {MAX_STRENGTH}, not {strength}"
        );
        Ok(())
    }
}

/// The making of one normal map, with every default filled in.
pub struct Recipe {
    job: HeightsToNormals,
    source: ImageInfo,
    target: ImageInfo,
    pub file: Option<FileFormat>,
}

impl Recipe {
    pub fn new(source: ImageInfo, options: &NormalMapOptions) -> Result<Self> {
        let NormalMapOptions { strength, flips_green, wrap, file } = *options;
        options.check()?;
        let target = ImageInfo {
            format: source.format.with_four_channels(),
            color: Color::Linear,
            alpha: Alpha::Independent,
            file: Some(Channels { grey: false, opaque: true, is_texture: false }),
            ..source
        };
        let target = file.map_or(target, |file| file.nearest_storable(target, None, true));
        let job = HeightsToNormals {
            source: source.format.storage(),
            target: target.format.storage(),
            sides: [wrap[0].side(source.width), wrap[1].side(source.height)],
            // A surface that rises along an axis faces back along it, and rows run downwards.
            scale: Vec2::new(-strength, if flips_green { -strength } else { strength }),
        };
        Ok(Self { job, source, target, file })
    }

    pub fn cpu_seconds(&self) -> f64 {
        let texels = f64::from(self.source.width) * f64::from(self.source.height);
        TEXEL_SECONDS * texels / rayon::current_num_threads() as f64
    }

    /// Returns the bytes that are copied to a GPU and back.
    pub fn transfer_bytes(&self) -> usize {
        (self.source.bytes() + self.target.bytes()) as usize
    }

    pub fn make_on_cpu(&self, heights: &Image) -> Result<Image<'static>> {
        let Self { job, target, .. } = self;
        let mut pixels = zeroed(target.bytes())?;
        let scratch = || [(); 4].map(|()| vec![Texel::ZERO; target.width as usize]);
        let rows = pixels.par_chunks_mut(target.row_bytes()).enumerate();
        rows.for_each_init(scratch, |[normals, rows @ ..], (y, stored)| {
            for (row, y) in rows.iter_mut().zip(neighbours(job.sides[1], y as u32)) {
                simd::unpack(job.source, heights.row(y), row);
            }
            row_of_normals(job, y as u32, rows, normals);
            simd::pack(job.target, normals, stored);
        });
        Ok(Image::new(*target, pixels)?.made_by("cpu"))
    }

    pub fn make_on_gpu(&self, gpu: &Gpu, heights: &Image) -> Result<Image<'static>> {
        needing_gpu_memory(self.transfer_bytes() as u64, || {
            let kernel = Plain::<normals_from_heights, Gpu>::new(gpu, PTX)?;
            let source = gpu.upload(heights)?;
            let target = GpuImage::alloc(gpu, self.target)?;
            let size = UVec2::new(self.target.width, self.target.height);
            let arguments = (self.job, source.memory.global(), target.memory.global());
            let blocks = blocks(size, kernel.resident_blocks());
            // SAFETY: The two images were just allocated, with packed rows, in the size and the
            // formats that the job was made from.
            gpu.in_turn(|| Ok(unsafe { kernel.launch(blocks, arguments) }?))?;
            target.download()
        })
    }
}

vectorised! {
    fn row_of_normals(job: &HeightsToNormals, y: u32, rows: &[Vec<Texel>; 3], normals: &mut [Texel]) {
        for x in [0, normals.len() - 1] {
            normals[x] = job.normal(UVec2::new(x as u32, y), #[inline(always)] |x, row| rows[row][x as usize].rgb.x);
        }
        // Treat each inner texel as the middle of an image three texels wide. That needs no
        // wrapping, so the loop vectorises.
        let narrow = HeightsToNormals { sides: [Side { length: 3, period: 0, reflection: 0 }, job.sides[1]], ..*job };
        let windows = rows[0].array_windows::<3>().zip(rows[1].array_windows()).zip(rows[2].array_windows());
        for (normal, ((above, middle), below)) in normals[1..].iter_mut().zip(windows) {
            *normal = narrow.normal(UVec2::new(1, y), #[inline(always)] |x, row| [above, middle, below][row][x as usize].rgb.x);
        }
    }
}
