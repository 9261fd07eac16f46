//! A texture file in memory, whose texels can be copied to another container without decoding.

use std::io::Write;

use super::container::{Container, DdsHeader, SaveOptions, zstd_level};
use super::contents::{ContainerHeader, size_mismatch};
use super::ktx2::Parts;
use super::texels::TexelLayout;
use super::{astc, dds, ktx2};
use crate::base::{Error, Result, require, require_pixel_limit};
use crate::types::{Alpha, Chain, Color, Format, Layers, Swizzle};

/// The KTX2 keys that describe one encoding of the texels, or that a [`ContainerHeader`] covers.
const ENCODING_KEYS: [&str; 7] = [
    "KTXdxgiFormat__",
    "KTXglFormat",
    "KTXmetalPixelFormat",
    "KTXorientation",
    "KTXswizzle",
    "KTXwriter",
    "KTXwriterScParams",
];

/// How to store a [`TextureFile`]. What is not set stays as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repacking {
    pub container: Container,
    pub zstd: Option<u8>,
    pub dds_header: Option<DdsHeader>,
    /// Whether tags that the container cannot hold may be left out.
    pub drops_tags: bool,
}

pub struct TextureFile {
    bytes: Vec<u8>,
    container: Container,
    contents: ContainerHeader,
    /// Whether `contents` has a colour or an alpha mode that `bytes` does not.
    is_retagged: bool,
}

impl TextureFile {
    pub fn new(bytes: Vec<u8>, max_pixels: u64) -> Result<Self> {
        let length = bytes.len() as u64;
        let (container, contents) = if bytes.starts_with(dds::MAGIC) {
            (Container::Dds, dds::contents(&bytes, length)?)
        } else if bytes.starts_with(astc::MAGIC) {
            (Container::Astc, astc::contents(&bytes, length)?)
        } else if bytes.starts_with(&::ktx2::MAGIC) {
            (Container::Ktx2, ktx2::contents(&bytes, length)?)
        } else {
            let reason = "it is not a KTX2, DDS or ASTC texture: `mip` makes one from an image";
            return Err(Error::Decode(reason.into()));
        };
        let images = contents.layers.count().saturating_mul(contents.depth.unwrap_or(1));
        require_pixel_limit(contents.size.x, contents.size.y.saturating_mul(images), max_pixels)?;
        if !contents.is_complete {
            return Err(size_mismatch());
        }
        Ok(Self { bytes, container, contents, is_retagged: false })
    }

    /// Returns the format, if the file stores exactly one of oxel's.
    pub fn format(&self) -> Option<Format> {
        match self.contents.texels {
            Ok(TexelLayout::Exact(format) | TexelLayout::Basis(format, _)) => Some(format),
            _ => None,
        }
    }

    pub fn warnings(&self) -> &[String] {
        &self.contents.tags.warnings
    }

    /// Returns whether the levels are compressed with Zstandard or zlib.
    pub fn is_deflated(&self) -> bool {
        self.contents.is_deflated
    }

    /// States the transfer function and the alpha mode, which a legacy DDS or a `.astc` file lacks.
    pub fn retag(&mut self, color: Option<Color>, alpha: Option<Alpha>) -> Result<()> {
        let contents = &mut self.contents;
        let (color, alpha) = (color.unwrap_or(contents.color), alpha.unwrap_or(contents.alpha));
        if self.container == Container::Ktx2 {
            require!(
                color == contents.color,
                "it records its colour as {}, not {color}",
                contents.color
            );
        } else if (color, alpha) != (contents.color, contents.alpha) {
            (contents.color, contents.alpha, self.is_retagged) = (color, alpha, true);
        }
        Ok(())
    }

    pub fn decode(&self) -> Result<Chain> {
        let mut chain = Chain::read(&self.bytes[..], u64::MAX)?;
        if self.is_retagged {
            chain.info.color = self.contents.color;
            chain.info.alpha = self.contents.alpha.for_format(chain.info.format);
        }
        Ok(chain)
    }

    /// Returns a KTX2 file of `chain`, with those of this file's keys that hold for any encoding.
    pub fn with_texels_of(&self, chain: &Chain) -> Result<Self> {
        let mut bytes = Vec::new();
        chain.write_ktx2(&mut bytes, SaveOptions::new().zstd(0))?;
        let encoded = Self::new(bytes, u64::MAX)?;
        if self.container != Container::Ktx2 {
            return Ok(encoded);
        }
        let mut parts = encoded.parts()?;
        let keys = self.parts()?.keys.into_iter();
        parts.keys.extend(keys.filter(|(key, _)| !ENCODING_KEYS.contains(&&**key)));
        let mut bytes = Vec::new();
        parts.write(None, None, &mut bytes)?;
        Self::new(bytes, u64::MAX)
    }

