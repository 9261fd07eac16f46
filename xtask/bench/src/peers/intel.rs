//! Calls Intel's ISPC texture compressor through `intel_tex_2`.

use intel_tex_2::{Surface, bc1, bc3, bc4, bc5, bc7};
use oxel::Format;

// The crate's prebuilt library needs libstdc++, but does not declare it.
#[cfg(target_os = "linux")]
#[link(name = "stdc++")]
unsafe extern "C" {}

#[derive(Clone, Copy)]
pub struct Intel {
    pub format: Format,
    /// Whether BC7 uses the `slow` profile instead of `basic`.
    pub is_slow: bool,
    pub has_alpha: bool,
}

impl Intel {
    /// Extracts from RGBA texels the channels that the encoder expects for this format.
    pub fn input(self, texels: &[[u8; 4]]) -> Vec<u8> {
        texels.iter().flat_map(|texel| &texel[..self.format.bytes_per_pixel()]).copied().collect()
    }

    /// Compresses `data` on the calling thread. The width and height must be multiples of four.
    pub fn compress(self, data: &[u8], width: u32) -> Vec<u8> {
        let stride = width * self.format.bytes_per_pixel() as u32;
        let height = data.len() as u32 / stride;
        let settings = match (self.is_slow, self.has_alpha) {
            (false, false) => bc7::opaque_basic_settings(),
            (false, true) => bc7::alpha_basic_settings(),
            (true, false) => bc7::opaque_slow_settings(),
            (true, true) => bc7::alpha_slow_settings(),
        };
        match self.format {
            Format::Bc1 => bc1::compress_blocks(&Surface { data, width, height, stride }),
            Format::Bc3 => bc3::compress_blocks(&Surface { data, width, height, stride }),
            Format::Bc4 => bc4::compress_blocks(&Surface { data, width, height, stride }),
            Format::Bc5 => bc5::compress_blocks(&Surface { data, width, height, stride }),
            _ => bc7::compress_blocks(&settings, &Surface { data, width, height, stride }),
        }
    }
}
