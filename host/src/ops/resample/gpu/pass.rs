//! A filter's tables on the device, and the pieces and launches that a pass with them is cut into.

use glam::UVec2;
use oxel_gpu::resample::{AxisFilter, PassInput, PassOutput, ResampleJob};
use oxel_shared::resample::{BATCH, Weights, Window};
use oxel_shared::srgb::Tables;
use oxel_std::Global;
use oxel_std::launch::{self, Buffer};

use crate::base::Result;
use crate::ops::resample::taps::Taps;
use crate::runtime::Gpu;

/// The most batches that the threads of one launch sum. A small card takes a quarter of a second
/// for them, and a desktop's driver ends a launch after two.
const LAUNCH_BATCHES: u64 = 1 << 31;
/// The most groups in a strip. Each strip reads its neighbours' edges again, so more is less work.
pub const STRIP_GROUPS: u32 = 128;

/// The groups in a strip, up to `longest`, with which `columns` of strips fill a card that holds
/// `resident` of them a whole number of times.
pub fn even_strip(taps: &Taps, longest: u32, columns: u32, resident: u32) -> u32 {
    let fewest = u64::from(taps.groups().div_ceil(longest)) * u64::from(columns);
    let strips = fewest.next_multiple_of(resident.into()) / u64::from(columns);
    u64::from(taps.groups()).div_ceil(strips) as u32
}

/// [`Taps`] on the device, and the grid of pieces in which a pass with them is made.
pub struct Pass {
    pub axis: AxisFilter,
    /// The most in a window.
    pub batches: u32,
    strip: u32,
    pieces: UVec2,
    _tables: (Buffer<Window, Gpu>, Buffer<Weights, Gpu>, Buffer<u32, Gpu>),
}

impl Pass {
    pub fn new(gpu: &Gpu, taps: &Taps, columns: u32, strip: u32) -> Result<Self> {
        let (groups, batches) = (taps.groups(), taps.widest / BATCH);
        let windows = Buffer::from_slice(gpu, &taps.windows)?;
        let weights = Buffer::from_slice(gpu, &taps.weights)?;
        let texels = Buffer::from_slice(gpu, &taps.texels)?;
        let axis = AxisFilter {
            windows: windows.global(),
            weights: weights.global(),
            texels: texels.global(),
            outputs: taps.outputs,
            is_long: taps.long.into(),
        };
        let pieces = UVec2::new(columns, groups.div_ceil(strip));
        Ok(Self { axis, batches, strip, pieces, _tables: (windows, weights, texels) })
    }

    pub fn job(
        &self,
        source: PassInput,
        sink: PassOutput,
        (tables, copies): (Global<Tables>, u64),
    ) -> ResampleJob {
        let Self { axis: down, strip, pieces, .. } = *self;
        ResampleJob {
            source,
            sink,
            line_filter: down,
            tables,
            table_copies: copies,
            strip_groups: strip,
            columns: pieces.x,
            first_item: UVec2::ZERO,
        }
    }

    /// Calls `launch` with runs of pieces, where a piece sums `batches` for each group of its
    /// strip.
    pub fn in_slices(
        &self,
        job: ResampleJob,
        batches: u64,
        launch: impl Fn(ResampleJob, u32) -> launch::Result<()>,
    ) -> Result<()> {
        let (columns, strips) = (u64::from(self.pieces.x), u64::from(self.pieces.y));
        let slice = (LAUNCH_BATCHES / (batches * u64::from(self.strip))).clamp(1, 1 << 30);
        for start in (0..columns * strips).step_by(slice as usize) {
            let first = UVec2::new((start % columns) as u32, (start / columns) as u32);
            launch(
                ResampleJob { first_item: first, ..job },
                slice.min(columns * strips - start) as u32,
            )?;
        }
        Ok(())
    }
}
