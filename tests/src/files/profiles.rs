//! Reading ICC profiles, which are built here from the specification.

use std::fs;
use std::io::Cursor;

use image::codecs::{jpeg::JpegEncoder, png::PngEncoder, tiff::TiffEncoder, webp::WebPEncoder};
use image::{DynamicImage, GrayImage, ImageEncoder, Rgba, RgbaImage};
use oxel::{Color, Device, FileInfo, Image, KuwaharaOptions, MipOptions, ResampleOptions};
use oxel_reference::reference::{light_to_srgb, srgb_to_light};

use super::open;
use crate::command::Folder;
use crate::support::stored_values;

/// The XYZ coordinates of each primary, adapted to D50.
const SRGB: [[f64; 3]; 3] =
    [[0.43607, 0.22249, 0.01392], [0.38515, 0.71687, 0.09708], [0.14307, 0.06061, 0.71410]];
pub const DISPLAY_P3: [[f64; 3]; 3] =
    [[0.51512, 0.24120, -0.00105], [0.29198, 0.69225, 0.04189], [0.15710, 0.06657, 0.78407]];
/// The row-major matrix from linear Display P3 to linear sRGB, derived from their chromaticities.
const P3_TO_SRGB: [[f64; 3]; 3] =
    [[1.22494, -0.22494, 0.0], [-0.04206, 1.04206, 0.0], [-0.01964, -0.07864, 1.09827]];

fn s15_fixed16(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| ((value * 65536.0).round() as i32).to_be_bytes()).collect()
}

fn profile(space: &[u8; 4], tags: &[(&[u8; 4], Vec<u8>)]) -> Vec<u8> {
    let mut head =
        [&[0; 8][..], &[4, 0, 0, 0], b"mntr", space, b"XYZ ", &[0; 12], b"acsp"].concat();
    head.resize(68, 0);
    head.extend(s15_fixed16(&[0.9642, 1.0, 0.8249]));
    head.resize(128, 0);
    head.extend((tags.len() as u32).to_be_bytes());
    let start = head.len() + 12 * tags.len();
    let mut body = Vec::new();
    for (name, bytes) in tags {
        let offset_and_size =
            [start + body.len(), bytes.len()].map(|word| (word as u32).to_be_bytes());
        head.extend([&name[..], &offset_and_size.concat()].concat());
        body.extend(bytes);
        body.resize(body.len().next_multiple_of(4), 0);
    }
    head[..4].copy_from_slice(&((start + body.len()) as u32).to_be_bytes());
    [head, body].concat()
}

pub fn gamma(gamma: f64) -> Vec<u8> {
    [&b"curv\0\0\0\0\0\0\0\x01"[..], &((gamma * 256.0) as u16).to_be_bytes()].concat()
}

pub fn srgb_curve() -> Vec<u8> {
    let parameters = s15_fixed16(&[2.4, 1.0 / 1.055, 0.055 / 1.055, 1.0 / 12.92, 0.04045]);
    [&b"para\0\0\0\0\0\x03\0\0"[..], &parameters].concat()
}

pub fn rgb(primaries: [[f64; 3]; 3], curve: Vec<u8>) -> Vec<u8> {
    let [red, green, blue] =
        primaries.map(|xyz| [&b"XYZ \0\0\0\0"[..], &s15_fixed16(&xyz)].concat());
    let curves = [b"rTRC", b"gTRC", b"bTRC"].map(|name| (name, curve.clone()));
    profile(b"RGB ", &[[(b"rXYZ", red), (b"gXYZ", green), (b"bXYZ", blue)], curves].concat())
}

