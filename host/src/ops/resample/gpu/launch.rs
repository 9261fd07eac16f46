//! Launches a resampling on a GPU: both passes in one kernel where possible, and otherwise one
//! after the other.

use oxel_gpu::resample::{LineView, PassInput, PassOutput, TABLE_BYTES, resample_line};
use oxel_shared::resample::{Decoder, Encoder, GROUP, LINE_THREADS, TILE_THREADS};
use oxel_shared::srgb::{TABLES, Tables};
use oxel_shared::texel::Texel;
use oxel_std::launch::{Buffer, Plain};

use super::PTX;
use super::floor::GpuFloor;
use super::pass::{GpuPass, STRIP_GROUPS, balanced_strip};
use super::tiling::Tiling;
use crate::base::Result;
use crate::ops::resample::resampler::Resampler;
use crate::ops::resample::taps::Taps;
use crate::runtime::{DeviceRows, Gpu};

/// The number of copies of the sRGB tables in shared memory when the passes run separately.
const LINE_COPIES: u32 = 16;

impl DeviceRows {
    /// Views the image as lines: its rows if `horizontal`, and otherwise its columns.
    fn lines(self, horizontal: bool) -> LineView {
        let Self { start, pitch, texel_bytes } = self;
        let (line_step, step) =
            if horizontal { (pitch, texel_bytes) } else { (texel_bytes, pitch) };
        LineView { start, line_step, step }
    }
}

/// A [`Resampler`] with its tables on the GPU and its kernel loaded.
pub(crate) struct GpuResampler {
    /// The two passes, in the order in which they run.
    passes: [GpuPass; 2],
    horizontal_first: bool,
    decoder: Decoder,
    encoder: Encoder,
    tables: Buffer<Tables, Gpu>,
    copies: u32,
    strategy: PassStrategy,
    floor: Option<GpuFloor>,
}

enum PassStrategy {
    /// Both passes run in one kernel, tile by tile.
    Tiles(Box<Tiling>),
    /// The passes run separately. The first writes each line as a row of the intermediate image, so
    /// that adjacent threads of the second read adjacent texels.
    Lines(Plain<resample_line, Gpu>, Buffer<Texel, Gpu>),
}

impl GpuResampler {
    /// Returns the minimum GPU memory that [`Self::new`] allocates. A GPU with too little shared
    /// memory for tiles also needs the image between the passes.
    pub fn bytes(resampler: &Resampler) -> u64 {
        let (first, second, lines) = resampler.passes();
        let table_bytes = |taps: &Taps| {
            size_of_val(&*taps.windows) + size_of_val(&*taps.weights) + size_of_val(&*taps.texels)
        };
        let intermediate =
            if Tiling::suits(resampler) { 0 } else { lines as usize * first.outputs as usize };
        let bytes = table_bytes(first) + table_bytes(second) + size_of::<Tables>();
        (bytes + intermediate * size_of::<Texel>()) as u64
            + resampler.floor.as_ref().map_or(0, GpuFloor::bytes)
    }

    pub fn new(gpu: &Gpu, resampler: &Resampler) -> Result<Self> {
        let Resampler { decoder, encoder, horizontal_first, .. } = *resampler;
        let (first, second, lines) = resampler.passes();
        let (strategy, copies, passes) = if let Some(tiling) = Tiling::best(gpu, resampler)? {
            let Tiling { copies, groups, .. } = tiling;
            let pass = |taps| GpuPass::new(gpu, taps, second.groups().div_ceil(groups.x), groups.y);
            (PassStrategy::Tiles(tiling.into()), copies, [pass(first)?, pass(second)?])
        } else {
            let copies = if resampler.uses_srgb_tables() { LINE_COPIES } else { 0 };
            let kernel = Plain::<resample_line, _>::new(gpu, PTX)?
                .with_shared_bytes(copies * TABLE_BYTES)?;
            let resident = kernel.resident_blocks() * LINE_THREADS;
            let pass = |taps: &Taps, lines| {
                // The kernel restarts a long filter's window after three groups anyway, so longer
                // strips gain nothing.
                let longest = if taps.is_long { 3 } else { STRIP_GROUPS };
                GpuPass::new(gpu, taps, lines, balanced_strip(taps, longest, lines, resident))
            };
            let intermediate = Buffer::new(gpu, lines as usize * first.outputs as usize)?;
            (
                PassStrategy::Lines(kernel, intermediate),
                copies,
                [pass(first, lines)?, pass(second, first.outputs)?],
            )
        };
        let tables = Buffer::from_slice(gpu, &[*TABLES])?;
        let floor = resampler.floor.map(|floor| GpuFloor::new(gpu, floor)).transpose()?;
        Ok(Self { passes, horizontal_first, decoder, encoder, tables, copies, strategy, floor })
    }

