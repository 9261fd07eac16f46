//! Stops a sharp filter from producing negative values around bright highlights.
//!
//! The negative lobes of such a filter turn a sun of value 20,000 into a ring far below zero. So a
//! pass over the finished image raises each negative value to a floor: the minimum of zero and the
//! source values under the filter's central lobe. Values that were already negative in the source
//! survive. Integer formats do not need this pass, because they clamp at zero.

use bytemuck::NoUninit;
use glam::UVec2;

use crate::storage::{Raw, Storage};
use crate::texel::Texel;

/// The maximum number of source texels read along each axis for one output. A wider lobe is sampled
/// at even intervals, which bounds the work of one thread.
const SAMPLES: u32 = 16;

/// The parameters of the floor pass for one source and result.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Floor {
    /// The size of the source.
    pub from: UVec2,
    /// The size of the result.
    pub to: UVec2,
    /// The layout of the source.
    pub source: Storage,
    /// The layout of the result, which is a float format.
    pub target: Storage,
    /// The factor applied to the floor. It is normally 1. It is infinity if the two images store
    /// the same colour as different numbers, so that only the floor's sign carries over.
    pub gain: f32,
}

/// Returns whether any channel is negative.
#[inline(always)]
pub fn is_negative(Texel { rgb, alpha }: Texel) -> bool {
    (rgb.x < 0.0) | (rgb.y < 0.0) | (rgb.z < 0.0) | (alpha < 0.0)
}

impl Floor {
    /// Raises `texel`, the result at `at`, to its floor and returns it packed. `load(x, y)` reads a
    /// source texel.
    #[inline(always)]
    pub fn raise(&self, at: UVec2, texel: Texel, load: impl Fn(u32, u32) -> Raw) -> Raw {
        let mut min = Texel::ZERO;
        if self.source.sample.is_float() {
            let include = |min: Texel, raw| {
                let value = self.source.unpack(raw);
                min.zip(value, |min, value| if value < min { value } else { min })
            };
            let [left, right, step_x] = lobe(self.from.x, self.to.x, at.x);
            let [mut y, bottom, step_y] = lobe(self.from.y, self.to.y, at.y);
            while y <= bottom && is_negative(texel.zip(min, |value, min| value - min)) {
                let mut x = left;
                while x <= right {
                    // Keep four loads in flight at once. Reading the last texel twice is harmless.
                    let nth = |count: u32| load((x + count * step_x).min(right), y);
                    let [a, b, c, d] = [nth(0), nth(1), nth(2), nth(3)];
                    min = include(include(include(include(min, a), b), c), d);
                    x += 4 * step_x;
                }
                y += step_y;
            }
        }
        let floor = min.map(|min| if min < 0.0 { min * self.gain } else { 0.0 });
        // A result of −∞ can only come from an infinity in the source, which spreads to every
        // output within the filter's support.
        let raised = |value: f32, floor| if value == f32::NEG_INFINITY { -value } else { floor };
        self.target.pack(
            texel.zip(
                floor,
                |value, floor| if value < floor { raised(value, floor) } else { value },
            ),
        )
    }
}

/// Returns the first and last source texels to read under the central lobe of `output`, and the
/// step between reads. The lobe extends one texel of the coarser image in each direction.
#[inline(always)]
fn lobe(from: u32, to: u32, output: u32) -> [u32; 3] {
    // In these units, a source texel is `2 * to` long.
    let centre = u64::from(2 * output + 1) * u64::from(from);
    let radius = 2 * u64::from(from.max(to));
    let texel = |position: u64| ((position / u64::from(2 * to).max(1)) as u32).min(from - 1);
    let (first, last) = (texel(centre.saturating_sub(radius)), texel(centre + radius - 1));
    let step = (last - first) / SAMPLES + 1;
    [first, last - (last - first) % step, step]
}
