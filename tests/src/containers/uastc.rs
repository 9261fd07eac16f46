//! UASTC in KTX2: its descriptor, Zstandard, the command, and reading other writers' files.

mod peers;

use std::fs;

use oxel::{
    Alpha, Chain, Color, DEFAULT_MAX_PIXELS, Device, FileInfo, Fit, Format, Image, Layers,
    MipOptions, Normal, Round, SaveOptions,
};
use oxel_reference::pixels::{self, scenery};
use serde_json::Value;

use super::{ktx2, saved, texture, u32_at};
use crate::command::Folder;

const RGB: u8 = 0;
const RGBA: u8 = 3;
const RRR: u8 = 4;
const RRRG: u8 = 5;
const RG: u8 = 6;
const MAGENTA: [u8; 4] = [255, 0, 255, 255];
/// The offset of the supercompression scheme, where 0 is none and 2 is Zstandard.
const SCHEME: usize = 44;

fn uastc() -> MipOptions {
    MipOptions::new().format(Format::Uastc)
}

fn bake(image: &Image, options: MipOptions) -> Chain {
    Device::cpu().mip(image, &options).unwrap()
}

fn read(file: &[u8]) -> oxel::Result<Chain> {
    Chain::read(file, DEFAULT_MAX_PIXELS)
}

/// Returns the descriptor, from its colour model onwards.
fn descriptor(file: &[u8]) -> &[u8] {
    &file[u32_at(file, 48)..][12..u32_at(file, 52)]
}

fn channel_id(file: &[u8]) -> u8 {
    descriptor(file)[19]
}

fn first_texel(chain: &Chain) -> Vec<u8> {
    chain.image(0, 0).unwrap().packed()[..4].to_vec()
}

/// Returns a block of mode 8, which has one colour.
fn solid(color: [u8; 4]) -> u128 {
    0x17 | u128::from(u32::from_le_bytes(color)) << 5
}

/// Builds a file with one row of `blocks`, from the specification.
fn foreign(channel_id: u8, swizzle: Option<&str>, blocks: &[u128]) -> Vec<u8> {
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let key = |swizzle| [words(&[16]), format!("KTXswizzle\0{swizzle}\0").into()].concat();
    let keys = swizzle.map(key).unwrap_or_default();
    let count = blocks.len() as u32;
    let mut file = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
    file.extend(words(&[0, 1, 4 * count, 4, 0, 0, 1, 1, 0]));
    file.extend(words(&[104, 44, 148, keys.len() as u32, 0, 0, 0, 0]));
    file.extend(words(&[176, 0, 16 * count, 0, 16 * count, 0]));
    file.extend(words(&[44, 0, 2 | 40 << 16, 166 | 1 << 16, 0x303, 16, 0]));
    file.extend(words(&[127 << 16 | u32::from(channel_id) << 24, 0, 0, u32::MAX]));
    file.extend(keys);
    file.resize(176, 0);
    file.extend(blocks.iter().flat_map(|block| block.to_le_bytes()));
    file
}

/// Returns chains with every tag and arrangement of layers, and whether glTF allows each.
fn variants() -> Vec<(Chain, bool)> {
    let opaque = scenery(16, 8, 1);
    let layered = |side, layers, options| texture(side, side, layers, Format::Uastc, options);
    vec![
        (bake(&opaque, uastc()), true),
        (bake(&opaque, uastc().data()), true),
        (bake(&opaque, uastc().normal(Normal::Xyz)), true),
        (bake(&opaque, uastc().normal(Normal::Xy).levels(1)), true),
        (bake(&pixels::noise(8, 8, Format::R8, 1), uastc().data()), true),
        (bake(&pixels::noise(8, 8, Format::Rg8, 1), uastc().data()), true),
        (layered(12, Layers::Single, uastc()), true),
        (layered(8, Layers::Single, uastc().coverage(0.5).rdo(1.0)), true),
        (layered(8, Layers::Single, uastc().data()), true),
        (layered(4, Layers::Single, uastc().alpha(Alpha::Premultiply).flip_y(true)), false),
        (layered(7, Layers::Single, uastc().fit(Fit::Keep)), false),
        (layered(8, Layers::Cube, uastc()), false),
        (layered(4, Layers::Array(3), uastc().data()), false),
        (layered(4, Layers::CubeArray(2), uastc()), false),
    ]
}

#[test]
fn the_descriptor_has_the_fields_in_the_specification() {
    let file = ktx2(&bake(&scenery(8, 8, 1), uastc()));
    assert_eq!([12, 16].map(|at| u32_at(&file, at)), [0, 1], "the VkFormat and the type size");
    let model_and_tags = [166, 1, 2, 0];
    let block = [3, 3, 0, 0, 16, 0, 0, 0, 0, 0, 0, 0];
    let sample = [0, 0, 127, RGB, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255];
    assert_eq!(descriptor(&file), [&model_and_tags[..], &block, &sample].concat());

    // Returns the primaries, the transfer function and the flags, and the channel id.
    let tags = |options| {
        let file = ktx2(&texture(8, 8, Layers::Single, Format::Uastc, options));
        (descriptor(&file)[1..4].to_vec(), channel_id(&file))
    };
    assert_eq!(tags(uastc()), (vec![1, 2, 0], RGBA));
    assert_eq!(tags(uastc().data()), (vec![0, 1, 0], RGBA));
    assert_eq!(tags(uastc().alpha(Alpha::Premultiply)), (vec![1, 2, 1], RGBA));
    assert_eq!(tags(uastc().swizzle("rgb1".parse().unwrap())), (vec![1, 2, 0], RGB));
}

