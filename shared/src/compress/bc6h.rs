//! BC6H: half-float colour in one region with 16 indices, or in two regions with 8 each.
//!
//! The format interpolates the bits of half floats, which are close to their logarithms. The
//! encoder works on those bits too, so it minimises relative error, with the weights in `texels`.
//!
//! An attempt starts from a line through each region, and refines it in rounds. A round chooses a
//! mode and quantises the endpoints under a quadratic model of the error. It then assigns the
//! indices, which gives the true error and the next round's model.

mod layout;
mod model;
mod modes;
mod quantize;
mod start;
mod texels;

use bytemuck::NoUninit;

use self::model::{Assignment, Indices, assign};
use self::quantize::Quantized;
use self::start::{Shortlist, Start};
pub use self::texels::TexelStore;
use self::texels::{Range, Texels};
use super::ColorVec;
use super::bc7::partitions::Subset;
use super::packed::BitLanes;

/// The size of an input texel, which is RGBA16F.
pub const TEXEL_BYTES: u32 = 8;
/// The size of an encoded block.
pub const BLOCK_BYTES: u32 = 16;

/// The encoder's parameters. Together with a block's texels they determine the encoded bits.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Settings {
    /// 1 for the signed format, and 0 for the unsigned one.
    pub is_signed: u32,
    /// The number of attempts with one region, which is at least 1.
    pub one_region_attempts: u32,
    /// The number of partitions into two regions that are attempted, from 1 to 8.
    pub partitions: u32,
    /// The number of further attempts on the best partition.
    pub retries: u32,
    /// The number of rounds in an attempt, which is at least 1.
    pub rounds: u32,
}

type Rgb<L> = ColorVec<L, 3>;

/// A block whose mean squared error with one region is below this keeps that region. The finest
/// endpoints of two regions are 32 apart, and rounding to them alone costs more.
const GOOD_ENOUGH: f32 = 8.0;

/// Encodes a block, and returns four 32-bit words as raw bits.
///
/// `halves` returns a texel as the two words of RGBA16F. `valid_mask` has a bit for each texel that
/// lies inside the image. NaN becomes 0, and other values are clamped to the format's range.
#[inline(always)]
pub fn encode<L: BitLanes>(
    halves: impl Fn(u32) -> [L::Bits; 2],
    valid_mask: L,
    store: &mut impl TexelStore<L>,
    settings: &Settings,
) -> [L; 4] {
    let range = Range::new(settings.is_signed != 0);
    let texels = &Texels::prepare(halves, valid_mask, store, range);
    let zero = valid_mask.splat(0.0);
    let mut best = Candidate::none(zero);
    let start = Start::<L, 1>::new(texels, zero);
    for attempt in 0..settings.one_region_attempts {
        best.refine(texels, &start, attempt, zero, settings.rounds);
    }
    let excess = texels.total_weight.mul_add(zero.splat(-GOOD_ENOUGH), best.error);
    if excess.any_positive() {
        // Nothing beats an error of zero, so no lane's result depends on the other lanes.
        best.error = zero.if_less(excess, best.error, zero);
        try_partitions(&mut best, texels, settings);
    }
    best.pack()
}

/// Improves on `best` with two regions, if it can.
#[inline(always)]
fn try_partitions<L: BitLanes>(
    best: &mut Candidate<L>,
    texels: &Texels<L, impl TexelStore<L>>,
    settings: &Settings,
) {
    let mut shortlist = Shortlist::new(texels);
    let mut best_partition = texels.zero();
    let mut least = best_partition.splat(f32::MAX);
    for turn in 0..settings.partitions + settings.retries.min(1) {
        let is_retry = turn == settings.partitions;
        let partition = if is_retry { best_partition } else { shortlist.pop() };
        let second_region = partition.map(
            #[inline(always)]
            |partition| f32::from_bits(Subset::all(2, partition.to_bits())[1].texels()),
        );
        let start = Start::<L, 2>::new(texels, second_region);
        for attempt in if is_retry { 1..settings.retries + 1 } else { 0..1 } {
            let error = best.refine(texels, &start, attempt, partition, settings.rounds);
            best_partition = error.if_less(least, partition, best_partition);
            least = least.min(error);
        }
    }
}

