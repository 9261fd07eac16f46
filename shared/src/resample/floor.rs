//! Keeps a sharp filter from making light negative.
//!
//! The negative lobes of such a filter take a sun of 20,000 far below zero, in a ring around it. So
//! a pass over the finished image raises each negative value to a floor: the least of zero and the
//! source's values under the filter's central lobe. Values that were negative in the source
//! survive. Integer formats need no such pass, as they clamp at zero.

use bytemuck::NoUninit;
use glam::UVec2;

use crate::storage::{Raw, Storage};
use crate::texel::Texel;

/// The most source texels that are read along each axis, for one output. A wider lobe is sampled
/// evenly, which bounds one thread's work.
const SAMPLES: u32 = 16;

/// The pass, for one pair of images.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Floor {
    /// The size of the source.
    pub from: UVec2,
    /// The size of the result.
    pub to: UVec2,
    /// The layout of the source.
    pub source: Storage,
    /// The layout of the result, which is of floats.
    pub target: Storage,
    /// What the floor is multiplied by. It is 1, or infinity where the two images store one colour
    /// as different numbers, so that only the sign carries over.
    pub gain: f32,
}

/// Whether any channel is negative.
#[inline(always)]
pub fn is_negative(Texel { rgb, alpha }: Texel) -> bool {
    (rgb.x < 0.0) | (rgb.y < 0.0) | (rgb.z < 0.0) | (alpha < 0.0)
}

impl Floor {
    /// Returns what to store at `at` in place of `texel`. `load` reads the source at x and y.
    #[inline(always)]
    pub fn raise(&self, at: UVec2, texel: Texel, load: impl Fn(u32, u32) -> Raw) -> Raw {
        let mut least = Texel::ZERO;
        if self.source.sample.is_float() {
            let lower = |least: Texel, raw| {
                let own = self.source.unpack(raw);
                least.zip(own, |least, own| if own < least { own } else { least })
            };
            let [left, right, step_x] = lobe(self.from.x, self.to.x, at.x);
            let [mut y, bottom, step_y] = lobe(self.from.y, self.to.y, at.y);
            while y <= bottom && is_negative(texel.zip(least, |value, least| value - least)) {
                let mut x = left;
                while x <= right {
                    // Four loads are in flight at once. Reading the last texel twice does no harm.
                    let nth = |count: u32| load((x + count * step_x).min(right), y);
                    let [a, b, c, d] = [nth(0), nth(1), nth(2), nth(3)];
                    least = lower(lower(lower(lower(least, a), b), c), d);
                    x += 4 * step_x;
                }
                y += step_y;
            }
        }
        let floor = least.map(|least| if least < 0.0 { least * self.gain } else { 0.0 });
        // Only an infinity in the source makes one, and it spreads to every output in its reach.
        let raised = |value: f32, floor| if value == f32::NEG_INFINITY { -value } else { floor };
        self.target.pack(
            texel.zip(
                floor,
                |value, floor| if value < floor { raised(value, floor) } else { value },
            ),
        )
    }
}

/// The first and the last source texel to read under the central lobe of `output`, and the step
/// between them. The lobe reaches one texel of the coarser image each way.
#[inline(always)]
fn lobe(from: u32, to: u32, output: u32) -> [u32; 3] {
    // In these units a source texel is `2 * to` long.
    let (centre, radius) =
        (u64::from(2 * output + 1) * u64::from(from), 2 * u64::from(from.max(to)));
    let texel = |place: u64| ((place / u64::from(2 * to).max(1)) as u32).min(from - 1);
    let (first, last) = (texel(centre.saturating_sub(radius)), texel(centre + radius - 1));
    let step = (last - first) / SAMPLES + 1;
    [first, last - (last - first) % step, step]
}
