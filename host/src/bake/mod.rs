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
/// The most texels in a layer of a cut-out, whose tiles are counted in 32 bits.
const MAX_CUTOUT: u64 = 1 << 32;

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
        let (count, ImageInfo { width, height, .. }) = (options.layers.count(), source);
        require!(
            height.is_multiple_of(count),
            "{height} rows cannot be {count} layers of one size"
        );
        options.layers.require_size(width, height / count)?;

        let pixels = options.pixels_for(source.format);
        let mut picks = options.swizzle.0;
        if options.flips_green {
            picks[1] = picks[1].inverted();
        }
        let mut image = swizzled(pixels.source(source), picks);
        let (channels, has_alpha) = (image.format.storage().channels, image.has_alpha());
        require!(
            options.normal.is_none() || !image.is_grey(),
            "it is grey, and so is no normal map"
        );
        let (format, color) = mip::format_of(&image, &pixels, options.filter);
        let alpha = image.alpha.applied().within(format);

        let layer = UVec2::new(width, height / count);
        let most = options.max_size.filter(|&most| layer.max_element() > most);
        let in_bytes =
            [image.format, format].map(|format| format.storage().sample) == [Sample::U8; 2];
        let is_plain =
            options.filter == Filter::Box && most.is_none() && image.alpha == Alpha::Independent;
        let (normals_in_bytes, normals_in_floats) = match options.normal {
            None => (false, false),
            Some(_) => (in_bytes && is_plain, !(in_bytes && is_plain)),
        };
        let working = match () {
            _ if normals_in_bytes => Format::Rgba8,
            _ if normals_in_floats => Format::Rgba32F,
            _ => format.filtered_as(),
        };

        let lacks_z = channels == 2
            || format.storage().channels == 2
            || [Pick::ZERO, Pick::ONE].contains(&picks[2]);
        let completes = options.normal.is_some_and(|normal| normal == Normal::Xy || lacks_z);
        let mut prepare = None;
        if picks != Pick::RGBA || options.flips_y || completes {
            image.format = if options.normal.is_some() { working } else { image.format };
            let arrangement = Arrangement::between(source.format.storage(), image.format.storage());
            let arrangement = Arrangement { picks, completes: completes.into(), ..arrangement };
            prepare = Some(Prepare {
                arrangement,
                flip: if options.flips_y { layer.y } else { 1 },
                target: image,
            });
        }
        let shrink = most
            .map(|most| shrinking(ImageInfo { height: layer.y, ..image }, most, options))
            .transpose()?;
        if let Some(resample::Recipe { target, .. }) = shrink {
            image = ImageInfo { width: target.width, height: target.height * count, ..image };
        }

        let pyramid = options.pyramid_of(UVec2::new(image.width, image.height / count));
        let (layers, is_bottom_up, file) = (options.layers, options.flips_y, image.file);
        let chain = ChainInfo { pyramid, layers, format, color, alpha, is_bottom_up, file };
        let levels = ChainInfo { format: working, ..chain };
        let levels = mip::Recipe::new(image, levels, options.filter, pixels.wrap, normals_in_bytes);

        let finish = |level: u32| Arrangement {
            renormalises: (normals_in_floats && (level > 0 || shrink.is_some())).into(),
            tints: options.tints.into(),
            tint: Vec3::from(TINTS[level as usize % TINTS.len()]),
            is_premultiplied: (alpha == Alpha::Premultiplied).into(),
            ..format.arranged_from(working)
        };
        let finishes = options.tints || normals_in_floats || working != format;
        let finish = (0..if finishes { pyramid.levels } else { 0 }).map(finish).collect();
        let cuts_out = has_alpha && (options.bleeds || options.coverage.is_some());
        let cutout = cuts_out.then(|| Cutout::new(&levels.chain, format, options)).transpose()?;
        Ok(Self { source, prepare, shrink, levels, cutout, finish, chain })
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

impl Cutout {
    fn new(levels: &ChainInfo, format: Format, options: &MipOptions) -> Result<Self> {
        let ChainInfo { pyramid, alpha, .. } = *levels;
        require!(format.has_alpha(), "bleeding and coverage need alpha, which {format} lacks");
        require!(
            alpha != Alpha::Premultiplied,
            "bleeding and coverage need straight alpha, not premultiplied"
        );
        require!(
            pyramid.area(0) <= MAX_CUTOUT,
            "bleeding and coverage take layers of up to 2^32 pixels"
        );
        let repeats = options.pixels.wrap.map(|wrap| u32::from(wrap == Wrap::Repeat)).into();
        let threshold = options.coverage.filter(|_| pyramid.levels > 1);
        Ok(Self {
            chain: bleed::Chain { pyramid, sample: levels.format.storage().sample, repeats },
            coverage: threshold.map(|threshold| Coverage::new(threshold, format.storage().sample)),
        })
    }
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
