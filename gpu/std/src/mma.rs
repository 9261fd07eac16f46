//! Matrix products on the tensor cores, through `mma.sync`.
//!
//! The 32 lanes of a warp hold each matrix together, in 32-bit [`Word`]s of two `f16`s or four
//! bytes. A product adds `A` (16 rows) times `B` (8 columns) to 16 × 8 sums. Each row of `A` and
//! each column of `B` has 8 words, so the inner dimension is 16 for `f16` and 32 for bytes.
//!
//! With `g = lane / 4` and `t = lane % 4`, a lane holds:
//!
//! | Index | `A` | `B` | Sums |
//! |---|---|---|---|
//! | 0 | row `g`, word `t` | column `g`, word `t` | row `g`, column `2t` |
//! | 1 | row `g + 8`, word `t` | column `g`, word `t + 4` | row `g`, column `2t + 1` |
//! | 2 | row `g`, word `t + 4` | | row `g + 8`, column `2t` |
//! | 3 | row `g + 8`, word `t + 4` | | row `g + 8`, column `2t + 1` |
//!
//! Integer products are exact. **Float products are outside the same-bytes promise**, because GPUs
//! differ in how they round the sums.

use bytemuck::{Pod, must_cast};

use crate::{Shared, arch, f16x2};

pub(crate) mod sealed {
    #[derive(Clone, Copy)]
    pub enum WordKind {
        F16,
        Signed,
        Unsigned,
    }

    pub trait Packed {
        const KIND: WordKind;
    }
}

/// Matrix elements that are packed into 32 bits: [`f16x2`], `[i8; 4]` or `[u8; 4]`.
pub trait Word: Pod + sealed::Packed {
    /// The type in which products are summed. Integer sums wrap on overflow.
    type Sum: Pod;
}

macro_rules! words {
    ($($word:ty: $kind:ident, $sum:ty;)*) => {$(
        impl Word for $word {
            type Sum = $sum;
        }

        impl sealed::Packed for $word {
            const KIND: sealed::WordKind = sealed::WordKind::$kind;
        }
    )*};
}

words! {
    f16x2: F16, f32;
    [i8; 4]: Signed, i32;
    [u8; 4]: Unsigned, i32;
}

/// Returns `a` × `b` + `sums`. This is one instruction when compiled for `sm_80` or later, and two
/// or four for `sm_75`.
///
/// # Safety
/// All 32 lanes of the warp must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn multiply_add<W: Word>(a: [W; 4], b: [W; 2], sums: [W::Sum; 4]) -> [W::Sum; 4] {
    arch::note_caller();
    // SAFETY: The caller guarantees that the whole warp multiplies here.
    must_cast(unsafe { arch::multiply_add::<W>(must_cast(a), must_cast(b), must_cast(sums)) })
}

/// Loads four matrices of 8 rows of 4 words. Lane `8i + r` passes the address of row `r` of matrix
/// `i`. Element `i` of each lane's result is word `t` of row `g` of matrix `i`.
///
/// # Safety
/// All 32 lanes of the warp must reach this same call, and the requirements of [`Shared::load`]
/// apply to each `row`.
#[inline(always)]
#[track_caller]
pub unsafe fn load_matrices<W: Word>(row: Shared<[W; 4]>) -> [W; 4] {
    arch::note_caller();
    // SAFETY: The caller guarantees that the whole warp loads here, from readable rows.
    must_cast(unsafe { arch::load_matrices::<false>(row.cast()) })
}

/// Loads like [`load_matrices`], but transposes each matrix of 8 × 8 `f16`s. This gives the columns
/// of a `B` that is stored row by row.
///
/// # Safety
/// The requirements of [`load_matrices`] apply.
#[inline(always)]
#[track_caller]
pub unsafe fn load_transposed_matrices(row: Shared<[f16x2; 4]>) -> [f16x2; 4] {
    arch::note_caller();
    // SAFETY: The caller guarantees that the whole warp transposes here, from readable rows.
    must_cast(unsafe { arch::load_matrices::<true>(row.cast()) })
}
