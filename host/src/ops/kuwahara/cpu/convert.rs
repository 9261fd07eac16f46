//! Converts rows of stored texels to the filter's working colours, and back.

use oxel_shared::kuwahara::KuwaharaConversion;
use oxel_shared::texel::Texel;

use crate::base::simd::{pack, unpack, vectorised};

/// The number of texels that are written at a time.
const RUN: usize = 256;

vectorised! {
    pub fn read(conversion: KuwaharaConversion, stored: &[u8], colors: &mut [Texel]) {
        unpack_and_prepare(conversion, stored, colors);
        conversion.premultiply(colors);
    }

    fn unpack_and_prepare(conversion: KuwaharaConversion, stored: &[u8], colors: &mut [Texel]) {
        unpack(conversion.source.storage, stored, colors);
        conversion.prepare(colors);
    }

    /// Converts a row of `paint` to the target's format. `source` is the same row of the source
    /// image, which supplies the colour of nearly transparent texels.
    pub fn write(
        conversion: KuwaharaConversion,
        paint: &[Texel],
        source: &[u8],
        stored: &mut [u8],
    ) {
        let [read, written] = [conversion.source, conversion.target]
            .map(|encoding| RUN * encoding.storage.bytes() as usize);
        let mut colors = [Texel::ZERO; RUN];
        let runs = paint.chunks(RUN).zip(source.chunks(read)).zip(stored.chunks_mut(written));
        for ((paint, source), stored) in runs {
            let colors = &mut colors[..paint.len()];
            if conversion.premultiplies() {
                if paint.iter().copied().any(KuwaharaConversion::is_faint) {
                    unpack_and_prepare(conversion, source, colors);
                }
                for (color, &paint) in colors.iter_mut().zip(paint) {
                    *color = KuwaharaConversion::unpremultiply(paint, *color);
                }
            } else {
                colors.copy_from_slice(paint);
            }
            conversion.convert(colors);
            pack(conversion.target.storage, colors, stored);
        }
    }
}
