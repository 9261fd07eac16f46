//! Checks written KTX2 and DDS files field by field, at the offsets in their specifications.

mod astc;
mod convert;
mod etc;
pub mod etc1s;
pub mod foreign;
pub mod peers;
mod prefilter;
mod reading;
mod uastc;

use oxel::{
    Alpha, Chain, Color, Device, Fit, Format, Image, Layers, MipOptions, Round, SaveOptions,
};
use oxel_reference::pixels::{self, COMPRESSED, FORMATS, HDR_COLOR};

fn chain(width: u32, height: u32, format: Format, options: MipOptions) -> Chain {
    Device::cpu().mip(&pixels::patchy(width, height, format, 1), &options.format(format)).unwrap()
}

fn ktx2(chain: &Chain) -> Vec<u8> {
    let mut file = Vec::new();
    chain.write_ktx2(&mut file, SaveOptions::new()).unwrap();
    file
}

fn dds(chain: &Chain) -> Vec<u8> {
    let mut file = Vec::new();
    chain.write_dds(&mut file, SaveOptions::new()).unwrap();
    file
}

/// Makes a texture in any format, with `layers` of `width` by `height` each.
fn texture(width: u32, height: u32, layers: Layers, format: Format, options: MipOptions) -> Chain {
    let layer = |seed: u32| pixels::patchy(width, height, Format::Rgba8, seed.into());
    let stack = Image::stack(&Vec::from_iter((0..layers.count()).map(layer))).unwrap();
    Device::cpu().mip(&stack, &options.layers(layers).format(format)).unwrap()
}

/// Returns chains that cover every format with every layer arrangement and every tag.
fn every_variant() -> impl Iterator<Item = Chain> {
    FORMATS.into_iter().chain([Format::Bgra8]).chain(HDR_COLOR).chain(COMPRESSED).flat_map(
        |format| {
            let new = || MipOptions::new().fit(Fit::Keep);
            let srgb =
                if format.vulkan(Color::Srgb).is_some() { Color::Srgb } else { Color::Linear };
            [
                (13, 7, Layers::Single, new().color(Color::Srgb).output_color(srgb)),
                (1, 1, Layers::Single, new().data()),
                (64, 1, Layers::Single, new().alpha(Alpha::Premultiply).levels(2)),
                (5, 3, Layers::Array(3), new().flip_y(true)),
                (6, 6, Layers::Cube, new()),
                (3, 3, Layers::CubeArray(2), new().levels(1)),
            ]
            .map(|(width, height, layers, options)| texture(width, height, layers, format, options))
        },
    )
}

/// Returns the bytes of the saved file, or `None` if the container cannot hold the chain.
fn saved(chain: &Chain, extension: &str, options: SaveOptions) -> Option<Vec<u8>> {
    let file = tempfile::Builder::new().suffix(extension).tempfile().unwrap();
    chain.save_with(&file, options).ok().map(|()| std::fs::read(&file).unwrap())
}

fn u32_at(file: &[u8], at: usize) -> usize {
    u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize
}

#[test]
fn dds_has_the_header_that_direct3d_expects() {
    let chain = chain(5, 3, Format::Rgba8, MipOptions::new());
    let file = dds(&chain);
    assert_eq!((&file[..4], &file[84..88], file.len()), (&b"DDS "[..], &b"DX10"[..], 220));
    let flags = 8;
    let height = 12;
    let width = 16;
    let pitch = 20;
    let levels = 28;
    let format_flags = 80;
    let caps = 108;
    let dxgi = 128;
    let found =
        [flags, height, width, pitch, levels, format_flags, caps, dxgi].map(|at| u32_at(&file, at));
    assert_eq!(found, [0x2100f, 3, 5, 20, 3, 4, 0x401008, 29]);
    assert_eq!(file[148..], chain.levels().map(|level| level.bytes).collect::<Vec<_>>().concat());
}

#[test]
fn ktx2_stores_the_smallest_level_first_and_aligns_each() {
    for format in FORMATS {
        let chain = chain(13, 7, format, MipOptions::new());
        let file = ktx2(&chain);
        assert_eq!([20, 24, 40].map(|at| u32_at(&file, at)), [13, 7, 4]);
        let mut end = file.len();
        for (number, level) in chain.levels().enumerate() {
            let offset = u32_at(&file, 80 + 24 * number);
            let length = u32_at(&file, 88 + 24 * number);
            let alignment = format.bytes_per_pixel().max(4);
            assert_eq!(&file[offset..offset + length], level.bytes);
            assert!(
                offset.is_multiple_of(alignment) && end - (offset + length) < alignment,
                "{format}"
            );
            end = offset;
        }
    }
}