    /// Queues both passes, and the floor pass if there is one.
    ///
    /// # Safety
    /// The images must have the resampler's sizes and formats, be aligned to a texel, and not
    /// overlap.
    pub unsafe fn run(&self, source: DeviceRows, target: DeviceRows) -> Result<()> {
        // SAFETY: The caller guarantees that the images match this resampler, and the floor pass
        // was built for the same two images.
        unsafe {
            self.filter(source, target, None, self.floor.as_ref())?;
            self.floor.as_ref().map_or(Ok(()), |floor| floor.run(source, target))
        }
    }

    /// Queues only the two filter passes. If `floor` is given, they mark the texels for it to
    /// examine later. `carry` receives the same image as `target`, as unrounded floats.
    ///
    /// # Safety
    /// The conditions of [`Self::run`] apply, and `floor` must be for an image of the target's
    /// size.
    pub unsafe fn filter(
        &self,
        source: DeviceRows,
        target: DeviceRows,
        carry: Option<DeviceRows>,
        floor: Option<&GpuFloor>,
    ) -> Result<()> {
        let [first, second] = &self.passes;
        let horizontal = self.horizontal_first;
        let tables = (self.tables.global(), self.copies.into());
        let sink = |target: DeviceRows, carry: Option<DeviceRows>, horizontal| PassOutput {
            carry: carry.unwrap_or(DeviceRows::NONE).lines(horizontal),
            target: target.lines(horizontal),
            marks: floor.map_or(DeviceRows::NONE, GpuFloor::marks).lines(horizontal),
            sign_bits: floor.map_or(0, GpuFloor::sign_bits),
            encoder: self.encoder,
        };
        let source = PassInput { view: source.lines(horizontal), decoder: self.decoder };
        // SAFETY: The tables were built for these sizes, and the kernel and its shared memory were
        // chosen for these formats. The caller guarantees that the images match. The intermediate
        // image belongs to this resampler, whose launches run in order on one stream.
        unsafe {
            match &self.strategy {
                PassStrategy::Tiles(tiling) => {
                    let job = first.job(source, sink(target, carry, false), tables);
                    let horizontal_batches =
                        u64::from(tiling.groups.x) * u64::from(second.batches * GROUP);
                    let batches = u64::from(TILE_THREADS * first.batches) + horizontal_batches;
                    first.in_slices(job, batches, |job, blocks| {
                        tiling.launch(blocks, job, second.axis)
                    })
                }
                PassStrategy::Lines(kernel, intermediate) => {
                    let intermediate =
                        DeviceRows::of_sums(intermediate.global(), first.axis.outputs);
                    let carried =
                        PassInput { view: intermediate.lines(false), decoder: Decoder::CARRY };
                    let launch = |job, threads| kernel.launch_over(threads, (job, threads));
                    let job =
                        first.job(source, sink(DeviceRows::NONE, Some(intermediate), true), tables);
                    first.in_slices(job, first.batches.into(), launch)?;
                    let job = second.job(carried, sink(target, carry, !horizontal), tables);
                    second.in_slices(job, second.batches.into(), launch)
                }
            }
        }
    }
}
