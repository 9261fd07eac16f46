//! Where a pass reads and writes.

use bytemuck::NoUninit;
use oxel_shared::resample::{Decoder, Encoder, GROUP};
use oxel_shared::storage::{Raw, Sample, Storage};
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;
use oxel_std::{Global, device, unroll};

use crate::srgb::LaneTables;
use crate::surface::Surface;

/// Gives the macro `$hot` a copy of `$coder` whose format is a constant, if that is a common one.
macro_rules! with_hot_formats {
    ($coder:expr, $hot:ident, $other:expr) => {
        match ($coder.storage, $coder.transfer) {
            (Storage::RGBA8, Transfer::SRGB) => $hot!($coder.of(Storage::RGBA8, Transfer::SRGB)),
            (Storage::RGBA8, Transfer::LINEAR) => {
                $hot!($coder.of(Storage::RGBA8, Transfer::LINEAR))
            }
            (Storage::RGBA16F, Transfer::LINEAR) => {
                $hot!($coder.of(Storage::RGBA16F, Transfer::LINEAR))
            }
            (Storage::RGBA32F, Transfer::LINEAR) => {
                $hot!($coder.of(Storage::RGBA32F, Transfer::LINEAR))
            }
            _ => $other,
        }
    };
}

/// A picture as lines: its rows, or its columns.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct View {
    /// The first texel, or null for no picture.
    pub start: Global<u8>,
    /// The bytes from one line to the next.
    pub line_step: u64,
    /// The bytes from one texel of a line to the next.
    pub step: u64,
}

impl View {
    #[inline]
    fn at(self, line: u32, index: u32) -> Global<u8> {
        self.start.offset(u64::from(line) * self.line_step + u64::from(index) * self.step)
    }
}

/// The texels that a pass reads.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Source {
    /// Where they are.
    pub view: View,
    /// What they are.
    pub decoder: Decoder,
}

impl Source {
    #[inline]
    pub(super) fn of(self, storage: Storage, transfer: Transfer) -> Self {
        Self { decoder: self.decoder.of(storage, transfer), ..self }
    }

    #[inline]
    pub(super) fn line(self, line: u32) -> Line {
        Line { start: self.view.at(line, 0), step: self.view.step, decoder: self.decoder }
    }
}

/// One line of a [`Source`].
#[derive(Clone, Copy)]
pub struct Line {
    start: Global<u8>,
    step: u64,
    decoder: Decoder,
}

impl Line {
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

    /// Whether a texel can be other than finite.
    #[inline]
    pub fn may_spoil(self) -> bool {
        self.decoder.storage.sample.is_float()
    }

    /// Reads texels of one of the common formats. Any other is undefined behaviour.
    #[device]
    pub unsafe fn load_two_batches(self, [upper, lower]: [[u32; 4]; 2]) -> [[Raw; 4]; 2] {
        macro_rules! of {
            ($storage:expr) => {{
                let line = Self { decoder: self.decoder.of($storage, Transfer::LINEAR), ..self };
                [line.load_batch(upper), line.load_batch(lower)]
            }};
        }
        match self.decoder.storage.sample {
            Sample::F32 => of!(Storage::RGBA32F),
            Sample::F16 => of!(Storage::RGBA16F),
            _ => of!(Storage::RGBA8),
        }
    }

    /// Decodes them, likewise.
    #[device]
    pub unsafe fn decode_two_batches(
        self,
        tables: LaneTables,
        [upper, lower]: [[Raw; 4]; 2],
    ) -> [[Texel; 4]; 2] {
        macro_rules! with {
            ($decoder:expr) => {{
                let line = Self { decoder: $decoder, ..self };
                [line.decode_batch(tables, upper), line.decode_batch(tables, lower)]
            }};
        }
        with_hot_formats!(self.decoder, with, core::hint::unreachable_unchecked())
    }

    /// The choice of format is made once for the four, so that their work overlaps.
    #[device]
    pub fn decode_batch(self, tables: LaneTables, [a, b, c, d]: [Raw; 4]) -> [Texel; 4] {
        macro_rules! with {
            ($decoder:expr) => {{
                let decoder = $decoder;
                let light = |raw| decoder.light(tables, raw);
                weigh(decoder, [light(a), light(b), light(c), light(d)])
            }};
        }
        with_hot_formats!(self.decoder, with, {
            let Decoder { storage, transfer, .. } = self.decoder;
            let unpack =
                |sample| each([a, b, c, d], |raw| Storage { sample, ..storage }.unpack(raw));
            let texels = match storage.sample {
                Sample::U8 => unpack(Sample::U8),
                Sample::U16 => unpack(Sample::U16),
                Sample::F16 => unpack(Sample::F16),
                Sample::F32 => unpack(Sample::F32),
            };
            let linear = transfer == Transfer::LINEAR;
            weigh(
                self.decoder,
                if linear { texels } else { each(texels, |texel| transfer.decode(texel)) },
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

/// `array::map` would leave a loop, and the array in local memory.
#[device]
fn each<T, U>([a, b, c, d]: [T; 4], f: impl Fn(T) -> U) -> [U; 4] {
    [f(a), f(b), f(c), f(d)]
}

#[device]
fn weigh(decoder: Decoder, texels: [Texel; 4]) -> [Texel; 4] {
    let [a, b, c, d] = texels;
    if !decoder.weighs() {
        return texels;
    }
    // Floats are mostly visible, and then need none of the care for hidden colour.
    let visible = (a.alpha > 0.0) & (b.alpha > 0.0) & (c.alpha > 0.0) & (d.alpha > 0.0);
    if decoder.storage.sample.is_float() && visible {
        let weigh = |texel: Texel| texel.map_rgb(|color| color * texel.alpha);
        return [weigh(a), weigh(b), weigh(c), weigh(d)];
    }
    [decoder.weigh(a), decoder.weigh(b), decoder.weigh(c), decoder.weigh(d)]
}

/// Where a pass's outputs go: either place, or both.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Sink {
    /// For the sums as they are.
    pub carry: View,
    /// For the stored texels.
    pub target: View,
    /// For a byte of 1 where a stored float may be negative. See [`crate::floor`].
    pub marks: View,
    /// The sign bits in a word of a stored texel, or 0 if there are no marks.
    pub sign_bits: u64,
    /// What the stored texels are.
    pub encoder: Encoder,
}

impl Sink {
    /// Writes those of a group's outputs that lie within a line of `length`.
    #[device]
    pub(super) unsafe fn put(
        &self,
        tables: LaneTables,
        line: u32,
        group: u32,
        length: u32,
        sums: [Texel; 4],
    ) {
        let (first, count) = (group * GROUP, length - group * GROUP);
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
                let (encoder, [a, b, c, d]) = ($encoder, sums);
                let texels = if encoder.divides() {
                    [encoder.divide(a), encoder.divide(b), encoder.divide(c), encoder.divide(d)]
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
        let bits = with_hot_formats!(self.encoder, unrolled, {
            let (mut rest, mut bits) = (sums, 0);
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
            // Bit 0 is never a sign. Adding it keeps the compiler from computing this address before
            // the caller's loop, where it would spill.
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
