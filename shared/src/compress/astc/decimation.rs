//! Estimates the error of representing a block's ideal weights with each smaller grid.
//!
//! Interpolation from a grid is separable, apart from its rounding. So the part of the weights that
//! a grid can represent is their projection onto one basis along the rows and another along the
//! columns. Grids of the same width share the first of those passes.

use super::block::{Block, Memory};
use super::tables::{BASIS_VECTOR_BYTES, Table};
use super::unrolled;
use crate::compress::packed::BitLanes;

impl<L: BitLanes, M: Memory<L>, T: Table, const C: usize> Block<'_, L, M, T, C> {
    /// Takes each texel's state as a float, and adds to word *n* of the tail the sum of squares
    /// that grid *n* can represent. Skips the grids that have more than `max_weights` weights.
    #[inline(always)]
    pub(super) fn add_retained_energy(&mut self, max_weights: u32) {
        match self.settings.directory.height {
            ..=4 => self.add_retained_energy_of::<4>(max_weights),
            5..=6 => self.add_retained_energy_of::<6>(max_weights),
            7..=8 => self.add_retained_energy_of::<8>(max_weights),
            _ => self.add_retained_energy_of::<12>(max_weights),
        }
    }

    /// Keeps a column in `ROWS` registers, which must be at least the block's height.
    #[inline(always)]
    fn add_retained_energy_of<const ROWS: usize>(&mut self, max_weights: u32) {
        let directory = &self.settings.directory;
        let mut first = 0;
        while first < directory.grid_count {
            let width = directory.grid(self.table, first).width;
            let mut next = first;
            let mut end = first;
            while next < directory.grid_count && directory.grid(self.table, next).width == width {
                end += u32::from(directory.grid(self.table, next).weights() <= max_weights);
                next += 1;
            }
            let basis = directory.bases[0] + (width - 2) * directory.width * BASIS_VECTOR_BYTES;
            for vector in 0..if end > first { width } else { 0 } {
                let column = self.project_rows::<ROWS>(basis + vector * BASIS_VECTOR_BYTES);
                let mut energy = self.zero;
                unrolled!(y in ROWS => energy = column[y].mul_add(column[y], energy));
                for grid in first..end {
                    let height = directory.grid(self.table, grid).height;
                    let retained = self.project_column(&column, energy, height);
                    let index = self.tail() + grid;
                    self.memory.store(index, self.memory.load(index) + retained);
                }
            }
            first = next;
        }
    }

    /// Returns the dot product of each row with the basis vector at `offset`.
    #[inline(always)]
    fn project_rows<const ROWS: usize>(&self, offset: u32) -> [L; ROWS] {
        let directory = &self.settings.directory;
        let mut column = [self.zero; ROWS];
        for x in 0..directory.width {
            let factor = self.zero.splat(self.table.read(offset + 4 * x));
            unrolled!(y in ROWS => {
                let number = (directory.height - 1).min(y as u32) * directory.width + x;
                column[y] = L::with_bits(self.state(number)).mul_add(factor, column[y]);
            });
        }
        unrolled!(y in ROWS => if y as u32 >= directory.height { column[y] = self.zero });
        column
    }

    /// Returns the part of a column's `energy` that `weights` weights can represent. It sums over
    /// their basis vectors or subtracts the other ones, whichever are fewer.
    #[inline(always)]
    fn project_column<const ROWS: usize>(&self, column: &[L; ROWS], energy: L, weights: u32) -> L {
        let directory = &self.settings.directory;
        let basis = directory.bases[1] + (weights - 2) * directory.height * BASIS_VECTOR_BYTES;
        let subtracts = 2 * weights > directory.height;
        let mut sum = self.zero;
        for vector in if subtracts { weights..directory.height } else { 0..weights } {
            let mut products = [self.zero; 2];
            let mut factors = [0.0; 4];
            unrolled!(y in ROWS => {
                if y.is_multiple_of(4) {
                    factors = self.table.read(basis + vector * BASIS_VECTOR_BYTES + 4 * y as u32);
                }
                let factor = self.zero.splat(factors[y % 4]);
                products[y % 2] = column[y].mul_add(factor, products[y % 2]);
            });
            let product = products[0] + products[1];
            sum = product.mul_add(product, sum);
        }
        if subtracts { energy - sum } else { sum }
    }
}