/// An encoding of a block, before it is packed.
#[derive(Clone, Copy)]
struct Candidate<L: BitLanes> {
    error: L,
    /// The index into [`modes::MODES`], as raw bits.
    mode: L,
    /// The partition's number, as raw bits.
    partition: L,
    /// The codes of each region's two endpoints. With one region, the second is unspecified.
    codes: [[Rgb<L>; 2]; 2],
    indices: Indices<L>,
}

impl<L: BitLanes> Candidate<L> {
    #[inline(always)]
    fn none(zero: L) -> Self {
        Self {
            error: zero.splat(f32::MAX),
            mode: zero,
            partition: zero,
            codes: [[Rgb::splat(zero); 2]; 2],
            indices: [zero.bits(); 2],
        }
    }

    /// Runs one attempt, and keeps any round's result that is better than `self`. Returns the
    /// attempt's least error.
    #[inline(always)]
    fn refine<const REGIONS: usize>(
        &mut self,
        texels: &Texels<L, impl TexelStore<L>>,
        start: &Start<L, REGIONS>,
        attempt: u32,
        partition: L,
        rounds: u32,
    ) -> L {
        let mut models = start.models(attempt, &texels.bounds);
        let mut least = self.error.splat(f32::MAX);
        let mut rounds_left = rounds;
        loop {
            rounds_left -= 1;
            models[0].orient(texels.get(0));
            let Quantized { mode, codes, endpoints } = Quantized::new(&models, texels.range);
            let assignment = assign(texels, start.second_region, &endpoints, rounds_left > 0);
            let Assignment { error, indices, .. } = assignment;
            let codes = [codes[0], codes[REGIONS - 1]];
            self.keep_better(&Self { error, mode, partition, codes, indices });
            least = least.min(error);
            if rounds_left == 0 {
                return least;
            }
            models = assignment.models(&endpoints, &texels.bounds);
        }
    }

    #[inline(always)]
    fn keep_better(&mut self, other: &Self) {
        let new = other.error;
        let old = self.error;
        let [[a, b], [c, d]] = self.codes;
        *self = Self {
            error: new.if_less(old, new, old),
            mode: new.if_less(old, other.mode, self.mode),
            partition: new.if_less(old, other.partition, self.partition),
            codes: [
                [
                    other.codes[0][0].where_less(new, old, a),
                    other.codes[0][1].where_less(new, old, b),
                ],
                [
                    other.codes[1][0].where_less(new, old, c),
                    other.codes[1][1].where_less(new, old, d),
                ],
            ],
            indices: [
                new.bits_if_less(old, other.indices[0], self.indices[0]),
                new.bits_if_less(old, other.indices[1], self.indices[1]),
            ],
        };
    }

    #[inline(always)]
    fn pack(&self) -> [L; 4] {
        let [[a, b], [c, d]] = self.codes;
        let low = L::with_bits(self.indices[0]);
        let high = L::with_bits(self.indices[1]);
        #[rustfmt::skip]
        let values = [
            self.mode, self.partition, low, high,
            a[0], b[0], c[0], d[0], a[1], b[1], c[1], d[1], a[2], b[2], c[2], d[2],
        ];
        L::lanewise(
            values,
            #[inline(always)]
            |[mode, partition, low, high, codes @ ..]| {
                let indices = u64::from(high.to_bits()) << 32 | u64::from(low.to_bits());
                let codes = bytemuck::must_cast(codes);
                bytemuck::must_cast(layout::pack(
                    mode.to_bits(),
                    partition.to_bits(),
                    codes,
                    indices,
                ))
            },
        )
    }
}

/// Clamps `value` to `low..=high`.
#[inline(always)]
fn clamp<L: BitLanes>(value: L, low: L, high: L) -> L {
    value.max(low).min(high)
}

/// Calls `visit` with the number of each region. It has no loop, which saves LLVM unrolling one.
#[inline(always)]
fn for_each_region<const REGIONS: usize>(mut visit: impl FnMut(usize)) {
    visit(0);
    if REGIONS > 1 {
        visit(1);
    }
}

/// Returns the result of `value` for each region. Unlike `array::from_fn`, it is always inlined.
#[inline(always)]
fn per_region<T: Copy, const REGIONS: usize>(value: impl Fn(usize) -> T) -> [T; REGIONS] {
    let mut values = [value(0); REGIONS];
    if REGIONS > 1 {
        values[1] = value(1);
    }
    values
}
