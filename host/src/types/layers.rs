//! Arrays and cube maps.

use std::fmt;

pub use oxel_shared::cube::FACES;

use crate::base::{Result, require};

/// The maximum number of layers in one texture. GPUs sample at most 2048.
const MAX_LAYERS: u64 = 1 << 16;

/// The number and arrangement of a texture's layers. All layers have the same size, and are stacked
/// vertically in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layers {
    /// A single image.
    #[default]
    Single,
    /// An array with this many layers.
    Array(u32),
    /// A cube map of six square faces: +X, −X, +Y, −Y, +Z and −Z.
    Cube,
    /// An array of this many cube maps.
    CubeArray(u32),
}

impl Layers {
    /// Returns the total number of layers, counting each cube face as one.
    pub fn count(self) -> u32 {
        match self {
            Self::Single => 1,
            Self::Array(layers) => layers,
            Self::Cube => FACES,
            Self::CubeArray(cubes) => cubes.saturating_mul(FACES),
        }
    }

    pub(crate) fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray(_))
    }

    /// Converts a file header's fields. `elements` is the array length, or `None` if the texture is
    /// not an array.
    pub(crate) fn new(elements: Option<u32>, is_cube: bool) -> Self {
        match (elements, is_cube) {
            (None, false) => Self::Single,
            (None, true) => Self::Cube,
            (Some(layers), false) => Self::Array(layers),
            (Some(cubes), true) => Self::CubeArray(cubes),
        }
    }

    /// Returns the array length, or `None` if the texture is not an array.
    pub(crate) fn elements(self) -> Option<u32> {
        match self {
            Self::Array(elements) | Self::CubeArray(elements) => Some(elements),
            _ => None,
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        let count = self.count().into();
        require!(
            (1..=MAX_LAYERS).contains(&count),
            "a texture must have 1 to {MAX_LAYERS} layers, not {count}"
        );
        Ok(())
    }

    /// Checks that the layers are square if they are cube faces.
    pub(crate) fn require_size(self, width: u32, height: u32) -> Result<()> {
        require!(
            !self.is_cube() || width == height,
            "a cube's faces must be square, not {width}x{height}"
        );
        Ok(())
    }
}

impl fmt::Display for Layers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Single => write!(f, "a single image"),
            Self::Array(layers) => write!(f, "an array of {layers}"),
            Self::Cube => write!(f, "a cube"),
            Self::CubeArray(cubes) => write!(f, "a cube array of {cubes}"),
        }
    }
}
