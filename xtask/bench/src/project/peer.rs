//! Bakes one texture with the tool that oxel replaces for its format.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Result, bail};
use oxel::{Chain, Device, Format, Image, Level, MipOptions};
use oxel_reference::astcenc::{Astcenc, Codec, Content};
use oxel_reference::reference::compress::decode;
use oxel_report::{ASTCENC, INTEL, KTX_CREATE};
use rayon::prelude::*;

use super::quality::{Role, SAMPLE_SIDE, level_0};
use crate::peers::intel::Intel;
use crate::peers::ktx::Ktx;

const ASTCENC_PRESETS: [(&str, f32); 4] =
    [("fastest", 0.0), ("fast", 10.0), ("medium", 60.0), ("thorough", 98.0)];
/// The level that `--target` uses.
const ZSTD_LEVEL: i32 = 9;
/// The rows that one thread encodes at a time. They are whole blocks of every size in use.
const STRIP_ROWS: usize = 120;

#[derive(Clone, Copy)]
pub struct Tools<'a> {
    pub astcenc: Astcenc,
    pub ktx: Ktx<'a>,
}

#[derive(Clone)]
enum Encoder {
    Intel(Intel),
    Astcenc { format: Format, preset: (&'static str, f32) },
    Ktx { flags: String },
}

/// An encoder with its settings, for the textures of one role.
#[derive(Clone)]
pub struct Peer {
    role: Role,
    encoder: Encoder,
}

thread_local! {
    /// Each thread's astcenc contexts, by the peer's role and name. Building one takes longer than
    /// encoding a small texture.
    static CONTEXTS: RefCell<HashMap<(Role, String), Codec>> = RefCell::default();
}

impl Peer {
    /// Lists the settings that could stand in for oxel's `format`, fastest first.
    pub fn candidates(role: Role, format: Format) -> Result<Vec<Self>> {
        let astcenc = |format| ASTCENC_PRESETS.map(|preset| Encoder::Astcenc { format, preset });
        let ktx = |flags| Encoder::Ktx { flags };
        let encoders: Vec<_> = match format {
            Format::Bc4 | Format::Bc5 | Format::Bc7 => {
                let has_alpha = role == Role::Cutout;
                let intel = |profile| Encoder::Intel(Intel { format, profile, has_alpha });
                Intel::profiles(format).into_iter().map(intel).collect()
            }
            // These have about as many bits per texel.
            Format::EacR => astcenc(Format::Astc6x5).into(),
            Format::EacRg => astcenc(Format::Astc4x4).into(),
            _ if format.to_string().starts_with("astc") => astcenc(format).into(),
            Format::Etc1s | Format::Etc1sAlpha => [32, 64, 96, 128, 160, 192, 224, 255]
                .map(|level| ktx(format!("--encode basis-lz --qlevel {level}")))
                .into(),
            Format::Uastc => {
                let plain = |level| format!("--encode uastc --uastc-quality {level}");
                let with_rdo = |level| {
                    ["2", "1", "0.5", "0.25"].map(|lambda| {
                        format!("{} --uastc-rdo --uastc-rdo-l {lambda}", plain(level))
                    })
                };
                (0..3).map(plain).chain((0..3).flat_map(with_rdo)).map(ktx).collect()
            }
            _ => bail!("the project has no peer for {format}"),
        };
        Ok(Vec::from_iter(encoders.into_iter().map(|encoder| Self { role, encoder })))
    }

    /// Turns the PNG `input`, which is `side`², into a file with every level.
    pub fn bake(&self, tools: Tools, input: &Path, side: u32, output: &Path) -> Result<()> {
        let levels = match &self.encoder {
            Encoder::Intel(intel) => self.encode_levels(input, |texels, width| {
                // The encoder takes only whole blocks, so it is spared the last levels.
                match width % 4 {
                    0 => intel.compress(&Intel::input(intel.format, texels), width),
                    _ => Vec::new(),
                }
            })?,
            &Encoder::Astcenc { format, preset: (_, effort) } => {
                let content = match self.role {
                    Role::Cutout => Content::Translucent,
                    Role::Normal => Content::Normals,
                    Role::Color | Role::Mask | Role::Height => Content::Data,
                };
                let levels = self.encode_levels(input, |texels, width| {
                    CONTEXTS.with_borrow_mut(|contexts| {
                        let context = contexts.entry((self.role, self.to_string()));
                        let new = || tools.astcenc.encoder(format, effort, content);
                        context.or_insert_with(new).encode(texels, width)
                    })
                })?;
                let pack = |level: Vec<u8>| zstd::bulk::compress(&level, ZSTD_LEVEL);
                levels.into_par_iter().map(pack).collect::<Result<_, _>>()?
            }
            Encoder::Ktx { flags } => {
                let format = match self.role {
                    Role::Color => "R8G8B8_SRGB --assign-tf srgb",
                    Role::Cutout => "R8G8B8A8_SRGB --assign-tf srgb",
                    Role::Normal | Role::Mask | Role::Height => "R8G8B8_UNORM --assign-tf linear",
                };
                // A thread for each megapixel, or the largest files would finish long after the rest.
                let threads = (side / 1024).pow(2).max(1);
                let mut flags = format!(
                    "--format {format} --generate-mipmap --mipmap-filter box --threads {threads} \
                     {flags}"
                );
                if flags.contains("uastc") {
                    flags += &format!(" --zstd {ZSTD_LEVEL}");
                }
                return tools.ktx.create(&flags, input, output);
            }
        };
        Ok(fs::write(output, levels.concat())?)
    }

    /// Encodes each level in parallel strips. The libraries neither read files nor make levels, so
    /// oxel does that for them.
    fn encode_levels(
        &self,
        input: &Path,
        encode: impl Fn(&[[u8; 4]], u32) -> Vec<u8> + Sync,
    ) -> Result<Vec<Vec<u8>>> {
        let options = match self.role {
            Role::Color | Role::Cutout => MipOptions::new(),
            Role::Normal | Role::Mask | Role::Height => MipOptions::new().data(),
        };
        let chain = Device::cpu().mip(&Image::open(input)?, &options.format(Format::Rgba8))?;
        let level = |Level { bytes, pitch, width, .. }| {
            let strips = bytes.par_chunks(STRIP_ROWS * pitch);
            Vec::from_par_iter(strips.map(|rows| encode(rows.as_chunks().0, width))).concat()
        };
        Ok(Vec::from_iter(chain.levels()).into_par_iter().map(level).collect())
    }

    /// Decodes level 0 of a sample that [`Self::bake`] wrote.
    pub fn decode(&self, tools: Tools, file: &Path) -> Result<Vec<[u8; 4]>> {
        let side = SAMPLE_SIDE;
        match self.encoder {
            Encoder::Intel(Intel { format, .. }) => {
                let bytes = side.pow(2) as usize / if format == Format::Bc4 { 2 } else { 1 };
                Ok(decode(format, &fs::read(file)?[..bytes], side, side))
            }
            Encoder::Astcenc { format, .. } => {
                let blocks = zstd::decode_all(fs::File::open(file)?)?;
                let texels = tools.astcenc.decoder(format, false).decode(&blocks, side, side);
                let unswizzled = |[x, _, _, y]: [u8; 4]| [x, y, 0, 255];
                let is_normal = self.role == Role::Normal;
                Ok(if is_normal { texels.into_iter().map(unswizzled).collect() } else { texels })
            }
            Encoder::Ktx { .. } => level_0(&Chain::open(file)?),
        }
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.encoder {
            Encoder::Intel(Intel { profile: "", .. }) => write!(f, "{INTEL}"),
            Encoder::Intel(Intel { profile, .. }) => write!(f, "{INTEL} `{profile}`"),
            Encoder::Astcenc { format, preset: (name, _) } => {
                write!(f, "{ASTCENC} `{name}` in `{format}`")
            }
            Encoder::Ktx { flags } => write!(f, "`{KTX_CREATE} {flags}`"),
        }
    }
}
