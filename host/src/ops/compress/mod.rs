//! Block compression of a finished chain. Each family of formats has its own encoder module.

mod bc;
mod options;
mod plan;

use oxel_shared::compress::BcFormat;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

pub use self::options::{CompressOptions, Quality};
pub use self::plan::{CompressPlan, make_on_gpu};
use super::arrange::ArrangeLevels;
use super::stage::{ChainStage, Pipeline};
use crate::base::format::UNORM;
use crate::base::{Error, Result, require, simd};
use crate::types::{BlockFormat, ChainInfo, Color, Format, ImageInfo};

/// Returns the stage that encodes `target` from a chain in its working format. `content` describes
/// the image that the chain was made from, whose alpha mode tells which texels can be seen.
pub fn encoder(
    content: &ImageInfo,
    target: ChainInfo,
    options: &CompressOptions,
) -> Result<Box<dyn ChainStage>> {
    options.check()?;
    let format = options.format;
    if content.format.is_float() && format.row().range == UNORM && !options.clamps {
        return Err(Error::OutOfRange(format));
    }
    let bc = |bc_format| Box::new(bc::BcEncoder::new(bc_format, content, target, options));
    Ok(match format.block_format().expect("`check` has refused any other format") {
        BlockFormat::Bc1 => bc(BcFormat::Bc1),
        BlockFormat::Bc3 => bc(BcFormat::Bc3),
        BlockFormat::Bc4 => bc(BcFormat::Bc4),
        BlockFormat::Bc5 => bc(BcFormat::Bc5),
        BlockFormat::Bc7 => bc(BcFormat::Bc7),
    })
}

/// The compression of one chain, with every default filled in.
pub struct Recipe {
    pub source: ChainInfo,
    pub target: ChainInfo,
    pub pipeline: Pipeline,
}

impl Recipe {
    pub fn new(source: ChainInfo, options: &CompressOptions) -> Result<Self> {
        let format = options.format;
        require!(
            source.format == source.format.working(),
            "a plan cannot compress a chain of {}: use Device::compress, which decodes it first",
            source.format
        );
        // A format with no sRGB form holds data, so the stored values are kept and the tag is not.
        let color = if format.row().has_srgb { source.color } else { Color::Linear };
        let target = ChainInfo { format, color, alpha: source.alpha.for_format(format), ..source };
        let mut stages = vec![encoder(&source.image(0), target, options)?];
        if source.format != format.working() {
            let swizzle_pass = format.working().swizzle_from(source.format);
            let swizzle_passes = vec![swizzle_pass; source.levels().len()];
            stages.insert(0, Box::new(ArrangeLevels { swizzle_passes, target: target.decoded() }));
        }
        Ok(Self { source, target, pipeline: Pipeline(stages) })
    }

    /// Returns the bytes that are copied to a GPU and back.
    pub fn transfer_bytes(&self) -> usize {
        self.source.bytes() + self.target.bytes()
    }
}

/// Returns whether every value in `rows`, which are in the plain `format`, is from 0 to 1.
pub fn is_in_unit_range<'a>(format: Format, rows: impl ParallelIterator<Item = &'a [u8]>) -> bool {
    let check_row = |texels: &mut Vec<Texel>, row: &[u8]| {
        texels.resize(row.len() / format.bytes_per_pixel(), Texel::ZERO);
        simd::unpack(format.storage(), row, texels);
        bytemuck::cast_slice(texels).iter().all(|value: &f32| (0.0..=1.0).contains(value))
    };
    !format.is_float() || rows.map_init(Vec::new, check_row).all(|is_in_range| is_in_range)
}
