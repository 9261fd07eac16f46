//! The sections of a KTX2 file, and laying them out.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;

use ktx2::{Header, Index, LevelIndex, SupercompressionScheme};
use rayon::prelude::*;
use zstd::zstd_safe::CParameter;

use crate::base::buffer::zeroed;
use crate::base::{Result, require};
use crate::types::BlockFormat;

/// The offset in a format descriptor of a block's size in bytes.
pub const BLOCK_BYTES_OFFSET: usize = 20;

/// A KTX2 file in any format, without Zstandard or zlib.
pub struct Parts<'a> {
    /// Its supercompression is BasisLZ or none, and its index is ignored.
    pub header: Header,
    /// The format descriptor, which states a block's size.
    pub descriptor: Vec<u8>,
    /// The keys and their values, in the order that KTX2 requires.
    pub keys: BTreeMap<String, Vec<u8>>,
    /// BasisLZ's global data.
    pub global: Vec<u8>,
    /// The levels, largest first.
    pub levels: Vec<Cow<'a, [u8]>>,
}

impl Parts<'_> {
    /// Writes the file. Zstandard, at the level `zstd`, is tuned for `blocks` if they are known.
    pub fn write(
        &self,
        zstd: Option<u8>,
        blocks: Option<BlockFormat>,
        writer: &mut impl Write,
    ) -> Result<()> {
        let Self { header, descriptor, global, levels, .. } = self;
        let is_basis_lz = header.supercompression_scheme.is_some();
        let zstd = zstd.filter(|_| !is_basis_lz);
        if let Some(level) = zstd {
            require!(level <= 22, "the Zstandard level must be from 1 to 22, or 0, not {level}");
        }
        let stored = levels.par_iter().map(|bytes| match zstd {
            Some(level) => compress(bytes, level, blocks).map(Cow::Owned),
            None => Ok(Cow::Borrowed(&**bytes)),
        });
        let stored = stored.collect::<Result<Vec<_>>>()?;
        let scheme =
            header.supercompression_scheme.or(zstd.map(|_| SupercompressionScheme::Zstandard));

        let mut keys = Vec::new();
        for (key, value) in &self.keys {
            let length = (key.len() + 1 + value.len()) as u32;
            keys.extend([&length.to_le_bytes(), key.as_bytes(), b"\0", value].concat());
            keys.resize(keys.len().next_multiple_of(4), 0);
        }
        let descriptor_at = Header::LENGTH + LevelIndex::LENGTH * levels.len();
        let keys_at = descriptor_at + descriptor.len();
        let keys_end = keys_at + keys.len();
        let global_at = if global.is_empty() { keys_end } else { keys_end.next_multiple_of(8) };
        // An empty section has the offset 0.
        let offset = |at: usize, section: &[u8]| if section.is_empty() { 0 } else { at };
        let index = Index {
            dfd_byte_offset: descriptor_at as u32,
            dfd_byte_length: descriptor.len() as u32,
            kvd_byte_offset: offset(keys_at, &keys) as u32,
            kvd_byte_length: keys.len() as u32,
            sgd_byte_offset: offset(global_at, global) as u64,
            sgd_byte_length: global.len() as u64,
        };

        // The smallest level comes first. Without supercompression, each level is aligned to the
        // least common multiple of 4 and the block size.
        let block_bytes = usize::from(descriptor[BLOCK_BYTES_OFFSET]);
        let alignment = match scheme {
            Some(_) => 1,
            None => block_bytes << 2_u32.saturating_sub(block_bytes.trailing_zeros()),
        };
        let mut end = global_at + global.len();
        let mut placed = Vec::new();
        for bytes in stored.iter().rev() {
            let start = end.next_multiple_of(alignment);
            placed.push((start - end, start as u64, bytes));
            end = start + bytes.len();
        }

        writer
            .write_all(&Header { supercompression_scheme: scheme, index, ..*header }.as_bytes())?;
        for (&(_, byte_offset, bytes), level) in placed.iter().rev().zip(levels) {
            let byte_length = bytes.len() as u64;
            // With BasisLZ, the size depends on the format that a reader transcodes to.
            let uncompressed_byte_length = if is_basis_lz { 0 } else { level.len() as u64 };
            writer.write_all(
                &LevelIndex { byte_offset, byte_length, uncompressed_byte_length }.as_bytes(),
            )?;
        }
        writer.write_all(descriptor)?;
        writer.write_all(&keys)?;
        writer.write_all(&vec![0; global_at - keys_end])?;
        writer.write_all(global)?;
        for (padding, _, bytes) in placed {
            writer.write_all(&vec![0; padding])?;
            writer.write_all(bytes)?;
        }
        Ok(())
    }
}

/// Compresses with Zstandard. The output is allocated here, because `zstd` aborts if it runs out of
/// memory.
///
/// A large level of blocks is compressed in sections, on several threads. The result is one frame,
/// and is the same for any number of threads. Plain pixels and the slower Zstandard levels are not
/// divided, because they gain more from distant matches.
fn compress(bytes: &[u8], level: u8, format: Option<BlockFormat>) -> Result<Vec<u8>> {
    const SECTION_BYTES: usize = 1 << 20;
    let mut packed = zeroed(zstd::zstd_safe::compress_bound(bytes.len()) as u64)?;
    let mut compressor = zstd::bulk::Compressor::new(level.into())?;
    if format.is_some() && level <= 9 && bytes.len() > SECTION_BYTES {
        let workers = rayon::current_num_threads().min(bytes.len().div_ceil(SECTION_BYTES));
        compressor.set_parameter(CParameter::NbWorkers(workers as u32))?;
        compressor.set_parameter(CParameter::JobSize(SECTION_BYTES as u32))?;
        // Each section can refer to an eighth of a window before it.
        compressor.set_parameter(CParameter::OverlapSizeLog(6))?;
        // A section needs no larger table, and each thread has to clear its own.
        compressor.set_parameter(CParameter::HashLog(19))?;
    }
    // Up to level 16, Zstandard ignores matches of four bytes in a large input. BC1's endpoints and
    // its indices are that long, and so are many repeats in UASTC.
    let has_short_matches =
        matches!(format, Some(BlockFormat::Bc1 | BlockFormat::Bc3 | BlockFormat::Uastc));
    if has_short_matches && level <= 16 && bytes.len() > 256 << 10 {
        compressor.set_parameter(CParameter::MinMatch(4))?;
    }
    let length = compressor.compress_to_buffer(bytes, &mut packed[..])?;
    packed.truncate(length);
    Ok(packed)
}
