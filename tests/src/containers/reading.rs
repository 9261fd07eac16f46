//! Reading containers: oxel's own, other tools', and damaged ones.

use std::fs;

use oxel::{Alpha, Chain, Color, DEFAULT_MAX_PIXELS, DdsHeader, Format, Layers};
use oxel::{MipOptions, SaveOptions};
use oxel_reference::pixels::HDR_COLOR;

use super::{chain, dds, every_variant, ktx2, saved, texture, u32_at};
use crate::support::data;

fn with_u32(file: &[u8], at: usize, word: u32) -> Vec<u8> {
    [&file[..at], &word.to_le_bytes(), &file[at + 4..]].concat()
}

fn legacy(chain: &Chain) -> Option<Vec<u8>> {
    saved(chain, ".dds", SaveOptions::new().dds_header(DdsHeader::Legacy))
}

fn ktx2_zstd(chain: &Chain) -> Vec<u8> {
    saved(chain, ".ktx2", SaveOptions::new().zstd(3)).unwrap()
}

#[test]
fn written_containers_read_back_unchanged() {
    let pixels = |chain: &Chain| {
        (
            chain.info().format(),
            chain.info().layers(),
            Vec::from_iter(chain.levels().map(|level| level.bytes.to_vec())),
        )
    };
    for chain in every_variant() {
        let info = chain.info();
        let read = |file: Vec<u8>| Chain::read(&file[..], DEFAULT_MAX_PIXELS).unwrap();
        assert_eq!([read(ktx2(&chain)), read(ktx2_zstd(&chain))], [chain.clone(), chain.clone()]);
        if info.format().dxgi(info.color()).is_some() {
            assert!(if info.is_bottom_up() {
                pixels(&read(dds(&chain))) == pixels(&chain)
            } else {
                read(dds(&chain)) == chain
            });
        }
        let fits = matches!(info.layers(), Layers::Single | Layers::Cube)
            && !matches!(info.format(), Format::Rg8 | Format::Bc7)
            && !HDR_COLOR.contains(&info.format())
            && info.format().dxgi(info.color()).is_some();
        assert_eq!(
            legacy(&chain).map(|file| pixels(&read(file))),
            fits.then(|| pixels(&chain)),
            "{chain:?}"
        );
    }
}

#[test]
fn only_the_dx10_header_records_independent_alpha() {
    let chain = chain(8, 4, Format::Rgba8, MipOptions::new().alpha(Alpha::Independent));
    let alphas = [dds(&chain), ktx2(&chain), legacy(&chain).unwrap()]
        .map(|file| Chain::read(&file[..], DEFAULT_MAX_PIXELS).unwrap().info().alpha());
    assert_eq!(alphas, [Alpha::Independent, Alpha::Weighted, Alpha::Weighted]);
}

#[test]
fn colour_with_no_alpha_reads_as_opaque() {
    let file = legacy(&chain(2, 1, Format::Rgba8, MipOptions::new().levels(1))).unwrap();
    for (bits, red, texels, expected) in [
        (24, 0xff, &[1, 2, 3, 4, 5, 6][..], [1, 2, 3, 255]),
        (32, 0xff_0000, &[1, 2, 3, 0, 4, 5, 6, 0], [3, 2, 1, 255]),
    ] {
        let header = [(80, 0x40), (88, bits), (92, red), (100, 0xff_00ff ^ red)]
            .iter()
            .fold(file[..128].to_vec(), |header, &(at, word)| with_u32(&header, at, word));
        let image = Chain::read(&[&header, texels].concat()[..], DEFAULT_MAX_PIXELS)
            .unwrap()
            .image(0, 0)
            .unwrap();
        assert_eq!((&image.packed()[..4], image.packed()[5]), (&expected[..], 5));
    }
}

#[test]
fn a_damaged_container_is_an_error_and_never_a_panic() {
    let chain = texture(5, 5, Layers::Cube, Format::Rgba8, MipOptions::new());
    for (file, width_at) in [
        (ktx2(&chain), 20),
        (ktx2_zstd(&chain), 20),
        (dds(&chain), 16),
        (legacy(&chain).unwrap(), 16),
    ] {
        assert!(
            (0..file.len()).all(|length| Chain::read(&file[..length], DEFAULT_MAX_PIXELS).is_err())
        );
        for at in 0..file.len().min(400) - 4 {
            for bad_value in [0, 2, 7, 1 << 15, 1 << 29, u32::MAX] {
                assert!(
                    Chain::read(&with_u32(&file, at, bad_value)[..], DEFAULT_MAX_PIXELS).is_err()
                        || at != width_at
                );
            }
        }
    }
}

