//! Rows from stored texels to floats and back, which the compiler vectorises for each instruction
//! set.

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
pub struct Reader(Decoder, Option<Box<Codes>>);

/// What each code of 8-bit RGBA comes to. Plain reads of it are faster than a vector's gathers.
struct Codes {
    light: [f32; 256],
    /// For each alpha, the factors of the three lights, and of 1 for alpha itself.
    factors: [Vec4; 256],
}

impl Reader {
    pub fn new(decoder: Decoder) -> Self {
        let light = |code: usize| decoder.to_linear(&*TABLES, [code as u32 * 0x0101_0101, 0, 0, 0]);
        let factors = |code| {
            let white = Texel::new(1.0, 1.0, 1.0, light(code).alpha);
            must_cast(if decoder.premultiplies() { decoder.premultiply(white) } else { white })
        };
        let codes =
            || Codes { light: from_fn(|code| light(code).rgb.x), factors: from_fn(factors) };
        let looks_up = decoder.storage == Storage::RGBA8 && decoder.transfer != Transfer::LINEAR;
        Self(decoder, looks_up.then(codes).map(Box::new))
    }

    pub fn decode(&self, stored: &[u8], texels: &mut [Texel]) {
        match &self.1 {
            Some(codes) => look_up(codes, stored, texels),
            None => decode(self.0, stored, texels),
        }
    }
}

vectorised! {
    fn look_up(codes: &Codes, stored: &[u8], texels: &mut [Texel]) {
        for (texel, &bytes) in must_cast_slice_mut::<_, Vec4>(texels).iter_mut().zip(stored.as_chunks::<4>().0) {
            let light = |channel: usize| codes.light[usize::from(bytes[channel])];
            *texel = Vec4::new(light(0), light(1), light(2), 1.0) * codes.factors[usize::from(bytes[3])];
        }
    }

    /// A loop for each step, unless the format is the most common.
    fn decode(decoder: Decoder, stored: &[u8], texels: &mut [Texel]) {
        let Decoder { storage, transfer, .. } = decoder;
        if storage == Storage::RGBA8 && decoder.premultiplies() {
            let decoder = decoder.with_format(Storage::RGBA8, Transfer::LINEAR);
            return read::<4>(stored, texels, #[inline(always)] |raw| decoder.premultiply(Storage::RGBA8.unpack(raw)));
        }
        unpack(storage, stored, texels);
        if transfer != Transfer::LINEAR {
            texels.update(#[inline(always)] |texel| transfer.decode(texel));
        }
        if decoder.premultiplies() {
            texels.update(#[inline(always)] |texel| decoder.premultiply(texel));
        }
    }

    /// [`Encoder::encode`], likewise. It uses `sums` up.
    pub fn encode(encoder: Encoder, sums: &mut [Texel], stored: &mut [u8]) {
        match (encoder.storage, encoder.transfer) {
            (Storage::RGBA8, Transfer::SRGB) => write_rgba8(encoder.with_format(Storage::RGBA8, Transfer::SRGB), sums, stored),
            (Storage::RGBA8, Transfer::LINEAR) => write_rgba8(encoder.with_format(Storage::RGBA8, Transfer::LINEAR), sums, stored),
            (storage, transfer) => {
                // The steps before the last ask only what kind of sample it is.
                match storage.sample {
                    Sample::U8 => unweigh(encoder, Sample::U8, sums),
                    Sample::U16 => unweigh(encoder, Sample::U16, sums),
                    Sample::F16 | Sample::F32 => unweigh(encoder, Sample::F32, sums),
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
fn unweigh(encoder: Encoder, sample: Sample, sums: &mut [Texel]) {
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
