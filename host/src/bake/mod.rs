//! All that [`MipOptions`] come to for an image: the steps before its levels are made, and those after.
//!
//! | Step | For |
//! |---|---|
//! | Prepare | Swizzles, flips, and the z of a two-channel normal |
//! | Shrink | A greatest size |
//! | Levels | Every chain |
//! | Cut-out | Bleeding and coverage |
//! | Finish | Tints, normals that were filtered as floats, and formats that are not filtered in |

pub mod cpu;
pub mod cuda;
mod cutout;
mod swizzle;

use glam::{UVec2, Vec3};
use oxel_shared::bake::arrange::{Arrangement, Pick};
use oxel_shared::bake::bleed;
use oxel_shared::bake::coverage::Coverage;
use oxel_shared::storage::Sample;
pub use swizzle::Swizzle;

use crate::error::require;
use crate::image::Channels;
use crate::options::PixelOptions;
use crate::{
    Alpha, ChainInfo, Filter, Format, ImageInfo, MipOptions, Normal, ResampleOptions, Result, Size,
    Wrap,
};
use crate::{mip, resample};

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
    pub shrink: Option<resample::Recipe>,
    pub levels: mip::Recipe,
    pub cutout: Option<Cutout>,
    /// For each level, unless the levels are the chain as they are.
    pub finish: Vec<Arrangement>,
    pub chain: ChainInfo,
}

#[derive(Clone, Copy)]
pub struct Prepare {
    pub arrangement: Arrangement,
    /// The height of a layer, if each is turned upside down, and otherwise 1.
    pub flip: u32,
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
        let (format, color) = mip::format_of(&swizzled, &pixels, options.filter);
        let most = options.max_size.filter(|&most| width.max(height / count) > most);
        let normals = options
            .normal
            .map(|_| normals_format(&swizzled, format, most.is_some(), options.filter));
        let working = normals.unwrap_or(format.filtered_as());

        let prepare = Prepare::new(source, swizzled, normals, format, options);
        let mut image = prepare.map_or(swizzled, |prepare| prepare.target);
        let layer = ImageInfo { height: height / count, ..image };
        let shrink = most.map(|most| shrinking(layer, most, options)).transpose()?;
        if let Some(resample::Recipe { target, .. }) = shrink {
            image = ImageInfo { width: target.width, height: target.height * count, ..image };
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
        let first_renormalised =
            (normals == Some(Format::Rgba32F)).then_some(most.is_none().into());
        Ok(Self {
            source,
            prepare,
            shrink,
            levels: mip::Recipe::new(image, levels, options.filter, pixels.wrap, is_normals),
            cutout: cuts_out.then(|| Cutout::new(&levels, format, options)).transpose()?,
            finish: finishing(&chain, working, options.tints, first_renormalised),
            chain,
        })
    }

    /// Whether making the levels is all that it does.
    pub fn is_plain(&self) -> bool {
        self.reads_the_source() && self.cutout.is_none() && self.finish.is_empty()
    }

    /// Whether the levels are made straight from the source.
    fn reads_the_source(&self) -> bool {
        self.prepare.is_none() && self.shrink.is_none()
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
    /// The way from `source` to `swizzled`, for a chain in `format`, unless they are the same. Normals go
    /// straight to the format that they are filtered in.
    fn new(
        source: ImageInfo,
        swizzled: ImageInfo,
        normals: Option<Format>,
        format: Format,
        options: &MipOptions,
    ) -> Option<Self> {
        let picks = options.picks();
        let has_two = [swizzled.format, format].iter().any(|format| format.storage().channels == 2);
        let lacks_z = has_two || [Pick::ZERO, Pick::ONE].contains(&picks[2]);
        let completes = options.normal.is_some_and(|normal| normal == Normal::Xy || lacks_z);
        let target = ImageInfo { format: normals.unwrap_or(swizzled.format), ..swizzled };
        let plain = Arrangement::between(source.format.storage(), target.format.storage());
        (picks != Pick::RGBA || options.flips_y || completes).then(|| Self {
            arrangement: Arrangement { picks, completes: completes.into(), ..plain },
            flip: if options.flips_y { source.height / options.layers.count() } else { 1 },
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
fn normals_format(image: &ImageInfo, format: Format, shrinks: bool, filter: Filter) -> Format {
    let in_bytes =
        [image.format, format].iter().all(|format| format.storage().sample == Sample::U8);
    let is_plain = filter == Filter::Box && !shrinks && image.alpha == Alpha::Independent;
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
        file: image.file.map(|_| Channels { grey, opaque }),
        ..image
    }
}

/// Takes a layer's longer side down to `most`, and keeps its format and meaning.
fn shrinking(layer: ImageInfo, most: u32, options: &MipOptions) -> Result<resample::Recipe> {
    let size = if layer.width >= layer.height { Size::Width(most) } else { Size::Height(most) };
    let PixelOptions { wrap: [x, y], .. } = options.pixels;
    let alpha = if layer.alpha == Alpha::Premultiply { Alpha::Weighted } else { layer.alpha };
    let resize = ResampleOptions::resize(size, options.filter).wrap(x, y).alpha(alpha);
    resample::Recipe::new(layer, &resize.max_pixels(u64::MAX))
}
