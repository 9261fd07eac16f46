//! The gradient palettes, stored in one colour table.

use std::sync::LazyLock;

use oxel_shared::fractal::GRADIENT_LEN;

use super::Palette;

/// The stops of each gradient: a cycle of evenly spaced sRGB colours. Points far outside the set
/// get roughly the third one.
const STOPS: [(Palette, &[u32]); 5] = [
    (
        Palette::Ocean,
        &[0x5a2210, 0x140c26, 0x07123c, 0x10408c, 0x4aa3d6, 0xe8f4f0, 0xf7c64a, 0xd0701a],
    ),
    (
        Palette::Fire,
        &[0x6a2a3c, 0x2c1028, 0x1a060c, 0x741014, 0xd84a14, 0xfaaa2c, 0xfcf2c8, 0xc88062],
    ),
    (
        Palette::Forest,
        &[0x5c4424, 0x221c14, 0x061a16, 0x14503a, 0x549444, 0xb8d070, 0xf4f0d0, 0xb89450],
    ),
    (
        Palette::Dusk,
        &[0x2c7090, 0x14305a, 0x140c30, 0x4c1e74, 0xb43c84, 0xf48470, 0xfce4bc, 0x88c4c0],
    ),
    (
        Palette::Grey,
        &[0x888888, 0x3c3c3c, 0x181818, 0x3c3c3c, 0x888888, 0xd4d4d4, 0xf8f8f8, 0xd4d4d4],
    ),
];

/// All the gradients, with [`GRADIENT_LEN`] colours each.
pub static TABLE: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let entries = |&(_, stops)| (0..GRADIENT_LEN).map(move |entry| color(stops, entry));
    STOPS.iter().flat_map(entries).collect()
});

/// Returns the index in [`TABLE`] at which `palette` starts.
pub fn start(palette: Palette) -> u32 {
    let number = STOPS.iter().position(|&(known, _)| known == palette);
    number.expect("every other palette is a gradient") as u32 * GRADIENT_LEN
}

/// Interpolates the stops with a Catmull-Rom spline. Linear interpolation would show a visible band
/// at each stop.
fn color(stops: &[u32], entry: u32) -> u32 {
    let position = f64::from(entry) / f64::from(GRADIENT_LEN) * stops.len() as f64;
    let stop = position as usize + stops.len();
    let t = position.fract();
    let channel = |shift: u32| {
        let [a, b, c, d] = [stop - 1, stop, stop + 1, stop + 2]
            .map(|stop| f64::from(stops[stop % stops.len()] >> shift & 0xff));
        let bend = 2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a);
        (b + 0.5 * t * (c - a + t * bend)).round() as u8
    };
    u32::from_le_bytes([channel(16), channel(8), channel(0), 255])
}
