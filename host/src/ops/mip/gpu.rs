//! Makes a chain's levels on a GPU, real or emulated.

use oxel_gpu::bake::{mip_extreme_any, mip_extreme_r32f, mip_normals};
use oxel_gpu::mip::{
    Buffers, mip_any, mip_r8, mip_r16, mip_r32f, mip_rgba8_strips, mip_rgba8_tiles, mip_rgba16,
    mip_rgba16f, mip_rgba32f, mip_srgba8_strips, mip_srgba8_tiles,
};
use oxel_shared::mip::Pyramid;
use oxel_shared::mip::schedule::{BaseLevel, KernelStages, LevelRecord, MipJob};
use oxel_shared::srgb::{TABLES, Tables};
use oxel_shared::storage::Sample;
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;
use oxel_std::launch::{self, Buffer, Cooperative, Kernel};
use oxel_std::{Global, Grid};

use super::Recipe;
use super::cubes::GpuCubeLevels;
use super::filtered::GpuFilteredLevels;
use crate::base::Result;
use crate::ops::ptx;
use crate::runtime::{Gpu, GpuChain, GpuImage};
use crate::types::Filter;

const PTX: &str = include_str!("../../../ptx/mip.ptx");

/// The number of source texels that justifies another block. Grid barriers are faster with fewer
/// blocks.
const TEXELS_PER_BLOCK: u64 = 4096;

/// The kernels that make the levels, with their scratch memory.
pub struct GpuMipLevels {
    recipe: Recipe,
    /// The levels that `kernel` makes: all of them, or only level 0 if `filtered` makes the rest.
    kernel_levels: Pyramid,
    filtered: Option<ResampledLevels>,
    kernel: LoadedMipKernel,
    carry: Buffer<Texel, Gpu>,
    levels: Buffer<LevelRecord, Gpu>,
    tables: Buffer<Tables, Gpu>,
}

/// The levels after level 0, if the resampler makes them.
enum ResampledLevels {
    Layers(Box<GpuFilteredLevels>),
    Cubes(GpuCubeLevels),
}

/// A loaded mip kernel, with the size of its grid.
struct LoadedMipKernel {
    kernel: Box<dyn MipKernel>,
    blocks: u32,
    stages: KernelStages,
}

type MipKernelArgs = (MipJob, Buffers);

trait MipKernel: Send + Sync {
    /// # Safety
    /// `args` must meet the safety conditions in [`oxel_gpu::mip`] for this kernel.
    unsafe fn launch(&self, blocks: u32, args: MipKernelArgs) -> launch::Result<()>;
}

impl<K: Kernel<Grid = Grid, Args = MipKernelArgs>> MipKernel for Cooperative<K, Gpu> {
    unsafe fn launch(&self, blocks: u32, args: MipKernelArgs) -> launch::Result<()> {
        // SAFETY: `K` is a mip kernel. The caller guarantees that the job was made for it, and that
        // the buffers are large enough, aligned, and not in use elsewhere.
        unsafe { Cooperative::launch(self, blocks, args) }
    }
}

impl LoadedMipKernel {
    /// Loads the kernel that makes the levels `pyramid` of `recipe`.
    fn new(gpu: &Gpu, recipe: &Recipe, pyramid: Pyramid) -> Result<Self> {
        const SRGB: Transfer = Transfer::SRGB;
        const LINEAR: Transfer = Transfer::LINEAR;
        let needs_strips = pyramid.levels > 1 && !MipJob::is_tiled(pyramid);
        let is_min_max = recipe.filter.is_min_max();
        let (load, ptx, stages): (MipLoader, _, _) = match recipe.conversion.unchanged_format() {
            _ if recipe.is_normals => (load::<mip_normals>, ptx::BAKE, KernelStages::ALL),
            Some((Sample::F32, 1, LINEAR)) if is_min_max => {
                (load::<mip_extreme_r32f>, ptx::BAKE, KernelStages::COMMON)
            }
            _ if is_min_max => (load::<mip_extreme_any>, ptx::BAKE, KernelStages::MINIMAL),
            Some((Sample::U8, 4, SRGB)) if needs_strips => {
                (load::<mip_srgba8_strips>, PTX, KernelStages::STRIPS)
            }
            Some((Sample::U8, 4, SRGB)) => (load::<mip_srgba8_tiles>, PTX, KernelStages::TILES),
            Some((Sample::U8, 4, LINEAR)) if needs_strips => {
                (load::<mip_rgba8_strips>, PTX, KernelStages::STRIPS)
            }
            Some((Sample::U8, 4, LINEAR)) => (load::<mip_rgba8_tiles>, PTX, KernelStages::TILES),
            Some((Sample::U16, 4, LINEAR)) => (load::<mip_rgba16>, PTX, KernelStages::COMMON),
            Some((Sample::F16, 4, LINEAR)) => (load::<mip_rgba16f>, PTX, KernelStages::COMMON),
            Some((Sample::F32, 4, LINEAR)) => (load::<mip_rgba32f>, PTX, KernelStages::COMMON),
            Some((Sample::U8, 1, LINEAR)) => (load::<mip_r8>, PTX, KernelStages::COMMON),
            Some((Sample::U16, 1, LINEAR)) => (load::<mip_r16>, PTX, KernelStages::COMMON),
            Some((Sample::F32, 1, LINEAR)) => (load::<mip_r32f>, PTX, KernelStages::COMMON),
            _ => (load::<mip_any>, PTX, KernelStages::MINIMAL),
        };
        let (kernel, resident) = load(gpu, ptx)?;
        // The last levels of each layer occupy a whole block, however small they are.
        let blocks = pyramid.texels(0).div_ceil(TEXELS_PER_BLOCK).max(pyramid.layers.into());
        Ok(Self { kernel, blocks: blocks.min(resident.into()) as u32, stages })
    }
}

