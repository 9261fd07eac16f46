//! Calls Intel's ISPC texture compressor through `intel_tex_2`.

use intel_tex_2::{Surface, bc1, bc3, bc4, bc5, bc6h, bc7, etc1};
use oxel::Format;
use oxel_report::{BC6H_PROFILES, INTEL, INTEL_SLOW};

// The crate's prebuilt library needs libstdc++, but does not declare it.
#[cfg(target_os = "linux")]
#[link(name = "stdc++")]
unsafe extern "C" {}

#[derive(Clone, Copy)]
pub struct Intel {
    pub format: Format,
    /// One of [`Self::profiles`].
    pub profile: &'static str,
    pub has_alpha: bool,
}

impl Intel {
    /// Returns the names of the settings for `format`. Only BC7 has a choice.
    pub fn profiles(format: Format) -> Vec<&'static str> {
        if format == Format::Bc7 {
            vec!["ultra_fast", "very_fast", "fast", "basic", "slow"]
        } else {
            vec![""]
        }
    }

    /// Returns the column that `profile` has in the tables of PSNR by texture, if any.
    pub fn column(profile: &str) -> Option<&'static str> {
        match profile {
            "" | "basic" => Some(INTEL),
            "slow" => Some(INTEL_SLOW),
            _ => None,
        }
    }

    /// Extracts from RGBA texels the channels that the encoder expects for `format`.
    pub fn input(format: Format, texels: &[[u8; 4]]) -> Vec<u8> {
        texels.iter().flat_map(|texel| &texel[..format.bytes_per_pixel()]).copied().collect()
    }

    /// Compresses `data` on the calling thread. The width and height must be multiples of four.
    pub fn compress(self, data: &[u8], width: u32) -> Vec<u8> {
        let stride = width * self.format.bytes_per_pixel() as u32;
        let height = data.len() as u32 / stride;
        let [opaque, with_alpha] = match self.profile {
            "ultra_fast" => [bc7::opaque_ultra_fast_settings, bc7::alpha_ultra_fast_settings],
            "very_fast" => [bc7::opaque_very_fast_settings, bc7::alpha_very_fast_settings],
            "fast" => [bc7::opaque_fast_settings, bc7::alpha_fast_settings],
            "basic" => [bc7::opaque_basic_settings, bc7::alpha_basic_settings],
            _ => [bc7::opaque_slow_settings, bc7::alpha_slow_settings],
        };
        let settings = if self.has_alpha { with_alpha() } else { opaque() };
        match self.format {
            Format::Bc1 => bc1::compress_blocks(&Surface { data, width, height, stride }),
            Format::Bc3 => bc3::compress_blocks(&Surface { data, width, height, stride }),
            Format::Bc4 => bc4::compress_blocks(&Surface { data, width, height, stride }),
            Format::Bc5 => bc5::compress_blocks(&Surface { data, width, height, stride }),
            _ => bc7::compress_blocks(&settings, &Surface { data, width, height, stride }),
        }
    }
}

/// Compresses RGBA16F to BC6H on the calling thread. `profile` is one of [`BC6H_PROFILES`].
pub fn bc6h(profile: &str, data: &[u8], width: u32) -> Vec<u8> {
    let all = [bc6h::very_fast_settings(), bc6h::basic_settings(), bc6h::slow_settings()];
    let index = BC6H_PROFILES.iter().position(|name| *name == profile).expect("a known profile");
    let stride = 8 * width;
    let height = data.len() as u32 / stride;
    bc6h::compress_blocks(&all[index], &Surface { data, width, height, stride })
}

/// Compresses RGBA8 to ETC1 on the calling thread, with the only settings that there are.
pub fn etc1(data: &[u8], width: u32) -> Vec<u8> {
    let stride = 4 * width;
    let height = data.len() as u32 / stride;
    clear_stack();
    etc1::compress_blocks(&etc1::slow_settings(), &Surface { data, width, height, stride })
}

/// The ETC1 encoder reads uninitialised stack memory. If that memory holds large floats, it fails
/// an assertion and aborts the process.
#[inline(never)]
fn clear_stack() {
    std::hint::black_box(&mut [0_u8; 1 << 17]);
}