/// Builds a profile for linear values with `primaries`, stored as a 2×2×2 lookup table.
pub fn table(primaries: [[f64; 3]; 3]) -> Vec<u8> {
    let corner = |corner: usize, axis: usize| {
        let lit = (0..3).filter(|primary| corner >> (2 - primary) & 1 == 1);
        (lit.map(|primary| primaries[primary][axis]).sum::<f64>() * 32768.0).round() as u16
    };
    let line = [0, u16::MAX].repeat(3);
    let grid = (0..24).map(|at| corner(at / 3, at % 3));
    let words = [vec![2, 2], line.clone(), grid.collect(), line].concat();
    let identity = s15_fixed16(&[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    let mut tag = [&b"mft2\0\0\0\0\x03\x03\x02\0"[..], &identity].concat();
    tag.extend(words.into_iter().flat_map(u16::to_be_bytes));
    profile(b"RGB ", &[(b"A2B0", tag)])
}

pub fn tagged(image: &DynamicImage, extension: &str, icc: &[u8]) -> Vec<u8> {
    fn write(image: &DynamicImage, mut encoder: impl ImageEncoder, icc: &[u8]) {
        encoder.set_icc_profile(icc.into()).unwrap();
        image.write_with_encoder(encoder).unwrap();
    }
    let mut file = Cursor::new(Vec::new());
    match extension {
        "png" => write(image, PngEncoder::new(&mut file), icc),
        "jpg" => write(image, JpegEncoder::new_with_quality(&mut file, 100), icc),
        "webp" => write(image, WebPEncoder::new_lossless(&mut file), icc),
        _ => write(image, TiffEncoder::new(&mut file), icc),
    }
    file.into_inner()
}

fn grey() -> DynamicImage {
    GrayImage::from_pixel(8, 8, [55].into()).into()
}

fn colors() -> RgbaImage {
    RgbaImage::from_fn(16, 16, |x, y| Rgba([17 * x as u8, 17 * y as u8, (x * y) as u8, 200]))
}

pub fn decode_srgb(value: f64) -> f64 {
    srgb_to_light(value / 255.0)
}

/// Converts linear Display P3 to sRGB values from 0 to 255.
pub fn from_p3(linear: [f64; 3]) -> [f64; 3] {
    P3_TO_SRGB.map(|row| {
        let value = (0..3).map(|at| row[at] * linear[at]).sum::<f64>().clamp(0.0, 1.0);
        255.0 * light_to_srgb(value)
    })
}

fn grey_55_with_a_linear_profile_becomes_128_unless_options_override_it(device: &Device) {
    let files = [
        ("png", grey(), profile(b"GRAY", &[(b"kTRC", gamma(1.0))])),
        ("png", grey().to_rgb8().into(), rgb(SRGB, gamma(1.0))),
        ("jpg", grey().to_rgb8().into(), rgb(SRGB, gamma(1.0))),
        ("webp", grey().to_rgb8().into(), rgb(SRGB, gamma(1.0))),
        ("tif", grey().to_rgb8().into(), table(SRGB)),
    ];
    for (extension, image, icc) in files {
        let image = open("a", &tagged(&image, extension, &icc)).unwrap();
        let new = MipOptions::new;
        for (options, expected) in
            [(new(), 128.0), (new().color(Color::Srgb), 55.0), (new().data(), 55.0)]
        {
            let levels = stored_values(&device.mip(&image, &options).unwrap());
            assert!(levels.iter().all(|level| level[0] == expected), "{extension}: {levels:?}");
        }
        let blurred = device.resample(&image, &ResampleOptions::blur(1.0)).unwrap();
        let painted = device.kuwahara(&image, &KuwaharaOptions::new()).unwrap();
        assert_eq!([blurred.packed()[0], painted.packed()[0]], [128; 2], "{extension}");
    }
}

on_every_back_end!(grey_55_with_a_linear_profile_becomes_128_unless_options_override_it);

#[test]
fn other_primaries_are_converted_and_alpha_is_unchanged() {
    let decoders = [
        (rgb(DISPLAY_P3, srgb_curve()), decode_srgb as fn(f64) -> f64),
        (rgb(DISPLAY_P3, gamma(1.75)), |value| (value / 255.0).powf(1.75)),
        (table(DISPLAY_P3), |value| value / 255.0),
    ];
    for (index, (icc, decode)) in decoders.into_iter().enumerate() {
        let image = open("a.png", &tagged(&colors().into(), "png", &icc)).unwrap();
        let found = image.converted().unwrap();
        for (found, stored) in found.packed().chunks(4).zip(colors().pixels()) {
            let [red, green, blue] = from_p3([0, 1, 2].map(|at| decode(stored[at].into())));
            // A profile's rounded primaries shift a linear value by 0.001, which near black is
            // several 8-bit steps.
            for (&found, expected) in found.iter().zip([red, green, blue]) {
                let [low, high] = [-0.5, 0.5].map(|half| decode_srgb(f64::from(found) + half));
                let is_near = (low - 1e-3..high + 1e-3).contains(&decode_srgb(expected));
                assert!(is_near, "{found} for {expected} from {stored:?} under profile {index}");
            }
            assert_eq!(found[3], 200);
        }
    }
}

#[test]
fn an_srgb_profile_changes_no_byte() {
    let point = |at: u16| (decode_srgb(f64::from(at) * 255.0 / 1023.0) * 65535.0).round() as u16;
    let points = Vec::from_iter((0..1024).flat_map(|at| point(at).to_be_bytes()));
    for curve in [srgb_curve(), [&b"curv\0\0\0\0\0\0\x04\0"[..], &points].concat()] {
        let image = open("a.png", &tagged(&colors().into(), "png", &rgb(SRGB, curve))).unwrap();
        assert!(*image.converted().unwrap().packed() == *colors() && image.warnings().is_empty());
    }
}

#[test]
fn each_layer_of_a_stack_has_its_own_profile() {
    let layer = |curve| open("a.png", &tagged(&grey().to_rgb8().into(), "png", &rgb(SRGB, curve)));
    let stack = Image::stack(&[srgb_curve(), gamma(1.0)].map(|curve| layer(curve).unwrap()));
    let options = MipOptions::new().layers(oxel::Layers::Array(2));
    let chain = Device::cpu().mip(&stack.unwrap(), &options).unwrap();
    assert_eq!(stored_values(&chain)[3], [55.0, 55.0, 55.0, 255.0, 128.0, 128.0, 128.0, 255.0]);
}

#[test]
fn the_command_applies_profiles_and_warns_of_a_damaged_one() {
    let folder = Folder::new();
    let icc = rgb(SRGB, gamma(1.0));
    fs::write(folder.path("a.png"), tagged(&grey(), "png", &icc)).unwrap();
    fs::write(folder.path("bad.png"), tagged(&grey(), "png", &icc[..150])).unwrap();
    assert!(FileInfo::open(folder.path("a.png")).unwrap().profile.is_some());
    for (command, expected) in [
        ("mip a.png -o b.ktx2", 128),
        ("mip a.png -o b.ktx2 --color srgb", 55),
        ("resize a.png -o b.ktx2 --width 3", 128),
        ("resize a.png -o b.ktx2 --width 3 --data", 55),
    ] {
        folder.succeed(command);
        assert_eq!(stored_values(&folder.chain("b.ktx2"))[0][0], f64::from(expected), "{command}");
    }
    assert!(folder.warn("mip bad.png -o b.ktx2").contains("its ICC profile is damaged"));
    assert_eq!(stored_values(&folder.chain("b.ktx2"))[0][0], 55.0);
}
