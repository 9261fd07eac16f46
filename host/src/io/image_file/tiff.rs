//! Reading TIFF with the `tiff` crate.
//!
//! The crate can decompress any samples, but supports few photometric interpretations. It also
//! mishandles extra channels, and tiles that it has to place row by row. So it is given a copy of
//! the file whose directory describes a multi-sample grey image, with all tiles in one column, and
//! this module interprets the samples.

mod samples;

use std::io::{Cursor, SeekFrom};

use glam::Vec3;
use image::metadata::Orientation;
use oxel_shared::storage::Sample;
use tiff::decoder::{Decoder, Limits};
use tiff::tags::Tag;
use tiff::{TiffError, TiffUnsupportedError};

use self::samples::ColorModel;
use super::{ChannelLayout, ImageFile, ImageHeader};
use crate::base::buffer::zeroed;
use crate::base::{Error, Result, require_pixel_limit};
use crate::io::input::{SeekableRead, damaged, read_error, unsupported};
use crate::io::number::NumericType;
use crate::types::Alpha;

const OLD_JPEG: u16 = 6;
const JPEG: u16 = 7;

/// How the first image of a file is stored.
struct TiffLayout {
    model: ColorModel,
    number: NumericType,
    bits: usize,
    samples: usize,
    /// The index of the alpha sample.
    alpha: Option<usize>,
    is_planar: bool,
    /// The size of a tile. Strips count as one tile.
    tile: [u32; 2],
    /// The number of tiles in a plane, along x and y.
    tiles: [u32; 2],
    /// The offset and length of each strip or tile, if the file reverses the bits of each byte in
    /// them.
    reversed: Vec<(u64, u64)>,
    directory: u64,
}

pub fn open(reader: &mut dyn SeekableRead, max_pixels: u64) -> Result<ImageFile<'_>> {
    let start = reader.stream_position()?;
    let mut file = Vec::new();
    // Offsets are relative to the start of the TIFF, so copy it if the reader is not at position 0.
    let (header, stored) = if start == 0 {
        describe(&mut Decoder::new(&mut *reader).map_err(convert_error)?)?
    } else {
        reader.read_to_end(&mut file)?;
        describe(&mut Decoder::new(Cursor::new(&file)).map_err(convert_error)?)?
    };
    let decode = move |header: &mut ImageHeader| {
        let [width, height] = stored.column();
        require_pixel_limit(width, height, max_pixels.saturating_mul(4).max(1 << 24))?;
        file.clear();
        reader.seek(SeekFrom::Start(start))?;
        reader.read_to_end(&mut file)?;
        stored.interpret(stored.decompress(file)?, header)
    };
    Ok(ImageFile { header, decode: Box::new(decode) })
}

