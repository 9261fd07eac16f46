//! UASTC, before its hints are filled in.

use super::{Codec, Fit, IndexField, Layout, Line, Rgba, to_byte, to_rgba, to_word};
use crate::compress::ColorVec;
use crate::compress::uastc::layout::{Mode, SOLID_COLOR_OFFSET, weight, with_field};

/// UASTC blocks whose hints are zero.
#[derive(Clone, Copy)]
pub struct Uastc;

impl Codec for Uastc {
    const BYTES: u32 = 16;
    const CHANNELS: u32 = 0b1111;
    const HAS_MODES: bool = true;

    #[inline(always)]
    fn layout(self, bits: u128) -> Layout {
        let mode = Mode::of(bits);
        let hint_bits = if mode.is_solid() { mode.length } else { mode.selector_offset };
        Layout {
            lines: u32::from(mode.subsets * mode.planes),
            indices_offset: mode.weights_offset.into(),
            length: mode.length.into(),
            hint_bytes: u32::from(hint_bits).div_ceil(8),
            endpoint_step: mode.range.step() as u32,
            is_opaque: !mode.has_alpha(),
            is_grey: mode.channels == 2,
        }
    }

    #[inline(always)]
    fn line(self, bits: u128, number: u32) -> Line {
        let mode = Mode::of(bits);
        let selector = mode.selector(bits);
        let (subset, plane) = if mode.planes == 2 { (0, number) } else { (number, 0) };
        let second_plane = (mode.second_plane_mask(selector) & 0x0804_0201) % 255;
        let ([first, second], index_bits) = match mode.is_solid() {
            true => ([(bits >> SOLID_COLOR_OFFSET) as u32; 2], 0),
            false => (mode.endpoints(bits, subset), mode.weight_bits.into()),
        };
        Line {
            texels: mode.pattern(selector).texels(subset),
            channels: if plane == 0 { 0b1111 ^ second_plane } else { second_plane },
            endpoints: [to_rgba(first), to_rgba(second)],
            steps: mode.max_index(),
            indices: IndexField {
                planes: mode.planes.into(),
                plane,
                ..IndexField::new(mode.weights_offset.into(), index_bits, mode.anchors(selector))
            },
        }
    }

    #[inline(always)]
    fn fraction(self, line: &Line, index: u32) -> f32 {
        weight(index, line.indices.bits as u8) as f32 * (1.0 / 64.0)
    }

    #[inline(always)]
    fn color(self, line: &Line, index: u32) -> Rgba {
        // A decoder widens the endpoints to 16 bits, and keeps the top byte of the result. This is
        // the same once it is rounded.
        let [first, second] = line.endpoints;
        let exact = (second - first).mul_add(self.fraction(line, index), first);
        exact.mul_add(257.0 / 256.0, ColorVec::splat(0.5 / 256.0 - 0.5))
    }

    #[inline(always)]
    fn with_fit(self, bits: u128, number: u32, line: &Line, fit: &Fit) -> u128 {
        let mode = Mode::of(bits);
        let [first, second] = fit.endpoints;
        if mode.is_solid() {
            return with_field(bits, SOLID_COLOR_OFFSET, 32, to_word(first).into());
        }
        let rounded = ColorVec::from_fn(
            #[inline(always)]
            |channel| mode.range.nearest(to_byte(first[channel])) as f32,
        );
        let second = (first - rounded).mul_add_each(fit.error_model.cross_term, second);
        // Two planes share one pair of endpoints, so the channels of the other plane are kept.
        let [first, second] = [
            to_word((rounded - line.endpoints[0]).mul_add_each(line.used(), line.endpoints[0])),
            to_word((second - line.endpoints[1]).mul_add_each(line.used(), line.endpoints[1])),
        ];
        mode.with_endpoints(bits, if mode.planes == 2 { 0 } else { number }, [first, second])
    }
}
