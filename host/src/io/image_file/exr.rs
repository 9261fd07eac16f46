//! Reading OpenEXR with the `exr` crate.

use std::collections::BTreeMap;

use exr::block::UncompressedBlock;
use exr::block::chunk::{Chunk, CompressedBlock};
use exr::block::reader::ChunksReader;
use exr::meta::MetaData;
use exr::meta::attribute::{Compression, SampleType};
use exr::meta::header::Header as Part;
use exr::prelude::{Vec2, f16};

use super::{ChannelLayout, ImageFile, ImageHeader, store};
use crate::base::{Error, Result, require_pixel_limit};
use crate::io::input::{SeekableRead, damaged, read_error, unsupported};
use crate::types::Alpha;

/// The channels in one part of the file whose names are the same up to the last dot.
struct ExrLayer {
    part: usize,
    /// The common prefix of the channel names. It is empty for a part's main layer.
    prefix: String,
    /// Each channel's name after the prefix, in upper case, and its index in the part.
    channels: Vec<(String, usize)>,
}

pub fn open(reader: &mut dyn SeekableRead, max_pixels: u64) -> Result<ImageFile<'_>> {
    let reader = exr::block::read(reader, false).map_err(convert_error)?;
    let (layer, mut warnings) = choose_layer(reader.headers())?;
    let part = reader.headers()[layer.part].clone();
    if part.deep {
        return Err(unsupported("EXR", "deep data"));
    }
    let (layout, indices) = layer.layout()?;
    let left_out = layer.channels.iter().filter(|(_, index)| !indices.contains(&Some(*index)));
    let left_out = Vec::from_iter(left_out.map(|(name, _)| &**name));
    if !left_out.is_empty() {
        warnings.push(format!("these channels are left out: {}", left_out.join(", ")));
    }
    let kind = |index: usize| part.channels.list[index].sample_type;
    let is_half = indices.iter().flatten().all(|&index| kind(index) == SampleType::F16);
    let window = part.shared_attributes.display_window;
    let size = [window.size.x(), window.size.y()].map(|side| side.try_into().unwrap_or(u32::MAX));
    let header = ImageHeader {
        alpha: Alpha::Premultiplied,
        warnings,
        ..ImageHeader::new(size, layout.float_sample(is_half), layout)
    };

    // Pixels outside the display window are dropped. Parts of the window with no data stay zero.
    let decode = move |header: &mut ImageHeader| {
        let Vec2(width, height) = part.max_block_pixel_size();
        let side = |side: usize| side.try_into().unwrap_or(u32::MAX);
        require_pixel_limit(side(width), side(height), max_pixels.max(1 << 24))?;
        let mut samples = header.samples()?;
        let bytes = header.sample.bytes() as usize;
        let corner = part.own_attributes.layer_position;
        let origin = window.position;
        let shift = [
            i64::from(corner.x()) - i64::from(origin.x()),
            i64::from(corner.y()) - i64::from(origin.y()),
        ];
        let in_window = |axis: usize, at: usize| {
            usize::try_from(at as i64 + shift[axis]).ok().filter(|&at| at < size[axis] as usize)
        };
        let chunks = reader.filter_chunks(false, |_, tile, block| {
            block.layer == layer.part && tile.is_largest_resolution_level()
        });
        let chunks = chunks.map_err(convert_error)?;
        let meta = chunks.meta_data().clone();
        let mut place_block = |block: UncompressedBlock| -> exr::error::UnitResult {
            for line in block.lines(&part.channels) {
                let Vec2(left, y) = line.location.position;
                let index = line.location.channel;
                let channel = indices.iter().position(|&wanted| wanted == Some(index));
                let Some((channel, y)) = channel.zip(in_window(1, y)) else { continue };
                let row = &mut samples[y * header.row_bytes()..];
                let mut put = |x: usize, value: f32| {
                    if let Some(x) = in_window(0, x) {
                        let at = (x * indices.len() + channel) * bytes;
                        store(header.sample, value, &mut row[at..][..bytes]);
                    }
                };
                match part.channels.list[index].sample_type {
                    SampleType::F16 => (left..)
                        .zip(line.read_samples::<f16>())
                        .try_for_each(|(x, value)| value.map(|value| put(x, value.to_f32()))),
                    SampleType::F32 => (left..)
                        .zip(line.read_samples())
                        .try_for_each(|(x, value)| value.map(|value| put(x, value))),
                    SampleType::U32 => (left..)
                        .zip(line.read_samples::<u32>())
                        .try_for_each(|(x, value)| value.map(|value| put(x, value as f32))),
                }?;
            }
            Ok(())
        };
        chunks
            .map(|chunk| decompress(chunk?, &meta))
            .try_for_each(|block| place_block(block?))
            .map_err(|error| match (error, part.compression) {
                (exr::error::Error::NotSupported(_), compression)
                    if compression != Compression::Uncompressed =>
                {
                    unsupported("EXR", compression)
                }
                (error, _) => convert_error(error),
            })?;
        Ok(samples)
    };
    Ok(ImageFile { header, decode: Box::new(decode) })
}

