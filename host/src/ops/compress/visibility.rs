//! Decides which texels of a chain can be seen, for every encoder.

use oxel_shared::bake::coverage::Coverage;
use oxel_shared::compress::visibility::Visibility;
use oxel_shared::storage::Sample;

use super::options::CompressOptions;
use crate::types::{Alpha, Format, ImageInfo};

/// Returns how alpha weights the error of a chain that was made from the image `content`.
pub fn visibility(content: &ImageInfo, options: &CompressOptions) -> Visibility {
    let format = options.format;
    let stores_alpha = format.has_alpha() && !(format.is_astc() && options.is_normal);
    if !content.has_alpha() || !stores_alpha {
        return Visibility::DATA;
    }
    let visibility = match content.alpha {
        Alpha::Independent => Visibility::DATA,
        Alpha::Premultiply | Alpha::Premultiplied => Visibility::PREMULTIPLIED,
        Alpha::Weighted if options.is_bled || options.alpha_test.is_some() => Visibility::BLED,
        Alpha::Weighted => Visibility::STRAIGHT,
    };
    // These formats decode transparent texels as black, so an alpha channel that holds independent
    // data must not be alpha-tested by default.
    let has_one_alpha_bit = [Format::Bc1, Format::Etc2Rgba1].contains(&format);
    let is_cut_out = has_one_alpha_bit && content.alpha != Alpha::Independent;
    options.alpha_test.or(is_cut_out.then_some(0.5)).map_or(visibility, |threshold| {
        visibility.with_alpha_test(Coverage::new(threshold, Sample::U8).threshold_bin)
    })
}
