//! Makes the small levels of a filtered chain in one launch.

use oxel_gpu::resample::small::{
    SmallLevels, SmallTile, TILE_GROUPS, WINDOW, resample_small_levels,
};
use oxel_shared::resample::{Decoder, Encoder, TILE_THREADS};
use oxel_shared::srgb::{TABLES, Tables};
use oxel_std::Global;
use oxel_std::launch::{Buffer, Cooperative};

use super::pass::GpuTaps;
use super::{GpuFloor, SMALL_PTX};
use crate::base::Result;
use crate::ops::resample::Resampler;
use crate::runtime::{DeviceRows, Gpu};

/// The shared memory for a tile's filter tables.
const FILTER_BYTES: u32 = 12 << 10;
/// More blocks of the kernel than any GPU holds at once.
const MAX_RESIDENT_BLOCKS: u32 = 4096;

/// Where one level goes.
pub struct LevelTarget<'a> {
    /// The first layer, with an address that is relative to the start of the chain.
    pub rows: DeviceRows,
    /// The buffer for its unrounded sums. Without it, the rows themselves must hold them.
    pub carry: Option<DeviceRows>,
    /// The floor pass that follows, for which the filter marks texels.
    pub floor: Option<&'a GpuFloor>,
}

pub struct GpuSmallLevels {
    kernel: Cooperative<resample_small_levels, Gpu>,
    tiles: Buffer<SmallTile, Gpu>,
    tables: Buffer<Tables, Gpu>,
    sign_bits: u64,
    encoder: Encoder,
    /// The horizontal and the vertical filter of each level.
    filters: Vec<[GpuTaps; 2]>,
}

impl GpuSmallLevels {
    /// Takes as many of the last levels of a chain as are small, if any is. `target` says where the
    /// level of each of `resamplers` goes.
    pub fn new<'a>(
        gpu: &Gpu,
        resamplers: &[Resampler],
        target: impl Fn(usize) -> LevelTarget<'a>,
    ) -> Result<Option<Self>> {
        // Loading may compile the kernel, so first rule out the chains that cannot use it.
        if resamplers.last().and_then(|level| tile_width(level, MAX_RESIDENT_BLOCKS)).is_none() {
            return Ok(None);
        }
        let kernel = Cooperative::<resample_small_levels, _>::new(gpu, SMALL_PTX)?
            .with_shared_bytes(FILTER_BYTES)?;
        let max_tiles = kernel.resident_blocks().min(MAX_RESIDENT_BLOCKS);
        let widths =
            Vec::from_iter(resamplers.iter().rev().map_while(|level| tile_width(level, max_tiles)));
        if widths.is_empty() {
            return Ok(None);
        }
        let first = resamplers.len() - widths.len();
        let (mut tiles, mut filters) = (Vec::new(), Vec::new());
        let (mut source, mut source_rows) = (DeviceRows::NONE, 0);
        for (index, width) in (first..).zip(widths.into_iter().rev()) {
            let Resampler { horizontal, vertical, .. } = &resamplers[index];
            let taps = [GpuTaps::new(gpu, horizontal)?, GpuTaps::new(gpu, vertical)?];
            let LevelTarget { rows, carry, floor } = target(index);
            for group in 0..vertical.groups() {
                tiles.extend((0..horizontal.groups()).step_by(width as usize).map(|left| {
                    SmallTile {
                        horizontal: taps[0].axis,
                        vertical: taps[1].axis,
                        source: source.lines(false),
                        target: rows.lines(false),
                        carry: carry.unwrap_or(DeviceRows::NONE).lines(false),
                        marks: floor.map_or(DeviceRows::NONE, GpuFloor::marks).lines(false),
                        source_rows,
                        level: (index - first) as u32,
                        left,
                        right: horizontal.groups().min(left + width),
                        group,
                        padding: [0; 3],
                    }
                }));
            }
            filters.push(taps);
            (source, source_rows) = carry.map_or((rows, vertical.outputs), |carry| (carry, 0));
        }
        Ok(Some(Self {
            kernel,
            tiles: Buffer::from_slice(gpu, &tiles)?,
            tables: Buffer::from_slice(gpu, &[*TABLES])?,
            sign_bits: target(first).floor.map_or(0, GpuFloor::sign_bits),
            encoder: resamplers[first].encoder,
            filters,
        }))
    }

    /// Returns the number of levels.
    pub fn count(&self) -> usize {
        self.filters.len()
    }

    /// Queues the levels of one layer of `chain`.
    ///
    /// # Safety
    /// `sums` must hold the unrounded level above the first, and `chain` must have `layer` and the
    /// layout that the targets described. Their carries and floor passes must still exist.
    pub unsafe fn run(&self, sums: DeviceRows, chain: Global<u8>, layer: u32) -> Result<()> {
        let job = SmallLevels {
            source: sums.lines(false),
            chain,
            tiles: self.tiles.global(),
            tables: self.tables.global(),
            sign_bits: self.sign_bits,
            encoder: self.encoder,
            count: self.tiles.len() as u32,
            layer,
        };
        // SAFETY: The caller guarantees the images, and `new` took only levels that are within the
        // kernel's limits.
        Ok(unsafe { self.kernel.launch(job.count.min(self.kernel.resident_blocks()), (job,)) }?)
    }
}

/// Returns the width of a level's tiles in groups, if it suits the kernel and has at most
/// `max_tiles`.
fn tile_width(level: &Resampler, max_tiles: u32) -> Option<u32> {
    let Resampler { horizontal, vertical, decoder, .. } = level;
    if *decoder != Decoder::CARRY || !level.fits_tiles(TILE_THREADS) || vertical.max_window > WINDOW
    {
        return None;
    }
    let width = horizontal.tile(TILE_GROUPS, TILE_THREADS);
    let tiles = horizontal.groups().div_ceil(width).saturating_mul(vertical.groups());
    (tiles <= max_tiles && horizontal.bytes(width) + vertical.bytes(1) <= FILTER_BYTES.into())
        .then_some(width)
}
