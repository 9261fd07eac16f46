//! One step on a GPU: both passes at once where that can be, and otherwise one after the other.

use oxel_gpu::resample::{LineView, PassInput, PassOutput, TABLE_BYTES, resample_line};
use oxel_shared::resample::{Decoder, Encoder, GROUP, LINE_THREADS, TILE_THREADS};
use oxel_shared::srgb::{TABLES, Tables};
use oxel_shared::texel::Texel;
use oxel_std::launch::{Buffer, Plain};

use super::PTX;
use super::floor::GpuFloor;
use super::pass::{Pass, STRIP_GROUPS, even_strip};
use super::tiling::Tiling;
use crate::base::Result;
use crate::ops::resample::step::Step;
use crate::ops::resample::taps::Taps;
use crate::runtime::{Gpu, Rows};

/// The copies of the sRGB tables for a single pass.
const LINE_COPIES: u32 = 16;

impl Rows {
    /// Its rows as lines if `across`, and otherwise its columns.
    fn lines(self, across: bool) -> LineView {
        let Self { start, pitch, texel_bytes } = self;
        let (line_step, step) = if across { (pitch, texel_bytes) } else { (texel_bytes, pitch) };
        LineView { start, line_step, step }
    }
}

/// A [`Step`] with its tables on the device, and its kernel loaded.
pub(crate) struct GpuStep {
    /// In the order of the passes.
    passes: [Pass; 2],
    across_first: bool,
    decoder: Decoder,
    encoder: Encoder,
    tables: Buffer<Tables, Gpu>,
    copies: u32,
    route: Route,
    floor: Option<GpuFloor>,
}

enum Route {
    Tiles(Box<Tiling>),
    /// A pass at a time. Each line of the first becomes a row between them, so that the threads of
    /// the second read side by side.
    Lines(Plain<resample_line, Gpu>, Buffer<Texel, Gpu>),
}

impl GpuStep {
    /// Returns the least GPU memory that [`Self::new`] allocates. A GPU with too little shared
    /// memory for tiles also needs the image between the passes.
    pub fn bytes(step: &Step) -> u64 {
        let (first, second, lines) = step.passes();
        let table_bytes = |taps: &Taps| {
            size_of_val(&*taps.windows) + size_of_val(&*taps.weights) + size_of_val(&*taps.texels)
        };
        let between = if Tiling::suits(step) { 0 } else { lines as usize * first.outputs as usize };
        let bytes = table_bytes(first) + table_bytes(second) + size_of::<Tables>();
        (bytes + between * size_of::<Texel>()) as u64
            + step.floor.as_ref().map_or(0, GpuFloor::bytes)
    }

    pub fn new(gpu: &Gpu, step: &Step) -> Result<Self> {
        let Step { decoder, encoder, across_first, .. } = *step;
        let (first, second, lines) = step.passes();
        let (route, copies, passes) = if let Some(tiling) = Tiling::best(gpu, step)? {
            let Tiling { copies, groups, .. } = tiling;
            let pass = |taps| Pass::new(gpu, taps, second.groups().div_ceil(groups.x), groups.y);
            (Route::Tiles(tiling.into()), copies, [pass(first)?, pass(second)?])
        } else {
            let copies = if step.looks_up() { LINE_COPIES } else { 0 };
            let kernel = Plain::<resample_line, _>::new(gpu, PTX)?
                .with_shared_bytes(copies * TABLE_BYTES)?;
            let resident = kernel.resident_blocks() * LINE_THREADS;
            let pass = |taps: &Taps, lines| {
                // A long filter's walk starts again after three groups anyway.
                let longest = if taps.long { 3 } else { STRIP_GROUPS };
                Pass::new(gpu, taps, lines, even_strip(taps, longest, lines, resident))
            };
            let between = Buffer::new(gpu, lines as usize * first.outputs as usize)?;
            (
                Route::Lines(kernel, between),
                copies,
                [pass(first, lines)?, pass(second, first.outputs)?],
            )
        };
        let tables = Buffer::from_slice(gpu, &[*TABLES])?;
        let floor = step.floor.map(|floor| GpuFloor::new(gpu, floor)).transpose()?;
        Ok(Self { passes, across_first, decoder, encoder, tables, copies, route, floor })
    }

    /// Queues it.
    ///
    /// # Safety
    /// The pictures have the step's sizes and formats, are aligned to a texel, and do not overlap.
    pub unsafe fn run(&self, source: Rows, target: Rows) -> Result<()> {
        // SAFETY: Both passes were built for the step's two images, which the caller vouches for.
        unsafe {
            self.filter(source, target, None, self.floor.as_ref())?;
            self.floor.as_ref().map_or(Ok(()), |floor| floor.run(source, target))
        }
    }

    /// Queues the two passes alone, and has them mark the texels for a later `floor`. `carry` gets
    /// the same image as `target`, unrounded.
    ///
    /// # Safety
    /// As for [`Self::run`], and `floor` is for an image of the target's size.
    pub unsafe fn filter(
        &self,
        source: Rows,
        target: Rows,
        carry: Option<Rows>,
        floor: Option<&GpuFloor>,
    ) -> Result<()> {
        let ([first, second], across) = (&self.passes, self.across_first);
        let tables = (self.tables.global(), self.copies.into());
        let sink = |target: Rows, carry: Option<Rows>, across| PassOutput {
            carry: carry.unwrap_or(Rows::NONE).lines(across),
            target: target.lines(across),
            marks: floor.map_or(Rows::NONE, GpuFloor::marks).lines(across),
            sign_bits: floor.map_or(0, GpuFloor::sign_bits),
            encoder: self.encoder,
        };
        let source = PassInput { view: source.lines(across), decoder: self.decoder };
        // SAFETY: The tables were built for these sizes, and the kernel and its shared memory
        // picked for these formats. The caller vouches for the pictures, and the one between the
        // passes is this step's, whose launches follow each other on one stream.
        unsafe {
            match &self.route {
                Route::Tiles(tiling) => {
                    let job = first.job(source, sink(target, carry, false), tables);
                    let across = u64::from(tiling.groups.x) * u64::from(second.batches * GROUP);
                    let batches = u64::from(TILE_THREADS * first.batches) + across;
                    first.in_slices(job, batches, |job, blocks| {
                        tiling.launch(blocks, job, second.axis)
                    })
                }
                Route::Lines(kernel, between) => {
                    let between = Rows::of_sums(between.global(), first.axis.outputs);
                    let carried = PassInput { view: between.lines(false), decoder: Decoder::CARRY };
                    let launch = |job, threads| kernel.launch_over(threads, (job, threads));
                    let job = first.job(source, sink(Rows::NONE, Some(between), true), tables);
                    first.in_slices(job, first.batches.into(), launch)?;
                    let job = second.job(carried, sink(target, carry, !across), tables);
                    second.in_slices(job, second.batches.into(), launch)
                }
            }
        }
    }
}
