//! What a texture is for, and the platform that it is for.

/// A kind of platform. It chooses each texture's settings from the texture's [`Role`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// Desktops and consoles, which sample the BC formats.
    Desktop,
    /// Phones and tablets, which sample ASTC and EAC.
    Mobile,
    /// Browsers and glTF, which transcode ETC1S and UASTC.
    Web,
}

/// What a texture holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Colour, which may have alpha for blending.
    Color,
    /// Colour with alpha for an alpha test.
    Cutout,
    /// A normal map.
    Normal,
    /// Data in any channels, such as roughness or several packed masks.
    Mask,
    /// One channel of heights, which engines read from red.
    Height,
    /// Colour that may be brighter than 1.
    Hdr,
}
