//! KTX2 and DDS, read back field by field at the offsets that their specifications give.

use std::fs::File;
use std::process::Command;

use oxel::{Alpha, Chain, Color, Device, Format, MipOptions, Round};
use oxel_tests::pixels::{self, FORMATS};

use crate::support::data;

fn chain(width: u32, height: u32, format: Format, options: MipOptions) -> Chain {
    Device::cpu().mip(&pixels::patchy(width, height, format, 1), &options.format(format)).unwrap()
}

fn ktx2(chain: &Chain) -> Vec<u8> {
    let mut file = Vec::new();
    chain.write_ktx2(&mut file).unwrap();
    file
}

fn dds(chain: &Chain) -> Vec<u8> {
    let mut file = Vec::new();
    chain.write_dds(&mut file).unwrap();
    file
}

fn word(file: &[u8], at: usize) -> usize {
    u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize
}

#[test]
fn dds_has_the_header_that_direct3d_expects() {
    let chain = chain(5, 3, Format::Rgba8, MipOptions::new());
    let file = dds(&chain);
    assert_eq!((&file[..4], &file[84..88], file.len()), (&b"DDS "[..], &b"DX10"[..], 220));
    let (flags, height, width, pitch, levels, format_flags, caps, dxgi) =
        (8, 12, 16, 20, 28, 80, 108, 128);
    let found =
        [flags, height, width, pitch, levels, format_flags, caps, dxgi].map(|at| word(&file, at));
    assert_eq!(found, [0x2100f, 3, 5, 20, 3, 4, 0x401008, 29]);
    assert_eq!(file[148..], chain.levels().map(|level| level.bytes).collect::<Vec<_>>().concat());
}

#[test]
fn ktx2_has_the_smallest_level_first_and_each_aligned() {
    for format in FORMATS {
        let chain = chain(13, 7, format, MipOptions::new());
        let file = ktx2(&chain);
        assert_eq!([20, 24, 40].map(|at| word(&file, at)), [13, 7, 4]);
        let mut end = file.len();
        for (number, level) in chain.levels().enumerate() {
            let (offset, length) = (word(&file, 80 + 24 * number), word(&file, 88 + 24 * number));
            let alignment = format.bytes_per_pixel().max(4);
            assert_eq!(&file[offset..offset + length], level.bytes);
            assert!(offset % alignment == 0 && end - (offset + length) < alignment, "{format}");
            end = offset;
        }
    }
}

/// `ktx2` and `ddsfile` carry the names that Vulkan and DXGI give the numbers.
#[test]
fn format_numbers_are_those_of_vulkan_and_dxgi() {
    for (format, color) in FORMATS
        .map(|format| (format, Color::Linear))
        .into_iter()
        .chain([(Format::Rgba8, Color::Srgb)])
    {
        let (kind, channels) = pixels::layout(format);
        let bits: String = "RGBA"
            .chars()
            .take(channels)
            .map(|channel| format!("{channel}{}", 8 * kind.bytes()))
            .collect();
        let (vulkan, dxgi) = match color {
            Color::Srgb => ("SRGB", "UNorm_sRGB"),
            _ if kind.one() == 1.0 => ("SFLOAT", "Float"),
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
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_validate_passes_every_kind_with_no_warning() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.ktx2");
    let validates = || {
        let mut ktx = Command::new("ktx");
        ktx.args(["validate", "--warnings-as-errors"]).arg(&path).status().unwrap().success()
    };
    let new = MipOptions::new;
    for format in FORMATS {
        let srgb = if pixels::layout(format).0.bytes() == 1 { Color::Srgb } else { Color::Linear };
        for options in
            [new().color(srgb), new().data(), new().alpha(Alpha::Premultiply), new().levels(2)]
        {
            for (width, height) in [(13, 7), (1, 1), (64, 1)] {
                chain(width, height, format, options.clone()).save(&path).unwrap();
                assert!(validates(), "{width}x{height} {format} with {options:?}");
            }
        }
    }
    File::options().write(true).open(&path).unwrap().set_len(100).unwrap();
    assert!(!validates(), "a file that is cut short");
}

#[test]
fn containers_say_what_colour_and_alpha_mean() {
    // KTX2's primaries, transfer function and flags, and DDS's alpha mode.
    let tags = |options| {
        let chain = chain(4, 4, Format::Rgba8, options);
        let file = ktx2(&chain);
        (file[word(&file, 48) + 13..][..3].to_vec(), word(&dds(&chain), 144))
    };
    assert_eq!(tags(MipOptions::new()), (vec![1, 2, 0], 1));
    assert_eq!(tags(MipOptions::new().alpha(Alpha::Premultiply)), (vec![1, 2, 1], 2));
    assert_eq!(tags(MipOptions::new().alpha(Alpha::Premultiplied)), (vec![1, 2, 1], 2));
    assert_eq!(tags(MipOptions::new().color(Color::Linear)), (vec![1, 1, 0], 1));
    assert_eq!(tags(MipOptions::new().data()), (vec![0, 1, 0], 4));
}

#[test]
fn a_chain_that_a_container_cannot_hold_is_refused() {
    let rounded_up = chain(5, 3, Format::Rgba8, MipOptions::new().round(Round::Up));
    let deep_srgb = chain(4, 4, Format::Rgba16, MipOptions::new().color(Color::Srgb));
    for (chain, cause) in [(rounded_up, "rounded up"), (deep_srgb, "rgba16 is srgb")] {
        for outcome in [chain.write_ktx2(Vec::new()), chain.write_dds(Vec::new())] {
            assert!(outcome.unwrap_err().to_string().contains(cause));
        }
    }
}

#[test]
fn what_is_written_reads_back() {
    for format in FORMATS {
        for options in [
            MipOptions::new(),
            MipOptions::new().data().levels(1),
            MipOptions::new().alpha(Alpha::Premultiply),
        ] {
            let chain = chain(13, 7, format, options);
            for file in [ktx2(&chain), dds(&chain)] {
                assert_eq!(Chain::read(&file[..]).unwrap(), chain);
            }
        }
    }
}

#[test]
fn a_damaged_container_is_an_error_and_never_a_panic() {
    let chain = chain(5, 3, Format::Rgba8, MipOptions::new());
    for (file, width_at) in [(ktx2(&chain), 20), (dds(&chain), 16)] {
        assert!((0..file.len()).all(|length| Chain::read(&file[..length]).is_err()));
        for at in (0..file.len()).step_by(4) {
            for lie in [0, 1 << 29, u32::MAX] {
                let damaged = [&file[..at], &lie.to_le_bytes(), &file[at + 4..]].concat();
                assert!(Chain::read(&damaged[..]).is_err() || at != width_at);
            }
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_other_tools_containers_read_or_are_refused_by_name() {
    let read = |name| Chain::read(File::open(data("containers").join(name)).unwrap());
    let summary = |name| {
        let chain = read(name).unwrap();
        (chain.levels().next().unwrap().width, chain.levels().len(), chain.info().color())
    };
    assert_eq!(summary("valid_R8G8B8A8_SRGB_2D_MIP.ktx2"), (8, 4, Color::Srgb));
    assert_eq!(summary("dx10_rgba8_srgb_mips.dds"), (129, 8, Color::Srgb));
    assert_eq!(summary("nvtt_dx10_rgba8_mips.dds"), (129, 8, Color::Linear));
    assert!(read("arraytex_7_mipmap_reference_u.ktx2").unwrap_err().to_string().contains("layers"));
    assert!(read("dx9_rgba8_mips.dds").unwrap_err().to_string().contains("legacy"));
}
