//! ETC1S in KTX2: its samples in the format descriptor, and BasisLZ's global data.

use std::borrow::Cow;

use glam::UVec2;
use ktx2::ColorModel;
use ktx2::dfd::Basic;
use rayon::prelude::*;

use super::basis;
use crate::base::buffer::zeroed;
use crate::base::{Error, Result};
use crate::io::basislz::{self, Decoder, Slice};
use crate::io::contents::{ContainerHeader, LevelData};
use crate::io::input::unsupported;
use crate::io::texels::TexelLayout;
use crate::types::{Chain, ChainInfo, Channels, Format};

// The channel id of each slice.
const RGB: u8 = 0;
const RRR: u8 = 3;
pub const GGG: u8 = 4;
const AAA: u8 = 15;

const SLICE_BLOCK_BYTES: usize = 8;
/// The flag of an image that refers to the frame before it.
const P_FRAME: u32 = 2;
/// Runs let a few bytes hold any number of blocks. A slice that claims more blocks than this for
/// each byte is checked before memory is allocated for it.
const USUAL_BLOCKS_PER_BYTE: usize = 8;

/// Returns the layout of slices with those channel ids, if they are a defined combination.
pub fn texels(channel_ids: &[u8]) -> Option<TexelLayout> {
    let (format, grey) = match channel_ids {
        [first @ (RGB | RRR)] => (Format::Etc1s, *first == RRR),
        [first @ (RGB | RRR), AAA] => (Format::Etc1sAlpha, *first == RRR),
        [RRR, GGG] => (Format::Etc1sAlpha, false),
        _ => return None,
    };
    let opaque = !format.has_alpha();
    Some(TexelLayout::Basis(format, Channels { grey, opaque, is_texture: true }))
}

/// Returns the descriptor for storing `chain` as `info`.
pub fn descriptor(info: &ChainInfo, chain: &Chain) -> Result<Basic> {
    let channel_ids: &[u8] = match info.format.has_alpha() {
        true if info.has_green_in_alpha => &[RRR, GGG],
        true => &[RGB, AAA],
        false if basis::is_one_channel(chain) => &[RRR],
        false => &[RGB],
    };
    basis::descriptor(info, ColorModel::ETC1S, channel_ids)
}

/// Returns the global data, and the bytes of each level.
pub fn compress(chain: &Chain) -> Result<(Vec<u8>, Vec<Vec<u8>>)> {
    let stride = chain.info.format.row().block_bytes as usize;
    let mut slices = Vec::new();
    for level in chain.levels() {
        let (columns, rows) = (level.pitch / stride, level.rows as usize);
        for image in level.bytes.chunks(rows * level.pitch) {
            let offsets = (0..stride).step_by(SLICE_BLOCK_BYTES);
            slices.extend(offsets.map(|at| Slice { bytes: &image[at..], stride, columns, rows }));
        }
    }
    let encoded = basislz::encode(&slices)
        .map_err(|unfit| Error::Invalid(format!("KTX2 cannot hold this ETC1S chain: {unfit}")))?;
    let word = |value: usize| {
        let too_large = |_| Error::Invalid("a level of BasisLZ cannot be larger than 4 GiB".into());
        u32::try_from(value).map(u32::to_le_bytes).map_err(too_large)
    };

    let sections = [encoded.endpoints, encoded.selectors, encoded.tables];
    let mut global =
        [encoded.endpoint_count, encoded.selector_count].map(u16::to_le_bytes).concat();
    // The fourth section, of extended data, is empty.
    for length in sections.iter().map(Vec::len).chain([0]) {
        global.extend(word(length)?);
    }
    let mut images = encoded.slices.chunks(stride / SLICE_BLOCK_BYTES);
    let mut levels = Vec::new();
    for level in chain.levels() {
        let mut bytes = Vec::new();
        for image in images.by_ref().take(level.layers as usize) {
            // The flags, and then the offset and length of each slice.
            let mut words = [[0; 4]; 5];
            for (place, slice) in words[1..].as_chunks_mut().0.iter_mut().zip(image) {
                *place = [word(bytes.len())?, word(slice.len())?];
                bytes.extend(slice);
            }
            global.extend(words.as_flattened());
        }
        levels.push(bytes);
    }
    global.extend(sections.concat());
    Ok((global, levels))
}

