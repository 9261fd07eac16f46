//! Environment maps on a GPU, real or emulated.

use std::fmt;
use std::ops::Range;

use bytemuck::Pod;
use glam::{UVec2, Vec2};
use oxel_gpu::env::Input;
use oxel_gpu::env::prefilter::{self, LightBuffers};
use oxel_gpu::env::project::{self, Radiance};
use oxel_shared::env::coding::Encoder;
use oxel_shared::env::lights::{Light, LobeTile, Rectangle};
use oxel_shared::env::shrink::WorkingRow;
use oxel_shared::env::sphere::SphereGrid;
use oxel_shared::texel::Texel;
use oxel_std::Global;
use oxel_std::launch::{Buffer, Plain};

use super::lighting::{Lighting, instructions};
use super::output::GpuOutput;
use super::projecting::{Projecting, Step};
use super::recipe::{Recipe, Source};
use super::{EnvOptions, PTX};
use crate::base::error::needing_gpu_memory;
use crate::base::{Error, Result, require};
use crate::ops::watchdog;
use crate::runtime::{Gpu, GpuChain, GpuImage, LaunchLock, are_disjoint};
use crate::types::{Chain, ChainInfo, Image, ImageInfo};

/// Makes environment maps of one size and format, on the stream it was planned for.
///
/// The plan owns its tables and its scratch memory, so a run allocates nothing, copies nothing to
/// or from the host, and waits for nothing. Runs can be captured in a CUDA graph.
pub struct EnvPlan {
    gpu: Gpu,
    source: Source,
    chain: ChainInfo,
    encoder: Encoder,
    projecting: GpuProjecting,
    lighting: Option<GpuLighting>,
    output: GpuOutput,
    launch_lock: LaunchLock,
}

impl Gpu {
    /// Creates a plan that makes environment maps, on this stream, from images that `image`
    /// describes. They are panoramas, or six faces stacked vertically, as [`GpuChain::base`]
    /// returns those of a cube.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{EnvOptions, Format, Image, ImageInfo, Prefilter};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let probe = gpu.upload(&Image::new(ImageInfo::new(8, 48, Format::R8)?, vec![90; 384])?)?;
    /// let options = EnvOptions::new().prefilter(Prefilter::Ggx).size(8).format(Format::R8);
    /// let plan = gpu.plan_env(probe.info(), &options)?;
    /// let reflections = plan.alloc_chain()?;
    /// plan.run(&probe, &reflections)?; // Again whenever the probe has been drawn.
    /// assert_eq!(reflections.download()?.levels().last().unwrap().bytes, [90; 96]);
    /// # }
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn plan_env(&self, image: ImageInfo, options: &EnvOptions) -> Result<EnvPlan> {
        let recipe = Recipe::new(image, options)?;
        if let Some(format) = options.limiting_format(image) {
            return Err(Error::OutOfRange(format));
        }
        needing_gpu_memory(EnvPlan::bytes(&recipe), || EnvPlan::new(self, &recipe))
    }
}

impl EnvPlan {
    /// Returns the GPU memory that a plan for `recipe` allocates.
    fn bytes(recipe: &Recipe) -> u64 {
        GpuProjecting::bytes(&recipe.projecting)
            + recipe.lighting.as_ref().map_or(0, GpuLighting::bytes)
            + recipe.output.gpu_bytes()
    }

    fn new(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        let lighting = recipe.lighting.as_ref().map(|lighting| GpuLighting::new(gpu, lighting));
        Ok(Self {
            gpu: gpu.clone(),
            source: recipe.source,
            chain: recipe.output.chain,
            encoder: recipe.output.encoder,
            projecting: GpuProjecting::new(gpu, &recipe.projecting)?,
            lighting: lighting.transpose()?,
            output: recipe.output.load(gpu)?,
            launch_lock: LaunchLock::default(),
        })
    }

    /// Returns the format and layout of the chains that this plan makes.
    pub fn chain_info(&self) -> ChainInfo {
        self.chain
    }

    /// Allocates an output chain for this plan.
    pub fn alloc_chain(&self) -> Result<GpuChain> {
        GpuChain::alloc(&self.gpu, self.chain)
    }

    /// Wraps the caller's device memory as an output chain. `address` must be a multiple of 16.
    ///
    /// # Safety
    /// The [`ChainInfo::bytes`] bytes at `address` must stay allocated on this GPU until the result
    /// is dropped and all work queued on it has finished.
    pub unsafe fn wrap_chain(&self, address: u64) -> Result<GpuChain> {
        // SAFETY: The caller guarantees an allocation of the chain's size.
        unsafe { GpuChain::wrap(&self.gpu, self.chain, address) }
    }

