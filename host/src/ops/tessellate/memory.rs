//! Curves and polylines in a GPU's memory.

use std::ops::Range;

use bytemuck::{Zeroable, bytes_of, cast_slice};
use glam::Vec2;
use oxel_gpu::tessellate::{NONE, Report, Tally};
use oxel_shared::tessellate::Curve;

use super::{invalid_curve_error, require_vertices};
use crate::base::{Result, require};
use crate::runtime::{Gpu, Memory};
use crate::types::Polylines;
use crate::types::polylines::{MAX_TOTAL_VERTICES, require_curves};

/// The alignment of a point, which lets the GPU load or store it in one instruction.
const POINT_ALIGNMENT: u64 = size_of::<Vec2>() as u64;

fn addresses<T>(memory: &Memory, count: usize) -> Range<u64> {
    let start = memory.global().address();
    start..start.saturating_add((count as u64).saturating_mul(size_of::<T>() as u64))
}

impl Gpu {
    /// Copies curves to the GPU, and waits for the copy to finish.
    pub fn upload_curves(&self, curves: &[Curve]) -> Result<GpuCurves> {
        let memory = Memory::alloc(self, size_of_val(curves))?;
        let uploaded = GpuCurves { memory, count: curves.len() };
        uploaded.write(curves).map(|()| uploaded)
    }

    /// Wraps the caller's GPU memory as `count` [`Curve`]s. `address` must be a multiple of 8.
    ///
    /// # Safety
    /// The curves must stay allocated on this GPU for as long as the result or any work queued on
    /// it lives.
    pub unsafe fn wrap_curves(&self, address: u64, count: usize) -> Result<GpuCurves> {
        // SAFETY: The caller guarantees that `count` curves stay allocated at `address` on this
        // GPU, and the result describes no more than that.
        Ok(GpuCurves { memory: unsafe { Memory::wrap(self, address, POINT_ALIGNMENT)? }, count })
    }

    /// Wraps the caller's GPU memory as the polylines of up to `curves` curves. `offsets` is the
    /// address of `curves + 1` values of `u32`, and must be a multiple of 4. `vertices` is the
    /// address of `capacity` pairs of `f32`, and must be a multiple of 8.
    ///
    /// This also allocates a few bytes to hold the outcome of a run.
    ///
    /// # Safety
    /// Both arrays must stay allocated on this GPU for as long as the result or any work queued on
    /// it lives.
    pub unsafe fn wrap_polylines(
        &self,
        offsets: u64,
        curves: usize,
        vertices: u64,
        capacity: usize,
    ) -> Result<GpuPolylines> {
        require_curves(curves)?;
        // SAFETY: The caller guarantees that `curves + 1` offsets and `capacity` vertices stay
        // allocated at these addresses on this GPU, and the result describes no more than that.
        let (offsets, vertices) = unsafe {
            (Memory::wrap(self, offsets, 4)?, Memory::wrap(self, vertices, POINT_ALIGNMENT)?)
        };
        GpuPolylines::new(self, (offsets, curves), (vertices, capacity))
    }
}

/// Curves in a GPU's memory. A clone shares the same memory.
#[derive(Clone, Debug)]
pub struct GpuCurves {
    pub(crate) memory: Memory,
    count: usize,
}

impl GpuCurves {
    /// Returns the device address of the first curve.
    pub fn address(&self) -> u64 {
        self.addresses().start
    }

    /// Returns the number of curves.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Returns whether there are no curves.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Overwrites the curves with the same number of new ones. The copy runs after the work already
    /// queued on their stream, and this waits for it.
    pub fn write(&self, curves: &[Curve]) -> Result<()> {
        require!(
            curves.len() == self.count,
            "expected {} curves, not {}",
            self.count,
            curves.len()
        );
        self.memory.write(cast_slice(curves))
    }

    pub(crate) fn addresses(&self) -> Range<u64> {
        addresses::<Curve>(&self.memory, self.count)
    }
}

/// GPU memory for polylines, with the same layout as [`Polylines`]. A clone shares the same memory.
#[derive(Clone, Debug)]
pub struct GpuPolylines {
    pub(crate) offsets: Memory,
    pub(crate) max_curves: usize,
    pub(crate) vertices: Memory,
    capacity: usize,
    pub(crate) report: Memory,
}

impl GpuPolylines {
    pub(crate) fn alloc(gpu: &Gpu, curves: usize, capacity: usize) -> Result<Self> {
        require_vertices(capacity as u64, MAX_TOTAL_VERTICES)?;
        let offsets = Memory::alloc(gpu, (curves + 1) * size_of::<u32>())?;
        let vertices = Memory::alloc(gpu, capacity * size_of::<Vec2>())?;
        Self::new(gpu, (offsets, curves), (vertices, capacity))
    }

    fn new(
        gpu: &Gpu,
        (offsets, max_curves): (Memory, usize),
        (vertices, capacity): (Memory, usize),
    ) -> Result<Self> {
        let report = Memory::alloc(gpu, size_of::<Report>())?;
        report.write(bytes_of(&Report { tally: Tally::EMPTY, ..Report::zeroed() }))?;
        Ok(Self { offsets, max_curves, vertices, capacity, report })
    }

    /// Returns the device address of the offsets. The entry after the last curve's offset is the
    /// total number of vertices.
    pub fn offsets_address(&self) -> u64 {
        self.offsets.global().address()
    }

    /// Returns the device address of the vertices.
    pub fn vertices_address(&self) -> u64 {
        self.vertices.global().address()
    }

    /// Returns the number of vertices that there is room for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Waits for the work on the polylines' stream, and returns the number of vertices that the
    /// last run needed, or that run's error. The vertices were written only if their number is
    /// within the [capacity](Self::capacity).
    pub fn needed(&self) -> Result<usize> {
        Ok(self.outcome()?.1)
    }

    /// Copies the last run's polylines to the host, after the work on their stream.
    pub fn download(&self) -> Result<Polylines> {
        let (curves, needed) = self.outcome()?;
        let capacity = self.capacity;
        require!(
            needed <= capacity,
            "the curves need {needed} vertices, but the polylines only have room for {capacity}"
        );
        Ok(Polylines {
            offsets: if curves == 0 { vec![0] } else { self.offsets.read(0, curves + 1)? },
            vertices: self.vertices.read(0, needed)?,
            made_on: self.vertices.gpu().to_string(),
        })
    }

    /// Returns the last run's number of curves and number of vertices.
    fn outcome(&self) -> Result<(usize, usize)> {
        let Report { tally, curve, count, limit, rule } = self.report.read(0, 1)?[0];
        if tally.refused != NONE {
            return Err(invalid_curve_error(tally.refused as usize, &curve, rule));
        }
        require_vertices(tally.vertices, limit)?;
        Ok((count as usize, tally.vertices as usize))
    }

    /// Returns the address ranges of the offsets and of the vertices.
    pub(crate) fn addresses(&self) -> [Range<u64>; 2] {
        [
            addresses::<u32>(&self.offsets, self.max_curves + 1),
            addresses::<Vec2>(&self.vertices, self.capacity),
        ]
    }
}
