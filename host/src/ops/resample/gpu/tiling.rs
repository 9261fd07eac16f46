//! Chooses the kernel that runs both passes at once, and the size of its tiles.

use glam::UVec2;
use oxel_gpu::resample::{
    AxisFilter, ResampleJob, TABLE_BYTES, TILE_BYTES, UniformFilter, resample_9_taps,
    resample_33_taps, resample_any, resample_halving, resample_rgba8, resample_rgba16f,
    resample_rgba32f, resample_srgba8,
};
use oxel_shared::resample::{GROUP, MAX_UNIFORM_TAPS, TILE_ROWS, TILE_THREADS};
use oxel_shared::storage::Storage;
use oxel_shared::transfer::Transfer;
use oxel_std::launch::{self, Kernel, NoGrid, Plain};

use super::PTX;
use super::pass::{STRIP_GROUPS, balanced_strip};
use crate::base::Result;
use crate::ops::resample::resampler::Resampler;
use crate::ops::resample::taps::Taps;
use crate::runtime::Gpu;

/// The ways to divide a block's shared memory, best first. Each gives the number of copies of the
/// sRGB tables, and the bytes for a strip's filter tables. The last fits any GPU.
const BUDGETS: [(u32, u64); 3] = [(32, 16 << 10), (16, 12 << 10), (8, 4 << 10)];

pub struct Tiling {
    kernel: Box<dyn TileKernel>,
    uniform: UniformFilter,
    /// The number of copies of the sRGB tables.
    pub copies: u32,
    /// The width and height of a tile, in groups.
    pub groups: UVec2,
}

type TileArgs = (ResampleJob, AxisFilter, u32, UniformFilter);
/// Loads a kernel with the given bytes of shared memory, or returns `None` if the GPU has too
/// little.
type Loader = fn(&Gpu, u64) -> Result<Option<Box<dyn TileKernel>>>;

trait TileKernel: Send + Sync {
    fn resident_blocks(&self) -> u32;
    /// # Safety
    /// `args` must meet the conditions in [`oxel_gpu::resample`] and those of this kernel, and the
    /// kernel must have been loaded with the shared memory that they need.
    unsafe fn launch(&self, blocks: u32, args: TileArgs) -> launch::Result<()>;
}

impl<K: Kernel<Grid = NoGrid, Args = TileArgs>> TileKernel for Plain<K, Gpu> {
    fn resident_blocks(&self) -> u32 {
        Plain::resident_blocks(self)
    }

    unsafe fn launch(&self, blocks: u32, args: TileArgs) -> launch::Result<()> {
        // SAFETY: `K` is one of the tiled resampling kernels. The caller guarantees that the
        // tables, images and tile width in `args` suit it and the shared memory it was loaded with.
        unsafe { Plain::launch(self, blocks, args) }
    }
}

fn load<K: Kernel<Grid = NoGrid, Args = TileArgs>>(
    gpu: &Gpu,
    shared_bytes: u64,
) -> Result<Option<Box<dyn TileKernel>>> {
    let kernel = Plain::<K, _>::new(gpu, PTX)?
        .with_shared_bytes(shared_bytes.try_into().unwrap_or(u32::MAX));
    Ok(kernel.ok().map(|kernel| Box::new(kernel) as _))
}

impl Tiling {
    /// Returns whether `resampler` is worth running in tiles.
    pub fn suits(resampler: &Resampler) -> bool {
        // A tile has a thread for each column, and nearly all would idle on a thin, tall image.
        resampler.fits_tiles(TILE_THREADS)
            && !(resampler.from.x < 16 && resampler.vertical.outputs > 4096)
    }