    /// Queues the launches that make every level of `chain` from `source`, which must not overlap
    /// it.
    pub fn run(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        self.gpu.require_image(source, &self.source.info)?;
        chain.require_layout(self.chain)?;
        require!(chain.memory.is_on(&self.gpu), "the chain and the plan are not all on one GPU");
        require!(
            are_disjoint(&[source.addresses(), chain.addresses()]),
            "the image overlaps the chain that would be written"
        );
        let input = Input { start: source.memory.global(), pitch: source.pitch() as u64 };
        let _lock = self.launch_lock.take();
        // SAFETY: The checks above cover the image's and the chain's layouts, their GPU and their
        // overlap. The lock keeps other threads from using the scratch memory meanwhile.
        unsafe {
            self.output.run(chain, |written| {
                self.projecting.run(self, input, written)?;
                self.lighting.as_ref().map_or(Ok(()), |lighting| lighting.run(self, input, written))
            })
        }
    }
}

impl fmt::Debug for EnvPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "EnvPlan({:?} to {:?} on {})", self.source.info, self.chain, self.gpu)
    }
}

/// Uploads `image`, runs `recipe` on it, and downloads the chain.
pub fn make(gpu: &Gpu, image: &Image, recipe: &Recipe) -> Result<Chain> {
    needing_gpu_memory(EnvPlan::bytes(recipe) + recipe.transfer_bytes() as u64, || {
        let plan = EnvPlan::new(gpu, recipe)?;
        let source = gpu.upload(image)?;
        let chain = plan.alloc_chain()?;
        gpu.in_turn(|| plan.run(&source, &chain))?;
        chain.download()
    })
}

fn bytes_of<T: Pod>(count: usize) -> u64 {
    (count * size_of::<T>()) as u64
}

/// [`Projecting`], loaded on a GPU.
struct GpuProjecting {
    shrink: Plain<project::env_shrink, Gpu>,
    copy: Plain<project::env_copy, Gpu>,
    sample: Plain<project::env_sample, Gpu>,
    project: Plain<project::env_project, Gpu>,
    steps: Vec<Step>,
    working_grid: Option<SphereGrid>,
    working: Buffer<Texel, Gpu>,
    rows: Buffer<WorkingRow, Gpu>,
    longitudes: Buffer<Vec2, Gpu>,
    /// The unrounded even level, and the unrounded odd level.
    unrounded: [Buffer<Texel, Gpu>; 2],
}

impl GpuProjecting {
    fn bytes(Projecting { working, unrounded_texels: [even, odd], .. }: &Projecting) -> u64 {
        let working = working.as_ref().map_or(0, |working| {
            bytes_of::<Texel>(working.texels as usize)
                + bytes_of::<WorkingRow>(working.rows.len())
                + bytes_of::<Vec2>(working.longitudes.len())
        });
        working + bytes_of::<Texel>((even + odd) as usize)
    }

    fn new(
        gpu: &Gpu,
        Projecting { working, steps, unrounded_texels }: &Projecting,
    ) -> Result<Self> {
        let working = working.as_ref();
        let [even, odd] = unrounded_texels.map(|texels| Buffer::new(gpu, texels as usize));
        Ok(Self {
            shrink: Plain::new(gpu, PTX)?,
            copy: Plain::new(gpu, PTX)?,
            sample: Plain::new(gpu, PTX)?,
            project: Plain::new(gpu, PTX)?,
            steps: steps.clone(),
            working_grid: working.map(|working| working.grid),
            working: Buffer::new(gpu, working.map_or(0, |working| working.texels as usize))?,
            rows: Buffer::from_slice(gpu, working.map_or(&[], |working| &working.rows))?,
            longitudes: Buffer::from_slice(
                gpu,
                working.map_or(&[], |working| &working.longitudes),
            )?,
            unrounded: [even?, odd?],
        })
    }

