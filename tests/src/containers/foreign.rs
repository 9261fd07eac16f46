//! Reading formats and tags that oxel does not write. The files are built here from the
//! specifications.

use std::fs;
use std::io::Write;

use flate2::write::ZlibEncoder;
use oxel::{Alpha, Chain, Color, DEFAULT_MAX_PIXELS, Device, FileInfo, Format, MipOptions};
use oxel_reference::reference::hdr;
use serde_json::Value;

use super::{ktx2 as written, u32_at};
use crate::command::Folder;
use crate::files::profiles::{decode_srgb, from_p3};
use crate::files::{assert_near, values};
use crate::support::{data, stored_values};

const LINEAR: u8 = 1;
const SRGB: u8 = 2;
const PQ: u8 = 10;
const BT709: u8 = 1;
const BT2020: u8 = 4;
const DISPLAY_P3: u8 = 10;

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn shorts(shorts: &[u16]) -> Vec<u8> {
    shorts.iter().flat_map(|short| short.to_le_bytes()).collect()
}

/// Builds a KTX2 file with one level. Its data format descriptor has the colour tags but no
/// samples.
#[derive(Clone, Copy)]
pub struct Ktx2 {
    pub vulkan: u32,
    pub size: [u32; 3],
    pub primaries: u8,
    pub transfer: u8,
    pub swizzle: Option<&'static str>,
    pub has_zlib: bool,
}

impl Ktx2 {
    pub fn new(vulkan: u32) -> Self {
        let primaries = BT709;
        let transfer = LINEAR;
        Self { vulkan, size: [1, 1, 0], primaries, transfer, swizzle: None, has_zlib: false }
    }

    pub fn file(self, texels: &[u8]) -> Vec<u8> {
        let mut descriptor = words(&[28, 0, 2 | 24 << 16]);
        descriptor.extend([1, self.primaries, self.transfer, 0].into_iter().chain([0; 12]));
        let key = |swizzle| [words(&[16]), format!("KTXswizzle\0{swizzle}\0").into()].concat();
        let keys = self.swizzle.map(key).unwrap_or_default();
        let mut stored = texels.to_vec();
        if self.has_zlib {
            let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(texels).unwrap();
            stored = encoder.finish().unwrap();
        }
        let [width, height, depth] = self.size;
        let scheme = if self.has_zlib { 3 } else { 0 };
        let mut file = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
        file.extend(words(&[self.vulkan, 1, width, height, depth, 0, 1, 1, scheme]));
        file.extend(words(&[104, 28, 132, keys.len() as u32, 0, 0, 0, 0]));
        file.extend(words(&[192, 0, stored.len() as u32, 0, texels.len() as u32, 0]));
        file.extend([descriptor, keys].concat());
        file.resize(192, 0);
        [file, stored].concat()
    }
}

/// Builds a DDS file with one level. `format` is either the legacy pixel format's fields, starting
/// at its flags, or a single DXGI format number.
pub fn dds(side: u32, format: &[u32], texels: &[u8]) -> Vec<u8> {
    let mut header = vec![u32::from_le_bytes(*b"DDS "), 124, 0x1007, side, side];
    header.resize(19, 0);
    header.push(32);
    header.extend(if format.len() == 1 { four_cc(b"DX10").to_vec() } else { format.to_vec() });
    header.resize(27, 0);
    header.extend([0x1000, 0, 0, 0, 0]);
    if let &[dxgi] = format {
        header.extend([dxgi, 3, 0, 1, 0]);
    }
    [&words(&header), texels].concat()
}

fn four_cc(name: &[u8; 4]) -> [u32; 2] {
    [4, u32::from_le_bytes(*name)]
}

pub fn read(file: &[u8]) -> Chain {
    Chain::read(file, DEFAULT_MAX_PIXELS).unwrap()
}

/// Returns the channels of the first texel. Integer formats are normalised to 0..=1.
fn first_texel(chain: &Chain) -> Vec<f64> {
    let image = chain.image(0, 0).unwrap();
    let all = values(&image);
    all[..all.len() / (image.info().width() * image.info().height()) as usize].into()
}

/// A solid red BC1 colour block. The tests give it an alpha of 0x5 out of 0xf in BC2, and 0x55 in
/// BC3.
const RED_BLOCK: [u8; 8] = [0, 0xf8, 0, 0, 0, 0, 0, 0];
const THIRD: f64 = 1.0 / 3.0;

