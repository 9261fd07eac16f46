//! One thread's walk down a line of the source.
//!
//! It keeps three groups' sums in registers, and a batch goes to each of them that wants it. If no
//! position feeds more than three groups, as with Lanczos3 or nine taps, every texel is read and
//! decoded once. With a wider filter a group finds that its window began before it came in, and the
//! walk goes back: once in three groups.

use oxel_shared::storage::Raw;
use oxel_shared::texel::Texel;
use oxel_std::{device, unroll};

use super::axis::Taps;
use super::ends::Line;
use super::sums::Sums;
use crate::srgb::LaneTables;

pub struct Column<T: Taps> {
    line: Line,
    tables: LaneTables,
    taps: T,
    /// The next group to finish, and the end of the strip.
    group: u32,
    end: u32,
    /// Group g is at g % 3, as moving them up would cost as much as a tap each.
    open: [Sums<T>; 3],
    /// The batch that the walk takes next, on its way from memory.
    ahead: [Raw; 4],
}

impl<T: Taps> Column<T> {
    /// The walk through the groups `start..end`.
    #[device]
    pub unsafe fn new(line: Line, tables: LaneTables, taps: T, start: u32, end: u32) -> Self {
        let open = |turn: u32| Sums::open(taps, start + (turn + 3 - start % 3) % 3, end);
        let ahead = line.load_batch(taps.texels(taps.window(start).0.start));
        Self { line, tables, taps, group: start, end, open: [open(0), open(1), open(2)], ahead }
    }

    /// Gives the next group's outputs to `emit`, and gives them again if the first were spoilt.
    #[device]
    pub unsafe fn next(&mut self, long: bool, mut emit: impl FnMut([Texel; 4])) {
        let Self { line, tables, taps, group, .. } = *self;
        let end = taps.window(group).0.end;
        for batch in self.wanted()..end {
            let texels = line.decode_batch(tables, self.ahead);
            self.ahead = line.load_batch(taps.texels(batch + 1));
            // No window ends before this group's.
            unroll!(for TURN in [0, 1, 2] {
                self.open[TURN].offer(batch, texels, long);
            });
        }

        let mut spoilt = false;
        unroll!(for TURN in [0, 1, 2] {
            if group % 3 == TURN as u32 {
                emit(self.open[TURN].outputs(long));
                spoilt = line.may_spoil() && self.open[TURN].is_spoilt(long);
                self.open[TURN] = Sums::open(taps, group + 3, self.end);
            }
        });
        if spoilt {
            let texel = |position| line.texel(tables, taps.texels::<1>(position)[0]);
            emit(Sums::carefully(taps, group, long, texel));
        }
        self.group += 1;
        if self.group < self.end && self.wanted() != end {
            self.ahead = line.load_batch(taps.texels(self.wanted()));
        }
    }

    /// The batch that the next group wants.
    #[inline]
    fn wanted(&self) -> u32 {
        let [first, second, third] = [self.open[0].next, self.open[1].next, self.open[2].next];
        match self.group % 3 {
            0 => first,
            1 => second,
            _ => third,
        }
    }
}
