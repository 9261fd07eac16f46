//! UASTC LDR 4×4, as the Khronos Data Format Specification defines it: a subset of ASTC that a
//! program transcodes to whichever format its GPU has.
//!
//! Its modes are close to BC7's, and so is the search. Every candidate mode and pattern gets a
//! quick [line fit](super::line), and the best ones, the *finalists*, are fitted again with more
//! effort. One thread encodes a whole block. The fit leaves the transcoding [`hints`] zero.

mod candidates;
mod coding;
pub mod hints;
pub mod layout;
mod pack;
mod quantizer;
mod transcoded;

use bytemuck::NoUninit;

use self::candidates::{Candidate, Candidates};
use self::coding::Coding;
use self::pack::BlockFit;
pub(super) use self::quantizer::RangeQuantizer;
use self::transcoded::{BC7_WEIGHT, Transcoded};
use super::bc7::AlphaStats;
use super::group::{Shortlist, SingleThread, key_with_mask};
use super::line::{Effort, LineFitter};
use super::packed::BitLanes;
use super::visibility::Visibility;
use super::{ColorVec, TexelBlock, bit};

/// The size of a block, in bytes.
pub const BLOCK_BYTES: u32 = 16;
/// The [mask](TexelBlock::valid_mask) of every block. A transcoder fits ETC1 and BC1 to all 16
/// texels, so those outside the image should decode like the edge that they repeat.
pub const VALID_MASK: f32 = f32::from_bits(0xffff);
/// The [size of a mode](size_factor) scales only the part of a block's error in this range. The
/// lower limit protects smooth blocks, and the upper one limits what any block can lose.
const SCALED_ERRORS: [f32; 2] = [15.0, 90.0];

/// The encoder's parameters. Together with a block's texels they determine the encoded bits.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Settings {
    /// The number of single-subset candidates, from 4 to 12.
    pub single_subset: u32,
    /// The number of patterns that are tried from each [family](layout::PATTERN_FAMILIES), at most
    /// 8. Those of the first are tried in two modes.
    pub patterns: [u32; 3],
    /// The number of trials in the quick fit of mode 6, whose coarse endpoints suit a flat plane
    /// only if they are rounded in the right way. Other quick fits have one trial.
    pub mode_6_trials: u32,
    /// The number of best candidates that are fitted again, at most 4.
    pub finalists: u32,
    /// The effort of a finalist's fit. A quick fit has as many regressions.
    pub effort: Effort,
    /// How alpha affects the visibility of errors in a translucent block.
    pub visibility: Visibility,
}

impl Settings {
    /// Returns the total number of candidates.
    #[inline(always)]
    pub fn candidates(&self) -> u32 {
        self.single_subset + 2 * self.patterns[0] + self.patterns[1] + self.patterns[2]
    }

    /// Returns whether translucent blocks have their colour errors weighted by alpha.
    #[inline(always)]
    pub fn weights_by_alpha(&self) -> bool {
        self.visibility != Visibility::DATA
    }
}

/// Encodes a block, and returns its four 32-bit words as raw bits. Its mask must be
/// [`VALID_MASK`].
#[inline(always)]
pub fn encode<L: BitLanes, B: TexelBlock<L>>(block: B, settings: &Settings) -> [L; 4] {
    let zero = block.valid_mask().splat(0.0);
    let alpha = AlphaStats::of(block);
    let mut best = BlockFit::solid(block);
    if !best.cost.any_positive() {
        return best.pack();
    }
    let mut candidates = Candidates::new(block, settings, alpha);
    let mut finalists = Shortlist::new(zero);
    let count = settings.candidates();
    // One loop serves both kinds of fit, so that the fit's code is compiled only once.
    for step in 0..count + settings.finalists {
        let (candidate, effort) = if step < count {
            let (candidate, is_mode_6) = candidates.get(step);
            let trials = if is_mode_6 { settings.mode_6_trials } else { 1 };
            (candidate, Effort { rounds: 1, trials, ..settings.effort })
        } else {
            let key = finalists.take(SingleThread).bits();
            (L::with_bits(key & zero.splat_bits(Candidate::MASK)), settings.effort)
        };
        let fit = fit(block, alpha, candidate, effort);
        if step < count {
            finalists.add(key_with_mask::<{ Candidate::MASK }, L>(fit.cost, candidate));
        }
        best = best.better_of(&fit);
    }
    best.pack()
}

/// Fits every part of a candidate: each subset, or each plane.
#[inline(always)]
fn fit<L: BitLanes, B: TexelBlock<L>>(
    block: B,
    alpha: AlphaStats<L>,
    candidate: L,
    effort: Effort,
) -> BlockFit<L> {
    let (zero, one) = (candidate.splat(0.0), candidate.splat(1.0));
    let [number, parts, planes, channels, has_alpha, max_index, levels, step, factor] = L::lanewise(
        [candidate],
        #[inline(always)]
        |[candidate]| {
            let mode = Candidate(candidate.to_bits()).mode();
            [
                f32::from_bits(mode.number.into()),
                f32::from(mode.subsets * mode.planes),
                f32::from(mode.planes),
                f32::from(mode.channels),
                if mode.has_alpha() { 1.0 } else { 0.0 },
                mode.max_index() as f32,
                mode.range.levels() as f32,
                mode.range.step(),
                size_factor(mode.number),
            ]
        },
    );
    let fits_alpha = alpha.fixed.if_less(zero, has_alpha, zero);
    let fixed_alpha = zero.if_less(has_alpha, alpha.fixed.max(zero), zero.splat(255.0));
    let mut fit = BlockFit::empty(candidate, fixed_alpha);
    let mut error = (one - has_alpha) * alpha.opaque_error.times(1.0 + BC7_WEIGHT);
    let range = RangeQuantizer::new(levels, step, channels);
    let mut part = 0;
    while (parts - zero.splat(part as f32)).any_positive() {
        let [texel_mask, channel_mask] = L::lanewise(
            [candidate],
            #[inline(always)]
            |[candidate]| {
                let [texels, channels] = Candidate(candidate.to_bits()).part(part);
                [f32::from_bits(texels), f32::from_bits(channels)]
            },
        );
        let used = ColorVec([
            bit(channel_mask, 0),
            bit(channel_mask, 8),
            bit(channel_mask, 16),
            bit(channel_mask, 24) * fits_alpha,
        ]);
        let (transcoded, quantizer) = Transcoded::new(number, part, fixed_alpha);
        let coding = Coding { range, half_max_index: max_index.times(0.5), transcoded };
        let line = LineFitter { block, texel_mask, used, max_index, quantizer, coding };
        let line = line.fit(Some(SingleThread), effort);
        error = error + line.error;
        fit.add(part, planes, &line);
        part += 1;
    }
    let scaled = (error.min(zero.splat(SCALED_ERRORS[1])) - zero.splat(SCALED_ERRORS[0])).max(zero);
    fit.cost = scaled.mul_add(factor - one, error);
    fit
}

/// Returns the factor by which a mode's error is scaled, so that files are smaller after Zstandard.
/// Mode 1 leaves 28 bits zero. Modes 5 and 18 seldom beat mode 0 by much, and a mixture of modes
/// compresses worse than one.
#[inline(always)]
fn size_factor(mode: u8) -> f32 {
    match mode {
        1 => 0.43,
        5 | 18 => 1.4,
        _ => 1.0,
    }
}
