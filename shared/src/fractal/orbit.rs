//! Counting the steps of z → z² + c until z escapes.
//!
//! The count is the first n under the limit with |zₙ|² past the bailout, and otherwise the limit.
//! Three shortcuts save most of the work, and none changes a count.

use super::Real;
use crate::float::log2;
use crate::lanes::Lanes;

/// The steps between two looks at |z|².
const STRIDE: u32 = 8;
/// With |c|² under this, a step from |z| > 2 gains 2⁻¹⁰, far more than rounding can take back. So
/// an orbit that has escaped stays out, at worst as infinity or NaN, and can be looked at late.
const CALM: f64 = 4.0 - 1.0 / 256.0;
/// An orbit that is drawn in with a multiplier under this has a c some 10⁻⁵ inside the set,
/// hundreds of times what f32 rounds by.
const MULTIPLIER: f64 = 1.0 - 1.0 / 128.0;
/// Past this |z|², c adds too little to the next step for the smooth count to show a seam.
const FAR: f64 = 65536.0;
/// The most steps from the bailout to there. Beside c = −2, the distance from 2 only grows
/// fourfold.
const STEPS_TO_FAR: u32 = 40;

/// A complex number in each lane.
#[derive(Clone, Copy)]
pub struct Points<T, const N: usize> {
    x: [T; N],
    y: [T; N],
}

impl<T: Real, const N: usize> Points<T, N> {
    #[inline(always)]
    pub fn splat([x, y]: [T; 2]) -> Self {
        Self { x: [x; N], y: [y; N] }
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> [T; 2] {
        [self.x[lane], self.y[lane]]
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, [x, y]: [T; 2]) {
        (self.x[lane], self.y[lane]) = (x, y);
    }

    #[inline(always)]
    fn set_if(&mut self, lane: usize, condition: bool, [x, y]: [T; 2]) {
        self.x[lane] = if condition { x } else { self.x[lane] };
        self.y[lane] = if condition { y } else { self.y[lane] };
    }
}

#[inline(always)]
fn step<T: Real>([x, y]: [T; 2], [cx, cy]: [T; 2]) -> [T; 2] {
    [x.fma(x, (-y).fma(y, cx)), (x + x).fma(y, cy)]
}

#[inline(always)]
fn norm<T: Real>([x, y]: [T; 2]) -> T {
    x.fma(x, y * y)
}

/// Whether c is well inside the main cardioid or the disc to its left.
///
/// The fixed point's multiplier is 1 − √w for w = 1 − 4c. Squaring |1 − √w| < r twice gives t <
/// 2r²|w| for t = |w|² − 2 Re w + (1 − r²)². The 2-cycle's multiplier is 4(c + 1).
#[inline(always)]
fn is_well_inside<T: Real>([x, y]: [T; 2]) -> bool {
    const R2: f64 = MULTIPLIER * MULTIPLIER;
    let re = x.fma(T::of(-4.0), T::of(1.0));
    let w2 = norm([re, y * T::of(4.0)]);
    let t = re.fma(T::of(-2.0), w2 + T::of((1.0 - R2) * (1.0 - R2)));
    let in_cardioid = (t < T::ZERO) | (t * t < w2 * T::of(4.0 * R2 * R2));
    in_cardioid | (norm([x + T::of(1.0), y]) < T::of(R2 / 16.0))
}

/// In each lane, z after `counts` steps, none of which started from a z that had escaped.
pub struct Orbits<T, const N: usize> {
    z: Points<T, N>,
    c: Points<T, N>,
    pub counts: [u32; N],
}

impl<T: Real, const N: usize> Orbits<T, N> {
    #[inline(always)]
    pub fn new(z: Points<T, N>, c: Points<T, N>) -> Self {
        Self { z, c, counts: [0; N] }
    }

    /// Those of the Mandelbrot set.
    #[inline(always)]
    pub fn of_zero(c: Points<T, N>, limit: u32) -> Self {
        let mut orbits = Self::new(Points::splat([T::ZERO; 2]), c);
        for lane in 0..N {
            orbits.counts[lane] = if is_well_inside(c.get(lane)) { limit } else { 0 };
        }
        orbits
    }

    /// Brings each to its count.
    #[inline(always)]
    pub fn escape(mut self, bailout: T, limit: u32) -> Self {
        self.race(limit);
        self.walk(bailout, &[limit; N]);
        self
    }

    /// Takes whole strides, and leaves each orbit before the one in which it escapes.
    ///
    /// One that comes back to the very bits of an earlier z never will. That z is renewed after 1,
    /// 2, 4, ... strides, which finds a cycle of any length (Brent).
    #[inline(always)]
    fn race(&mut self, limit: u32) {
        let (mut racing, mut any) = ([false; N], false);
        for (lane, racing) in racing.iter_mut().enumerate() {
            *racing = (self.counts[lane] == 0)
                & (norm(self.c.get(lane)) < T::of(CALM))
                & (norm(self.z.get(lane)) <= T::of(4.0));
            any |= *racing;
        }
        let (mut done, end) = (0, limit / STRIDE * STRIDE);
        while any && done < end {
            let (mark, renewal) = (self.z, end.min(2 * done + STRIDE));
            while any && done < renewal {
                let mut ahead = self.z;
                for _ in 0..STRIDE {
                    for lane in 0..N {
                        ahead.set(lane, step(ahead.get(lane), self.c.get(lane)));
                    }
                }
                (done, any) = (done + STRIDE, false);
                for (lane, racing) in racing.iter_mut().enumerate() {
                    let z @ [x, y] = ahead.get(lane);
                    let stays = *racing & (norm(z) <= T::of(4.0));
                    let cycles = x.is(mark.x[lane]) & y.is(mark.y[lane]);
                    self.z.set_if(lane, stays, z);
                    let count = if cycles { limit } else { done };
                    self.counts[lane] = if stays { count } else { self.counts[lane] };
                    *racing = stays & !cycles;
                    any |= *racing;
                }
            }
        }
    }

    /// Takes single steps, while a count is under its limit and |z|² is not past `bound`.
    #[inline(always)]
    fn walk(&mut self, bound: T, limits: &[u32; N]) {
        loop {
            let (mut going, mut any) = ([false; N], false);
            for (lane, going) in going.iter_mut().enumerate() {
                *going = (self.counts[lane] < limits[lane]) & (norm(self.z.get(lane)) <= bound);
                any |= *going;
            }
            if !any {
                return;
            }
            for (lane, &going) in going.iter().enumerate() {
                self.z.set_if(lane, going, step(self.z.get(lane), self.c.get(lane)));
                self.counts[lane] += u32::from(going);
            }
        }
    }

    /// For the orbits that escaped, n − log₂ log₂ |zₙ|² at a far zₙ. A step doubles the inner
    /// logarithm, so this is the same whichever n it is taken at, and has no steps. It is over −6.
    #[inline(always)]
    pub fn smooth_counts(mut self, limit: u32) -> [f32; N] {
        let mut limits = self.counts;
        for count in &mut limits {
            *count += if *count < limit { STEPS_TO_FAR } else { 0 };
        }
        self.walk(T::of(FAR), &limits);
        let mut smooth = [0.0; N];
        for (lane, smooth) in smooth.iter_mut().enumerate() {
            let far = norm(self.z.get(lane)).narrow().at_least(4.0);
            *smooth = f32::of_count(self.counts[lane]) - log2(log2(far));
        }
        smooth
    }
}
