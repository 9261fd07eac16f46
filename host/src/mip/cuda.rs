//! Mip chains on a GPU, real or emulated.

use std::fmt;

use oxel_gpu::mip::{
    Buffers, mip_any, mip_r8, mip_r16, mip_r32f, mip_rgba8, mip_rgba16f, mip_rgba32f, mip_srgba8,
};
use oxel_shared::codec::Conversion;
use oxel_shared::mip::schedule::{Base, Extras, Job, LevelRecord};
use oxel_shared::mip::{LEVEL_ALIGNMENT, Pyramid};
use oxel_shared::srgb::{TABLES, Tables};
use oxel_shared::storage::Sample;
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;
use oxel_std::Grid;
use oxel_std::launch::{self, Buffer, Cooperative, Kernel};

use super::{Recipe, filtered};
use crate::error::require;
use crate::gpu::{Gpu, GpuChain, GpuImage, Memory};
use crate::{Chain, ChainInfo, Filter, Image, Result};

const PTX: &str = include_str!("../../ptx/mip.ptx");

/// A block is worth starting for this many source texels. Fewer blocks meet sooner at a barrier.
const TEXELS_PER_BLOCK: u64 = 4096;

/// Makes mip chains of one size and format, on the stream it was planned for: in one launch with the
/// box filter, and in one for each level with the others.
///
/// It owns its scratch memory and its grid barrier, so a run allocates nothing, copies nothing to or
/// from the host, and waits for nothing. Runs can be captured in a CUDA graph.
pub struct MipPlan {
    gpu: Gpu,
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
    extras: Extras,
}

type Args = (Job, Buffers);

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
    fn new(gpu: &Gpu, conversion: Conversion, texels: u64) -> Result<Self> {
        const LINEAR: Transfer = Transfer::LINEAR;
        match conversion.kept_format() {
            Some((Sample::U8, 4, Transfer::SRGB)) => {
                Self::load::<mip_srgba8>(gpu, texels, Extras::All)
            }
            Some((Sample::U8, 4, LINEAR)) => Self::load::<mip_rgba8>(gpu, texels, Extras::All),
            Some((Sample::F16, 4, LINEAR)) => Self::load::<mip_rgba16f>(gpu, texels, Extras::Tiles),
            Some((Sample::F32, 4, LINEAR)) => Self::load::<mip_rgba32f>(gpu, texels, Extras::Tiles),
            Some((Sample::U8, 1, LINEAR)) => Self::load::<mip_r8>(gpu, texels, Extras::Tiles),
            Some((Sample::U16, 1, LINEAR)) => Self::load::<mip_r16>(gpu, texels, Extras::Tiles),
            Some((Sample::F32, 1, LINEAR)) => Self::load::<mip_r32f>(gpu, texels, Extras::Tiles),
            _ => Self::load::<mip_any>(gpu, texels, Extras::None),
        }
    }

    fn load<K: Kernel<Grid = Grid, Args = Args>>(
        gpu: &Gpu,
        texels: u64,
        extras: Extras,
    ) -> Result<Self> {
        let kernel = Cooperative::<K, _>::new(gpu, PTX)?;
        let blocks = texels.div_ceil(TEXELS_PER_BLOCK).min(kernel.resident_blocks().into()) as u32;
        Ok(Self { kernel: Box::new(kernel), blocks, extras })
    }
}

impl MipPlan {
    pub(crate) fn new(gpu: &Gpu, recipe: Recipe) -> Result<Self> {
        let filters = recipe.filter != Filter::Box;
        let all = recipe.chain.pyramid;
        let pyramid = if filters { Pyramid { levels: 1, ..all } } else { all };
        let levels: Vec<_> = LevelRecord::all(pyramid, recipe.conversion.target.bytes()).collect();
        Ok(Self {
            boxed: pyramid,
            filtered: filters.then(|| filtered::OnGpu::new(gpu, &recipe)).transpose()?,
            kernel: Loaded::new(gpu, recipe.conversion, pyramid.texels(0))?,
            carry: Buffer::new(gpu, Job::carry_texels(pyramid) as usize)?,
            levels: Buffer::from_slice(gpu, &levels)?,
            tables: Buffer::from_slice(gpu, &[*TABLES])?,
            gpu: gpu.clone(),
            recipe,
        })
    }

