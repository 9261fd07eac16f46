//! Block compression of a finished chain. Each family of formats has its own encoder module.

mod astc;
mod bc;
mod bc6h;
mod etc;
mod etc1s;
mod kernel;
mod options;
mod plan;
mod planes;
mod range;
mod rdo;
mod runs;
mod scratch;
mod uastc;
mod visibility;

use oxel_shared::bake::arrange::SwizzlePass;
use oxel_shared::compress::BcFormat;
use oxel_shared::compress::etc::EtcFormat;

pub use self::options::{CompressOptions, DEFAULT_RDO, Quality, default_rdo, require_rdo_strength};
pub use self::plan::{CompressPlan, make_on_gpu};
pub use self::range::{
    can_have_transparency, has_transparency, is_in_unit_range, signed_if_needed,
};
use super::arrange::ArrangeLevels;
use super::stage::{ChainStage, Pipeline};
use crate::base::{Error, Result, require};
use crate::types::{BlockFormat, ChainInfo, Color, Format, ImageInfo};

/// Returns the stage that encodes `target` from a chain in its working format, or for `EacRg` also
/// in `Rg8` or `Rgba8`. `content` describes the image that the chain was made from, whose alpha
/// mode tells which texels can be seen.
pub fn encoder(
    content: &ImageInfo,
    target: ChainInfo,
    options: &CompressOptions,
) -> Result<Box<dyn ChainStage>> {
    options.check()?;
    let format = options.format;
    require_range(content.format, options)?;
    let bc = |bc_format| Box::new(bc::BcEncoder::new(bc_format, content, target, options));
    let bc6h = |is_signed| Box::new(bc6h::Bc6hEncoder::new(is_signed, target, options.quality));
    let etc = |etc_format| Box::new(etc::EtcEncoder::new(etc_format, content, target, options));
    let fit: Box<dyn ChainStage> =
        match format.block_format().expect("`check` has refused any other format") {
            BlockFormat::Bc1 => bc(BcFormat::Bc1),
            BlockFormat::Bc3 => bc(BcFormat::Bc3),
            BlockFormat::Bc4 => bc(BcFormat::Bc4),
            BlockFormat::Bc5 => bc(BcFormat::Bc5),
            BlockFormat::Bc6h => bc6h(false),
            BlockFormat::Bc6hSigned => bc6h(true),
            BlockFormat::Bc7 => bc(BcFormat::Bc7),
            BlockFormat::Etc2Rgb => etc(EtcFormat::Rgb),
            BlockFormat::Etc2Rgba1 => etc(EtcFormat::Rgba1),
            BlockFormat::Etc2Rgba => etc(EtcFormat::Rgba),
            BlockFormat::EacR => etc(EtcFormat::R11),
            BlockFormat::EacRg => etc(EtcFormat::Rg11),
            // ASTC's block size is a run-time value, so one encoder serves every size.
            BlockFormat::Astc => Box::new(astc::AstcEncoder::new(content, target, options)),
            BlockFormat::Uastc => Box::new(uastc::UastcEncoder::new(content, target, options)),
            BlockFormat::Etc1s => Box::new(etc1s::Etc1sEncoder::new(content, target, options)),
        };
    let mut stage = rdo::Optimizer::wrap(fit, content, options);
    if format == Format::Uastc {
        stage = Box::new(uastc::UastcHints::new(stage, options.quality));
    }
    Ok(stage)
}

/// Refuses floats that the format may not hold.
fn require_range(source: Format, options: &CompressOptions) -> Result<()> {
    if source.is_float() && options.checks_range() {
        return Err(Error::OutOfRange(options.format));
    }
    Ok(())
}

/// The compression or conversion of one chain, with every default filled in.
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
        // Colour is decoded to linear values for a format with no sRGB form. Data keeps its stored
        // values.
        let stored = if options.holds_color() { source.color } else { Color::Linear };
        let (decoded, color) =
            if format.row().has_srgb { (Color::Linear, stored) } else { (stored, Color::Linear) };
        let target = ChainInfo { format, color, alpha: source.alpha.for_format(format), ..source };
        let target = target.for_content(options.is_normal, source.channels() == 2);
        let mut stages = Vec::new();
        if format.is_compressed() {
            stages.push(encoder(&source.image(0), target, options)?);
        } else {
            require_range(source.format, options)?;
        }
        if stages.is_empty() || source.format != format.working() || decoded != Color::Linear {
            let conversion = format.decoded().swizzle_from(source.format);
            let swizzle_pass = SwizzlePass { decodes: decoded.transfer(), ..conversion };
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
