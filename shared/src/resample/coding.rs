//! From stored texels to values that a filter with any weights can sum, and back.
//!
//! Where colour is weighted by alpha, a transparent texel gets a tiny weight in place of none.
//! Among its like it then gives the plain filtered colour, and beside a visible one it is lost in
//! rounding. The sums stay linear, which the box filter's choice between the two would not be.

use bytemuck::NoUninit;

use crate::bytes::{byte_to_float, permute};
use crate::float::{Float, ROUND, exp2i, reciprocal, saturate};
use crate::srgb::{Lookup, encode_8};
use crate::storage::{Raw, Sample, Storage};
use crate::texel::Texel;
use crate::transfer::Transfer;

/// Hidden colour counts as black past this size, or if it is NaN: it would not be lost in rounding.
const HIDDEN_LIMIT: f32 = exp2i(20);

/// What is done about alpha, before and after the filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AlphaSteps {
    /// Colour is multiplied by alpha before it.
    pub multiply: bool,
    /// Colour is divided by alpha after it.
    pub divide: bool,
    /// Alpha is 1 in the end, whatever the filter made of it.
    pub opaque: bool,
}

/// Reads texels. Fields that are constants fold away.
#[derive(Clone, Copy, Debug, PartialEq, NoUninit)]
#[repr(C)]
pub struct Decoder {
    /// The layout that is read.
    pub storage: Storage,
    /// The curve of its colour.
    pub transfer: Transfer,
    weighs: u32,
    /// The weight of an opaque texel.
    unit: f32,
    /// The weight of a transparent one.
    hidden: f32,
}

/// Writes texels. Fields that are constants fold away.
#[derive(Clone, Copy, Debug, PartialEq, NoUninit)]
#[repr(C)]
pub struct Encoder {
    /// The layout that is written.
    pub storage: Storage,
    /// The curve of its colour.
    pub transfer: Transfer,
    divides: u32,
    color_scale: f32,
    alpha_scale: f32,
    alpha_offset: f32,
    /// Transparent texels alone never add up to this.
    floor: f32,
}

/// The two ends of a filter. Colour is multiplied by `gain` on its way out.
pub fn codec(
    source: (Storage, Transfer),
    target: (Storage, Transfer),
    alpha: AlphaSteps,
    gain: f32,
) -> (Decoder, Encoder) {
    // Integers leave room above, which keeps hidden colour clear of the subnormals.
    let (unit, hidden) = match alpha.multiply {
        true if source.0.sample.is_float() => (1.0, exp2i(-96)),
        true => (exp2i(46), exp2i(-60)),
        false => (1.0, 0.0),
    };
    let hidden = if alpha.divide { hidden } else { 0.0 };
    let decoder = Decoder {
        storage: source.0,
        transfer: source.1,
        weighs: alpha.multiply.into(),
        unit,
        hidden,
    };
    let encoder = Encoder {
        storage: target.0,
        transfer: target.1,
        divides: alpha.divide.into(),
        color_scale: if alpha.divide { gain } else { gain / unit },
        alpha_scale: if alpha.opaque { 0.0 } else { 1.0 / unit },
        alpha_offset: if alpha.opaque { 1.0 } else { 0.0 },
        floor: hidden * HIDDEN_LIMIT * 16.0,
    };
    (decoder, encoder)
}

impl Decoder {
    /// Reads the sums that an earlier pass left, as they are.
    pub const CARRY: Self = Self {
        storage: Storage::RGBA32F,
        transfer: Transfer::LINEAR,
        weighs: 0,
        unit: 1.0,
        hidden: 0.0,
    };

    /// The same, with a format that the compiler can see.
    #[inline(always)]
    pub fn of(self, storage: Storage, transfer: Transfer) -> Self {
        Self { storage, transfer, ..self }
    }

    /// A stored texel, ready to be summed. `tables` are read for 8-bit sRGB RGBA alone.
    #[inline(always)]
    pub fn decode(self, tables: impl Lookup, raw: Raw) -> Texel {
        let texel = self.light(tables, raw);
        if self.weighs() { self.weigh(texel) } else { texel }
    }

    /// The first step of decoding.
    #[inline(always)]
    pub fn light(self, tables: impl Lookup, raw: Raw) -> Texel {
        let (word, code) = (raw[0], |channel| byte_to_float(raw[0], channel) * (1.0 / 255.0));
        let light = |channel| tables.light(word, channel);
        match (self.storage, self.transfer) {
            (Storage::RGBA8, Transfer::SRGB) => Texel::new(light(0), light(1), light(2), code(3)),
            (Storage::RGBA8, transfer) => {
                transfer.decode(Texel::new(code(0), code(1), code(2), code(3)))
            }
            (storage, transfer) => transfer.decode(storage.unpack(raw)),
        }
    }