fn describe(decoder: &mut Decoder<impl SeekableRead>) -> Result<(ImageHeader, TiffLayout)> {
    let size: [u32; 2] = decoder.dimensions().map_err(convert_error)?.into();
    let mut list = |tag| {
        decoder
            .find_tag_unsigned_vec::<u64>(tag)
            .map(Option::unwrap_or_default)
            .map_err(convert_error)
    };
    let extras = list(Tag::ExtraSamples)?;
    let colors = list(Tag::ColorMap)?;
    let has_full_chroma = list(Tag::ChromaSubsampling)? == [1, 1];
    let is_tiled = !list(Tag::TileOffsets)?.is_empty();
    let offsets = [list(Tag::StripOffsets)?, list(Tag::TileOffsets)?].concat();
    let lengths = [list(Tag::StripByteCounts)?, list(Tag::TileByteCounts)?].concat();
    let mut first = |tag| list(tag).map(|values| values.first().map_or(1, |&value| value as usize));
    let bits = first(Tag::BitsPerSample)?;
    let samples = first(Tag::SamplesPerPixel)?;
    let compression = first(Tag::Compression)? as u16;
    let photometric = first(Tag::PhotometricInterpretation)?;
    let tile = [first(Tag::TileWidth)? as u32, first(Tag::TileLength)? as u32];
    let tile = if is_tiled { tile } else { size };
    let is_planar = first(Tag::PlanarConfiguration)? == 2;
    let is_reversed = first(Tag::FillOrder)? == 2;
    let orientation = Orientation::from_exif(first(Tag::Orientation)? as u8);
    let number = match (first(Tag::SampleFormat)?, bits) {
        (1 | 4, 1..=8 | 16 | 32 | 64) => NumericType::Unsigned,
        (2, 8 | 16 | 32 | 64) => NumericType::Signed,
        (3, 16 | 32 | 64) => NumericType::Float,
        (1..=4, _) => return Err(unsupported("TIFF", format_args!("{bits} bits a sample"))),
        _ => return Err(unsupported("TIFF", "complex samples")),
    };

    // An undeclared sample after the colour samples is alpha, as older writers intended.
    let alpha_after = |colors: usize| match extras.iter().position(|kind| matches!(kind, 1 | 2)) {
        _ if extras.is_empty() => (samples == colors + 1).then_some((colors, false)),
        found => found.map(|extra| (samples - extras.len() + extra, extras[extra] == 1)),
    };
    let (model, used) = match photometric {
        1 if samples == 2
            && alpha_after(1).is_none()
            && (bits > 8 || number != NumericType::Unsigned) =>
        {
            (ColorModel::Pair, 2)
        }
        0 | 1 => (ColorModel::Grey { is_inverted: photometric == 0 }, 1),
        2 => (ColorModel::Rgb, 3),
        3 => (palette(&colors, bits, number)?, 1),
        5 if first(Tag::Unknown(332))? == 1 => (ColorModel::Cmyk, 4),
        6 if compression == OLD_JPEG => return Err(unsupported_compression(compression)),
        6 if compression == JPEG || has_full_chroma => (ycbcr(decoder, compression), 3),
        6 => return Err(unsupported("TIFF", "subsampled YCbCr that is not JPEG")),
        4 => return Err(unsupported("TIFF", "a transparency mask")),
        5 => return Err(unsupported("TIFF", "inks other than CMYK")),
        8..=10 => return Err(unsupported("TIFF", "L*a*b* colour")),
        other => {
            return Err(unsupported(
                "TIFF",
                format_args!("the photometric interpretation {other}"),
            ));
        }
    };
    if samples < used {
        return Err(damaged(
            "TIFF",
            format_args!("its colours need {used} samples, and it has {samples}"),
        ));
    }
    let alpha = alpha_after(used).filter(|&(index, _)| index >= used);
    let layout = match (&model, alpha) {
        (ColorModel::Pair, _) => ChannelLayout::Pair,
        (ColorModel::Grey { .. }, None) => ChannelLayout::Grey,
        (ColorModel::Grey { .. }, Some(_)) => ChannelLayout::GreyAlpha,
        (_, None) => ChannelLayout::Rgb,
        (_, Some(_)) => ChannelLayout::Rgba,
    };
    let sample = match (number, bits) {
        _ if photometric == 3 => Sample::U8,
        (NumericType::Unsigned, ..=8) => Sample::U8,
        (NumericType::Unsigned, 16) => Sample::U16,
        _ => layout.float_sample(number == NumericType::Float && bits == 16),
    };
    let left_out = samples - used - usize::from(alpha.is_some());
    let warning = format!(
        "{left_out} of its {samples} channels are not marked as colour or alpha, and are left out"
    );
    let header = ImageHeader {
        alpha: if matches!(alpha, Some((_, true))) {
            Alpha::Premultiplied
        } else {
            Alpha::Weighted
        },
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
        icc: decoder.get_tag_u8_vec(Tag::IccProfile).ok(),
        warnings: Vec::from_iter((left_out > 0).then_some(warning)),
        ..ImageHeader::new(size, sample, layout)
    };
    let stored = TiffLayout {
        model,
        number,
        bits,
        samples,
        alpha: alpha.map(|(index, _)| index),
        is_planar,
        tile,
        tiles: [0, 1].map(|axis| size[axis].div_ceil(tile[axis].max(1))),
        reversed: offsets
            .into_iter()
            .zip(lengths)
            .filter(|_| is_reversed && compression != JPEG)
            .collect(),
        directory: decoder.ifd_pointer().map_or(0, |pointer| pointer.0),
    };
    Ok((header, stored))
}

fn palette(values: &[u64], bits: usize, number: NumericType) -> Result<ColorModel> {
    if bits > 16 || number != NumericType::Unsigned || values.len() < 3 << bits {
        return Err(damaged("TIFF", "its palette does not fit its samples"));
    }
    // As in libtiff, a palette with no value over 255 is taken as 8-bit. Otherwise the top 8 bits
    // of each value are used.
    let shift = if values.iter().all(|&value| value < 256) { 0 } else { 8 };
    let color =
        |index| [0, 1, 2].map(|plane| (values[(plane << bits) + index] >> shift) as f32 / 255.0);
    Ok(ColorModel::Palette((0..1_usize << bits).map(color).map(Vec3::from).collect()))
}

