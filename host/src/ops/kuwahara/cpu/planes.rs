//! A tile's colours and those within reach of it, laid out for vectors.

use glam::UVec2;
use oxel_shared::kuwahara::PyramidLevel;
use oxel_shared::texel::Texel;
use pulp::Simd;

use super::Picture;
use crate::base::simd::vectorised;
use crate::base::vector::{MOST_LANES, Vector};

/// For each row, a plane of each channel.
pub struct Planes {
    values: Vec<f32>,
    width: usize,
    reach: usize,
}

impl Planes {
    pub fn new(reach: u32) -> Self {
        Self { values: Vec::new(), width: 0, reach: reach as usize }
    }

    /// Takes a tile of `color`, and returns whether all that it holds is opaque.
    pub fn fill(
        &mut self,
        level: &PyramidLevel,
        color: &Picture,
        corner: UVec2,
        size: UVec2,
    ) -> bool {
        let ([across, down], origin) = (level.sides, corner.as_ivec2() - self.reach as i32);
        self.width = (size.x as usize).next_multiple_of(MOST_LANES) + 2 * self.reach;
        self.values.resize(4 * self.width * (size.y as usize + 2 * self.reach), 0.0);
        let (mut opaque, mut wrapped) = (true, Vec::new());
        for (y, planes) in (origin.y..).zip(self.values.chunks_exact_mut(4 * self.width)) {
            let row = &color.texels[down.texel(y) as usize * color.width..][..color.width];
            let inside = usize::try_from(origin.x).ok().and_then(|x| row.get(x..x + self.width));
            let texels = inside.unwrap_or_else(|| {
                wrapped.clear();
                wrapped
                    .extend((origin.x..).take(self.width).map(|x| row[across.texel(x) as usize]));
                &wrapped
            });
            opaque &= split(texels, planes);
        }
        opaque
    }

    /// The rows `down` below and above the vector of pixels that starts `at` a place in the tile.
    #[inline(always)]
    pub fn around<S: Simd, const CHANNELS: usize>(
        &self,
        simd: S,
        [x, y]: [usize; 2],
        down: usize,
    ) -> Around<'_, S, CHANNELS> {
        let (mut runs, length) = ([[&[][..]; CHANNELS]; 2], 2 * self.reach + S::F32_LANES);
        for (side, y) in runs.iter_mut().zip([y + self.reach + down, y + self.reach - down]) {
            for (plane, run) in side.iter_mut().enumerate() {
                *run = &self.values[(4 * y + plane) * self.width + x..][..length];
            }
        }
        Around { simd, runs, reach: self.reach }
    }
}

/// All its runs have one length, so one bounds check serves a colour.
pub struct Around<'a, S, const CHANNELS: usize> {
    simd: S,
    runs: [[&'a [f32]; CHANNELS]; 2],
    reach: usize,
}

impl<S: Simd, const CHANNELS: usize> Around<'_, S, CHANNELS> {
    /// The colours `x` to the right in the lower row, and `x` to the left in the upper.
    #[inline(always)]
    pub fn pair(&self, x: isize) -> [[Vector<S>; CHANNELS]; 2] {
        let mut colors = [[Vector::splat(self.simd, 0.0); CHANNELS]; 2];
        for ((color, runs), x) in colors.iter_mut().zip(&self.runs).zip([x, -x]) {
            for (channel, run) in color.iter_mut().zip(runs) {
                *channel = Vector::load(self.simd, &run[self.reach.wrapping_add_signed(x)..]);
            }
        }
        colors
    }
}

vectorised! {
    /// Returns whether all are opaque.
    fn split(texels: &[Texel], planes: &mut [f32]) -> bool {
        let (front, back) = planes.split_at_mut(2 * texels.len());
        let ((reds, greens), (blues, alphas)) = (front.split_at_mut(texels.len()), back.split_at_mut(texels.len()));
        for ((texel, (red, green)), (blue, alpha)) in texels.iter().zip(reds.iter_mut().zip(greens)).zip(blues.iter_mut().zip(&mut *alphas)) {
            (*red, *green, *blue, *alpha) = (texel.rgb.x, texel.rgb.y, texel.rgb.z, texel.alpha);
        }
        alphas.iter().fold(true, |all, &alpha| all & (alpha == 1.0))
    }
}