    /// # Safety
    /// `input` and `chain` must have the layouts that `plan`'s kernels read and write, and must not
    /// overlap. No other thread may be running the plan.
    unsafe fn run(&self, plan: &EnvPlan, input: Input, chain: &GpuChain) -> Result<()> {
        let EnvPlan { source: Source { grid, decoder, .. }, encoder, .. } = *plan;
        let size = |grid: SphereGrid| UVec2::new(grid.width, grid.rows());
        let working = Radiance {
            texels: self.working.global(),
            rows: self.rows.global(),
            longitudes: self.longitudes.global(),
        };
        if let Some(target) = self.working_grid {
            // SAFETY: The working copy's buffers were sized from the same rows that the kernel
            // reads, and the caller guarantees the input.
            unsafe {
                self.shrink.launch_over(size(target), (input, decoder, grid, target, working))
            }?;
        }
        for (number, step) in self.steps.iter().enumerate() {
            let level = chain.rows(number as u32).start;
            let (projection, source) = match *step {
                Step::Copy { shift } => {
                    let arguments = (input, decoder, grid, shift, encoder, level);
                    // SAFETY: A level is copied only if it has the input's grid.
                    unsafe { self.copy.launch_over(size(grid), arguments) }?;
                    continue;
                }
                Step::Sample(sampling) => {
                    let arguments = (sampling, working, encoder, level);
                    // SAFETY: The first launch has written the working copy, and the sampling was
                    // planned for that copy and this level.
                    unsafe { self.sample.launch_over(size(sampling.target), arguments) }?;
                    continue;
                }
                Step::FromInput(projection) => (projection, working),
                Step::FromAbove(projection) => {
                    let texels = self.unrounded[(number - 1) % 2].global();
                    (projection, Radiance { texels, ..working })
                }
            };
            let is_kept = Step::keeps_unrounded(&self.steps, number);
            let unrounded =
                if is_kept { self.unrounded[number % 2].global() } else { Global::at(0) };
            let arguments = (projection, source, encoder, project::Output { level, unrounded });
            // SAFETY: An earlier launch has written the source. Each unrounded buffer holds the
            // largest level of its parity, and a step reads one and writes the other.
            unsafe { self.project.launch_over(size(projection.target), arguments) }?;
        }
        Ok(())
    }
}

/// [`Lighting`], loaded on a GPU.
struct GpuLighting {
    integrate: Plain<prefilter::env_integrate, Gpu>,
    finish: Plain<prefilter::env_lights, Gpu>,
    prefilter: Plain<prefilter::env_prefilter, Gpu>,
    grid: SphereGrid,
    division_bits: u32,
    rectangles: Buffer<Rectangle, Gpu>,
    parts: Buffer<Light, Gpu>,
    spans: Buffer<UVec2, Gpu>,
    lights: Buffer<Light, Gpu>,
    lists: Buffer<u32, Gpu>,
    tiles: Buffer<LobeTile, Gpu>,
    /// The tiles of each launch.
    launches: Vec<Range<u32>>,
}

impl GpuLighting {
    fn bytes(Lighting { tree, tiles, lists }: &Lighting) -> u64 {
        bytes_of::<Rectangle>(tree.rectangles.len())
            + bytes_of::<Light>(tree.rectangles.len() + tree.spans.len())
            + bytes_of::<UVec2>(tree.spans.len())
            + bytes_of::<u32>(lists.len())
            + bytes_of::<LobeTile>(tiles.len())
    }

    fn new(gpu: &Gpu, Lighting { tree, tiles, lists }: &Lighting) -> Result<Self> {
        let budget = watchdog::launch_instructions(&gpu.speed(), false);
        let heaviest = tiles.iter().map(instructions).fold(1.0, f64::max);
        let per_launch = ((budget / heaviest) as u32).max(1);
        let count = tiles.len() as u32;
        let starts = (0..count).step_by(per_launch as usize);
        Ok(Self {
            integrate: Plain::new(gpu, PTX)?,
            finish: Plain::new(gpu, PTX)?,
            prefilter: Plain::new(gpu, PTX)?,
            grid: tree.grid,
            division_bits: tree.division_bits,
            rectangles: Buffer::from_slice(gpu, &tree.rectangles)?,
            parts: Buffer::new(gpu, tree.rectangles.len())?,
            spans: Buffer::from_slice(gpu, &tree.spans)?,
            lights: Buffer::new(gpu, tree.spans.len())?,
            lists: Buffer::from_slice(gpu, lists)?,
            tiles: Buffer::from_slice(gpu, tiles)?,
            launches: starts
                .map(|start| start..start.saturating_add(per_launch).min(count))
                .collect(),
        })
    }

    /// # Safety
    /// The conditions of [`GpuProjecting::run`] apply.
    unsafe fn run(&self, plan: &EnvPlan, input: Input, chain: &GpuChain) -> Result<()> {
        let EnvPlan { source: Source { decoder, rotation, .. }, encoder, .. } = *plan;
        let buffers = LightBuffers {
            rectangles: self.rectangles.global(),
            parts: self.parts.global(),
            spans: self.spans.global(),
            lights: self.lights.global(),
            lists: self.lists.global(),
        };
        let [parts, lights] = [self.parts.len() as u32, self.lights.len() as u32];
        // SAFETY: The tables all come from one tree over the input's grid, and the tiles from the
        // chain's layout. Each launch reads only the input, tables and earlier launches' results.
        unsafe {
            let arguments = (input, decoder, self.grid, self.division_bits, buffers, parts);
            self.integrate.launch_over(parts, arguments)?;
            self.finish.launch_over(lights, (buffers, lights))?;
            for Range { start, end } in &self.launches {
                let tiles = self.tiles.global().offset(*start);
                let arguments = (tiles, buffers, rotation, encoder, chain.memory.global());
                self.prefilter.launch(end - start, arguments)?;
            }
        }
        Ok(())
    }
}
