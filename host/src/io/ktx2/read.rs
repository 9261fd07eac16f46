//! Reading KTX2. `ktx2::Reader` is not used, because it panics on some damaged format descriptors.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::ZlibDecoder;
use glam::UVec2;
use ktx2::dfd::DataFormatFlags;
use ktx2::{
    ColorModel, Header, KeyValueDataIterator, LevelIndex, SupercompressionScheme as Scheme,
    TransferFunction,
};
use oxel_shared::bake::arrange::SwizzleSource;
use zstd::zstd_safe::get_frame_content_size;

use super::{PREFILTERED_WRITER, etc1s, formats, has_format, part, uastc};
use crate::base::buffer::zeroed;
use crate::base::{Error, Result};
use crate::io::contents::{ContainerHeader, LevelData, level_bytes, size_mismatch};
use crate::io::texels::TexelLayout;
use crate::types::{Alpha, Chain, Color, FACES, Format, Layers, Prefilter, Swizzle, Tags};

/// An upper bound on the compression ratio. A Zstandard block takes at least 4 bytes and expands to
/// at most 128 KiB. Deflate's maximum ratio is lower.
const MAX_RATIO: u64 = 1 << 15;
/// The offset of the colour model in a format descriptor. The primaries, transfer function and
/// flags follow it.
const MODEL_OFFSET: u64 = 12;
/// The offset of the low byte of the descriptor block's size, and that size with two samples.
const BLOCK_SIZE_OFFSET: u64 = 10;
const TWO_SAMPLES: u8 = 56;
const SAMPLE_BYTES: u64 = 16;
/// The offset of the byte whose low four bits are the first sample's channel id.
const CHANNEL_OFFSET: u64 = 31;
/// The colour models of UASTC HDR, with 4×4 and with 6×6 blocks.
const UASTC_HDR_MODELS: [u8; 2] = [167, 168];

pub fn damaged() -> Error {
    Error::Decode("the KTX2 header is damaged or cut short".into())
}

/// Parses the header and the level index.
pub fn parse(start: &[u8]) -> Result<(Header, Vec<LevelIndex>)> {
    let (header, levels) = start.split_first_chunk().ok_or_else(damaged)?;
    let header = Header::from_bytes(header).map_err(|_| damaged())?;
    let levels = levels.as_chunks().0.iter().map(LevelIndex::from_bytes);
    Ok((header, levels.take(header.level_count.max(1) as usize).collect()))
}

/// Returns how many bytes [`contents`] needs, given at least the first 80 bytes of the file.
pub fn header_bytes(start: &[u8]) -> Result<u64> {
    let index = parse(start)?.0.index;
    let descriptor = u64::from(index.dfd_byte_offset) + u64::from(index.dfd_byte_length);
    Ok(descriptor.max(u64::from(index.kvd_byte_offset) + u64::from(index.kvd_byte_length)))
}