#[test]
fn every_variant_is_read_back_and_zstandard_is_on_unless_it_is_turned_off() {
    for (chain, _) in variants() {
        let new = SaveOptions::new;
        for (options, scheme) in [(new(), 2), (new().zstd(1), 2), (new().zstd(0), 0)] {
            let file = saved(&chain, ".ktx2", options).unwrap();
            assert_eq!(u32_at(&file, SCHEME), scheme);
            assert_eq!(read(&file).unwrap(), chain);
        }
    }
}

/// Each block's first four bytes are one of 64 values, and its other twelve are random.
#[test]
fn zstandard_finds_repeats_of_four_bytes_in_a_large_level() {
    let mut random = fastrand::Rng::with_seed(3);
    let starts = Vec::from_iter((0..64).map(|_| random.u32(..)));
    let block = |_| random.u128(..) << 32 | u128::from(starts[random.usize(..64)]);
    let blocks = Vec::from_iter((0..20_000).map(block));
    let file = foreign(RGBA, None, &blocks);
    let plain = zstd::bulk::compress(&file, 9).unwrap().len() as f64;
    let ratio = ktx2(&read(&file).unwrap()).len() as f64 / plain;
    assert!(ratio < 0.98, "{ratio}");
}

#[test]
fn a_chain_that_a_container_cannot_hold_is_rejected() {
    let image = scenery(12, 12, 1);
    let write = |options| bake(&image, options).write_ktx2(Vec::new(), SaveOptions::new());
    for (outcome, cause) in [
        (write(uastc().round(Round::Up)), "rounded up"),
        (write(uastc().color(Color::Gamma(1.8))), "no format for uastc with gamma=1.8"),
        (bake(&image, uastc()).write_dds(Vec::new(), SaveOptions::new()), "DDS cannot hold uastc"),
    ] {
        assert!(outcome.unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn grey_is_in_every_colour_channel_and_a_normal_map_has_its_z() {
    let folder = Folder::new();
    image::GrayImage::from_pixel(4, 4, [90].into()).save(folder.path("grey.png")).unwrap();
    image::RgbImage::from_pixel(4, 4, [204, 128, 0].into()).save(folder.path("xy.png")).unwrap();
    for (input, texel) in [
        ("grey.png", [90, 90, 90, 255]),
        ("grey.png --data", [90, 90, 90, 255]),
        // x is 0.6, so z is 0.8.
        ("xy.png --normal", [204, 128, 229, 255]),
    ] {
        folder.succeed(&format!("mip {input} -o a.ktx2 --format uastc"));
        assert_eq!(channel_id(&folder.read("a.ktx2")), RGB, "{input}");
        assert_eq!(first_texel(&folder.chain("a.ktx2")), texel, "{input}");
    }
}

#[test]
fn each_channel_id_and_swizzle_is_read_and_survives_saving() {
    for (id, swizzle, stored, expected) in [
        (RGB, None, [1, 2, 3, 255], [1, 2, 3, 255]),
        (RGBA, None, [1, 2, 3, 4], [1, 2, 3, 4]),
        (RRR, None, [1, 1, 1, 255], [1, 1, 1, 255]),
        (RG, None, [1, 2, 0, 255], [1, 2, 0, 255]),
        (RRRG, None, [1, 1, 1, 2], [1, 2, 0, 255]),
        (RRRG, Some("rgba"), [1, 1, 1, 2], [1, 2, 0, 255]),
        (RRRG, Some("ra01"), [1, 1, 1, 2], [1, 2, 0, 255]),
        (RRRG, Some("rrrg"), [1, 1, 1, 2], [1, 1, 1, 2]),
        (RGBA, Some("abg1"), [1, 2, 3, 4], [4, 3, 2, 255]),
        (RG, Some("rrrg"), [1, 2, 0, 255], [1, 1, 1, 2]),
        (RRR, Some("000r"), [1, 1, 1, 255], [0, 0, 0, 1]),
    ] {
        let chain = read(&foreign(id, swizzle, &[solid(stored)])).unwrap();
        assert_eq!(first_texel(&chain), expected, "{id} with {swizzle:?}");
        let again = ktx2(&chain);
        assert_eq!(first_texel(&read(&again).unwrap()), expected, "{id} with {swizzle:?}");
        if swizzle.is_none() {
            assert_eq!(channel_id(&again), if id == RG { RGB } else { id });
        }
    }
}

#[test]
fn illegal_blocks_are_magenta_with_a_warning_and_no_block_panics() {
    let reserved_mode = 0x45;
    // Mode 2 has 15 bits of hints, and then one of 30 patterns.
    let reserved_pattern = 0x1d | 30 << 20;
    let chain = read(&foreign(RGBA, None, &[reserved_mode, reserved_pattern, solid([9; 4])]));
    let chain = chain.unwrap();
    let row = [[MAGENTA; 4], [MAGENTA; 4], [[9; 4]; 4]].concat().concat();
    assert_eq!(*chain.image(0, 0).unwrap().packed(), row.repeat(4));
    assert_eq!(chain.warnings(), ["some UASTC blocks are read as magenta: 2 illegal"]);

    let mut random = fastrand::Rng::with_seed(1);
    let noise = Vec::from_iter((0..20_000).map(|_| random.u128(..)));
    read(&foreign(RGBA, None, &noise)).unwrap().image(0, 0).unwrap();
}

#[test]
fn other_kinds_of_basis_universal_are_described_and_refused() {
    let folder = Folder::new();
    let with_model = |model| {
        let mut file = foreign(RGB, None, &[solid([9; 4])]);
        file[116] = model;
        file
    };
    for (file, name) in [
        (with_model(163), "ETC1S without BasisLZ"),
        (with_model(167), "UASTC HDR of Basis Universal"),
        (foreign(9, None, &[0]), "UASTC with the undefined channel id 9"),
    ] {
        fs::write(folder.path("a.ktx2"), file).unwrap();
        assert_eq!(FileInfo::open(folder.path("a.ktx2")).unwrap().format, None);
        assert!(folder.succeed("info a.ktx2").contains(name));
        folder.refuse("extract a.ktx2 -o a.png", 1, name);
    }
    let file = foreign(RGB, None, &[0, 0]);
    assert!((0..file.len()).all(|length| read(&file[..length]).is_err()));
}

#[test]
fn the_commands_write_and_read_it() {
    let folder = Folder::new();
    let image = Image::open(folder.path("in.png")).unwrap();
    for (flags, scheme) in [(" --zstd=0", 0), ("", 2)] {
        folder.succeed(&format!("mip in.png -o a.ktx2 --format uastc --fit keep{flags}"));
        assert_eq!(u32_at(&folder.read("a.ktx2"), SCHEME), scheme);
        assert_eq!(folder.chain("a.ktx2"), bake(&image, uastc().fit(Fit::Keep)));
    }
    let info = folder.succeed("info a.ktx2");
    assert!(info.contains("KTX2 with Zstandard, 37x20, 6 levels, uastc srgb"), "{info}");
    folder.succeed("extract a.ktx2 -o levels");
    folder.warn("mip a.ktx2 -o b.ktx2");
    for decoded in ["levels/level_0.png", "b.ktx2"] {
        assert_eq!(folder.chain("a.ktx2").compare(&folder.chain(decoded)).unwrap()[0].largest, 0.0);
    }
    assert!(folder.succeed("compare a.ktx2 b.ktx2").contains("PSNR"));

    scenery(16, 8, 1).save(folder.path("sky.png")).unwrap();
    folder.succeed("env sky.png -o sky.ktx2 --size 8 --format uastc");
    let sky = folder.read("sky.ktx2");
    assert_eq!((u32_at(&sky, SCHEME), channel_id(&sky)), (2, RGB));

    for (arguments, code, cause) in [
        ("mip in.png -o c.dds", 2, "DDS cannot hold uastc: use KTX2"),
        ("env sky.png -o c.dds", 2, "DDS cannot hold uastc: use KTX2"),
        ("mip in.png -o c.astc", 2, "use KTX2 for uastc"),
        ("mip in.png -o c.ktx2", 1, "which glTF and WebGL need for uastc (pass --fit"),
    ] {
        folder.refuse(&format!("{arguments} --format uastc"), code, cause);
    }
}

#[test]
fn a_batch_uses_zstandard_unless_a_rule_turns_it_off_and_reports_each_size() {
    let folder = Folder::new();
    fs::copy(folder.path("in.png"), folder.path("raw.png")).unwrap();
    fs::write(folder.path("rules.toml"), "[[rule]]\nmatch = 'raw.*'\nzstd = false").unwrap();
    let batch = "mip in.png raw.png -o out --rules rules.toml --format uastc --fit pad";
    let report = folder.succeed(&format!("{batch} --json"));
    assert_eq!(report.lines().count(), 2);
    for line in report.lines() {
        let json: Value = serde_json::from_str(line).unwrap();
        let file = folder.read(json["output"].as_str().unwrap());
        assert_eq!(u32_at(&file, SCHEME), if json["input"] == "raw.png" { 0 } else { 2 });
        assert_eq!(json["bytes"], file.len());
        let texels = f64::from(40 * 20 + 20 * 10 + 10 * 5 + 5 * 2 + 2 + 1);
        let bits = json["bits_per_texel"].as_f64().unwrap();
        assert!((bits - 8.0 * file.len() as f64 / texels).abs() < 1e-9, "{json}");
    }
    assert!(folder.succeed(&format!("{batch} --zstd")).contains("2 up to date"));
    assert!(folder.succeed(&format!("{batch} --zstd=0")).contains("1 written, 1 up to date"));
}