#[test]
fn packed_signed_and_deep_ktx2_formats_are_read() {
    let floats = |values: &[f32]| words(&Vec::from_iter(values.iter().map(|x| x.to_bits())));
    let cases: [(u32, Vec<u8>, &[f64]); 12] = [
        (2, shorts(&[0xf5a0]), &[1.0, THIRD, 2.0 * THIRD, 0.0]),
        (4, shorts(&[31 << 11 | 21 << 5]), &[1.0, THIRD, 0.0, 1.0]),
        (8, shorts(&[1 << 15 | 31]), &[0.0, 0.0, 1.0, 1.0]),
        (15, vec![85], &[THIRD]),
        (17, vec![0x80, 0x7f], &[0.0, 1.0]),
        (51, vec![255, 85, 0, 170], &[1.0, THIRD, 0.0, 2.0 * THIRD]),
        (64, words(&[1 << 30 | 341 << 10 | 1023]), &[1.0, THIRD, 0.0, THIRD]),
        (84, shorts(&[65535, 21845, 0]), &[1.0, THIRD, 0.0, 1.0]),
        (90, shorts(&[0x4000, 0xbc00, 0]), &[2.0, -1.0, 0.0, 1.0]),
        (106, floats(&[1e6, -3.0, 0.5]), &[1e6, -3.0, 0.5, 1.0]),
        (122, words(&[14 << 27 | 16 << 17 | 15 << 6 | 32]), &[1.5, 2.0, 0.5, 1.0]),
        (135, [[0x55; 8], RED_BLOCK].concat(), &[1.0, 0.0, 0.0, THIRD]),
    ];
    for (vulkan, texels, expected) in cases {
        for has_zlib in [false, true] {
            let chain = read(&Ktx2 { has_zlib, ..Ktx2::new(vulkan) }.file(&texels));
            assert_near(&first_texel(&chain), expected, 1e-9, vulkan);
            assert_eq!(chain.warnings().len(), usize::from(vulkan == 17), "{vulkan}");
        }
    }
}

#[test]
fn legacy_typeless_and_other_compressed_dds_formats_are_read() {
    let rgb = 0x40;
    let rgba = 0x41;
    let luminance = 0x20000;
    let with_alpha = 0x20001;
    let bc2 = [0x55; 8];
    let bc3 = [0x55, 0x55, 0, 0, 0, 0, 0, 0];
    let cases: [(&[u32], Vec<u8>, &[f64]); 13] = [
        (&[luminance, 0, 16, 0xffff], shorts(&[21845]), &[THIRD]),
        (&[with_alpha, 0, 16, 0xff, 0, 0, 0xff00], vec![85, 255], &[THIRD, THIRD, THIRD, 1.0]),
        (&[with_alpha, 0, 8, 0xf, 0, 0, 0xf0], vec![0x5f], &[1.0, 1.0, 1.0, THIRD]),
        (&[2, 0, 8, 0, 0, 0, 0xff], vec![85], &[0.0, 0.0, 0.0, THIRD]),
        (&[rgb, 0, 16, 0xf800, 0x7e0, 0x1f], shorts(&[21 << 5 | 31]), &[0.0, THIRD, 1.0, 1.0]),
        (&[rgba, 0, 16, 0x7c00, 0x3e0, 0x1f, 0x8000], shorts(&[0x7c00]), &[1.0, 0.0, 0.0, 0.0]),
        (&[rgba, 0, 16, 0xf00, 0xf0, 0xf, 0xf000], shorts(&[0x5f05]), &[1.0, 0.0, THIRD, THIRD]),
        (&[27], vec![255, 0, 85, 85], &[1.0, 0.0, THIRD, THIRD]),
        (&[55], shorts(&[21845]), &[THIRD]),
        (&[81], vec![0x7f, 0x7f, 0, 0, 0, 0, 0, 0], &[1.0]),
        (&four_cc(b"DXT3"), [bc2, RED_BLOCK].concat(), &[1.0, 0.0, 0.0, THIRD]),
        (&four_cc(b"DXT2"), [bc2, RED_BLOCK].concat(), &[1.0, 0.0, 0.0, THIRD]),
        (&four_cc(b"DXT4"), [bc3, RED_BLOCK].concat(), &[1.0, 0.0, 0.0, THIRD]),
    ];
    for (format, texels, expected) in cases {
        let chain = read(&dds(1, format, &texels));
        assert_near(&first_texel(&chain), expected, 1e-9, format);
        let is_premultiplied = format == four_cc(b"DXT2") || format == four_cc(b"DXT4");
        assert_eq!(chain.info().alpha() == Alpha::Premultiplied, is_premultiplied, "{format:?}");
    }
}

