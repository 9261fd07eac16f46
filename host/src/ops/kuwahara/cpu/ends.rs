//! Rows from stored texels to the filter's colours, and back.

use oxel_shared::kuwahara::KuwaharaConversion;
use oxel_shared::texel::Texel;

use crate::base::simd::{pack, unpack, vectorised};

/// The texels that are written at a time.
const RUN: usize = 256;

vectorised! {
    pub fn read(ends: KuwaharaConversion, stored: &[u8], colors: &mut [Texel]) {
        admit(ends, stored, colors);
        ends.premultiply(colors);
    }

    fn admit(ends: KuwaharaConversion, stored: &[u8], colors: &mut [Texel]) {
        unpack(ends.source.storage, stored, colors);
        ends.prepare(colors);
    }

    /// `source` is the same row of the image that was read.
    pub fn write(ends: KuwaharaConversion, paint: &[Texel], source: &[u8], stored: &mut [u8]) {
        let [read, written] = [ends.source, ends.target].map(|end| RUN * end.storage.bytes() as usize);
        let mut colors = [Texel::ZERO; RUN];
        for ((paint, source), stored) in paint.chunks(RUN).zip(source.chunks(read)).zip(stored.chunks_mut(written)) {
            let colors = &mut colors[..paint.len()];
            if ends.premultiplies() {
                if paint.iter().copied().any(KuwaharaConversion::is_faint) {
                    admit(ends, source, colors);
                }
                for (color, &paint) in colors.iter_mut().zip(paint) {
                    *color = KuwaharaConversion::unpremultiply(paint, *color);
                }
            } else {
                colors.copy_from_slice(paint);
            }
            ends.convert(colors);
            pack(ends.target.storage, colors, stored);
        }
    }
}
