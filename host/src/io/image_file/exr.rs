//! OpenEXR, through `exr`.

use std::collections::BTreeMap;

use exr::block::UncompressedBlock;
use exr::block::chunk::{Chunk, CompressedBlock};
use exr::block::reader::ChunksReader;
use exr::meta::MetaData;
use exr::meta::attribute::{Compression, SampleType};
use exr::meta::header::Header as Part;
use exr::prelude::{Vec2, f16};

use super::{Header, ImageFile, Layout, store};
use crate::base::{Error, Result, require_within};
use crate::io::input::{Source, damaged, read_error, unsupported};
use crate::types::Alpha;

/// Channels whose names are alike up to the last dot, in one part of the file.
struct Layer {
    part: usize,
    /// The start of its channels' names. It is empty in a part's main layer.
    prefix: String,
    /// The rest of each one's name, in upper case, and its place in the part.
    channels: Vec<(String, usize)>,
}

pub fn open(reader: &mut dyn Source, max_pixels: u64) -> Result<ImageFile<'_>> {
    let reader = exr::block::read(reader, false).map_err(explain)?;
    let (layer, mut warnings) = choose(reader.headers())?;
    let part = reader.headers()[layer.part].clone();
    if part.deep {
        return Err(unsupported("EXR", "deep data"));
    }
    let (layout, places) = layer.layout()?;
    let left_out = layer.channels.iter().filter(|(_, place)| !places.contains(&Some(*place)));
    let left_out = Vec::from_iter(left_out.map(|(name, _)| &**name));
    if !left_out.is_empty() {
        warnings.push(format!("these channels are left out: {}", left_out.join(", ")));
    }
    let kind = |place: usize| part.channels.list[place].sample_type;
    let is_half = places.iter().flatten().all(|&place| kind(place) == SampleType::F16);
    let window = part.shared_attributes.display_window;
    let size = [window.size.x(), window.size.y()].map(|side| side.try_into().unwrap_or(u32::MAX));
    let header = Header {
        alpha: Alpha::Premultiplied,
        warnings,
        ..Header::new(size, layout.float_sample(is_half), layout)
    };

    // Pixels outside the display window are dropped, and those that it lacks stay zero.
    let decode = move |header: &mut Header| {
        let Vec2(width, height) = part.max_block_pixel_size();
        let side = |side: usize| side.try_into().unwrap_or(u32::MAX);
        require_within(side(width), side(height), max_pixels.max(1 << 24))?;
        let (mut samples, bytes) = (header.samples()?, header.sample.bytes() as usize);
        let (corner, origin) = (part.own_attributes.layer_position, window.position);
        let shift = [
            i64::from(corner.x()) - i64::from(origin.x()),
            i64::from(corner.y()) - i64::from(origin.y()),
        ];
        let shown = |axis: usize, at: usize| {
            usize::try_from(at as i64 + shift[axis]).ok().filter(|&at| at < size[axis] as usize)
        };
        let chunks = reader.filter_chunks(false, |_, tile, block| {
            block.layer == layer.part && tile.is_largest_resolution_level()
        });
        let chunks = chunks.map_err(explain)?;
        let meta = chunks.meta_data().clone();
        let mut place_block = |block: UncompressedBlock| -> exr::error::UnitResult {
            for line in block.lines(&part.channels) {
                let (Vec2(left, y), place) = (line.location.position, line.location.channel);
                let channel = places.iter().position(|&wanted| wanted == Some(place));
                let Some((channel, y)) = channel.zip(shown(1, y)) else { continue };
                let row = &mut samples[y * header.row_bytes()..];
                let mut put = |x: usize, value: f32| {
                    if let Some(x) = shown(0, x) {
                        let at = (x * places.len() + channel) * bytes;
                        store(header.sample, value, &mut row[at..][..bytes]);
                    }
                };
                match part.channels.list[place].sample_type {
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
                (error, _) => explain(error),
            })?;
        Ok(samples)
    };
    Ok(ImageFile { header, decode: Box::new(decode) })
}

