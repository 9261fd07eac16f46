//! The loops over one row. Each applies the shared per-texel maths to planes of floats, which the
//! compiler vectorises, once for each instruction set.

use bytemuck::Zeroable;
use oxel_shared::convert::{
    Conversion, General, MinMax, Normals, PixelConverter, Rgba8, Weighting,
};
use oxel_shared::mip::{Halving, Span};
use oxel_shared::srgb::Tables;
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;

use crate::base::simd::{from_raw, pack, to_raw, vectorised, with_constant_storage};

/// The maximum width of a tile in texels, without its overlap.
pub const WIDTH: u32 = 1024;
/// Padding before the first texel and after the overlap, which taps of zero weight may read.
const MARGIN: usize = 16;
const CAPACITY: usize = WIDTH as usize + 3 * MARGIN;

/// A tile's part of a row, with a plane for each channel.
#[derive(Zeroable)]
#[repr(align(64))]
pub struct Row([[f32; CAPACITY]; 4]);

impl Row {
    pub fn new() -> Box<Self> {
        bytemuck::zeroed_box()
    }

    pub fn copy_from(&mut self, texels: &[Texel]) {
        self.fill(texels.len(), |x| texels[x]);
    }

    pub fn copy_to(&self, texels: &mut [Texel]) {
        let texel = self.reader(MARGIN, texels.len());
        texels.iter_mut().enumerate().for_each(|(x, target)| *target = texel(x));
    }

    /// Slicing first moves the bounds checks out of the loop.
    #[inline(always)]
    fn reader(&self, start: usize, count: usize) -> impl Fn(usize) -> Texel {
        let plane = |channel: usize| &self.0[channel][start..][..count];
        let (red, green, blue, alpha) = (plane(0), plane(1), plane(2), plane(3));
        #[inline(always)]
        move |x| Texel::new(red[x], green[x], blue[x], alpha[x])
    }

    #[inline(always)]
    fn update(&mut self, count: usize, change: impl Fn(Texel) -> Texel) {
        assert!(count <= CAPACITY - MARGIN);
        let [red, green, blue, alpha] = &mut self.0;
        for x in MARGIN..MARGIN + count {
            let texel = change(Texel::new(red[x], green[x], blue[x], alpha[x]));
            [red[x], green[x], blue[x]] = texel.rgb.to_array();
            alpha[x] = texel.alpha;
        }
    }

    #[inline(always)]
    fn fill(&mut self, count: usize, texel: impl Fn(usize) -> Texel) {
        assert!(count <= CAPACITY - MARGIN);
        for x in 0..count {
            self.set(x, texel(x));
        }
    }

    /// Works like [`Self::fill`], for texels that `C` decodes.
    #[inline(always)]
    fn fill_decoded<C: RowConverter>(&mut self, count: usize, texel: impl Fn(usize) -> Texel) {
        if !C::IN_FOURS {
            return self.fill(count, texel);
        }
        in_fours(
            count,
            #[inline(always)]
            |x| self.set(x, texel(x)),
        );
    }

    #[inline(always)]
    fn set(&mut self, x: usize, Texel { rgb, alpha }: Texel) {
        self.0[0][MARGIN + x] = rgb.x;
        self.0[1][MARGIN + x] = rgb.y;
        self.0[2][MARGIN + x] = rgb.z;
        self.0[3][MARGIN + x] = alpha;
    }
}

/// Calls `convert` with each index below `count`, in a loop that is unrolled four times.
///
/// NEON cannot gather, so the compiler does not vectorise a loop that reads tables. But given four
/// texels in straight-line code, it loads the entries one at a time and vectorises the arithmetic.
#[inline(always)]
fn in_fours(count: usize, mut convert: impl FnMut(usize)) {
    assert!(count <= CAPACITY - MARGIN);
    let mut x = 0;
    while x + 3 < count {
        convert(x);
        convert(x + 1);
        convert(x + 2);
        convert(x + 3);
        x += 4;
    }
    for x in x..count {
        convert(x);
    }
}