#[test]
fn an_inconsistent_header_or_unsupported_format_is_named_in_the_error() {
    let chain = chain(4, 4, Format::Rgba32F, MipOptions::new().levels(1));
    let ktx2 = ktx2(&chain);
    let ktx2_zstd = ktx2_zstd(&chain);
    let dds = dds(&chain);
    let legacy = legacy(&chain).unwrap();
    let huge = |file: &[u8], at| with_u32(&with_u32(file, at, 1 << 15), at + 4, 1 << 15);
    let claims_16_gib = with_u32(&with_u32(&huge(&ktx2_zstd, 20), 96, 0), 100, 4);
    for (file, cause) in [
        (huge(&ktx2, 20), "does not have the size that the header gives"),
        (claims_16_gib, "does not have the size that the header gives"),
        (huge(&dds, 12), "does not have the size that the header gives"),
        (with_u32(&ktx2, 84, 1), "does not have the size"),
        (with_u32(&ktx2, 24, 1 << 29), "over the limit"),
        (with_u32(&dds, 140, u32::MAX), "1 to 65536 layers"),
        (with_u32(&ktx2, 40, 4), "4x4 cannot have 4 levels"),
        (with_u32(&ktx2, 12, 1_000_066_000), "the format ASTC_4x4_SFLOAT_BLOCK"),
        (with_u32(&ktx2, 12, 107), "the format R32G32B32A32_UINT"),
        (with_u32(&with_u32(&ktx2, 12, 0), u32_at(&ktx2, 48) + 12, 163), "ETC1S without Basis"),
        (with_u32(&ktx2, 44, 1), "the supercompression BasisLZ"),
        (with_u32(&ktx2, 28, 2), "a 3D texture"),
        (with_u32(&dds, 128, 3), "the format R32G32B32A32_UINT"),
        (with_u32(&legacy, 84, u32::from_le_bytes(*b"ETC1")), "the format ETC1"),
        (with_u32(&legacy, 112, 0x600), "a cube that lacks faces"),
    ] {
        let error = Chain::read(&file[..], DEFAULT_MAX_PIXELS).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// Compares each image with the bytes at the offset that the container's specification gives.
#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_containers_from_other_tools_are_read_correctly() {
    use {Color::*, Format::*, Layers::*};
    let files = [
        ("arraytex_7_mipmap_reference_u.ktx2", (16, 16), 5, Array(7), Rgba8, Srgb),
        ("valid_R8G8B8A8_SRGB_2D_ARRAY_MIP.ktx2", (8, 8), 4, Array(4), Rgba8, Srgb),
        ("valid_R8G8B8A8_SRGB_2D_MIP.ktx2", (8, 8), 4, Single, Rgba8, Srgb),
        ("valid_R8G8B8A8_SRGB_CUBE_MIP.ktx2", (8, 8), 4, Cube, Rgba8, Srgb),
        ("valid_R8G8B8A8_UNORM_2D_MIP.ktx2", (8, 8), 4, Single, Rgba8, Linear),
        ("dx10_rgba8_srgb_mips.dds", (129, 66), 8, Single, Rgba8, Srgb),
        ("dx9_rgba8_mips.dds", (129, 66), 8, Single, Rgba8, Srgb),
        ("nvtt_dx10_rgba8_mips.dds", (129, 66), 8, Single, Rgba8, Linear),
        ("testcube8888mip.dds", (32, 32), 6, Cube, Bgra8, Srgb),
    ];
    assert_eq!(fs::read_dir(data("containers")).unwrap().count(), files.len());
    for (name, size, levels, layers, format, color) in files {
        let file = fs::read(data("containers").join(name)).unwrap();
        let chain = Chain::read(&file[..], DEFAULT_MAX_PIXELS).unwrap();
        let info = chain.info();
        let top = chain.levels().next().unwrap();
        let found = (
            (top.width, top.height),
            info.levels().len(),
            info.layers(),
            info.format(),
            info.color(),
        );
        assert_eq!(found, (size, levels, layers, format, color), "{name}");

        let mut dds_offset = if &file[84..88] == b"DX10" { 148 } else { 128 };
        for (layer, level) in
            (0..layers.count()).flat_map(|layer| (0..levels).map(move |level| (layer, level)))
        {
            let mut texels = chain.image(level as u32, layer).unwrap().packed().to_vec();
            texels.chunks_mut(4).filter(|_| format == Bgra8).for_each(|texel| texel.swap(0, 2));
            let at = if name.ends_with("dds") {
                dds_offset
            } else {
                u32_at(&file, 80 + 24 * level) + layer as usize * texels.len()
            };
            assert!(file[at..].starts_with(&texels), "{name}: layer {layer} of level {level}");
            dds_offset += texels.len();
        }
    }
}

/// Some readers, such as Bevy's, decode only the first frame of a level.
#[test]
fn a_large_level_is_one_zstandard_frame_on_any_number_of_threads() {
    let image = oxel_reference::pixels::patchy(1024, 700, Format::Rgba8, 5);
    let chain = Chain::from(&image);
    let [alone, shared] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| ktx2_zstd(&chain))
    });
    assert!(alone == shared);
    // The level index follows a header of 80 bytes, and starts with the level's offset.
    let level = &alone[u32_at(&alone, 80)..];
    assert_eq!(zstd::zstd_safe::find_frame_compressed_size(level), Ok(level.len()));
    assert!(zstd::decode_all(level).unwrap() == *image.packed());
}
