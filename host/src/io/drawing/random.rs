//! The chain of curves in cuda-samples' `cdpBezierTessellation`.

use glam::Vec2;
use oxel_shared::tessellate::Curve;

/// Fills `curves` with quadratics. Each starts where the previous one ends, and its other two
/// points are random positions in a square of size `side`.
pub fn fill(curves: &mut [Curve], side: f64) {
    let mut numbers = GlibcRand::new();
    let mut coordinate = || (f64::from(numbers.next() as f32 / i32::MAX as f32) * side) as f32;
    let mut point = || Vec2::new(coordinate(), coordinate());
    let mut start = Vec2::ZERO;
    for curve in curves {
        let (control, end) = (point(), point());
        (*curve, start) = (Curve::quadratic(start, control, end), end);
    }
}

/// Reproduces the GNU C library's unseeded `rand()`: each value is the sum of the values 3 and 31
/// places before it.
struct GlibcRand {
    recent: [u32; 31],
    index: usize,
}

impl GlibcRand {
    fn new() -> Self {
        let mut recent = [1; 31];
        for index in 1..31 {
            recent[index] = (u64::from(recent[index - 1]) * 16807 % i32::MAX as u64) as u32;
        }
        let mut numbers = Self { recent, index: 3 };
        for _ in 0..310 {
            numbers.next();
        }
        numbers
    }

    fn next(&mut self) -> u32 {
        let sum = self.recent[self.index].wrapping_add(self.recent[(self.index + 28) % 31]);
        (self.recent[self.index], self.index) = (sum, (self.index + 1) % 31);
        sum >> 1
    }
}