    fn parts(&self) -> Result<Parts<'_>> {
        let contents = &self.contents;
        let (number, levels) = match self.container {
            Container::Dds => dds::levels_of(&self.bytes, contents)?,
            Container::Astc => {
                let number = self.format().and_then(|format| format.vulkan(contents.color));
                let unfit = || Error::Invalid(format!("KTX2 cannot hold {}", contents.format));
                if number.is_some() {
                    // This refuses HDR blocks, which the LDR format would show as magenta.
                    astc::read(&self.bytes, u64::MAX)?;
                }
                let bytes = contents.levels[0].ok_or_else(size_mismatch)? as usize;
                (number.ok_or_else(unfit)?, vec![self.bytes[astc::HEADER_BYTES..][..bytes].into()])
            }
            Container::Ktx2 | Container::Folder => return Parts::read(&self.bytes, contents),
        };
        Ok(Parts::wrapping(contents, number, levels))
    }

    /// Writes the same texels, bit for bit.
    pub fn write(&self, repacking: Repacking, writer: &mut impl Write) -> Result<()> {
        let Repacking { container, zstd, dds_header, drops_tags } = repacking;
        let contents = &self.contents;
        let own_header =
            if contents.has_legacy_header { DdsHeader::Legacy } else { DdsHeader::Dx10 };
        let dds_header = dds_header.unwrap_or(own_header);
        let changes_nothing = container == self.container
            && dds_header == own_header
            && (zstd.is_none() || container != Container::Ktx2)
            && !self.is_retagged;
        if changes_nothing {
            return Ok(writer.write_all(&self.bytes)?);
        }
        let parts = self.parts()?;
        let length = |head: &[u8]| {
            (head.len() + parts.levels.iter().map(|level| level.len()).sum::<usize>()) as u64
        };
        let (head, written) = match container {
            Container::Ktx2 | Container::Folder => {
                let zstd = zstd_level(zstd, self.format());
                return parts.write(zstd, self.format().and_then(Format::block_format), writer);
            }
            Container::Dds => {
                let head = dds::header_for(&parts, contents, dds_header)?;
                let written = dds::contents(&head, length(&head))?;
                (head, written)
            }
            Container::Astc => {
                astc::require_astc_contents(
                    self.format(),
                    parts.levels.len() as u32,
                    contents.layers,
                )?;
                require!(
                    contents.depth.is_none(),
                    "oxel writes no 3D texture to a .astc file: use KTX2"
                );
                let head = astc::header(self.format().expect("it is ASTC"), contents.size)?;
                let written = astc::contents(&head, length(&head))?;
                (head, written)
            }
        };
        let lost = self.tags_lost(&parts, &written);
        require!(
            drops_tags || lost.is_empty(),
            "{} cannot record {}: use KTX2, or set `drop-tags`",
            written.kind,
            lost.join(", or ")
        );
        writer.write_all(&head)?;
        dds::write_levels(&parts.levels, contents.layers, writer)
    }

    /// Names what this file records, and a reader of the header `written` would not find.
    fn tags_lost(&self, parts: &Parts, written: &ContainerHeader) -> Vec<String> {
        let own = &self.contents;
        let is_premultiplied = |contents: &ContainerHeader| contents.alpha == Alpha::Premultiplied;
        let tags = [
            (own.color != written.color).then(|| format!("that the values are {}", own.color)),
            own.tags.profile().map(|profile| profile.name.clone()),
            (is_premultiplied(own) && !is_premultiplied(written))
                .then(|| "premultiplied alpha".into()),
            own.is_bottom_up.then(|| "that the bottom row comes first".into()),
            own.swizzle.map(|sources| format!("the swizzle {}", Swizzle(sources))),
            (own.prefilter != written.prefilter)
                .then(|| format!("the prefilter {}", own.prefilter)),
            matches!(own.layers, Layers::Array(1) | Layers::CubeArray(1))
                .then(|| "an array of one".into()),
        ];
        let keys = parts.keys.keys().filter(|key| !ENCODING_KEYS.contains(&key.as_str()));
        tags.into_iter().flatten().chain(keys.map(|key| format!("the key {key:?}"))).collect()
    }
}
