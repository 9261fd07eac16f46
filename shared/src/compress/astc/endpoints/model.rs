//! A partition's error as a function of its endpoints, while the weights are fixed.

use crate::compress::astc::unrolled;
use crate::compress::packed::BitLanes;

/// The error of one channel as a quadratic function of its two endpoints, apart from a constant.
#[derive(Clone, Copy)]
pub struct ChannelModel<L> {
    /// The factor of each endpoint's squared distance from its ideal value.
    pub curvature: [L; 2],
    /// Half the factor of the product of the two distances.
    pub coupling: L,
    pub ideal: [L; 2],
}

impl<L: BitLanes> ChannelModel<L> {
    /// Selects `self` in the lanes where `condition` is positive, and `other` in the rest.
    #[inline(always)]
    pub fn if_positive(self, condition: L, other: Self) -> Self {
        let zero = condition.splat(0.0);
        let mut model = self;
        model.coupling = zero.if_less(condition, self.coupling, other.coupling);
        unrolled!(end in 2 => {
            let curvature = zero.if_less(condition, self.curvature[end], other.curvature[end]);
            model.curvature[end] = curvature;
            model.ideal[end] = zero.if_less(condition, self.ideal[end], other.ideal[end]);
        });
        model
    }

    #[inline(always)]
    pub fn error(&self, [start, end]: [L; 2]) -> L {
        let [first, second] = [start - self.ideal[0], end - self.ideal[1]];
        let slope = self.curvature[0].mul_add(first, (self.coupling + self.coupling) * second);
        slope.mul_add(first, self.curvature[1] * second * second)
    }

    /// Returns the best value of endpoint `end` if the other one is `other`.
    #[inline(always)]
    pub fn best(&self, end: usize, other: L) -> L {
        let ratio = self.coupling * self.curvature[end].reciprocal::<1>();
        (self.ideal[1 - end] - other).mul_add(ratio, self.ideal[end])
    }

    #[inline(always)]
    pub fn reversed_if(self, is_reversed: bool) -> Self {
        let curvature = reversed_if(self.curvature, is_reversed);
        Self { curvature, ideal: reversed_if(self.ideal, is_reversed), ..self }
    }
}

/// The error of a partition as a function of its endpoints.
pub struct PartitionModel<L, const C: usize> {
    pub channels: [ChannelModel<L>; C],
    /// The maximum for the lower alpha of the two endpoints, and the minimum for the higher.
    pub alpha_bounds: [L; 2],
}

#[inline(always)]
pub fn reversed_if<T: Copy>([first, second]: [T; 2], is_reversed: bool) -> [T; 2] {
    if is_reversed { [second, first] } else { [first, second] }
}
