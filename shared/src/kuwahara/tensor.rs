//! The structure tensor, and the direction of the edges that it stands for.

use crate::float::exp2i;
use crate::lanes::Lanes;

/// Eigenvalues closer than this give no direction: the square of their difference would underflow.
const LEAST_SPLIT: f32 = exp2i(-60);
/// Two tensors whose anisotropies add up to less count alike.
const LEAST_ANISOTROPY: f32 = 1e-6;

/// E, F and G: the products xx, xy and yy of the colour's gradients.
#[derive(Clone, Copy)]
pub struct Tensor<L>(pub [L; 3]);

impl<L: Lanes> Tensor<L> {
    /// (E − G) / 2, and half the difference of the eigenvalues.
    #[inline(always)]
    fn split(self) -> (L, L) {
        let [e, f, g] = self.0;
        let lead = (e - g).times(0.5);
        (lead, lead.mul_add(lead, f * f).sqrt())
    }

    /// From 0, where no direction stands out, to 1 along a straight edge.
    #[inline(always)]
    pub fn anisotropy(self) -> L {
        let ([e, _, g], (_, split)) = (self.0, self.split());
        ((split + split) * (e + g).at_least(LEAST_SPLIT).inverse()).saturate()
    }

    /// The unit vector along the edge.
    ///
    /// The gradient is the eigenvector (lead + split, F), or just as well (F, split − lead). Taking
    /// the one that does not cancel keeps exactly vertical and horizontal edges.
    #[inline(always)]
    pub fn tangent(self) -> [L; 2] {
        let (f, (lead, split)) = (self.0[1], self.split());
        let (zero, one, least) = (f.splat(0.0), f.splat(1.0), f.splat(LEAST_SPLIT));
        let x = split.if_less(least, one, lead.if_less(zero, f, lead + split));
        let y = split.if_less(least, zero, lead.if_less(zero, split - lead, f));
        let scale = x.mul_add(x, y * y).sqrt().inverse();
        [y * scale, -x * scale]
    }

    /// Its mean with the coarser level's, each weighted by its anisotropy.
    #[inline(always)]
    pub fn merge(mut self, coarse: Self) -> Self {
        let (own, other) = (self.anisotropy(), coarse.anisotropy());
        let total = own + other;
        let share = other * total.at_least(LEAST_ANISOTROPY).inverse();
        let share = total.if_less(own.splat(LEAST_ANISOTROPY), own.splat(0.5), share);
        let rest = (own.splat(1.0) - share).saturate();
        for part in 0..3 {
            self.0[part] = share.mul_add(coarse.0[part], rest * self.0[part]);
        }
        self
    }
}
