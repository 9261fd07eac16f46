//! Curves and polylines in a GPU's memory.

use std::ops::Range;

use bytemuck::{Zeroable, bytes_of, cast_slice};
use glam::Vec2;
use oxel_gpu::tessellate::{NONE, Report, Tally};
use oxel_shared::tessellate::Curve;

use super::{refusal, require_vertices};
use crate::base::{Result, require};
use crate::runtime::{Gpu, Memory};
use crate::types::Polylines;
use crate::types::polylines::{MOST_VERTICES_IN_ALL, require_curves};

/// A point moves in one instruction.
const POINT: u64 = size_of::<Vec2>() as u64;

fn addresses<T>(memory: &Memory, count: usize) -> Range<u64> {
    let start = memory.global().address();
    start..start.saturating_add((count as u64).saturating_mul(size_of::<T>() as u64))
}

impl Gpu {
    /// Copies curves to the card, and waits.
    pub fn upload_curves(&self, curves: &[Curve]) -> Result<GpuCurves> {
        let memory = Memory::alloc(self, size_of_val(curves))?;
        let uploaded = GpuCurves { memory, count: curves.len() };
        uploaded.write(curves).map(|()| uploaded)
    }

    /// Takes the caller's device memory as `count` of [`Curve`]. `address` is a multiple of 8.
    ///
    /// # Safety
    /// They must be allocated on this card, for as long as the result or any work queued on it
    /// lives.
    pub unsafe fn wrap_curves(&self, address: u64, count: usize) -> Result<GpuCurves> {
        // SAFETY: The contract is the same.
        Ok(GpuCurves { memory: unsafe { Memory::wrap(self, address, POINT)? }, count })
    }

    /// Takes the caller's device memory as the polylines of up to `curves` curves: one more `u32`
    /// than that at `offsets`, a multiple of 4, and `capacity` pairs of `f32` at `vertices`, a
    /// multiple of 8.
    ///
    /// It allocates a few bytes for the outcome of a run.
    ///
    /// # Safety
    /// Both must be allocated on this card, for as long as the result or any work queued on it
    /// lives.
    pub unsafe fn wrap_polylines(
        &self,
        offsets: u64,
        curves: usize,
        vertices: u64,
        capacity: usize,
    ) -> Result<GpuPolylines> {
        require_curves(curves)?;
        // SAFETY: The contract is the same.
        let (offsets, vertices) =
            unsafe { (Memory::wrap(self, offsets, 4)?, Memory::wrap(self, vertices, POINT)?) };
        GpuPolylines::new(self, (offsets, curves), (vertices, capacity))
    }
}

/// Curves in a GPU's memory. A clone is the same memory.
#[derive(Clone, Debug)]
pub struct GpuCurves {
    pub(crate) memory: Memory,
    count: usize,
}

impl GpuCurves {
    /// The device address of the first.
    pub fn address(&self) -> u64 {
        self.addresses().start
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Overwrites them with as many others, after the work on their stream, and waits.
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

/// Room in a GPU's memory for polylines, laid out as [`Polylines`] are. A clone is the same memory.
#[derive(Clone, Debug)]
pub struct GpuPolylines {
    pub(crate) offsets: Memory,
    pub(crate) most_curves: usize,
    pub(crate) vertices: Memory,
    capacity: usize,
    pub(crate) report: Memory,
}

impl GpuPolylines {
    pub(crate) fn alloc(gpu: &Gpu, curves: usize, capacity: usize) -> Result<Self> {
        require_vertices(capacity as u64, MOST_VERTICES_IN_ALL)?;
        let offsets = Memory::alloc(gpu, (curves + 1) * size_of::<u32>())?;
        let vertices = Memory::alloc(gpu, capacity * size_of::<Vec2>())?;
        Self::new(gpu, (offsets, curves), (vertices, capacity))
    }

    fn new(
        gpu: &Gpu,
        (offsets, most_curves): (Memory, usize),
        (vertices, capacity): (Memory, usize),
    ) -> Result<Self> {
        let report = Memory::alloc(gpu, size_of::<Report>())?;
        report.write(bytes_of(&Report { tally: Tally::EMPTY, ..Report::zeroed() }))?;
        Ok(Self { offsets, most_curves, vertices, capacity, report })
    }

    /// The device address of the offsets. The one after the last curve's is the number of vertices.
    pub fn offsets_address(&self) -> u64 {
        self.offsets.global().address()
    }

    /// The device address of the vertices.
    pub fn vertices_address(&self) -> u64 {
        self.vertices.global().address()
    }

    /// How many vertices there is room for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Waits for the work on their stream, and returns the vertices that the last run needed, or
    /// why it was refused. They were written if they are no more than the
    /// [capacity](Self::capacity).
    pub fn needed(&self) -> Result<usize> {
        Ok(self.outcome()?.1)
    }

    /// Copies the last run's polylines to the host, after the work on their stream.
    pub fn download(&self) -> Result<Polylines> {
        let ((curves, needed), capacity) = (self.outcome()?, self.capacity);
        require!(needed <= capacity, "the curves need {needed} vertices, with room for {capacity}");
        Ok(Polylines {
            offsets: if curves == 0 { vec![0] } else { self.offsets.read(0, curves + 1)? },
            vertices: self.vertices.read(0, needed)?,
            made_on: self.vertices.gpu().to_string(),
        })
    }

    /// The last run's curves and vertices.
    fn outcome(&self) -> Result<(usize, usize)> {
        let Report { tally, curve, count, limit, rule } = self.report.read(0, 1)?[0];
        if tally.refused != NONE {
            return Err(refusal(tally.refused as usize, &curve, rule));
        }
        require_vertices(tally.vertices, limit)?;
        Ok((count as usize, tally.vertices as usize))
    }

    /// Those of the offsets and of the vertices.
    pub(crate) fn addresses(&self) -> [Range<u64>; 2] {
        [
            addresses::<u32>(&self.offsets, self.most_curves + 1),
            addresses::<Vec2>(&self.vertices, self.capacity),
        ]
    }
}