    /// The format and layout of the chains that it makes.
    pub fn chain_info(&self) -> ChainInfo {
        self.recipe.chain
    }

    /// Allocates a chain for it to write.
    pub fn alloc_chain(&self) -> Result<GpuChain> {
        let info = self.chain_info();
        Ok(GpuChain { info, memory: Memory::alloc(&self.gpu, info.bytes())? })
    }

    /// Takes the caller's device memory for it to write. `address` is a multiple of 16.
    ///
    /// # Safety
    /// [`ChainInfo::bytes`] bytes from `address` must be allocated on this card, for as long as the
    /// result or any work queued on it lives.
    pub unsafe fn wrap_chain(&self, address: u64) -> Result<GpuChain> {
        // SAFETY: The contract is the same.
        let memory = unsafe { Memory::wrap(&self.gpu, address, LEVEL_ALIGNMENT)? };
        Ok(GpuChain { info: self.chain_info(), memory })
    }

    /// Queues the making of every level of `chain` from `source`.
    ///
    /// If `source` is `chain`'s own [level 0](GpuChain::base), that level is only read.
    pub fn run(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        let in_place =
            source.address() == chain.address() && source.pitch() == source.info().row_bytes();
        let base = match self.recipe.conversion.is_identity() {
            true if in_place => Base::Keep,
            true => Base::Copy,
            false => Base::Convert,
        };
        self.launch(source, chain, base)
    }

    /// Queues the making of every level but level 0, which is left as it is. It saves
    /// copying that level, which is most of the work, for a caller who keeps `source` as level 0.
    pub fn run_lower_levels(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        self.launch(source, chain, Base::Keep)
    }

    fn launch(&self, source: &GpuImage, chain: &GpuChain, base: Base) -> Result<()> {
        let Recipe { source: planned, chain: info, conversion, .. } = self.recipe;
        planned.require_shape(&source.info())?;
        require!(chain.info == info, "the chain was made for another plan");
        require!(
            source.memory.is_on(&self.gpu) && chain.memory.is_on(&self.gpu),
            "the image, the chain and the plan are not all on one GPU"
        );
        let kept = if base == Base::Keep { info.level(1).offset } else { 0 };
        require!(
            source.addresses().end <= chain.address() + kept as u64
                || source.address() >= chain.address() + info.bytes() as u64,
            "the image overlaps levels that would be written"
        );

        if let Some(filtered) = &self.filtered {
            // SAFETY: The image and the chain were checked against the plan and each other above.
            unsafe { filtered.run(source, chain) }?;
            if base == Base::Keep {
                return Ok(());
            }
        }

        let Loaded { ref kernel, blocks, extras } = self.kernel;
        let rows = (source.address(), source.pitch() as u64);
        let job = Job::new(self.boxed, conversion, base, rows, blocks, extras);
        let buffers = Buffers {
            source: source.memory.global(),
            chain: chain.memory.global(),
            carry: self.carry.global(),
            levels: self.levels.global(),
            tables: self.tables.global(),
        };
        // SAFETY: The kernel was picked for this conversion. The image and the chain hold the sizes
        // that they describe, aligned, and were checked against the plan and each other above. The
        // carry is this plan's, whose launches follow each other on one stream.
        Ok(unsafe { kernel.launch(job.blocks, (job, buffers)) }?)
    }
}

impl fmt::Debug for MipPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("MipPlan").field("gpu", &self.gpu).field("recipe", &self.recipe).finish()
    }
}

/// From the host and back. A level 0 that does not change makes the trip one way only.
pub fn make(gpu: &Gpu, image: &Image, recipe: Recipe) -> Result<Chain> {
    let plan = MipPlan::new(gpu, recipe)?;
    let chain = plan.alloc_chain()?;
    if recipe.conversion.is_identity() {
        let (base, pixels) = (chain.base(), image.share());
        base.memory.write(&pixels)?;
        plan.run(&base, &chain)?;
        chain.download_below(pixels)
    } else {
        let source = gpu.upload(image)?;
        plan.run(&source, &chain)?;
        chain.download()
    }
}
