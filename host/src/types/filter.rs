//! Filters and wrap modes.

use oxel_shared::kuwahara::Side;

use crate::types::image_info::ImageInfo;

/// How texels are combined when an image changes size.
///
/// Every filter but `Nearest` is widened by the downscale factor, so it does not alias. No filter
/// makes colour negative unless the source has a negative value nearby. Non-colour data is filtered
/// linearly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The source texel under the output texel's centre.
    Nearest,
    /// The exact average of the area that the output texel covers.
    Box,
    /// A tent of radius 1: bilinear.
    Triangle,
    /// The cubic with B = C = ⅓: soft, with little ringing.
    Mitchell,
    /// The cubic with B = 0 and C = ½: bicubic.
    CatmullRom,
    /// A sinc with a sinc window of radius 3: the sharpest.
    #[default]
    Lanczos3,
    /// A sinc with a Kaiser window of radius 3 and α = 4.
    Kaiser,
    /// The minimum of the texels that the output texel overlaps, for mip chains only. NaN counts as
    /// −∞.
    Min,
    /// The maximum of the texels that the output texel overlaps, for mip chains only. NaN counts as
    /// ∞.
    Max,
    /// `Lanczos3`, except for floating-point colour, where it would put a dark ring around
    /// highlights. Such colour is downscaled with `Box`, and upscaled with `Triangle` averaged over
    /// each output texel. Both preserve the mean. A cube map gets `Triangle` in place of `Box`.
    Auto,
}

impl Filter {
    /// Resolves `Auto` for one axis of `image`. A result of `Auto` means the averaged triangle
    /// filter.
    pub(crate) fn resolve_auto(self, image: &ImageInfo, upscales: bool) -> Self {
        match self {
            Self::Auto if !(image.is_color() && image.format.is_float()) => Self::Lanczos3,
            Self::Auto if !upscales => Self::Box,
            _ => self,
        }
    }

    /// Returns whether the filter has negative weights.
    pub(crate) fn is_sharp(self) -> bool {
        matches!(self, Self::Mitchell | Self::CatmullRom | Self::Lanczos3 | Self::Kaiser)
    }

    /// Returns whether the filter reads beyond an image's edges.
    pub(crate) fn passes_edges(self) -> bool {
        !matches!(self, Self::Nearest | Self::Box | Self::Min | Self::Max)
    }

    pub(crate) fn is_min_max(self) -> bool {
        matches!(self, Self::Min | Self::Max)
    }
}

/// How texels outside the image are sampled. Each example shows those to the left of a row `a b c
/// d`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// `a a a | a b c d`
    #[default]
    Clamp,
    /// `b c d | a b c d`, for textures that tile.
    Repeat,
    /// `c b a | a b c d`, as a GPU's sampler mirrors.
    Mirror,
    /// `d c b | a b c d`, as OpenCV does by default.
    Mirror101,
}

impl Wrap {
    /// Returns the period of the wrapped pattern on an axis of `length` texels, if it repeats.
    pub(crate) fn period(self, length: i64) -> Option<i64> {
        match self {
            Self::Clamp => None,
            Self::Repeat => Some(length),
            Self::Mirror => Some(2 * length),
            Self::Mirror101 => Some((2 * length - 2).max(1)),
        }
    }

    /// Describes an axis of `length` texels with this wrap mode, for a kernel that computes wrapped
    /// positions without a lookup table.
    pub(crate) fn side(self, length: u32) -> Side {
        let period = self.period(length.into()).unwrap_or(0) as u32;
        Side { length, period, reflection: period - u32::from(self == Self::Mirror) }
    }

    /// Returns the index of the texel that `position` wraps to.
    pub(crate) fn texel(self, position: i64, length: i64) -> i64 {
        let Some(period) = self.period(length) else { return position.clamp(0, length - 1) };
        match position.rem_euclid(period) {
            inside if inside < length => inside,
            past => period - past - i64::from(self == Self::Mirror),
        }
    }
}
