//! BC4, each half of BC5, and the alpha half of BC3.

use super::{
    ALPHA, Codec, Fit, IndexField, Layout, Line, Rgba, endpoints_first_indices,
    endpoints_first_position, to_rgba,
};
use crate::compress::rdo::Settings;

/// The indices that mean 0 and 255 in the palette of six values.
const BLACK: u32 = 6;
const WHITE: u32 = 7;

/// BC4 blocks. The optimiser sees their channel as alpha, which is the one that can have bounds.
#[derive(Clone, Copy)]
pub struct Bc4;

impl Codec for Bc4 {
    const BYTES: u32 = 8;
    const CHANNELS: u32 = ALPHA;
    const HAS_MODES: bool = false;

    #[inline(always)]
    fn wanted(self, texel: u32, settings: &Settings) -> u32 {
        texel >> (8 * settings.channel % 32) << 24
    }

    #[inline(always)]
    fn layout(self, _bits: u128) -> Layout {
        Layout::of_one_line(16, 0)
    }

    #[inline(always)]
    fn line(self, bits: u128, _number: u32) -> Line {
        let (first, second) = ((bits as u32) << 24, bits as u32 >> 8 << 24);
        Line {
            texels: 0xffff,
            channels: ALPHA,
            endpoints: [to_rgba(first), to_rgba(second)],
            steps: if first > second { 7 } else { 5 },
            indices: IndexField::new(16, 3, 0),
        }
    }

    #[inline(always)]
    fn fraction(self, line: &Line, index: u32) -> f32 {
        match (line.steps, index) {
            (5, BLACK) => 0.0,
            (5, WHITE) => 1.0,
            (5, _) => endpoints_first_position(index, 5) as f32 * 0.2,
            _ => endpoints_first_position(index, 7) as f32 * (1.0 / 7.0),
        }
    }

    #[inline(always)]
    fn color(self, line: &Line, index: u32) -> Rgba {
        let is_fixed = line.steps == 5 && index >= BLACK;
        let [first, second] =
            if is_fixed { [to_rgba(0), to_rgba(255 << 24)] } else { line.endpoints };
        (second - first).mul_add(self.fraction(line, index), first)
    }

    #[inline(always)]
    fn indices_around(self, line: &Line, below: u32) -> u32 {
        let fixed = if line.steps == 5 { 1 << BLACK | 1 << WHITE } else { 0 };
        endpoints_first_indices(below, line.steps) | fixed
    }

    #[inline(always)]
    fn with_fit(self, bits: u128, _number: u32, line: &Line, fit: &Fit) -> u128 {
        let [first, second] = fit.quantize(line, [8; 4], 0);
        bits >> 16 << 16 | u128::from(first >> 24 | second >> 24 << 8)
    }
}
