//! The lobes that an environment map can be convolved with.

use std::fmt;

/// The lobe that an environment map's levels are convolved with, for image-based lighting.
///
/// The conventions are those of the Khronos glTF sample viewer. For `Ggx` and `Charlie`, the
/// perceptual roughness of a level is `level / (levels - 1)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Prefilter {
    /// No lobe: the levels are ordinary mip levels, as for a skybox.
    #[default]
    None,
    /// The GGX distribution, for specular reflections.
    Ggx,
    /// The Charlie distribution, for the sheen of cloth.
    Charlie,
    /// The cosine lobe, for diffuse lighting.
    Lambert,
}

impl Prefilter {
    pub(crate) const ALL: [Self; 4] = [Self::None, Self::Ggx, Self::Charlie, Self::Lambert];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Ggx => "ggx",
            Self::Charlie => "charlie",
            Self::Lambert => "lambert",
        }
    }

    /// Returns the prefilter that the first word of `record` names. A word that this
    /// version does not know gives `None`.
    pub(crate) fn recorded_as(record: &[u8]) -> Self {
        let word = record.split(|byte| !byte.is_ascii_alphanumeric()).next();
        Self::ALL.into_iter().find(|each| word == Some(each.name().as_bytes())).unwrap_or_default()
    }

    /// Says what the levels hold, for people who open the file with another tool.
    pub(crate) fn convention(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::Ggx | Self::Charlie => Some("perceptual roughness = level / (levels - 1)"),
            Self::Lambert => Some("texel = irradiance / pi"),
        }
    }
}

impl fmt::Display for Prefilter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
