//! What ASTC and UASTC do with a block that they cannot decode.

/// The colour of an illegal block, and of any texel with HDR endpoints.
pub const ERROR_COLOR: [u8; 4] = [255, 0, 255, 255];

/// The reason why some of a block's texels decode to the error colour.
pub enum Flaw {
    Illegal,
    Hdr,
}
