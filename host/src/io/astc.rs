//! Arm's `.astc` container: a 16-byte header with the block size and the image's size, and then the
//! blocks of one image. It has no tags.

use std::borrow::Cow;
use std::io::Write;

use glam::UVec2;

use super::contents::{ContainerHeader, LevelData};
use super::input::{damaged, unsupported};
use super::texels::TexelLayout;
use crate::base::{Result, require};
use crate::types::{Alpha, Chain, Color, Format, Layers, Prefilter, Tags};

pub const MAGIC: &[u8] = &[0x13, 0xab, 0xa1, 0x5c];
pub const HEADER_BYTES: usize = 16;
const KIND: &str = "ASTC";
/// The header stores each side in 24 bits.
const MAX_SIDE: u32 = (1 << 24) - 1;

/// Checks that a `.astc` file can hold a chain like this.
pub fn require_astc_contents(format: Option<Format>, levels: u32, layers: Layers) -> Result<()> {
    require!(
        format.is_some_and(Format::is_astc),
        "a .astc file needs an ASTC format, such as astc6x6{}",
        format.map(|format| format!(": use KTX2 for {format}")).unwrap_or_default()
    );
    require!(levels == 1, "a .astc file holds one level, not {levels}: use KTX2");
    require!(layers == Layers::Single, "a .astc file cannot hold {layers}: use KTX2");
    Ok(())
}

pub fn write(chain: &Chain, writer: &mut impl Write) -> Result<()> {
    let info = chain.info;
    require_astc_contents(Some(info.format), info.pyramid.levels, info.layers)?;
    require!(
        !chain.tags.need_converting(),
        "a .astc file cannot record the texture's colour profile: use KTX2"
    );
    writer.write_all(&header(info.format, info.pyramid.base)?)?;
    Ok(writer.write_all(&chain.base)?)
}

pub fn header(format: Format, UVec2 { x, y }: UVec2) -> Result<Vec<u8>> {
    require!(
        x.max(y) <= MAX_SIDE,
        "{x}x{y} is too large: a .astc file allows at most {MAX_SIDE} pixels per side"
    );
    let mut header = MAGIC.to_vec();
    header.extend(format.block_size().map(|side| side as u8));
    header.push(1);
    header.extend([x, y, 1].into_iter().flat_map(|side| side.to_le_bytes().into_iter().take(3)));
    Ok(header)
}

/// Reads the header from the `start` of a file of `length` bytes.
pub fn contents(start: &[u8], length: u64) -> Result<ContainerHeader> {
    let header = start.first_chunk::<HEADER_BYTES>();
    let header = header.ok_or_else(|| damaged(KIND, "its header is cut short"))?;
    let block @ [block_width, block_height, block_depth] =
        [4, 5, 6].map(|at| u32::from(header[at]));
    let size @ [width, height, depth] =
        [7, 10, 13].map(|at| u32::from_le_bytes([header[at], header[at + 1], header[at + 2], 0]));
    if block.contains(&0) || size.contains(&0) {
        return Err(damaged(KIND, "its header has a size of 0"));
    }
    let is_flat = block_depth == 1;
    let mut block_name = format!("{block_width}x{block_height}");
    block_name.extend((!is_flat).then(|| format!("x{block_depth}")));
    let format = Format::astc([block_width, block_height]).filter(|_| is_flat);
    let bytes = (0..3)
        .try_fold(16_u64, |bytes, axis| bytes.checked_mul(size[axis].div_ceil(block[axis]).into()));
    Ok(ContainerHeader {
        kind: KIND,
        is_deflated: false,
        has_legacy_header: false,
        size: UVec2::new(width, height),
        depth: (depth > 1 || !is_flat).then_some(depth),
        levels: vec![bytes],
        is_complete: bytes.is_some_and(|bytes| bytes <= length.saturating_sub(HEADER_BYTES as u64)),
        layers: Layers::Single,
        format: format!("astc{block_name}"),
        texels: format.map(TexelLayout::Exact).ok_or(format!("blocks of {block_name}")),
        color: Color::Srgb,
        alpha: Alpha::Weighted,
        is_bottom_up: false,
        prefilter: Prefilter::None,
        swizzle: None,
        tags: Tags::default(),
    })
}

pub fn read(file: &[u8], max_pixels: u64) -> Result<Chain> {
    let contents = contents(file, file.len() as u64)?;
    let texels = contents.readable(max_pixels)?;
    let length = contents.levels[0].expect("a complete file has a size") as usize;
    let bytes = || Cow::Borrowed(&file[HEADER_BYTES..]);
    let (chain, flaws) = contents
        .into_chain(texels, |_| Ok(LevelData { bytes: bytes(), length, stride: length }))?;
    // Only the blocks show that the image is HDR.
    if flaws.hdr > 0 { Err(unsupported(KIND, "HDR blocks")) } else { Ok(chain) }
}
