//! UASTC's patterns, which split a block into two or three subsets. Both ASTC and BC7 can express
//! each of them.

use core::ops::Range;

/// The numbers of the patterns with two subsets, of mode 7's own, and of those with three subsets.
pub const PATTERN_FAMILIES: [Range<u32>; 3] = [0..30, 30..49, 49..60];

/// The texel mask of the second subset in the low 16 bits, and that of the third in the high 16.
#[derive(Clone, Copy)]
pub struct Pattern(u32);

impl Pattern {
    /// The pattern with one subset.
    pub const WHOLE: Self = Self(0);

    /// Returns a pattern of one of the [`PATTERN_FAMILIES`].
    #[inline(always)]
    pub fn numbered(number: u32) -> Self {
        Self(PATTERNS[(number as usize).min(PATTERNS.len() - 1)])
    }

    /// Returns the mask of the texels in `subset`.
    #[inline(always)]
    pub fn texels(self, subset: u32) -> u32 {
        match subset {
            0 => !(self.0 | self.0 >> 16) & 0xffff,
            1 => self.0 & 0xffff,
            _ => self.0 >> 16,
        }
    }

    /// Returns a mask with the first texel of each subset.
    #[inline(always)]
    pub fn anchors(self) -> u32 {
        let first = |subset| self.texels(subset) & self.texels(subset).wrapping_neg();
        first(0) | first(1) | first(2)
    }

    /// Moves every texel one place down.
    #[inline(always)]
    pub(super) fn without_first_texel(self) -> Self {
        Self(self.0 >> 1 & 0x7fff_7fff)
    }
}

#[rustfmt::skip]
static PATTERNS: [u32; 60] = [
    0xcccc, 0x8888, 0x1111, 0xecc8, 0x377f, 0xfeec, 0x0137, 0x137f, 0xc800, 0x0013,
    0xfe80, 0x17ff, 0x0017, 0x00ff, 0xfff0, 0x0fff, 0xff71, 0x8eff, 0x08ce, 0x008c,
    0x7310, 0xceff, 0x7331, 0x088c, 0xceef, 0x6666, 0xf00f, 0x5555, 0x0f0f, 0x36c9,

    0x00f0, 0x4444, 0x0133, 0xcc80, 0xf0ff, 0x2222, 0xffc8, 0xccce, 0x3c03, 0x00ee,
    0x7700, 0x3003, 0x00ce, 0xff80, 0x6fff, 0x1333, 0x11ff, 0x136c, 0x00ef,

    0xcc00_3300, 0xf000_00ff, 0xf000_000f, 0x00f0_000f, 0x4444_3333, 0x8888_6666,
    0x2222_cccc, 0x1111_ee00, 0x9999_4444, 0x0f00_f00f, 0xc00c_0cc0,
];
