//! All that [`MipOptions`] come to for an image: the steps before its levels are made, and those
//! after.
//!
//! | Step | For |
//! |---|---|
//! | Prepare | Swizzles, flips, padding, and the z of a two-channel normal |
//! | Resize | A greatest size, or one of whole blocks |
//! | Levels | Every chain |
//! | Cut-out | Bleeding and coverage |
//! | Finish | Tints, normals that were filtered as floats, and formats that are not filtered in |
//! | Compress | Formats of blocks |

pub mod cpu;
pub mod cuda;
mod cutout;
mod sizing;
mod swizzle;

use glam::{UVec2, Vec3};
use oxel_shared::bake::arrange::{Arrangement, Pick, RowOrder};
use oxel_shared::bake::bleed;
use oxel_shared::bake::coverage::Coverage;
use oxel_shared::compress::Settings;
use oxel_shared::storage::Sample;
pub use swizzle::Swizzle;

use self::sizing::Sizing;
use crate::error::require;
use crate::image::Channels;
use crate::{Alpha, ChainInfo, Filter, Format, ImageInfo, MipOptions, Normal, Result, Wrap};
use crate::{compress, mip, resample};

/// The levels take these in turn. Their reds differ, for a format of one channel.
const TINTS: [[f32; 3]; 6] = [
    [1.0, 0.0, 0.0],
    [0.0, 0.8, 0.0],
    [0.2, 0.2, 1.0],
    [0.8, 0.8, 0.0],
    [0.6, 0.0, 1.0],
    [0.4, 1.0, 1.0],
];

pub struct Bake {
    pub source: ImageInfo,
    pub prepare: Option<Prepare>,
    /// For one layer.
    pub resize: Option<resample::Recipe>,
    pub levels: mip::Recipe,
    pub cutout: Option<Cutout>,
    /// For each level, unless the levels are the chain's texels as they are.
    pub finish: Vec<Arrangement>,
    pub compress: Option<Settings>,
    pub chain: ChainInfo,
}

#[derive(Clone, Copy)]
pub struct Prepare {
    pub arrangement: Arrangement,
    pub rows: RowOrder,
    pub target: ImageInfo,
}

#[derive(Clone, Copy)]
pub struct Cutout {
    pub chain: bleed::Chain,
    pub coverage: Option<Coverage>,
}

impl Bake {
    pub fn new(source: ImageInfo, options: &MipOptions) -> Result<Self> {
        options.check()?;
        source.format.require_filterable()?;
        let (layers, ImageInfo { width, height, .. }) = (options.layers, source);
        let count = layers.count();
        require!(
            height.is_multiple_of(count),
            "{height} rows cannot be {count} layers of one size"
        );
        layers.require_size(width, height / count)?;

        let pixels = options.pixels_for(source.format);
        let swizzled = swizzled(pixels.source(source), options.picks());
        require!(
            options.normal.is_none() || !swizzled.is_grey(),
            "it is grey, and so is no normal map"
        );
        let options = &options.clone().filter(options.filter.chosen(&swizzled, false));
        let (format, color) = mip::format_of(&swizzled, &pixels, options.filter);
        let sizing = Sizing::new(UVec2::new(width, height / count), options)?;
        let resizes = matches!(sizing, Sizing::Resized(_));
        let normals =
            options.normal.map(|_| normals_format(&swizzled, format, resizes, options.filter));
        let working = normals.unwrap_or(format.filtered_as());

        let prepared = sizing
            .padded(ImageInfo { format: normals.unwrap_or(swizzled.format), ..swizzled }, count)?;
        let prepare = Prepare::new(source, swizzled.format, prepared, format, options);
        let mut image = prepare.map_or(swizzled, |prepare| prepare.target);
        let resize = sizing.resizing(ImageInfo { height: height / count, ..image }, options)?;
        if let Some(resample::Recipe { target, .. }) = resize {
            image = image.resized(target.width, target.height.saturating_mul(count))?;
        }

        let chain = ChainInfo {
            pyramid: options.pyramid_of(UVec2::new(image.width, image.height / count)),
            layers,
            format,
            color,
            alpha: image.alpha.applied().within(format),
            is_bottom_up: options.flips_y,
            file: image.file.map(|file| Channels { grey: file.grey && !options.tints, ..file }),
        };
        let (levels, is_normals) =
            (ChainInfo { format: working, ..chain }, normals == Some(Format::Rgba8));
        let cuts_out = swizzled.has_alpha() && (options.bleeds || options.coverage.is_some());
        let first_renormalised = (normals == Some(Format::Rgba32F)).then_some((!resizes).into());
        Ok(Self {
            source,
            prepare,
            resize,
            levels: mip::Recipe::new(image, levels, options.filter, pixels.wrap, is_normals),
            cutout: cuts_out.then(|| Cutout::new(&levels, format, options)).transpose()?,
            finish: finishing(&chain.decoded(), working, options.tints, first_renormalised),
            compress: compress::settings(&swizzled, format, options)?,
            chain,
        })
    }

