//! Both passes of any short filter in one block. The only intermediate storage is the block's
//! [rows](super::rows) in shared memory.

use oxel_shared::resample::{BATCH, GROUP, TILE_ROWS, TILE_THREADS};
use oxel_shared::texel::Texel;
use oxel_std::thread::{sync_threads, thread_idx_x};
use oxel_std::{Shared, device};

use super::axis::{AxisFilter, FilterTables, SharedFilter};
use super::column::ColumnWalker;
use super::rows::{TILE_BYTES, TileRows};
use super::sums::GroupSums;
use super::{PassInput, ResampleJob};

#[device]
pub unsafe fn both_passes(job: &ResampleJob, source: PassInput, horizontal: AxisFilter, tile: u32) {
    let thread = thread_idx_x();
    let [left, right] = job.tile_range(horizontal, tile);
    let [start, end] = job.strip_range();
    let (tables, memory) = job.fill_tables::<TILE_THREADS>();
    let rows = TileRows::<1>(memory.cast());
    let mut memory = memory.offset(TILE_BYTES);
    let shared_vertical = job.line_filter.copy_to_shared(start, end, &mut memory);
    let shared_horizontal = horizontal.copy_to_shared(left, right, &mut memory);
    sync_threads();

    // These are closures so that they are reloaded at each use: float formats leave no register to
    // keep them in.
    let start_position = || shared_horizontal.window(left).0.start * BATCH;
    let end_position = || shared_horizontal.window(right - 1).0.end * BATCH;
    let line = source.line(
        shared_horizontal.texels::<1>((start_position() + thread).min(end_position() - 1))[0],
    );
    let mut column = ColumnWalker::new(line, tables, shared_vertical, start, end);
    for group in start..end {
        let half = group % 2;
        if start_position() + thread < end_position() {
            column.next(false, |sums| rows.store_column(half, sums));
        }
        if half == 0 && group + 1 < end {
            continue;
        }
        sync_threads();
        let (row, group_offset) = rows.horizontal_work();
        let mut outputs = [Texel::ZERO; 4];
        if left + group_offset < right && thread % TILE_ROWS < (half + 1) * GROUP {
            let row = row.offset(start_position().wrapping_neg());
            outputs = filter_horizontal(
                shared_horizontal,
                left + group_offset,
                row,
                line.may_be_non_finite(),
            );
        }
        sync_threads();
        rows.store_horizontal([outputs]);
        sync_threads();
        let x_range = [left * GROUP, horizontal.outputs.min(right * GROUP)];
        rows.write_out(job, tables, x_range, [group - half, end]);
    }
}

/// Computes the horizontal outputs of `group`. `row` points to where position 0 would be.
#[device]
unsafe fn filter_horizontal(
    filter: SharedFilter,
    group: u32,
    row: Shared<Texel>,
    may_be_non_finite: bool,
) -> [Texel; 4] {
    let mut sums = GroupSums::open(filter, group, group + 1);
    let end = filter.window(group).0.end;
    while sums.next < end {
        sums.add_if_next(sums.next, row.offset(sums.next * BATCH).vectors().load(), false);
    }
    if may_be_non_finite && sums.has_non_finite(false) {
        return GroupSums::skipping_zero_weights(filter, group, false, |position| {
            row.offset(position).load()
        });
    }
    sums.outputs(false)
}
