//! BC7.

use super::{ALPHA, Codec, Fit, IndexField, Layout, Line, to_rgba};
use crate::compress::bc7::layout::Candidate;
use crate::float::ROUND;

/// BC7 blocks.
#[derive(Clone, Copy)]
pub struct Bc7;

impl Codec for Bc7 {
    const BYTES: u32 = 16;
    const CHANNELS: u32 = 0b1111;
    const HAS_MODES: bool = true;

    #[inline(always)]
    fn layout(self, bits: u128) -> Layout {
        let candidate = Candidate::of(bits);
        Layout {
            lines: candidate.parts(),
            indices_offset: candidate.indices_offset(),
            length: 128,
            hint_bytes: 0,
            endpoint_step: 256 >> (candidate.part(0).precision % 32),
            is_opaque: !candidate.has_alpha(),
            is_grey: false,
        }
    }

    #[inline(always)]
    fn line(self, bits: u128, number: u32) -> Line {
        let candidate = Candidate::of(bits);
        let part = candidate.part(number);
        let [first, second] = part.endpoints(bits);
        Line {
            texels: part.texels(),
            channels: part.channels | if candidate.has_alpha() { 0 } else { ALPHA },
            endpoints: [to_rgba(first), to_rgba(second)],
            steps: (1 << (part.index_bits % 32)) - 1,
            indices: IndexField::new(part.indices_offset(), part.index_bits, candidate.anchors()),
        }
    }

    #[inline(always)]
    fn fraction(self, line: &Line, index: u32) -> f32 {
        let step = match line.steps {
            3 => 1.0 / 3.0,
            7 => 1.0 / 7.0,
            _ => 1.0 / 15.0,
        };
        // BC7 rounds it to the nearest 1/64.
        index as f32 * step + ROUND / 64.0 - ROUND / 64.0
    }

    #[inline(always)]
    fn with_fit(self, bits: u128, number: u32, line: &Line, fit: &Fit) -> u128 {
        let part = Candidate::of(bits).part(number);
        let line = Line { channels: part.channels, ..*line };
        let endpoints = fit.quantize(&line, [part.precision; 4], part.p_bits);
        bits & !part.bits([u32::MAX; 2], 0) | part.bits(endpoints, 0)
    }
}
