//! The last stages, which have little work and must end soon.
//!
//! A block takes a patch of the carry down several levels through shared memory. Each thread has
//! one texel of one level, so a level costs only its sum and a block barrier, and all levels are
//! encoded at once at the end.

use glam::UVec2;
use oxel_shared::codec::Codec;
use oxel_shared::mip::schedule::{LevelRecord, PATCH_SIDES, Stage, THREADS};
use oxel_shared::texel::Texel;
use oxel_std::grid::block_stride;
use oxel_std::thread::{sync_threads, thread_idx_x};
use oxel_std::{Global, Shared, device, unroll};

use super::work::{Work, carried, place};
use crate::surface::Surface;

/// A thread's texel in every patch. A patch's levels lie one after another in shared memory, in the
/// order of their threads, each as a square of [`PATCH_SIDES`].
#[derive(Clone, Copy)]
struct Role {
    /// How far below the stage's top its level is.
    depth: u32,
    /// Its place on that level. A thread that is left over has one below the last level's rows.
    place: UVec2,
    /// The first thread of the level above, and that level's side.
    above_start: u32,
    above_side: u32,
}

impl Role {
    #[device]
    fn new() -> Self {
        let mut role = Self { depth: 0, place: UVec2::ZERO, above_start: 0, above_side: 0 };
        unroll!(for STEP in [0, 1, 2, 3, 4] {
            const SIDE: u32 = PATCH_SIDES[STEP];
            const ABOVE: usize = STEP.saturating_sub(1);
            if let Some(index) = thread_idx_x().checked_sub(const { first_thread(STEP) }) {
                role = Self {
                    depth: STEP as u32 + 1,
                    place: place(index, SIDE),
                    above_start: const { first_thread(ABOVE) },
                    above_side: PATCH_SIDES[ABOVE],
                };
            }
        });
        const { assert!(first_thread(PATCH_SIDES.len()) <= THREADS) };
        role
    }
}

const fn first_thread(step: usize) -> u32 {
    if step == 0 { 0 } else { first_thread(step - 1) + PATCH_SIDES[step - 1].pow(2) }
}

impl<C: Codec> Work<'_, C> {
    #[device]
    pub(super) unsafe fn reduce_patches(self, mut carry: Global<Texel>, memory: Shared<Texel>) {
        let (pyramid, role) = (self.job.pyramid, Role::new());
        let mut top = self.job.patches_top;
        while top + 1 < pyramid.levels {
            let record = self.level_record((top + role.depth).min(pyramid.levels - 1));
            let arrival = self.grid.arrive();
            let stage = Stage::below(top, pyramid);
            arrival.wait(); // The stage reads what other blocks carried.
            let each = stage.patches.x * stage.patches.y;
            for patch in block_stride(each * pyramid.layers) {
                let corner = place(patch % each, stage.patches.x) * stage.patch;
                self.reduce_patch(stage, role, record, (corner, patch / each), carry, memory);
            }
            (top, carry) = (stage.bottom, carry.offset(pyramid.texels(top)));
        }
    }

    #[device]
    unsafe fn level_record(self, level: u32) -> LevelRecord {
        let chunk = |index| {
            self.buffers.levels.offset(u64::from(level) - 1).cast::<[u32; 4]>().offset(index).load()
        };
        bytemuck::must_cast([chunk(0), chunk(1), chunk(2), chunk(3)])
    }

    /// Takes the patch whose corner on the stage's last level is `corner` down to that level.
    #[device]
    unsafe fn reduce_patch(
        self,
        stage: Stage,
        role: Role,
        record: LevelRecord,
        (corner, layer): (UVec2, u32),
        carry: Global<Texel>,
        memory: Shared<Texel>,
    ) {
        let (codec, pyramid, [across, down]) = (self.codec, self.job.pyramid, record.halvings);
        let level = (stage.top + role.depth).min(stage.bottom);
        let [columns, rows] = pyramid.spans(level, stage.bottom, corner, stage.patch);
        let (x, y) = (columns.start + role.place.x, rows.start + role.place.y);
        let needed = (level == stage.top + role.depth) & (x < columns.end) & (y < rows.end);
        let (tap_columns, tap_rows) = (across.taps(x), down.taps(y));

        let mut texel = Texel::ZERO;
        if needed & (role.depth == 1) {
            texel = self.reduce_taps(record, x, y, |column, row| {
                carried(carry, across.from, tap_columns[column], layer * down.from + tap_rows[row])
                    .load()
            });
            memory.offset(thread_idx_x()).store(texel);
        }
        let [left, upper] = pyramid.spans(level - 1, stage.bottom, corner, stage.patch);
        let above = memory.offset(role.above_start);
        for turn in stage.top + 2..stage.bottom + 1 {
            sync_threads();
            if needed & (turn == level) {
                texel = self.reduce_taps(record, x, y, |column, row| {
                    let (x, y) = (tap_columns[column] - left.start, tap_rows[row] - upper.start);
                    above.offset(y * role.above_side + x).load()
                });
                memory.offset(thread_idx_x()).store(texel);
            }
        }
        sync_threads(); // The next patch overwrites this one.

        if needed & (x < columns.owned_end) & (y < rows.owned_end) {
            let y = layer * down.to + y;
            if level == stage.bottom && level + 1 < pyramid.levels {
                carried(carry.offset(pyramid.texels(stage.top)), across.to, x, y).store(texel);
            }
            let start = self.buffers.chain.offset(record.offset);
            Surface::packed(start, across.to, codec.target_bytes())
                .at(x, y)
                .store(codec.encode(texel, level));
        }
    }

    #[device]
    fn reduce_taps(
        self,
        record: LevelRecord,
        x: u32,
        y: u32,
        tap: impl Fn(usize, usize) -> Texel,
    ) -> Texel {
        let [across, down] = record.halvings;
        let mut halved = [Texel::ZERO; 3];
        unroll!(for ROW in [0, 1, 2] {
            halved[ROW] =
                across.reduce(self.codec, x as i32, [tap(0, ROW), tap(1, ROW), tap(2, ROW)]);
        });
        down.reduce(self.codec, y as i32, halved)
    }
}
