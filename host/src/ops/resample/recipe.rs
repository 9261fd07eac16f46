//! From options to a job with every default filled in.

use glam::UVec2;
use oxel_shared::resample::{AlphaSteps, decoder_and_encoder};
use oxel_shared::transfer::Transfer;

use super::{Operation, ResampleOptions, Shape, Size, Step, floor};
use crate::base::{Result, require_within};
use crate::types::{Alpha, FileFormat, Filter, ImageInfo};

pub(crate) struct Recipe {
    pub source: ImageInfo,
    pub target: ImageInfo,
    pub step: Step,
    /// The file that can hold the target as it is.
    pub file: Option<FileFormat>,
}

impl Recipe {
    pub fn new(image: ImageInfo, options: &ResampleOptions) -> Result<Self> {
        options.check()?;
        let source = options.pixels.source(image);
        let from = UVec2::new(source.width, source.height);
        let (to, mut shapes) = options.operation.on(from, &source);
        require_within(to.x, to.y, options.max_pixels)?;
        ImageInfo::new(to.x, to.y, source.format)?;
        let (target, mut alpha) = written_as(source, options);
        let target = ImageInfo { width: to.x, height: to.y, ..target };
        if let Some(file) = options.file {
            file.require_room(&target)?;
        }

        let mut ends = [source, target].map(|end| (end.format.storage(), end.color.transfer()));
        let picks = shapes.iter().all(|shape| shape.picks_texels(from, to));
        if picks && ends[0] == ends[1] && alpha.multiply == alpha.divide {
            // Floats would not survive the way to light and back to the last bit.
            (ends[0].1, ends[1].1) = (Transfer::LINEAR, Transfer::LINEAR);
            (alpha.multiply, alpha.divide) = (false, false);
        }
        let gain = if alpha.divide { normalise(&mut shapes, &mut alpha) } else { 1.0 };
        let codec = decoder_and_encoder(ends[0], ends[1], alpha, gain as f32);
        let mut step = Step::new([from, to], shapes.each_ref(), options.pixels.wrap, codec)?;
        if let Shape::Scaled(filter) = shapes[0]
            && source.is_color()
            && !picks
        {
            step.floor = floor::after(filter, &source, &target);
        }
        let file = options.file.filter(|file| file.holds(target.format));
        Ok(Self { source, target, step, file })
    }

    /// The bytes that go to a GPU and come back.
    pub fn transfer_bytes(&self) -> usize {
        (self.source.bytes() + self.target.bytes()) as usize
    }
}

/// The result's format and meaning, and the way from the source's alpha to its own.
fn written_as(source: ImageInfo, options: &ResampleOptions) -> (ImageInfo, AlphaSteps) {
    let mut target = options.pixels.target(source, options.file);
    let has_alpha = source.format.storage().channels == 4;
    let steps = AlphaSteps {
        multiply: has_alpha && matches!(source.alpha, Alpha::Weighted | Alpha::Premultiply),
        divide: has_alpha && target.alpha == Alpha::Weighted,
        opaque: !source.has_alpha(),
    };
    target.alpha = target.alpha.within(target.format);
    (target, steps)
}

/// Takes the gain out of kernels, to be put back on colour alone. Left in, it would cancel when
/// alpha is divided out.
///
/// Weights that add up to nothing, as an edge detector's do, leave no alpha to divide by. The
/// result is then opaque, and what was transparent counts as black.
fn normalise(shapes: &mut [Shape; 2], alpha: &mut AlphaSteps) -> f64 {
    let mut gain = 1.0;
    for shape in shapes {
        let Shape::Fixed { weights, .. } = shape else { continue };
        let (sum, size) = weights.iter().fold((0.0, 0.0), |(s, a), w| (s + w, a + w.abs()));
        let cancels = sum.abs() <= 1e-4 * size;
        if cancels {
            (alpha.divide, alpha.opaque) = (false, true);
        }
        let scale = if cancels { size.max(1.0) } else { sum };
        weights.iter_mut().for_each(|weight| *weight /= scale);
        gain *= scale;
    }
    gain
}

impl Operation {
    /// The result's size, and the shapes along x and y.
    fn on(&self, from: UVec2, source: &ImageInfo) -> (UVec2, [Shape; 2]) {
        match *self {
            Self::Resize(size, filter) => {
                let to = size.of(from);
                let shape =
                    |axis: usize| Shape::Scaled(filter.chosen(source, to[axis] > from[axis]));
                (to, [shape(0), shape(1)])
            }
            // What lies past 4σ is 0.02 of an 8-bit code.
            Self::Blur(sigma) => (from, [4.0; 2].map(|reach| Shape::gaussian(sigma, reach))),
            Self::Convolve(ref kernels, step) => {
                let shapes = kernels.each_ref().map(|kernel| Shape::fixed(kernel, step.into()));
                ((from / step).max(UVec2::ONE), shapes)
            }
        }
    }
}

impl Shape {
    /// Whether each output is one of the source's texels.
    fn picks_texels(&self, from: UVec2, to: UVec2) -> bool {
        match self {
            Self::Scaled(Filter::Nearest) => true,
            Self::Scaled(filter) => from == to && *filter != Filter::Mitchell,
            Self::Fixed { weights, .. } => weights == &[1.0],
        }
    }
}

impl Size {
    fn of(self, from: UVec2) -> UVec2 {
        let side = |exact: f64| (exact.round() as u32).max(1);
        let times = |length: u32, to: u32, from: u32| {
            side((u64::from(length) * u64::from(to)) as f64 / f64::from(from))
        };
        match self {
            Self::Exact(width, height) => UVec2::new(width, height),
            Self::Width(width) => UVec2::new(width, times(from.y, width, from.x)),
            Self::Height(height) => UVec2::new(times(from.x, height, from.y), height),
            Self::Scale(scale) => {
                from.to_array().map(|length| side(f64::from(length) * scale)).into()
            }
        }
    }
}