    /// Whether making the levels is all that it does.
    pub fn is_plain(&self) -> bool {
        self.reads_the_source() && self.cutout.is_none() && self.ends_with_the_levels()
    }

    /// Whether the levels are made straight from the source.
    fn reads_the_source(&self) -> bool {
        self.prepare.is_none() && self.resize.is_none()
    }

    /// Whether the levels are made straight into the chain.
    fn ends_with_the_levels(&self) -> bool {
        self.finish.is_empty() && self.compress.is_none()
    }

    /// Whether level 0 is the source, bit for bit.
    fn keeps_base(&self) -> bool {
        self.is_plain() && self.levels.conversion.is_identity()
    }

    /// The bytes that go to a GPU and come back.
    pub fn transfer_bytes(&self) -> usize {
        self.source.bytes() as usize
            + if self.keeps_base() { self.chain.lower_bytes() } else { self.chain.bytes() }
    }
}

impl Prepare {
    /// The way from `source` to `target`, for a chain in `format`, unless the levels can do
    /// without. The swizzle leaves it in `swizzled`, but normals go straight to the format that
    /// they are filtered in.
    fn new(
        source: ImageInfo,
        swizzled: Format,
        target: ImageInfo,
        format: Format,
        options: &MipOptions,
    ) -> Option<Self> {
        let picks = options.picks();
        let has_two = [swizzled, format].iter().any(|format| format.storage().channels == 2);
        let lacks_z = has_two || [Pick::ZERO, Pick::ONE].contains(&picks[2]);
        let completes = options.normal.is_some_and(|normal| normal == Normal::Xy || lacks_z);
        let plain = Arrangement::between(source.format.storage(), target.format.storage());
        let [from, to] = [source, target].map(|image| image.height / options.layers.count());
        let pads = (source.width, from) != (target.width, to);
        (picks != Pick::RGBA || options.flips_y || completes || pads).then(|| Self {
            arrangement: Arrangement { picks, completes: completes.into(), ..plain },
            rows: RowOrder { from, to, flips: options.flips_y.into() },
            target,
        })
    }
}

impl Cutout {
    fn new(levels: &ChainInfo, format: Format, options: &MipOptions) -> Result<Self> {
        let ChainInfo { pyramid, alpha, .. } = *levels;
        require!(format.has_alpha(), "bleeding and coverage need alpha, which {format} lacks");
        require!(
            alpha != Alpha::Premultiplied,
            "bleeding and coverage need straight alpha, not premultiplied"
        );
        let repeats = options.pixels.wrap.map(|wrap| u32::from(wrap == Wrap::Repeat)).into();
        let threshold = options.coverage.filter(|_| pyramid.levels > 1);
        Ok(Self {
            chain: bleed::Chain { pyramid, sample: levels.format.storage().sample, repeats },
            coverage: threshold.map(|threshold| Coverage::new(threshold, format.storage().sample)),
        })
    }
}

/// What normals are filtered in. The common case has a codec of its own, and the rest are
/// renormalised from floats.
fn normals_format(image: &ImageInfo, format: Format, resizes: bool, filter: Filter) -> Format {
    let in_bytes =
        [image.format, format].iter().all(|format| format.storage().sample == Sample::U8);
    let is_plain = filter == Filter::Box && !resizes && image.alpha == Alpha::Independent;
    if in_bytes && is_plain { Format::Rgba8 } else { Format::Rgba32F }
}

/// The way to each level of `chain` from one in `working`, or none if they are the same.
fn finishing(
    chain: &ChainInfo,
    working: Format,
    tints: bool,
    first_renormalised: Option<u32>,
) -> Vec<Arrangement> {
    if working == chain.format && !tints && first_renormalised.is_none() {
        return Vec::new();
    }
    let finish = |level: u32| Arrangement {
        renormalises: first_renormalised.is_some_and(|first| level >= first).into(),
        tints: tints.into(),
        tint: Vec3::from(TINTS[level as usize % TINTS.len()]),
        is_premultiplied: (chain.alpha == Alpha::Premultiplied).into(),
        ..chain.format.arranged_from(working)
    };
    (0..chain.pyramid.levels).map(finish).collect()
}

/// `image` after a swizzle, with no more channels than it had unless it needs them.
fn swizzled(image: ImageInfo, picks: [Pick; 4]) -> ImageInfo {
    let ([red, green, blue, alpha], channels) = (Pick::RGBA, image.format.storage().channels);
    let [green, blue] = if image.is_grey() {
        [red; 2]
    } else {
        [green, if channels == 2 { Pick::ZERO } else { blue }]
    };
    let held = [red, green, blue, if image.has_alpha() { alpha } else { Pick::ONE }];
    let [red, green, blue, alpha] = picks.map(|pick| pick.after(held));
    let (grey, opaque) = (red == green && green == blue, alpha == Pick::ONE);
    let fits = opaque && if channels == 1 { grey } else { blue == Pick::ZERO };
    ImageInfo {
        format: if fits { image.format } else { image.format.with_four_channels() },
        file: image.file.map(|file| Channels { grey, opaque, ..file }),
        ..image
    }
}