/// The `ktx2` and `ddsfile` crates map each number to its Vulkan or DXGI name.
#[test]
fn format_numbers_match_vulkan_and_dxgi() {
    for (format, color) in FORMATS
        .map(|format| (format, Color::Linear))
        .into_iter()
        .chain([(Format::Rgba8, Color::Srgb)])
    {
        let (channel_type, channels) = pixels::layout(format);
        let bits: String = "RGBA"
            .chars()
            .take(channels)
            .map(|channel| format!("{channel}{}", 8 * channel_type.bytes()))
            .collect();
        let (vulkan, dxgi) = match color {
            Color::Srgb => ("SRGB", "UNorm_sRGB"),
            _ if channel_type.one() == 1.0 => ("SFLOAT", "Float"),
            _ => ("UNORM", "UNorm"),
        };
        let chain = chain(2, 2, format, MipOptions::new().color(color));
        let in_ktx2 = ktx2::Reader::new(ktx2(&chain)).unwrap().header().format.unwrap();
        let in_dds = ddsfile::Dds::read(&dds(&chain)[..]).unwrap().get_dxgi_format().unwrap();
        assert_eq!(
            [format!("{in_ktx2:?}"), format!("{in_dds:?}")],
            [format!("{bits}_{vulkan}"), format!("{bits}_{dxgi}")]
        );
    }
}

#[test]
fn containers_record_the_colour_space_and_alpha_mode() {
    // Returns KTX2's primaries, transfer function and flags, and DDS's alpha mode.
    let tags = |options| {
        let chain = chain(4, 4, Format::Rgba8, options);
        let file = ktx2(&chain);
        (file[u32_at(&file, 48) + 13..][..3].to_vec(), u32_at(&dds(&chain), 144))
    };
    assert_eq!(tags(MipOptions::new()), (vec![1, 2, 0], 1));
    assert_eq!(tags(MipOptions::new().alpha(Alpha::Premultiply)), (vec![1, 2, 1], 2));
    assert_eq!(tags(MipOptions::new().alpha(Alpha::Premultiplied)), (vec![1, 2, 1], 2));
    assert_eq!(tags(MipOptions::new().color(Color::Linear)), (vec![1, 1, 0], 1));
    assert_eq!(tags(MipOptions::new().data()), (vec![0, 1, 0], 4));
}

#[test]
fn a_chain_that_a_container_cannot_hold_is_rejected() {
    let rounded_up = chain(5, 3, Format::Rgba8, MipOptions::new().round(Round::Up));
    let deep_srgb = chain(4, 4, Format::Rgba16, MipOptions::new().color(Color::Srgb));
    for (chain, cause) in [(rounded_up, "rounded up"), (deep_srgb, "rgba16 with srgb colour")] {
        for outcome in [
            chain.write_ktx2(Vec::new(), SaveOptions::new()),
            chain.write_dds(Vec::new(), SaveOptions::new()),
        ] {
            assert!(outcome.unwrap_err().to_string().contains(cause));
        }
    }
}

#[test]
fn ktx2_is_ordered_by_level_and_dds_by_layer() {
    let cubes = texture(2, 2, Layers::CubeArray(2), Format::R8, MipOptions::new());
    let texels = |level, layer| cubes.image(level, layer).unwrap().packed().to_vec();
    let file = ktx2(&cubes);
    assert_eq!([32, 36].map(|at| u32_at(&file, at)), [2, 6]);
    assert_eq!(
        file[u32_at(&file, 80)..],
        Vec::from_iter((0..12).flat_map(|layer| texels(0, layer)))
    );
    let file = dds(&cubes);
    assert_eq!([108, 112, 136, 140].map(|at| u32_at(&file, at)), [0x401008, 0xfe00, 4, 2]);
    assert_eq!(
        file[148..],
        Vec::from_iter((0..12).flat_map(|layer| [texels(0, layer), texels(1, layer)].concat()))
    );
}

#[test]
fn ktx2_records_a_bottom_up_orientation() {
    let is_tagged = |flip_y| {
        let file = ktx2(&chain(2, 2, Format::Rgba8, MipOptions::new().flip_y(flip_y)));
        file[u32_at(&file, 56) + 4..].starts_with(b"KTXorientation\0ru\0")
    };
    assert_eq!([is_tagged(false), is_tagged(true)], [false, true]);
}