fn damaged() -> Error {
    Error::Decode("its BasisLZ data is damaged or cut short".into())
}

/// The slices of a file, and what decodes them.
pub struct Slices<'a> {
    decoder: Decoder,
    size: UVec2,
    /// 1, or 2 if there is alpha.
    per_image: usize,
    /// For each level, the slices of each layer in turn.
    levels: Vec<Vec<&'a [u8]>>,
}

impl<'a> Slices<'a> {
    /// Parses the `global` data of a file in `format`, whose stored levels are `levels`.
    pub fn new(
        contents: &ContainerHeader,
        format: Format,
        mut global: &[u8],
        levels: &[&'a [u8]],
    ) -> Result<Self> {
        let mut take = |length: usize| global.split_off(..length).ok_or_else(damaged);
        let words = |bytes: &[u8]| -> [u32; 5] {
            std::array::from_fn(|at| u32::from_le_bytes(bytes.as_chunks().0[at]))
        };
        let [counts, endpoint_bytes, selector_bytes, table_bytes, _] = words(take(20)?);
        let per_image = format.row().block_bytes as usize / SLICE_BLOCK_BYTES;
        let mut slices_of = |level: &&'a [u8]| {
            let mut slices = Vec::new();
            for _ in 0..contents.layers.count() {
                let [flags, places @ ..] = words(take(20)?);
                if flags & P_FRAME != 0 {
                    return Err(unsupported(
                        "KTX2",
                        "ETC1S video, whose frames refer to each other",
                    ));
                }
                for &[offset, length] in &places.as_chunks().0[..per_image] {
                    slices.push(
                        super::part(level, offset.into(), length.into()).ok_or_else(damaged)?,
                    );
                }
            }
            Ok(slices)
        };
        let levels = levels.iter().map(&mut slices_of).collect::<Result<_>>()?;
        let sections = [
            take(endpoint_bytes as usize)?,
            take(selector_bytes as usize)?,
            take(table_bytes as usize)?,
        ];
        let decoder =
            Decoder::new([counts as u16, (counts >> 16) as u16], sections).ok_or_else(damaged)?;
        let slices = Self { decoder, size: contents.size, per_image, levels };

        let [columns, rows] = slices.blocks(0);
        let is_sound = |slice: &&[u8]| {
            columns * rows / USUAL_BLOCKS_PER_BYTE <= slice.len()
                || slices.decoder.decode(slice, columns, rows, |_| ()).is_some()
        };
        if slices.levels[0].par_iter().all(is_sound) { Ok(slices) } else { Err(damaged()) }
    }

    /// Returns the width and height of `level`, in blocks.
    fn blocks(&self, level: usize) -> [usize; 2] {
        (self.size >> level as u32).to_array().map(|side| side.max(1).div_ceil(4) as usize)
    }

    /// Decodes a level to the blocks of its format.
    pub fn decode(&self, level: usize) -> Result<LevelData<'static>> {
        let [columns, rows] = self.blocks(level);
        let length = columns * rows * self.per_image * SLICE_BLOCK_BYTES;
        let images = self.levels[level].par_chunks(self.per_image);
        let mut bytes = zeroed(length as u64 * images.len() as u64)?;
        let decode_image = |(target, slices): (&mut [u8], &[&[u8]])| {
            slices.iter().enumerate().try_for_each(|(mut at, slice)| {
                let target = target.as_chunks_mut().0;
                self.decoder.decode(slice, columns, rows, |block| {
                    target[at] = block;
                    at += self.per_image;
                })
            })
        };
        bytes.par_chunks_mut(length).zip(images).try_for_each(decode_image).ok_or_else(damaged)?;
        Ok(LevelData { bytes: Cow::Owned(bytes), length, stride: length })
    }
}