    /// Returns the tiling that keeps the most blocks resident on the GPU, preferring earlier
    /// [`BUDGETS`] in a tie. Returns `None` if `resampler` does not suit tiles or no tiling fits.
    pub fn best(gpu: &Gpu, resampler: &Resampler) -> Result<Option<Self>> {
        let Resampler { horizontal, vertical, decoder, .. } = resampler;
        if !Self::suits(resampler) {
            return Ok(None);
        }
        let general: Option<Loader> = match (decoder.storage, decoder.transfer) {
            (Storage::RGBA8, Transfer::SRGB) => Some(load::<resample_srgba8>),
            (Storage::RGBA8, Transfer::LINEAR) => Some(load::<resample_rgba8>),
            (Storage::RGBA16F, Transfer::LINEAR) => Some(load::<resample_rgba16f>),
            (Storage::RGBA32F, Transfer::LINEAR) => Some(load::<resample_rgba32f>),
            _ => None,
        };
        let (load, tile, uniform) =
            general.and_then(|_| uniform_kernel(resampler)).unwrap_or_else(|| {
                let tile = horizontal.tile(TILE_THREADS / TILE_ROWS, TILE_THREADS);
                (general.unwrap_or(load::<resample_any>), tile, None)
            });
        let Some(bare) = load(gpu, TILE_BYTES.into())? else { return Ok(None) };

        let tiles = horizontal.groups().div_ceil(tile);
        let unit = TILE_ROWS / GROUP;
        let staged = |taps: &Taps, run| {
            if uniform.is_some() { 0 } else { taps.bytes(run) }
        };
        let mut best: Option<Self> = None;
        for (copies, budget) in BUDGETS {
            let mut lengths = (unit..=STRIP_GROUPS).rev().step_by(unit as usize);
            let longest = lengths.find(|&strip| staged(vertical, strip) <= budget).unwrap_or(unit);
            let strip = balanced_strip(vertical, longest, tiles, bare.resident_blocks())
                .next_multiple_of(unit);
            let copies = if resampler.uses_srgb_tables() { copies } else { 0 };
            let fixed = u64::from(TILE_BYTES + copies * TABLE_BYTES);
            let Some(kernel) =
                load(gpu, fixed + staged(horizontal, tile) + staged(vertical, strip))?
            else {
                continue;
            };
            if best
                .as_ref()
                .is_none_or(|best| kernel.resident_blocks() > best.kernel.resident_blocks())
            {
                let uniform = uniform.unwrap_or_else(bytemuck::Zeroable::zeroed);
                best = Some(Self { kernel, uniform, copies, groups: UVec2::new(tile, strip) });
            }
        }
        Ok(best)
    }

    /// # Safety
    /// `job` and `horizontal` must come from the resampler that this tiling was made for, and must
    /// meet the conditions in [`oxel_gpu::resample`].
    pub unsafe fn launch(
        &self,
        blocks: u32,
        job: ResampleJob,
        horizontal: AxisFilter,
    ) -> launch::Result<()> {
        // SAFETY: The kernel, its shared memory and its tile size were chosen for the resampler
        // that the caller guarantees the arguments come from.
        unsafe { self.kernel.launch(blocks, (job, horizontal, self.groups.x, self.uniform)) }
    }
}

/// If every output has the same few weights, returns the kernel specialised for that tap count, its
/// tile width in groups, and its filter argument.
fn uniform_kernel(resampler: &Resampler) -> Option<(Loader, u32, Option<UniformFilter>)> {
    let Resampler { horizontal, vertical, .. } = resampler;
    let [(x, stride), (y, vertical_stride)] = [horizontal.uniform()?, vertical.uniform()?];
    let (load, taps): (Loader, usize) = match (x.len().max(y.len()), stride, vertical_stride) {
        (..=9, 1, 1) => (load::<resample_9_taps>, 9),
        (..=33, 1, 1) => (load::<resample_33_taps>, 33),
        (..=12, 2, 2) => (load::<resample_halving>, 12),
        _ => return None,
    };
    let weights = [x, y].map(|weights| {
        let mut padded = [0.0; MAX_UNIFORM_TAPS];
        padded[..weights.len()].copy_from_slice(&weights);
        padded
    });
    let has_zero = weights.iter().any(|weights| weights[..taps].contains(&0.0));
    let uniform = UniformFilter {
        weights,
        last: [horizontal, vertical].map(|taps| taps.texels.len() as u32 - 1),
        top: vertical.origin.wrapping_neg() as u32,
        height: resampler.from.y,
        may_be_non_finite: (has_zero && resampler.decoder.storage.sample.is_float()).into(),
    };
    let max_groups = ((TILE_THREADS + stride - taps as u32) / (GROUP * stride)) & !1;
    let tile = horizontal.groups().div_ceil(horizontal.groups().div_ceil(max_groups));
    Some((load, tile.next_multiple_of(2 / stride), Some(uniform)))
}
