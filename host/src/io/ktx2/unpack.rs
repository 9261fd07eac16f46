//! The [`Parts`] of a texture file whose texels are copied, and never decoded.

use std::borrow::Cow;

use ktx2::dfd::Basic;
use ktx2::{KeyValueDataIterator, SupercompressionScheme as Scheme};
use rayon::prelude::*;

use super::parts::{BLOCK_BYTES_OFFSET, Parts};
use super::read::{damaged, parse, stored_levels, unpack_level};
use super::{descriptor, header, is_data, part, standard_descriptor, writer_key};
use crate::base::{Error, Result};
use crate::io::contents::ContainerHeader;
use crate::io::input::unsupported;
use crate::types::Format;

impl<'a> Parts<'a> {
    /// Takes apart the KTX2 `file` that `contents` describes.
    pub fn read(file: &'a [u8], contents: &ContainerHeader) -> Result<Self> {
        let (mut header, index) = parse(file)?;
        let scheme = match header.supercompression_scheme {
            None | Some(Scheme::BasisLZ) => None,
            Some(Scheme::Zstandard | Scheme::ZLIB) => header.supercompression_scheme.take(),
            Some(other) => Err(unsupported("KTX2", format!("the supercompression {other:?}")))?,
        };
        let section = |offset, length| part(file, offset, length).ok_or_else(damaged);
        let at = header.index;
        let keys = section(at.kvd_byte_offset.into(), at.kvd_byte_length.into())?;
        let mut descriptor =
            section(at.dfd_byte_offset.into(), at.dfd_byte_length.into())?.to_vec();
        let block_bytes = descriptor.get_mut(BLOCK_BYTES_OFFSET).ok_or_else(damaged)?;
        // Before revision 4 of the specification, a supercompressed file stated no block size.
        if *block_bytes == 0 && header.supercompression_scheme.is_none() {
            let standard = header.format.and_then(|format| Basic::from_format(format).ok());
            let known = contents.format().map(|format| format.row().block_bytes as u8);
            *block_bytes =
                standard.map(|(basic, _)| basic.bytes_planes[0]).or(known).ok_or_else(|| {
                    Error::Decode("its format descriptor states no block size".into())
                })?;
        }
        let stored = stored_levels(file, scheme, &index)?.into_par_iter().enumerate();
        let levels = stored.map(|(level, bytes)| unpack_level(scheme, bytes, &index, level));
        Ok(Self {
            header,
            descriptor,
            keys: KeyValueDataIterator::new(keys)
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
            global: section(at.sgd_byte_offset, at.sgd_byte_length)?.into(),
            levels: levels.collect::<Result<_>>()?,
        })
    }

    /// Wraps the `levels` of another container's file, which have the `VkFormat` `number`.
    pub fn wrapping(contents: &ContainerHeader, number: u32, levels: Vec<Cow<'a, [u8]>>) -> Self {
        let format = ktx2::Format::new(number);
        // The formats that oxel cannot decode hold integers, which are data.
        let decoded = contents.format().unwrap_or(Format::R8);
        let alpha = contents.alpha.for_format(decoded);
        let standard = format.and_then(|format| standard_descriptor(format, alpha));
        let (mut basic, type_size) = standard.expect("ktx2 describes every VkFormat in the tables");
        if is_data(decoded, contents.color, alpha) {
            basic.color_primaries = None;
        }
        let flat = header(format, type_size, contents.size, contents.layers, levels.len());
        Self {
            header: ktx2::Header { pixel_depth: contents.depth.unwrap_or(0), ..flat },
            descriptor: descriptor(basic),
            keys: writer_key(contents.prefilter),
            global: Vec::new(),
            levels,
        }
    }
}
