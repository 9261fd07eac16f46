//! Converts a run of blocks between its stored layout and a planar one, from which a SIMD vector
//! loads one block into each lane.

use oxel_shared::compress::packed::{BitLanes, PackedBlock, PerTexel};
use oxel_shared::compress::{ColorVec, SIDE, TEXELS, TexelBlock};
use pulp::Simd;

use super::runs::{Level, RUN};
use crate::base::simd::{to_raw, vectorised};
use crate::base::vector::{Bits, MAX_LANES, Vector};

/// One word for each block of a run, as raw bits. The padding keeps the planes in different sets of
/// the cache.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Plane(pub [f32; RUN + MAX_LANES]);

impl Plane {
    pub const ZERO: Self = Self([0.0; _]);
}

/// The texels of a run of blocks. The entries past its end hold other valid blocks.
pub struct TexelPlanes {
    /// A word for each texel. The bytes that the source lacks have unspecified values.
    pub texels: PerTexel<Plane>,
    pub valid_masks: Plane,
}

impl TexelPlanes {
    pub fn new() -> Box<Self> {
        Box::new(Self { texels: [Plane::ZERO; _], valid_masks: Plane::ZERO })
    }

    /// Copies block `from` of `source` to position `to`.
    pub fn copy_block(&mut self, to: usize, source: &Self, from: usize) {
        for (plane, source) in self.texels.iter_mut().zip(&source.texels) {
            plane.0[to] = source.0[from];
        }
        self.valid_masks.0[to] = source.valid_masks.0[from];
    }

    /// Loads `count` blocks, starting from block `first` of a level.
    pub fn load(&mut self, level: &Level, first: u64, count: usize) {
        let mut done = 0;
        while done < count {
            let location = level.grid.locate(first + done as u64);
            let texel =
                |number| &level.bytes[location.texel(number) as usize * level.texel_bytes..];
            let blocks = (location.full_width_blocks() as usize).min(count - done);
            if blocks == 0 {
                for (number, plane) in (0..).zip(&mut self.texels) {
                    let bytes = texel(number)[..level.texel_bytes].iter().rev();
                    let word = bytes.fold(0, |word, &byte| word << 8 | u32::from(byte));
                    plane.0[done] = f32::from_bits(word);
                }
            } else {
                for (row, planes) in (0..).zip(self.texels.as_chunks_mut::<4>().0) {
                    let [a, b, c, d] =
                        planes.each_mut().map(|plane| &mut plane.0[done..][..blocks]);
                    split_columns(texel(row * SIDE), level.texel_bytes, a, b, c, d);
                }
            }
            self.valid_masks.0[done..][..blocks.max(1)].fill(location.valid_mask());
            done += blocks.max(1);
        }
    }
}

/// One vector of a run's blocks, whose channels are unpacked at each read.
#[derive(Clone, Copy)]
pub struct PackedBlocks<'a, S> {
    pub simd: S,
    pub texels: &'a TexelPlanes,
    pub first: usize,
}

impl<S: Simd> PackedBlock<Vector<S>> for PackedBlocks<'_, S> {
    #[inline(always)]
    fn word(self, number: usize) -> Bits<S> {
        Vector::load(self.simd, &self.texels.texels[number].0[self.first..]).bits()
    }

    #[inline(always)]
    fn valid_mask(self) -> Vector<S> {
        Vector::load(self.simd, &self.texels.valid_masks.0[self.first..])
    }
}

/// One vector of blocks, unpacked once for an encoder that reads each texel many times.
pub struct FloatBlocks<S: Simd> {
    texels: PerTexel<ColorVec<Vector<S>, 4>>,
    valid_mask: Vector<S>,
}

impl<S: Simd> FloatBlocks<S> {
    #[inline(always)]
    pub fn new(blocks: PackedBlocks<S>) -> Self {
        let valid_mask = blocks.valid_mask();
        let mut texels = [ColorVec([valid_mask; 4]); _];
        for (number, texel) in texels.iter_mut().enumerate() {
            *texel = ColorVec::from_fn(
                #[inline(always)]
                |channel| blocks.channel(number, channel as u32),
            );
        }
        Self { texels, valid_mask }
    }
}

impl<S: Simd> TexelBlock<Vector<S>> for &FloatBlocks<S> {
    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<Vector<S>, 4> {
        self.texels[(number % TEXELS) as usize]
    }

    #[inline(always)]
    fn valid_mask(self) -> Vector<S> {
        self.valid_mask
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        SIDE
    }
}

vectorised! {
    /// Deinterleaves the texels of `row` into the four columns, until those are full.
    fn split_columns(
        row: &[u8],
        texel_bytes: usize,
        a: &mut [f32],
        b: &mut [f32],
        c: &mut [f32],
        d: &mut [f32],
    ) {
        let columns = a.iter_mut().zip(b).zip(c).zip(d);
        match texel_bytes {
            1 => split::<4>(row, columns),
            2 => split::<8>(row, columns),
            _ => split::<16>(row, columns),
        }
    }

    /// Writes blocks of `block_bytes` from the planes of their words, until `target` is full.
    pub fn store(words: &[Plane; 4], block_bytes: usize, target: &mut [u8]) {
        match block_bytes {
            8 => interleave::<2>(words, target),
            _ => interleave::<4>(words, target),
        }
    }
}

#[inline(always)]
fn split<'a, const BYTES: usize>(
    row: &[u8],
    columns: impl Iterator<Item = (((&'a mut f32, &'a mut f32), &'a mut f32), &'a mut f32)>,
) {
    for ((((a, b), c), d), bytes) in columns.zip(row.as_chunks::<BYTES>().0) {
        let texel_bytes = BYTES / SIDE as usize;
        let words = to_raw(bytes);
        let texel = |column: usize| {
            let offset = column * texel_bytes;
            f32::from_bits(words[offset / 4] >> (8 * (offset % 4)))
        };
        [*a, *b, *c, *d] = [texel(0), texel(1), texel(2), texel(3)];
    }
}

#[inline(always)]
fn interleave<const WORDS: usize>(words: &[Plane; 4], target: &mut [u8]) {
    let blocks = target.as_chunks_mut::<4>().0.as_chunks_mut::<WORDS>().0;
    for (block, target) in (0..RUN).zip(blocks) {
        for (target, plane) in target.iter_mut().zip(words) {
            *target = plane.0[block].to_le_bytes();
        }
    }
}
