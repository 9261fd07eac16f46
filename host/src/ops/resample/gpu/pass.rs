//! A filter's tables on the GPU, and the division of its pass into work items and launches.

use glam::UVec2;
use oxel_gpu::resample::{AxisFilter, PassInput, PassOutput, ResampleJob};
use oxel_shared::resample::{BATCH, Weights, Window};
use oxel_shared::srgb::Tables;
use oxel_std::Global;
use oxel_std::launch::{self, Buffer};

use crate::base::Result;
use crate::ops::resample::taps::Taps;
use crate::runtime::Gpu;

/// The maximum number of batches that one launch sums over all its threads. A small GPU takes a
/// quarter of a second for this many, and a desktop driver kills a launch after two seconds.
const LAUNCH_BATCHES: u64 = 1 << 31;
/// The maximum number of groups in a strip. Neighbouring strips both read the texels at their
/// boundary, so longer strips repeat less work.
pub const STRIP_GROUPS: u32 = 128;

/// Returns a strip length in groups, at most `longest`, that makes the work fill the GPU a whole
/// number of times. There are `columns` columns of strips, and the GPU runs `resident` strips at
/// once.
pub fn balanced_strip(taps: &Taps, longest: u32, columns: u32, resident: u32) -> u32 {
    let fewest = u64::from(taps.groups().div_ceil(longest)) * u64::from(columns);
    let strips = fewest.next_multiple_of(resident.into()) / u64::from(columns);
    u64::from(taps.groups()).div_ceil(strips) as u32
}

/// [`Taps`] on the GPU, and the grid of work items that the pass is divided into.
pub struct GpuPass {
    pub axis: AxisFilter,
    /// The maximum number of batches in a window.
    pub batches: u32,
    strip: u32,
    items: UVec2,
    _tables: (Buffer<Window, Gpu>, Buffer<Weights, Gpu>, Buffer<u32, Gpu>),
}

impl GpuPass {
    pub fn new(gpu: &Gpu, taps: &Taps, columns: u32, strip: u32) -> Result<Self> {
        let groups = taps.groups();
        let batches = taps.max_window / BATCH;
        let windows = Buffer::from_slice(gpu, &taps.windows)?;
        let weights = Buffer::from_slice(gpu, &taps.weights)?;
        let texels = Buffer::from_slice(gpu, &taps.texels)?;
        let axis = AxisFilter {
            windows: windows.global(),
            weights: weights.global(),
            texels: texels.global(),
            outputs: taps.outputs,
            is_long: taps.is_long.into(),
        };
        let items = UVec2::new(columns, groups.div_ceil(strip));
        Ok(Self { axis, batches, strip, items, _tables: (windows, weights, texels) })
    }

    pub fn job(
        &self,
        source: PassInput,
        sink: PassOutput,
        (tables, copies): (Global<Tables>, u64),
    ) -> ResampleJob {
        let Self { axis, strip, items, .. } = *self;
        ResampleJob {
            source,
            sink,
            line_filter: axis,
            tables,
            table_copies: copies,
            strip_groups: strip,
            columns: items.x,
            first_item: UVec2::ZERO,
        }
    }

    /// Calls `launch` for consecutive ranges of work items, each short enough for one launch. An
    /// item sums `batches` batches for each group of its strip.
    pub fn in_slices(
        &self,
        job: ResampleJob,
        batches: u64,
        launch: impl Fn(ResampleJob, u32) -> launch::Result<()>,
    ) -> Result<()> {
        let (columns, strips) = (u64::from(self.items.x), u64::from(self.items.y));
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