#[test]
fn a_typeless_dds_is_read_as_untagged_and_a_wrong_level_count_warns() {
    let mut file = dds(2, &[27], &[9; 16]);
    assert_eq!(read(&file).info().color(), Color::Srgb);
    for (declared_levels, warnings) in [(1, 0), (2, 1), (3, 1)] {
        (file[10], file[28]) = (2, declared_levels);
        let chain = read(&file);
        assert_eq!(
            (chain.levels().len(), chain.warnings().len()),
            (1, warnings),
            "{declared_levels}"
        );
    }
    // The header declares one level beyond 1×1. Try it without and with data for that level.
    for bytes in [4, 8] {
        let chain = read(&[&file[..], &[9; 8][..bytes]].concat());
        assert_eq!((chain.levels().len(), chain.warnings().len()), (2, 0), "{bytes}");
    }
}

#[test]
fn bc6h_matches_an_independent_decoder() {
    let mut random = fastrand::Rng::with_seed(6);
    for (vulkan, dxgi, format) in [(143, 95, Format::Bc6h), (144, 96, Format::Bc6hSigned)] {
        for _ in 0..200 {
            let block = random.u128(..).to_le_bytes();
            let colors = hdr::decode(format, &block, 4, 4);
            let texels = colors.into_iter().flat_map(|[red, green, blue]| [red, green, blue, 1.0]);
            let expected = Vec::from_iter(texels.map(f64::from));
            let ktx2 = Ktx2 { size: [4, 4, 0], ..Ktx2::new(vulkan) }.file(&block);
            for file in [ktx2, dds(4, &[dxgi], &block)] {
                assert_eq!(values(&read(&file).image(0, 0).unwrap()), expected, "{block:?}");
            }
        }
    }
}

fn a_ktx2_swizzle_is_applied(device: &Device) {
    for (swizzle, expected) in [
        ("rrrg", [90.0, 90.0, 90.0, 200.0]),
        ("000r", [0.0, 0.0, 0.0, 90.0]),
        ("gr1a", [200.0, 90.0, 255.0, 255.0]),
    ] {
        let file = Ktx2 { size: [2, 1, 0], swizzle: Some(swizzle), ..Ktx2::new(16) };
        let image = read(&file.file(&[90, 200, 90, 200])).image(0, 0).unwrap();
        let chain = device.mip(&image, &MipOptions::new()).unwrap();
        assert_eq!(stored_values(&chain)[1], expected, "{swizzle}");
    }
}

fn a_ktx2_transfer_function_and_primaries_are_applied(device: &Device) {
    let mip = |file: Vec<u8>| {
        let image = read(&file).image(0, 0).unwrap();
        stored_values(&device.mip(&image, &MipOptions::new().output_color(Color::Srgb)).unwrap())
    };
    let deep = Ktx2 { size: [2, 1, 0], transfer: SRGB, ..Ktx2::new(91) };
    let greys = [20, 20, 20, 255, 220, 220, 220, 255].map(|value| value * 257);
    assert_eq!(mip(deep.file(&shorts(&greys)))[1], [162.0, 162.0, 162.0, 255.0]);

    let wide_gamut = Ktx2 { primaries: DISPLAY_P3, transfer: SRGB, ..Ktx2::new(43) };
    let [red, green, blue] = from_p3([200.0, 100.0, 50.0].map(decode_srgb));
    assert_near(
        &mip(wide_gamut.file(&[200, 100, 50, 255]))[0],
        &[red, green, blue, 255.0],
        0.75,
        "P3",
    );
}

on_every_back_end!(a_ktx2_swizzle_is_applied, a_ktx2_transfer_function_and_primaries_are_applied);

#[test]
fn a_rewritten_chain_keeps_its_ktx2_tags() {
    for (vulkan, primaries, transfer, bytes) in
        [(91, BT709, SRGB, 8), (43, DISPLAY_P3, SRGB, 4), (37, BT2020, PQ, 4)]
    {
        let texel = &[1, 2, 3, 4, 5, 6, 7, 8][..bytes];
        let again = written(&read(&Ktx2 { primaries, transfer, ..Ktx2::new(vulkan) }.file(texel)));
        assert_eq!(again[u32_at(&again, 48) + 13..][..2], [primaries, transfer]);
        assert!(u32_at(&again, 12) == vulkan as usize && again.ends_with(texel));
    }
}