/// Loads a kernel, and returns it with the number of its blocks that can be resident on the GPU.
type MipLoader = fn(&Gpu, &'static str) -> Result<(Box<dyn MipKernel>, u32)>;

fn load<K: Kernel<Grid = Grid, Args = MipKernelArgs>>(
    gpu: &Gpu,
    ptx: &'static str,
) -> Result<(Box<dyn MipKernel>, u32)> {
    let kernel = Cooperative::<K, _>::new(gpu, ptx)?;
    let resident = kernel.resident_blocks();
    Ok((Box::new(kernel), resident))
}

impl GpuMipLevels {
    /// Returns the GPU memory that [`Self::new`] allocates, leaving out a few kilobytes of tables.
    pub fn bytes(recipe: &Recipe) -> Result<u64> {
        if recipe.crosses_edges() {
            return GpuCubeLevels::bytes(recipe);
        }
        if recipe.is_filtered() {
            return GpuFilteredLevels::bytes(recipe);
        }
        Ok(MipJob::carry_texels(recipe.chain.pyramid) * size_of::<Texel>() as u64)
    }

    pub fn new(gpu: &Gpu, recipe: Recipe) -> Result<Self> {
        let filters = recipe.is_filtered();
        let all = recipe.chain.pyramid;
        let pyramid = if filters { Pyramid { levels: 1, ..all } } else { all };
        let levels: Vec<_> = LevelRecord::all(pyramid, recipe.conversion.target.bytes()).collect();
        let resampled = || match recipe.crosses_edges() {
            true => GpuCubeLevels::new(gpu, &recipe).map(ResampledLevels::Cubes),
            false => {
                GpuFilteredLevels::new(gpu, &recipe).map(Box::new).map(ResampledLevels::Layers)
            }
        };
        Ok(Self {
            kernel_levels: pyramid,
            filtered: filters.then(resampled).transpose()?,
            kernel: LoadedMipKernel::new(gpu, &recipe, pyramid)?,
            carry: Buffer::new(gpu, MipJob::carry_texels(pyramid) as usize)?,
            levels: Buffer::from_slice(gpu, &levels)?,
            tables: Buffer::from_slice(gpu, &[*TABLES])?,
            recipe,
        })
    }

    /// Returns where each run leaves the unrounded sum of every 16×16 square of an RGBA8 source, if
    /// it does.
    pub fn square_sums(&self) -> Option<Global<Texel>> {
        let is_rgba8 = self.kernel.stages == KernelStages::TILES;
        (is_rgba8 && MipJob::tiles_carry_deepest_level(self.kernel_levels))
            .then(|| self.carry.global())
    }

    /// # Safety
    /// `source` and `chain` must have the recipe's sizes and formats, and be on this GPU. They may
    /// overlap only in level 0, and only if `base` keeps that level. No other thread may be queuing
    /// these levels.
    pub unsafe fn run(&self, source: &GpuImage, chain: &GpuChain, base: BaseLevel) -> Result<()> {
        if let Some(filtered) = &self.filtered {
            // SAFETY: `filtered` was built from this recipe. The caller guarantees that `source`
            // and `chain` match the recipe and overlap only in level 0, and that no other thread is
            // queuing these levels.
            unsafe {
                match filtered {
                    ResampledLevels::Layers(levels) => levels.run(source, chain),
                    ResampledLevels::Cubes(levels) => levels.run(source, chain),
                }
            }?;
            if base == BaseLevel::Keep {
                return Ok(());
            }
        }

        let LoadedMipKernel { ref kernel, blocks, stages } = self.kernel;
        let rows = (source.address(), source.pitch() as u64);
        let job =
            MipJob::new(self.kernel_levels, self.recipe.conversion, base, rows, blocks, stages);
        let job = MipJob { is_max: (self.recipe.filter == Filter::Max).into(), ..job };
        let buffers = Buffers {
            source: source.memory.global(),
            chain: chain.memory.global(),
            carry: self.carry.global(),
            levels: self.levels.global(),
            tables: self.tables.global(),
        };
        // SAFETY: The kernel was chosen for this recipe, and the caller guarantees that the image
        // and the chain match it. The carry belongs to this plan, whose launches run in order on
        // one stream.
        Ok(unsafe { kernel.launch(job.blocks, (job, buffers)) }?)
    }
}
