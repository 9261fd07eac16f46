//! From options to a job with every default filled in.

use std::iter::successors;

use glam::UVec2;
use oxel_shared::kuwahara::{Brush, KuwaharaConversion, PixelEncoding, PyramidLevel};
use oxel_shared::resample::{AlphaSteps, decoder_and_encoder};
use oxel_shared::storage::Storage;
use oxel_shared::transfer::Transfer;

use super::KuwaharaOptions;
use crate::base::Result;
use crate::ops::resample::{Shape, Step};
use crate::types::{Alpha, FileFormat, Filter, ImageInfo};

pub(crate) struct Recipe {
    pub source: ImageInfo,
    pub target: ImageInfo,
    /// The file that can hold the target as it is.
    pub file: Option<FileFormat>,
    pub ends: KuwaharaConversion,
    pub brush: Brush,
    /// The finest first.
    pub stages: Vec<Stage>,
    /// Whether pictures of the levels are wanted.
    pub with_levels: bool,
}

/// A level, and the resampler's part in it.
pub(crate) struct Stage {
    pub level: PyramidLevel,
    /// Makes the coarser level's colour from this one's, if there is one.
    pub reduce: Option<Step>,
    pub smooth: Step,
}

impl Recipe {
    pub fn new(image: ImageInfo, options: &KuwaharaOptions) -> Result<Self> {
        options.check()?;
        image.format.require_filterable()?;
        let source = options.pixels.source(image);
        let mut target = options.pixels.target(source, options.file);
        let end = |info: ImageInfo| PixelEncoding {
            storage: info.format.storage(),
            transfer: info.color.transfer(),
            straight: u32::from(
                source.has_alpha() && matches!(info.alpha, Alpha::Weighted | Alpha::Premultiply),
            ),
        };
        let ends = KuwaharaConversion { source: end(source), target: end(target) };
        target.alpha = target.alpha.within(target.format);
        if let Some(file) = options.file {
            file.require_room(&target)?;
        }

        let KuwaharaOptions { radius, eccentricity, sectors, sharpness, noise, .. } = *options;
        let halve = |size: &UVec2| (size.min_element() > 1).then(|| size / 2);
        let sizes = successors(Some(UVec2::new(source.width, source.height)), halve);
        let sizes = Vec::from_iter(sizes.take(options.levels as usize));
        let stage = |k: usize| Stage::new(k, sizes[k], sizes.get(k + 1).copied(), options);
        Ok(Self {
            source,
            target,
            file: options.file.filter(|file| file.holds(target.format)),
            ends,
            brush: Brush::new(radius, eccentricity, sectors, sharpness, noise),
            stages: (0..sizes.len()).map(stage).collect::<Result<_>>()?,
            with_levels: false,
        })
    }

    /// The pixels of all levels.
    pub fn pixels(&self) -> u64 {
        self.stages.iter().map(|stage| stage.level.pixels()).sum()
    }

    /// The bytes that go to a GPU and come back.
    pub fn transfer_bytes(&self) -> usize {
        (self.source.bytes() + self.target.bytes()) as usize
    }

    /// Whether anything reads the flow of level `k` after it has been painted.
    pub fn keeps_flow(&self, k: usize) -> bool {
        k > 0 || self.with_levels
    }
}

impl Stage {
    fn new(
        k: usize,
        size: UVec2,
        coarse: Option<UVec2>,
        options: &KuwaharaOptions,
    ) -> Result<Self> {
        let wrap = options.pixels.wrap;
        let sides = |size: UVec2| [0, 1].map(|axis| wrap[axis].side(size[axis]));
        let level = PyramidLevel {
            sides: sides(size),
            coarse: coarse.map_or(bytemuck::Zeroable::zeroed(), sides),
            drift: size.to_array().map(|side| (side % 2) as f32 / (2.0 * side as f32)),
            detail: (options.detail * libm::pow(options.detail_growth, k as f64)) as f32,
            threshold: options.detail_threshold as f32,
        };
        let step = |to: UVec2, shape: Shape| {
            let plain = (Storage::RGBA32F, Transfer::LINEAR);
            let alpha = AlphaSteps { multiply: false, divide: false, opaque: false };
            Step::new([size, to], [&shape; 2], wrap, decoder_and_encoder(plain, plain, alpha, 1.0))
        };
        Ok(Self {
            level,
            reduce: coarse.map(|to| step(to, Shape::Scaled(Filter::Lanczos3))).transpose()?,
            smooth: step(size, Shape::gaussian(options.smoothing, 2.0))?,
        })
    }
}
