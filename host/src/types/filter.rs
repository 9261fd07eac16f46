//! Filters and wrap modes.

use oxel_shared::kuwahara::Side;

use crate::types::image_info::ImageInfo;

/// How texels are combined when an image changes size.
///
/// All but `Nearest` are widened by the factor by which the image shrinks, so they do not alias.
/// None takes colour below zero where the source has no negative value nearby. Data is filtered
/// linearly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The texel under the new one's centre.
    Nearest,
    /// The exact average of the area that the new texel covers.
    Box,
    /// A tent of radius 1: bilinear.
    Triangle,
    /// The cubic with B = C = ⅓: soft, with little ringing.
    Mitchell,
    /// The cubic with B = 0 and C = ½: bicubic.
    CatmullRom,
    /// A sinc under a sinc window of radius 3: the sharpest.
    #[default]
    Lanczos3,
    /// A sinc under a Kaiser window of radius 3 and α = 4.
    Kaiser,
    /// The least of the texels that the new one touches, for mip chains only. NaN counts as −∞.
    Min,
    /// The greatest, likewise. NaN counts as ∞.
    Max,
    /// `Lanczos3`, except for colour in floats, where a highlight would get a dark ring. That
    /// shrinks by `Box`, and grows by `Triangle` averaged over each new texel. Both keep the mean.
    Auto,
}

impl Filter {
    /// Settles `Auto` for one axis of `image`. It stays `Auto` only for the averaged triangle.
    pub(crate) fn chosen(self, image: &ImageInfo, grows: bool) -> Self {
        match self {
            Self::Auto if !(image.is_color() && image.format.is_float()) => Self::Lanczos3,
            Self::Auto if !grows => Self::Box,
            _ => self,
        }
    }

    /// Whether it has negative weights.
    pub(crate) fn is_sharp(self) -> bool {
        matches!(self, Self::Mitchell | Self::CatmullRom | Self::Lanczos3 | Self::Kaiser)
    }

    pub(crate) fn is_extreme(self) -> bool {
        matches!(self, Self::Min | Self::Max)
    }
}

/// What lies past an edge, shown to the left of a row `a b c d`.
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
    /// After how many positions a side of `length` repeats.
    pub(crate) fn period(self, length: i64) -> Option<i64> {
        match self {
            Self::Clamp => None,
            Self::Repeat => Some(length),
            Self::Mirror => Some(2 * length),
            Self::Mirror101 => Some((2 * length - 2).max(1)),
        }
    }

    /// A side of `length` that wraps so, for a kernel that keeps no table of positions.
    pub(crate) fn side(self, length: u32) -> Side {
        let period = self.period(length.into()).unwrap_or(0) as u32;
        Side { length, period, reflection: period - u32::from(self == Self::Mirror) }
    }

    /// The texel at `position`.
    pub(crate) fn texel(self, position: i64, length: i64) -> i64 {
        let Some(period) = self.period(length) else { return position.clamp(0, length - 1) };
        match position.rem_euclid(period) {
            inside if inside < length => inside,
            past => period - past - i64::from(self == Self::Mirror),
        }
    }
}
