//! The two halves of an ETC1S block, as codebook entries and as ETC1's bytes.

use bytemuck::Zeroable;
use oxel_shared::compress::etc1s::Choice;

/// Red, green and blue in 5 bits each, and the intensity table.
pub type Endpoint = [u8; 4];
/// A byte for each row, with two bits for each texel that count from darkest to brightest.
pub type Selector = [u8; 4];

/// Returns a block's first four bytes: differential mode with no difference, and one table for both
/// halves.
pub fn endpoint_bytes([red, green, blue, table]: Endpoint) -> [u8; 4] {
    [red << 3, green << 3, blue << 3, table << 5 | table << 2 | 0b10]
}

/// Reverses [`endpoint_bytes`], if the bytes are of that form.
pub fn endpoint(bytes: [u8; 4]) -> Option<Endpoint> {
    let endpoint = [bytes[0] >> 3, bytes[1] >> 3, bytes[2] >> 3, bytes[3] >> 5];
    (endpoint_bytes(endpoint) == bytes).then_some(endpoint)
}

/// Returns a block's last four bytes: a plane of signs and a plane of magnitudes, each in columns.
pub fn selector_bytes(selector: Selector) -> [u8; 4] {
    let choice = Choice { selector: u32::from_le_bytes(selector), ..Choice::zeroed() };
    ((choice.pack() >> 32) as u32).to_le_bytes()
}

/// Reverses [`selector_bytes`].
pub fn selector(bytes: [u8; 4]) -> Selector {
    let texel = |x: usize, y: usize| {
        let bits = u32::from_be_bytes(bytes) >> (4 * x + y);
        [2, 3, 1, 0][(bits >> 15 & 2 | bits & 1) as usize] << (2 * x)
    };
    std::array::from_fn(|y| (0..4).map(|x| texel(x, y)).sum())
}