fn ycbcr(decoder: &mut Decoder<impl SeekableRead>, compression: u16) -> ColorModel {
    // JPEG has its own constants, which are also the defaults of these two tags.
    let mut fractions = |tag| {
        let values =
            decoder.get_tag_u32_vec(Tag::Unknown(tag)).ok().filter(|_| compression != JPEG);
        Vec::from_iter(
            values.unwrap_or_default().as_chunks().0.iter().map(|&[a, b]| a as f32 / b as f32),
        )
    };
    let weights =
        fractions(529).as_array().map_or(Vec3::new(0.299, 0.587, 0.114), |&all| all.into());
    let ranges = fractions(532).as_chunks().0.as_array().copied();
    ColorModel::YCbCr(weights, ranges.unwrap_or([[0.0, 255.0], [128.0, 255.0], [128.0, 255.0]]))
}

impl TiffLayout {
    /// Returns the size of a plane when its tiles are stacked in one column.
    fn column(&self) -> [u32; 2] {
        [self.tile[0], self.tile[1].saturating_mul(self.tiles[0]).saturating_mul(self.tiles[1])]
    }

    /// Returns the number of samples that each pixel has in one plane.
    fn samples_in_plane(&self) -> usize {
        if self.is_planar { 1 } else { self.samples }
    }

    /// Returns the bytes in one row of a tile, in one plane.
    fn pitch(&self) -> usize {
        (self.tile[0] as usize * self.samples_in_plane() * self.bits).div_ceil(8)
    }

    /// Returns all samples in the host's byte order. In a planar file, the planes follow one
    /// another.
    fn decompress(&self, mut file: Vec<u8>) -> Result<Vec<u8>> {
        for &(start, length) in &self.reversed {
            let bytes = file.iter_mut().skip(start as usize).take(length as usize);
            bytes.for_each(|byte| *byte = byte.reverse_bits());
        }
        let [width, height] = self.column();
        for (tag, value) in [
            (Tag::ImageWidth, width),
            (Tag::ImageLength, height),
            (Tag::PhotometricInterpretation, 1),
        ] {
            overwrite(&mut file, self.directory as usize, tag, value)
                .ok_or_else(|| damaged("TIFF", "its directory is cut short"))?;
        }
        let mut limits = Limits::default();
        (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (usize::MAX, usize::MAX);
        let mut decoder =
            Decoder::new(Cursor::new(file)).map_err(convert_error)?.with_limits(limits);
        let bytes = decoder.image_buffer_layout().map_err(convert_error)?.complete_len;
        // The crate may read another entry than this module did, such as the second of two widths.
        let planes = if self.is_planar { self.samples } else { 1 };
        if self.pitch().checked_mul(height as usize * planes) != Some(bytes) {
            return Err(damaged("TIFF", "the entries of its directory contradict each other"));
        }
        let mut samples = zeroed(bytes as u64)?;
        decoder.read_image_bytes(&mut samples).map_err(convert_error)?;
        Ok(samples)
    }
}

/// Sets the entry `tag`, in the directory at offset `directory`, to one 32-bit `value`.
fn overwrite(file: &mut [u8], directory: usize, tag: Tag, value: u32) -> Option<()> {
    const LONG: u64 = 4;
    let is_big_endian = file.starts_with(b"MM");
    let field = |value: u64, bytes: usize| match is_big_endian {
        true => value.to_be_bytes()[8 - bytes..].to_vec(),
        false => value.to_le_bytes()[..bytes].to_vec(),
    };
    // BigTIFF has wider counts and offsets.
    let (before, wide) = if file.get(2..4)? == field(43, 2) { (8, 8) } else { (2, 4) };
    let entry =
        [field(tag.to_u16().into(), 2), field(LONG, 2), field(1, wide), field(value.into(), 4)]
            .concat();
    let mut entries =
        file.get_mut(directory.checked_add(before)?..)?.chunks_exact_mut(4 + 2 * wide);
    entries.find(|old| old[..2] == entry[..2])?[..entry.len()].copy_from_slice(&entry);
    Some(())
}

fn unsupported_compression(number: u16) -> Error {
    let name = match number {
        2 | 3 => "CCITT group 3",
        OLD_JPEG => "old-style JPEG",
        32809 => "ThunderScan",
        34676 | 34677 => "SGI LogLuv",
        34712 | 33003..=33005 => "JPEG 2000",
        34887 => "LERC",
        34925 => "LZMA",
        50001 => "WebP",
        50002 | 52546 => "JPEG XL",
        other => return unsupported("TIFF", format_args!("compression {other}")),
    };
    unsupported("TIFF", format_args!("{name} compression"))
}

fn convert_error(error: TiffError) -> Error {
    match error {
        TiffError::IoError(error) => read_error("TIFF", error),
        TiffError::UnsupportedError(TiffUnsupportedError::UnsupportedCompressionMethod(method)) => {
            unsupported_compression(method.to_u16())
        }
        TiffError::UnsupportedError(error) => {
            unsupported("TIFF", format_args!("this feature: {error}"))
        }
        TiffError::FormatError(error) => damaged("TIFF", error),
        other => damaged("TIFF", other),
    }
}
