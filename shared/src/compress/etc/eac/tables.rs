//! EAC's sixteen tables, and the choice among them.
//!
//! Every table is symmetric about −½. So measure each texel's distance u from that centre, in
//! multipliers, and let h₀ to h₃ be the distances of a table's values. If no value is clamped, the
//! texel's squared error is
//!
//! ```text
//! u² + h₃² − 2 h₀ u − Σ 2 (hₖ₊₁ − hₖ) max(u, (hₖ + hₖ₊₁) / 2)
//! ```
//!
//! The tables have only 20 different midpoints. So 20 sums of maxima give the errors of them all,
//! for the price of measuring three.

use crate::compress::packed::{BitLanes, PerTexel, for_all_texels};

/// Each table's offsets that are not negative. For each offset m, it also has −1 − m.
pub const OFFSETS: [[u32; 4]; 16] = [
    [2, 5, 8, 14],
    [2, 6, 9, 12],
    [1, 4, 7, 12],
    [1, 3, 5, 12],
    [2, 5, 7, 11],
    [2, 6, 8, 10],
    [3, 6, 7, 10],
    [2, 4, 7, 10],
    [1, 5, 7, 9],
    [1, 4, 7, 9],
    [1, 3, 7, 9],
    [1, 4, 6, 9],
    [2, 3, 6, 9],
    [0, 1, 2, 9],
    [3, 5, 7, 8],
    [2, 4, 6, 8],
];

/// Twice each midpoint between two neighbouring values of a table.
const MIDPOINTS: [u32; 20] =
    [2, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 22, 23];
/// The number of sums that one pass over the texels makes. They fit a CPU's registers.
const SUMS_PER_PASS: usize = 5;

/// A table's four offsets and then its number, in four bits each.
#[derive(Clone, Copy)]
pub struct Table<L: BitLanes>(pub L::Bits);

impl<L: BitLanes> Table<L> {
    /// The distance from the lowest offset of [`Self::widest`] to its highest.
    pub const MAX_SPAN: f32 = (2 * OFFSETS[0][3] + 1) as f32;

    #[inline(always)]
    pub fn widest(any: L) -> Self {
        Self(any.splat_bits(TERMS[0].word))
    }

    /// Returns one of the four offsets that are not negative.
    #[inline(always)]
    pub fn offset(self, index: usize) -> L {
        L::from_byte(self.0 >> (4 * index) & L::with_bits(self.0).splat_bits(15), 0)
    }

    #[inline(always)]
    pub fn number(self) -> L::Bits {
        self.0 >> 16
    }
}

/// The constants of one table's error.
#[derive(Clone, Copy)]
struct Terms {
    word: u32,
    /// The indices into [`MIDPOINTS`].
    midpoints: [usize; 3],
    /// The factors of the three maxima, and of u.
    factors: [f32; 4],
    /// h₃.
    reach: f32,
}

const TERMS: [Terms; 16] = {
    let mut all = [Terms { word: 0, midpoints: [0; 3], factors: [0.0; 4], reach: 0.0 }; 16];
    let mut number = 0;
    while number < all.len() {
        let offsets @ [a, b, c, d] = OFFSETS[number];
        let terms = &mut all[number];
        terms.word = (number as u32) << 16 | d << 12 | c << 8 | b << 4 | a;
        terms.factors[3] = -((2 * a + 1) as f32);
        terms.reach = d as f32 + 0.5;
        let mut gap = 0;
        while gap < 3 {
            while MIDPOINTS[terms.midpoints[gap]] != offsets[gap] + offsets[gap + 1] + 1 {
                terms.midpoints[gap] += 1;
            }
            terms.factors[gap] = -2.0 * (offsets[gap + 1] - offsets[gap]) as f32;
            gap += 1;
        }
        number += 1;
    }
    all
};

/// Returns the table of least error for texels at these `distances` from the centre. The `weights`
/// sum to `total`, and `extra` gives any further error from the distance of a table's last value.
#[inline(always)]
pub fn choose<L: BitLanes>(
    distances: &PerTexel<L>,
    weights: &PerTexel<L>,
    total: L,
    extra: impl Fn(L) -> L,
) -> Table<L> {
    let zero = total.splat(0.0);
    let mut sum = zero;
    for_all_texels(
        #[inline(always)]
        |number| sum = distances[number].mul_add(weights[number], sum),
    );
    let passes = [
        sum_maxima(distances, weights, 0),
        sum_maxima(distances, weights, 1),
        sum_maxima(distances, weights, 2),
        sum_maxima(distances, weights, 3),
    ];
    let maxima = passes.as_flattened();
    let mut least = zero.splat(f32::MAX);
    let mut best = Table::widest(zero);
    macro_rules! try_tables {
        ($($number:literal)*) => {$(
            let Terms { word, midpoints: [a, b, c], factors, reach } = TERMS[$number];
            let mut error = total.mul_add(zero.splat(reach * reach), extra(zero.splat(reach)));
            error = maxima[a].mul_add(zero.splat(factors[0]), error);
            error = maxima[b].mul_add(zero.splat(factors[1]), error);
            error = maxima[c].mul_add(zero.splat(factors[2]), error);
            error = sum.mul_add(zero.splat(factors[3]), error);
            best.0 = error.bits_if_less(least, zero.splat_bits(word), best.0);
            least = least.min(error);
        )*};
    }
    // Not a loop, so that every index is a constant, and tables of one reach share their `extra`.
    try_tables!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    let _ = least;
    best
}

#[inline(always)]
fn sum_maxima<L: BitLanes>(
    distances: &PerTexel<L>,
    weights: &PerTexel<L>,
    pass: usize,
) -> [L; SUMS_PER_PASS] {
    let mut sums = [weights[0].splat(0.0); _];
    for_all_texels(
        #[inline(always)]
        |number| {
            for (index, sum) in sums.iter_mut().enumerate() {
                let midpoint = sum.splat(0.5 * MIDPOINTS[pass * SUMS_PER_PASS + index] as f32);
                *sum = distances[number].max(midpoint).mul_add(weights[number], *sum);
            }
        },
    );
    sums
}
