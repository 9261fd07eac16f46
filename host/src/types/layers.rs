//! Arrays and cube maps.

use std::fmt;

use crate::base::{Result, require};

/// The most pictures in one texture. Cards sample 2048 at most.
const MAX_LAYERS: u64 = 1 << 16;
/// The faces of a cube.
pub const FACES: u32 = 6;

/// How many pictures of one size a texture has, and what they are. In memory they lie one under the
/// other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layers {
    /// One.
    #[default]
    Single,
    /// An array of this many.
    Array(u32),
    /// Six squares: +X, −X, +Y, −Y, +Z and −Z.
    Cube,
    /// An array of this many cubes.
    CubeArray(u32),
}

impl Layers {
    /// How many pictures that is.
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

    /// From a header, where `elements` is absent unless it is an array.
    pub(crate) fn new(elements: Option<u32>, is_cube: bool) -> Self {
        match (elements, is_cube) {
            (None, false) => Self::Single,
            (None, true) => Self::Cube,
            (Some(layers), false) => Self::Array(layers),
            (Some(cubes), true) => Self::CubeArray(cubes),
        }
    }

    /// The length of its array, if it is one.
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
            "a texture has 1 to {MAX_LAYERS} layers, not {count}"
        );
        Ok(())
    }

    /// Refuses pictures of a size that it cannot have.
    pub(crate) fn require_size(self, width: u32, height: u32) -> Result<()> {
        require!(
            !self.is_cube() || width == height,
            "a cube's faces are square, not {width}x{height}"
        );
        Ok(())
    }
}

impl fmt::Display for Layers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Single => write!(f, "one picture"),
            Self::Array(layers) => write!(f, "an array of {layers}"),
            Self::Cube => write!(f, "a cube"),
            Self::CubeArray(cubes) => write!(f, "a cube array of {cubes}"),
        }
    }
}