/// Reads the header from the `start` of a file of `length` bytes.
pub fn contents(start: &[u8], length: u64) -> Result<ContainerHeader> {
    let (header, levels) = parse(start)?;
    let index = header.index;
    let scheme = header.supercompression_scheme;
    let tags = part(start, u64::from(index.dfd_byte_offset) + MODEL_OFFSET, 4);
    let keys = part(start, index.kvd_byte_offset.into(), index.kvd_byte_length.into());
    let (Some(&[model, primaries, transfer, flags]), Some(keys), 1 | FACES) =
        (tags, keys, header.face_count)
    else {
        return Err(damaged());
    };
    let value = |key| {
        KeyValueDataIterator::new(keys).find(|pair| pair.0 == key).map_or(&[][..], |pair| pair.1)
    };

    let descriptor =
        |offset, length| part(start, u64::from(index.dfd_byte_offset) + offset, length);
    let channel_id = |sample| Some(descriptor(CHANNEL_OFFSET + sample * SAMPLE_BYTES, 1)?[0] & 15);
    let basis_model = ColorModel::new(model).filter(|_| header.format.is_none());
    let is_etc1s = basis_model == Some(ColorModel::ETC1S);
    let is_uastc = basis_model == Some(ColorModel::UASTC);
    let has_second_sample =
        descriptor(BLOCK_SIZE_OFFSET, 1).is_some_and(|size| size[0] >= TWO_SAMPLES);
    let samples = if is_etc1s { 1 + u64::from(has_second_sample) } else { is_uastc.into() };
    let channel_ids =
        (0..samples).map(channel_id).collect::<Option<Vec<_>>>().ok_or_else(damaged)?;
    let uastc_id = channel_ids.first().copied().filter(|_| is_uastc);
    let is_basis_lz = scheme == Some(Scheme::BasisLZ);
    let etc1s_texels = etc1s::texels(&channel_ids).filter(|_| is_etc1s && is_basis_lz);
    let format = match (header.format, uastc_id) {
        _ if UASTC_HDR_MODELS.contains(&model) => "UASTC HDR of Basis Universal".into(),
        (Some(format), _) => formats::name(format),
        (_, Some(id)) if uastc::texels(id).is_some() => "UASTC of Basis Universal".into(),
        (_, Some(id)) => format!("UASTC with the undefined channel id {id}"),
        _ if etc1s_texels.is_some() => "ETC1S of Basis Universal".into(),
        _ if is_etc1s && is_basis_lz => format!("ETC1S with the channel ids {channel_ids:?}"),
        _ if is_etc1s => "ETC1S without BasisLZ".into(),
        _ => format!("of colour model {model}, which Vulkan lacks"),
    };
    let (known, color) = header.format.and_then(formats::texels).unzip();
    let known = known.or(uastc_id.and_then(uastc::texels)).or(etc1s_texels);
    let (kind, can_unpack) = match scheme {
        None => ("KTX2", true),
        Some(Scheme::Zstandard) => ("KTX2 with Zstandard", true),
        Some(Scheme::ZLIB) => ("KTX2 with zlib", true),
        Some(Scheme::BasisLZ) => ("KTX2 with BasisLZ", is_etc1s),
        Some(_) => ("KTX2 with a vendor's supercompression", false),
    };
    let texels = match (known, scheme) {
        (None, _) => Err(format!("the format {format}")),
        (_, Some(scheme)) if !can_unpack => Err(format!("the supercompression {scheme:?}")),
        (Some(texels), _) => Ok(texels),
    };
    let is_red_green = uastc_id == Some(uastc::RRRG) || channel_ids.get(1) == Some(&etc1s::GGG);
    let swizzle = known.and_then(|texels| match value("KTXswizzle") {
        stated if is_red_green => swizzle(&with_green_in_alpha(stated), texels),
        [] if is_ktx_normal_map(value("KTXwriterScParams"), texels) => {
            Some(Swizzle::GREEN_IN_ALPHA.0)
        }
        stated => swizzle(stated, texels),
    });
    let working = known.map_or(Format::Rgba8, |texels| texels.format().working());
    let has_color = working.has_alpha() || swizzle.is_some();
    let is_named_srgb = color == Some(Color::Srgb);
    let color = color.unwrap_or(Color::Linear);
    let (color, profile) =
        formats::color_space([primaries, transfer], color, working.is_float(), has_color);

    let size = UVec2::new(header.pixel_width, header.pixel_height.max(1));
    let depth = Some(header.pixel_depth).filter(|&depth| depth > 0);
    let layers = Layers::new(
        Some(header.layer_count).filter(|&count| count > 0),
        header.face_count == FACES,
    );
    let unpacked = |level: &LevelIndex| match scheme {
        None | Some(Scheme::BasisLZ) => level.byte_length,
        Some(_) => level.uncompressed_byte_length,
    };
    let is_complete = |(number, level): (u32, &LevelIndex)| {
        let images = u64::from(layers.count()) * u64::from((depth.unwrap_or(1) >> number).max(1));
        let has_size = |texels: &TexelLayout| {
            level_bytes(texels.pixel_info(), size, number, images) == Some(unpacked(level))
        };
        level.byte_offset.saturating_add(level.byte_length) <= length
            && unpacked(level) / MAX_RATIO <= level.byte_length
            && (is_basis_lz || texels.iter().all(has_size))
    };
    let has_number = known.is_none_or(|texels| has_format(texels.format(), color));
    let transfer = if is_named_srgb { TransferFunction::SRGB.value() } else { transfer };
    let ktx2 = (profile.is_some() || !has_number).then_some([primaries, transfer]);
    let mut tags = Tags { ktx2, ..Tags::with_profile(profile) };
    if value("KTXorientation").starts_with(b"l") {
        tags.warnings.push("its rows run from right to left, and are not mirrored".into());
    }
    let counted = header.level_count.max(1) as usize;
    let contents = ContainerHeader {
        kind,
        is_deflated: matches!(scheme, Some(Scheme::Zstandard | Scheme::ZLIB)),
        has_legacy_header: false,
        size,
        depth,
        is_complete: levels.len() == counted && (0..32).zip(&levels).all(is_complete),
        // Limit the allocation. A count this large fails the check below in any case.
        levels: (0..counted.min(1 << 10)).map(|level| levels.get(level).map(unpacked)).collect(),
        layers,
        format,
        texels,
        color,
        alpha: match (flags & DataFormatFlags::ALPHA_PREMULTIPLIED.bits(), primaries, color) {
            (1.., ..) => Alpha::Premultiplied,
            (_, 0, Color::Linear) => Alpha::Independent,
            _ => Alpha::Weighted,
        },
        is_bottom_up: value("KTXorientation").get(1) == Some(&b'u'),
        prefilter: value("KTXwriter")
            .strip_prefix(PREFILTERED_WRITER.as_bytes())
            .map_or(Prefilter::None, Prefilter::recorded_as),
        swizzle,
        tags,
    };
    contents.check().map(|()| contents)
}

