//! Everything that a back end needs to make one environment map.

use oxel_shared::env::coding::Decoder;
use oxel_shared::env::lights::Lobe;
use oxel_shared::env::sphere::{Rotation, SphereGrid};

use super::lighting::{Lighting, LobeLevel};
use super::options::{EnvOptions, input_grid};
use super::output::Output;
use super::projecting::Projecting;
use crate::base::Result;
use crate::types::{ImageInfo, Prefilter};

/// How an input is read.
#[derive(Clone, Copy)]
pub struct Source {
    pub info: ImageInfo,
    pub grid: SphereGrid,
    pub decoder: Decoder,
    pub rotation: Rotation,
}

impl Source {
    pub fn new(image: ImageInfo, options: &EnvOptions) -> Result<Self> {
        options.check()?;
        let transfer = options.pixels.source(image).color.transfer();
        Ok(Self {
            info: image,
            grid: input_grid(&image)?,
            decoder: Decoder { storage: image.format.storage(), transfer },
            rotation: Rotation::new(options.turns() as f32),
        })
    }
}

/// The work for one input, with every default filled in. The first levels are projected, and the
/// rest are prefiltered.
pub struct Recipe {
    pub(super) source: Source,
    pub(super) output: Output,
    pub(super) projecting: Projecting,
    pub(super) lighting: Option<Lighting>,
}

impl Recipe {
    pub fn new(image: ImageInfo, options: &EnvOptions) -> Result<Self> {
        let source = Source::new(image, options)?;
        let output = Output::new(options.chain_info(image)?, options)?;
        let last = output.written.pyramid.levels - 1;
        let mut projected = Vec::new();
        let mut prefiltered = Vec::new();
        for (number, level) in (0..).zip(output.written.levels()) {
            let grid = if options.is_panorama {
                SphereGrid::panorama(level.width, level.height)
            } else {
                SphereGrid::cube(level.width)
            };
            let roughness = number as f32 / last.max(1) as f32;
            let lobe = match options.prefilter {
                Prefilter::None => None,
                Prefilter::Ggx => (number > 0).then(|| Lobe::ggx(roughness)),
                Prefilter::Charlie => (number > 0).then(|| Lobe::charlie(roughness)),
                Prefilter::Lambert => Some(Lobe::LAMBERT),
            };
            match lobe {
                Some(lobe) => {
                    let (offset, prefilter) = (level.offset as u64, options.prefilter);
                    prefiltered.push(LobeLevel { number, offset, grid, prefilter, lobe });
                }
                None => projected.push(grid),
            }
        }
        Ok(Self {
            projecting: Projecting::new(source.grid, options.turns(), &projected),
            lighting: Lighting::new(source.grid, source.rotation, &prefiltered),
            source,
            output,
        })
    }

    /// Returns the bytes that are copied to a GPU and back.
    pub fn transfer_bytes(&self) -> usize {
        self.source.info.bytes() as usize + self.output.chain.bytes()
    }
}
