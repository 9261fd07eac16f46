//! Makes a wgpu texture from a KTX2 file. This is the file to copy into a renderer.

use std::io::Read;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use ktx2::{Header, SupercompressionScheme, TransferFunction};
use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::{AstcBlock, AstcChannel, Features, TextureFormat};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The optional features that oxel's formats use. Request those that the adapter has.
pub const FEATURES: Features = Features::TEXTURE_COMPRESSION_BC
    .union(Features::TEXTURE_COMPRESSION_ETC2)
    .union(Features::TEXTURE_COMPRESSION_ASTC)
    .union(Features::TEXTURE_FORMAT_16BIT_NORM)
    .union(Features::FLOAT32_FILTERABLE);

/// Uploads all the levels and layers of `file`. A cube is six layers, which a view with
/// `TextureViewDimension::Cube` samples by direction.
pub fn load(device: &wgpu::Device, queue: &wgpu::Queue, file: &[u8]) -> Result<wgpu::Texture> {
    let reader = ktx2::Reader::new(file)?;
    let header = reader.header();
    let (format, data) = match header.format {
        Some(format) => {
            (texture_format(format).ok_or(format!("cannot load {format:?}"))?, inflate(&reader)?)
        }
        None => transcode(file, header, device.features())?,
    };
    let is_srgb = reader.transfer_function() == Some(TransferFunction::SRGB);
    let format = if is_srgb { format.add_srgb_suffix() } else { format };
    let size = wgpu::Extent3d {
        width: header.pixel_width,
        height: header.pixel_height.max(1),
        depth_or_array_layers: header.layer_count.max(1) * header.face_count,
    };
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: header.level_count.max(1),
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };

    // wgpu rejects partial blocks, and formats that the device lacks. With no scope, it panics.
    let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let texture =
        device.create_texture_with_data(queue, &descriptor, TextureDataOrder::MipMajor, &data);
    match pollster::block_on(scope.pop()) {
        Some(error) => Err(error.to_string().into()),
        None => Ok(texture),
    }
}

/// Returns the bytes of all levels, the largest first.
fn inflate(reader: &ktx2::Reader<&[u8]>) -> Result<Vec<u8>> {
    let mut data = Vec::new();
    for level in reader.levels() {
        match reader.header().supercompression_scheme {
            None => data.extend(level.data),
            Some(SupercompressionScheme::Zstandard) => {
                ruzstd::StreamingDecoder::new(level.data)?.read_to_end(&mut data)?;
            }
            Some(other) => return Err(format!("cannot inflate {other:?}").into()),
        }
    }
    Ok(data)
}

/// Turns UASTC or ETC1S into a format that a device with `features` can sample.
fn transcode(file: &[u8], header: Header, features: Features) -> Result<(TextureFormat, Vec<u8>)> {
    let (target, format) = if features.contains(Features::TEXTURE_COMPRESSION_ASTC) {
        (TargetFormat::Astc4x4Rgba, astc(AstcBlock::B4x4))
    } else if features.contains(Features::TEXTURE_COMPRESSION_BC) {
        (TargetFormat::Bc7Rgba, TextureFormat::Bc7RgbaUnorm)
    } else {
        (TargetFormat::Rgba32, TextureFormat::Rgba8Unorm)
    };
    let describe = |error| format!("cannot transcode: {error:?}");
    let transcoder = Transcoder::new(file).map_err(describe)?;
    // By default, basisu smooths ETC1S's chroma when it transcodes to BC7. With that off, GPUs
    // with and without BC7 draw nearly the same colours.
    let flags = DecodeFlags::NO_ETC1S_CHROMA_FILTERING;
    let mut data = Vec::new();
    for level in 0..transcoder.level_count() {
        for layer in 0..header.layer_count.max(1) {
            for face in 0..header.face_count {
                let image = transcoder.transcode_image(level, layer, face, target, flags);
                data.extend(image.map_err(describe)?);
            }
        }
    }
    Ok((format, data))
}

fn astc(block: AstcBlock) -> TextureFormat {
    TextureFormat::Astc { block, channel: AstcChannel::Unorm }
}

/// Returns the linear form of each format that oxel writes.
fn texture_format(format: ktx2::Format) -> Option<TextureFormat> {
    use ktx2::Format as Vk;
    use {AstcBlock::*, TextureFormat::*};
    Some(match format {
        Vk::R8_UNORM => R8Unorm,
        Vk::R8G8_UNORM => Rg8Unorm,
        Vk::R8G8B8A8_UNORM | Vk::R8G8B8A8_SRGB => Rgba8Unorm,
        Vk::B8G8R8A8_UNORM | Vk::B8G8R8A8_SRGB => Bgra8Unorm,
        Vk::R16_UNORM => R16Unorm,
        Vk::R16G16_UNORM => Rg16Unorm,
        Vk::R16G16B16A16_UNORM => Rgba16Unorm,
        Vk::R16_SFLOAT => R16Float,
        Vk::R16G16_SFLOAT => Rg16Float,
        Vk::R16G16B16A16_SFLOAT => Rgba16Float,
        Vk::R32_SFLOAT => R32Float,
        Vk::R32G32_SFLOAT => Rg32Float,
        Vk::R32G32B32A32_SFLOAT => Rgba32Float,
        Vk::E5B9G9R9_UFLOAT_PACK32 => Rgb9e5Ufloat,
        Vk::B10G11R11_UFLOAT_PACK32 => Rg11b10Ufloat,
        // wgpu has no BC1 without alpha, so ignore the alpha that you sample from one.
        Vk::BC1_RGB_UNORM_BLOCK | Vk::BC1_RGB_SRGB_BLOCK => Bc1RgbaUnorm,
        Vk::BC1_RGBA_UNORM_BLOCK | Vk::BC1_RGBA_SRGB_BLOCK => Bc1RgbaUnorm,
        Vk::BC3_UNORM_BLOCK | Vk::BC3_SRGB_BLOCK => Bc3RgbaUnorm,
        Vk::BC4_UNORM_BLOCK => Bc4RUnorm,
        Vk::BC5_UNORM_BLOCK => Bc5RgUnorm,
        Vk::BC6H_UFLOAT_BLOCK => Bc6hRgbUfloat,
        Vk::BC6H_SFLOAT_BLOCK => Bc6hRgbFloat,
        Vk::BC7_UNORM_BLOCK | Vk::BC7_SRGB_BLOCK => Bc7RgbaUnorm,
        Vk::ETC2_R8G8B8_UNORM_BLOCK | Vk::ETC2_R8G8B8_SRGB_BLOCK => Etc2Rgb8Unorm,
        Vk::ETC2_R8G8B8A1_UNORM_BLOCK | Vk::ETC2_R8G8B8A1_SRGB_BLOCK => Etc2Rgb8A1Unorm,
        Vk::ETC2_R8G8B8A8_UNORM_BLOCK | Vk::ETC2_R8G8B8A8_SRGB_BLOCK => Etc2Rgba8Unorm,
        Vk::EAC_R11_UNORM_BLOCK => EacR11Unorm,
        Vk::EAC_R11G11_UNORM_BLOCK => EacRg11Unorm,
        // Vulkan numbers the ASTC formats in this order, each as linear and then as sRGB.
        _ => {
            let blocks = [
                B4x4, B5x4, B5x5, B6x5, B6x6, B8x5, B8x6, B8x8, B10x5, B10x6, B10x8, B10x10,
                B12x10, B12x12,
            ];
            let offset = format.value().checked_sub(Vk::ASTC_4x4_UNORM_BLOCK.value())?;
            astc(*blocks.get(offset as usize / 2)?)
        }
    })
}
