//! Both passes of any short filter in one block, with only its [rows](super::rows) between them.

use oxel_shared::resample::{BATCH, GROUP, TILE_ROWS, TILE_THREADS};
use oxel_shared::texel::Texel;
use oxel_std::thread::{sync_threads, thread_idx_x};
use oxel_std::{Shared, device};

use super::axis::{Axis, Staged, Taps};
use super::column::Column;
use super::rows::{Rows, TILE_BYTES};
use super::sums::Sums;
use super::{Job, Source};

#[device]
pub unsafe fn both_passes(job: &Job, source: Source, across: Axis, tile: u32) {
    let (thread, [left, right], [start, end]) =
        (thread_idx_x(), job.tile(across, tile), job.strip());
    let (tables, memory) = job.fill_tables::<TILE_THREADS>();
    let (rows, mut memory) = (Rows::<1>(memory.cast()), memory.offset(TILE_BYTES));
    let down = job.down.stage(start, end, &mut memory);
    let columns = across.stage(left, right, &mut memory);
    sync_threads();

    // These are read again where they are needed, as floats leave no register to keep them in.
    let origin = || columns.window(left).0.start * BATCH;
    let past = || columns.window(right - 1).0.end * BATCH;
    let line = source.line(columns.texels::<1>((origin() + thread).min(past() - 1))[0]);
    let mut column = Column::new(line, tables, down, start, end);
    for group in start..end {
        let half = group % 2;
        if origin() + thread < past() {
            column.next(false, |sums| rows.store_own(half, sums));
        }
        if half == 0 && group + 1 < end {
            continue;
        }
        sync_threads();
        let ((row, place), mut outputs) = (rows.across(), [Texel::ZERO; 4]);
        if left + place < right && thread % TILE_ROWS < (half + 1) * GROUP {
            let row = row.offset(origin().wrapping_neg());
            outputs = filter_across(columns, left + place, row, line.may_spoil());
        }
        sync_threads();
        rows.store_across([outputs]);
        sync_threads();
        let sides = [left * GROUP, across.outputs.min(right * GROUP)];
        rows.write_out(job, tables, sides, [group - half, end]);
    }
}

/// `row` is where position 0 would be.
#[device]
unsafe fn filter_across(
    taps: Staged,
    group: u32,
    row: Shared<Texel>,
    may_spoil: bool,
) -> [Texel; 4] {
    let (mut sums, end) = (Sums::open(taps, group, group + 1), taps.window(group).0.end);
    while sums.next < end {
        sums.offer(sums.next, row.offset(sums.next * BATCH).vectors().load(), false);
    }
    if may_spoil && sums.is_spoilt(false) {
        return Sums::carefully(taps, group, false, |position| row.offset(position).load());
    }
    sums.outputs(false)
}