/// Returns whether KTX-Software stored a normal map as luminance and alpha. It writes no swizzle,
/// so only the encoder's `parameters` show that.
fn is_ktx_normal_map(parameters: &[u8], texels: TexelLayout) -> bool {
    let mut words = parameters.split(|byte| b" \0".contains(byte));
    texels.format().is_astc()
        && words.any(|word| word == b"--normal-mode" || word == b"--normal_mode")
}

/// Returns a `KTXswizzle` value for two channels that are stored as luminance and alpha. Writers
/// call the second channel either `g` or `a`.
fn with_green_in_alpha(stated: &[u8]) -> Vec<u8> {
    let stated = stated.get(..4).filter(|&letters| letters != b"rgba").unwrap_or(b"rg01");
    stated.iter().map(|&letter| if letter == b'g' { b'a' } else { letter }).collect()
}

/// Returns the swizzle of the stored channels that a `KTXswizzle` value specifies, or `None` if it
/// changes nothing.
fn swizzle(value: &[u8], texels: TexelLayout) -> Option<[SwizzleSource; 4]> {
    let Swizzle(sources) = str::from_utf8(value.get(..4)?).ok()?.parse().ok()?;
    // A sampler gives 0 for a colour that the format lacks, and 1 for alpha.
    let format = texels.format();
    let mut sampled = SwizzleSource::RGBA;
    sampled[format.storage().channels as usize..].fill(SwizzleSource::ZERO);
    let is_opaque = matches!(texels, TexelLayout::Opaque(..))
        || texels.channels().is_some_and(|file| file.opaque);
    if is_opaque || !format.has_alpha() {
        sampled[3] = SwizzleSource::ONE;
    }
    Some(sources.map(|source| source.after(sampled))).filter(|&sources| sources != sampled)
}

pub fn read(file: &[u8], max_pixels: u64) -> Result<Chain> {
    let contents = contents(file, file.len() as u64)?;
    let (header, levels) = parse(file)?;
    let texels = contents.readable(max_pixels)?;
    let layers = contents.layers.count() as usize;
    let scheme = header.supercompression_scheme;
    let stored = stored_levels(file, scheme, &levels)?;
    if scheme == Some(Scheme::BasisLZ) {
        let index = header.index;
        let global =
            part(file, index.sgd_byte_offset, index.sgd_byte_length).ok_or_else(damaged)?;
        let slices = etc1s::Slices::new(&contents, texels.format(), global, &stored)?;
        return Ok(contents.into_chain(texels, |level| slices.decode(level))?.0);
    }
    let (chain, _) = contents.into_chain(texels, |level| {
        let bytes = unpack_level(scheme, stored[level], &levels, level)?;
        Ok(LevelData { length: bytes.len() / layers, stride: bytes.len() / layers, bytes })
    })?;
    Ok(chain)
}

/// Returns each level as `file` stores it.
pub fn stored_levels<'a>(
    file: &'a [u8],
    scheme: Option<Scheme>,
    levels: &[LevelIndex],
) -> Result<Vec<&'a [u8]>> {
    let stored = |level: &LevelIndex| {
        let bytes = part(file, level.byte_offset, level.byte_length)?;
        let agrees =
            |size: Option<u64>| size.is_none_or(|size| size == level.uncompressed_byte_length);
        (scheme != Some(Scheme::Zstandard) || get_frame_content_size(bytes).is_ok_and(agrees))
            .then_some(bytes)
    };
    levels.iter().map(stored).collect::<Option<_>>().ok_or_else(size_mismatch)
}

/// Undoes the Zstandard or zlib of `level`, if it has any.
pub fn unpack_level<'a>(
    scheme: Option<Scheme>,
    stored: &'a [u8],
    levels: &[LevelIndex],
    level: usize,
) -> Result<Cow<'a, [u8]>> {
    let Some(scheme) = scheme else { return Ok(stored.into()) };
    let unpacked = unpack(scheme, stored, levels[level].uncompressed_byte_length);
    unpacked.map(Cow::Owned).map_err(|error| match error {
        Error::Io(error) if error.kind() != std::io::ErrorKind::OutOfMemory => {
            Error::Decode(format!("cannot unpack level {level}: {error}"))
        }
        other => other,
    })
}

fn unpack(scheme: Scheme, packed: &[u8], length: u64) -> Result<Vec<u8>> {
    let mut bytes = zeroed(length)?;
    let is_exact = if scheme == Scheme::Zstandard {
        zstd::bulk::decompress_to_buffer(packed, &mut bytes[..])? == bytes.len()
    } else {
        // Reading past the end makes the decoder verify the checksum.
        let mut stream = ZlibDecoder::new(packed);
        stream.read_exact(&mut bytes)?;
        stream.read(&mut [0])? == 0
    };
    if is_exact { Ok(bytes) } else { Err(size_mismatch()) }
}
