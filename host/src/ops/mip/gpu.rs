//! A chain's levels on a GPU, real or emulated.

use oxel_gpu::bake::{mip_extreme_any, mip_extreme_r32f, mip_normals};
use oxel_gpu::mip::{
    Buffers, mip_any, mip_r8, mip_r16, mip_r32f, mip_rgba8, mip_rgba16f, mip_rgba32f, mip_srgba8,
};
use oxel_shared::mip::Pyramid;
use oxel_shared::mip::schedule::{BaseLevel, LevelRecord, MipJob, OptionalStages};
use oxel_shared::srgb::{TABLES, Tables};
use oxel_shared::storage::Sample;
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;
use oxel_std::Grid;
use oxel_std::launch::{self, Buffer, Cooperative, Kernel};

use super::{Recipe, filtered};
use crate::base::Result;
use crate::ops::ptx;
use crate::runtime::{Gpu, GpuChain, GpuImage};
use crate::types::Filter;

const PTX: &str = include_str!("../../../ptx/mip.ptx");

/// A block is worth starting for this many source texels. Fewer blocks meet sooner at a barrier.
const TEXELS_PER_BLOCK: u64 = 4096;

/// The kernels that make the levels, with their scratch memory.
pub struct Levels {
    recipe: Recipe,
    /// The levels that `kernel` makes: all, or level 0 alone where the rest are `filtered`.
    boxed: Pyramid,
    filtered: Option<filtered::OnGpu>,
    kernel: Loaded,
    carry: Buffer<Texel, Gpu>,
    levels: Buffer<LevelRecord, Gpu>,
    tables: Buffer<Tables, Gpu>,
}

/// One of the kernels, with the size of its grid.
struct Loaded {
    kernel: Box<dyn MipKernel>,
    blocks: u32,
    extras: OptionalStages,
}

type Args = (MipJob, Buffers);

trait MipKernel: Send + Sync {
    /// # Safety
    /// The contract of [`oxel_gpu::mip`].
    unsafe fn launch(&self, blocks: u32, args: Args) -> launch::Result<()>;
}

impl<K: Kernel<Grid = Grid, Args = Args>> MipKernel for Cooperative<K, Gpu> {
    unsafe fn launch(&self, blocks: u32, args: Args) -> launch::Result<()> {
        // SAFETY: The contract is the same.
        unsafe { Cooperative::launch(self, blocks, args) }
    }
}

impl Loaded {
    fn new(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        const LINEAR: Transfer = Transfer::LINEAR;
        let (texels, is_extreme) = (recipe.chain.pyramid.texels(0), recipe.filter.is_extreme());
        let (load, ptx, extras): (Load, _, _) = match recipe.conversion.unchanged_format() {
            _ if recipe.is_normals => (load::<mip_normals>, ptx::BAKE, OptionalStages::All),
            Some((Sample::F32, 1, LINEAR)) if is_extreme => {
                (load::<mip_extreme_r32f>, ptx::BAKE, OptionalStages::Tiles)
            }
            _ if is_extreme => (load::<mip_extreme_any>, ptx::BAKE, OptionalStages::None),
            Some((Sample::U8, 4, Transfer::SRGB)) => (load::<mip_srgba8>, PTX, OptionalStages::All),
            Some((Sample::U8, 4, LINEAR)) => (load::<mip_rgba8>, PTX, OptionalStages::All),
            Some((Sample::F16, 4, LINEAR)) => (load::<mip_rgba16f>, PTX, OptionalStages::Tiles),
            Some((Sample::F32, 4, LINEAR)) => (load::<mip_rgba32f>, PTX, OptionalStages::Tiles),
            Some((Sample::U8, 1, LINEAR)) => (load::<mip_r8>, PTX, OptionalStages::Tiles),
            Some((Sample::U16, 1, LINEAR)) => (load::<mip_r16>, PTX, OptionalStages::Tiles),
            Some((Sample::F32, 1, LINEAR)) => (load::<mip_r32f>, PTX, OptionalStages::Tiles),
            _ => (load::<mip_any>, PTX, OptionalStages::None),
        };
        let (kernel, resident) = load(gpu, ptx)?;
        // Each layer's last levels are a block's work, however small they are.
        let blocks = texels.div_ceil(TEXELS_PER_BLOCK).max(recipe.chain.pyramid.layers.into());
        Ok(Self { kernel, blocks: blocks.min(resident.into()) as u32, extras })
    }
}

/// Gives a kernel, and how many of its blocks the card holds.
type Load = fn(&Gpu, &'static str) -> Result<(Box<dyn MipKernel>, u32)>;

fn load<K: Kernel<Grid = Grid, Args = Args>>(
    gpu: &Gpu,
    ptx: &'static str,
) -> Result<(Box<dyn MipKernel>, u32)> {
    let kernel = Cooperative::<K, _>::new(gpu, ptx)?;
    let resident = kernel.resident_blocks();
    Ok((Box::new(kernel), resident))
}

impl Levels {
    /// Returns the GPU memory that [`Self::new`] allocates, leaving out a few kilobytes of tables.
    pub fn bytes(recipe: &Recipe) -> Result<u64> {
        if recipe.is_filtered() {
            return filtered::OnGpu::bytes(recipe);
        }
        Ok(MipJob::carry_texels(recipe.chain.pyramid) * size_of::<Texel>() as u64)
    }

    pub fn new(gpu: &Gpu, recipe: Recipe) -> Result<Self> {
        let filters = recipe.is_filtered();
        let all = recipe.chain.pyramid;
        let pyramid = if filters { Pyramid { levels: 1, ..all } } else { all };
        let levels: Vec<_> = LevelRecord::all(pyramid, recipe.conversion.target.bytes()).collect();
        Ok(Self {
            boxed: pyramid,
            filtered: filters.then(|| filtered::OnGpu::new(gpu, &recipe)).transpose()?,
            kernel: Loaded::new(gpu, &recipe)?,
            carry: Buffer::new(gpu, MipJob::carry_texels(pyramid) as usize)?,
            levels: Buffer::from_slice(gpu, &levels)?,
            tables: Buffer::from_slice(gpu, &[*TABLES])?,
            recipe,
        })
    }

    /// # Safety
    /// `source` and `chain` are of the recipe's sizes and formats, on this GPU, and overlap only in
    /// a level 0 that `base` keeps. No other thread is queuing this.
    pub unsafe fn run(&self, source: &GpuImage, chain: &GpuChain, base: BaseLevel) -> Result<()> {
        if let Some(filtered) = &self.filtered {
            // SAFETY: The contract is the same.
            unsafe { filtered.run(source, chain) }?;
            if base == BaseLevel::Keep {
                return Ok(());
            }
        }

        let Loaded { ref kernel, blocks, extras } = self.kernel;
        let rows = (source.address(), source.pitch() as u64);
        let job = MipJob::new(self.boxed, self.recipe.conversion, base, rows, blocks, extras);
        let job = MipJob { is_max: (self.recipe.filter == Filter::Max).into(), ..job };
        let buffers = Buffers {
            source: source.memory.global(),
            chain: chain.memory.global(),
            carry: self.carry.global(),
            levels: self.levels.global(),
            tables: self.tables.global(),
        };
        // SAFETY: The kernel was picked for this recipe, and the caller vouches for the image and
        // the chain. The carry is this plan's, whose launches follow each other on one stream.
        Ok(unsafe { kernel.launch(job.blocks, (job, buffers)) }?)
    }
}
