//! The input and output images of a filter pass.

use bytemuck::NoUninit;
use oxel_shared::resample::{Decoder, Encoder, GROUP};
use oxel_shared::storage::{Raw, Sample, Storage};
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;
use oxel_std::{Global, device, unroll};

use crate::srgb::LaneTables;
use crate::surface::Surface;

/// If `$coder` has one of the common formats, calls the macro `$common` with a copy of it whose
/// format is a constant. Otherwise evaluates `$other`.
macro_rules! with_common_formats {
    ($coder:expr, $common:ident, $other:expr) => {
        match ($coder.storage, $coder.transfer) {
            (Storage::RGBA8, Transfer::SRGB) => {
                $common!($coder.with_format(Storage::RGBA8, Transfer::SRGB))
            }
            (Storage::RGBA8, Transfer::LINEAR) => {
                $common!($coder.with_format(Storage::RGBA8, Transfer::LINEAR))
            }
            (Storage::RGBA16F, Transfer::LINEAR) => {
                $common!($coder.with_format(Storage::RGBA16F, Transfer::LINEAR))
            }
            (Storage::RGBA32F, Transfer::LINEAR) => {
                $common!($coder.with_format(Storage::RGBA32F, Transfer::LINEAR))
            }
            _ => $other,
        }
    };
}

/// An image viewed as a set of lines, which are either its rows or its columns.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct LineView {
    /// The first texel, or null if there is no image.
    pub start: Global<u8>,
    /// The distance in bytes from one line to the next.
    pub line_step: u64,
    /// The distance in bytes from one texel of a line to the next.
    pub step: u64,
}

impl LineView {
    #[inline]
    fn at(self, line: u32, index: u32) -> Global<u8> {
        self.start.offset(u64::from(line) * self.line_step + u64::from(index) * self.step)
    }
}

/// The image that a pass reads.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct PassInput {
    /// The location of the texels.
    pub view: LineView,
    /// The decoder for their format.
    pub decoder: Decoder,
}

impl PassInput {
    #[inline]
    pub(super) fn with_format(self, storage: Storage, transfer: Transfer) -> Self {
        Self { decoder: self.decoder.with_format(storage, transfer), ..self }
    }

    #[inline]
    pub(super) fn line(self, line: u32) -> SourceLine {
        SourceLine { start: self.view.at(line, 0), step: self.view.step, decoder: self.decoder }
    }
}

/// One line of a [`PassInput`].
#[derive(Clone, Copy)]
pub struct SourceLine {
    start: Global<u8>,
    step: u64,
    decoder: Decoder,
}

impl SourceLine {
    #[device]
    pub unsafe fn load_batch(self, [a, b, c, d]: [u32; 4]) -> [Raw; 4] {
        let four = |bytes| {
            [self.load(a, bytes), self.load(b, bytes), self.load(c, bytes), self.load(d, bytes)]
        };
        match self.decoder.storage.bytes() {
            1 => four(1),
            2 => four(2),
            4 => four(4),
            8 => four(8),
            _ => four(16),
        }
    }

    /// Returns whether the format can hold an infinity or NaN.
    #[inline]
    pub fn may_be_non_finite(self) -> bool {
        self.decoder.storage.sample.is_float()
    }

    /// Loads two batches of texels.
    ///
    /// # Safety
    /// The indices must be within the line, and the format must be one of those in
    /// `with_common_formats!`. Any other format is undefined behaviour.
    #[device]
    pub unsafe fn load_two_batches(self, [upper, lower]: [[u32; 4]; 2]) -> [[Raw; 4]; 2] {
        macro_rules! load_as {
            ($storage:expr) => {{
                let line =
                    Self { decoder: self.decoder.with_format($storage, Transfer::LINEAR), ..self };
                [line.load_batch(upper), line.load_batch(lower)]
            }};
        }
        match self.decoder.storage.sample {
            Sample::F32 => load_as!(Storage::RGBA32F),
            Sample::F16 => load_as!(Storage::RGBA16F),
            _ => load_as!(Storage::RGBA8),
        }
    }

    /// Decodes two batches of texels.
    ///
    /// # Safety
    /// The format must be one of those in `with_common_formats!`. Any other format is undefined
    /// behaviour.
    #[device]
    pub unsafe fn decode_two_batches(
        self,
        tables: LaneTables,
        [upper, lower]: [[Raw; 4]; 2],
    ) -> [[Texel; 4]; 2] {
        macro_rules! decode_with {
            ($decoder:expr) => {{
                let line = Self { decoder: $decoder, ..self };
                [line.decode_batch(tables, upper), line.decode_batch(tables, lower)]
            }};
        }
        with_common_formats!(self.decoder, decode_with, core::hint::unreachable_unchecked())
    }

    /// Decodes a batch. It branches on the format once for all four texels, so that their
    /// instructions can overlap.
    #[device]
    pub fn decode_batch(self, tables: LaneTables, [a, b, c, d]: [Raw; 4]) -> [Texel; 4] {
        macro_rules! decode_with {
            ($decoder:expr) => {{
                let decoder = $decoder;
                let to_linear = |raw| decoder.to_linear(tables, raw);
                premultiply(decoder, [to_linear(a), to_linear(b), to_linear(c), to_linear(d)])
            }};
        }
        with_common_formats!(self.decoder, decode_with, {
            let Decoder { storage, transfer, .. } = self.decoder;
            let unpack =
                |sample| map_four([a, b, c, d], |raw| Storage { sample, ..storage }.unpack(raw));
            let texels = match storage.sample {
                Sample::U8 => unpack(Sample::U8),
                Sample::U16 => unpack(Sample::U16),
                Sample::F16 => unpack(Sample::F16),
                Sample::F32 => unpack(Sample::F32),
            };
            let is_linear = transfer == Transfer::LINEAR;
            premultiply(
                self.decoder,
                if is_linear { texels } else { map_four(texels, |texel| transfer.decode(texel)) },
            )
        })
    }