/// Decompresses a chunk. A DWA block starts with eleven counts, which are checked here because the
/// `exr` crate allocates memory from them unchecked.
fn decompress(chunk: Chunk, meta: &MetaData) -> exr::error::Result<UncompressedBlock> {
    let bytes = match &chunk.compressed_block {
        CompressedBlock::ScanLine(block) => &block.compressed_pixels_le[..],
        CompressedBlock::Tile(block) => &block.compressed_pixels_le,
        _ => &[],
    };
    let part = &meta.headers[chunk.layer_index];
    if let Compression::DWAA(_) | Compression::DWAB(_) = part.compression {
        let tile = part.get_block_data_indices(&chunk.compressed_block)?;
        let area = part.get_absolute_block_pixel_coordinates(tile)?.size.area();
        let plain = area * part.channels.bytes_per_pixel;
        // A thin block is padded to whole 8×8 cells.
        let max_count = 8 * plain as u64 + (1 << 20);
        let mut counts = bytes.as_chunks().0.iter().take(11).copied().map(u64::from_le_bytes);
        if bytes.len() != plain && counts.any(|count| count > max_count) {
            return Err(exr::error::Error::Invalid("sizes in a DWA block".into()));
        }
    }
    UncompressedBlock::decompress_chunk(chunk, meta, false)
}

/// Picks the first main layer that has colour, or else the only layer. Also returns a warning that
/// lists any other layers.
fn choose_layer(parts: &[Part]) -> Result<(ExrLayer, Vec<String>)> {
    let mut layers = BTreeMap::<_, Vec<_>>::new();
    for (number, part) in parts.iter().enumerate() {
        for (index, channel) in part.channels.list.iter().enumerate() {
            let name = channel.name.to_string();
            let (prefix, own) = name.rsplit_once('.').unwrap_or(("", &name));
            let own = match &*own.to_uppercase() {
                long @ ("RED" | "GREEN" | "BLUE" | "ALPHA") => long[..1].into(),
                other => other.into(),
            };
            layers.entry((number, prefix.to_owned())).or_default().push((own, index));
        }
    }
    let layer = |((part, prefix), channels)| ExrLayer { part, prefix, channels };
    let mut layers = Vec::from_iter(layers.into_iter().map(layer));
    let names = |layers: &[ExrLayer]| {
        let name =
            |layer: &ExrLayer| match (&*layer.prefix, &parts[layer.part].own_attributes.layer_name)
            {
                ("", Some(name)) => name.to_string(),
                ("", None) => {
                    Vec::from_iter(layer.channels.iter().map(|(name, _)| &**name)).join(" ")
                }
                (prefix, _) => prefix.into(),
            };
        Vec::from_iter(layers.iter().map(name)).join(", ")
    };
    let is_main = |layer: &ExrLayer| {
        layer.prefix.is_empty() && !parts[layer.part].deep && layer.find(&["R", "G", "B"]).is_some()
    };
    let Some(chosen) = layers.iter().position(is_main).or((layers.len() == 1).then_some(0)) else {
        return Err(Error::Decode(format!(
            "it has several layers, so save the one that you want as a file of its own: {}",
            names(&layers)
        )));
    };
    let chosen = layers.remove(chosen);
    let warning =
        (!layers.is_empty()).then(|| format!("these layers are left out: {}", names(&layers)));
    Ok((chosen, Vec::from_iter(warning)))
}

impl ExrLayer {
    /// Returns the indices of the channels with these names, if the layer has them all.
    fn find(&self, names: &[&str]) -> Option<Vec<Option<usize>>> {
        let index =
            |name: &&str| self.channels.iter().find(|(own, _)| own == name).map(|own| Some(own.1));
        names.iter().map(index).collect()
    }

    /// Returns the output's channel layout, and each output channel's index in the part. A channel
    /// with no index is filled with zero.
    fn layout(&self) -> Result<(ChannelLayout, Vec<Option<usize>>)> {
        let alpha = self.find(&["A"]).filter(|_| self.channels.len() > 1);
        let others = self.channels.iter().filter(|(name, _)| alpha.is_none() || name != "A");
        let others = Vec::from_iter(others.map(|(_, index)| Some(*index)));
        let known: [&[&str]; 4] =
            [&["R", "G", "B"], &["X", "Y", "Z"], &["U", "V", "W"], &["R", "G"]];
        let mut indices = match known.iter().find_map(|names| self.find(names)) {
            Some(indices) => indices,
            // Luminance with depth: keep only the luminance.
            None if others.len() == 2 && self.find(&["Y", "Z"]).is_some() => {
                self.find(&["Y"]).unwrap_or(others)
            }
            None if others.len() <= 2 => others,
            None => {
                let names = Vec::from_iter(self.channels.iter().map(|(name, _)| &**name));
                return Err(unsupported("EXR", format_args!("the channels {}", names.join(", "))));
            }
        };
        let layout = match (indices.len(), alpha.is_some()) {
            (1, false) => ChannelLayout::Grey,
            (1, true) => ChannelLayout::GreyAlpha,
            (2, false) => ChannelLayout::Pair,
            (_, false) => ChannelLayout::Rgb,
            (_, true) => ChannelLayout::Rgba,
        };
        indices.resize(layout.channels() - usize::from(alpha.is_some()), None);
        indices.extend(alpha.into_iter().flatten());
        Ok((layout, indices))
    }
}

fn convert_error(error: exr::error::Error) -> Error {
    match error {
        exr::error::Error::Io(error) => read_error("EXR", error),
        exr::error::Error::NotSupported(feature) => unsupported("EXR", feature),
        other => damaged("EXR", other),
    }
}
