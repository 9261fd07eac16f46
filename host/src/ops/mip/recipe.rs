//! The settings for making a chain's levels, with every default filled in.

use oxel_shared::convert::{Conversion, Weighting};

use crate::types::{Alpha, ChainInfo, Filter, ImageInfo, Wrap};

/// Everything that a back end needs to make the levels.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub source: ImageInfo,
    pub chain: ChainInfo,
    pub conversion: Conversion,
    pub filter: Filter,
    pub wrap: [Wrap; 2],
    /// Whether the source and the chain both hold 8-bit normals, and the filter is the box.
    pub is_normals: bool,
}

impl Recipe {
    pub fn new(
        source: ImageInfo,
        chain: ChainInfo,
        filter: Filter,
        wrap: [Wrap; 2],
        is_normals: bool,
    ) -> Self {
        let weighting = match source.alpha {
            _ if source.format.storage().channels < 4 => Weighting::None,
            Alpha::Weighted => Weighting::MultiplyAndDivide,
            Alpha::Premultiply => Weighting::Multiply,
            Alpha::Premultiplied | Alpha::Independent => Weighting::None,
        };
        let conversion = Conversion {
            source: source.format.storage(),
            target: chain.format.storage(),
            source_transfer: source.color.transfer(),
            target_transfer: chain.color.transfer(),
            weighting,
        };
        Self { source, chain, conversion, filter, wrap, is_normals }
    }

    /// Returns whether the resampler makes the levels after level 0.
    pub fn is_filtered(&self) -> bool {
        self.filter != Filter::Box && !self.filter.is_min_max()
    }

    /// Returns whether the levels are filtered across the edges of a cube's faces.
    pub fn crosses_edges(&self) -> bool {
        self.chain.layers.is_cube() && self.filter.passes_edges()
    }
}