vectorised! {
    /// Halves `source`, which starts at texel `origin` of its level, into the texels `columns`.
    pub fn halve_horizontally<C: PixelConverter>(converter: C, halving: Halving, origin: u32, columns: Span, source: &Row, target: &mut Row) {
        let (first, count) = (columns.start as i32, columns.count() as usize);
        assert!(count <= CAPACITY / 2);
        let start = (MARGIN as i32 + halving.first_tap(first) - origin as i32) as usize;
        let tap = |index: usize| source.reader(start + index, 2 * count);
        let (a, b, c) = (tap(0), tap(1), tap(2));
        if halving.is_odd() {
            let index = |x: usize| first.wrapping_add(x as i32);
            target.fill(count, #[inline(always)] |x| halving.reduce(converter, index(x), [a(2 * x), b(2 * x), c(2 * x)]));
        } else {
            target.fill(count, #[inline(always)] |x| converter.pair(a(2 * x), b(2 * x)));
        }
    }

    /// Makes `count` texels of row `y` from the rows that are its taps.
    pub fn halve_vertically<C: PixelConverter>(converter: C, halving: Halving, y: u32, count: usize, taps: [&Row; 3], target: &mut Row) {
        let tap = |index: usize| taps[index].reader(MARGIN, count);
        let (a, b, c) = (tap(0), tap(1), tap(2));
        if halving.is_odd() {
            target.fill(count, #[inline(always)] |x| halving.reduce(converter, y as i32, [a(x), b(x), c(x)]));
        } else {
            target.fill(count, #[inline(always)] |x| converter.pair(a(x), b(x)));
        }
    }

    fn decode_rgba8<C: RowConverter>(converter: C, bytes: &[u8], row: &mut Row) {
        decode::<_, 4>(converter, bytes, row);
    }

    fn decode_squares_rgba8<C: RowConverter>(converter: C, upper: &[u8], lower: &[u8], row: &mut Row) {
        let upper = upper.as_chunks::<4>().0.as_chunks::<2>().0;
        let lower = &lower.as_chunks::<4>().0.as_chunks::<2>().0[..upper.len()];
        row.fill_decoded::<C>(upper.len(), #[inline(always)] |x| {
            let ([a, b], [c, d]) = (&upper[x], &lower[x]);
            converter.decode_square([[to_raw(a), to_raw(b)], [to_raw(c), to_raw(d)]])
        });
    }

    fn encode_rgba8<C: RowConverter>(converter: C, row: &Row, level: u32, bytes: &mut [u8]) {
        encode::<_, 4>(converter, row, level, bytes);
    }

    /// Decodes a row as if its transfer function were linear.
    fn decode_linear(converter: General, bytes: &[u8], row: &mut Row) {
        with_constant_storage!(converter.0.source, STORAGE, BYTES => {
            let conversion = Conversion { source: STORAGE, source_transfer: Transfer::LINEAR, ..converter.0 };
            decode::<_, BYTES>(General(conversion), bytes, row)
        });
    }

    /// Finishes decoding `count` texels that hold stored values.
    fn apply_source_transfer(converter: General, count: usize, row: &mut Row) {
        let transfer = converter.0.source_transfer;
        if transfer == Transfer::SRGB {
            row.update(count, #[inline(always)] |texel| converter.premultiply(Transfer::SRGB.decode(texel)));
        } else {
            row.update(count, #[inline(always)] |texel| converter.premultiply(transfer.decode(texel)));
        }
    }

    fn canonicalise(converter: MinMax, count: usize, row: &mut Row) {
        for value in row.0.iter_mut().flat_map(|plane| &mut plane[MARGIN..][..count]) {
            *value = converter.canonical(*value);
        }
    }

    /// Encodes a row as if its transfer function were linear.
    fn encode_linear(converter: General, row: &Row, level: u32, bytes: &mut [u8]) {
        with_constant_storage!(converter.0.target, STORAGE, BYTES => {
            let conversion = Conversion { target: STORAGE, target_transfer: Transfer::LINEAR, ..converter.0 };
            encode::<_, BYTES>(General(conversion), row, level, bytes)
        });
    }

    /// Writes the values to store for the texels of `row` from `start` on.
    fn apply_target_transfer(converter: General, row: &Row, start: usize, texels: &mut [Texel]) {
        let transfer = converter.0.target_transfer;
        let source = row.reader(MARGIN + start, texels.len());
        if transfer == Transfer::SRGB {
            for (x, texel) in texels.iter_mut().enumerate() {
                *texel = Transfer::SRGB.encode(converter.unpremultiply(source(x)));
            }
        } else {
            for (x, texel) in texels.iter_mut().enumerate() {
                *texel = transfer.encode(converter.unpremultiply(source(x)));
            }
        }
    }
}

#[inline(always)]
fn decode<C: RowConverter, const BYTES: usize>(converter: C, bytes: &[u8], row: &mut Row) {
    let (texels, _) = bytes.as_chunks::<BYTES>();
    row.fill_decoded::<C>(
        texels.len(),
        #[inline(always)]
        |x| converter.decode(to_raw(&texels[x])),
    );
}

#[inline(always)]
fn encode<C: RowConverter, const BYTES: usize>(
    converter: C,
    row: &Row,
    level: u32,
    bytes: &mut [u8],
) {
    let (targets, _) = bytes.as_chunks_mut::<BYTES>();
    let texel = row.reader(MARGIN, targets.len());
    if C::IN_FOURS {
        return in_fours(
            targets.len(),
            #[inline(always)]
            |x| from_raw(converter.encode(texel(x), level), &mut targets[x]),
        );
    }
    for (x, target) in targets.iter_mut().enumerate() {
        from_raw(converter.encode(texel(x), level), target);
    }
}

/// Decodes two source rows of even length, and halves them in both directions.
type SquareDecoder<C> = fn(C, &[u8], &[u8], &mut Row);

/// A pixel converter that can convert whole rows.
pub trait RowConverter: PixelConverter + Send + Sync {
    /// A shortcut to level 1, which saves storing level 0 as floats. Each one adds to the build
    /// time, so only the most common format has it.
    const DECODE_SQUARES: Option<SquareDecoder<Self>> = None;
    /// Whether the converter's loops need [`in_fours`] in order to vectorise.
    const IN_FOURS: bool = false;

    fn decode_row(self, bytes: &[u8], row: &mut Row);
    fn encode_row(self, row: &Row, level: u32, bytes: &mut [u8]);
}

impl<const SRGB: bool> RowConverter for Rgba8<&Tables, SRGB> {
    const DECODE_SQUARES: Option<SquareDecoder<Self>> = Some(decode_squares_rgba8);
    const IN_FOURS: bool = SRGB && cfg!(target_arch = "aarch64");

    fn decode_row(self, bytes: &[u8], row: &mut Row) {
        decode_rgba8(self, bytes, row);
    }

    fn encode_row(self, row: &Row, level: u32, bytes: &mut [u8]) {
        encode_rgba8(self, row, level, bytes);
    }
}

/// A transfer function has a pass of its own. Fusing it with each format would compile three times
/// as many loops.
impl RowConverter for General {
    fn decode_row(self, bytes: &[u8], row: &mut Row) {
        if self.0.source_transfer == Transfer::LINEAR {
            return decode_linear(self, bytes, row);
        }
        decode_linear(General(Conversion { weighting: Weighting::None, ..self.0 }), bytes, row);
        apply_source_transfer(self, bytes.len() / self.source_bytes() as usize, row);
    }

    fn encode_row(self, row: &Row, level: u32, bytes: &mut [u8]) {
        const RUN: usize = 128;
        if self.0.target_transfer == Transfer::LINEAR {
            return encode_linear(self, row, level, bytes);
        }
        let texel_bytes = self.target_bytes() as usize;
        let mut texels = [Texel::ZERO; RUN];
        for (start, bytes) in (0..).step_by(RUN).zip(bytes.chunks_mut(RUN * texel_bytes)) {
            let texels = &mut texels[..bytes.len() / texel_bytes];
            apply_target_transfer(self, row, start, texels);
            pack(self.0.target, texels, bytes);
        }
    }
}

impl RowConverter for Normals {
    fn decode_row(self, bytes: &[u8], row: &mut Row) {
        decode_rgba8(self, bytes, row);
    }

    fn encode_row(self, row: &Row, level: u32, bytes: &mut [u8]) {
        encode_rgba8(self, row, level, bytes);
    }
}

impl RowConverter for MinMax {
    fn decode_row(self, bytes: &[u8], row: &mut Row) {
        self.inner.decode_row(bytes, row);
        canonicalise(self, bytes.len() / self.source_bytes() as usize, row);
    }

    fn encode_row(self, row: &Row, level: u32, bytes: &mut [u8]) {
        self.inner.encode_row(row, level, bytes);
    }
}
