//! The kernel that makes both passes of a step at once, and the size of its tiles.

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
use super::pass::{STRIP_GROUPS, even_strip};
use crate::base::Result;
use crate::ops::resample::step::Step;
use crate::ops::resample::taps::Taps;
use crate::runtime::Gpu;

/// Ways to spend a block's shared memory, best first: the copies of the sRGB tables, and the bytes
/// for a strip's filter. The last fits any card.
const BUDGETS: [(u32, u64); 3] = [(32, 16 << 10), (16, 12 << 10), (8, 4 << 10)];

pub struct Tiling {
    kernel: Box<dyn TileKernel>,
    even: UniformFilter,
    /// The copies of the sRGB tables.
    pub copies: u32,
    /// The groups across a tile, and down it.
    pub groups: UVec2,
}

type Args = (ResampleJob, AxisFilter, u32, UniformFilter);
/// Loads a kernel, if the card has that much shared memory for it.
type Loader = fn(&Gpu, u64) -> Result<Option<Box<dyn TileKernel>>>;

trait TileKernel: Send + Sync {
    fn resident_blocks(&self) -> u32;
    /// # Safety
    /// The kernel's contract.
    unsafe fn launch(&self, blocks: u32, args: Args) -> launch::Result<()>;
}

impl<K: Kernel<Grid = NoGrid, Args = Args>> TileKernel for Plain<K, Gpu> {
    fn resident_blocks(&self) -> u32 {
        Plain::resident_blocks(self)
    }

    unsafe fn launch(&self, blocks: u32, args: Args) -> launch::Result<()> {
        // SAFETY: The contract is the same.
        unsafe { Plain::launch(self, blocks, args) }
    }
}

fn load<K: Kernel<Grid = NoGrid, Args = Args>>(
    gpu: &Gpu,
    shared_bytes: u64,
) -> Result<Option<Box<dyn TileKernel>>> {
    let kernel = Plain::<K, _>::new(gpu, PTX)?
        .with_shared_bytes(shared_bytes.try_into().unwrap_or(u32::MAX));
    Ok(kernel.ok().map(|kernel| Box::new(kernel) as _))
}

impl Tiling {
    /// Returns whether `step` is worth running in tiles.
    pub fn suits(step: &Step) -> bool {
        // A tile has a thread for each column, and nearly all would idle on a thin, tall image.
        step.fits_tiles(TILE_THREADS) && !(step.from.x < 16 && step.down.outputs > 4096)
    }

    /// The best of those with which the card holds the most blocks, if the step suits tiles.
    pub fn best(gpu: &Gpu, step: &Step) -> Result<Option<Self>> {
        let Step { across, down, decoder, .. } = step;
        if !Self::suits(step) {
            return Ok(None);
        }
        let general: Option<Loader> = match (decoder.storage, decoder.transfer) {
            (Storage::RGBA8, Transfer::SRGB) => Some(load::<resample_srgba8>),
            (Storage::RGBA8, Transfer::LINEAR) => Some(load::<resample_rgba8>),
            (Storage::RGBA16F, Transfer::LINEAR) => Some(load::<resample_rgba16f>),
            (Storage::RGBA32F, Transfer::LINEAR) => Some(load::<resample_rgba32f>),
            _ => None,
        };
        let (load, tile, even) = general.and_then(|_| even_kernel(step)).unwrap_or_else(|| {
            let tile = across.tile(TILE_THREADS / TILE_ROWS, TILE_THREADS);
            (general.unwrap_or(load::<resample_any>), tile, None)
        });
        let Some(bare) = load(gpu, TILE_BYTES.into())? else { return Ok(None) };

        let (tiles, unit) = (across.groups().div_ceil(tile), TILE_ROWS / GROUP);
        let staged = |taps: &Taps, run| {
            if even.is_some() { 0 } else { taps.bytes(run) }
        };
        let mut best: Option<Self> = None;
        for (copies, budget) in BUDGETS {
            let mut lengths = (unit..=STRIP_GROUPS).rev().step_by(unit as usize);
            let longest = lengths.find(|&strip| staged(down, strip) <= budget).unwrap_or(unit);
            let strip =
                even_strip(down, longest, tiles, bare.resident_blocks()).next_multiple_of(unit);
            let copies = if step.looks_up() { copies } else { 0 };
            let fixed = u64::from(TILE_BYTES + copies * TABLE_BYTES);
            let Some(kernel) = load(gpu, fixed + staged(across, tile) + staged(down, strip))?
            else {
                continue;
            };
            if best
                .as_ref()
                .is_none_or(|best| kernel.resident_blocks() > best.kernel.resident_blocks())
            {
                let even = even.unwrap_or_else(bytemuck::Zeroable::zeroed);
                best = Some(Self { kernel, even, copies, groups: UVec2::new(tile, strip) });
            }
        }
        Ok(best)
    }

    /// # Safety
    /// `job` and `across` are for the step that this was made for, and keep the kernels' contract.
    pub unsafe fn launch(
        &self,
        blocks: u32,
        job: ResampleJob,
        across: AxisFilter,
    ) -> launch::Result<()> {
        // SAFETY: The kernel, its shared memory and its tile were picked for that step.
        unsafe { self.kernel.launch(blocks, (job, across, self.groups.x, self.even)) }
    }
}

/// If every output has the same few weights: the kernel for so many, its tile and its argument.
fn even_kernel(step: &Step) -> Option<(Loader, u32, Option<UniformFilter>)> {
    let Step { across, down, .. } = step;
    let [(x, stride), (y, stride_down)] = [across.even()?, down.even()?];
    let (load, taps): (Loader, usize) = match (x.len().max(y.len()), stride, stride_down) {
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
    let even = UniformFilter {
        weights,
        last: [across, down].map(|taps| taps.texels.len() as u32 - 1),
        top: down.origin.wrapping_neg() as u32,
        height: step.from.y,
        may_be_non_finite: (has_zero && step.decoder.storage.sample.is_float()).into(),
    };
    let widest = ((TILE_THREADS + stride - taps as u32) / (GROUP * stride)) & !1;
    let tile = across.groups().div_ceil(across.groups().div_ceil(widest));
    Some((load, tile.next_multiple_of(2 / stride), Some(even)))
}