    /// Whether colour is weighted by alpha.
    #[inline(always)]
    pub fn weighs(self) -> bool {
        self.weighs != 0
    }

    /// The last step of decoding, if so.
    #[inline(always)]
    pub fn weigh(self, Texel { rgb, alpha }: Texel) -> Texel {
        if !self.storage.sample.is_float() {
            let alpha = alpha.fma(self.unit, self.hidden);
            return Texel { rgb, alpha }.map_rgb(|color| color * alpha);
        }
        // Alpha that is negative or NaN counts as none.
        let visible = alpha > 0.0;
        let alpha = if visible { alpha } else { self.hidden };
        let counts = |color: f32| visible | (color.abs() <= HIDDEN_LIMIT);
        Texel { rgb, alpha }.map_rgb(|color| if counts(color) { color * alpha } else { 0.0 })
    }
}

impl Encoder {
    /// The same, with a format that the compiler can see.
    #[inline(always)]
    pub fn of(self, storage: Storage, transfer: Transfer) -> Self {
        Self { storage, transfer, ..self }
    }

    /// Whether it stores sums as they are, so that [`Decoder::CARRY`] can read them back.
    pub fn stores_sums(self) -> bool {
        (self.storage, self.transfer, self.divides) == (Storage::RGBA32F, Transfer::LINEAR, 0)
            && (self.color_scale, self.alpha_scale) == (1.0, 1.0)
    }

    /// Stores sums. `tables` are read for 8-bit sRGB RGBA alone.
    #[inline(always)]
    pub fn encode(self, tables: impl Lookup, sums: Texel) -> Raw {
        self.store(tables, if self.divides() { self.divide(sums) } else { self.scale(sums) })
    }

    /// Whether colour is divided by alpha.
    #[inline(always)]
    pub fn divides(self) -> bool {
        self.divides != 0
    }

    /// The first step of encoding, if so.
    ///
    /// A negative alpha, which is a lobe of the filter, is divided out as well: that gives the
    /// colour of the visible texels nearby, and so no dark rim.
    #[inline(always)]
    pub fn divide(self, sums: Texel) -> Texel {
        let inverse = match self.storage.sample {
            Sample::U8 => reciprocal::<2>(sums.alpha),
            _ => reciprocal::<3>(sums.alpha),
        };
        let scale = if sums.alpha.abs() > exp2i(-124) { inverse * self.color_scale } else { 0.0 };
        let scaled = Self { color_scale: scale, ..self }.scale(sums);
        if !self.storage.sample.is_float() {
            return scaled;
        }
        // A float would show what transparent texels add to a sum that is otherwise zero.
        let (clear, Texel { rgb, alpha }) = (sums.alpha.abs() < self.floor, scaled);
        let floor = if clear { 0.0 } else { self.floor };
        let kept = |sum: f32, scaled: f32| if sum.abs() < floor { 0.0 } else { scaled };
        let alpha = if clear { self.alpha_offset } else { alpha };
        Texel::new(kept(sums.rgb.x, rgb.x), kept(sums.rgb.y, rgb.y), kept(sums.rgb.z, rgb.z), alpha)
    }

    /// The first step, if not. Adding zero makes a negative zero positive.
    #[inline(always)]
    pub fn scale(self, sums: Texel) -> Texel {
        let alpha = sums.alpha.fma(self.alpha_scale, self.alpha_offset);
        Texel { alpha, ..sums }.map_rgb(|sum| sum.fma(self.color_scale, 0.0))
    }

    /// The last step.
    #[inline(always)]
    pub fn store(self, tables: impl Lookup, texel: Texel) -> Raw {
        let (Texel { rgb, alpha }, byte) =
            (texel, |value| saturate(value).fma(255.0, ROUND).to_bits());
        let code = |light| encode_8(tables, saturate(light), 1.0);
        let (low, high) = match (self.storage, self.transfer) {
            (Storage::RGBA8, Transfer::SRGB) => (
                permute::<0x51>(code(rgb.x), code(rgb.y)),
                permute::<0x41>(code(rgb.z), byte(alpha)),
            ),
            (Storage::RGBA8, Transfer::LINEAR) => (
                permute::<0x40>(byte(rgb.x), byte(rgb.y)),
                permute::<0x40>(byte(rgb.z), byte(alpha)),
            ),
            (storage, transfer) => return storage.pack(transfer.encode(texel)),
        };
        [permute::<0x5410>(low, high), 0, 0, 0]
    }
}
