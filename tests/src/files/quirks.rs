//! Radiance, TGA and WebP files with the quirks of particular writers.

use image::imageops::rotate90;
use image::{ImageEncoder, RgbaImage};
use oxel::Image;

use super::{encoded, gradient, open};
use crate::support::data;

#[test]
fn a_radiance_signature_may_name_any_program() {
    let usual = encoded("hdr");
    let rest = usual.strip_prefix(b"#?RADIANCE").unwrap();
    for start in ["#?RGBE", "#?AUTOPANO"] {
        let image = open("a.hdr", &[start.as_bytes(), rest].concat()).unwrap();
        assert_eq!(image, open("a.hdr", &usual).unwrap());
    }
}

/// A TGA can declare that it has no alpha in two places: the header's alpha bits and the extension
/// area's attributes type. The fourth byte is padding if both say so, or if one does and the byte
/// is constant.
#[test]
fn a_tga_fourth_byte_is_padding_or_alpha_by_its_declarations_and_values() {
    for (declared_bits, attributes, stored, expected) in [
        (0, None, [0, 0], [255, 255]),
        (0, None, [7, 7], [255, 255]),
        (0, None, [0, 200], [0, 200]),
        (8, None, [0, 0], [0, 0]),
        (0, Some(0), [0, 200], [255, 255]),
        (8, Some(0), [0, 0], [255, 255]),
        (8, Some(0), [0, 200], [0, 200]),
        (0, Some(3), [0, 200], [0, 200]),
    ] {
        let header = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 1, 0, 32, declared_bits];
        let mut file = [&header[..], &[3, 2, 1, stored[0], 6, 5, 4, stored[1]]].concat();
        if let Some(attributes) = attributes {
            let footer = [&(file.len() as u64).to_le_bytes()[..], b"TRUEVISION-XFILE.\0"].concat();
            file.extend([&495_u16.to_le_bytes()[..], &[0; 492], &[attributes], &footer].concat());
        }
        let image = open("a.tga", &file).unwrap();
        assert_eq!(*image.packed(), [1, 2, 3, expected[0], 4, 5, 6, expected[1]]);
    }
}

#[test]
fn a_webp_is_rotated_whether_or_not_its_exif_has_a_prefix() {
    let stored = gradient().to_rgba8();
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    for prefix in [&b""[..], b"Exif\0\0"] {
        let mut file = Vec::new();
        let mut encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut file);
        encoder.set_exif_metadata([prefix, exif].concat()).unwrap();
        stored.write_with_encoder(encoder).unwrap();
        assert!(*open("a.webp", &file).unwrap().packed() == *rotate90(&stored));
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_a_tga_with_no_alpha_is_opaque_and_a_webp_is_upright() {
    let read = |name| {
        let path = data("wild").join(name);
        (Image::open(&path).unwrap(), image::open(&path).unwrap())
    };
    let (tga, stored) = read("rgb32rle.tga");
    let opaque: RgbaImage = image::DynamicImage::from(stored.to_rgb8()).into();
    assert!(*tga.packed() == *opaque);
    let (webp, stored) = read("hopper_orientation_6.webp");
    assert!(*webp.packed() == *rotate90(&stored.to_rgba8()));
}