/// A DWA block starts with eleven counts, for which the crate allocates without checking them.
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
        let most = 8 * plain as u64 + (1 << 20);
        let mut counts = bytes.as_chunks().0.iter().take(11).copied().map(u64::from_le_bytes);
        if bytes.len() != plain && counts.any(|count| count > most) {
            return Err(exr::error::Error::Invalid("sizes in a DWA block".into()));
        }
    }
    UncompressedBlock::decompress_chunk(chunk, meta, false)
}

/// Picks the first main layer that has colour, or else the only layer. It warns of any others.
fn choose(parts: &[Part]) -> Result<(Layer, Vec<String>)> {
    let mut layers = BTreeMap::<_, Vec<_>>::new();
    for (number, part) in parts.iter().enumerate() {
        for (place, channel) in part.channels.list.iter().enumerate() {
            let name = channel.name.to_string();
            let (prefix, own) = name.rsplit_once('.').unwrap_or(("", &name));
            let own = match &*own.to_uppercase() {
                long @ ("RED" | "GREEN" | "BLUE" | "ALPHA") => long[..1].into(),
                other => other.into(),
            };
            layers.entry((number, prefix.to_owned())).or_default().push((own, place));
        }
    }
    let layer = |((part, prefix), channels)| Layer { part, prefix, channels };
    let mut layers = Vec::from_iter(layers.into_iter().map(layer));
    let names = |layers: &[Layer]| {
        let name =
            |layer: &Layer| match (&*layer.prefix, &parts[layer.part].own_attributes.layer_name) {
                ("", Some(name)) => name.to_string(),
                ("", None) => {
                    Vec::from_iter(layer.channels.iter().map(|(name, _)| &**name)).join(" ")
                }
                (prefix, _) => prefix.into(),
            };
        Vec::from_iter(layers.iter().map(name)).join(", ")
    };
    let is_main = |layer: &Layer| {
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

impl Layer {
    /// The places of the channels with these names, if it has them all.
    fn find(&self, names: &[&str]) -> Option<Vec<Option<usize>>> {
        let place =
            |name: &&str| self.channels.iter().find(|(own, _)| own == name).map(|own| Some(own.1));
        names.iter().map(place).collect()
    }

    /// What its channels become, and the place of each in the part. One with no place is zero.
    fn layout(&self) -> Result<(Layout, Vec<Option<usize>>)> {
        let alpha = self.find(&["A"]).filter(|_| self.channels.len() > 1);
        let others = self.channels.iter().filter(|(name, _)| alpha.is_none() || name != "A");
        let others = Vec::from_iter(others.map(|(_, place)| Some(*place)));
        let known: [&[&str]; 4] =
            [&["R", "G", "B"], &["X", "Y", "Z"], &["U", "V", "W"], &["R", "G"]];
        let mut places = match known.iter().find_map(|names| self.find(names)) {
            Some(places) => places,
            // Luminance beside depth.
            None if others.len() == 2 && self.find(&["Y", "Z"]).is_some() => {
                self.find(&["Y"]).unwrap_or(others)
            }
            None if others.len() <= 2 => others,
            None => {
                let names = Vec::from_iter(self.channels.iter().map(|(name, _)| &**name));
                return Err(unsupported("EXR", format_args!("the channels {}", names.join(", "))));
            }
        };
        let layout = match (places.len(), alpha.is_some()) {
            (1, false) => Layout::Grey,
            (1, true) => Layout::GreyAlpha,
            (2, false) => Layout::Pair,
            (_, false) => Layout::Rgb,
            (_, true) => Layout::Rgba,
        };
        places.resize(layout.channels() - usize::from(alpha.is_some()), None);
        places.extend(alpha.into_iter().flatten());
        Ok((layout, places))
    }
}

fn explain(error: exr::error::Error) -> Error {
    match error {
        exr::error::Error::Io(error) => read_error("EXR", error),
        exr::error::Error::NotSupported(feature) => unsupported("EXR", feature),
        other => damaged("EXR", other),
    }
}
