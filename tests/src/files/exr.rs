//! Reading OpenEXR files with arbitrary channels and layers.

use std::io::Cursor;

use exr::prelude::{
    AnyChannel, AnyChannels, Blocks, Compression, Encoding, FlatSamples, Layer, LayerAttributes,
    LineOrder, Vec2, WritableImage, f16,
};
use oxel::{Alpha, Color, Device, Format, Image, MipOptions};

use super::{open, values};
use crate::support::data;

const SIZE: (usize, usize) = (19, 18);

/// Returns the test value of channel `name` at `pixel`. Half floats hold it exactly.
fn value(name: &str, pixel: usize) -> f64 {
    f64::from(name.as_bytes()[name.len() - 1]) - 0.5 * pixel as f64
}

pub fn file(names: &[&str], is_half: bool, encoding: Encoding) -> Vec<u8> {
    let channel = |name: &&str| {
        let values = (0..SIZE.0 * SIZE.1).map(|pixel| value(name, pixel));
        let samples = match is_half {
            true => FlatSamples::F16(values.map(f16::from_f64).collect()),
            false => FlatSamples::F32(values.map(|value| value as f32).collect()),
        };
        AnyChannel::new(*name, samples)
    };
    let channels = AnyChannels::sort(names.iter().map(channel).collect());
    let layer = Layer::new(SIZE, LayerAttributes::default(), encoding, channels);
    let mut file = Cursor::new(Vec::new());
    exr::image::Image::from_layer(layer).write().non_parallel().to_buffered(&mut file).unwrap();
    file.into_inner()
}

fn expected(names: &[&str]) -> Vec<f64> {
    let channel = |name: &str, pixel| if name == "1" { 1.0 } else { value(name, pixel) };
    (0..SIZE.0 * SIZE.1).flat_map(|at| names.iter().map(move |name| channel(name, at))).collect()
}

#[test]
fn one_and_two_channels_are_read_as_data() {
    let tiled = Encoding {
        compression: Compression::PIZ,
        blocks: Blocks::Tiles(Vec2(16, 16)),
        line_order: LineOrder::Increasing,
    };
    let channel_sets: [&[&str]; 6] = [&["Y"], &["Z"], &["R"], &["A"], &["height.V"], &["R", "G"]];
    for names in channel_sets {
        for (is_half, formats) in
            [(true, [Format::R16F, Format::Rg16F]), (false, [Format::R32F, Format::Rg32F])]
        {
            for encoding in [Encoding::UNCOMPRESSED, Encoding::SMALL_LOSSLESS, tiled] {
                let image = open("a.exr", &file(names, is_half, encoding)).unwrap();
                assert!(values(&image) == expected(names), "{names:?}, {encoding:?}");
                let info = Device::cpu().mip(&image, &MipOptions::new()).unwrap().info();
                assert_eq!(
                    (info.format(), info.color()),
                    (formats[names.len() - 1], Color::Linear)
                );
            }
        }
    }
}

#[test]
fn colour_is_found_among_other_channels_and_layers() {
    let cases: [(&[&str], [&str; 4], Option<&str>); 5] = [
        (&["Y", "A"], ["Y", "Y", "Y", "A"], None),
        (&["N.X", "N.Y", "N.Z"], ["X", "Y", "Z", "1"], None),
        (&["pass.R", "pass.G", "pass.B", "pass.A"], ["R", "G", "B", "A"], None),
        (&["R", "G", "B", "A", "Z"], ["R", "G", "B", "A"], Some("these channels are left out: Z")),
        (
            &["R", "G", "B", "depth.Z"],
            ["R", "G", "B", "1"],
            Some("these layers are left out: depth"),
        ),
    ];
    for (names, rgba, warning) in cases {
        let image = open("a.exr", &file(names, false, Encoding::FAST_LOSSLESS)).unwrap();
        assert!(values(&image) == expected(&rgba), "{names:?}");
        assert_eq!(image.info().alpha(), Alpha::Premultiplied);
        assert_eq!(image.warnings().first().map(|text| &**text), warning);
    }
}

#[test]
fn several_layers_with_no_main_one_are_listed_in_the_error() {
    let names = ["diffuse.R", "diffuse.G", "diffuse.B", "depth.Z"];
    let error = open("a.exr", &file(&names, true, Encoding::UNCOMPRESSED)).unwrap_err().to_string();
    assert!(error.contains("several layers") && error.ends_with(": depth, diffuse"), "{error}");
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_channels_and_layers_from_other_tools_are_read() {
    for (name, format) in [
        ("basic_R_HALF_LDR_16x16", Format::R16F),
        ("basic_RG_HALF_LDR_16x16", Format::Rg16F),
        ("test.GPUParticlesCollisionSDF3D_data", Format::R16F),
    ] {
        let path = data(&format!("wild/{name}.exr"));
        let image = Image::open(&path).unwrap();
        let theirs = exr::prelude::read_first_flat_layer_from_file(&path);
        // The file stores its channels in alphabetical order.
        let channels = theirs.unwrap().layer_data.channel_data.list;
        let count = (image.info().width() * image.info().height()) as usize;
        let pixel = |at| {
            channels.iter().rev().map(move |channel| channel.sample_data.value_by_flat_index(at))
        };
        let theirs = (0..count).flat_map(pixel).map(|sample| f64::from(sample.to_f32()));
        assert!(image.info().format() == format && theirs.eq(values(&image)), "{name}");
    }
    let [layer, same] =
        ["layered.exr", "half_float.tif"].map(|name| Image::open(data("made").join(name)).unwrap());
    assert!(layer.packed() == same.packed());
}

#[test]
fn a_dwa_block_that_claims_petabytes_is_an_error() {
    let encoding = Encoding { compression: Compression::DWAA(Some(1e4)), ..Encoding::UNCOMPRESSED };
    let file = file(&["R", "G", "B"], true, encoding);
    assert!(open("a.exr", &file).is_ok());
    // A DWA block starts with its row, its length and its version, which is 2. Its size fields
    // follow.
    let version = file
        .windows(16)
        .rposition(|bytes| bytes[..4] == [0; 4] && bytes[8..] == 2_u64.to_le_bytes());
    for count in 1..11 {
        let mut file = file.clone();
        file[version.unwrap() + 8 + 8 * count + 6] = 1;
        let error = open("a.exr", &file).unwrap_err().to_string();
        assert!(error.ends_with("sizes in a DWA block"), "{error}");
    }
}