    #[device]
    pub unsafe fn texel(self, tables: LaneTables, index: u32) -> Texel {
        self.decoder.decode(tables, self.load(index, self.decoder.storage.bytes()))
    }

    #[inline]
    unsafe fn load(self, index: u32, bytes: u32) -> Raw {
        Surface::new(self.start, self.step, bytes).at(0, index).load_read_only()
    }
}

/// Maps an array of four. `array::map` would compile to a loop, which puts the array in local
/// memory.
#[device]
fn map_four<T, U>([a, b, c, d]: [T; 4], f: impl Fn(T) -> U) -> [U; 4] {
    [f(a), f(b), f(c), f(d)]
}

#[device]
fn premultiply(decoder: Decoder, texels: [Texel; 4]) -> [Texel; 4] {
    let [a, b, c, d] = texels;
    if !decoder.premultiplies() {
        return texels;
    }
    // Most float texels are visible, and then need none of the special handling for the colour of
    // transparent texels.
    let visible = (a.alpha > 0.0) & (b.alpha > 0.0) & (c.alpha > 0.0) & (d.alpha > 0.0);
    if decoder.storage.sample.is_float() && visible {
        let premultiply = |texel: Texel| texel.map_rgb(|color| color * texel.alpha);
        return [premultiply(a), premultiply(b), premultiply(c), premultiply(d)];
    }
    [decoder.premultiply(a), decoder.premultiply(b), decoder.premultiply(c), decoder.premultiply(d)]
}

/// The buffers that a pass writes: `carry`, `target`, or both.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct PassOutput {
    /// Receives the unrounded sums.
    pub carry: LineView,
    /// Receives the encoded texels.
    pub target: LineView,
    /// Receives a byte of 1 for each float texel that may be negative. See [`crate::floor`].
    pub marks: LineView,
    /// The mask of the sign bits in one word of an encoded texel, or 0 if there are no marks.
    pub sign_bits: u64,
    /// The encoder for `target`'s format.
    pub encoder: Encoder,
}

impl PassOutput {
    /// Writes a group's outputs, skipping any that lie beyond a line of `length` texels.
    #[device]
    pub(super) unsafe fn put(
        &self,
        tables: LaneTables,
        line: u32,
        group: u32,
        length: u32,
        sums: [Texel; 4],
    ) {
        let first = group * GROUP;
        let count = length - group * GROUP;
        if self.carry.start.address() != 0 {
            let start = self.carry.at(line, first);
            unroll!(for OUTPUT in [0, 1, 2, 3] {
                if (OUTPUT as u32) < count {
                    start.offset(OUTPUT as u64 * self.carry.step).cast().store(sums[OUTPUT]);
                }
            });
        }
        if self.target.start.address() == 0 {
            return;
        }
        let start = self.target.at(line, first);
        let at = |output, encoder: Encoder| {
            Surface::new(start, self.target.step, encoder.storage.bytes()).at(0, output)
        };
        macro_rules! unrolled {
            ($encoder:expr) => {{
                let encoder = $encoder;
                let [a, b, c, d] = sums;
                let texels = if encoder.unpremultiplies() {
                    [
                        encoder.unpremultiply(a),
                        encoder.unpremultiply(b),
                        encoder.unpremultiply(c),
                        encoder.unpremultiply(d),
                    ]
                } else {
                    [encoder.scale(a), encoder.scale(b), encoder.scale(c), encoder.scale(d)]
                };
                let mut bits = 0;
                unroll!(for OUTPUT in [0, 1, 2, 3] {
                    let raw = encoder.store(tables, texels[OUTPUT]);
                    at(OUTPUT as u32, encoder).store_if((OUTPUT as u32) < count, raw);
                    bits |= float_bits(encoder.storage, raw);
                });
                bits
            }};
        }
        let bits = with_common_formats!(self.encoder, unrolled, {
            let mut rest = sums;
            let mut bits = 0;
            for output in 0..count.min(GROUP) {
                let raw = self.encoder.encode(tables, rest[0]);
                at(output, self.encoder).store(raw);
                bits |= float_bits(self.encoder.storage, raw);
                rest = [rest[1], rest[2], rest[3], rest[3]];
            }
            bits
        });
        let signs = bits & self.sign_bits as u32;
        if signs != 0 {
            // Bit 0 is never a sign bit, so `signs & 1` is zero. Adding it stops the compiler from
            // hoisting this address out of the caller's loop, where it would spill.
            let start = self.marks.at(line + (signs & 1), first);
            unroll!(for OUTPUT in [0, 1, 2, 3] {
                let output = (OUTPUT as u32).min(count - 1);
                start.offset(u64::from(output) * self.marks.step).store(1);
            });
        }
    }
}

/// Returns the OR of a stored texel's words if they hold floats, and otherwise 0.
#[inline(always)]
fn float_bits(storage: Storage, raw: Raw) -> u32 {
    if storage.sample.is_float() { raw[0] | raw[1] | raw[2] | raw[3] } else { 0 }
}
