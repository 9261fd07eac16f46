//! The loops over one row. Each applies the shared per-texel maths to planes of floats, which the
//! compiler vectorises, once for each instruction set.

use bytemuck::Zeroable;
use oxel_shared::convert::{Conversion, General, MinMax, Normals, PixelConverter, Rgba8};
use oxel_shared::mip::{Halving, Span};
use oxel_shared::srgb::Tables;
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;

use crate::base::simd::{from_raw, to_raw, vectorised, with_constant_storage};

/// The texels of a tile's widest row, without its overlap.
pub const WIDTH: u32 = 1024;
/// Room before the first texel and after the overlap, for taps of no weight.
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
    fn fill(&mut self, count: usize, texel: impl Fn(usize) -> Texel) {
        assert!(count <= CAPACITY - MARGIN);
        for x in 0..count {
            let Texel { rgb, alpha } = texel(x);
            self.0[0][MARGIN + x] = rgb.x;
            self.0[1][MARGIN + x] = rgb.y;
            self.0[2][MARGIN + x] = rgb.z;
            self.0[3][MARGIN + x] = alpha;
        }
    }
}

/// Runs `$body` with `$codec`'s `$storage` and the kind of its `$transfer` made constants.
macro_rules! with_constant_format {
    ($codec:ident.$storage:ident, $transfer:ident, $bytes:ident => $body:expr) => {
        with_constant_storage!($codec.0.$storage, STORAGE, $bytes => {
            let with = |$transfer| General(Conversion { $storage: STORAGE, $transfer, ..$codec.0 });
            match $codec.0.$transfer {
                Transfer::LINEAR => { let $codec = with(Transfer::LINEAR); $body }
                Transfer::SRGB => { let $codec = with(Transfer::SRGB); $body }
                gamma => { let $codec = with(gamma); $body }
            }
        })
    };
}

vectorised! {
    /// Halves `source`, which starts at texel `origin` of its level, into the texels `columns`.
    pub fn halve_across<C: PixelConverter>(codec: C, across: Halving, origin: u32, columns: Span, source: &Row, target: &mut Row) {
        let (first, count) = (columns.start as i32, columns.count() as usize);
        assert!(count <= CAPACITY / 2);
        let start = (MARGIN as i32 + across.first_tap(first) - origin as i32) as usize;
        let tap = |index: usize| source.reader(start + index, 2 * count);
        let (a, b, c) = (tap(0), tap(1), tap(2));
        if across.is_odd() {
            let index = |x: usize| first.wrapping_add(x as i32);
            target.fill(count, #[inline(always)] |x| across.reduce(codec, index(x), [a(2 * x), b(2 * x), c(2 * x)]));
        } else {
            target.fill(count, #[inline(always)] |x| codec.pair(a(2 * x), b(2 * x)));
        }
    }

    /// Makes `count` texels of row `y` from the rows that are its taps.
    pub fn halve_down<C: PixelConverter>(codec: C, down: Halving, y: u32, count: usize, taps: [&Row; 3], target: &mut Row) {
        let tap = |index: usize| taps[index].reader(MARGIN, count);
        let (a, b, c) = (tap(0), tap(1), tap(2));
        if down.is_odd() {
            target.fill(count, #[inline(always)] |x| down.reduce(codec, y as i32, [a(x), b(x), c(x)]));
        } else {
            target.fill(count, #[inline(always)] |x| codec.pair(a(x), b(x)));
        }
    }

    fn decode_rgba8<C: PixelConverter>(codec: C, bytes: &[u8], row: &mut Row) {
        decode::<4>(codec, bytes, row);
    }

    fn encode_rgba8<C: PixelConverter>(codec: C, row: &Row, level: u32, bytes: &mut [u8]) {
        encode::<4>(codec, row, level, bytes);
    }

    fn decode_general(codec: General, bytes: &[u8], row: &mut Row) {
        with_constant_format!(codec.source, source_transfer, BYTES => decode::<BYTES>(codec, bytes, row));
    }

    fn order(codec: MinMax, count: usize, row: &mut Row) {
        for value in row.0.iter_mut().flat_map(|plane| &mut plane[MARGIN..][..count]) {
            *value = codec.canonical(*value);
        }
    }

    fn encode_general(codec: General, row: &Row, level: u32, bytes: &mut [u8]) {
        with_constant_format!(codec.target, target_transfer, BYTES => encode::<BYTES>(codec, row, level, bytes));
    }
}

#[inline(always)]
fn decode<const BYTES: usize>(codec: impl PixelConverter, bytes: &[u8], row: &mut Row) {
    let (texels, _) = bytes.as_chunks::<BYTES>();
    row.fill(
        texels.len(),
        #[inline(always)]
        |x| codec.decode(to_raw(&texels[x])),
    );
}

#[inline(always)]
fn encode<const BYTES: usize>(codec: impl PixelConverter, row: &Row, level: u32, bytes: &mut [u8]) {
    let (targets, _) = bytes.as_chunks_mut::<BYTES>();
    let texel = row.reader(MARGIN, targets.len());
    for (x, target) in targets.iter_mut().enumerate() {
        from_raw(codec.encode(texel(x), level), target);
    }
}

/// A codec with loops over rows.
pub trait RowCodec: PixelConverter + Send + Sync {
    fn decode_row(self, bytes: &[u8], row: &mut Row);
    fn encode_row(self, row: &Row, level: u32, bytes: &mut [u8]);
}

impl<const SRGB: bool> RowCodec for Rgba8<&Tables, SRGB> {
    fn decode_row(self, bytes: &[u8], row: &mut Row) {
        decode_rgba8(self, bytes, row);
    }

    fn encode_row(self, row: &Row, level: u32, bytes: &mut [u8]) {
        encode_rgba8(self, row, level, bytes);
    }
}

impl RowCodec for General {
    fn decode_row(self, bytes: &[u8], row: &mut Row) {
        decode_general(self, bytes, row);
    }

    fn encode_row(self, row: &Row, level: u32, bytes: &mut [u8]) {
        encode_general(self, row, level, bytes);
    }
}

impl RowCodec for Normals {
    fn decode_row(self, bytes: &[u8], row: &mut Row) {
        decode_rgba8(self, bytes, row);
    }

    fn encode_row(self, row: &Row, level: u32, bytes: &mut [u8]) {
        encode_rgba8(self, row, level, bytes);
    }
}

impl RowCodec for MinMax {
    fn decode_row(self, bytes: &[u8], row: &mut Row) {
        self.inner.decode_row(bytes, row);
        order(self, bytes.len() / self.source_bytes() as usize, row);
    }

    fn encode_row(self, row: &Row, level: u32, bytes: &mut [u8]) {
        self.inner.encode_row(row, level, bytes);
    }
}
