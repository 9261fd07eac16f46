//! Decodes rows of stored texels to floats, and encodes them back. The compiler vectorises these
//! loops for each instruction set.

use std::array::from_fn;

use bytemuck::{must_cast, must_cast_slice_mut};
use glam::Vec4;
use oxel_shared::resample::{Decoder, Encoder};
use oxel_shared::srgb::TABLES;
use oxel_shared::storage::{Sample, Storage};
use oxel_shared::texel::{Texel, Texels};
use oxel_shared::transfer::Transfer;

use crate::base::simd::{pack, read, unpack, vectorised, write};

/// Decodes rows as [`Decoder::decode`] does.
pub struct RowDecoder(Decoder, Option<Box<DecodeTables>>);

/// Lookup tables for decoding 8-bit RGBA. Scalar reads from them are faster than vector gathers.
struct DecodeTables {
    linear: [f32; 256],
    /// For each 8-bit alpha, the factors to multiply (red, green, blue, 1) by to get the decoded
    /// texel.
    factors: [Vec4; 256],
}

impl RowDecoder {
    pub fn new(decoder: Decoder) -> Self {
        let linear =
            |byte: usize| decoder.to_linear(&*TABLES, [byte as u32 * 0x0101_0101, 0, 0, 0]);
        let factors = |byte| {
            let white = Texel::new(1.0, 1.0, 1.0, linear(byte).alpha);
            must_cast(if decoder.premultiplies() { decoder.premultiply(white) } else { white })
        };
        let tables = || DecodeTables {
            linear: from_fn(|byte| linear(byte).rgb.x),
            factors: from_fn(factors),
        };
        let uses_tables = decoder.storage == Storage::RGBA8 && decoder.transfer != Transfer::LINEAR;
        Self(decoder, uses_tables.then(tables).map(Box::new))
    }

    pub fn decode(&self, stored: &[u8], texels: &mut [Texel]) {
        match &self.1 {
            Some(tables) => look_up(tables, stored, texels),
            None => decode(self.0, stored, texels),
        }
    }
}

vectorised! {
    fn look_up(tables: &DecodeTables, stored: &[u8], texels: &mut [Texel]) {
        let texels = must_cast_slice_mut::<_, Vec4>(texels);
        for (texel, &bytes) in texels.iter_mut().zip(stored.as_chunks::<4>().0) {
            let linear = |channel: usize| tables.linear[usize::from(bytes[channel])];
            *texel = Vec4::new(linear(0), linear(1), linear(2), 1.0)
                * tables.factors[usize::from(bytes[3])];
        }
    }

    /// Decodes a row with a separate loop for each step. Premultiplying RGBA8 is the most common
    /// case, so it gets a single fused loop.
    fn decode(decoder: Decoder, stored: &[u8], texels: &mut [Texel]) {
        let Decoder { storage, transfer, .. } = decoder;
        if storage == Storage::RGBA8 && decoder.premultiplies() {
            let decoder = decoder.with_format(Storage::RGBA8, Transfer::LINEAR);
            return read::<4>(stored, texels, #[inline(always)] |raw| {
                decoder.premultiply(Storage::RGBA8.unpack(raw))
            });
        }
        unpack(storage, stored, texels);
        if transfer != Transfer::LINEAR {
            texels.update(#[inline(always)] |texel| transfer.decode(texel));
        }
        if decoder.premultiplies() {
            texels.update(#[inline(always)] |texel| decoder.premultiply(texel));
        }
    }

    /// Encodes a row as [`Encoder::encode`] does, with a fused loop for RGBA8. It may overwrite
    /// `sums`.
    pub fn encode(encoder: Encoder, sums: &mut [Texel], stored: &mut [u8]) {
        match (encoder.storage, encoder.transfer) {
            (Storage::RGBA8, Transfer::SRGB) => {
                write_rgba8(encoder.with_format(Storage::RGBA8, Transfer::SRGB), sums, stored)
            }
            (Storage::RGBA8, Transfer::LINEAR) => {
                write_rgba8(encoder.with_format(Storage::RGBA8, Transfer::LINEAR), sums, stored)
            }
            (storage, transfer) => {
                // Of the format, the steps before packing depend only on the sample type.
                match storage.sample {
                    Sample::U8 => unpremultiply(encoder, Sample::U8, sums),
                    Sample::U16 => unpremultiply(encoder, Sample::U16, sums),
                    Sample::F16 | Sample::F32 => unpremultiply(encoder, Sample::F32, sums),
                }
                if transfer != Transfer::LINEAR {
                    sums.update(#[inline(always)] |texel| transfer.encode(texel));
                }
                pack(storage, sums, stored);
            }
        }
    }
}

#[inline(always)]
fn write_rgba8(encoder: Encoder, sums: &[Texel], stored: &mut [u8]) {
    let tables = &*TABLES;
    if encoder.unpremultiplies() {
        write::<4>(
            sums,
            stored,
            #[inline(always)]
            |sums| encoder.store(tables, encoder.unpremultiply(sums)),
        );
    } else {
        write::<4>(
            sums,
            stored,
            #[inline(always)]
            |sums| encoder.store(tables, encoder.scale(sums)),
        );
    }
}

#[inline(always)]
fn unpremultiply(encoder: Encoder, sample: Sample, sums: &mut [Texel]) {
    let encoder = encoder.with_format(Storage { sample, channels: 4 }, Transfer::LINEAR);
    if encoder.unpremultiplies() {
        sums.update(
            #[inline(always)]
            |sums| encoder.unpremultiply(sums),
        );
    } else {
        sums.update(
            #[inline(always)]
            |sums| encoder.scale(sums),
        );
    }
}