#[test]
fn an_unsupported_transfer_function_is_an_error_unless_a_flag_overrides_it() {
    let folder = Folder::new();
    fs::write(folder.path("pq.ktx2"), Ktx2 { transfer: PQ, ..Ktx2::new(37) }.file(&[9; 4]))
        .unwrap();
    folder.refuse("mip pq.ktx2 -o a.ktx2", 1, "the transfer function PQEOTF");
    folder.succeed("mip pq.ktx2 -o a.ktx2 --data");
}

#[test]
fn mip_keeps_a_linear_format_and_warns_that_it_replaces_levels() {
    let folder = Folder::new();
    for container in ["ktx2", "dds"] {
        for (flags, format) in [("rgb9e5", Format::Rgb9E5), ("bgra8 --data", Format::Bgra8)] {
            folder.run(&format!("mip in.png -o a.{container} --format {flags}"));
            let warning = folder.warn(&format!("mip a.{container} -o b.{container}"));
            assert!(warning.contains("has 6 levels: all but level 0 are replaced"), "{warning}");
            assert_eq!(folder.chain(&format!("b.{container}")).info().format(), format);
        }
    }
}

#[test]
fn info_describes_several_files_of_any_kind_from_their_headers() {
    let folder = Folder::new();
    let volume = Ktx2 { size: [4, 2, 3], ..Ktx2::new(9) }.file(&[0; 24]);
    let hdr_astc = Ktx2 { size: [4, 4, 0], ..Ktx2::new(1_000_066_000) }.file(&[0; 16]);
    let mut truncated = folder.read("in.png");
    truncated.truncate(100);
    let files = [
        ("a.ktx2", volume),
        ("b.ktx2", hdr_astc),
        ("c.dds", dds(2, &[42], &[0; 16])),
        ("d.png", truncated),
    ];
    for (name, file) in &files {
        fs::write(folder.path(name), file).unwrap();
    }
    let report = folder.succeed("info a.ktx2 b.ktx2 c.dds d.png --json");
    let lines = Vec::from_iter(report.lines().map(|line| line.parse::<Value>().unwrap()));
    let column = |key: &str| Value::from_iter(lines.iter().map(|line| line[key].clone()));
    assert_eq!(column("format"), Value::from(["r8", "ASTC_4x4_SFLOAT_BLOCK", "R32_UINT", "rgba8"]));
    assert_eq!(column("width"), Value::from([4, 4, 2, 37]));
    assert_eq!(column("depth"), Value::from([Some(3), None, None, None]));
    assert_eq!(column("bytes"), Value::from_iter(files.iter().map(|(_, file)| file.len())));

    let run = folder.run("info none.dds a.ktx2");
    assert!(run.code == 1 && run.stderr.contains("none.dds") && run.stdout.contains("4x2x3"));
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_textures_from_other_tools_are_read() {
    for (name, format) in [
        ("DX9_BC2_UNORM.dds", Format::Rgba8),
        ("DX9_R8G8_SNORM.dds", Format::Rg8),
        ("bc1_typeless.dds", Format::Bc1),
        ("dds_pixel_format_size_24.dds", Format::Bc1),
        ("wrong_mipmap_count_5.dds", Format::Bc1),
        ("luminance_alpha_reference_u.ktx2", Format::Rgba8),
        ("valid_B10G11R11_UFLOAT_PACK32_2D.ktx2", Format::R11G11B10),
        ("valid_R8G8B8A8_UNORM_2D_ZLIB_1.ktx2", Format::Rgba8),
    ] {
        let path = data("wild").join(name);
        let chain = Chain::open(&path).unwrap();
        let info = FileInfo::open(&path).unwrap();
        assert_eq!((chain.info().format(), info.format), (format, Some(format)), "{name}");
        assert_eq!(chain.levels().len(), info.levels.len(), "{name}");
    }
    let path = data("wild/DX9_R8G8_SNORM.dds");
    let file = fs::read(&path).unwrap();
    let chain = Chain::open(&path).unwrap();
    let found = values(&chain.image(0, 0).unwrap());
    let signed = file[128..][..found.len()].iter().map(|&byte| f64::from((byte as i8).max(-127)));
    assert_near(&found, &Vec::from_iter(signed.map(|x| x / 254.0 + 0.5)), 0.501 / 255.0, "signed");
}
